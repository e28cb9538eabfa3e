"""A logbook as it was understood, and its readings placed in time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.core import units
from engine.core.channels import OTHER, ROLES, Channel, likely_asset_kind
from engine.core.clock import Seconds
from engine.core.readings import Mask, Quality, Readings
from engine.core.wording import counted
from engine.logbook.findings import Findings
from engine.logbook.layout import Layout
from engine.logbook.numeric_times import Floats


@dataclass(frozen=True)
class Entry:
    """One channel, with its header and unit as the file has them, and its column there."""

    header: str
    file_unit: str
    column: int
    channel: Channel
    skipped: bool = False


@dataclass(frozen=True)
class Logbook:
    """Rows are in time order. `times` are UTC if the logbook was read with a zone, and as written if not."""

    source: str
    layout: Layout
    entries: list[Entry]
    left_out: list[Entry]
    times: Seconds
    values: Floats
    out_of_range: Mask
    time_format: str
    date_order: str
    zone: str
    findings: Findings

    @property
    def rows_read(self) -> int:
        return len(self.layout.rows)

    @property
    def rows_used(self) -> int:
        return self.rows_read - self.findings.skipped("row")

    @property
    def summary(self) -> str:
        skipped = [
            counted(count, scope) for scope in ("row", "column", "cell") if (count := self.findings.skipped(scope))
        ]
        used = f"{self.rows_used:,} of {counted(self.rows_read, 'row')}, {counted(len(self.entries), 'channel')}"
        return f"{used}; skipped {', '.join(skipped)}" if skipped else f"{used}; nothing skipped"

    @property
    def asset_kind(self) -> str:
        """What the channels suggest this is a logbook of."""
        return likely_asset_kind(entry.channel for entry in self.entries)

    @cached_property
    def extents(self) -> list[tuple[int, float, float]]:
        """For each channel, its number of readings and the lowest and highest."""
        return [(int(np.count_nonzero(row == row)), np.fmin.reduce(row), np.fmax.reduce(row)) for row in self.values]

    def readings(self) -> Readings:
        """The readings in stored units: a discharge interval kept in minutes is now in seconds."""
        values = np.ascontiguousarray(self.values.T, np.float32)
        channels = []
        for column, entry in enumerate(self.entries):
            channel = entry.channel
            unit = channel.unit if channel.role == OTHER else ROLES[channel.role].unit
            if unit != channel.unit:
                values[:, column] = units.convert(self.values[column], channel.unit, unit)
            channels.append(replace(channel, unit=unit))
        qualities = np.isnan(values).view(np.uint8)  # 1 is Quality.MISSING
        qualities[self.out_of_range.T] = Quality.OUT_OF_RANGE
        return Readings(tuple(channels), self.times, values, qualities)
