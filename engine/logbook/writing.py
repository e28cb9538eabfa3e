"""Logbooks out: a tidy CSV of one that was read, and a blank workbook to keep one in."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engine.core.channels import GRAIN, ROLES, Channel
from engine.core.clock import iso_times
from engine.core.display import Display
from engine.core.files import csv_file, replacing
from engine.jobs import Job
from engine.logbook.header_units import shown_name
from engine.logbook.logbook import Logbook

VALUES_AT_ONCE = 200_000


def write_tidy_csv(logbook: Logbook, target: Path, job: Job) -> None:
    step = max(VALUES_AT_ONCE // len(logbook.entries), 1)
    with csv_file(target, ["time", *(entry.channel.name for entry in logbook.entries)]) as file:
        for start in range(0, len(logbook.times), step):
            job.report(f"Writing {target.name}", start / len(logbook.times))
            block = logbook.values[:, start : start + step].T
            distinct, index = np.unique(block, return_inverse=True)
            texts = np.array([f"{value:.15g}" if value == value else "" for value in distinct.tolist()], object)
            rows = zip(
                iso_times(logbook.times[start : start + step]), texts[index.reshape(block.shape)].tolist(), strict=True
            )
            file.writelines(f"{time},{','.join(cells)}\n" for time, cells in rows)


def usual_channels(kind: str) -> list[Channel]:
    """Columns for a first logbook of this kind of asset, named so that they are recognised."""
    roles = [name for name, role in ROLES.items() if role.asset_kind == kind and name != GRAIN]
    channels = [Channel(ROLES[name].label, name, ROLES[name].unit) for name in roles]
    if kind == "silo":
        sensors = [(cable, layer) for cable in (1, 2, 3) for layer in (1, 2, 3, 4)]
        channels += [Channel(f"Cable {cable} layer {layer}", GRAIN, "°C", x=cable, z=layer) for cable, layer in sensors]
    return channels


def write_template(channels: Sequence[Channel], display: Display, target: Path) -> None:
    """A row of names and a row of units, with the time column formatted and guarded."""
    from xlsxwriter import Workbook

    with replacing(target) as draft, draft.open("wb") as file, Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Logbook")
        look = {"bg_color": "#E8ECF0", "align": "center", "text_wrap": True}
        names, units = workbook.add_format(look | {"bold": True}), workbook.add_format(look | {"bottom": 1})
        sheet.set_column(0, 0, 18, workbook.add_format({"num_format": "yyyy-mm-dd hh:mm"}))
        sheet.set_column(1, max(len(channels), 1), 14)
        sheet.write_string(0, 0, "Time", names)
        sheet.write_blank(1, 0, None, units)
        for column, channel in enumerate(channels, 1):
            unit = display.unit(channel.unit)
            sheet.write_string(0, column, shown_name(channel, display), names)
            sheet.write_string(1, column, f"[{unit or '-'}]", units)
        rule = {"validate": "decimal", "criteria": ">", "value": 25569}
        sheet.data_validation(2, 0, 100_000, 0, rule | {"error_message": "Enter a date and time: 2026-03-31 14:00."})
        sheet.freeze_panes(2, 1)
