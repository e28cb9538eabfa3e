"""The time of each row, with one format chosen for the whole column."""

import re
from typing import NamedTuple

import numpy as np

from engine.core.clock import DAY, HOUR
from engine.core.errors import UserError
from engine.core.readings import Indices, Mask
from engine.logbook import numeric_times
from engine.logbook.cells import NUMERIC, Kind
from engine.logbook.choices import Choices, Use
from engine.logbook.dates import ORDERS, month_number
from engine.logbook.findings import Findings, NotALogbook
from engine.logbook.layout import Layout
from engine.logbook.numeric_times import Floats
from engine.logbook.sheet import Sheet, address, carry_down

ORDER_NAMES = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
TYPO_SHARE = 0.02
FAR_OFF = 300 * DAY


class RowTimes(NamedTuple):
    """Wall-clock seconds, NaN for a row with none, and the offset from UTC where the file gives one."""

    wall: Floats
    offsets: Floats
    format: str
    order: str = ""


def read_times(sheet: Sheet, layout: Layout, series: Indices, choices: Choices, findings: Findings) -> RowTimes:
    """`series` numbers the sensor that each row is from."""
    rows = layout.rows
    if dates := layout.columns(Use.TIME):
        times = _read_dates(sheet, layout, dates[0], choices, findings)
        undated = sheet.kinds[rows, dates[0]] == Kind.BLANK
    else:
        times = _join_parts(sheet, layout)
        undated = np.zeros(len(rows), bool)
    day, clock = np.divmod(times.wall, DAY)
    style = times.format
    if clocks := layout.columns(Use.CLOCK):
        clock = _read_clocks(sheet, rows, clocks[0])
        for minutes in layout.columns(Use.MINUTE):
            clock += 60 * sheet.numbers(rows, minutes)
        for column in layout.columns(Use.MERIDIEM):
            codes, code_of = np.unique(sheet.codes[rows, column], return_inverse=True)
            halves = np.array([sheet.text_of(code)[:1].lower() for code in codes.tolist()])[code_of]
            clock = np.where(halves == "", clock, clock % (12 * HOUR) + 12 * HOUR * np.isin(halves, ("p", "下")))
        style += ", with the clock in its own column"
    else:
        # Some keep date and clock in one column, and write the date only when it changes.
        bare = sheet.holds([Kind.CLOCK], rows, dates[0]) if dates else undated
        clock[bare] = sheet.numbers(rows[bare], dates[0]) if dates else 0
        undated = bare | (undated & (series.max(initial=0) > 0))
        clock = carry_down(clock, undated & ~bare)
    day = carry_down(day, undated)
    clock[clock > 2 * DAY] = np.nan
    wall = day * DAY + clock
    if choices.night_shift:
        late = _past_midnight(day, wall, series)
        wall += late * DAY
        findings.note("after midnight under the previous date, so read as the next day", rows[late > 0])
    _note_backward_steps(wall, series, rows, findings)
    return RowTimes(wall, times.offsets, style, times.order)


def _note_backward_steps(wall: Floats, series: Indices, rows: Indices, findings: Findings) -> None:
    """Against the run of the file by more than a change of the clocks: a slip, or afternoon hours with no PM."""
    known = ~np.isnan(wall)
    steps = np.diff(wall[known])
    direction = np.sign(np.sign(steps).sum()) or 1
    if not series.any():
        reason = "out of order in time; check the date, and that afternoon times are 13:00 or PM"
        findings.note(reason, rows[known][1:][direction * steps < -HOUR])


