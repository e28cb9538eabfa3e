"""From a sheet and its layout to a logbook. Every row under the header is used, or skipped with a reason."""

import re
from collections import Counter

import numpy as np

from engine.core.channels import name_key
from engine.core.errors import UserError
from engine.core.readings import Mask
from engine.jobs import Job
from engine.logbook import long_form, plausibility, words
from engine.logbook.cells import NUMERIC, Kind
from engine.logbook.choices import Choices, Use
from engine.logbook.findings import Findings, NotALogbook
from engine.logbook.layout import Layout
from engine.logbook.logbook import Logbook, merge_repeats, place_in_time
from engine.logbook.long_form import Grid
from engine.logbook.naming import name_channels
from engine.logbook.numbers import NumberReader
from engine.logbook.numeric_times import Floats
from engine.logbook.sheet import Sheet
from engine.logbook.times import far_from_neighbours, read_times


def understand(sheet: Sheet, layout: Layout, choices: Choices, plant_zone: str | None, job: Job) -> Logbook:
    """With no `plant_zone`, times stay as they are written."""
    job.report(f"Checking {sheet.source}")
    findings = Findings()
    columns = _reading_columns(sheet, layout, findings)
    sensors, sensor_names = long_form.sensor_of_rows(sheet, layout)
    times = read_times(sheet, layout, sensors, choices, findings)
    if not columns:
        raise _no_readings(sheet, layout)
    kept = np.flatnonzero(_usable_rows(sheet, layout, columns, times.wall, choices, findings))
    rows = layout.rows[kept]
    job.check()
    values = NumberReader(sheet, rows, columns, choices.decimal_mark, findings).read()
    job.check()
    labels = [layout.labels[column] for column in columns]
    grid = Grid(labels, columns, values, np.broadcast_to(rows, values.shape), np.arange(len(rows)))
    if layout.columns(Use.SENSOR):
        grid = long_form.pivot(sheet, layout, grid, times.wall[kept], sensors[kept], sensor_names)
    kept = kept[grid.first_rows]
    wall, rows = times.wall[kept].astype(np.int64), layout.rows[kept]

    entries = name_channels(sheet, grid, choices, findings)
    plausibility.check_is_logbook(sheet.source, wall, entries, choices)
    left_out = [entry for entry in entries if entry.skipped]
    if left_out:
        used = [index for index, entry in enumerate(entries) if not entry.skipped]
        entries, grid = [entries[i] for i in used], grid._replace(values=grid.values[used], origins=grid.origins[used])
    if not entries:
        raise UserError(f"Every channel of {sheet.source} is skipped. Choose at least one.")
    entries, out_of_range = plausibility.screen(entries, grid.values, grid.origins, choices, findings)

    zone = choices.zone or _zone_in_header(layout) or plant_zone or ""
    placed = place_in_time(wall, times.offsets[kept], zone, rows, findings) if plant_zone else wall
    order = merge_repeats(placed, grid.values, rows, plant_zone is None, findings)
    values = grid.values
    if not np.array_equal(order, np.arange(len(wall))):
        values, out_of_range = values[:, order], out_of_range[:, order] & np.isnan(values[:, order])
    return Logbook(
        sheet.source,
        layout,
        entries,
        left_out,
        placed[order],
        values,
        out_of_range,
        times.format,
        times.order,
        zone,
        findings,
    )


def _reading_columns(sheet: Sheet, layout: Layout, findings: Findings) -> list[int]:
    if not len(layout.rows):
        raise NotALogbook(f"{sheet.source} has a header but no rows under it. Add readings, each with its date.")
    for column, reason in layout.reasons.items():
        findings.skip(reason, columns=column)
    return layout.columns(Use.READING)


def _no_readings(sheet: Sheet, layout: Layout) -> UserError:
    if sheet.holds([Kind.FORMULA], layout.rows).any():
        return UserError(f"{sheet.source} holds only formulas with no stored result. Open it in Excel and save it.")
    return NotALogbook(f"{sheet.source} has dates but no column of readings. Add a labelled column of numbers.")


