"""The site's own settings, and the logbook mappings it remembers."""

from sqlalchemy import Connection, delete, insert, select, update

from engine.core.clock import find_zone
from engine.site import audit, schema
from engine.site.database import Site

_ZONE = schema.settings.c.key == "zone"


def plant_zone(site: Site) -> str:
    with site.view() as connection:
        return connection.execute(select(schema.settings.c.value).where(_ZONE)).scalar_one()


def set_plant_zone(site: Site, zone: str) -> None:
    """Stored times stay the same moments; they are shown, and later logbooks are read, in the new zone."""
    find_zone(zone)
    if (old := plant_zone(site)) != zone:
        with site.change() as connection:
            connection.execute(update(schema.settings).where(_ZONE).values(value=zone))
            audit.record(connection, "edit", site.name, f"Time zone: {old} to {zone}")


def simulated_since(site: Site) -> int | None:
    """When a demo site was made; None for a real one."""
    with site.view() as connection:
        made = connection.scalar(select(schema.settings.c.value).where(schema.settings.c.key == "simulated"))
    return None if made is None else int(made)


def mark_simulated(connection: Connection, made: int) -> None:
    connection.execute(insert(schema.settings).values(key="simulated", value=str(made)))


def remembered_mapping(site: Site, shape: str) -> str | None:
    with site.view() as connection:
        return connection.scalar(select(schema.mappings.c.choices).where(schema.mappings.c.shape == shape))


def remember_mapping(connection: Connection, shape: str, choices: str) -> None:
    connection.execute(delete(schema.mappings).where(schema.mappings.c.shape == shape))
    connection.execute(insert(schema.mappings).values(shape=shape, choices=choices))
