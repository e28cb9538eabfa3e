"""Devices as the site keeps them: a name and a definition in JSON."""

from sqlalchemy import Connection, delete, insert, select, update

from engine.core.channels import name_key
from engine.core.errors import UserError
from engine.site import audit, schema
from engine.site.assets import checked_name
from engine.site.database import Site

_device = schema.devices.c


def load_definitions(connection: Connection) -> dict[int, str]:
    return {row.id: row.definition for row in connection.execute(select(schema.devices).order_by(_device.id))}


def store_definition(connection: Connection, device_id: int, name: str, definition: str, detail: str) -> int:
    """An id of 0 adds a device."""
    row = {"name": checked_name(name, "A device"), "definition": definition}
    if name_key(name) in map(name_key, connection.scalars(select(_device.name).where(_device.id != device_id))):
        raise UserError(f"There is already a device called '{name}'. Choose another name.")
    audit.record(connection, "device", name, detail)
    if device_id:
        connection.execute(update(schema.devices).where(_device.id == device_id), row)
        return device_id
    return int(connection.execute(insert(schema.devices).returning(_device.id), row).scalar_one())


def delete_device(site: Site, device_id: int, name: str) -> None:
    with site.change() as connection:
        connection.execute(delete(schema.devices).where(_device.id == device_id))
        audit.record(connection, "delete", name, "Deleted the device; its readings were kept")
