"""Guessing a channel's role, unit and position from its label, its values and the company it keeps."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from engine.core import units
from engine.core.channels import GRAIN, OTHER, ROLES, Channel
from engine.core.display import Display
from engine.logbook.headers import Label
from engine.logbook.numeric_times import Floats
from engine.logbook.words import Words, plain_words, stem

SMALLEST_FAMILY = 4

_TEMPERATURE = Words("temp* [a-z]*temperatu* t tem tavg tmax tmin tair 温 температур")
_HUMIDITY = Words("rh rhu rhavg humid* [a-z]*feuchtigkeit luftfeuchte humedad umidade 湿度 仓湿 外湿 气湿")
_MOISTURE = Words("moisture mc feuchte 水分 含水")
_IN = Words("in inlet input intake incoming wet initial ein* entr* 入 进")
_OUT = Words("out outlet output exit discharge dried final aus* sortie salida saida 出")
_OUTSIDE = Words("outside outdoor* ambient external weather aussen* exter* 外 气温 气湿 环境")
_INSIDE = Words("inside headspace warehouse roof innen* 仓温 仓湿 仓内")
_GRAIN = Words("grain cable silo bin layer corn wheat paddy rice getreide* kabel* 粮 布点 测点 层")
_CANOPY = Words("canopy* leaf crop surface_temperature 冠层")
_DRYING_AIR = Words("hot_air drying_air plenum burner inlet_air warmluft* 热风")
_AIR = Words("air tair tavg tem luft*")
_MODULE = Words("module* section column")
_DERIVED = Words(
    "deficit dew* diff* absolute soil* logger battery rad_sensor setpoint direction wdir probability total"
)
_WEATHER = {
    "wind_speed": Words("wind_speed wspd windgeschw* 风速"),
    "air_pressure": Words("pressure baro* luftdruck 气压"),
    "rain": Words("rain rainfall prcp precip* 降水 雨量"),
    "solar_radiation": Words("radiation srad irradiance"),
}
_LEVEL = Words("level fullstand niveau nivel 料位")
_INTERVAL = Words("discharge_interval discharge_time 排粮间隔")

_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_DEGREES = re.compile(
    r"(?:°|˚|º|(?<![A-Za-z])[Dd]eg(?:rees?)?[ ._]?)([CFcf])(?![a-z])|(?i:(?<![a-z])(celsius|fahrenheit))|[℃℉]"
)
_DRY = re.compile(r"\bd\.?b\b\.?|dry[ _-]basis|干基", re.IGNORECASE)
_TRAILING = re.compile(r"(?<=[ _,/])(?:%|ft|feet|m|mm|cm|s|sec|kpa|hpa|psi|mph|pct|[cf])$|%", re.IGNORECASE)
_GRID = re.compile(r"x (\d{1,4}) y (\d{1,4}) z (\d{1,4})\b|^(\d{1,3}) 排? ?(\d{1,3}) 区? ?(\d{1,3}) ?层?$")
_CABLE = re.compile(r"\b(?:cable|kabel|c) (\d{1,4}) (?:sensor|layer|point|level|s|l|t|p) (\d{1,4})\b")
_HEIGHT = re.compile(r"(?<![\d.])(\d{1,3}(?:[.,]\d+)?) ?(m|ft)(?![a-z/²³^\d])", re.IGNORECASE)


def find_unit(header: str) -> tuple[str, tuple[int, int]]:
    """The unit that a header names, and where it stands."""
    bracketed = list(_BRACKETED.finditer(header.replace("（", "(").replace("）", ")")))
    if dry := _DRY.search(header):
        return units.DRY_BASIS, dry.span()
    for found in reversed(bracketed):
        if unit := units.known_unit(found[1]):
            return unit, found.span(1)
    if degrees := _DEGREES.search(header):
        letter = (degrees[1] or degrees[2] or unicodedata.normalize("NFKC", degrees[0])[1])[0].upper()
        return f"°{letter}", degrees.span()
    trailing = _TRAILING.search(header)
    if trailing and not _HEIGHT.search(header) and (trailing[0].lower() not in "cf" or _names_temperature(header)):
        return units.known_unit(trailing[0]) or "", trailing.span()
    odd = [found for found in bracketed if re.fullmatch(r"[^\s:]{1,10}", found[1]) and not found[1][0].isdigit()]
    return (odd[-1][1], odd[-1].span(1)) if odd else ("", (0, 0))


def _names_temperature(header: str) -> bool:
    """A bare C or F after 'Temp' is a unit; after 'Cable' or 'T1' it may be only a letter."""
    return bool(re.search(r"temp", header, re.IGNORECASE))


def renamed_to(header: str, unit: str) -> str:
    """The header with the unit it names replaced, so that a converted column is not converted twice."""
    written, (start, end) = find_unit(header)
    if not written or written == unit:
        return header
    return header[:start] + ("w.b." if written == units.DRY_BASIS else unit) + header[end:]


def shown_name(channel: Channel, display: Display) -> str:
    """A name that holds its unit follows the unit shown."""
    unit = display.unit(channel.unit)
    return channel.name if unit == channel.unit else renamed_to(channel.name, unit)


def guess_channels(labels: Sequence[Label], values: Floats) -> list[Channel]:
    """Units are those of the file. `values` has one row per label."""
    headers = [label.header for label in labels]
    is_dryer = any(
        header in _INTERVAL or (header in _MOISTURE and (header in _IN or header in _OUT)) for header in headers
    )
    stems = list(map(stem, headers))
    stated = [label.unit or find_unit(label.header)[0] for label in labels]
    families = Counter(stems)
    grain_like = Counter(compress(stems, map(_could_be_grain, headers, stated, values)))
    channels = []
    for label, family, unit in zip(labels, stems, stated, strict=True):
        position = _position(label.header) or _position(label.hint)
        role = _role(label.header, unit, is_dryer, bool(position))
        if role == OTHER and label.hint:
            role = _role(f"{label.hint} {label.header}", unit or find_unit(label.hint)[0], is_dryer, bool(position))
        if role == OTHER and not is_dryer and grain_like[family] >= max(SMALLEST_FAMILY, families[family] / 2):
            role = GRAIN
        hinted = units.known_unit(find_unit(label.hint)[0]) or ""
        if not unit and (role == OTHER or units.convertible(hinted, ROLES[role].unit)):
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
    if header in _MOISTURE:
        return "outlet_moisture" if header in _OUT else "inlet_moisture" if header in _IN else OTHER
    if header in _HUMIDITY:
        return "headspace_humidity" if header in _INSIDE else "ambient_humidity"
    in_degrees = units.convertible(unit, "°C")
    if in_degrees or header in _TEMPERATURE or (not unit and (placed or header in _DRYING_AIR or header in _CANOPY)):
        return _temperature_role(header, is_dryer, placed)
    if header in _LEVEL:
        return "level"
    return next((role for role, names in _WEATHER.items() if header in names), OTHER)


def _temperature_role(header: str, is_dryer: bool, placed: bool) -> str:
    if header in _CANOPY:
        return "canopy_temperature"
    if header in _OUTSIDE:
        return "ambient_temperature"
    if header in _INSIDE and not placed:
        return "headspace_temperature"
    if header in _DRYING_AIR or (is_dryer and header in _AIR):
        return "air_temperature"
    if is_dryer:
        return "module_temperature" if header in _MODULE or header in _GRAIN or re.search(r"\d", header) else OTHER
    if header in _AIR:
        return "ambient_temperature"
    numbered = re.fullmatch(r"(?:t|temp|temperature|sensor) \d+(?: [cf])?", plain_words(header))
    return GRAIN if placed or numbered or header in _GRAIN else OTHER


def _could_be_grain(header: str, unit: str, values: Floats) -> bool:
    """One of many numbered columns, with nothing to say that it is not a cable sensor."""
    known = values[:: max(len(values) // 200, 1)]
    known = known[~np.isnan(known)]
    if header in _DERIVED or header in _MOISTURE or not units.convertible(unit or "°C", "°C"):
        return False
    few_words = len(re.findall(r"[^\W\d]+", header)) <= 3
    return few_words and (not len(known) or -40 < units.convert(float(np.median(known)), unit or "°C", "°C") < 60)


def _position(text: str) -> tuple[int | None, int | None, int | None, float | None] | None:
    plain = plain_words(re.sub(r"^(\d+)\.(\d+)\.", r"\1 \2 ", text))
    if grid := _GRID.search(plain):
        x, y, z = (int(number) for number in grid.groups() if number)
        return x, y, z, None
    if cable := _CABLE.search(plain):
        return int(cable[1]), None, int(cable[2]), None
    if (height := _HEIGHT.search(text)) and plain.split()[0] in ("t", "temp", "grain", "cable", height[1]):
        return None, None, None, round(units.convert(float(height[1].replace(",", ".")), height[2].lower(), "m"), 3)
    return None