def _read_dates(sheet: Sheet, layout: Layout, column: int, choices: Choices, findings: Findings) -> RowTimes:
    rows = layout.rows
    kinds, numbers = sheet.kinds[rows, column], sheet.numbers(rows, column)
    wall = np.where(kinds == Kind.MOMENT, numbers, np.nan)
    offsets = np.full(len(rows), np.nan)
    styles, order = [], ""
    if (moments := kinds == Kind.MOMENT).any():
        styles.append("ISO text" if sheet.separator else "date cells")
    numeric = sheet.holds(NUMERIC, rows, column)
    if style := numeric_times.date_style(numbers[numeric]):
        wall[numeric] = numeric_times.date_seconds(numbers[numeric], style, sheet.counts_from_1904)
        offsets[numeric] = 0 if "UTC" in style else np.nan
        styles.append(style)
    if (written := kinds == Kind.WRITTEN_DATE).any():
        codes, code_of = np.unique(sheet.codes[rows[written], column], return_inverse=True)
        parsed = [sheet.vocabulary.dates[code] for code in codes.tolist()]
        days = np.array([date.days for date in parsed], float)[code_of]
        order = _choose_order(sheet, layout, rows[written], column, days, choices.date_order)
        clocks = np.array([date.clock or 0 for date in parsed], float)[code_of]
        wall[written] = days[:, ORDERS.index(order)] * DAY + np.round(clocks)
        offsets[written] = np.array([date.offset for date in parsed], float)[code_of]
        one_way = (days == days[:, :1]).all()
        order = "" if one_way else order
        styles.append(ORDER_NAMES.get(order, f"text such as {sheet.text(rows[written][0], column)}"))
        if order and not sheet.separator and moments.any() and _swap_back(wall, moments):
            findings.note("Excel had swapped day and month; they were swapped back", rows[moments], column)
    return RowTimes(wall, offsets, " and ".join(styles), order)


def _choose_order(sheet: Sheet, layout: Layout, rows: Indices, column: int, days: Floats, chosen: str) -> str:
    misses = np.isnan(days).sum(axis=0)
    fitting = [index for index in range(len(ORDERS)) if misses[index] == misses.min()]
    if chosen and ORDERS.index(chosen) in fitting:
        return chosen
    if misses.min() > max(TYPO_SHARE * len(rows), 1) and not chosen:
        fits = ~np.isnan(days[:, fitting[0]])
        only = np.isnan(days).sum(axis=1) > 0
        first, second = rows[np.argmax(fits & np.isnan(days[:, 1 - min(fitting[0], 1)]) & only)], rows[np.argmin(fits)]
        raise UserError(
            f"{sheet.source} mixes date orders: {address(first, column)} is '{sheet.text(first, column)}' but "
            f"{address(second, column)} is '{sheet.text(second, column)}'. Write all dates one way."
        )
    if len(fitting) > 1:
        fitting = _likeliest(sheet, layout, rows, days, fitting)
    if all(np.array_equal(days[:, index], days[:, fitting[0]], equal_nan=True) for index in fitting):
        return ORDERS[fitting[0]]
    row = rows[np.argmax(days[:, fitting[0]] != days[:, fitting[1]])]
    first_way, second_way = (ORDERS[index] for index in fitting[:2])
    raise UserError(
        f"{sheet.source}: dates such as '{sheet.text(row, column)}' ({address(row, column)}) could be "
        f"{ORDER_NAMES[first_way]} or {ORDER_NAMES[second_way]}. Choose the date order under Times "
        f"(in a command, --dates {first_way} or --dates {second_way})."
    )


def _likeliest(sheet: Sheet, layout: Layout, rows: Indices, days: Floats, fitting: list[int]) -> list[int]:
    """Narrow the orders down by a column that repeats the time, or by ruling out one reading a year."""
    for column in layout.columns(Use.SKIP):
        numbers = sheet.numbers(rows, column)
        if scale := numeric_times.serial_scale(numbers):
            stated = numbers / scale - numeric_times.SERIAL_OF_1970
            if agreeing := [index for index in fitting if (abs(days[:, index] - stated) < 2).mean() > 0.9]:
                return agreeing

    def yearly(index: int) -> bool:
        steps = np.diff(np.unique(days[~np.isnan(days[:, index]), index]))
        return bool(np.median(steps) * DAY > FAR_OFF) if len(steps) else ORDERS[index] == "ymd"

    return [index for index in fitting if not yearly(index)] or fitting


