"""The site's report: a section for each asset, and what needs attention on top."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from pathlib import Path

import numpy as np

from engine.core import clock
from engine.core.channels import GRAIN, OTHER
from engine.core.clock import DAY
from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.figures import Notice
from engine.core.readings import Readings
from engine.core.wording import counted, listed
from engine.jobs import Job
from engine.learning import views as model_views
from engine.learning.forecasting import Forecast
from engine.live.catalogue import list_devices
from engine.plant import channel_views, models
from engine.plant.alarm_report import alarm_section
from engine.plant.models import Runner
from engine.plant.overview import Plant
from engine.report.model import WORKBOOK, Report, Section, format_of
from engine.report.writing import write_report
from engine.silo import condition as silo
from engine.silo import views as silo_views
from engine.site import assets, batches, scans, settings
from engine.site.assets import Asset
from engine.site.database import Site

WARMEST_LISTED = 12
HORIZONS_LISTED = (7 * DAY, 30 * DAY)
FORECAST_CHART_HISTORY = 60 * DAY
CHARTS_PER_ASSET, LINES_PER_CHART = 4, 5


@dataclass(frozen=True)
class Scope:
    """Which assets (all, if none are named), and from which day to which on the plant's clock."""

    asset_names: Sequence[str] = ()
    first_day: date | None = None
    last_day: date | None = None

    def period(self, zone: str) -> tuple[int, int]:
        def start_of(day: date, later: int = 0) -> int:
            wall = clock.to_seconds(datetime.combine(min(max(day, date(1970, 1, 1)), date(2200, 1, 1)), time())) + later
            return int(clock.to_utc(np.array([wall]), zone).utc[0])

        start = start_of(self.first_day) if self.first_day else scans.EARLIEST
        end = start_of(self.last_day, DAY) - 1 if self.last_day else scans.LATEST
        if end < start:
            raise UserError("The period ends before it starts. Swap its first and last day.")
        return start, end


def export_report(site: Site, scope: Scope, display: Display, target: Path, run: Runner, job: Job) -> Report:
    report = build_report(site, scope, display, format_of(target) == WORKBOOK, run, job)
    write_report(report, target, job)
    return report


def build_report(site: Site, scope: Scope, display: Display, with_data: bool, run: Runner, job: Job) -> Report:
    """`with_data` adds the long tables that only a workbook has room for."""
    first, last = scope.period(display.zone)
    chosen = list(dict.fromkeys(assets.find_asset(site, name) for name in scope.asset_names)) or assets.list_assets(
        site
    )
    plant = Plant(site, assets.list_assets(site), list_devices(site))
    simulated = settings.simulated_since(site) is not None
    # The demo's clock may have been run ahead.
    now = max([clock.now(), *(span[1] for asset in chosen if simulated and (span := scans.period(site, asset)))])
    sections, times = [], []
    for number, asset in enumerate(chosen):
        job.report(f"Reporting on {asset.name}", number / len(chosen))
        start = scans.start_within(site, asset, end=last)
        readings = scans.read(site, asset, job, max(start, first), last)
        section = Section(asset.name)
        sections.append(section)
        if not len(readings.times) or not readings.channels:
            section.attention.append(Notice("warning", "No readings in this period."))
            continue
        times += [int(readings.times[0]), int(readings.times[-1])]
        section.blocks.append(_coverage(site, asset, readings, start > first, display))
        if subject := asset.kind == "silo" and silo.grain_subject(readings):
            condition = silo.assess(subject)
            forecast = _forecast_for(site, asset, last, section, run, job)
            section.attention += silo.notices(condition, forecast, asset.limits, min(now, last), display)
            _add_silo(section, asset, condition, forecast, display)
            _add_channels(
                section, readings.columns([c for c, one in enumerate(readings.channels) if one.role != GRAIN]), display
            )
        else:
            section.attention.append(_unchecked(asset, times[-1], display))
            _add_channels(section, readings, display)
        if with_data:
            table, note = channel_views.readings_table(readings, display)
            section.data.append(table)
            section.blocks += [note] if note else []
    if not times:
        raise UserError(f"{site.name} has no readings in this period. Import a logbook, or choose another period.")
    start, end = (first if scope.first_day else min(times)), (last if scope.last_day else max(times))
    sections.append(alarm_section(plant, chosen, start, min(last, now), now, display, job))
    return Report(site.name, start, end, clock.now(), display, sections, simulated)


