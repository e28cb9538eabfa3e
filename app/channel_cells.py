"""A channel as a row of editable cells, for the preview and for the asset editor."""

from dataclasses import replace

from engine.core import units
from engine.core.channels import OTHER, ROLES, Channel
from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.figures import Cell, Column

NAME, ROLE, UNIT, X, Y, LAYER, HEIGHT = range(7)
HIGHEST_NUMBER = 9999

_ROLE_OF = {text.lower(): name for name, role in ROLES.items() for text in (name, role.label)}


def columns(display: Display, unit_heading: str = "Unit") -> list[Column]:
    places = [Column(name, decimals=0) for name in ("Cable x", "Cable y", "Layer")]
    return [Column("Name"), Column("Role"), Column(unit_heading), *places, Column("Height", display.unit("m"), 2)]


def options() -> dict[int, list[str] | tuple[str, ...]]:
    return dict.fromkeys(range(HEIGHT + 1), ()) | {
        ROLE: [role.label for role in ROLES.values()],
        UNIT: units.COMMON_UNITS,
    }


def cells(channel: Channel, display: Display) -> list[Cell]:
    height = None if channel.height is None else display.value(channel.height, "m")
    return [channel.name, ROLES[channel.role].label, channel.unit, channel.x, channel.y, channel.z, height]


def edited(channel: Channel, column: int, text: str, display: Display) -> Channel:
    if column == NAME:
        return replace(channel, name=text or channel.name)
    if column == UNIT:
        return replace(channel, unit=units.known_unit(text) or text)
    if column == ROLE:
        if (role := _ROLE_OF.get(text.lower() or OTHER)) is None:
            raise UserError(f"'{text}' is not a role. Choose one from the list.")
        return replace(channel, role=role, unit=channel.unit or ROLES[role].unit)
    try:
        number = float(text.replace(",", ".")) if text else None
    except ValueError:
        number = -1
    if number is not None and (not 0 <= number <= HIGHEST_NUMBER or (column != HEIGHT and number % 1)):
        raise UserError(
            f"'{text}' is not a position. Enter a {'whole ' * (column != HEIGHT)}number from 0 to {HIGHEST_NUMBER}."
        )
    if column == HEIGHT:
        return replace(channel, height=None if number is None else round(display.stored(number, "m"), 3))
    x, y, z = (
        old if at != column else None if number is None else int(number)
        for at, old in ((X, channel.x), (Y, channel.y), (LAYER, channel.z))
    )
    return replace(channel, x=x, y=y, z=z)
