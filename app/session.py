"""The open site and what every tab shares."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from app.preferences import Preferences
from app.tasks import Tasks
from engine.core.clock import HOUR, computer_zone
from engine.core.errors import UserError
from engine.demo.site import open_demo
from engine.jobs import Job, Trainer
from engine.live.catalogue import list_devices
from engine.live.devices import Device
from engine.site import assets, backups, folders, settings
from engine.site.assets import Asset
from engine.site.database import Site
from engine.site.opening import create_site, open_site

Result = TypeVar("Result")

FIRST_SITE = "My plant"


class _Contents(NamedTuple):
    zone: str
    assets: list[Asset]
    devices: list[Device]
    simulated: bool


class Session(QObject):
    """`changed` means that the site, its contents or the way to show them did, and views should reload."""

    opened = Signal()
    asset_shown = Signal()
    recorded = Signal()
    changed = Signal()
    told = Signal(str)
    warned = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.preferences = Preferences()
        self.tasks = Tasks(self)
        self.trainer = Trainer()
        self.assets: list[Asset] = []
        self.devices: list[Device] = []
        self.simulated = False
        self.may_leave: Callable[[], bool] = lambda: True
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
        """Open that site, else the last one used; on the very first start, the demo."""
        if path := path or next(iter(self.preferences.recent_sites), None):
            self.open(path, then)
        else:
            self.switch_to(open_demo, then)

    def in_own_site(self, then: Callable[[], object]) -> None:
        """Real readings never go into the demo: leave it for the user's last site, or a first one."""
        if not self.simulated:
            then()
            return
        recent = [path for path in self.preferences.recent_sites if path != self.site.path.resolve()]
        path = next(iter(recent), folders.default_folder() / f"{FIRST_SITE}{folders.SUFFIX}")

        def own_site(job: Job) -> Site:
            site = open_site(path, job) if path.exists() else create_site(path, computer_zone())
            if settings.simulated_since(site) is not None:
                site.close()
                raise UserError(
                    "Real readings cannot go into a simulated plant. Open or make a site of your own first."
                )
            return site

        self.switch_to(own_site, then)

    def open(self, path: Path, then: Callable[[], object] | None = None) -> None:
        self.wanted_path = path
        self.switch_to(lambda job: open_site(path, job), then)

    def switch_to(self, get_site: Callable[[Job], Site], then: Callable[[], object] | None = None) -> None:
        """If the new site cannot be had, the present one stays open."""
        if not self.may_leave():
            return

        def work(job: Job) -> tuple[Site, _Contents]:
            site = get_site(job)
            return site, _contents(site)

        def done(result: tuple[Site, _Contents]) -> None:
            self.tasks.drop()
            if self._site:
                self._site.close()
            self._site, self.shown_asset, self.wanted_path = result[0], None, result[0].path
            self._take(result[1])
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

        def finish(result: tuple[Result, _Contents]) -> None:
            self._show(result[1])
            self._back_up()
            if done:
                done(result[0])

        self.tasks.start(text, lambda job: (work(site, job), _contents(site)), finish, failed, ended, key)

    def redisplay(self) -> None:
        self._show(_Contents(self.display.zone, self.assets, self.devices, self.simulated))

    def close(self) -> None:
        self.tasks.shut_down()
        self.trainer.stop()
        if self._site:
            self._site.close()

    def _show(self, contents: _Contents) -> None:
        self._take(contents)
        self.changed.emit()

    def _take(self, contents: _Contents) -> None:
        zone, self.assets, self.devices, self.simulated = contents
        self.display = self.preferences.display(zone)

    def _back_up(self) -> None:
        if (
            self._site
            and self.assets
            and not self.simulated
            and not any(task.key == "backup" for task in self.tasks.running)
        ):
            path = self._site.path
            self.tasks.start("Backing up", lambda job: backups.back_up_daily(path, job), key="backup")


def _contents(site: Site) -> _Contents:
    simulated = settings.simulated_since(site) is not None
    return _Contents(settings.plant_zone(site), assets.list_assets(site), list_devices(site), simulated)
