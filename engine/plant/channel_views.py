"""Any asset's channels as charts and tables, whatever they measure."""

from collections.abc import Sequence

import numpy as np

from engine.core import clock
from engine.core.channels import ROLES
from engine.core.clock import DAY, HOUR, MINUTE, span_words
from engine.core.display import Display
from engine.core.figures import SERIES_COLOURS, Cell, Chart, Column, Series, Table
from engine.core.readings import Readings, as_written, last_good_rows, mean_of_good
from engine.logbook.header_units import shown_name

MOST_CELLS_LISTED = 1_000_000
THINNING_STEPS = (10 * MINUTE, HOUR, 4 * HOUR, DAY, 7 * DAY, 30 * DAY)


def channel_chart(readings: Readings, columns: Sequence[int], display: Display) -> Chart:
    """The columns that share the first one's unit, since they share an axis."""
    unit = readings.channels[columns[0]].unit
    alike = [column for column in columns if readings.channels[column].unit == unit]
    series = [
        Series(
            shown_name(readings.channels[column], display),
            readings.times,
            display.value(readings.values[:, column].copy(), unit),
            colour=colour,
        )
        for column, colour in zip(alike, SERIES_COLOURS, strict=False)
    ]
    return Chart(
        f"Readings in {display.unit(unit)}" if unit else "Readings",
        display.unit(unit) or "no unit",
        series,
        display.zone,
    )


def channel_table(readings: Readings, display: Display) -> Table:
    values, columns = readings.values, np.arange(len(readings.channels))
    last = last_good_rows(values)
    figures = as_written(
        np.c_[values[last, columns], np.fmin.reduce(values), mean_of_good(values, 0), np.fmax.reduce(values)]
    )
    counts = np.count_nonzero(~np.isnan(values), axis=0).tolist()
    times = clock.to_wall(readings.times[last], display.zone)
    rows: list[list[Cell]] = [
        [
            shown_name(readings.channels[column], display),
            display.unit(channel.unit),
            *display.value(figures[column], channel.unit).tolist(),
            clock.to_datetime(times[column]) if counts[column] else None,
            counts[column],
            ROLES[channel.role].label,
        ]
        for column, channel in enumerate(readings.channels)
    ]
    measures = [Column(name, decimals=2) for name in ("Latest", "Lowest", "Mean", "Highest")]
    return Table(
        "Channels",
        [
            Column("Channel"),
            Column("Unit"),
            *measures,
            Column("Last read"),
            Column("Readings", decimals=0),
            Column("Role"),
        ],
        rows,
    )


def readings_table(readings: Readings, display: Display) -> tuple[Table, str]:
    """The readings, and a sentence on what was left out if there are too many for a workbook."""
    note = ""
    for step in THINNING_STEPS:
        if len(readings.times) * (len(readings.channels) + 1) <= MOST_CELLS_LISTED:
            break
        readings = readings.thinned(step)
        note = f"The workbook lists the last reading of every {span_words(step)}. Choose a shorter period for them all."
    values = as_written(readings.values)
    columns = [Column("Time")]
    for column, channel in enumerate(readings.channels):
        values[:, column] = display.value(values[:, column], channel.unit)
        columns.append(Column(shown_name(readings.channels[column], display), display.unit(channel.unit)))
    times = map(clock.to_datetime, clock.to_wall(readings.times, display.zone).tolist())
    return Table("Readings", columns, [[time, *row.tolist()] for time, row in zip(times, values, strict=True)]), note
