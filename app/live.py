"""Keeps the open site's recording and alarms going, and tells the views."""

import hashlib
import threading
import time

from PySide6.QtCore import QObject, QTimer, Signal

from app.session import Session
from engine.core.errors import UserError
from engine.jobs import Job
from engine.learning.training import Request
from engine.live.devices import Device
from engine.plant import models
from engine.plant.live import LivePlant
from engine.plant.overview import Overview, Plant, overview
from engine.silo.forecast import RECIPE

KEY = "live"
TICK_MS, TICKS_PER_UPDATE = 1000, 3
RELOAD_SECONDS = 30
OVERDUE_SECONDS = 30
DEMO_MODEL = "seasonal-ridge"


class Live(QObject):
    """`ticked` comes every second, for values that are in memory; `updated` when the overview has been read again."""

    ticked = Signal()
    updated = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.plant: LivePlant | None = None
        self.overview: Overview | None = None
        self.connected = False
        self._problem = ""
        self._again = False
        self._ticks, self._reloaded_at, self._updated_at = 0, 0.0, 0.0
        self._last_times: list[int | None] = []
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        session.opened.connect(self._opened)
        session.changed.connect(self.update)

    @property
    def problem(self) -> str:
        """Why readings are not being stored or alarms not checked, if they are not."""
        recorder = self.plant.recorder if self.plant else None
        overdue = self.overview and time.time() - self._updated_at > OVERDUE_SECONDS
        return (
            (recorder.problem if recorder else "")
            or self._problem
            or "Alarms have not been checked for a while." * bool(overdue)
        )

    @property
    def connects_on_open(self) -> bool:
        """It lapses if the addresses were changed anywhere but here."""
        return bool(self.session.preferences.get(self._preference) == _addresses(self.session.devices))

    def set_connects_on_open(self, on: bool) -> None:
        self.session.preferences.set(self._preference, _addresses(self.session.devices) if on else "")

    def now(self) -> int:
        return int(self.plant.clock.now() if self.plant else time.time())

    def set_connected(self, on: bool) -> None:
        self.connected = on
        self.update()
        self.ticked.emit()

    def update(self) -> None:
        session, live = self.session, self.plant
        self._again = any(task.key == KEY for task in session.tasks.running)
        if live and not self._again:
            plant, connected, display = (
                Plant(live.site, session.assets, session.devices),
                self.connected,
                session.display,
            )

            def work(job: Job) -> tuple[Overview, str]:
                try:
                    live.update(plant, connected, job)
                    problem = ""
                except UserError as error:
                    problem = str(error)
                return overview(plant, int(live.clock.now()), display, job, live.statuses), problem

            session.tasks.start("Checking alarms", work, self._show, self._failed, key=KEY, quiet=True)

    def close(self) -> None:
        self._timer.stop()
        if self.plant:
            self.plant.close()

    @property
    def _preference(self) -> str:
        return f"connect/{hashlib.sha256(str(self.session.site.path.resolve()).encode(errors='replace')).hexdigest()}"

    def _opened(self) -> None:
        if old := self.plant:
            # Not a task, which opening yet another site would drop.
            threading.Thread(target=_close_with_site, args=(old,), name="Stop recording").start()
        self.plant, self.overview, self._problem = LivePlant(self.session.site, self.session.simulated), None, ""
        self.connected = self.session.simulated or (bool(self.session.devices) and self.connects_on_open)
        self._last_times, self._reloaded_at = [], 0.0
        self.updated.emit()

    def _tick(self) -> None:
        self._ticks += 1
        if not self._ticks % TICKS_PER_UPDATE:
            self.update()
        self.ticked.emit()

    def _failed(self, problem: UserError) -> None:
        self.overview, self._problem = None, f"Alarms cannot be checked. {problem}"
        self.updated.emit()

    def _show(self, result: tuple[Overview, str]) -> None:
        first = self.overview is None
        self.overview, self._problem = result
        self._updated_at = time.time()
        last_times = [state.last_time for state in sorted(self.overview.assets, key=lambda state: state.asset.id)]
        live = self.plant
        recording = bool(live and (live.recorder or live.recorded_elsewhere))
        if live and live.recorded_elsewhere:
            self.connected = False
        if recording and last_times != self._last_times and time.time() - self._reloaded_at > RELOAD_SECONDS:
            self._last_times, self._reloaded_at = last_times, time.time()
            self.session.recorded.emit()
        if first and live and live.simulator:
            self._train_demo_models()
        self.updated.emit()
        if self._again:
            self.update()

    def _train_demo_models(self) -> None:
        site, silos, run = self.session.site, self.session.silos, self.session.trainer.run
        request = Request(RECIPE.horizons, DEMO_MODEL, as_far_as_possible=True)

        def work(job: Job) -> bool:
            untrained = [silo for silo in silos if silo.channels and not models.list_models(site, silo)]
            return bool([models.train_model(site, silo, request, run, job) for silo in untrained])

        self.session.tasks.start(
            "Training the demo's models", work, lambda any_: self.session.redisplay() if any_ else None, key="demo"
        )


def _close_with_site(plant: LivePlant) -> None:
    plant.close()
    plant.site.close()


def _addresses(devices: list[Device]) -> str:
    return "to " + " ".join(sorted({device.endpoint for device in devices}))
