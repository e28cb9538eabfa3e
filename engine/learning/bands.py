"""The 90 % band: as wide as past errors were, for a series as restless as this one is now."""

import numpy as np

from engine.core.readings import Indices, Values
from engine.learning.history import History

Band = tuple[float, float]

COVERAGE = 0.9
LAGS = (1, 2, 3, 5, 7, 10, 14, 21, 30)


def restlessness(history: History, origins: Indices) -> Values:
    """[origin, series]: how much each series has moved lately, per root of time."""
    changes = history.targets.changes(origins, LAGS)
    moves = np.diff(changes, axis=-1, prepend=np.float32(0)) ** 2 / np.diff(LAGS, prepend=0).astype(np.float32)
    own = np.sqrt(moves.mean(axis=-1))
    return 0.7 * own + 0.3 * history.over_sensors(own)


def calibrate(errors: Values, restless: Values) -> Band:
    """(base, slope) of the half-width base + slope × restlessness that held 90 % of these errors."""
    known = ~np.isnan(errors)
    errors, restless = np.abs(errors[known]), restless[known]
    floor = float(restless.mean()) or 1.0
    level = min(COVERAGE * (1 + 1 / len(errors)), 1)
    slope = float(np.quantile(errors / (floor + restless), level))
    return max(slope * floor, 1e-3), slope


def half_width(restless: Values, sensors: int, sensor_band: Band, mean_band: Band) -> Values:
    """The series after the first `sensors` are layer means, whose errors are smaller."""
    base, slope = np.where(np.arange(restless.shape[1])[:, None] < sensors, sensor_band, mean_band).astype(np.float32).T
    return base + slope * restless
