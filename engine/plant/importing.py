"""Bringing logbooks into a site, all in one transaction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from sqlalchemy import Connection

from engine.core.channels import LONGEST_NAME, OTHER, Channel, name_key
from engine.core.readings import Readings
from engine.jobs import Job
from engine.logbook.choices import Choices, shape_of
from engine.logbook.examining import Examined
from engine.logbook.sheet import Sheet
from engine.logbook.words import numbered_asset
from engine.site import assets, batches, settings
from engine.site.assets import Asset
from engine.site.batches import Outcome
from engine.site.database import Site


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
    source = logbook.source + f" (cells corrected: {delivery.corrected_cells})" * bool(delivery.corrected_cells)
    if delivery.remember:
        choices = msgspec.json.encode(examined.choices_to_remember).decode()
        settings.remember_mapping(connection, shape_of(examined.sheet), choices)

    def add(name: str) -> Outcome:
        asset = Asset(name, delivery.kind or logbook.asset_kind)
        outcome = batches.add_batch(connection, asset, source, readings, delivery.replace_stored, job)
        _teach_channels(connection, outcome, readings, delivery.corrected_roles)
        return outcome

    if delivery.asset:
        return add(delivery.asset)
    existing = assets.load_assets(connection)
    if numbered := numbered_asset(logbook.source):
        return add(numbered)
    if continued := _only_asset_like(existing, readings):
        # The same sensors' names, but other readings at the same times, mean another silo.
        attempt = connection.begin_nested()
        outcome = add(continued.name)
        if outcome.conflicting <= outcome.unchanged:
            attempt.commit()
            return outcome
        attempt.rollback()
    return add(_new_name(existing, logbook.source))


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


def _only_asset_like(existing: Sequence[Asset], readings: Readings) -> Asset | None:
    def shared(asset: Asset) -> int:
        return sum(match is not None for match in batches.match_channels(asset.channels, readings.channels))

    alike = [asset for asset in existing if shared(asset) >= 0.8 * max(len(readings.channels), len(asset.channels) / 2)]
    return alike[0] if len(alike) == 1 else None


def _new_name(existing: Sequence[Asset], source: str) -> str:
    sheet = re.fullmatch(r".*? \[(.*)\]", source)
    stem = (sheet[1] if sheet else Path(source).stem)[: LONGEST_NAME - 5]
    taken = {name_key(asset.name) for asset in existing}
    names = (stem if number == 1 else f"{stem} {number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name_key(name) not in taken)
