"""Assets and their channels."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, insert, select, update

from engine.core.channels import ASSET_KINDS, GRAIN, LONGEST_NAME, OTHER, ROLES, Channel, name_key
from engine.core.clock import DAY
from engine.core.errors import UserError
from engine.core.rules import HIGH, KINDS, RISE, Rule, usual_rules
from engine.core.wording import listed
from engine.site import audit, schema
from engine.site.database import Site

_FIELD_NAMES = {"x": "cable x", "y": "cable y", "z": "layer"}


class Limits(NamedTuple):
    """A silo's two main rules. Where one is switched off, nothing passes it."""

    grain_temperature: float = math.inf
    weekly_rise: float = math.inf


@dataclass(frozen=True)
class Asset:
    """With no `rules`, a new asset gets the usual ones for its kind."""

    name: str
    kind: str
    rules: tuple[Rule, ...] = ()
    channels: tuple[Channel, ...] = ()
    id: int = 0

    @property
    def limits(self) -> Limits:
        of_grain = [rule for rule in self.rules if rule.enabled and rule.role == GRAIN and rule.channel_id is None]
        highs = [rule.limit for rule in of_grain if rule.kind == HIGH]
        rises = [rule.limit for rule in of_grain if rule.kind == RISE and rule.span == 7 * DAY]
        return Limits(min(highs, default=math.inf), min(rises, default=math.inf))


def list_assets(site: Site) -> list[Asset]:
    with site.view() as connection:
        return load_assets(connection)


def load_assets(connection: Connection) -> list[Asset]:
    columns = [schema.channels.c[entry.name] for entry in fields(Channel)]
    channels: dict[int, list[Channel]] = {}
    for asset_id, *row in connection.execute(select(schema.channels.c.asset_id, *columns).order_by("id")):
        channels.setdefault(asset_id, []).append(Channel(*row))
    return [
        Asset(
            row.name,
            row.kind,
            msgspec.json.decode(row.rules, type=tuple[Rule, ...]),
            tuple(channels.get(row.id, ())),
            row.id,
        )
        for row in connection.execute(select(schema.assets).order_by("id"))
    ]


def exists(connection: Connection, asset_id: int) -> bool:
    return connection.scalar(select(schema.assets.c.id).where(schema.assets.c.id == asset_id)) is not None


def named(assets: Sequence[Asset], name: str) -> Asset | None:
    return next((asset for asset in assets if name_key(asset.name) == name_key(name)), None)


def find_asset(site: Site, name: str) -> Asset:
    assets = list_assets(site)
    if asset := named(assets, name):
        return asset
    choices = f"Choose {listed([asset.name for asset in assets], 8, 'or')}." if assets else "Import a logbook first."
    raise UserError(f"{site.name} has no asset called '{name}'. {choices}")


def save_assets(site: Site, edited: Sequence[Asset], deleted: Sequence[Asset] = ()) -> None:
    """Store what differs from the site. An asset or a channel with no id is new; a channel left out is deleted."""
    with site.change() as connection:
        for asset in deleted:
            connection.execute(delete(schema.assets).where(schema.assets.c.id == asset.id))
            audit.record(connection, "delete", asset.name, "Deleted with its readings and models")
        stored = {asset.id: asset for asset in load_assets(connection)}
        for asset in edited:
            old = stored.get(asset.id) or add_asset(connection, replace(asset, rules=()))
            _update_asset(connection, old, replace(asset, rules=asset.rules or old.rules))
            update_channels(connection, old, asset.channels)


def add_asset(connection: Connection, asset: Asset) -> Asset:
    """Add the asset without its channels."""
    asset = replace(asset, rules=asset.rules or usual_rules(asset.kind))
    added = connection.execute(insert(schema.assets).returning(schema.assets.c.id), _row(connection, asset, 0))
    audit.record(connection, "edit", asset.name, f"Added as {ASSET_KINDS[asset.kind].lower()}")
    return replace(asset, name=asset.name.strip(), channels=(), id=added.scalar_one())


def add_channels(connection: Connection, asset: Asset, channels: Sequence[Channel]) -> list[int]:
    if not channels:
        return []
    rows = [_channel_row(channel) | {"asset_id": asset.id} for channel in channels]
    query = insert(schema.channels).returning(schema.channels.c.id, sort_by_parameter_order=True)
    return list(connection.scalars(query, rows))


