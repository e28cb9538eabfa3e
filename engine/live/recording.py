"""Polling a site's devices and storing what they read."""

import logging
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence

from engine.core.errors import UserError
from engine.live.devices import Device
from engine.live.feeds import Entry, feeds_of
from engine.live.modbus.client import Link
from engine.live.polling import PlantClock, Poller
from engine.live.scanning import Scan
from engine.live.status import DeviceStatus
from engine.site import recordings
from engine.site.assets import Asset
from engine.site.database import Site

COMMIT_SECONDS, STOP_SECONDS = 0.5, 2.0
MOST_WAITING, MOST_AT_ONCE = 50_000, 1000
_CONTINUOUS, _SYSTEM_REQUIRED = 0x80000000, 1


class Recorder:
    """Runs from when it is made until `stop`. While `problem` is set, readings wait in memory and are tried again."""

    def __init__(self, site: Site, devices: Sequence[Device], assets: Sequence[Asset], clock: PlantClock) -> None:
        for device in devices:
            device.check()
        self._lock = recordings.RecorderLock(site)
        self._site, self.devices = site, list(devices)
        self.problem = ""
        self.scans_stored = 0
        self.statuses = {device.id: DeviceStatus(device) for device in devices}
        self.follow(assets)
        self._waiting: deque[Entry] = deque(maxlen=MOST_WAITING)
        self._stopping = threading.Event()
        self._writer = threading.Thread(target=self._write, name="Recorder", daemon=True)
        self._writer.start()
        groups: dict[str, list[DeviceStatus]] = {}
        for status in self.statuses.values():
            groups.setdefault(status.device.endpoint, []).append(status)
        self._pollers = {endpoint: Poller(statuses, clock, self._take) for endpoint, statuses in groups.items()}

    def follow(self, assets: Sequence[Asset]) -> None:
        """Take up changed channels and limits without reconnecting."""
        self._feeds = {device.id: feeds_of(device, assets) for device in self.devices}

    def link_to(self, endpoint: str) -> Link | None:
        poller = self._pollers.get(endpoint)
        return poller.link if poller else None

    def stop(self) -> None:
        """Stores what is waiting. A connection attempt that is still hanging is left to end by itself."""
        deadline = time.monotonic() + STOP_SECONDS
        for poller in self._pollers.values():
            poller.ask_to_stop()
        for poller in self._pollers.values():
            poller.join(max(deadline - time.monotonic(), 0))
        self._stopping.set()
        self._writer.join()
        self._lock.release()

    def _take(self, device: Device, moment: float, scan: Scan) -> Scan:
        self._waiting.extend(filter(None, [feed.take(moment, scan) for feed in self._feeds[device.id]]))
        return scan

    def _write(self) -> None:
        _keep_awake(True)
        batch: list[Entry] = []
        while True:
            stopping = self._stopping.wait(COMMIT_SECONDS)
            while batch or self._waiting:
                batch += [self._waiting.popleft() for _ in range(min(len(self._waiting), MOST_AT_ONCE - len(batch)))]
                if not self._commit(batch):
                    break
                batch = []
            if stopping:
                _keep_awake(False)
                return

    def _commit(self, batch: list[Entry]) -> bool:
        try:
            with self._site.change() as connection:
                for asset_id, source, scan in batch:
                    recordings.append(connection, asset_id, source, scan)
        except UserError as error:
            self.problem = f"Readings are not being stored. {error}"
        except Exception as error:  # this thread must outlive a bug, and say so
            logging.getLogger("graindesk").exception("Storing failed")
            self.problem = (
                f"Readings are not being stored: unexpected error ({type(error).__name__}). Restart GrainDesk."
            )
        else:
            self.problem, self.scans_stored = "", self.scans_stored + len(batch)
        return not self.problem


def _keep_awake(on: bool) -> None:
    """Holds for as long as the calling thread lives. It cannot stop a closed lid from sending a laptop to sleep."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetThreadExecutionState(_CONTINUOUS | _SYSTEM_REQUIRED * on)
