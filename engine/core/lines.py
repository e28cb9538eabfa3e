"""Cutting a long series down to what can be drawn, without losing a spike, the newest point or an outage."""

from itertools import pairwise
from typing import Literal

import numpy as np

from engine.core.clock import typical_step
from engine.core.figures import Numbers

Points = tuple[Numbers, Numbers]

OUTAGE_STEPS = 5
FEWEST_FOR_OUTAGE = 12


class Line:
    """The points of a series that have a value."""

    def __init__(self, x: Numbers, y: Numbers) -> None:
        known = ~np.isnan(y)
        self.x, self.y = x[known].astype(float), y[known]
        sample = self.x[-2000:].astype(np.int64)
        self._outage = OUTAGE_STEPS * typical_step(sample) if len(sample) > FEWEST_FOR_OUTAGE else np.inf

    def reduced(self, start: float, end: float, buckets: int, keep: Literal["both", "low", "high"] = "both") -> Points:
        """Each bucket's lowest and highest value, or one of them, with a NaN at each outage."""
        visible = slice(max(np.searchsorted(self.x, start) - 1, 0), np.searchsorted(self.x, end, "right") + 1)
        x, y = self.x[visible], self.y[visible]
        breaks = np.flatnonzero(np.diff(x) > max(self._outage, (end - start) / buckets)) + 1
        if len(x) > 2 * buckets:
            edges = np.searchsorted(x, np.linspace(start, end, buckets + 1))
            first = np.unique(np.r_[0, edges[edges < len(x)], breaks, len(x) - 1])
            last = np.r_[first[1:], len(x)] - 1
            low, high = np.minimum.reduceat(y, first), np.maximum.reduceat(y, first)
            low, high = (low, high) if keep == "both" else (low, low) if keep == "low" else (high, high)
            rising = y[last] >= y[first]
            breaks = 2 * np.searchsorted(first, breaks)
            x = np.c_[x[first], x[last]].ravel()
            y = np.c_[np.where(rising, low, high), np.where(rising, high, low)].ravel()
        return np.insert(x, breaks, x[breaks]), np.insert(y.astype(float), breaks, np.nan)

    def nearest(self, x: float) -> int | None:
        """The index of the point at `x`, if there is one near."""
        after = int(np.searchsorted(self.x, x))
        index = min(
            (i for i in (after - 1, after) if 0 <= i < len(self.x)), key=lambda i: abs(self.x[i] - x), default=None
        )
        if index is None or abs(self.x[index] - x) > self._outage:
            return None
        return index if self._outage < np.inf or self.x[0] <= x <= self.x[-1] else None


def unbroken_runs(points: Points) -> list[Points]:
    """Cut a reduced line at its outages."""
    x, y = points
    cuts = np.r_[-1, np.flatnonzero(np.isnan(y)), len(y)]
    return [(x[a + 1 : b], y[a + 1 : b]) for a, b in pairwise(cuts) if b > a + 1]


def band_outlines(low: Line, high: Line, start: float, end: float, buckets: int) -> list[Points]:
    """Closed outlines of the band between two lines with the same gaps, one for each unbroken run."""
    lows, highs = (
        unbroken_runs(low.reduced(start, end, buckets, "low")),
        unbroken_runs(high.reduced(start, end, buckets, "high")),
    )
    return [(np.r_[x0, x1[::-1]], np.r_[y0, y1[::-1]]) for (x0, y0), (x1, y1) in zip(lows, highs, strict=True)]
