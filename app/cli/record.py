"""`graindesk record`"""

import signal
import sys
import threading
import time
from argparse import Namespace
from contextlib import ExitStack, closing
from datetime import date

from app.cli.dispatch import Result
from engine.alarms.views import WHOLE_PLANT, describe
from engine.core.clock import parse_span
from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.wording import counted
from engine.jobs import Job
from engine.live.catalogue import list_devices
from engine.live.recording import Recorder
from engine.plant.live import LivePlant
from engine.plant.overview import Plant
from engine.site import alarms, assets, backups, settings
from engine.site.opening import open_site

CHECK_SECONDS, CHECKS_BETWEEN_RELOADS = 2, 10


def run(options: Namespace, job: Job) -> Result:
    deadline = time.monotonic() + (parse_span(options.duration) if options.duration else float("inf"))
    stopping = threading.Event()
    with ExitStack() as stack:
        site = stack.enter_context(closing(open_site(options.site, job)))
        if not (devices := list_devices(site)):
            raise UserError(f"{site.name} has no devices. Add them on the Connections tab first.")
        simulated = settings.simulated_since(site) is not None
        live = stack.enter_context(closing(LivePlant(site, simulated)))
        plant = Plant(site, assets.list_assets(site), devices)
        live.update(plant, True, job)
        if not (recorder := live.recorder):
            raise UserError(f"Another program is recording {site.name}. Stop it first, or only view the site.")
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: stopping.set()))
        log = _Log(recorder, Display(settings.plant_zone(site)))
        log.say(f"Recording {counted(len(devices), 'device')}{' of a simulated plant' * simulated}. Ctrl+C stops.")
        checks, backed_up = 0, None
        while not stopping.wait(min(CHECK_SECONDS, deadline - time.monotonic())) and time.monotonic() < deadline:
            checks += 1
            try:
                if not checks % CHECKS_BETWEEN_RELOADS:
                    plant = plant._replace(assets=assets.list_assets(site))
                live.update(plant, True, Job())
                if backed_up != date.today():
                    backed_up = date.today()
                    backups.back_up_daily(site.path, Job())
                log.catch_up(plant, live.clock.now())
            except UserError as error:
                log.catch_up(plant, live.clock.now(), str(error))
    record = {"scans": recorder.scans_stored, "errors": {s.device.name: s.errors for s in recorder.statuses.values()}}
    if recorder.problem:
        raise UserError(recorder.problem)
    return Result([f"Stored {counted(recorder.scans_stored, 'scan')}."], record)


class _Log:
    """One line on standard error for each change: of a device, of the storage, or of an alarm."""

    def __init__(self, recorder: Recorder, display: Display) -> None:
        self._recorder, self._display = recorder, display
        self._until, self._problem = 0.0, ""
        self._calling: set[int] = set()

    def say(self, text: str) -> None:
        print(f"{self._display.time(time.time())} {text}", file=sys.stderr, flush=True)

    def catch_up(self, plant: Plant, now: float, problem: str = "") -> None:
        statuses = self._recorder.statuses.values()
        for self._until, name, text in sorted(
            (at, s.device.name, text) for s in statuses for at, text in s.events.copy() if at > self._until
        ):
            self.say(f"{name}: {text}")
        if (problem := self._recorder.problem or problem) != self._problem:
            self._problem = problem
            self.say(problem or "Storing again.")
        if problem:
            return
        with plant.site.view() as connection:
            calling = [alarm for alarm in alarms.current(connection) if alarm.calls(now)]
        names = {asset.id: asset.name for asset in plant.assets}
        for alarm in (alarm for alarm in calling if alarm.id not in self._calling):
            self.say(f"\aALARM, {names.get(alarm.asset_id or 0, WHOLE_PLANT)}: {describe(alarm, self._display)}")
        self._calling = {alarm.id for alarm in calling}
