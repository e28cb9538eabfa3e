"""The report's section on alarms and unwatched periods."""

from collections.abc import Sequence
from dataclasses import replace

from engine.alarms import views
from engine.core.clock import span_words
from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.figures import Cell, Column, Notice, Table
from engine.core.wording import counted
from engine.jobs import Job
from engine.plant.overview import Plant, check_alarms, unwatched_periods
from engine.report.model import Section
from engine.site import alarms, recordings
from engine.site.assets import Asset

LISTED = 15


def alarm_section(
    plant: Plant, chosen: Sequence[Asset], start: int, end: int, now: int, display: Display, job: Job
) -> Section:
    section = Section("Alarms", of_asset=False)
    try:
        if not recordings.is_being_recorded(plant.site):  # a recorder keeps the alarms up to date itself
            check_alarms(plant, now, job)
    except UserError as problem:
        section.attention.append(Notice("warning", f"The newest readings could not be checked for alarms. {problem}"))
    names: dict[int | None, str] = {asset.id: asset.name for asset in chosen}
    found = [
        alarm
        for alarm in alarms.history(plant.site, start, end)
        if alarm.asset_id in names or (alarm.asset_id is None and len(chosen) == len(plant.assets))
    ]
    for alarm in sorted(found, key=lambda alarm: views.urgency(alarm, now)):
        if alarm.cleared is None or alarm.cleared > end:
            where = f"{names[alarm.asset_id]}: " if alarm.asset_id else ""
            text = f"{where}{views.describe(alarm, display)}. On since {display.time(alarm.raised)}."
            section.attention.append(Notice(views.level_of(replace(alarm, cleared=None)), text))
    section.blocks.append(f"{counted(len(found), 'alarm')} in this period.")
    _add_table(section, views.alarm_table(found, names, now, display))

    rows: list[list[Cell]] = []
    with plant.site.view() as connection:
        for asset in chosen:
            for first, last in unwatched_periods(connection, plant, asset, start, end):
                rows.append([asset.name, display.moment(first), display.moment(last), span_words(last - first)])
    if rows:
        section.blocks.append("No alarm could be raised while there were no readings.")
    rows.sort(key=lambda row: str(row[1]), reverse=True)
    _add_table(section, Table("Unwatched periods", [Column(name) for name in ("Asset", "From", "To", "For")], rows))
    return section


def _add_table(section: Section, table: Table) -> None:
    if len(table.rows) > LISTED:
        section.data.append(replace(table, title=f"All {table.title.lower()}"))
        table = replace(table, title=f"{table.title}, newest {LISTED}", rows=table.rows[:LISTED])
    section.blocks += [table] if table.rows else []
