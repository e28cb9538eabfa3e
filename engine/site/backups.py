"""Copies of a site, taken through SQLite's backup interface so that they hold every commit."""

from contextlib import closing
from datetime import date
from pathlib import Path

from engine.core.errors import UserError
from engine.core.files import WriteRefused, replacing
from engine.jobs import Job
from engine.site.database import connect, explained
from engine.site.folders import SUFFIX

FOLDER_SUFFIX = ".backups"
DAILY_KEPT = 7


def backup_folder(site: Path) -> Path:
    return site.with_suffix(FOLDER_SUFFIX)


def copy_site(source: Path, target: Path, job: Job) -> None:
    if target.exists() and target.samefile(source):
        raise UserError("A site cannot be copied over itself. Choose another name.")
    if Path(f"{target}-wal").exists():
        raise UserError(f"{target.name} is in use. Close it first, or choose another name.")

    def report(_status: int, remaining: int, total: int) -> None:
        job.report(f"Writing {target.name}", 1 - remaining / max(total, 1))

    with replacing(target) as draft, explained(source), closing(connect(source)) as old, closing(connect(draft)) as new:
        # An open read pins one state of the site; without it, each commit by a recorder would restart the copy.
        old.execute("BEGIN")
        old.execute("SELECT 1 FROM sqlite_master").fetchone()
        old.backup(new, pages=512, progress=report)
        new.execute("PRAGMA journal_mode = DELETE")


def back_up_daily(site: Path, job: Job, today: date | None = None) -> None:
    """Take today's backup if there is none yet, and keep only the newest daily ones."""
    target = _backup_path(site, (today or date.today()).isoformat())
    if target.exists():
        return
    copy_site(site, target, job)
    for old in sorted(target.parent.glob(f"* [0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]{SUFFIX}"))[:-DAILY_KEPT]:
        old.unlink()


def before_migration(site: Path, stored_format: str, job: Job) -> None:
    """These backups are never removed."""
    copy_site(site, _backup_path(site, f"format {stored_format}"), job)


def _backup_path(site: Path, label: str) -> Path:
    folder = backup_folder(site)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise WriteRefused(
            f"No backup could be made in {folder} ({error.strerror}). Move the site to a folder you can write to."
        ) from error
    return folder / f"{site.stem} {label}{SUFFIX}"
