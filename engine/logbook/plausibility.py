"""Values and dates that can be read, but not believed."""

from collections import Counter
from dataclasses import replace

import numpy as np

from engine.core import clock, units
from engine.core.channels import GRAIN, OTHER, ROLES
from engine.core.clock import Seconds
from engine.core.readings import Indices, Mask
from engine.logbook import words
from engine.logbook.cells import Kind
from engine.logbook.choices import Choices
from engine.logbook.findings import Findings, NotALogbook
from engine.logbook.header_units import find_unit
from engine.logbook.logbook import Entry
from engine.logbook.numeric_times import Floats
from engine.logbook.sheet import Sheet
from engine.logbook.times import FAR_OFF

# What loggers and probes write when they have no reading.
NO_READING = (
    -127,
    -99,
    -99.9,
    -99.99,
    -999,
    -999.9,
    -6999,
    -7999,
    -9999,
    -99999,
    -3276.8,
    -32768,
    3276.7,
    6553.5,
    999,
    999.9,
)
WRONG_SCALE = 0.25
ROWS_JUDGED = 15
FEWEST_ZEROS = 5
HOTTEST_USUAL_GRAIN = 50


def screen(
    entries: list[Entry], values: Floats, origins: Indices, times: Seconds, choices: Choices, findings: Findings
) -> tuple[list[Entry], Mask]:
    """Blank, in place, what no working sensor of its role can read, and say which values those were.

    If much of a role's data is out of range from the start, the scale is wrong rather than a sensor, and the values
    stay. Only the first rows decide that, so that later rows cannot change a forecast.
    """
    entries, faulty = list(entries), np.zeros(values.shape, bool)
    first = np.argsort(times, kind="stable")[:ROWS_JUDGED]
    outside: dict[int, Mask] = {}
    wrong: Counter[str] = Counter()
    judged: Counter[str] = Counter()
    for index, entry in enumerate(entries):
        faulty[index], beyond = _impossible(entry, values[index])
        if _merely_named_like_weather(entry, choices) and beyond.sum() > WRONG_SCALE * np.count_nonzero(
            ~np.isnan(values[index])
        ):
            entries[index] = replace(entry, file_unit="", channel=replace(entry.channel, role=OTHER, unit=""))
            findings.note("it is named like weather but is on another scale, such as tenths", columns=entry.column)
            continue
        outside |= {index: beyond} if beyond.any() else {}
        wrong[entry.channel.role] += int(beyond[first].sum())
        judged[entry.channel.role] += int(np.count_nonzero(~np.isnan(values[index, first])))
    for index, beyond in outside.items():
        role = entries[index].channel.role
        if wrong[role] <= max(WRONG_SCALE * judged[role], 1):
            faulty[index] |= beyond
        else:
            reason = f"many values are impossible for {ROLES[role].label.lower()}; check the unit and role"
            findings.note(reason, columns=entries[index].column)
    for index in np.flatnonzero(faulty.any(axis=1)).tolist():
        findings.skip("no working sensor reads this value", origins[index, faulty[index]], entries[index].column)
        values[index, faulty[index]] = np.nan
    _note_likely_units(entries, values, findings)
    return entries, faulty


def _impossible(entry: Entry, values: Floats) -> tuple[Mask, Mask]:
    """The fault codes, and the other values outside the role's range."""
    role, unit = ROLES[entry.channel.role], entry.channel.unit
    unknown = entry.channel.role == OTHER
    low, high = (
        (-60, np.inf) if unknown else (units.convert(end, role.unit, unit) for end in (role.lowest, role.highest))
    )
    beyond, codes = (values < low) | (values > high), np.zeros(len(values), bool)
    if beyond.any():
        written = np.round(units.convert(values[beyond], unit, entry.file_unit), 2)
        codes[beyond] = np.isin(written, NO_READING) | (written >= 9999)
        if unknown:  # for all we know, -127 is real if other values go as low
            codes &= (values <= -9999) | (codes == beyond).all()
            beyond[:] = False
    return codes, beyond & ~codes


def _merely_named_like_weather(entry: Entry, choices: Choices) -> bool:
    guessed = (
        entry.header not in choices.channels and entry.header not in words.OUTSIDE and not find_unit(entry.header)[0]
    )
    return guessed and ROLES[entry.channel.role].asset_kind == "weather"


def far_from_neighbours(wall: Floats) -> Mask:
    """Rows of an orderly file that are a year or so from both neighbours; the last, if that is in the future."""
    lone, steps = np.zeros(len(wall), bool), np.diff(wall)
    if len(wall) > 4 and max((steps >= 0).mean(), (steps <= 0).mean()) > 0.7:
        before, own, after = wall[:-2], wall[1:-1], wall[2:]
        lone[1:-1] = (np.minimum(abs(own - before), abs(own - after)) > FAR_OFF) & (abs(after - before) < FAR_OFF / 2)
        lone[-1] = steps[-1] > FAR_OFF > abs(steps[-2]) and wall[-1] > clock.now() + clock.DAY
    return lone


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
