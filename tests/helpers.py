"""Small logbooks and simulated silos for the tests."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl

from engine.core import clock
from engine.core.channels import GRAIN, Channel
from engine.core.readings import Readings
from engine.jobs import Job
from engine.logbook.choices import Choices
from engine.logbook.examining import examine, examine_all, logbooks_in
from engine.logbook.files import read_sheets
from engine.logbook.text_files import read_pasted
from engine.plant.importing import Delivery, import_logbooks
from engine.site import assets, scans

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
START = datetime(2025, 1, 1, 8)


def examined_text(text, zone=None, **choices):
    return examine(read_pasted("log.csv", text, Job()), Choices(**choices), zone, Job())


def read_text(text, zone=None, **choices):
    return logbooks_in([examined_text(text, zone, **choices)])[0]


def read_file(path, zone=None, **choices):
    return logbooks_in(examine_all(read_sheets(path, Job()), lambda _: Choices(**choices), zone, Job()))[0]


def times_of(logbook):
    return [time.replace("T", " ")[:16] for time in clock.iso_times(logbook.times)]


def values_of(logbook):
    columns = zip(logbook.entries, logbook.values.tolist(), strict=True)
    return {entry.channel.name: [None if v != v else v for v in values] for entry, values in columns}


def reasons_of(logbook):
    return {place: finding.reason for finding in logbook.findings.entries for place in finding.addresses()}


def write_workbook(path, rows, formats=None, merged=(), from_1904=False):
    book = openpyxl.Workbook()
    if from_1904:
        book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for row in rows:
        book.active.append(row)
    for place, number_format in (formats or {}).items():
        book.active[place].number_format = number_format
    for area in merged:
        book.active.merge_cells(area)
    book.save(path)
    return path


def import_text(site, text, asset="Silo", **options):
    return import_logbooks(site, [Delivery(examined_text(text, "UTC"), asset, **options)], Job())[0]


def stored(site, name="Silo"):
    readings = scans.read(site, assets.find_asset(site, name), Job())
    columns = zip(readings.channels, readings.values.T.astype(float).round(4).tolist(), strict=True)
    return {channel.name: [None if v != v else v for v in values] for channel, values in columns}


def simulated_silo(days=200, cables=3, layers=2, seed=0):
    """Daily temperatures that follow the season, later and less with depth."""
    random = np.random.default_rng(seed)
    channels = tuple(
        Channel(f"x{x}_y1_z{z}", GRAIN, "°C", x, 1, z) for x in range(1, cables + 1) for z in range(1, layers + 1)
    )
    depth = np.array([channel.z for channel in channels])
    season = np.sin(2 * np.pi * (np.arange(days)[:, None] - 20 * depth) / 365) * 9 / depth
    values = (13 + season + random.normal(0, 0.05, season.shape)).round(2).astype(np.float32)
    return Readings(
        channels, clock.to_seconds(START) + clock.DAY * np.arange(days), values, np.zeros(values.shape, np.uint8)
    )


def as_csv(readings):
    rows = zip(clock.iso_times(readings.times), readings.values.tolist(), strict=True)
    lines = [",".join([time, *("" if v != v else f"{v:.2f}" for v in values)]) for time, values in rows]
    return "\n".join([",".join(["time", *(channel.name for channel in readings.channels)]), *lines])


def daily_log(values, header="T1", first_day=0):
    days = (START + timedelta(first_day + day) for day in range(len(values)))
    return "\n".join([f"time,{header}", *(f"{day},{value}" for day, value in zip(days, values, strict=True))])
