"""Lets programs that start together take turns on the GPU."""

import fcntl
import importlib
import os
import sys
from typing import Any


def leave_while_compiling(lock: int) -> None:
    """torch.compile takes longer than these programs run, and hardly needs the GPU until it tunes its kernels."""

    def turn(arguments: Any, operation: int) -> None:
        if arguments.callback_trigger.name in ("DYNAMO", "LAZY_BACKWARD"):
            fcntl.flock(lock, operation)

    handler = importlib.import_module("torch._dynamo").callback_handler
    handler.register_start_callback(lambda arguments: turn(arguments, fcntl.LOCK_UN))
    handler.register_end_callback(lambda arguments: turn(arguments, fcntl.LOCK_EX))


def wait_for_gpu() -> None:
    """Lock the file named by GPU_TURN_LOCK, if any, until the process exits."""
    path = os.environ.get("GPU_TURN_LOCK")
    if path:
        # The descriptor is never closed, so the kernel releases the lock at exit.
        lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        if "torch" in sys.modules:
            # The first optimizer imports this, which would hold the GPU for seconds.
            importlib.import_module("torch._dynamo")
            if "compile" in os.environ.get("WARPSIGHT_TRY_FIXES", ""):
                leave_while_compiling(lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
