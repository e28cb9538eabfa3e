"""Values that are numbers but not readings."""

from dataclasses import replace

import numpy as np

from engine.core import units
from engine.core.channels import GRAIN, OTHER, ROLES
from engine.core.clock import Seconds
from engine.core.readings import Indices, Mask
from engine.logbook.cells import Kind
from engine.logbook.choices import Choices
from engine.logbook.findings import Findings, NotALogbook
from engine.logbook.logbook import Entry
from engine.logbook.numeric_times import Floats
from engine.logbook.sheet import Sheet

# What loggers and probes write when they have no reading.
NO_READING = (-127, -99, -99.9, -99.99, -999, -999.9, -6999, -7999, -9999, -3276.8, -32768, 3276.7, 6553.5, 999, 999.9)
NO_READING_ANYWHERE = (-9999, -99999)
MOSTLY = 0.75
FEWEST_ZEROS = 5
HOTTEST_USUAL_GRAIN = 50


def screen(
    entries: list[Entry], values: Floats, origins: Indices, choices: Choices, findings: Findings
) -> tuple[list[Entry], Mask]:
    """Blank, in place, what no working sensor of its role can read, and say which values those were.

    Where much of a role's data is out of range, the scale is wrong rather than the sensor, and the values stay.
    """
    faulty = np.zeros(values.shape, bool)
    outside: dict[int, Mask] = {}
    tally = {role: [0, 0] for role in ROLES}
    for index, entry in enumerate(entries):
        role, column = ROLES[entry.channel.role], values[index]
        if entry.channel.role == OTHER:
            faulty[index] = np.isin(column, NO_READING_ANYWHERE)
            continue
        low, high = (units.convert(limit, role.unit, entry.channel.unit) for limit in (role.lowest, role.highest))
        if (beyond := (column < low) | (column > high)).any():
            written = np.round(units.convert(column[beyond], entry.channel.unit, entry.file_unit), 2)
            faulty[index, beyond] = np.isin(written, NO_READING + NO_READING_ANYWHERE) | (written >= 9999)
            outside[index] = beyond & ~faulty[index]
            tally[entry.channel.role][0] += int(outside[index].sum())
        tally[entry.channel.role][1] += int(np.count_nonzero(column == column))
    entries = list(entries)
    for index, beyond in outside.items():
        entry = entries[index]
        wrong, total = tally[entry.channel.role]
        if wrong <= max((1 - MOSTLY) * total, 1):
            faulty[index] |= beyond
        elif ROLES[entry.channel.role].asset_kind == "weather" and entry.header not in choices.channels:
            entries[index] = replace(entry, file_unit="", channel=replace(entry.channel, role=OTHER, unit=""))
            findings.note("it is named like weather but is on another scale, such as tenths", columns=entry.column)
        else:
            label = ROLES[entry.channel.role].label.lower()
            findings.note(f"many values are impossible for {label}; check the unit and role", columns=entry.column)
    for index in np.flatnonzero(faulty.any(axis=1)).tolist():
        findings.skip("no working sensor reads this value", origins[index, faulty[index]], entries[index].column)
        values[index, faulty[index]] = np.nan
    _note_likely_units(entries, values, findings)
    return entries, faulty


def _note_likely_units(entries: list[Entry], values: Floats, findings: Findings) -> None:
    sample = values[:, :: max(values.shape[1] // 200, 1)]
    for entry, column in zip(entries, sample, strict=True):
        known = column[~np.isnan(column)]
        if entry.channel.role.endswith(("moisture", "humidity")) and len(known) and ((known > 0) & (known <= 1)).all():
            findings.note("all values are below 1; if 0.14 means 14 %, set the unit to fraction", columns=entry.column)
    grain = [index for index, entry in enumerate(entries) if entry.channel.role == GRAIN and entry.file_unit == "°C"]
    known = sample[grain][~np.isnan(sample[grain])]
    if len(known) and np.median(known) > HOTTEST_USUAL_GRAIN:
        findings.note(
            "this is very hot for stored grain; if it is in °F, set the unit",
            columns=[entries[i].column for i in grain],
        )


def placeholder_rows(sheet: Sheet, rows: Indices, columns: list[int], kinds: np.typing.NDArray[np.uint8]) -> Mask:
    """Rare rows of nothing but zeros, in columns whose readings are otherwise well away from zero."""
    first = sheet.numbers(rows, np.array(columns)[np.argmax(kinds != Kind.BLANK, axis=1)])
    zeros = np.zeros(len(rows), bool)
    for index in np.flatnonzero(first == 0) if len(columns) >= FEWEST_ZEROS else ():
        values = sheet.numbers(rows[index], columns)
        if (values == 0).sum() == np.count_nonzero(kinds[index]) >= FEWEST_ZEROS:
            around = np.nan_to_num(sheet.numbers(rows[max(index - 2, 0) : index + 3, None], columns))
            zeros[index] = (np.abs(around[:, values == 0]).max(axis=0) > 10).sum() >= FEWEST_ZEROS - 2
    return zeros


def check_is_logbook(source: str, wall: Seconds, entries: list[Entry], choices: Choices) -> None:
    """A list of people or orders has dates and numbers too, but no order in time and nothing measured."""
    steps = np.sign(np.diff(wall))
    unordered = len(steps) > 3 and min((steps > 0).mean(), (steps < 0).mean()) > 0.25
    unmeasured = all(entry.channel.role == OTHER and not entry.channel.unit for entry in entries)
    if unordered and unmeasured and not choices.uses and not choices.channels:
        raise NotALogbook(
            f"{source} does not look like a logbook: its dates are in no order, and no column names a measurement or "
            "a unit. To read it anyway, mark its time column in the preview, or with --map time=COLUMN."
        )
