"""Builds examples for examples_at_once.py, and holds the memory that its runs can share."""

import ctypes
import shutil
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from counter_tools import ROOT, run


def build_libraries(examples: list[str], folder: Path) -> list[Path]:
    """The allocator, and then the examples."""
    copy = folder / "example-libraries"
    shutil.copytree(ROOT / "examples", copy, ignore=shutil.ignore_patterns("bin", "prof"), dirs_exist_ok=True)
    compiler = [shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc", "-shared", "-Xcompiler", "-fPIC"]
    allocator = folder / "fixed_memory.so"
    run(*compiler, "-std=c++17", "-I", copy, ROOT / "bench" / "fixed_memory.cu", "-lcuda", "-o", allocator)
    renaming = " ".join([*compiler, "-DcudaMalloc=fixed_malloc", "-DcudaFree=fixed_free"])
    for example in examples:
        run("make", "-C", copy / example, f"NVCC={renaming}")
    return [allocator, *(copy / example / "bin" / example for example in examples)]


@contextmanager
def lend_memory(allocator: Path) -> Iterator[str]:
    """Yields a socket that gives each caller the same block of GPU memory."""
    descriptor = ctypes.CDLL(str(allocator)).create_memory()
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/memory")
        listener.listen()

        def serve() -> None:
            with suppress(OSError):
                while True:
                    with listener.accept()[0] as caller:
                        socket.send_fds(caller, [b"."], [descriptor])

        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()
