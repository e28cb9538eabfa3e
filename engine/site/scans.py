"""Readings in and out of the site's scan rows."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, insert, literal, select

from engine.core.channels import Channel
from engine.core.clock import Seconds
from engine.core.errors import UserError
from engine.core.readings import Quality, Readings
from engine.jobs import Job
from engine.site import schema
from engine.site.assets import Asset
from engine.site.database import RESTORE_HINT, Site

EARLIEST, LATEST = -(2**40), 2**40
MOST_VALUES = 60_000_000
THINNED_AT_ONCE = 1000
VALUES_AT_ONCE = 250_000

_scan = schema.scans.c


def read(site: Site, asset: Asset, job: Job, start: int = EARLIEST, end: int = LATEST) -> Readings:
    """The asset's readings from `start` to `end`, both included."""
    with site.view() as connection:
        return load(connection, asset.id, asset.channels, start, end, job)


def read_thinned(site: Site, asset: Asset, job: Job, start: int, step: int) -> Readings:
    """As `Readings.thinned`, without ever holding all the readings."""
    first, last = period(site, asset) or (0, 0)
    chunk = THINNED_AT_ONCE * step
    starts = range(min(max(start, first), last) // step * step, last + 1, chunk)
    parts = [read(site, asset, job, max(at, start), at + chunk - 1).thinned(step) for at in starts]
    columns = (np.concatenate([getattr(part, name) for part in parts]) for name in ("times", "values", "qualities"))
    return Readings(asset.channels, *columns)


def read_newest(site: Site, asset: Asset, job: Job) -> Readings:
    """All its readings, or as many of the newest as a laptop can comfortably hold."""
    return read(site, asset, job, start_within(site, asset))


def period(site: Site, asset: Asset) -> tuple[int, int] | None:
    """The times of the first and last scan."""
    with site.view() as connection:
        first, last = (
            connection.scalar(select(end(_scan.time)).where(_scan.asset_id == asset.id)) for end in (func.min, func.max)
        )
    return None if first is None or last is None else (first, last)


def scan_times(
    connection: Connection, asset_id: int, start: int, end: int = LATEST, newest: int | None = None
) -> Seconds:
    """In order; with `newest`, only the last so many."""
    query = select(_scan.time).where(_scan.asset_id == asset_id, _scan.time.between(start, end)).distinct()
    return np.fromiter(connection.scalars(query.order_by(_scan.time.desc()).limit(newest)), np.int64)[::-1].copy()


def gaps(connection: Connection, asset_id: int, start: int, end: int, longest: int) -> list[tuple[int, int]]:
    """The parts of a period, after the asset's first scan, in which no scan came for longer than `longest`.

    It hops through the index by that length, so a reading every second costs no more than one every ten minutes.
    """
    own = _scan.asset_id == asset_id
    first = connection.scalar(select(func.max(_scan.time)).where(own, _scan.time <= start))
    first = first or connection.scalar(select(func.min(_scan.time)).where(own, _scan.time <= end))
    if first is None:
        return []
    hops = select(literal(first).label("time")).cte(recursive=True)
    within = select(func.max(_scan.time)).where(own, _scan.time > hops.c.time, _scan.time <= hops.c.time + longest)
    beyond = select(func.min(_scan.time)).where(own, _scan.time > hops.c.time)
    hops = hops.union_all(
        select(func.coalesce(within.scalar_subquery(), beyond.scalar_subquery())).where(hops.c.time < end)
    )
    times = [*connection.scalars(select(hops.c.time).where(hops.c.time.is_not(None)))]
    return [
        (max(a, start), min(b, end))
        for a, b in pairwise([*times, max(end, times[-1])])
        if b - a > longest and b > start
    ]


def start_within(site: Site, asset: Asset, most_values: int = MOST_VALUES, end: int = LATEST) -> int:
    """The earliest time from which the readings up to `end` are at most that many."""
    newest = (
        select(_scan.time).where(_scan.asset_id == asset.id, _scan.time <= end).distinct().order_by(_scan.time.desc())
    )
    with site.view() as connection:
        too_old = connection.scalar(newest.offset(most_values // max(len(asset.channels), 1)).limit(1))
    return EARLIEST if too_old is None else too_old + 1


def load(
    connection: Connection, asset_id: int, channels: Sequence[Channel], start: int, end: int, job: Job
) -> Readings:
    wanted = (_scan.asset_id == asset_id) & _scan.time.between(start, end)
    times = scan_times(connection, asset_id, start, end)
    values = np.full((len(times), len(channels)), np.nan, np.float32)
    qualities = np.full(values.shape, Quality.MISSING, np.uint8)
    column_of = {channel.id: column for column, channel in enumerate(channels)}
    layouts = {
        batch: np.array([column_of.get(channel, -1) for channel in unpack_ids(ids)], np.intp)
        for batch, ids in connection.execute(
            select(schema.batches.c.id, schema.batches.c.channel_ids).where(
                schema.batches.c.asset_id == asset_id,
                schema.batches.c.last_time >= start,
                schema.batches.c.first_time <= end,
            )
        )
    }
    query = select(_scan.batch_id, _scan.time, _scan.readings, _scan.qualities).where(wanted)
    found = connection.execute(query.order_by(_scan.time, _scan.batch_id))
    readings = Readings(tuple(channels), times, values, qualities)
    for part in found.partitions(rows_at_once(len(channels))):
        job.check()
        for batch, scans in groupby(sorted(part, key=itemgetter(0)), key=itemgetter(0)):
            _, moments, value_blobs, quality_blobs = zip(*scans, strict=True)
            try:
                shape = len(moments), len(layouts[batch])
                new_values = np.frombuffer(b"".join(value_blobs), "<f4").reshape(shape)
                new_qualities = np.frombuffer(b"".join(quality_blobs), np.uint8).reshape(shape)
            except (KeyError, TypeError, ValueError) as error:
                raise UserError(f"Some stored readings are damaged. {RESTORE_HINT}") from error
            _overlay(readings, np.searchsorted(times, moments), layouts[batch], new_values, new_qualities)
    return readings


def store(connection: Connection, asset_id: int, batch_id: int, readings: Readings) -> None:
    scans = zip(readings.times.tolist(), readings.values.astype("<f4", copy=False), readings.qualities, strict=True)
    owner = {"asset_id": asset_id, "batch_id": batch_id}
    if rows := [owner | {"time": time, "readings": v.tobytes(), "qualities": q.tobytes()} for time, v, q in scans]:
        connection.execute(insert(schema.scans), rows)


def pack_ids(ids: Sequence[int | None]) -> bytes:
    return np.array(ids, "<i4").tobytes()


def unpack_ids(blob: bytes) -> list[int]:
    return np.frombuffer(blob, "<i4").tolist()


def rows_at_once(channels: int) -> int:
    return VALUES_AT_ONCE // (channels + 50)


def _overlay(
    readings: Readings,
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    values: NDArray[np.float32],
    qualities: NDArray[np.uint8],
) -> None:
    """Lay one batch's scans over what earlier batches left. Column -1 is a channel that is not wanted."""
    if (
        np.array_equal(columns, np.arange(len(readings.channels)))
        and (readings.qualities[rows] == Quality.MISSING).all()
    ):
        readings.values[rows], readings.qualities[rows] = values, qualities
        return
    wanted = columns >= 0
    cells = np.ix_(rows, columns[wanted])
    held = qualities[:, wanted] != Quality.MISSING
    readings.values[cells] = np.where(held, values[:, wanted], readings.values[cells])
    readings.qualities[cells] = np.where(held, qualities[:, wanted], readings.qualities[cells])
