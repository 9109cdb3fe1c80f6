"""Runs examples that were built as libraries, one after another in one process, which spares each CUDA's start."""

import argparse
import ctypes
import socket
import sys


def receive_descriptor(address: str) -> int:
    with socket.socket(socket.AF_UNIX) as lender:
        lender.connect(address)
        return socket.recv_fds(lender, 1, 1)[1][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iterations")
    parser.add_argument("allocator", help="the library built from fixed_memory.cu")
    parser.add_argument("libraries", nargs="+")
    parser.add_argument("--memory", help="the socket that hands out the fixed memory")
    options = parser.parse_args()
    allocator = ctypes.CDLL(options.allocator, ctypes.RTLD_GLOBAL)
    if options.memory:
        allocator.map_memory(receive_descriptor(options.memory))
    for library in options.libraries:
        words = (ctypes.c_char_p * 4)(library.encode(), b"--iters", options.iterations.encode(), None)
        if ctypes.CDLL(library).main(3, words) != 0:
            sys.exit(f"{library} failed")


if __name__ == "__main__":
    main()
