"""The append-only record of who changed what, and when."""

import getpass
from functools import cache

import numpy as np
from sqlalchemy import Connection, insert, select

from engine.core import clock
from engine.core.figures import Column, Table
from engine.site import schema
from engine.site.database import Site

ACTIONS = ("import", "undo", "edit", "limit", "delete", "model", "device", "alarm", "site")


@cache
def author() -> str:
    """The account that runs the program."""
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"


def record(connection: Connection, action: str, subject: str, detail: str) -> None:
    """Call this inside the transaction that makes the change."""
    entry = {"time": clock.now(), "author": author(), "action": action, "subject": subject, "detail": detail}
    connection.execute(insert(schema.audit), entry)


def trail(site: Site, zone: str, text: str = "", action: str = "", since: int = 0) -> Table:
    """The entries that contain `text`, newest first."""
    entry = schema.audit.c
    query = select(entry.time, entry.author, entry.action, entry.subject, entry.detail).where(entry.time >= since)
    if action:
        query = query.where(entry.action == action)
    with site.view() as connection:
        rows = connection.execute(query.order_by(entry.id.desc())).all()
    rows = [row for row in rows if text.casefold() in " ".join(row[1:]).casefold()]
    times = clock.to_wall(np.array([row.time for row in rows], np.int64), zone)
    columns = [Column(name) for name in ("Time", "Who", "Action", "Subject", "Detail")]
    return Table("Audit trail", columns, [[clock.to_datetime(t), *row[1:]] for t, row in zip(times, rows, strict=True)])
