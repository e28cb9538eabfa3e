"""A logbook as it was understood, and its readings placed in time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.core import clock, units
from engine.core.channels import OTHER, ROLES, Channel
from engine.core.clock import Seconds
from engine.core.readings import Indices, Mask, Quality, Readings, last_good_rows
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
        kinds = {ROLES[entry.channel.role].asset_kind for entry in self.entries}
        return next((kind for kind in ("dryer", "plot", "silo", "weather") if kind in kinds), "silo")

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


def place_in_time(wall: Seconds, offsets: Floats, zone: str, rows: Indices, findings: Findings) -> Seconds:
    """UTC for rows in file order. An offset written in a row wins over the zone."""
    backwards = slice(None, None, -1 if np.sign(np.diff(wall)).sum() < 0 else 1)
    utc, ambiguous, nonexistent = (part[backwards] for part in clock.to_utc(wall[backwards], zone))
    by_zone = np.isnan(offsets)
    findings.note(f"this hour came twice in {zone}; the order of the rows decided", rows[ambiguous & by_zone])
    findings.note(
        f"this time did not exist in {zone}, as the clocks went forward; if the logger's did not, choose a fixed zone",
        rows[nonexistent & by_zone],
    )
    return np.where(by_zone, utc, wall - np.nan_to_num(offsets).astype(np.int64))


def merge_repeats(times: Seconds, values: Floats, rows: Indices, keep_differing: bool, findings: Findings) -> Indices:
    """The rows to keep, in time order. Of rows that share a time, the last is kept and the others fill its blanks."""
    order = np.argsort(times, kind="stable")
    bounds = np.flatnonzero(np.r_[True, np.diff(times[order]) != 0, True])
    keep = np.ones(len(order), bool)
    copies, overruled, differing = [], [], []
    for group in np.flatnonzero(np.diff(bounds) > 1):
        members = order[bounds[group] : bounds[group + 1]]
        block = values[:, members].T
        merged = block[last_good_rows(block), np.arange(block.shape[1])]
        clashes = ((block != merged) & ~np.isnan(block)).any(axis=1)
        if clashes.any() and keep_differing:
            differing += members.tolist()
            continue
        adds = (~np.isnan(block[:-1]) & np.isnan(block[-1])).any(axis=1)
        overruled += members[clashes].tolist()
        copies += members[:-1][~clashes[:-1] & ~adds].tolist()
        values[:, members[-1]] = merged
        keep[members[:-1]] = False
    findings.skip("a later row has the same time and readings", rows[copies])
    findings.skip("a later row has the same time and other readings; those were kept", rows[overruled])
    findings.note("the same time twice, with different readings", rows[differing])
    return order[keep[order]]
