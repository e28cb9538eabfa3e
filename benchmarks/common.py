"""Simulated logbooks, and clocks for functions and commands."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parent.parent
GRAINDESK = [sys.executable, str(ROOT / "main.py")]
YEAR_OF_SCANS = 52_560


def simulated_silo(
    rows: int, step: str, cables: tuple[int, int] = (6, 10), layers: int = 7, decimals: int = 1
) -> pd.DataFrame:
    """A season that reaches each layer later and weaker, with sensor noise."""
    random = np.random.default_rng(rows)
    times = pd.date_range("2025-01-01", periods=rows, freq=step, name="time")
    places = [(x + 1, y + 1, z + 1) for x in range(cables[0]) for y in range(cables[1]) for z in range(layers)]
    depth = np.array([z for *_, z in places])
    days = np.asarray((times - times[0]).total_seconds())[:, None] / 86400
    values = 13 + 11 * np.exp(-depth / 5) * np.sin(2 * np.pi * (days - 12 * depth) / 365)
    values += random.normal(0, 0.7, len(places)) + random.normal(0, 0.1, values.shape)
    return pd.DataFrame(values.round(decimals), times, ["x{}_y{}_z{}".format(*place) for place in places])


def median_seconds(*contenders: Callable[[], object], repeats: int = 5) -> list[float]:
    """The contenders take turns, so that a busy moment costs them all."""
    taken: list[list[float]] = [[] for _ in contenders]
    for _ in range(repeats):
        for times, contender in zip(taken, contenders, strict=True):
            start = time.perf_counter()
            contender()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in taken]


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), cwd=ROOT, check=True, capture_output=True, text=True)
    return done.stdout


def python(code: str, *arguments: object) -> str:
    return run(sys.executable, "-c", code, *arguments)


def peak_megabytes(*command: object) -> float:
    """Measured from a small parent, since a child starts with its parent's peak. Linux only."""
    code = "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)"
    return int(python(f"{code}; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)", *command)) * 1024 / 1e6


def fresh(path: Path) -> Path:
    for old in path.parent.glob(f"{path.name}*"):
        old.unlink()
    return path


def compare(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{work}: {ours:.3f} s; {peer} {theirs:.3f} s; {theirs / ours:.1f} times as fast", flush=True)


def isolate(folder: Path) -> None:
    """Keep a window's settings and first site away from the user's own."""
    os.environ.update(XDG_CONFIG_HOME=str(folder), XDG_DATA_HOME=str(folder))
