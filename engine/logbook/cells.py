"""What one cell holds, judged on its own."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core import units
from engine.core.clock import DAY, to_seconds
from engine.core.readings import Indices
from engine.logbook.dates import FIRST_YEAR, LAST_YEAR, WrittenTime, read_time

NAN = math.nan
LONGEST_VALUE = 60
HUGE = 1e30  # some loggers' way to write no reading


class Kind(IntEnum):
    BLANK = 0
    NUMBER = auto()
    POINT = auto()  # text such as 12.5, which shows that the decimal mark is a point
    COMMA = auto()
    POINT_OR_THOUSANDS = auto()  # 1.234
    COMMA_OR_THOUSANDS = auto()
    MOMENT = auto()  # a date that can be read only one way, as wall-clock seconds
    WRITTEN_DATE = auto()
    CLOCK = auto()
    MARK = auto()  # a dash, n/a and the like
    ERROR = auto()
    FORMULA = auto()
    TEXT = auto()


NUMERIC = (Kind.NUMBER, Kind.POINT, Kind.COMMA, Kind.POINT_OR_THOUSANDS, Kind.COMMA_OR_THOUSANDS)
DATED = (Kind.MOMENT, Kind.WRITTEN_DATE)


@dataclass(frozen=True)
class Quantity:
    """A number as its cell format shows it: 65.5 %, or 41 °F."""

    shown: float
    unit: str

    def __str__(self) -> str:
        return f"{self.shown:g} {self.unit}"


@dataclass(frozen=True)
class UnsavedFormula:
    def __str__(self) -> str:
        return "(formula)"


# The kind, the number if there is one, and a unit or a date that needs its column to be settled.
Content = tuple[Kind, float, str | WrittenTime | None]

_MARKS = re.compile(r"[-–—_.*/?x ]+|n/?\.?[ad]\.?|[+-]?(?:nan|inf|infinity)|null|none|nil|missing|无", re.IGNORECASE)
_THOUSANDS_LIKE = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([ ',.])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?")
_NUMBER = re.compile(r"[+-]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eE][+-]?\d+)?")
_WITH_UNIT = re.compile(r"([+-]?[\d.,]*\d) ?(\D.*)")
_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,20}\.(?:[0-9]{4,30}|[0-9][0-9]?)")
_ISO = re.compile(r"20[0-9-]{8}[ T][0-9][0-9]:[0-9][0-9](?::[0-9][0-9])?")
_SWITCHES = {"true": 1.0, "false": 0.0, "on": 1.0, "off": 0.0}


def read_cell(cell: object) -> Content:
    if isinstance(cell, str):
        return _read_text(cell)
    if isinstance(cell, float | int):
        return (Kind.NUMBER, float(cell), None) if abs(cell) < HUGE else (Kind.MARK, NAN, None)
    if isinstance(cell, date):
        return _read_moment(cell if isinstance(cell, datetime) else datetime.combine(cell, time()))
    if isinstance(cell, time):
        return Kind.CLOCK, to_seconds(datetime.combine(date(1970, 1, 1), cell)), None
    if isinstance(cell, timedelta):
        return Kind.CLOCK, round(cell.total_seconds()), None
    if isinstance(cell, Quantity):
        return Kind.NUMBER, cell.shown, cell.unit
    return Kind.FORMULA, NAN, None


def read_in_bulk(cells: Sequence[Any], numbers_too: bool) -> Iterator[tuple[Kind, Indices, NDArray[np.float64]]]:
    """The cells that NumPy can read just as `read_cell` would, many at a time: their kind, indices and numbers."""
    types = np.fromiter(map(id, map(type, cells)), np.intp, len(cells))
    objects = np.fromiter(cells, object, len(cells))
    if numbers_too:
        picks = np.flatnonzero(types == id(float))
        numbers = objects[picks].astype(float)
        yield Kind.NUMBER, picks[abs(numbers) < HUGE], numbers[abs(numbers) < HUGE]
    texts = np.flatnonzero(types == id(str))
    for kind, pattern in ((Kind.POINT, _PLAIN_DECIMAL), (Kind.MOMENT, _ISO))[not numbers_too :]:
        fits = np.fromiter(map(bool, map(pattern.fullmatch, objects[texts])), bool, len(texts))
        picks, texts = texts[fits], texts[~fits]
        with suppress(ValueError):  # 31 February is among them
            numbers = objects[picks].astype("datetime64[s]" if kind == Kind.MOMENT else float).astype(float)
            yield kind, picks, numbers


def _read_moment(moment: datetime) -> Content:
    if moment.year < 1905:  # a time of 24:00 or later spills into the first day of the workbook's calendar
        spilled = moment.date() not in (date(1899, 12, 30), date(1904, 1, 1))
        return Kind.CLOCK, to_seconds(moment) % DAY + DAY * spilled, None
    if FIRST_YEAR <= moment.year <= LAST_YEAR:
        return Kind.MOMENT, to_seconds(moment), None
    return Kind.TEXT, NAN, None


def _read_text(text: str) -> Content:
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return _read_moment(datetime.fromisoformat(text))
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("’", "'")
    text = text.strip().lstrip("'")
    if not text:
        return Kind.BLANK, NAN, None
    if len(text) > LONGEST_VALUE:
        return Kind.TEXT, NAN, None
    if number := _read_number(text):
        return (*number, None) if abs(number[1]) < HUGE else (Kind.MARK, NAN, None)
    if written := read_time(text):
        return (Kind.WRITTEN_DATE, NAN, written) if written.days else (Kind.CLOCK, written.clock or 0, None)
    if (
        (found := _WITH_UNIT.fullmatch(text))
        and (unit := units.known_unit(found[2]))
        and (number := _read_number(found[1]))
    ):
        return *number, unit
    if text.lower() in _SWITCHES:
        return Kind.NUMBER, _SWITCHES[text.lower()], None
    if _MARKS.fullmatch(text):
        return Kind.MARK, NAN, None
    return (Kind.ERROR if re.fullmatch(r"#[A-Z/0-]+\d?[!?]?|##+", text) else Kind.TEXT), NAN, None


def _read_number(text: str) -> tuple[Kind, float] | None:
    if found := _NUMBER.fullmatch(text):
        mark, value = found[1] or found[2], float(text.replace(",", "."))
        if not mark:
            return Kind.NUMBER, value
        if _THOUSANDS_LIKE.fullmatch(text):
            return (Kind.POINT_OR_THOUSANDS if mark == "." else Kind.COMMA_OR_THOUSANDS), value
        return (Kind.POINT if mark == "." else Kind.COMMA), value
    if found := _GROUPED.fullmatch(text):
        whole, separator, mark, decimals = found.groups()
        kind = (
            Kind.COMMA if mark == "," or separator == "." else Kind.POINT if mark or separator == "," else Kind.NUMBER
        )
        return kind, float(f"{whole.replace(separator, '')}.{decimals or 0}")
    return None
