"""Assets with chosen rules and readings, for the alarm tests."""

import numpy as np

from engine.alarms.views import describe
from engine.core import clock
from engine.core.channels import GRAIN, Channel
from engine.core.display import Display
from engine.core.readings import Quality, Readings
from engine.jobs import Job
from engine.live.catalogue import Target, list_devices, save_device
from engine.live.devices import Device, Tag
from engine.live.modbus.server import LOOPBACK
from engine.plant.overview import Plant, check_alarms
from engine.site import alarms, assets, recordings, scans
from tests.helpers import START

T0 = clock.to_seconds(START)
BROKEN, ABSENT = np.inf, np.nan


def add_silo(site, *rules, sensors=1, name="Silo"):
    channels = tuple(Channel(f"T{number + 1}", GRAIN, "°C") for number in range(sensors))
    assets.save_assets(site, [assets.Asset(name, "silo", rules, channels)])
    return assets.find_asset(site, name)


def add_device(site, port=1, asset="Silo", name="Hub", **settings):
    """Two grain sensors, in tenths of a degree."""
    tags = tuple(Tag(f"T{number + 1}", address=number, scale=0.1, unit="°C") for number in range(2))
    return save_device(site, Device(name, host=LOOPBACK, port=port, tags=tags, **settings), [Target(asset, GRAIN)] * 2)


def record(site, asset, rows, at=0, step=60):
    """A row is a value for each sensor, or one for all. Times are counted from T0."""
    with site.change() as connection:
        for number, row in enumerate(rows):
            values = np.full((1, len(asset.channels)), row, np.float32)
            qualities = np.select([np.isinf(values), np.isnan(values)], [Quality.SENSOR_FAULT, Quality.MISSING])
            values[np.isinf(values)] = np.nan
            scan = Readings(asset.channels, np.array([T0 + at + number * step]), values, qualities.astype(np.uint8))
            recordings.append(connection, asset.id, "Hub", scan)


def plant_of(site):
    return Plant(site, assets.list_assets(site), list_devices(site))


def check(site, at, statuses=()):
    """Every alarm so far, oldest first."""
    check_alarms(plant_of(site), T0 + at, Job(), statuses)
    return alarms.history(site, scans.EARLIEST, scans.LATEST)[::-1]


def spans(found, unit=60):
    return [((a.raised - T0) / unit, a.cleared and (a.cleared - T0) / unit) for a in found]


def words(alarm):
    return describe(alarm, Display())


def acknowledge(site, found, at):
    alarms.acknowledge(site, [(alarm, words(alarm)) for alarm in found], T0 + at)