def _swap_back(wall: Floats, cells: Mask) -> bool:
    """Excel turns 01/02 into a date the wrong way round and leaves 13/02 as text. Mend that if it restores order."""
    dates = wall[cells].astype("datetime64[s]")
    months = dates.astype("datetime64[M]")
    year, month = np.divmod(months.astype(float), 12)
    day = (dates - months).astype(float) // DAY
    mended = wall.copy()
    mended[cells] = numeric_times.days_from_parts(year + 1970, day + 1, month + 1) * DAY + wall[cells] % DAY
    known = ~np.isnan(wall)
    if np.isnan(mended[cells]).any() or np.abs(np.diff(mended[known])).sum() > 0.5 * np.abs(np.diff(wall[known])).sum():
        return False
    wall[:] = mended
    return True


def _join_parts(sheet: Sheet, layout: Layout) -> RowTimes:
    rows, ones = layout.rows, np.ones(len(layout.rows))
    years, months, days = (layout.columns(use) for use in (Use.YEAR, Use.MONTH, Use.DAY))
    if not years or not days:
        raise _no_dates(sheet, layout)
    year, day = sheet.numbers(rows, years[0]), sheet.numbers(rows, days[0])
    if months:
        month = sheet.numbers(rows, months[0])
        for index in np.flatnonzero(sheet.holds([Kind.TEXT], rows, months[0])):
            month[index] = month_number(sheet.text(rows[index], months[0]).lower()) or np.nan
        since_1970 = numeric_times.days_from_parts(year, month, day)
    else:
        since_1970 = numeric_times.days_from_parts(year, ones, ones) + np.where(
            (day >= 1) & (day < 367), day - 1, np.nan
        )
    return RowTimes(np.round(since_1970 * DAY), ones * np.nan, "year and day in their own columns")


def _no_dates(sheet: Sheet, layout: Layout) -> NotALogbook:
    texts = [sheet.text(row, column) for row in layout.rows[:3] for column in range(min(sheet.width, 3))]
    if any(re.fullmatch(r"\d\d?[-/ ](?:\d\d?|[A-Za-z]{3,9})(?: \d+:\d+)?", text) for text in texts):
        lack = "dates with no year"
    else:
        lack = "clock times but no dates" if sheet.holds([Kind.CLOCK], layout.rows).any() else "no column of dates"
    return NotALogbook(
        f"{sheet.source} has {lack}. A logbook needs whole dates, such as 2026-03-31 14:00, running down a column. "
        "Add them, or mark their column as the time."
    )


def _read_clocks(sheet: Sheet, rows: Indices, column: int) -> Floats:
    numbers = sheet.numbers(rows, column)
    clock = np.where(sheet.holds([Kind.CLOCK], rows, column), numbers, np.nan)
    if (numeric := sheet.holds(NUMERIC, rows, column)).any():
        clock[numeric] = numeric_times.clock_seconds(numbers[numeric])
    return clock


def _past_midnight(day: Floats, wall: Floats, series: Indices) -> Indices:
    """Days to add where the clock wraps round under one date, provided that the next date is not overtaken."""
    extra = np.zeros(len(wall), np.intp)
    order = np.flatnonzero(~np.isnan(wall))
    order = order[np.argsort(series[order], kind="stable")]
    if (np.sign(np.diff(day[order])).sum() or np.sign(np.diff(wall[order])).sum()) < 0:
        order = order[::-1]
    times, sensors = wall[order], series[order]
    same = (np.diff(day[order]) == 0) & (np.diff(sensors) == 0)
    wraps = np.r_[False, same & (np.diff(times) <= -12 * HOUR)]
    bounds = np.flatnonzero(np.r_[True, ~same, True])
    for run in np.unique(np.searchsorted(bounds, np.flatnonzero(wraps), "right") - 1):
        start, end = bounds[run], bounds[run + 1]
        added = np.cumsum(wraps[start:end])
        moved = times[start:end] + added * DAY
        follows = end < len(times) and sensors[end] == sensors[start]
        if (np.diff(moved) >= 0).all() and not (follows and moved[-1] > times[end]):
            extra[order[start:end]] = added
    return extra
