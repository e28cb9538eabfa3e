import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import date, timedelta

import pytest
from sqlalchemy import create_mock_engine

from engine.core.errors import UserError
from engine.jobs import Job
from engine.site import audit, backups, opening, schema
from engine.site.opening import create_site, open_site, restore_site
from tests.helpers import as_csv, daily_log, import_text, simulated_silo, stored

REVISION = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "0002", "0001"
def upgrade():
    with op.batch_alter_table("assets", recreate="always") as table:
        table.add_column(sa.Column("note", sa.Text))
    {}
"""


def run_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


@pytest.fixture
def saved(site):
    import_text(site, as_csv(simulated_silo(days=2000)))
    expected = stored(site)
    site.close()
    return site.path, expected


def overwrite(path, offset):
    with path.open("r+b") as file:
        file.seek(offset, 0 if offset >= 0 else 2)
        file.write(b"\xff" * 40_000)


def make_foreign(path):
    path.unlink()
    run_sql(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: overwrite(path, 0), "damaged"),
        (lambda path: overwrite(path, -70_000), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:200_000]), "damaged"),
        (lambda path: run_sql(path, "DROP TABLE scans"), "damaged"),
        (lambda path: path.write_bytes(b""), "not a GrainDesk site"),
        (make_foreign, "not a GrainDesk site"),
        (lambda path: run_sql(path, "UPDATE alembic_version SET version_num = '0999'"), "newer GrainDesk"),
    ],
)
def test_a_bad_file_gets_a_message_and_is_left_untouched(saved, spoil, message):
    path, _ = saved
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(UserError, match=message):
        open_site(path, Job())
    assert path.read_bytes() == before
    assert [other.name for other in path.parent.iterdir()] == [path.name]


def test_a_new_site_never_replaces_a_file(saved):
    with pytest.raises(UserError, match="already exists"):
        create_site(saved[0], "UTC")


def test_a_damaged_site_is_restored_from_its_daily_backup(saved):
    path, expected = saved
    backups.back_up_daily(path, Job())
    overwrite(path, 0)
    (backup,) = backups.backup_folder(path).iterdir()
    with closing(restore_site(backup, Job())) as restored:
        assert stored(restored) == expected
        assert restored.path.parent == path.parent
        assert "Restored from" in audit.trail(restored, "UTC").rows[0][-1]


def test_a_week_of_daily_backups_is_kept_and_those_before_migrations_for_ever(site):
    backups.before_migration(site.path, "0001", Job())
    for day in [*range(10), 9]:
        backups.back_up_daily(site.path, Job(), date(2026, 1, 1) + timedelta(day))
    labels = sorted(path.stem.removeprefix("Plant ") for path in backups.backup_folder(site.path).iterdir())
    assert labels == [*(f"2026-01-{day:02}" for day in range(4, 11)), "format 0001"]


def test_a_copy_taken_during_writing_holds_every_earlier_commit(site, tmp_path):
    import_text(site, daily_log([1, 2, 3]))
    writer = threading.Thread(target=lambda: [import_text(site, daily_log([9], first_day=day)) for day in range(3, 30)])
    writer.start()
    backups.copy_site(site.path, tmp_path / "copy.graindesk", Job())
    writer.join()
    with closing(open_site(tmp_path / "copy.graindesk", Job())) as copy:
        assert stored(copy)["T1"][:3] == [1, 2, 3]


@pytest.fixture
def next_format(tmp_path, monkeypatch):
    def add(last_line):
        folder = shutil.copytree(opening.MIGRATIONS, tmp_path / "migrations")
        (folder / "versions" / "second.py").write_text(REVISION.format(last_line))
        monkeypatch.setattr(opening, "MIGRATIONS", folder)
        monkeypatch.setattr(schema, "FORMAT", "0002")

    return add


def test_a_migration_is_preceded_by_a_backup_and_keeps_the_readings(saved, next_format):
    path, expected = saved
    next_format("")
    with closing(open_site(path, Job())) as site:
        assert stored(site) == expected
    assert run_sql(path, "SELECT note FROM assets") == [(None,)]
    assert run_sql(backups.backup_folder(path) / "Plant format 0001.graindesk", "SELECT * FROM alembic_version") == [
        ("0001",)
    ]


def test_a_failed_migration_changes_nothing(saved, next_format):
    next_format("raise OSError('power cut')")
    with pytest.raises(OSError, match="power cut"):
        open_site(saved[0], Job())
    assert run_sql(saved[0], "SELECT * FROM alembic_version") == [("0001",)]
    assert "note" not in [column[1] for column in run_sql(saved[0], "PRAGMA table_info(assets)")]


@pytest.mark.parametrize(
    ("folder", "mode"), [("Plant é 仓 #1", "wal"), ("OneDrive - Mill", "delete"), ("Dropbox", "delete")]
)
def test_synced_folders_get_no_write_ahead_log(tmp_path, folder, mode):
    (tmp_path / folder).mkdir()
    create_site(tmp_path / folder / "a.graindesk", "UTC").close()
    assert run_sql(tmp_path / folder / "a.graindesk", "PRAGMA journal_mode") == [(mode,)]


@pytest.mark.parametrize("sql", ["DELETE FROM audit", "UPDATE audit SET author = 'other'"])
def test_the_audit_trail_is_append_only(site, sql):
    with pytest.raises(sqlite3.IntegrityError, match="append only"):
        run_sql(site.path, sql)


def test_the_schema_compiles_for_postgresql():
    statements = []
    engine = create_mock_engine(
        "postgresql://", lambda sql, *_: statements.append(str(sql.compile(dialect=engine.dialect)))
    )
    schema.metadata.create_all(engine, checkfirst=False)
    assert "readings BYTEA NOT NULL" in "".join(statements)