def _usable_rows(
    sheet: Sheet, layout: Layout, columns: list[int], wall: Floats, choices: Choices, findings: Findings
) -> Mask:
    rows = layout.rows
    usable = np.ones(len(rows), bool)
    reasons: Counter[str] = Counter()

    def drop(which: Mask, reason: str) -> None:
        findings.skip(reason, rows[which & usable])
        reasons[reason] = int((which & usable).sum())
        usable[which] = False

    kinds = sheet.kinds.take(rows, 0).take(columns, 1)
    has_numbers = ((kinds >= min(NUMERIC)) & (kinds <= max(NUMERIC))).any(axis=1)
    timeless = np.isnan(wall)
    repeated, foreign = _other_headers(sheet, layout, columns, timeless & ((kinds == Kind.TEXT).mean(axis=1) > 0.8))
    drop(repeated, "it repeats the header")
    drop(foreign, "it is under a different header; import that table from a file of its own")
    drop(timeless & ~has_numbers, "it is not a row of readings")
    drop(timeless, "it has no date and time that can be read")
    drop(_overflowing(sheet, layout), "it has more values than the header has names; is a decimal comma unquoted?")
    drop(long_form.marked_invalid(sheet, layout), "the logger marked it as not valid")
    # An empty row in a gap stays a row of the file. An event, or a date written ahead of its readings, does not.
    event = (sheet.kinds.take(rows, 0).take(layout.columns(Use.SKIP), 1) == Kind.TEXT).any(axis=1)
    ahead = wall > np.max(wall, where=usable & has_numbers, initial=-np.inf)
    drop(~has_numbers & (event | (ahead & ~kinds.any(axis=1))), "it has no readings")
    if not choices.keep_doubtful_rows:
        lone = np.zeros_like(usable)
        lone[usable] = far_from_neighbours(wall[usable])
        drop(lone, "its date is far from the rows on both sides; correct it, or keep doubtful rows")
        drop(plausibility.placeholder_rows(sheet, rows, columns, kinds), "every value is 0, a logger's placeholder")
    if not (usable & has_numbers).any() or (
        reasons.total() > len(rows) / 2 > 0 and "decimal comma" in reasons.most_common(1)[0][0]
    ):
        raise UserError(
            f"{sheet.source}: most rows cannot be used, such as row {rows[np.argmin(usable)] + 1}: "
            f"{reasons.most_common(1)[0][0]}. Correct the file, or which column is the time."
        )
    return usable


def _other_headers(sheet: Sheet, layout: Layout, columns: list[int], worded: Mask) -> tuple[Mask, Mask]:
    """Rows that repeat the header, and rows from a different one onwards: their columns mean something else."""
    repeated, foreign = np.zeros_like(worded), np.zeros_like(worded)
    known = [[name_key(sheet.text(row, column)) for column in columns] for row in range(layout.rows[0])[-20:]]
    dating = layout.columns(Use.TIME)
    for index in np.flatnonzero(worded)[:1000]:
        row = layout.rows[index]
        if [name_key(sheet.text(row, column)) for column in columns] in known:
            repeated[index], foreign[index:] = True, False
        elif any(
            words.TIME.make_up(sheet.text(row, c)) or sheet.text(row, c) == layout.labels[c].header != ""
            for c in dating
        ):
            foreign[index:] = True
    return repeated, foreign


def _overflowing(sheet: Sheet, layout: Layout) -> Mask:
    if sheet.widths is not None and layout.header_rows and sheet.separator == ",":
        named = int(sheet.widths[list(layout.header_rows)].max())
        if named < sheet.width:
            return sheet.holds(NUMERIC, layout.rows, named)
    return np.zeros(len(layout.rows), bool)


def _zone_in_header(layout: Layout) -> str:
    headers = " ".join(
        f"{layout.labels[c].header} {layout.labels[c].unit}"
        for c in layout.columns(Use.TIME) + layout.columns(Use.CLOCK)
    )
    found = re.search(
        r"(?<![A-Z])(?:GMT|UTC)(?![A-Z])(?: ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?(?!\d))?", headers.upper()
    )
    return "" if not found else f"UTC{found[1]}{int(found[2]):02}:{found[3] or '00'}" if found[1] else "UTC"
