"""A silo's history and forecast as charts and tables, for its tab and its report."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from engine.core.channels import natural_order
from engine.core.clock import span_words
from engine.core.display import Display
from engine.core.figures import NEUTRAL, SERIES_COLOURS, Cell, Chart, Column, HeatMap, Numbers, Series, Table
from engine.core.lines import OUTAGE_STEPS
from engine.core.readings import as_written
from engine.core.units import DEGREES_APART
from engine.learning.forecasting import Forecast
from engine.silo.condition import Condition

MOST_TICKS, USUAL_LIMIT = 6, 25.0
MAP_SLICES = 3000
MOST_LAYER_LINES = 6


def overview_series(condition: Condition) -> list[int]:
    """Some layer means from top to bottom or, where positions are unknown, the warmest and the coldest sensor."""
    count, means = condition.sensor_count, len(condition.subject.layers)
    if means:
        return np.linspace(count, count + means - 1, min(means, MOST_LAYER_LINES)).round().astype(int).tolist()
    if count <= len(SERIES_COLOURS):
        return list(range(count))
    return sorted({int(np.nanargmax(condition.latest)), int(np.nanargmin(condition.latest))})


def trend_chart(
    condition: Condition,
    forecast: Forecast | None,
    shown: Sequence[int],
    limit: float,
    display: Display,
    since: int = 0,
) -> Chart:
    """The chosen series, each continued by its forecast, over the range of all sensors."""
    subject, names = condition.subject, condition.subject.names
    rows = slice(np.searchsorted(subject.readings.times, since), None)
    times = subject.readings.times[rows]
    coldest, warmest = (display.value(edge[rows], "°C") for edge in (condition.coldest, condition.warmest))
    series = [Series("All sensors", times, low=coldest, high=warmest, colour=NEUTRAL)]
    # Copies, or a report would hold on to every reading of every silo.
    for index, colour in zip(shown, SERIES_COLOURS, strict=False):
        series.append(
            Series(names[index], times, display.value(subject.series[rows, index].copy(), "°C"), colour=colour)
        )
        if forecast:
            middle, low, high = (
                display.value(np.r_[forecast.now[0, index], line[0, index]], "°C")
                for line in (forecast.predicted, forecast.lower, forecast.upper)
            )
            ahead = forecast.origins[0] + np.r_[0, forecast.horizons]
            series.append(Series(f"{names[index]}, forecast", ahead, middle, low, high, colour, dashed=True))
    title = "Grain temperature" + ", with the forecast (dashed) and its 90 % band" * bool(forecast)
    title += f" (the first {len(SERIES_COLOURS)} selected)" * (len(shown) > len(SERIES_COLOURS))
    return Chart(
        title,
        display.unit("°C"),
        series,
        display.zone,
        limit=display.value(limit, "°C") if np.isfinite(limit) else None,
    )


def sensor_table(condition: Condition, forecast: Forecast | None, horizons: Sequence[int], display: Display) -> Table:
    """One row for each series, in their order. `horizons` are indices into the forecast's."""
    unit, subject = display.unit("°C"), condition.subject
    columns = [Column("Sensor"), Column("Latest", unit, 1), Column("Rise in a week", unit, 1)]
    figures: list[Numbers] = [
        display.value(as_written(condition.latest), "°C"),
        display.value(condition.weekly_rise.astype(float), DEGREES_APART),
    ]
    for index in horizons if forecast else ():
        assert forecast
        columns += [Column(f"In {span_words(forecast.horizons[index])}", unit, 1), Column("Band ±", unit, 1)]
        figures.append(display.value(forecast.predicted[0, :, index].astype(float), "°C"))
        figures.append(display.value(forecast.half_width[0, :, index].astype(float), DEGREES_APART))
    rows: list[list[Cell]] = [
        [name, *row] for name, row in zip(subject.names, np.column_stack(figures).round(3).tolist(), strict=True)
    ]
    if any(sensor.place for sensor in subject.sensors):
        columns.append(Column("Place"))
        places = [sensor.place for sensor in subject.sensors] + [
            f"{len(members)} sensors" for members in subject.layers.values()
        ]
        rows = [[*row, place] for row, place in zip(rows, places, strict=True)]
    return Table("Sensors", columns, rows)


def warmest_first(condition: Condition) -> list[int]:
    return np.argsort(-condition.latest[: condition.sensor_count], kind="stable").tolist()


def forecast_table(forecast: Forecast, display: Display) -> Table:
    unit = display.unit("°C")
    columns = [Column("Sensor"), Column("From"), Column("For"), Column("Days ahead")]
    columns += [Column(name, unit, 1) for name in ("Forecast", "Lower", "Upper")]
    origin = int(forecast.origins[0])
    start, ends = display.moment(origin), [display.moment(origin + ahead) for ahead in forecast.horizons]
    figures = display.value(
        np.stack([forecast.predicted[0], forecast.lower[0], forecast.upper[0]], -1).astype(float), "°C"
    )
    rows: list[list[Cell]] = [
        [name, start, end, ahead / 86400, *three]
        for name, series in zip(forecast.names, figures.round(3).tolist(), strict=True)
        for end, ahead, three in zip(ends, forecast.horizons, series, strict=True)
        if three[0] == three[0]
    ]
    return Table("Forecast", columns, rows)


def history_map(condition: Condition, limit: float, display: Display) -> tuple[HeatMap, list[int]]:
    """Every sensor through time, layer by layer, and which sensor each row of the map is."""
    sensors, times = condition.subject.sensors, condition.subject.readings.times
    order = sorted(
        range(len(sensors)),
        key=lambda i: (sensors[i].layer is None, sensors[i].layer or 0, natural_order(sensors[i].name)),
    )
    width = max(condition.step, -(-int(times[-1] - times[0]) // MAP_SLICES))
    slices, first = np.unique((times - times[0] + width // 2) // width, return_index=True)
    values = np.full((slices[-1] + 1, len(sensors)), np.nan, np.float32)
    for at, start, stop in zip(slices, first, [*first[1:], len(times)], strict=True):
        values[at] = np.fmax.reduce(condition.subject.series[start:stop, : len(sensors)], axis=0)
    # Uneven reading times leave some slices empty, which would look like outages.
    for at, following in pairwise(slices.tolist()):
        if (following - at) * width <= OUTAGE_STEPS * condition.step:
            values[at + 1 : following] = values[at]
    layers = condition.subject.layers
    row_of = np.argsort(order)
    ticks = [(float(row_of[members].mean()) + 0.5, name.removesuffix(" mean")) for name, members in layers.items()]
    ticks = ticks[:: max(-(-len(ticks) // MOST_TICKS), 1)] or [
        (row + 0.5, sensors[order[row]].name[:14]) for row in range(0, len(order), -(-len(order) // MOST_TICKS))
    ]
    start = float(times[0] - width / 2)
    names = [sensors[index].name for index in order]
    # The scale always spans the limit, so that red means warm and not merely the warmest.
    limit = limit if np.isfinite(limit) else USUAL_LIMIT
    coldest, warmest = min(float(np.nanmin(values)), limit - 20), max(float(np.nanmax(values)), limit + 10)
    levels = display.value(coldest, "°C"), display.value(warmest, "°C")
    shown = display.value(values[:, order], "°C")
    return HeatMap(
        display.unit("°C"), display.zone, start, start + len(values) * width, names, ticks, shown, levels
    ), order
