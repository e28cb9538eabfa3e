"""The open site and what every tab shares."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from app.preferences import Preferences
from app.tasks import Tasks
from engine.core.clock import HOUR, computer_zone
from engine.core.errors import UserError
from engine.jobs import Job, Trainer
from engine.site import assets, backups, folders, settings
from engine.site.assets import Asset
from engine.site.database import Site
from engine.site.opening import create_site, open_site

Result = TypeVar("Result")

FIRST_SITE = "My plant"


class Session(QObject):
    """`changed` means that the site, its contents or the way to show them did, and views should reload."""

    opened = Signal()
    asset_shown = Signal()
    changed = Signal()
    told = Signal(str)
    warned = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.preferences = Preferences()
        self.tasks = Tasks(self)
        self.trainer = Trainer()
        self.assets: list[Asset] = []
        self.display = self.preferences.display("UTC")
        self.shown_asset: int | None = None  # the one that tabs and dialogs start on
        self.wanted_path: Path | None = None  # the site last asked for, even if it would not open
        self._site: Site | None = None
        self.tasks.problem.connect(self.warned)
        hourly = QTimer(self, interval=1000 * HOUR)
        hourly.timeout.connect(self._back_up)
        hourly.start()

    @property
    def is_open(self) -> bool:
        return self._site is not None

    @property
    def site(self) -> Site:
        if self._site is None:
            raise UserError("No site is open. Use File > New site or File > Open site.")
        return self._site

    @property
    def silos(self) -> list[Asset]:
        return [asset for asset in self.assets if asset.kind == "silo"]

    def asset(self, asset_id: int | None) -> Asset | None:
        return next((asset for asset in self.assets if asset.id == asset_id), None)

    def show_asset(self, asset_id: int) -> None:
        self.shown_asset = asset_id
        self.asset_shown.emit()

    def resume(self, path: Path | None, then: Callable[[], object] | None = None) -> None:
        """Open that site, else the last one used; on the very first start, make one."""
        if path := path or next(iter(self.preferences.recent_sites), None):
            self.open(path, then)
            return

        def first_site(job: Job) -> Site:
            first = folders.default_folder() / f"{FIRST_SITE}{folders.SUFFIX}"
            return open_site(first, job) if first.exists() else create_site(first, computer_zone())

        self.switch_to(first_site, then)

    def open(self, path: Path, then: Callable[[], object] | None = None) -> None:
        self.wanted_path = path
        self.switch_to(lambda job: open_site(path, job), then)

    def switch_to(self, get_site: Callable[[Job], Site], then: Callable[[], object] | None = None) -> None:
        """If the new site cannot be had, the present one stays open."""

        def work(job: Job) -> tuple[Site, tuple[str, list[Asset]]]:
            site = get_site(job)
            return site, _contents(site)

        def done(result: tuple[Site, tuple[str, list[Asset]]]) -> None:
            self.tasks.drop()
            if self._site:
                self._site.close()
            self._site, self.assets, self.shown_asset, self.wanted_path = result[0], [], None, result[0].path
            self.preferences.add_recent_site(self._site.path)
            self.opened.emit()
            self._show(result[1])
            self._back_up()
            if then:
                then()

        self.tasks.start("Opening the site", work, done, key="open")

    def change(
        self,
        text: str,
        work: Callable[[Site, Job], Result],
        done: Callable[[Result], object] | None = None,
        failed: Callable[[UserError], object] | None = None,
        ended: Callable[[], object] | None = None,
        key: str = "",
    ) -> None:
        """Change the site in a job. The views have reloaded their lists by the time `done` is called."""
        site = self.site

        def finish(result: tuple[Result, tuple[str, list[Asset]]]) -> None:
            self._show(result[1])
            self._back_up()
            if done:
                done(result[0])

        self.tasks.start(text, lambda job: (work(site, job), _contents(site)), finish, failed, ended, key)

    def redisplay(self) -> None:
        self._show((self.display.zone, self.assets))

    def close(self) -> None:
        self.tasks.shut_down()
        self.trainer.stop()
        if self._site:
            self._site.close()

    def _show(self, contents: tuple[str, list[Asset]]) -> None:
        self.display, self.assets = self.preferences.display(contents[0]), contents[1]
        self.changed.emit()

    def _back_up(self) -> None:
        if self._site and self.assets and not any(task.key == "backup" for task in self.tasks.running):
            path = self._site.path
            self.tasks.start("Backing up", lambda job: backups.back_up_daily(path, job), key="backup")


def _contents(site: Site) -> tuple[str, list[Asset]]:
    return settings.plant_zone(site), assets.list_assets(site)
