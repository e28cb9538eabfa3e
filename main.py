"""Starts the window or a command."""

import gc
import multiprocessing
import os
import sys


def prepare() -> None:
    """What must be settled before any library loads."""
    # The matrices here are small: extra BLAS threads cost start-up time and make results differ between computers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # the default spends a fifth of start-up and of reading a file on looking for cycles
    # A thread that leaves the interpreter, as the window does at each call into Qt, waits this long to get back in.
    sys.setswitchinterval(0.0001)
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # a Windows program with no console
            setattr(sys, stream, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115, PTH123


def main() -> int:
    multiprocessing.freeze_support()
    prepare()
    from app.cli.dispatch import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
