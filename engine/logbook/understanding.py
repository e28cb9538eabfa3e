"""From a sheet and its layout to a logbook. Every row under the header is used, or skipped with a reason."""

import numpy as np

from engine.core.errors import UserError
from engine.jobs import Job
from engine.logbook import long_form, placing, plausibility
from engine.logbook.cells import DATED, Kind
from engine.logbook.choices import Choices, Use
from engine.logbook.findings import Findings, NotALogbook
from engine.logbook.layout import Layout
from engine.logbook.logbook import Logbook
from engine.logbook.long_form import Grid
from engine.logbook.naming import name_channels
from engine.logbook.numbers import NumberReader
from engine.logbook.sheet import Sheet
from engine.logbook.times import read_times
from engine.logbook.usable_rows import usable_rows


def understand(sheet: Sheet, layout: Layout, choices: Choices, plant_zone: str | None, job: Job) -> Logbook:
    """With no `plant_zone`, times stay as they are written."""
    job.report(f"Checking {sheet.source}")
    if not len(layout.rows):
        raise NotALogbook(f"{sheet.source} has a header but no rows under it. Add readings, each with its date.")
    if sheet.holds(DATED, slice(20)).sum(axis=1).max() > max(
        0.6 * sheet.width, 2, sheet.holds(DATED, slice(20)).sum(axis=0).max()
    ):
        raise UserError(
            f"{sheet.source} has its dates across the top. Copy the table and use Paste Special > Transpose in Excel, "
            "so that they run down a column."
        )
    findings = Findings()
    for column, reason in layout.reasons.items():
        findings.skip(reason, columns=column)
    sensors, sensor_names = long_form.sensor_of_rows(sheet, layout)
    times = read_times(sheet, layout, sensors, choices, findings)
    if not (columns := layout.columns(Use.READING)):
        raise _no_readings(sheet, layout)

    kept = usable_rows(sheet, layout, times.wall, choices, findings)
    rows, sensors, moments = layout.rows[kept], sensors[kept], times.wall[kept].astype(np.int64)
    zone = choices.zone or placing.zone_in_header(layout) or plant_zone or ""
    if plant_zone:
        moments = placing.place_in_time(moments, times.offsets[kept], sensors, zone, rows, findings)
    job.check()
    values = NumberReader(sheet, rows, columns, choices.decimal_mark, findings).read()
    labels = [layout.labels[column] for column in columns]
    grid = Grid(labels, columns, values, np.broadcast_to(rows, values.shape), np.arange(len(rows)))
    if layout.columns(Use.SENSOR):
        grid = long_form.pivot(sheet, layout, grid, moments, sensors, sensor_names, findings)
        moments, rows = moments[grid.first_rows], rows[grid.first_rows]
    job.check()

    entries = name_channels(sheet, grid, choices, findings)
    plausibility.check_is_logbook(sheet.source, moments, entries, choices)
    left_out = [entry for entry in entries if entry.skipped]
    if left_out:
        used = [index for index, entry in enumerate(entries) if not entry.skipped]
        entries, grid = [entries[i] for i in used], grid._replace(values=grid.values[used], origins=grid.origins[used])
    if not entries:
        raise UserError(f"Every channel of {sheet.source} is skipped. Choose at least one.")
    entries, faulty = plausibility.screen(entries, grid.values, grid.origins, moments, choices, findings)

    order = placing.merge_repeats(moments, grid.values, rows, plant_zone is None, findings)
    placing.check_times_tell_rows_apart(sheet.source, len(layout.rows), choices, findings)
    values = grid.values
    if not np.array_equal(order, np.arange(len(moments))):
        values, faulty = values[:, order], faulty[:, order] & np.isnan(values[:, order])
    return Logbook(
        sheet.source,
        layout,
        entries,
        left_out,
        moments[order],
        values,
        faulty,
        times.format,
        times.order,
        zone,
        findings,
    )


def _no_readings(sheet: Sheet, layout: Layout) -> UserError:
    if sheet.holds([Kind.FORMULA], layout.rows).any():
        return UserError(f"{sheet.source} holds only formulas with no stored result. Open it in Excel and save it.")
    return NotALogbook(f"{sheet.source} has dates but no column of readings. Add a labelled column of numbers.")
