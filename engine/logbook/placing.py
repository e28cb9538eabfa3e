"""Placing rows in time: from the wall clock to UTC, and what to do when two rows share a time."""

import re

import numpy as np

from engine.core import clock
from engine.core.clock import Seconds
from engine.core.errors import UserError
from engine.core.readings import Indices, last_good_rows
from engine.logbook.choices import Choices, Use
from engine.logbook.findings import Findings
from engine.logbook.layout import Layout
from engine.logbook.numeric_times import Floats

OVERRULED = "a later row has the same time and other readings; those were kept"
MOST_OVERRULED = 0.3

_ZONE = re.compile(r"(?<![A-Z])(?:GMT|UTC)(?![A-Z])(?: ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?(?!\d))?")


def zone_in_header(layout: Layout) -> str:
    labels = [layout.labels[column] for column in layout.columns(Use.TIME) + layout.columns(Use.CLOCK)]
    found = _ZONE.search(" ".join(f"{label.header} {label.unit}" for label in labels).upper())
    return "" if not found else f"UTC{found[1]}{int(found[2]):02}:{found[3] or '00'}" if found[1] else "UTC"


def place_in_time(
    wall: Seconds, offsets: Floats, sensors: Indices, zone: str, rows: Indices, findings: Findings
) -> Seconds:
    """UTC for rows in file order, each sensor's taken on their own. An offset written in a row wins over the zone."""
    order = np.argsort(sensors, kind="stable")
    if np.sign(np.diff(wall[order])).sum() < 0:
        order = order[::-1]
    back = np.argsort(order)
    utc, ambiguous, nonexistent = (part[back] for part in clock.to_utc(wall[order], zone, sensors[order]))
    by_zone = np.isnan(offsets)
    findings.note(f"this hour came twice in {zone}; the order of the rows decided", rows[ambiguous & by_zone])
    findings.note(
        f"this time did not exist in {zone}, as the clocks went forward; if the logger's did not, choose a fixed zone",
        rows[nonexistent & by_zone],
    )
    return np.where(by_zone, utc, wall - np.nan_to_num(offsets).astype(np.int64))


def check_times_tell_rows_apart(source: str, row_count: int, choices: Choices, findings: Findings) -> None:
    """A few repeated times are corrections. Many mean that the time or the sensor has not been understood."""
    for finding in findings.entries:
        if (
            finding.reason == OVERRULED
            and len(finding.rows) > max(MOST_OVERRULED * row_count, 2)
            and not choices.keep_doubtful_rows
        ):
            raise UserError(
                f"{source}: many rows, such as {finding.addresses(1)[0]}, have the same time as another but other "
                "readings. Add a column with the clock time, or mark the column that says which sensor a row is from."
            )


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
    findings.skip(OVERRULED, rows[overruled])
    findings.note("the same time twice, with different readings", rows[differing])
    return order[keep[order]]
