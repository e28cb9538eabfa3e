"""Adding readings so that only what is new is stored, and taking a batch back."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, insert, select, update

from engine.core import clock
from engine.core.channels import Channel
from engine.core.errors import UserError
from engine.core.readings import Quality, Readings, as_written
from engine.core.wording import counted
from engine.jobs import Job
from engine.site import alarms, assets, audit, scans, schema
from engine.site.assets import Asset
from engine.site.database import Site
from engine.site.matching import in_units_of, match_channels

CONFLICTS_LISTED = 5000
GOOD, MISSING = np.uint8(Quality.GOOD), np.uint8(Quality.MISSING)

_batch = schema.batches.c


class Conflict(NamedTuple):
    time: int
    channel: Channel
    stored: float
    offered: float


@dataclass
class Outcome:
    """What adding one block of readings did. `channels` are the site's, in the order of the block's columns."""

    source: str
    asset: str
    channels: tuple[Channel, ...]
    replaced: bool
    added: int = 0
    unchanged: int = 0
    conflicting: int = 0
    conflicts: list[Conflict] = field(default_factory=list)

    @property
    def summary(self) -> str:
        parts = [counted(self.added, "new reading")]
        if self.unchanged:
            parts.append(f"{self.unchanged:,} already stored")
        if self.conflicting:
            fate = "the new values replace the stored ones" if self.replaced else "the stored values are kept"
            parts.append(f"{counted(self.conflicting, 'conflict')} ({fate})")
        return ", ".join(parts)


class Batch(NamedTuple):
    id: int
    asset_id: int
    source: str
    time: int
    author: str
    first_time: int
    last_time: int
    added: int
    replaced: int
    recorded: bool


def add_batch(
    connection: Connection, target: Asset, source: str, zone: str, offered: Readings, replace_stored: bool, job: Job
) -> Outcome:
    """Add readings, timed in UTC, to the asset of that name; the asset and its channels are made if need be.

    `zone` is the one that their clock was read in.
    """
    asset = assets.named(assets.load_assets(connection), target.name) or assets.add_asset(connection, target)
    matches = match_channels(asset.channels, offered.channels)
    unmatched = [channel for channel, match in zip(offered.channels, matches, strict=True) if match is None]
    new_ids = assets.add_channels(connection, asset, unmatched)
    made = (replace(channel, id=new_id) for channel, new_id in zip(unmatched, new_ids, strict=True))
    channels = tuple(match or next(made) for match in matches)
    offered = Readings(channels, offered.times, in_units_of(channels, offered), offered.qualities)
    first, last = int(offered.times[0]), int(offered.times[-1])
    _check_same_clock(connection, asset, source, zone, first, last)
    row = {"asset_id": asset.id, "source": source, "zone": zone, "time": clock.now(), "author": audit.author()}
    row |= {"channel_ids": scans.pack_ids([channel.id for channel in channels]), "first_time": first, "last_time": last}
    batch_id: int = connection.execute(insert(schema.batches).returning(_batch.id), row).scalar_one()

    outcome = Outcome(source, asset.name, channels, replace_stored)
    step, first_stored = scans.rows_at_once(len(channels)), scans.LATEST
    for start in range(0, len(offered.times), step):
        job.report("Storing readings", start / len(offered.times))
        part = offered.rows(slice(start, start + step))
        stored = scans.load(connection, asset.id, channels, int(part.times[0]), int(part.times[-1]), job)
        news = _news(part, stored, outcome)
        scans.store(connection, asset.id, batch_id, news)
        first_stored = int(news.times.min(initial=first_stored))

    replaced = outcome.conflicting * replace_stored
    if first_stored <= last or new_ids:
        counts = {
            "added": outcome.added,
            "replaced": replaced,
            "shared": outcome.unchanged + outcome.conflicting - replaced,
        }
        connection.execute(update(schema.batches).where(_batch.id == batch_id), counts)
        alarms.recheck_from(connection, asset.id, min(first_stored, last))
        connection.execute(update(schema.channels).where(schema.channels.c.id.in_(new_ids)), {"imported": True})
    else:
        connection.execute(delete(schema.batches).where(_batch.id == batch_id))
    audit.record(connection, "import", asset.name, f"{source}: {outcome.summary}")
    return outcome


def _news(offered: Readings, stored: Readings, outcome: Outcome) -> Readings:
    """The part of what is offered that should be stored. The outcome is counted up on the way."""
    _, rows, stored_rows = np.intersect1d(offered.times, stored.times, assume_unique=True, return_indices=True)
    stored, overlap = stored.rows(stored_rows), offered.values[rows]
    both = ~np.isnan(stored.values) & ~np.isnan(overlap)
    differ = both & (np.abs(stored.values - overlap) > 1e-6 * np.abs(overlap) + 1e-9)
    fills = np.where(np.isnan(overlap), stored.qualities == MISSING, np.isnan(stored.values))
    outcome.added += int(np.count_nonzero(offered.qualities == GOOD) - both.sum())
    outcome.unchanged += int(both.sum() - differ.sum())
    outcome.conflicting += int(differ.sum())
    at = np.unravel_index(np.flatnonzero(differ)[: CONFLICTS_LISTED - len(outcome.conflicts)], differ.shape)
    clashes = zip(*at, as_written(stored.values[at]).tolist(), as_written(overlap[at]).tolist(), strict=True)
    outcome.conflicts += [Conflict(int(stored.times[r]), offered.channels[c], *pair) for r, c, *pair in clashes]

    qualities = offered.qualities.copy()
    qualities[rows] = np.where(fills | (differ & outcome.replaced), qualities[rows], MISSING)
    values = np.where(qualities == GOOD, offered.values, np.float32("nan"))
    return Readings(offered.channels, offered.times, values, qualities).rows(
        np.flatnonzero((qualities != MISSING).any(axis=1))
    )


def _check_same_clock(connection: Connection, asset: Asset, source: str, zone: str, first: int, last: int) -> None:
    same_file = (
        _batch.asset_id == asset.id,
        _batch.source == source,
        _batch.first_time <= last,
        _batch.last_time >= first,
    )
    ends = np.array([first, last])
    for earlier in connection.scalars(select(_batch.zone).where(*same_file, _batch.zone != zone)):
        if (clock.zone_offsets(ends, earlier) != clock.zone_offsets(ends, zone)).any():
            raise UserError(
                f"{source} was imported before with its clock in {earlier}, and is now read in {zone}, so its readings "
                f"would be stored twice. Undo the earlier import, or read this one in {earlier}."
            )


def list_batches(site: Site) -> list[Batch]:
    """Newest first."""
    with site.view() as connection:
        return load_batches(connection)


def load_batches(connection: Connection) -> list[Batch]:
    rows = connection.execute(select(*(_batch[name] for name in Batch._fields)).order_by(_batch.id.desc()))
    return [Batch(*row) for row in rows]


def undo_batch(site: Site, batch: Batch, keep: Collection[int] = ()) -> None:
    """Remove what the batch added and bring back what it replaced. The channels in `keep` stay even if empty."""
    with site.change() as connection:
        of_asset = _batch.asset_id == batch.asset_id
        if batch.recorded:
            raise UserError("Recorded readings cannot be undone: they could not be imported again.")
        others = connection.execute(select(schema.batches).where(of_asset, _batch.id != batch.id)).all()
        own_ids = set(
            scans.unpack_ids(connection.scalar(select(_batch.channel_ids).where(_batch.id == batch.id)) or b"")
        )
        for later in reversed(others):
            overlaps = later.first_time <= batch.last_time and later.last_time >= batch.first_time
            if later.id > batch.id and later.shared and overlaps and own_ids & set(scans.unpack_ids(later.channel_ids)):
                raise UserError(
                    f"{later.source} came later and left out readings that {batch.source} had already stored, so they "
                    f"would be lost too. Undo {later.source} first, then import it again."
                )
        scan = schema.scans.c
        in_period = scan.time.between(batch.first_time, batch.last_time)
        connection.execute(
            delete(schema.scans).where(scan.asset_id == batch.asset_id, in_period, scan.batch_id == batch.id)
        )
        connection.execute(delete(schema.batches).where(_batch.id == batch.id))
        alarms.recheck_from(connection, batch.asset_id, batch.first_time)
        unused = own_ids.difference(*(scans.unpack_ids(other.channel_ids) for other in others))
        channel = schema.channels.c
        connection.execute(
            delete(schema.channels).where(channel.id.in_(unused), channel.imported, ~channel.id.in_(keep))
        )
        name = connection.scalar(select(schema.assets.c.name).where(schema.assets.c.id == batch.asset_id)) or ""
        detail = f"{batch.source}: removed {counted(batch.added, 'reading')}, brought back {batch.replaced:,}"
        audit.record(connection, "undo", name, detail)
