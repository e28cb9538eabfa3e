"""What an asset is, what a channel measures, and where its sensor hangs."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

LONGEST_NAME = 200
ASSET_KINDS = {"silo": "Silo or store", "dryer": "Dryer", "plot": "Crop plot", "weather": "Weather"}


class Role(NamedTuple):
    """A quantity, its stored unit, and the range outside which a sensor is broken rather than alarming."""

    label: str
    unit: str
    lowest: float
    highest: float
    asset_kind: str
    many: bool = False


GRAIN = "grain_temperature"
OTHER = "other"
ROLES = {
    GRAIN: Role("Grain temperature", "°C", -54, 500, "silo", many=True),
    "headspace_temperature": Role("Headspace temperature", "°C", -54, 500, "silo"),
    "headspace_humidity": Role("Headspace humidity", "%", 0, 110, "silo"),
    "level": Role("Level", "m", -1, 100, "silo"),
    "inlet_moisture": Role("Inlet moisture", "%", 0, 70, "dryer"),
    "outlet_moisture": Role("Outlet moisture", "%", 0, 70, "dryer"),
    "air_temperature": Role("Drying air temperature", "°C", -54, 900, "dryer"),
    "module_temperature": Role("Dryer module temperature", "°C", -54, 900, "dryer", many=True),
    "discharge_interval": Role("Discharge interval", "s", 0, 86400, "dryer"),
    "canopy_temperature": Role("Canopy temperature", "°C", -54, 90, "plot", many=True),
    "ambient_temperature": Role("Outside temperature", "°C", -70, 70, "weather"),
    "ambient_humidity": Role("Outside humidity", "%", 0, 110, "weather"),
    "air_pressure": Role("Air pressure", "kPa", 45, 112, "weather"),
    "wind_speed": Role("Wind speed", "m/s", 0, 120, "weather"),
    "rain": Role("Rain", "mm", 0, 20000, "weather"),
    "solar_radiation": Role("Solar radiation", "W/m²", -50, 2000, "weather"),
    OTHER: Role("Other", "", -math.inf, math.inf, "", many=True),
}


@dataclass(frozen=True)
class Channel:
    """One measured series. `x` and `y` number the cable, `z` the layer; `height` is in m above the floor."""

    name: str
    role: str = OTHER
    unit: str = ""
    x: int | None = None
    y: int | None = None
    z: int | None = None
    height: float | None = None
    first_name: str = ""  # if it was renamed, since its logbooks go on using the old name
    id: int | None = None

    @property
    def position(self) -> tuple[int | None, int | None, int | None, float | None]:
        return self.x, self.y, self.z, self.height

    @property
    def layer(self) -> float | None:
        return self.height if self.z is None else self.z

    @property
    def layer_name(self) -> str:
        return f"Layer {self.z}" if self.z is not None else f"Layer at {self.height:g} m"

    @property
    def place(self) -> str:
        """The position in words, empty if unknown."""
        cable = "-".join(str(number) for number in (self.x, self.y) if number is not None)
        parts = [
            f"cable {cable}" if cable else "",
            "" if self.z is None else f"layer {self.z}",
            "" if self.height is None else f"{self.height:g} m",
        ]
        return ", ".join(filter(None, parts))

    @property
    def named(self) -> str:
        """Its name, with its place unless the name gives it."""
        told = self.place.replace(",", "") in self.name.lower()
        return self.name if told else f"{self.name} ({self.place})"


def likely_asset_kind(channels: Iterable[Channel]) -> str:
    kinds = {ROLES[channel.role].asset_kind for channel in channels}
    return next((kind for kind in ("dryer", "plot", "silo", "weather") if kind in kinds), "silo")


def name_key(name: str) -> str:
    """Names that differ only in case, spacing or underscores are the same name."""
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def natural_order(name: str) -> list[tuple[int, str]]:
    """Sort key that puts T2 before T10."""
    return [(int(part[:18]), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", name.casefold())]