def _row(connection: Connection, asset: Asset, asset_id: int) -> dict[str, object]:
    name = checked_name(asset.name, "An asset")
    others = connection.scalars(select(schema.assets.c.name).where(schema.assets.c.id != asset_id))
    if name_key(name) in map(name_key, others):
        raise UserError(f"There is already an asset called '{name}'. Choose another name.")
    return {"name": name, "kind": asset.kind, "rules": msgspec.json.encode(asset.rules).decode()}


def _channel_row(channel: Channel) -> dict[str, object]:
    row = vars(channel) | {"name": checked_name(channel.name, "A channel")}
    del row["id"]
    return row


def checked_name(name: str, owner: str) -> str:
    if not 0 < len(name.strip()) <= LONGEST_NAME:
        raise UserError(f"{owner} needs a name of 1 to {LONGEST_NAME} characters.")
    return name.strip()


def _changes(old: dict[str, object], new: dict[str, object]) -> str:
    def shown(value: object) -> str:
        return "none" if value in (None, "") else f"{value:g}" if isinstance(value, float) else str(value)

    differing = [key for key in new if old[key] != new[key] and key != "first_name"]
    return "; ".join(
        f"{_FIELD_NAMES.get(key, key).replace('_', ' ')}: {shown(old[key])} to {shown(new[key])}" for key in differing
    )


def _update_asset(connection: Connection, old: Asset, new: Asset) -> None:
    row = _row(connection, new, old.id)
    connection.execute(update(schema.assets).where(schema.assets.c.id == old.id).values(row))
    if changes := _changes({"name": old.name, "kind": old.kind}, {"name": row["name"], "kind": new.kind}):
        audit.record(connection, "edit", old.name, changes)
    before = {rule.key: rule for rule in old.rules}
    if len({rule.key for rule in new.rules}) < len(new.rules):
        raise UserError(f"{new.name} has two alarms of one kind on the same channels. Remove one.")
    for rule in new.rules:
        earlier = before.pop(rule.key, None)
        if changes := _changes(asdict(earlier), asdict(rule)) if earlier else f"added with limit {rule.limit:g}":
            audit.record(connection, "limit", old.name, f"{_rule_name(rule, new)}, {changes}")
    for rule in before.values():
        audit.record(connection, "limit", old.name, f"{_rule_name(rule, old)}, removed")


def _rule_name(rule: Rule, asset: Asset) -> str:
    watched = next((c.name for c in asset.channels if c.id and c.id == rule.channel_id), rule.role.replace("_", " "))
    return f"{KINDS[rule.kind]} {watched}".strip()


def update_channels(connection: Connection, asset: Asset, channels: Sequence[Channel]) -> None:
    seen: set[str] = set()
    for channel in channels:
        role = ROLES[channel.role]
        if name_key(channel.name) in seen:
            raise UserError(f"{asset.name} has two channels called '{channel.name}'. Rename one.")
        if channel.role != OTHER and channel.unit != role.unit:
            raise UserError(
                f"'{channel.name}' is in {channel.unit or 'no unit'}, but {role.label.lower()} is kept in {role.unit}. "
                "Correct the unit if it is wrong; to convert the values, undo their import and import them again."
            )
        seen.add(name_key(channel.name))
    stored = {channel.id: channel for channel in asset.channels}
    for channel in channels:
        old = stored.pop(channel.id, None)
        if old is None:
            add_channels(connection, asset, [channel])
            audit.record(connection, "edit", asset.name, f"Added channel {channel.name}")
        elif changes := _changes(_channel_row(old), _channel_row(channel)):
            row = _channel_row(channel) | {"first_name": old.first_name or old.name}
            connection.execute(update(schema.channels).where(schema.channels.c.id == old.id), row)
            audit.record(connection, "edit", asset.name, f"Channel {old.name}, {changes}")
    for old in stored.values():
        connection.execute(delete(schema.channels).where(schema.channels.c.id == old.id))
        audit.record(connection, "delete", asset.name, f"Deleted channel {old.name}")
