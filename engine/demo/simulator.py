"""The demo plant behind real Modbus servers, with a clock that can run fast and faults to switch on."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.demo import plant
from engine.demo.plant import Source
from engine.live.devices import Device, Tag
from engine.live.modbus.client import Registers
from engine.live.modbus.server import LOOPBACK, LoopbackServer
from engine.live.polling import PlantClock

CABLE_PULLED, SLOW_DRYER = "The silos' network cable is pulled", "The dryer PLC answers too late"
FAULTS = (CABLE_PULLED, SLOW_DRYER, plant.FAILED_SENSOR, plant.OVERHEATING)
SPEEDS = {"Real time": 1, "A minute a second": 60, "Ten minutes a second": 600}
NO_READING = -32768

# Each server's assets, whose unit ids count from 1. Silos send tenths as int16; the others float32, low word first.
SERVERS = {"silos": plant.SILOS, "dryer": [plant.DRYER], "field": [plant.WEATHER, plant.PLOT]}


def device_of(source: Source, unit: int, number: int) -> Device:
    """The port stands in for the one that the server gets when it starts."""
    if source.kind == "silo":
        tags = [
            Tag(s.name, "holding", i, "int16", scale=0.1, unit=s.unit, missing=(NO_READING,))
            for i, s in enumerate(source.sensors)
        ]
    else:
        tags = [Tag(s.name, "holding", 2 * i, "float32", "CDAB", unit=s.unit) for i, s in enumerate(source.sensors)]
    name = {"silo": f"{source.name} cables", "dryer": "Dryer PLC", "weather": "Weather station"}.get(
        source.kind, "Canopy sensor"
    )
    return Device(name, host=LOOPBACK, port=50200 + number, unit=unit, poll_seconds=2, simulated=True, tags=tuple(tags))


class Simulator(PlantClock):
    def __init__(self, made: int, start: float) -> None:
        self.faults: frozenset[str] = frozenset()
        self._made = made
        self._anchor = time.time(), start, 1.0
        self._servers = {
            name: LoopbackServer({unit: partial(self._registers, source) for unit, source in enumerate(sources, 1)})
            for name, sources in SERVERS.items()
        }

    def now(self) -> float:
        real, simulated, speed = self._anchor
        return simulated + (time.time() - real) * speed

    def set_speed(self, speed: float) -> None:
        self._anchor, self.speed = (time.time(), self.now(), speed), speed

    def set_fault(self, fault: str, on: bool) -> None:
        self.faults = self.faults | {fault} if on else self.faults - {fault}
        self._servers["silos"].listen(CABLE_PULLED not in self.faults)
        self._servers["dryer"].delay = 1.5 * (SLOW_DRYER in self.faults)

    def addressed(self, devices: Sequence[Device]) -> list[Device]:
        """Simulated devices are pointed at our own servers, whatever address the site file gives them."""
        ports = [server.port for server in self._servers.values()]
        return [
            replace(device, transport="tcp", host=LOOPBACK, port=ports[(device.port - 50200) % len(ports)])
            if device.simulated
            else device
            for device in devices
        ]

    def close(self) -> None:
        for server in self._servers.values():
            server.close()

    def _registers(self, source: Source) -> Registers:
        values = source.read(np.array([self.now()]), self._made, self.faults)[0]
        if source.kind == "silo":
            return np.nan_to_num(np.round(10 * values), nan=NO_READING).astype(np.int16).view(np.uint16)
        return values.round(2).astype("<f4").view("<u2")
