"""Making, checking, migrating and restoring site files. A file that fails a check is never written to."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import insert

from engine.core.clock import find_zone
from engine.core.errors import UserError
from engine.core.files import replacing
from engine.jobs import Job
from engine.site import audit, backups, folders, schema
from engine.site.database import RESTORE_HINT, Site, connect, explained

MIGRATIONS = Path(__file__).parent / "migrations"
PAGE_BYTES = 32768


def create_site(path: Path, zone: str) -> Site:
    if path.exists():
        raise UserError(f"{path.name} already exists. Open it, or choose another name.")
    find_zone(zone)
    with replacing(path) as draft:
        with explained(path), closing(connect(draft)) as raw:
            raw.execute(f"PRAGMA page_size = {PAGE_BYTES}")
            raw.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        with closing(Site(draft)) as site, site.change() as connection:
            schema.metadata.create_all(connection, checkfirst=False)
            for guard in schema.AUDIT_GUARDS:
                connection.exec_driver_sql(guard)
            connection.execute(insert(schema.version).values(version_num=schema.FORMAT))
            connection.execute(insert(schema.settings).values(key="zone", value=zone))
            audit.record(connection, "site", path.stem, f"Created, time zone {zone}")
    return _ready(path)


def open_site(path: Path, job: Job) -> Site:
    job.report(f"Checking {path.name}")
    stored_format = _checked_format(path)
    if stored_format != schema.FORMAT:
        backups.before_migration(path, stored_format, job)
        _migrate(path, stored_format)
    return _ready(path)


def restore_site(backup: Path, job: Job) -> Site:
    """Make a new site from a backup, beside the site it was taken of. Neither of those is changed."""
    _checked_format(backup)
    folder = backup.parent.parent if backup.parent.suffix == backups.FOLDER_SUFFIX else backup.parent
    target = folders.unused_path(folder, f"{backup.stem} restored")
    backups.copy_site(backup, target, job)
    site = open_site(target, job)
    with site.change() as connection:
        audit.record(connection, "site", site.name, f"Restored from {backup.name}")
    return site


def _ready(path: Path) -> Site:
    with explained(path), closing(connect(path)) as raw:
        try:
            raw.execute(f"PRAGMA journal_mode = {'DELETE' if folders.is_shared(path) else 'WAL'}")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_READONLY"):  # a read-only site can still be looked at
                raise
    return Site(path)


def _checked_format(path: Path) -> str:
    if not path.is_file():
        raise UserError(f"There is no site at {path}. Check the name, and that the drive is connected.")
    foreign = UserError(f"{path.name} is not a GrainDesk site. Choose a {folders.SUFFIX} file, or make a new site.")
    damaged = UserError(f"{path.name} is damaged, and was left unchanged. {RESTORE_HINT}")
    with explained(path), closing(connect(path)) as raw:
        raw.execute("PRAGMA query_only = ON")
        try:
            application = raw.execute("PRAGMA application_id").fetchone()[0]
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname == "SQLITE_NOTADB" and path.suffix != folders.SUFFIX:
                raise foreign from error
            raise
        if application != schema.APPLICATION_ID:
            raise foreign
        tables = {name for (name,) in raw.execute("SELECT name FROM sqlite_master")}
        if schema.version.name not in tables or not (stored := raw.execute("SELECT * FROM alembic_version").fetchone()):
            raise damaged
        if stored[0] > schema.FORMAT:
            raise UserError(f"{path.name} was saved by a newer GrainDesk. Update the program to open it.")
        incomplete = stored[0] == schema.FORMAT and not tables >= set(schema.metadata.tables)
        if incomplete or raw.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise damaged
    return str(stored[0])


def _migrate(path: Path, stored_format: str) -> None:
    from alembic import command, config, util

    setup = config.Config()
    setup.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with closing(Site(path)) as site:
        with site.view() as connection:
            # Rebuilding a table must not cascade into its children, and this setting is ignored in a transaction.
            connection.commit()
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        with site.change() as connection:
            setup.attributes["connection"] = connection
            try:
                command.upgrade(setup, schema.FORMAT)
            except util.CommandError as error:
                raise UserError(f"{path.name} has an unknown format, and was left unchanged. {RESTORE_HINT}") from error
            audit.record(connection, "site", site.name, f"Upgraded from format {stored_format} to {schema.FORMAT}")
