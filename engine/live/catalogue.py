"""A site's devices, and the channels that their tags feed."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import NamedTuple

import msgspec
import numpy as np
from sqlalchemy import Connection

from engine.core import units
from engine.core.channels import OTHER, ROLES, Channel, likely_asset_kind, name_key
from engine.core.errors import UserError
from engine.core.wording import counted, listed
from engine.live.devices import LINES, Device, Tag
from engine.logbook.headers import Label
from engine.logbook.naming import check_unit_fits
from engine.logbook.roles import guess_channels
from engine.site import assets
from engine.site import devices as stored
from engine.site.assets import Asset
from engine.site.database import RESTORE_HINT, Site


class Target(NamedTuple):
    """Where a tag's readings go. With no `role`, a new channel's is guessed from the tag's name and unit."""

    asset: str
    role: str = ""


def list_devices(site: Site) -> list[Device]:
    with site.view() as connection:
        return _load(connection)


def save_device(site: Site, device: Device, targets: Sequence[Target]) -> Device:
    """Assets and channels are made as needed. A tag feeds the channel of its name."""
    device.check()
    with site.change() as connection:
        everyone = _load(connection)
        others = [other for other in everyone if other.id != device.id]
        _check_shares_well(device, others)
        fed = {tag.channel_id: other.name for other in others for tag in other.tags}
        tags = list(device.tags)
        for name in dict.fromkeys(target.asset for target in targets):
            members = [index for index, target in enumerate(targets) if target.asset == name]
            channels = _channels_for(connection, name, [tags[i] for i in members], [targets[i].role for i in members])
            for index, channel in zip(members, channels, strict=True):
                if channel.id in fed:
                    raise UserError(f"{fed[channel.id]} already feeds '{channel.name}' of {name}. Rename the tag.")
                fed[channel.id], tags[index] = device.name, replace(tags[index], channel_id=channel.id)
        device = replace(device, tags=tuple(tags))
        old = next((one for one in everyone if one.id == device.id), None)
        definition = msgspec.json.encode(device).decode()
        return replace(
            device, id=stored.store_definition(connection, device.id, device.name, definition, _changes(old, device))
        )


def _load(connection: Connection) -> list[Device]:
    try:
        return [
            replace(msgspec.json.decode(text, type=Device), id=key)
            for key, text in stored.load_definitions(connection).items()
        ]
    except msgspec.DecodeError as error:
        raise UserError(f"A device in this site is damaged ({error}). {RESTORE_HINT}") from error


def _check_shares_well(device: Device, others: Sequence[Device]) -> None:
    for other in others:
        if other.endpoint == device.endpoint and (
            device.transport == LINES or other.line_settings != device.line_settings
        ):
            raise UserError(
                f"{other.name} already uses {device.endpoint}. Only Modbus devices can share a connection, and they "
                "need the same kind, baud rate, parity and stop bits."
            )


def _channels_for(connection: Connection, asset_name: str, tags: Sequence[Tag], roles: Sequence[str]) -> list[Channel]:
    guesses = guess_channels([Label(tag.name, tag.unit) for tag in tags], np.empty((len(tags), 0)))
    wanted = [replace(guess, role=role or guess.role) for guess, role in zip(guesses, roles, strict=True)]
    asset = assets.named(assets.load_assets(connection), asset_name)
    asset = asset or assets.add_asset(connection, Asset(asset_name, likely_asset_kind(wanted)))
    known = {name_key(name): channel for channel in asset.channels for name in (channel.first_name, channel.name)}
    new = []
    for tag, channel in zip(tags, wanted, strict=True):
        if old := known.get(name_key(tag.name)):
            if tag.unit and old.unit and not units.convertible(tag.unit, old.unit):
                raise UserError(
                    f"'{tag.name}' is in {tag.unit}, but {asset.name} keeps it in {old.unit}. Correct the unit."
                )
        else:
            check_unit_fits(tag.name, channel.role, tag.unit)
            new.append(
                replace(
                    channel, unit=units.metric_unit(tag.unit) if channel.role == OTHER else ROLES[channel.role].unit
                )
            )
    made = zip(new, assets.add_channels(connection, asset, new), strict=True)
    known |= {name_key(channel.name): replace(channel, id=channel_id) for channel, channel_id in made}
    return [known[name_key(tag.name)] for tag in tags]


def _changes(old: Device | None, new: Device) -> str:
    if old is None:
        return f"Added at {new.endpoint} with {counted(len(new.tags), 'tag')}"
    names = [
        entry.name
        for entry in fields(Device)
        if entry.name != "tags" and getattr(old, entry.name) != getattr(new, entry.name)
    ]
    changes = [f"{name.replace('_', ' ')}: {getattr(old, name)} to {getattr(new, name)}" for name in names]
    touched = sorted({tag.name for tag in set(old.tags) ^ set(new.tags)})
    return "; ".join(changes + [f"tags changed: {listed(touched, 20)}"] * bool(touched)) or "Saved unchanged"
