"""Bringing logbooks into a site, all in one transaction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from sqlalchemy import Connection

from engine.core.channels import LONGEST_NAME, OTHER, Channel
from engine.core.errors import UserError
from engine.core.readings import Readings
from engine.core.wording import counted
from engine.jobs import Job
from engine.logbook.choices import Choices, shape_of
from engine.logbook.examining import Examined
from engine.logbook.sheet import Sheet
from engine.logbook.words import MONTH_NAME, numbered_asset, plain_words
from engine.site import assets, audit, batches, settings
from engine.site.assets import Asset
from engine.site.batches import Outcome
from engine.site.database import Site
from engine.site.matching import match_channels

MOST_ASSETS_TRIED = 3


@dataclass(frozen=True)
class Delivery:
    """A logbook and where it goes. With no `asset`, the likeliest is chosen. `kind` is for a new one."""

    examined: Examined
    asset: str = ""
    kind: str = ""
    replace_stored: bool = False
    corrected_cells: int = 0
    corrected_roles: bool = False
    remember: bool = True


def remembered_choices(site: Site, sheet: Sheet) -> Choices:
    """What was settled when a file of this shape was last imported."""
    stored = settings.remembered_mapping(site, shape_of(sheet))
    return msgspec.json.decode(stored, type=Choices) if stored else Choices()


def import_logbooks(site: Site, deliveries: Sequence[Delivery], job: Job, trial: bool = False) -> list[Outcome]:
    """A trial does exactly the same and then takes it back, so a preview cannot differ from the import."""
    if settings.simulated_since(site) is not None:
        raise UserError(f"{site.name} is a simulated plant, and takes no real readings. Name a site of your own.")
    with site.change() as connection:
        outcomes = [_deliver(connection, delivery, job) for delivery in deliveries]
        job.check()
        if trial:
            connection.rollback()
    return outcomes


def _deliver(connection: Connection, delivery: Delivery, job: Job) -> Outcome:
    examined, logbook = delivery.examined, delivery.examined.logbook
    assert logbook
    readings = logbook.readings()
    if delivery.remember:
        choices = msgspec.json.encode(examined.choices_to_remember).decode()
        settings.remember_mapping(connection, shape_of(examined.sheet), choices)

    def add(name: str) -> Outcome:
        asset = Asset(name, delivery.kind or logbook.asset_kind)
        outcome = batches.add_batch(
            connection, asset, logbook.source, logbook.zone, readings, delivery.replace_stored, job
        )
        _teach_channels(connection, outcome, readings, delivery.corrected_roles)
        if delivery.corrected_cells:
            audit.record(
                connection,
                "edit",
                name,
                f"{logbook.source}: {counted(delivery.corrected_cells, 'cell')} corrected on import",
            )
        return outcome

    if delivery.asset:
        return add(delivery.asset)
    existing = assets.load_assets(connection)
    if numbered := numbered_asset(logbook.source):
        return add(numbered)
    own_name = _own_name(logbook.source)
    if assets.named(existing, own_name):
        return add(own_name)
    earlier = {(batch.asset_id, _series(batch.source)) for batch in batches.load_batches(connection)}
    for asset in _assets_like(existing, readings):
        # Bins often share their sensors' names, so it takes agreeing readings, or a file of the same series.
        attempt = connection.begin_nested()
        outcome = add(asset.name)
        same_series = [asset.id] == [asset_id for asset_id, series in earlier if series == _series(logbook.source)]
        if outcome.unchanged > outcome.conflicting or (same_series and not outcome.conflicting):
            attempt.commit()
            return outcome
        attempt.rollback()
    return add(own_name)


def _teach_channels(connection: Connection, outcome: Outcome, readings: Readings, corrected_roles: bool) -> None:
    """Stored channels take a position that they lacked, and a role that they lacked if the user has just given it."""
    taught: dict[int | None, Channel] = {}
    for stored, offered in zip(outcome.channels, readings.channels, strict=True):
        new = stored if stored.place else replace(stored, x=offered.x, y=offered.y, z=offered.z, height=offered.height)
        if corrected_roles and stored.role == OTHER != offered.role and stored.unit in ("", offered.unit):
            new = replace(new, role=offered.role, unit=offered.unit)
        taught |= {stored.id: new} if new != stored else {}
    if taught and (asset := assets.named(assets.load_assets(connection), outcome.asset)):
        assets.update_channels(connection, asset, [taught.get(channel.id, channel) for channel in asset.channels])


def _assets_like(existing: Sequence[Asset], readings: Readings) -> list[Asset]:
    def shared(asset: Asset) -> int:
        return sum(match is not None for match in match_channels(asset.channels, readings.channels))

    alike = [asset for asset in existing if shared(asset) >= 0.8 * max(len(readings.channels), len(asset.channels) / 2)]
    return alike if len(alike) <= MOST_ASSETS_TRIED else []


def _own_name(source: str) -> str:
    """The sheet's name or, if that is only a month or 'Sheet1', the file's."""
    file, sheet = re.findall(r"(.*?)(?: \[(.*)\])?$", source)[0]
    return (sheet if _series(sheet) else Path(file).stem)[:LONGEST_NAME]


def _series(source: str) -> tuple[str, ...]:
    """What 'log jan.csv' and 'log 2026-02.csv' have in common."""
    words = plain_words(source).split()
    return tuple(
        word for word in words if word.isalpha() and word not in ("sheet", "copy") and not MONTH_NAME.make_up(word)
    )
