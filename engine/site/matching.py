"""Which stored channel a column of a logbook continues."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from engine.core import units
from engine.core.channels import OTHER, ROLES, Channel, name_key
from engine.core.errors import UserError
from engine.core.readings import Readings, Values


def match_channels(stored: Sequence[Channel], offered: Sequence[Channel]) -> list[Channel | None]:
    """For each offered channel: by name, by the name it first had, or by what only one channel on each side is."""
    identities: list[Callable[[Channel], Hashable]] = [
        lambda channel: name_key(channel.name),
        lambda channel: name_key(channel.first_name or channel.name),
        _function,
    ]
    matches: list[Channel | None] = [None] * len(offered)
    for identity in identities:
        taken = {match.id for match in matches if match}
        stored_keys, offered_keys = list(map(identity, stored)), list(map(identity, offered))
        stored_count, offered_count = Counter(stored_keys), Counter(offered_keys)
        free = {key: channel for key, channel in zip(stored_keys, stored, strict=True) if channel.id not in taken}
        for column, key in enumerate(offered_keys):
            if matches[column] is None and key and stored_count[key] == offered_count[key] == 1:
                match = free.get(key)
                if match and (
                    identity is not _function or _named_after_role(match) or _named_after_role(offered[column])
                ):
                    matches[column] = match
    return matches


def _function(channel: Channel) -> Hashable:
    """What a channel is for, whatever it is called. Cable sensors go by name alone: two cables share heights."""
    if channel.role == "module_temperature":
        return channel.role, *re.findall(r"\d+", channel.name)
    return None if ROLES[channel.role].many else channel.role


def _named_after_role(channel: Channel) -> bool:
    """'Exhaust RH' and 'Inlet air RH' share a role, but only a name like 'ambient_humidity' claims no more than it."""
    plain = name_key(channel.name) in map(name_key, (channel.role, ROLES[channel.role].label))
    return plain or bool(re.fullmatch(r"t ?\d+", name_key(channel.name)))


def in_units_of(channels: Sequence[Channel], offered: Readings) -> Values:
    values = offered.values
    for column, (stored, new) in enumerate(zip(channels, offered.channels, strict=True)):
        if stored.unit == new.unit or not stored.unit or not new.unit:
            continue
        if not units.convertible(new.unit, stored.unit):
            raise UserError(
                f"'{new.name}' is in {new.unit} here, but in {stored.unit} in the site. "
                f"Correct its unit, or give it another name{'' if new.role == OTHER else ' and role'}."
            )
        values = values.copy() if values is offered.values else values
        values[:, column] = units.convert(values[:, column], new.unit, stored.unit)
    return values
