"""A site while it is being watched, by a window or by `record`."""

import threading
from collections.abc import Sequence

from engine.demo.simulator import Simulator
from engine.demo.site import start_simulator
from engine.jobs import Cancelled, Job
from engine.live.devices import Device
from engine.live.polling import PlantClock
from engine.live.recording import Recorder
from engine.live.status import DeviceStatus
from engine.plant.overview import Plant, check_alarms
from engine.site import recordings
from engine.site.assets import Asset
from engine.site.database import Site


class LivePlant:
    """Call `update` every few seconds, from any thread. Nothing is contacted until it is told to be connected."""

    def __init__(self, site: Site, simulated: bool) -> None:
        self.site = site
        self.simulator: Simulator | None = None
        self.recorder: Recorder | None = None
        self.recorded_elsewhere = False
        self._lock = threading.Lock()
        self._closed = False
        self._assets: Sequence[Asset] = ()
        self._simulated = simulated

    @property
    def clock(self) -> PlantClock:
        return self.simulator or PlantClock()

    @property
    def statuses(self) -> list[DeviceStatus]:
        recorder = self.recorder
        return list(recorder.statuses.values()) if recorder else []

    def addressed(self, devices: Sequence[Device]) -> list[Device]:
        """The devices that may be contacted. A simulated site reaches only its own simulator, and a real one never."""
        if self.simulator:
            return self.simulator.addressed([device for device in devices if device.simulated])
        return [] if self._simulated else [device for device in devices if not device.simulated]

    def update(self, plant: Plant, connected: bool, job: Job) -> None:
        """Start, restart or stop the recording as needed, and check the alarms unless another program does."""
        with self._lock:
            if self._closed:
                raise Cancelled
            self.recorded_elsewhere = self.recorder is None and recordings.is_being_recorded(self.site)
            if self.recorded_elsewhere:
                return
            if self._simulated and not self.simulator:
                self.simulator = start_simulator(self.site, job)
            self._record(self.addressed(plant.devices) if connected else [], plant.assets)
            check_alarms(plant, int(self.clock.now()), job, self.statuses)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._record([], ())
            if self.simulator:
                self.simulator.close()

    def _record(self, devices: list[Device], assets: Sequence[Asset]) -> None:
        if (recorder := self.recorder) and recorder.devices != devices:
            self.recorder = None
            recorder.stop()
        if devices and not self.recorder:
            self.recorder = Recorder(self.site, devices, assets, self.clock)
        elif self.recorder and assets != self._assets:
            self.recorder.follow(assets)
        self._assets = assets
