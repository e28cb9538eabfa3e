"""Following one rule through a block of readings: deadband, delay, and one alarm for all its sensors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.core.clock import Seconds
from engine.core.readings import Mask, Values
from engine.core.rules import Rule

INSIDE = -1  # as a time: the sensor is within its limit


class Episode(NamedTuple):
    """A stretch in which some sensor was in alarm. `raised` is None if it was on before the block began."""

    raised: int | None
    cleared: int | None
    excess: float
    column: int
    sensors: int


def latest_rows(happened: Mask) -> np.typing.NDArray[np.int32]:
    """For each cell, the last row up to it in which that happened; -1 if none."""
    rows = np.arange(len(happened), dtype=np.int32)[:, None]
    return np.maximum.accumulate(np.where(happened, rows, np.int32(-1)), axis=0)


def follow(rule: Rule, times: Seconds, end: int, excess: Values, since: Seconds, was_on: bool) -> Iterator[Episode]:
    """`excess` is how far past the limit each reading is, and NaN where unknown, which changes nothing.

    A reading stands until the next, and the last until `end`. `since` holds when each sensor passed the limit, and is
    updated in place.
    """
    columns = np.flatnonzero((excess > 0).any(axis=0) | (since != INSIDE))
    excess = excess[:, columns]
    excess = np.take_along_axis(excess, np.maximum(latest_rows(~np.isnan(excess)), 0), 0)
    # A first row stands for the state before the block.
    before = since[columns] != INSIDE
    entered = latest_rows(np.vstack([before, excess > 0]))
    beyond = entered > latest_rows(np.vstack([~before, excess <= -rule.deadband]))
    onsets = latest_rows(beyond & ~np.vstack([np.zeros_like(before), beyond[:-1]]))[1:]
    began = np.where(onsets > 0, times[onsets - 1], since[columns])
    active = beyond[1:] & (np.r_[times[1:], end][:, None] - began >= rule.delay)
    since[columns] = np.where(beyond[-1], began[-1], INSIDE)

    sensors = np.count_nonzero(active, axis=1)
    if was_on and not sensors[0]:
        yield Episode(None, int(times[0]), -np.inf, 0, 0)
    # If one sensor comes back before the next one's delay has run out, there are two alarms.
    unbroken = (sensors[:-1] > 0) & (active & (times[:, None] - began >= rule.delay)).any(axis=1)[1:]
    firsts = np.flatnonzero((sensors > 0) & ~np.r_[False, unbroken])
    stops = np.flatnonzero((sensors > 0) & ~np.r_[unbroken, False]) + 1
    for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True):
        raised = max(int(times[first]), int(began[first, active[first]].min()) + rule.delay)
        worst = np.where(active[first:stop], np.nan_to_num(excess[first:stop], nan=-1e30), -np.inf).max(axis=0)
        yield Episode(
            raised=None if was_on and first == 0 else raised,
            cleared=int(times[stop]) if stop < len(times) else None,
            excess=float(worst.max()),
            column=int(columns[np.argmax(worst)]),
            sensors=int(sensors[first:stop].max()),
        )
