"""The demo's site: made on first use, and brought up to date each time it is opened."""

from contextlib import closing
from pathlib import Path

import numpy as np

from engine.core import clock
from engine.core.clock import DAY, HOUR
from engine.core.errors import UserError
from engine.core.files import replacing
from engine.core.readings import Readings
from engine.demo.simulator import SERVERS, Simulator, device_of
from engine.jobs import Job
from engine.live.catalogue import Target, save_device
from engine.site import assets, batches, folders, scans, settings
from engine.site.database import Site
from engine.site.opening import create_site, open_site

NAME, SOURCE = "Demo plant", "Simulated history"
ZONE = "UTC"
DENSE_DAYS, DENSE_STEP = 7, 600


def open_demo(job: Job) -> Site:
    path = folders.default_folder() / f"{NAME}{folders.SUFFIX}"
    if not path.exists():
        job.report("Making the demo plant")
        with replacing(path) as draft:
            draft.unlink()
            _create(draft, job)
    site = open_site(path, job)
    if settings.simulated_since(site) is None:
        site.close()
        raise UserError(f"{path} is a site of your own, and the demo needs that name. Rename the file.")
    return site


def start_simulator(site: Site, job: Job) -> Simulator | None:
    """None for a real site. The demo's clock never goes back, though it may have been run ahead of the real one."""
    if (made := settings.simulated_since(site)) is None:
        return None
    listed = assets.list_assets(site)
    periods = [period for asset in listed if (period := scans.period(site, asset))]
    start = max([clock.now(), *(last + 1 for _, last in periods)])
    _add_history(site, listed, made, start, job)
    return Simulator(made, start)


def _create(path: Path, job: Job) -> None:
    with closing(create_site(path, ZONE)) as site:
        with site.change() as connection:
            settings.mark_simulated(connection, clock.now())
        for number, sources in enumerate(SERVERS.values()):
            for unit, source in enumerate(sources, 1):
                job.check()
                save_device(
                    site, device_of(source, unit, number), [Target(source.name, s.role) for s in source.sensors]
                )


def _add_history(site: Site, listed: list[assets.Asset], made: int, now: int, job: Job) -> None:
    """Fill the time since the last reading, unless that is only a short break."""
    for source in (source for sources in SERVERS.values() for source in sources):
        asset = assets.named(listed, source.name)
        known = {channel.first_name or channel.name: channel for channel in asset.channels} if asset else {}
        columns = [index for index, sensor in enumerate(source.sensors) if sensor.name in known]
        if not asset or not columns:
            continue
        last = (scans.period(site, asset) or (0, 0))[1]
        times = _history_times(source.history_days, source.history_step, now)
        if now - last > HOUR and len(times := times[times > last]):
            values = source.read(times.astype(float), made, ())[:, columns].round(1).astype(np.float32)
            channels = tuple(known[source.sensors[index].name] for index in columns)
            with site.change() as connection:
                readings = Readings(channels, times, values, np.zeros(values.shape, np.uint8))
                batches.add_batch(connection, asset, SOURCE, ZONE, readings, False, job)


def _history_times(days: int, step: int, now: int) -> clock.Seconds:
    """The last week is as dense as the live recording, so that none of it counts as unwatched."""
    change = (now - DENSE_DAYS * DAY) // step * step
    return np.r_[np.arange(change - days * DAY, change, step), np.arange(change, now, DENSE_STEP)]
