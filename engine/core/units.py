"""Unit spellings and conversions. Everything inside the program is metric."""

import re
import unicodedata
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

Number = TypeVar("Number", float, NDArray[Any])

DRY_BASIS = "% d.b."
DRY_RATIO = "kg/kg d.b."
FRACTION = "fraction"
DEGREES_APART = "Δ°C"


class Scale(NamedTuple):
    """base value = (value + shift) × factor"""

    base: str
    factor: float
    shift: float = 0.0


_US_SCALES = {
    "°F": Scale("°C", 5 / 9, -32),
    "Δ°F": Scale(DEGREES_APART, 5 / 9),
    "ft": Scale("m", 0.3048),
    "in": Scale("mm", 25.4),
    "psi": Scale("kPa", 6.894757),
    "inHg": Scale("kPa", 3.386389),
    "inH2O": Scale("kPa", 0.249089),
    "mph": Scale("m/s", 0.44704),
    "lb": Scale("kg", 0.45359237),
    "cfm": Scale("m³/h", 1.69901082),
}
_SCALES = _US_SCALES | {
    "K": Scale("°C", 1, -273.15),
    "cm": Scale("m", 0.01),
    "mm": Scale("m", 0.001),
    "hPa": Scale("kPa", 0.1),
    "Pa": Scale("kPa", 0.001),
    "bar": Scale("kPa", 100),
    "km/h": Scale("m/s", 1 / 3.6),
    "min": Scale("s", 60),
    "h": Scale("s", 3600),
    FRACTION: Scale("%", 100),
}
_US_UNITS = {scale.base: unit for unit, scale in reversed(_US_SCALES.items())}

_SPELLINGS = {
    "°C": "°c oc ˚c c degc deg.c degreec degreesc celsius 摄氏度",
    "°F": "°f of *f ˚f f degf deg.f degreef degreesf fahr. fahrenheit",
    "%": "% pct percent %wb %w.b. wb %rh rh% wetbasis %wetbasis",
    DRY_BASIS: "%db %d.b. db% d.b. drybasis %drybasis",
    DRY_RATIO: "kg/kgd.b. kg/kgdb",
    "inH2O": "in.w.c. inwc in.wc inw.c. iwc in.h2o",
    "ft": "ft feet foot",
    "in": "in inch inches",
    "lb": "lb lbs",
    "m": "m metre metres meter meters 米",
    "s": "s sec secs seconds",
    "min": "min mins minutes",
    "h": "h hr hours",
    "hPa": "hpa mbar mb",
    "km/h": "km/h kmh kph",
    "m³/h": "m3/h",
    "W/m²": "w/m2 w/m^2",
    "MJ/m²": "mj/m2",
}
_PLAIN = "K cm mm kPa Pa bar psi inHg inH2O mph cfm m/s kg t t/h kg/h bu/h V mV mA kW kWh Hz rpm ppm l/s deg fraction"
_UNIT_OF = {unit.lower(): unit for unit in _PLAIN.split()} | {
    spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()
}

COMMON_UNITS = ("°C", "°F", "%", DRY_BASIS, FRACTION, "m", "ft", "cm", "mm", "s", "min", "kPa", "hPa", "m/s", "t/h")


def known_unit(text: str) -> str | None:
    """The standard spelling of a unit, or None if `text` is not one that the program knows."""
    return _UNIT_OF.get(re.sub(r"[\s()\[\]]", "", unicodedata.normalize("NFKC", text).lower()))


def metric_unit(unit: str) -> str:
    """What a column in `unit` is converted to as it is read: US units and dry basis change, others stay."""
    if unit in (DRY_BASIS, DRY_RATIO, FRACTION):
        return "%"
    return _US_SCALES[unit].base if unit in _US_SCALES else unit


def us_unit(unit: str) -> str:
    return _US_UNITS.get(unit, unit)


def _to_base(unit: str) -> Scale:
    scale = _SCALES.get(unit)
    if scale is None:
        return Scale("%" if unit in (DRY_BASIS, DRY_RATIO) else unit, 1)
    further = _to_base(scale.base)
    return Scale(further.base, scale.factor * further.factor, scale.shift)


def convertible(source: str, target: str) -> bool:
    return _to_base(source).base == _to_base(target).base


def convert(values: Number, source: str, target: str) -> Number:
    """Convert between two convertible units."""
    if source == target:
        return values
    if source == DRY_RATIO:
        return convert(100 * values, DRY_BASIS, target)
    if source == DRY_BASIS:
        return convert(100 * values / (100 + abs(values)), "%", target)
    old, new = _to_base(source), _to_base(target)
    if target == DRY_BASIS:
        wet = convert(values, source, "%")
        return 100 * wet / (100 - wet)
    return (values + old.shift) * (old.factor / new.factor) - new.shift
