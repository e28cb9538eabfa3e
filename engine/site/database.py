"""An open site: its connections and transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError

from engine.core.errors import UserError

RESTORE_HINT = "Use File > Restore from backup, or open another copy."


def connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    """A raw connection that never creates the file and begins no transaction by itself."""
    address = path.resolve().as_uri()
    if not address.startswith("file:///"):
        address = address.replace("file://", "file:////", 1)  # SQLite's spelling of a network share
    return sqlite3.connect(
        f"{address}?mode={mode}", uri=True, timeout=10, isolation_level=None, check_same_thread=False
    )


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn what SQLite says about the file or the disk into a cause and a cure."""
    try:
        yield
    except (sqlite3.Error, DBAPIError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        kind = getattr(cause, "sqlite_errorname", "SQLITE_ERROR").split("_")[1]
        messages = {
            "FULL": "The disk is full. Free some space and try again.",
            "BUSY": "Another program is changing it. Try again in a moment.",
            "READONLY": "It is read-only. Copy it to a folder you can write to, and open the copy.",
            "CANTOPEN": "It cannot be opened. Check that the drive is connected and that you may write to the folder.",
            "IOERR": "The disk or network did not answer, or the disk is full. Check it and try again.",
            "CORRUPT": f"The file is damaged. {RESTORE_HINT}",
            "NOTADB": f"The file is damaged. {RESTORE_HINT}",
        }
        if kind not in messages:
            raise
        raise UserError(f"{path.name} was left unchanged. {messages[kind]}") from error


class Site:
    """Safe to use from any thread. Get one from `opening.open_site` or `opening.create_site`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)

    @property
    def name(self) -> str:
        return self.path.stem

    def view(self) -> AbstractContextManager[Connection]:
        """A consistent view for reading."""
        return self._transaction("BEGIN")

    def change(self) -> AbstractContextManager[Connection]:
        """One transaction: all of it is stored, or none."""
        return self._transaction("BEGIN IMMEDIATE")

    def close(self) -> None:
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self.path)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("PRAGMA journal_size_limit = 8000000")
        return connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with explained(self.path), self._engine.connect() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()
