"""Appending polled scans, and making sure that only one program does."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, insert, select, update

from engine.core import clock
from engine.core.errors import UserError
from engine.core.readings import Readings
from engine.site import alarms, assets, audit, scans, schema
from engine.site.database import Site, connect, explained

_batch = schema.batches.c


def append(connection: Connection, asset_id: int, source: str, scan: Readings) -> None:
    """Add one scan to the device's batch. New channels, or a clock that was set back, start another."""
    moment, ids = int(scan.times[0]), scans.pack_ids([channel.id for channel in scan.channels])
    same = _batch.asset_id == asset_id, _batch.recorded, _batch.source == source
    latest = connection.execute(
        select(_batch.id, _batch.channel_ids, _batch.last_time).where(*same).order_by(_batch.id.desc()).limit(1)
    ).first()
    added = int(np.count_nonzero(~np.isnan(scan.values)))
    if latest and latest.channel_ids == ids and latest.last_time < moment:
        batch_id = latest.id
        connection.execute(
            update(schema.batches).where(_batch.id == batch_id).values(last_time=moment, added=_batch.added + added)
        )
    elif assets.exists(connection, asset_id):
        row = {"asset_id": asset_id, "source": source, "zone": "UTC", "time": clock.now(), "author": audit.author()}
        row |= {"channel_ids": ids, "first_time": moment, "last_time": moment, "added": added, "recorded": True}
        batch_id = connection.execute(insert(schema.batches).returning(_batch.id), row).scalar_one()
    else:
        return  # the asset has been deleted
    scans.store(connection, asset_id, batch_id, scan)
    alarms.recheck_if_late(connection, asset_id, moment)


class RecorderLock:
    """An exclusive lock on an empty file beside the site. The system lets go of it if the program is killed."""

    def __init__(self, site: Site) -> None:
        with explained(site.path):
            self._holder = connect(_lock_path(site), "rwc")
            try:
                self._holder.execute("PRAGMA busy_timeout = 300")
                self._holder.execute("PRAGMA journal_mode = OFF")
                self._holder.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                self._holder.close()
                raise UserError(
                    f"Another program is recording {site.name}. Stop it first, or only view the site."
                ) from None

    def release(self) -> None:
        self._holder.close()


def is_being_recorded(site: Site) -> bool:
    if not _lock_path(site).exists():
        return False
    with closing(sqlite3.connect(_lock_path(site), timeout=0)) as probe:
        try:
            probe.execute("SELECT 1 FROM sqlite_master")
        except sqlite3.OperationalError:
            return True
    return False


def _lock_path(site: Site) -> Path:
    return site.path.with_name(f"{site.path.name}-recorder")
