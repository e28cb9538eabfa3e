"""Timings and accuracy beside peers. Run one with `python -m benchmarks.NAME` from the checkout."""

import compileall
from pathlib import Path

# Installed packages, the peers among them, run from compiled files. A checkout may not have any yet.
for package in ("app", "engine", "widgets"):
    compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
