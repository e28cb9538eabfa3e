"""A block of readings: value, time and quality together."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from engine.core.channels import Channel
from engine.core.clock import Seconds

Values = NDArray[np.float32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Quality(IntEnum):
    """Stored in sites: never renumber."""

    GOOD = 0
    MISSING = 1
    OUT_OF_RANGE = 2
    NO_REPLY = 3
    REFUSED = 4
    SENSOR_FAULT = 5
    SUSPECT = 6

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Readings:
    """One row per scan in time order, one column per channel. A value is NaN unless its quality is good."""

    channels: tuple[Channel, ...]
    times: Seconds
    values: Values
    qualities: NDArray[np.uint8]

    def columns_with(self, role: str) -> list[int]:
        return [column for column, channel in enumerate(self.channels) if channel.role == role]

    def rows(self, which: slice | Indices | Mask) -> "Readings":
        return Readings(self.channels, self.times[which], self.values[which], self.qualities[which])

    def columns(self, which: Sequence[int]) -> "Readings":
        if list(which) == list(range(len(self.channels))):
            return self
        channels = tuple(self.channels[column] for column in which)
        return Readings(channels, self.times, self.values.take(which, 1), self.qualities.take(which, 1))

    def thinned(self, step: int) -> "Readings":
        """One row per `step` seconds, holding each channel's last good value in that time."""
        buckets = self.times // step
        last = np.flatnonzero(np.diff(buckets, append=buckets[-1:] + 1))
        if len(last) == len(self.times):
            return self
        thin = self.rows(last)
        first = np.r_[0, last[:-1] + 1]
        for row in np.flatnonzero(np.isnan(thin.values).any(axis=1) & (last > first)):
            thin.values[row] = last_good(self.values[first[row] : last[row] + 1])
        thin.qualities[~np.isnan(thin.values)] = Quality.GOOD
        return thin


def last_good_rows(values: NDArray[np.floating]) -> Indices:
    """For each column, the last row that has a value; the very last row if none has."""
    return len(values) - 1 - np.argmax(~np.isnan(values[::-1]), axis=0)


def last_good(values: Values) -> Values:
    return values[last_good_rows(values), np.arange(values.shape[1])]


def mean_of_good(values: Values, axis: int, least: float = 1) -> Values:
    """The mean of the values that are present; NaN where fewer than `least` are."""
    present = ~np.isnan(values)
    count = present.sum(axis=axis, dtype=np.float32)
    return np.add.reduce(values, axis=axis, where=present) / np.where(count >= max(least, 1), count, np.nan)


def as_written(values: Values) -> NDArray[np.float64]:
    """Stored values to seven digits, so that 13.7 is exported as 13.7 and not 13.6999998."""
    wide = values.astype(np.float64)
    scale = 10.0 ** (6 - np.floor(np.log10(np.abs(np.where(wide == 0, 1, wide)))))
    return np.round(wide * scale) / scale