def _unchecked(asset: Asset, last: int, display: Display) -> Notice:
    if asset.kind == "silo":
        cure = "give its sensors that role under Site > Assets and channels"
        return Notice("warning", f"No limit was checked, as there are no grain temperatures in this period; {cure}.")
    return Notice("note", f"Last read {display.time(last)}.")


def _coverage(site: Site, asset: Asset, readings: Readings, cut_short: bool, display: Display) -> str:
    first, last = readings.times[0], readings.times[-1]
    used = [
        b
        for b in batches.list_batches(site)
        if b.asset_id == asset.id and b.last_time >= first and b.first_time <= last
    ]
    return (
        f"{counted(len(asset.channels), 'channel')}, read {counted(len(readings.times), 'time')} from "
        f"{display.time(first)} to {display.time(last)}. From {listed(list(dict.fromkeys(b.source for b in used)))}."
    ) + " Older readings are left out for their number; report on them separately." * cut_short


def _forecast_for(site: Site, asset: Asset, last: int, section: Section, run: Runner, job: Job) -> Forecast | None:
    """A report on an earlier period has no forecast: the model has seen what came next."""
    if (period := scans.period(site, asset)) and period[1] > last:
        return None
    try:
        forecast = models.latest_forecast(site, asset, run, job)
    except UserError as problem:
        section.attention.append(Notice("warning", f"No forecast. {problem}"))
        return None
    if forecast is None:
        section.blocks.append("There is no forecast, as no model has been trained for this silo.")
    return forecast


def _add_silo(
    section: Section, asset: Asset, condition: silo.Condition, forecast: Forecast | None, display: Display
) -> None:
    limit, overview = asset.limits.grain_temperature, silo_views.overview_series(condition)
    section.blocks.append(silo_views.trend_chart(condition, None, overview, limit, display))
    warmest = silo_views.warmest_first(condition)
    horizons: list[int] = []
    if forecast:
        horizons = sorted(
            {min(range(len(forecast.horizons)), key=lambda i: abs(forecast.horizons[i] - h)) for h in HORIZONS_LISTED}
        )
        shown = list(dict.fromkeys([warmest[0], overview[0], overview[-1]]))
        section.blocks.append(
            silo_views.trend_chart(condition, forecast, shown, limit, display, condition.time - FORECAST_CHART_HISTORY)
        )
        verdicts = [model_views.verdict(forecast.card, forecast.card.horizons[index], display) for index in horizons]
        section.attention += [verdict for verdict in verdicts if verdict.level == "warning"][-1:]
        section.blocks += [verdict.text for verdict in verdicts]
        section.data.append(silo_views.forecast_table(forecast, display))
    table = silo_views.sensor_table(condition, forecast, horizons, display)
    rows = [table.rows[index] for index in warmest]
    if means := table.rows[condition.sensor_count :]:
        section.blocks.append(replace(table, title="Layers", rows=means))
    if len(rows) > WARMEST_LISTED:
        section.data.insert(0, replace(table, title="All sensors", rows=rows))
    title = f"Warmest {WARMEST_LISTED}" if len(rows) > WARMEST_LISTED else "Sensors"
    section.blocks.append(replace(table, title=title, rows=rows[:WARMEST_LISTED]))
    if rising := sorted(
        np.flatnonzero(condition.rising(asset.limits)).tolist(), key=lambda at: -condition.weekly_rise[at]
    ):
        rows = [table.rows[index] for index in rising[:WARMEST_LISTED]]
        section.blocks.append(replace(table, title="Rising fastest", rows=rows))
    if forecast:
        section.blocks.append(model_views.score_table(forecast.card, display))
        section.blocks.append(
            f"Model '{forecast.card.name}', trained on readings up to {display.day(forecast.card.period[1])} and "
            f"tested from {display.day(forecast.card.test_origins[0])}. Persistence is the forecast 'no change'. "
            "No forecast foresees a fan run, a refill or a new hot spot."
        )


def _add_channels(section: Section, readings: Readings, display: Display) -> None:
    """A chart for each unit, with the channels that have a role first."""
    by_unit: dict[str, list[int]] = {}
    for column in sorted(range(len(readings.channels)), key=lambda column: readings.channels[column].role == OTHER):
        by_unit.setdefault(readings.channels[column].unit, []).append(column)
    for columns in list(by_unit.values())[:CHARTS_PER_ASSET]:
        section.blocks.append(channel_views.channel_chart(readings, columns[:LINES_PER_CHART], display))
    if by_unit:
        section.blocks.append(channel_views.channel_table(readings, display))
