"""Dates and clock times written as bare numbers."""

import numpy as np
from numpy.typing import NDArray

from engine.core.clock import DAY, HOUR
from engine.logbook.dates import day_number

Floats = NDArray[np.float64]

SERIAL = "spreadsheet serial number"
SERIAL_OF_1970, DAYS_1900_TO_1904 = 25569, 1462

_STYLES = {
    SERIAL: (25569, 73050),
    "yyyymmdd": (1970e4, 2100e4),
    "yyyymmddhh": (1990e6, 2100e6),
    "yyyymmddhhmm": (1990e8, 2100e8),
    "yyyymmddhhmmss": (1970e10, 2100e10),
    "seconds since 1970 (UTC)": (6e8, 1990e6),
    "milliseconds since 1970 (UTC)": (6e11, 1990e9),
}


def date_style(values: Floats) -> str | None:
    """How most of these numbers spell a date, if they do."""
    fitting = (style for style, (low, high) in _STYLES.items() if ((values >= low) & (values < high)).mean() > 0.8)
    return next(fitting, None) if len(values) else None


def serial_scale(values: Floats) -> float | None:
    """The power of ten by which these are serial dates: WinCC multiplies them by a million."""
    return next((scale for scale in (1.0, 1e6) if date_style(values / scale) == SERIAL), None)


def date_seconds(values: Floats, style: str, from_1904: bool) -> Floats:
    """Seconds since 1970; NaN for a number that does not fit the style."""
    low, high = _STYLES[style]
    values = np.where((values >= low) & (values < high), values, np.nan)
    if style == SERIAL:
        return np.round((values - SERIAL_OF_1970 + DAYS_1900_TO_1904 * from_1904) * DAY)
    if "1970" in style:
        return np.round(values / (1000 if style.startswith("milli") else 1))
    day, clock = np.divmod(values * 10 ** (14 - len(style)), 1e6)
    return days_from_parts(day // 1e4, day // 100 % 100, day % 100) * DAY + _hhmmss(clock)


def days_from_parts(year: Floats, month: Floats, day: Floats) -> Floats:
    distinct, row_of = np.unique(np.nan_to_num(np.c_[year, month, day]), axis=0, return_inverse=True)
    return np.array([day_number(*map(int, parts)) for parts in distinct], float)[row_of.ravel()]


def clock_seconds(values: Floats) -> Floats:
    """A column of day fractions, hours, 9.30 for half past nine, or 930 for the same."""
    highest, fractions = np.nanmax(values, initial=0), np.round(np.nan_to_num(values) % 1, 4)
    if highest <= 1 and fractions.any():
        seconds = values * DAY
    elif highest > 24:
        seconds = _hhmmss(values * (100 if np.nanmedian(values) <= 2400 else 1))
    elif fractions.max(initial=0) >= 0.6 or np.isin(fractions, (0, 0.25, 0.5)).all():
        seconds = values * HOUR
    else:
        seconds = _hhmmss(np.round(values * 1e4))
    return np.where((seconds >= 0) & (seconds <= DAY), np.round(seconds), np.nan)


def _hhmmss(values: Floats) -> Floats:
    minutes = values // 100 % 100
    return np.where(minutes < 60, values // 1e4 * HOUR + minutes * 60 + values % 100, np.nan)
