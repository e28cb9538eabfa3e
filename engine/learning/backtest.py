"""What the validation periods say: the weights, the bands, and the score on the test period."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.core.clock import Seconds
from engine.core.readings import Values, mean_of_good
from engine.learning import bands, scoring
from engine.learning.blending import blend_weights
from engine.learning.card import Horizon, Score, Trace

SMALLEST_WEIGHT = 0.02
TRACED_MEANS = 4


class Period(NamedTuple):
    """Forecasts of one period by candidates that had seen only what came before it."""

    times: Seconds
    now: Values  # [origin, series]
    restless: Values
    actual: Values  # [origin, series, horizon], as changes
    predicted: Values  # [origin, series, horizon, candidate]


@dataclass(frozen=True)
class Blender:
    names: Sequence[str]
    horizons: Sequence[int]
    sensors: int
    competes: bool

    def plan(self, periods: list[Period]) -> tuple[list[Horizon], Values, Values]:
        """Each horizon's final weights and band, and the test period's changes and half-widths."""
        test = periods[-1]
        tested, half_widths = np.empty_like(test.actual), np.empty_like(test.actual)
        plans = []
        for index, seconds in enumerate(self.horizons):
            weights, sensor_band, mean_band = self._settle(periods[:-1], index, known_before=test.times[0])
            tested[..., index] = test.predicted[:, :, index] @ weights
            half_widths[..., index] = bands.half_width(test.restless, self.sensors, sensor_band, mean_band)
            score = self._score(test, index, tested[..., index], half_widths[..., index])
            weights, sensor_band, mean_band = self._settle(periods, index, known_before=np.inf)
            shares = {name: min(float(weight), 1) for name, weight in zip(self.names, weights, strict=True) if weight}
            plans.append(Horizon(seconds, shares, sensor_band, mean_band, score))
        return plans, tested, half_widths

    def _settle(self, periods: list[Period], index: int, known_before: float) -> tuple[Values, bands.Band, bands.Band]:
        """Weights and bands from the forecasts whose outcomes were in by then."""
        counts = [np.searchsorted(period.times + self.horizons[index], known_before) for period in periods]
        actual = [period.actual[:count, :, index] for period, count in zip(periods, counts, strict=True)]
        predicted = [period.predicted[:count, :, index] for period, count in zip(periods, counts, strict=True)]
        restless = np.concatenate([period.restless[:count] for period, count in zip(periods, counts, strict=True)])
        weights = np.ones(len(self.names), np.float32)
        if self.competes:
            weights[:] = blend_weights([p.reshape(-1, len(weights)) for p in predicted], [a.ravel() for a in actual])
            weights[weights < SMALLEST_WEIGHT] = 0
        errors = np.concatenate(actual) - np.concatenate(predicted) @ weights
        sensor_band = bands.calibrate(errors[:, : self.sensors], restless[:, : self.sensors])
        has_means = not np.isnan(errors[:, self.sensors :]).all()
        return (
            weights,
            sensor_band,
            bands.calibrate(errors[:, self.sensors :], restless[:, self.sensors :]) if has_means else sensor_band,
        )

    def _score(self, test: Period, index: int, changes: Values, half_widths: Values) -> Score:
        sensors = np.s_[:, : self.sensors]
        now = test.now[sensors]
        others = {name: now + test.predicted[sensors][:, :, index, at] for at, name in enumerate(self.names)}
        found = scoring.score(
            now, now + test.actual[sensors][..., index], now + changes[sensors], half_widths[sensors], others
        )
        assert found  # the history was checked for outcomes in each period
        return found


def traces(
    names: Sequence[str], sensors: int, test: Period, changes: Values, half_widths: Values, shown: slice
) -> list[Trace]:
    """A typical sensor, the one forecast worst, and a few layer means."""
    misses = mean_of_good(mean_of_good(np.abs(test.actual - changes), axis=0), axis=1)[:sensors]
    ranked = np.argsort(misses)[: np.count_nonzero(~np.isnan(misses))]
    picks = {
        int(ranked[-1]): " (worst sensor)",
        int(ranked[(len(ranked) - 1) // 2]): " (typical sensor)" * (sensors > 1),
    }
    means = np.linspace(sensors, len(names) - 1, min(TRACED_MEANS, len(names) - sensors)).round().astype(int)

    def rows(values: Values) -> list[list[float | None]]:
        return [[None if v != v else v for v in row] for row in values[shown].T.astype(float).round(3).tolist()]

    return [
        Trace(
            names[series] + picks.get(series, ""),
            rows(test.now[:, series, None] + test.actual[:, series]),
            rows(test.now[:, series, None] + changes[:, series]),
            rows(half_widths[:, series]),
        )
        for series in (*reversed(picks), *means.tolist())
    ]
