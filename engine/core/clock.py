"""Times as whole seconds since 1970, in UTC or on a wall clock, and the way between the two."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import UserError
from engine.core.wording import counted

Seconds = NDArray[np.int64]

MINUTE, HOUR, DAY = 60, 3600, 86400
YEAR = 365.25 * DAY

_EPOCH = datetime(1970, 1, 1)
_SPANS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "min": MINUTE, "s": 1}


def to_seconds(moment: datetime) -> int:
    """The wall-clock time of `moment`, to the nearest second."""
    return round((moment.replace(tzinfo=None) - _EPOCH).total_seconds())


def to_datetime(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=int(seconds))


def iso_times(seconds: Seconds) -> list[str]:
    return np.datetime_as_string(seconds.astype("datetime64[s]")).tolist()


def now() -> int:
    return to_seconds(datetime.now(UTC))


def computer_zone() -> str:
    from tzlocal import get_localzone_name

    return get_localzone_name() or "UTC"


def find_zone(name: str) -> tzinfo:
    """A named zone such as Europe/Berlin, or a fixed one such as UTC+02:00."""
    if fixed := re.fullmatch(r"(?:UTC|GMT) ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name, re.IGNORECASE):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(-offset if fixed[1] == "-" else offset)
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UserError(f"'{name}' is not a time zone. Use a name such as Europe/Berlin, or UTC+02:00.") from None


def zone_offsets(utc: Seconds, zone: str) -> Seconds:
    """Seconds east of UTC at each moment. The zone is asked once a day, and row by row only on a day it changes."""
    rules = find_zone(zone)

    def ask(moments: Seconds) -> Seconds:
        local = (to_datetime(moment).replace(tzinfo=UTC).astimezone(rules) for moment in moments.tolist())
        return np.array([(moment.utcoffset() or timedelta()).total_seconds() for moment in local], np.int64)

    days, day_of = np.unique(utc // DAY * DAY, return_inverse=True)
    offsets = ask(days)[day_of]
    changing = offsets != ask(days + DAY)[day_of]
    offsets[changing] = ask(utc[changing])
    return offsets


def to_wall(utc: Seconds, zone: str) -> Seconds:
    return utc + zone_offsets(utc, zone)


class Located(NamedTuple):
    utc: Seconds
    ambiguous: NDArray[np.bool_]
    nonexistent: NDArray[np.bool_]


def to_utc(wall: Seconds, zone: str, series: NDArray[np.intp] | None = None) -> Located:
    """Place wall-clock times, given in the order they were written, and grouped by `series` if there are several.

    In the hour that comes twice, rows belong to its first pass until the clock steps back. A time in the hour that
    is left out is read on the clock as it was before the change.
    """
    before, after = zone_offsets(wall - DAY, zone), zone_offsets(wall + DAY, zone)
    fits_before = zone_offsets(wall - before, zone) == before
    fits_after = zone_offsets(wall - after, zone) == after
    ambiguous = fits_before & fits_after & (before != after)
    use_after = fits_after & ~fits_before
    rows = np.flatnonzero(ambiguous)
    apart = (np.abs(np.diff(wall[rows])) > DAY) | (False if series is None else np.diff(series[rows]) != 0)
    for night in np.split(rows, np.flatnonzero(apart) + 1):
        use_after[night[1:]] = np.cumsum(np.diff(wall[night]) <= 0) > 0
    return Located(wall - np.where(use_after, after, before), ambiguous, ~fits_before & ~fits_after)


def typical_step(times: Seconds) -> int:
    """The usual time between rows, rounded to the natural unit that it is close to."""
    steps = np.diff(np.unique(times))
    if not len(steps):
        return DAY
    median = float(np.median(steps.astype(float)))
    for unit in (DAY, HOUR, MINUTE):
        if abs(round(median / unit) * unit - median) < 0.05 * median:
            return round(median / unit) * unit
    return round(median)


def parse_span(text: str) -> int:
    """Seconds in '7d', '3h', '10min' or '30s'."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(w|d|h|min|s)", text.strip().lower())
    seconds = round(float(match[1]) * _SPANS[match[2]]) if match else 0
    if seconds <= 0:
        raise UserError(f"'{text}' is not a length of time. Write it like 7d, 3h, 10min or 30s.")
    return seconds


def span_text(seconds: int) -> str:
    """As `parse_span` takes it."""
    return next(
        f"{seconds // size}{name}" for name, size in list(_SPANS.items())[1 if seconds else -1 :] if not seconds % size
    )


def span_words(seconds: float) -> str:
    """'7 days', '90 minutes': exact where a unit fits, else rounded to the largest unit that gives two or more."""
    for name, unit in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        if seconds == unit or seconds >= 2 * unit:
            return counted(round(seconds / unit), name)
    return counted(round(seconds), "second")
