"""Runs examples that were built as libraries, one after another in one process, which spares each CUDA's start."""

import ctypes
import sys


def main() -> None:
    iterations, *libraries = sys.argv[1:]
    for library in libraries:
        words = (ctypes.c_char_p * 4)(library.encode(), b"--iters", iterations.encode(), None)
        if ctypes.CDLL(library).main(3, words) != 0:
            sys.exit(f"{library} failed")


if __name__ == "__main__":
    main()
