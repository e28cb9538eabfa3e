"""Round values and times for an axis. The window and the PDF share them, so both show the plant's clock."""

import math

import numpy as np

from engine.core import clock
from engine.core.clock import DAY, HOUR, MINUTE

_MONTH = 30.4 * DAY
_STEPS = (
    [1, 5, 15, 30]
    + [n * MINUTE for n in (1, 5, 15, 30)]
    + [n * HOUR for n in (1, 3, 6, 12)]
    + [n * DAY for n in (1, 2, 7, 14)]
)
_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 600)
LATEST = 5 * 10**9


def value_ticks(low: float, high: float, most: int = 6) -> list[float]:
    """Round values from at or below `low` to at or above `high`."""
    low, high = (low, high) if high > low else (low - 1, high + 1)
    size = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(size * factor for factor in (1, 2, 5, 10) if (high - low) / (size * factor) <= most)
    return [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]


def time_ticks(start: float, end: float, zone: str, most: int) -> list[tuple[float, str]]:
    """Moments in UTC that are round on the zone's clock, with their labels."""
    first, last = clock.to_wall(np.clip([start, end], 0, LATEST).astype(np.int64), zone).tolist()
    needed = (end - start) / max(most, 1)
    if step := next((step for step in _STEPS if step >= needed), None):
        monday = 4 * DAY
        wall = np.arange((first - HOUR - monday) // step * step + monday, last + HOUR + 1, step)
        style = "%Y-%m-%d" if step >= DAY else "%H:%M" if step >= MINUTE else "%H:%M:%S"
    else:
        months = next((count for count in _MONTH_STEPS if count * _MONTH >= needed), _MONTH_STEPS[-1])
        numbers = np.arange(int(first / _MONTH - 12) // months * months, last / _MONTH + 1, months, dtype=np.int64)
        wall = numbers.astype("datetime64[M]").astype("datetime64[s]").astype(np.int64)
        style = "%Y" if months >= 12 else "%b %Y"
    utc, _, nonexistent = clock.to_utc(wall, zone)
    keep = (utc >= start) & (utc <= end) & ~nonexistent
    labels = [f"{clock.to_datetime(t):{'%Y-%m-%d' if t % DAY == 0 and '%H' in style else style}}" for t in wall[keep]]
    return list(zip(utc[keep].astype(float).tolist(), labels, strict=True))
