"""Readings as a model may see them. The regular grid is laid backwards from each origin, so it never looks ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from engine.core.clock import Seconds
from engine.core.readings import Indices, Values, mean_of_good


@dataclass(frozen=True)
class Track:
    """Series on one clock, one column each. `pace` is the spacing of the grid in seconds."""

    times: Seconds
    values: Values
    pace: int

    @cached_property
    def _last_measured(self) -> NDArray[np.int32]:
        rows = np.arange(len(self.times), dtype=np.int32)[:, None]
        return np.maximum.accumulate(np.where(np.isnan(self.values), np.int32(0), rows), axis=0)

    def until(self, row: int) -> "Track":
        return replace(self, times=self.times[:row], values=self.values[:row])

    def nearest(self, moments: Seconds) -> Indices:
        after = np.searchsorted(self.times, moments).clip(0, len(self.times) - 1)
        before = (after - 1).clip(0)
        return np.where(moments - self.times[before] <= self.times[after] - moments, before, after)

    def ago(self, origins: Indices, seconds: float, slack: float | None = None) -> Values:
        """Each series as it stood that long before each origin; NaN if it was not measured near then."""
        moments = self.times[origins] - round(seconds)
        rows = self._last_measured[self.nearest(moments) if seconds else origins]
        stale = np.abs(self.times[rows] - moments[:, None]) > (slack or max(1.5 * self.pace, seconds / 3))
        return np.where(stale, np.float32("nan"), np.take_along_axis(self.values, rows, axis=0))

    def now(self, origins: Indices) -> Values:
        return self.ago(origins, 0)

    def changes(self, origins: Indices, lags: Sequence[float]) -> Values:
        """[origin, series, lag]: the value that many paces ago, less today's. A gap takes the next newer lag."""
        now = self.now(origins)
        changes = np.zeros((len(lags) + 1, *now.shape), np.float32)
        for index, lag in enumerate(lags, 1):
            change = self.ago(origins, lag * self.pace) - now
            changes[index] = np.where(np.isnan(change), changes[index - 1], change)
        return np.moveaxis(changes[1:], 0, -1)

    def later(self, origins: Indices, horizons: Sequence[int]) -> Values:
        """[origin, series, horizon]: what was then measured. Only real readings are ever learnt from or scored on."""
        outcomes = []
        for horizon in horizons:
            moments = self.times[origins] + horizon
            rows = self.nearest(moments)
            near = (np.abs(self.times[rows] - moments) < min(self.pace, horizon) / 2) & (rows > origins)
            outcomes.append(np.where(near[:, None], self.values[rows], np.float32("nan")))
        return np.stack(outcomes, axis=-1)


@dataclass(frozen=True)
class History:
    """`targets` holds the sensors and then the means of their layers. `inputs` holds other channels that may help.

    `layer_of` gives, for each target, the column of its layer's mean, or its own if it has none.
    """

    targets: Track
    inputs: Track
    sensors: int
    layer_of: Indices

    @property
    def times(self) -> Seconds:
        return self.targets.times

    @property
    def pace(self) -> int:
        return self.targets.pace

    def until(self, row: int) -> "History":
        return replace(self, targets=self.targets.until(row), inputs=self.inputs.until(row))

    def over_sensors(self, values: Values) -> Values:
        """The mean over the sensors, given to every series."""
        return np.broadcast_to(mean_of_good(values[:, : self.sensors], axis=1)[:, None], values.shape)

    def spaced(self, start: int, stop: int, most: int) -> Indices:
        """At most that many rows between two, evenly spread, and at most one for each pace."""
        rows = start + np.flatnonzero(~np.isnan(self.targets.values[start:stop]).all(axis=1))
        if not len(rows):
            return rows
        # Buckets start half a pace before a reading, so that daily readings with some jitter all stay.
        buckets = (self.times[rows] - self.times[rows[0]] + self.pace // 2) // self.pace
        first = np.flatnonzero(np.diff(buckets, prepend=-1))
        counts = np.diff(first, append=len(rows))
        rows = rows[first + np.arange(len(first)) * 7 % counts]  # not always the same time of day
        return rows[np.unique(np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.intp))]
