"""Lets programs that start together take turns on the GPU."""

import fcntl
import os


def wait_for_gpu() -> None:
    """Lock the file named by GPU_TURN_LOCK, if any, until the process exits."""
    path = os.environ.get("GPU_TURN_LOCK")
    if path:
        # The descriptor is never closed, so the kernel releases the lock at exit.
        fcntl.flock(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_EX)
