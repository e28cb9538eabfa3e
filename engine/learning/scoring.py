"""The measures of error."""

import numpy as np

from engine.core.readings import Values
from engine.learning.card import Errors, Score

# A percentage of a temperature near 0 °C says nothing.
SMALLEST_FOR_MAPE = 1.0


def measure(actual: Values, predicted: Values) -> Errors:
    """Neither holds NaN."""
    actual64 = actual.astype(float)
    errors = np.abs(actual64 - predicted)
    sizeable = np.abs(actual64) >= SMALLEST_FOR_MAPE
    mean_square, variance = float(np.mean(errors**2)), float(actual64.var())
    return Errors(
        mae=float(errors.mean()),
        rmse=mean_square**0.5,
        mape=float(100 * np.mean(errors[sizeable] / np.abs(actual64[sizeable]))) if sizeable.any() else None,
        r2=1 - mean_square / variance if variance else None,
    )


def score(
    now: Values, actual: Values, predicted: Values, half_width: Values, others: dict[str, Values]
) -> Score | None:
    """Forecasts against what was then measured, where anything was. All are the same shape."""
    known = ~np.isnan(actual) & ~np.isnan(predicted)
    if not known.any():
        return None
    actual = actual[known]
    return Score(
        pairs=len(actual),
        model=measure(actual, predicted[known]),
        persistence=measure(actual, now[known]),
        coverage=float(np.mean(np.abs(actual - predicted[known]) <= half_width[known])),
        candidate_rmse={name: measure(actual, values[known]).rmse for name, values in others.items()},
    )
