"""Guessing a channel's role, unit and position from its label, its values and the company it keeps."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import compress

import numpy as np

from engine.core import units
from engine.core.channels import GRAIN, OTHER, ROLES, Channel
from engine.logbook.header_units import HEIGHT, find_unit, header_units
from engine.logbook.headers import Label
from engine.logbook.numeric_times import Floats
from engine.logbook.plausibility import ROWS_JUDGED
from engine.logbook.words import HUMIDITY, INSIDE, MOISTURE, OUTSIDE, TEMPERATURE, Words, plain_words, stem

SMALLEST_FAMILY = 3


_IN = Words("in inlet input intake incoming wet initial ein* entr* 入 进")
_OUT = Words("out outlet output exit discharge dry(?!_basis) dried final aus* sortie salida saida 出")
_GRAIN = Words("grain cable silo bin layer corn wheat paddy rice getreide* kabel* 粮 布点 测点 层")
_CANOPY = Words("canopy* leaf crop surface_temperature 冠层")
_DRYING_AIR = Words("hot_air drying_air plenum burner inlet_air warmluft* 热风")
_AIR = Words("air tair tavg tem luft*")
_MODULE = Words("module* section column")
_DERIVED = Words(
    "deficit dew* diff* absolute soil* logger battery rad_sensor setpoint direction wdir probability total static rise"
)
_WEATHER = {
    "wind_speed": Words("wind_speed wspd windgeschw* 风速"),
    "air_pressure": Words("pressure baro* luftdruck 气压"),
    "rain": Words("rain rainfall prcp precip* 降水 雨量"),
    "solar_radiation": Words("radiation srad irradiance"),
}
_LEVEL = Words("level fullstand niveau nivel 料位")
_INTERVAL = Words("discharge_interval discharge_time 排粮间隔")

_SENSOR_LIKE = re.compile(
    r"(?:\b(?:\d[\d.]*|[a-z]|ch|tc|pt|channel|sensor|probe|point|tag|no|deg|temp\w*|cable|layer|grain|"
    r"top|upper|middle|mid|centre|center|lower|bottom|north|south|east|west)\b ?|# ?)+"
)
_GRID = re.compile(r"x (\d{1,4}) y (\d{1,4}) z (\d{1,4})\b|^(\d{1,3}) 排? ?(\d{1,3}) 区? ?(\d{1,3}) ?层?$")
_CABLE = re.compile(r"\b(?:cable|kabel|c) (\d{1,4}) (?:sensor|layer|point|level|s|l|t|p) (\d{1,4})\b")


def guess_channels(labels: Sequence[Label], values: Floats) -> list[Channel]:
    """Units are those of the file. `values` has one row per label."""
    headers = [label.header for label in labels]
    is_dryer = any(
        header in _INTERVAL or (header in MOISTURE and (header in _IN or header in _OUT)) for header in headers
    )
    stems = [stem(header) if _SENSOR_LIKE.fullmatch(plain_words(header)) is None else "" for header in headers]
    stated = [label.unit or unit for label, unit in zip(labels, header_units(headers), strict=True)]
    families = Counter(stems)

    @cache
    def grain_like() -> Counter[str]:
        return Counter(compress(stems, map(_could_be_grain, headers, stated, values)))

    channels = []
    for label, family, unit in zip(labels, stems, stated, strict=True):
        position = _position(label.header) or _position(label.hint)
        role = _role(label.header, unit, is_dryer, bool(position))
        if role == OTHER and label.hint:
            role = _role(f"{label.hint} {label.header}", unit or find_unit(label.hint)[0], is_dryer, bool(position))
        undecided = role == OTHER and not is_dryer and units.convertible(unit or "°C", "°C")
        if undecided and grain_like()[family] >= max(SMALLEST_FAMILY, families[family] / 2):
            role = GRAIN
        hinted = units.known_unit(find_unit(label.hint)[0]) or ""
        spread = role == OTHER and (not label.from_title or label.header in TEMPERATURE)
        if not unit and (spread or units.convertible(hinted, ROLES[role].unit)):
            unit = hinted
        if unit and role != OTHER and not units.convertible(unit, ROLES[role].unit):
            role = OTHER
        channels.append(Channel(label.header, role, unit, *(position if position and role == GRAIN else ())))
    return channels


def _role(header: str, unit: str, is_dryer: bool, placed: bool) -> str:
    if (exact := plain_words(header).replace(" ", "_")) in ROLES and (exact != "air_temperature" or is_dryer):
        return exact
    if header in _DERIVED:
        return OTHER
    if header in _INTERVAL:
        return "discharge_interval"
    if header in MOISTURE:
        return "outlet_moisture" if header in _OUT else "inlet_moisture" if header in _IN else OTHER
    if header in HUMIDITY:
        return "headspace_humidity" if header in INSIDE else "ambient_humidity"
    in_degrees = units.convertible(unit, "°C")
    if in_degrees or header in TEMPERATURE or (not unit and (placed or header in _DRYING_AIR or header in _CANOPY)):
        return _temperature_role(header, is_dryer, placed)
    if header in _LEVEL:
        return "level"
    return next((role for role, names in _WEATHER.items() if header in names), OTHER)


def _temperature_role(header: str, is_dryer: bool, placed: bool) -> str:
    if header in _CANOPY:
        return "canopy_temperature"
    if header in OUTSIDE:
        return "ambient_temperature"
    if header in INSIDE and not placed:
        return "headspace_temperature"
    if header in _DRYING_AIR or (is_dryer and header in _AIR):
        return "air_temperature"
    if is_dryer:
        return "module_temperature" if header in _MODULE or header in _GRAIN or re.search(r"\d", header) else OTHER
    if header in _AIR:
        return "ambient_temperature"
    numbered = re.fullmatch(r"(?:t|temp|temperature|sensor) \d+(?: deg)?(?: o?[cf])?", plain_words(header))
    return GRAIN if placed or numbered or header in _GRAIN else OTHER


def _could_be_grain(header: str, unit: str, values: Floats) -> bool:
    """Named like a cable sensor, in any language, and reading like one at first: later rows must not change a role."""
    neutral = _SENSOR_LIKE.fullmatch(plain_words(header)) or (header in _GRAIN and not header.isascii())
    if not units.convertible(unit or "°C", "°C") or header in _DERIVED or not (neutral or unit):
        return False
    known = values[~np.isnan(values)][:ROWS_JUDGED]
    return not len(known) or -40 < units.convert(float(np.median(known)), unit or "°C", "°C") < 60


def _position(text: str) -> tuple[int | None, int | None, int | None, float | None] | None:
    plain = plain_words(re.sub(r"^(\d+)\.(\d+)\.", r"\1 \2 ", text))
    if grid := _GRID.search(plain):
        x, y, z = (int(number) for number in grid.groups() if number)
        return x, y, z, None
    if cable := _CABLE.search(plain):
        return int(cable[1]), None, int(cable[2]), None
    if (height := HEIGHT.search(text)) and plain.split()[0] in ("t", "temp", "grain", "cable", height[1]):
        return None, None, None, round(units.convert(float(height[1].replace(",", ".")), height[2].lower(), "m"), 3)
    return None
