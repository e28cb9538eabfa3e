"""Forecasts from a trained model, served by ONNX Runtime."""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.clock import Seconds
from engine.core.errors import UserError
from engine.core.readings import Indices, Values
from engine.jobs import Job
from engine.learning import bands
from engine.learning.card import Card, Model
from engine.learning.recipe import Recipe, Subject
from engine.learning.runtime import Graph
from engine.learning.scoring import score

PAIRS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Forecast:
    """`predicted` and `half_width` are [origin, series, horizon], and NaN for a series with no recent reading."""

    card: Card
    names: list[str]
    origins: Seconds
    now: Values
    predicted: Values
    half_width: Values

    @property
    def horizons(self) -> list[int]:
        return [horizon.seconds for horizon in self.card.horizons]

    @property
    def lower(self) -> Values:
        return self.predicted - self.half_width

    @property
    def upper(self) -> Values:
        return self.predicted + self.half_width


def forecast(recipe: Recipe, model: Model, subject: Subject, origins: Indices, job: Job) -> Forecast:
    """Forecast from each of the rows `origins`, using nothing after it."""
    card = model.card
    weighted = {name for horizon in card.horizons for name in horizon.weights}
    if card.kind != recipe.kind or not weighted <= model.graphs.keys() & recipe.candidates.keys():
        raise UserError(f"This model lacks a part, or is not one for {recipe.kind} forecasts. Train a new one.")
    history = subject.history(recipe.input_roles, card.pace)
    graphs = {name: Graph(model.graphs[name]) for name in sorted(weighted)}
    now = history.targets.now(origins)
    predicted = np.repeat(now[..., None], len(card.horizons), axis=-1)
    half_width = np.empty_like(predicted)
    step = max(PAIRS_AT_ONCE // now.shape[1], 1)
    for start in range(0, len(origins), step):
        job.report("Forecasting", start / len(origins))
        part = slice(start, start + step)
        for name, graph in graphs.items():
            features = recipe.candidates[name].features(history, origins[part])
            changes = graph.run(features.reshape(-1, features.shape[-1]))
            if changes.shape != (now[part].size, len(card.horizons)) or not np.isfinite(changes).all():
                raise UserError("This model's outputs do not match its card. Train it again.")
            weights = np.array([horizon.weights.get(name, 0) for horizon in card.horizons], np.float32)
            predicted[part] += changes.reshape(predicted[part].shape) * weights
        restless = bands.restlessness(history, origins[part])
        for index, horizon in enumerate(card.horizons):
            half_width[part, :, index] = bands.half_width(
                restless, history.sensors, horizon.sensor_band, horizon.mean_band
            )
    half_width[np.isnan(predicted)] = np.nan
    return Forecast(card, subject.names, history.times[origins], now, predicted, half_width)


def with_scores_on(made: Forecast, subject: Subject, origins: Indices) -> Forecast:
    """The same forecasts, with their card scored on what the subject's sensors went on to read."""
    sensors = np.s_[:, : len(subject.targets)]
    actual = subject.history([], made.card.pace).targets.later(origins, made.horizons)[sensors]
    horizons = []
    for index, horizon in enumerate(made.card.horizons):
        predicted, half_width = made.predicted[sensors][..., index], made.half_width[sensors][..., index]
        found = score(made.now[sensors], actual[..., index], predicted, half_width, {})
        horizons.append(replace(horizon, score=found or horizon.score))
    return replace(made, card=replace(made.card, horizons=horizons))
