"""The demo plant's sensors as functions of time, so that its history and its live values are the same thing."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from engine.core.channels import GRAIN
from engine.core.clock import DAY, HOUR, YEAR
from engine.live.decoding import Floats

FAILED_SENSOR, OVERHEATING = "A sensor in Silo 1 fails", "The dryer overheats"
HOT_SPOT_CYCLE = 60 * DAY


class Sensor(NamedTuple):
    name: str
    role: str
    unit: str


class Source(NamedTuple):
    """One asset. `read` takes times, the time at which the demo was made, and the faults that are on."""

    name: str
    kind: str
    sensors: list[Sensor]
    read: Callable[[Floats, float, Collection[str]], Floats]
    history_days: int
    history_step: int


def _wander(times: Floats, seconds: float, seed: int) -> Floats:
    """Smooth, repeatable noise of about unit size that changes over that many seconds."""
    random = np.random.default_rng(seed)
    periods, phases = random.uniform(0.5, 4, 6), random.uniform(0, 7, 6)
    return np.sin(2 * np.pi * times[:, None] / (seconds * periods) + phases).sum(axis=1) / np.sqrt(3)


def _season(times: Floats, days_late: Floats | float = 0) -> Floats:
    return -np.cos(2 * np.pi * (times - (20 + days_late) * DAY) / YEAR)


def _sun(times: Floats) -> Floats:
    return -np.cos(2 * np.pi * (times - 2 * HOUR) / DAY)


def _air(times: Floats) -> Floats:
    return 15 + 7 * _season(times) + 4 * _sun(times) + 1.2 * _wander(times, 4 * DAY, 1) + 0.1 * _wander(times, 90, 2)


def _silo(name: str, cables: int, layers: int, seed: int, hot_spot: bool = False) -> Source:
    """Layer 1 is at the top, where the season and the weather reach soonest."""
    cable, layer = np.divmod(np.arange(cables * layers), layers)
    depth = 0.5 + layer * np.where(cable == 0, 0.9, 0.6)
    bias = np.random.default_rng(seed).normal(0, 0.4, len(depth))

    def read(times: Floats, made: float, faults: Collection[str]) -> Floats:
        values = 13 + bias + 8 * np.exp(-depth / 6) * _season(times[:, None], 11 * depth)
        values += 0.35 * np.exp(-depth) * _wander(times - DAY, 4 * DAY, 1)[:, None]
        values += 0.04 * np.sin(times[:, None] / 47 + 40 * bias)
        if hot_spot:  # it heats for a month and is then cooled, over and over; the demo starts 12 days in
            days = (times - made + 12 * DAY) % HOT_SPOT_CYCLE / DAY
            heat = np.interp(days, [0, 5, 12, 30, 36], [0, 0.8, 5, 19, 0]) * (times > made - 13 * DAY)
            values += heat[:, None] * (cable == 1) * np.exp(-((layer - 3) ** 2) * 1.2)
        if FAILED_SENSOR in faults and seed == 1:
            values[:, 2] = np.nan
        return values

    sensors = [Sensor(f"Cable {c + 1} layer {z + 1}", GRAIN, "°C") for c, z in zip(cable, layer, strict=True)]
    return Source(name, "silo", sensors, read, 420, 4 * HOUR)


def _dryer(times: Floats, _made: float, faults: Collection[str]) -> Floats:
    inlet, entered = (23 + 1.6 * _wander(times - lag, 9 * HOUR, 3) for lag in (0, 4 * HOUR))
    overheating = 32 * (OVERHEATING in faults)
    air = 108 + 1.5 * (inlet - 23) + 0.4 * _wander(times, 120, 4) + overheating
    outlet = 14.2 + 0.22 * (entered - 23) + 0.15 * _wander(times, HOUR, 5)
    modules = [
        share * air + 0.3 * _wander(times, 300, seed) + overheating / 2 for seed, share in enumerate((0.48, 0.56, 0.6))
    ]
    return np.column_stack([inlet, outlet, air, np.round(24 + (entered - 23)) * 5, *modules])


def _weather(times: Floats, _made: float, _faults: Collection[str]) -> Floats:
    humidity = np.clip(70 - 16 * _sun(times) + 7 * _wander(times, 2 * DAY, 6), 20, 100)
    return np.column_stack([_air(times), humidity, np.abs(2.5 + 1.3 * _wander(times, 5 * HOUR, 7))])


def _canopy(times: Floats, _made: float, _faults: Collection[str]) -> Floats:
    return (_air(times) + 1.5 * _sun(times) + 0.5 + 0.3 * _wander(times, 1200, 8))[:, None]


SILOS = [_silo("Silo 1", 4, 8, 1), _silo("Silo 2", 4, 8, 2), _silo("Silo 3", 7, 10, 3, hot_spot=True)]
DRYER = Source(
    "Dryer",
    "dryer",
    [
        Sensor("Inlet moisture", "inlet_moisture", "%"),
        Sensor("Outlet moisture", "outlet_moisture", "%"),
        Sensor("Drying air", "air_temperature", "°C"),
        Sensor("Discharge interval", "discharge_interval", "s"),
        *(Sensor(f"Module {number}", "module_temperature", "°C") for number in (3, 5, 6)),
    ],
    _dryer,
    90,
    HOUR,
)
WEATHER = Source(
    "Weather",
    "weather",
    [
        Sensor("Outside air", "ambient_temperature", "°C"),
        Sensor("Outside humidity", "ambient_humidity", "%"),
        Sensor("Wind", "wind_speed", "m/s"),
    ],
    _weather,
    120,
    HOUR,
)
PLOT = Source("Crop plot", "plot", [Sensor("Canopy", "canopy_temperature", "°C")], _canopy, 90, HOUR)
