"""Dates and clock times written as text."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from engine.core.clock import DAY, HOUR

ORDERS = ("dmy", "mdy", "ymd")
FIRST_YEAR, LAST_YEAR = 1970, 2099
NO_DAY = float("nan")

# English, German, French, Spanish, Portuguese, Italian and Dutch. A word is a month if it starts with one of these.
_MONTH_STARTS = (
    "jan ene gen|feb fev|mar mrz mrt maa|apr avr abr|may mai mag mei|jun juin giu|jul juil lug|aug aou ago|sep set|"
    "oct okt out ott|nov|dec dez dic"
)
_MONTHS = [tuple(starts.split()) for starts in _MONTH_STARTS.split("|")]
_FILLERS = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de|at)\b")
_NUMERIC = re.compile(r"(\d{1,4})([-/. ]) ?(\d{1,2})\2 ?(\d{1,4})")
_CLOCK = re.compile(
    r"(?:(?P<half>上午|下午) ?)?(?<![\d:])"
    r"(?P<hour>\d{1,2})(?:(?:[:h时]|(?:(?<=\d[ T]\d\d)|(?<=\d \d))\.(?=\d\d(?:\.\d\d)?$))"  # 9.30 only after a date
    r"(?P<minute>\d\d)分?|(?= ?[AaPp]\.?[Mm]))"
    r"(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?)秒?)?(?: ?(?P<meridiem>[AaPp])\.?[Mm]\.?)?(?: ?(?:h|hrs|Uhr)\b)?"
    r"(?: ?(?P<zone>(?:Z|UTC|GMT)?(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>\d\d))?$|Z$|UTC$|GMT$))?"
    r"(?: [A-Z]{1,3}[DSE]T$)?"  # CST and the like mean different zones to different people: the plant's is used
)


class WrittenTime(NamedTuple):
    """`days` since 1970 for each of `ORDERS`, NaN where an order does not fit; None if there is only a clock."""

    days: tuple[float, float, float] | None
    clock: float | None
    offset: int | None


def read_time(text: str) -> WrittenTime | None:
    """None if `text` is neither a date nor a clock time. 24:00 is the end of its day."""
    if duration := re.fullmatch(r"PT(\d+)H(\d+)M([\d.]+)S", text):  # how OpenDocument keeps 24:00
        text = "{}:{:0>2}:{:0>2}".format(*duration.groups())
    found = _CLOCK.search(text)
    if not found:
        days = _read_date(text)
        return WrittenTime(days, None, None) if days else None
    clock, offset = _read_clock(found[0])
    rest = (text[: found.start()].removesuffix("T") + " " + text[found.end() :]).strip(" ,_-")
    days = _read_date(rest) if rest else None
    return None if clock is None or (rest and not days) else WrittenTime(days, clock, offset)


def day_number(year: int, month: int, day: int) -> float:
    try:
        return date(year, month, day).toordinal() - 719163 if FIRST_YEAR <= year <= LAST_YEAR else NO_DAY
    except (ValueError, OverflowError):
        return NO_DAY


def month_number(word: str) -> int | None:
    return next((number for number, starts in enumerate(_MONTHS, 1) if word.startswith(starts)), None)


@lru_cache(maxsize=100_000)
def _read_clock(text: str) -> tuple[float | None, int | None]:
    found = _CLOCK.search(text) or _CLOCK.search("0 " + text)  # a dotted clock is one only after a date
    if not found:
        return None, None
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    second = float((found["second"] or "0").replace(",", "."))
    half = found["half"] or (found["meridiem"] or "").lower()
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in ("p", "下午") else 0)
    clock = hour * HOUR + minute * 60 + second
    offset = int(found["hours"] or 0) * HOUR + int(found["minutes"] or 0) * 60
    valid = minute < 60 and second < 61 and clock <= DAY
    return clock if valid else None, (-offset if found["sign"] == "-" else offset) if found["zone"] else None


@lru_cache(maxsize=100_000)
def _read_date(text: str) -> tuple[float, float, float] | None:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))
    plain = _FILLERS.sub("", re.sub(r" ?[年月] ?", "-", plain).replace("日", "")).strip(" ,.")
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", plain):
        plain = "-".join(compact.groups())
    if numeric := _NUMERIC.fullmatch(plain):
        first, separator, middle, last = numeric.groups()
        if len(first) == 4:
            days = (day_number(int(first), int(middle), int(last)),) * 3
        else:
            # Nobody writes the month first with dots.
            month_first = NO_DAY if separator == "." else _day(last, first, middle)
            days = _day(last, middle, first), month_first, _day(first, middle, last) if len(last) <= 2 else NO_DAY
    else:
        words, numbers = re.findall(r"[^\W\d]+", plain), re.findall(r"[0-9]+", plain)
        month = month_number(words[0]) if len(words) == 1 and len(numbers) == 2 else None
        if month is None:
            return None
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        days = (_day(year, str(month), day),) * 3
    return days if any(day == day for day in days) else None


def _day(year: str, month: str, day: str) -> float:
    if len(year) not in (2, 4):
        return NO_DAY
    century = 0 if len(year) == 4 else 2000 if int(year) < FIRST_YEAR % 100 else 1900
    return day_number(century + int(year), int(month), int(day))
