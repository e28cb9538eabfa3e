"""Fitting the candidates on ever longer histories, blending them, and testing the blend on the last fifth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.core import clock
from engine.core.clock import span_words
from engine.core.errors import UserError
from engine.core.readings import Indices, Values
from engine.jobs import Job
from engine.learning import bands, graphs
from engine.learning.backtest import Blender, Period, traces
from engine.learning.card import FORMAT, Card, Model
from engine.learning.history import History
from engine.learning.recipe import AUTO, Examples, Learner, Recipe, Subject
from engine.learning.runtime import Graph

# Where each validation period starts, as a share of the origins. The last one is the test period.
PERIOD_STARTS = (0.35, 0.5, 0.65, 0.8)
MOST_PAIRS = 150_000
MOST_ORIGINS = 20_000
MOST_HORIZONS = 60
SHORTEST_HORIZON = 0.75  # in steps
FEWEST_PACES = 15
HORIZONS_OF_HISTORY = 4
TRACED_ORIGINS = 400


class TooLittleHistory(UserError):
    """The message says how much is needed."""


@dataclass(frozen=True)
class Request:
    """`step` defaults to the readings' own. With `as_far_as_possible`, horizons that lack history are left out."""

    horizons: Sequence[int]
    model: str = AUTO
    step: int | None = None
    seed: int = 0
    as_far_as_possible: bool = False


def history_needed(horizon: int, pace: int) -> int:
    """Enough to fit, validate and test on periods that do not share an outcome."""
    return FEWEST_PACES * pace + HORIZONS_OF_HISTORY * horizon


def train(recipe: Recipe, subject: Subject, request: Request, job: Job) -> Model:
    names = recipe.competitors(request.model)
    job.report("Preparing the history", 0)
    history = subject.history(recipe.input_roles, _pace(recipe, subject, request))
    origins = history.spaced(0, len(history.times), min(MOST_PAIRS // len(history.layer_of), MOST_ORIGINS))
    horizons = _reachable(history, origins, request)
    features = {name: recipe.candidates[name].features(history, origins) for name in names}
    learners = {name: recipe.candidates[name].learner(request.seed) for name in names}
    now, restless = history.targets.now(origins), bands.restlessness(history, origins)
    actual = history.targets.later(origins, horizons) - now[..., None]

    def fit(count: int, chosen: Mapping[str, Learner]) -> None:
        past = history.until(origins[count] if count < len(origins) else len(history.times))
        changes = past.targets.later(origins[:count], horizons) - now[:count, :, None]
        for name, learner in chosen.items():
            learner.fit(Examples(past, origins[:count], horizons, features[name][:count], changes), job)

    periods = []
    bounds = _period_bounds(history, origins, horizons[-1])
    for number, (start, stop) in enumerate(pairwise(bounds), 1):
        job.report(f"Validating on period {number} of {len(PERIOD_STARTS)}", number / (len(bounds) + 1))
        fit(start, learners)
        predicted = np.zeros((*actual[start:stop].shape, len(names)), np.float32)
        for index, name in enumerate(names):
            rows = features[name][start:stop].reshape(-1, features[name].shape[-1])
            predicted[..., index] = learners[name].predict(rows).reshape(predicted.shape[:-1])
        periods.append(
            Period(
                history.times[origins[start:stop]], now[start:stop], restless[start:stop], actual[start:stop], predicted
            )
        )

    blender = Blender(names, horizons, history.sensors, request.model == AUTO)
    plans, tested, half_widths = blender.plan(periods)
    used = {name: learners[name] for name in names if any(name in plan.weights for plan in plans)}
    job.report("Fitting on the whole history", len(bounds) / (len(bounds) + 1))
    fit(len(origins), used)
    sensors = history.targets.values[:, : history.sensors]
    shown = slice(None, None, -(-len(periods[-1].times) // TRACED_ORIGINS))
    card = Card(
        format=FORMAT,
        name=request.model,
        kind=recipe.kind,
        made=clock.now(),
        seed=request.seed,
        unit=subject.sensors[0].unit,
        sensors=subject.names[: history.sensors],
        layer_means=list(subject.layers),
        inputs=[
            role
            for role, column in zip(recipe.input_roles, history.inputs.values.T, strict=True)
            if not np.isnan(column).all()
        ],
        pace=history.pace,
        period=(int(history.times[0]), int(history.times[-1])),
        value_range=(float(np.nanmin(sensors)), float(np.nanmax(sensors))),
        horizons=plans,
        test_origins=periods[-1].times[shown].tolist(),
        traces=traces(subject.names, history.sensors, periods[-1], tested, half_widths, shown),
    )
    return Model(card, {name: _checked_export(learner, features[name]) for name, learner in used.items()})


def _horizons(request: Request, step: int) -> list[int]:
    """Those that readings this far apart can speak for or, if none, the next reading."""
    return sorted(horizon for horizon in set(request.horizons) if horizon >= SHORTEST_HORIZON * step) or [step]


def _pace(recipe: Recipe, subject: Subject, request: Request) -> int:
    measured = ~np.isnan(subject.series).all(axis=1)
    step = request.step or clock.typical_step(subject.readings.times[measured])
    if len(request.horizons) > MOST_HORIZONS:
        raise UserError(f"That is {len(request.horizons)} horizons; the limit is {MOST_HORIZONS}. Ask for fewer.")
    reachable = _horizons(request, step)
    if reachable != sorted(set(request.horizons)) and not request.as_far_as_possible:
        raise UserError(
            f"Readings come every {span_words(step)}, so a forecast {span_words(min(request.horizons))} ahead cannot "
            f"be learnt or checked. Ask for {span_words(step)} or more."
        )
    return max(step, min(recipe.pace, *reachable))


def _period_bounds(history: History, origins: Indices, horizon: int) -> list[int]:
    """The shares are of the origins whose furthest outcome is in."""
    scorable = np.searchsorted(history.times[origins], history.times[-1] - horizon, "right")
    return [round(share * scorable) for share in PERIOD_STARTS] + [len(origins)]


def _reachable(history: History, origins: Indices, request: Request) -> list[int]:
    """The horizons, if there is history enough for them."""
    horizons = _horizons(request, history.pace)
    while problem := _shortfall(history, origins, horizons):
        if len(horizons) == 1 or not request.as_far_as_possible:
            raise TooLittleHistory(problem)
        horizons.pop()
    return horizons


def _shortfall(history: History, origins: Indices, horizons: list[int]) -> str:
    times = history.times[origins]
    covered = int(np.minimum(np.diff(times), 3 * max(clock.typical_step(times), history.pace)).sum())
    needed = history_needed(horizons[-1], history.pace)
    if covered < needed:
        cure = "Add older logbooks" + ", or forecast less far ahead" * (horizons[-1] > history.pace)
        return (
            f"A forecast {span_words(horizons[-1])} ahead needs at least {span_words(needed)} of readings, and these "
            f"cover {span_words(covered) if covered else 'a single time'}. {cure}."
        )
    first, *_, test, end = _period_bounds(history, origins, horizons[-1])
    for start, stop in ((0, first), (first, test), (test, end)):
        past = history.targets.until(origins[stop] if stop < end else len(history.times))
        sample = origins[start:stop][:: max((stop - start) // 200, 1)]
        changes = past.later(sample, horizons) - past.now(sample)[..., None]
        outcomes = (~np.isnan(changes[:, : history.sensors])).any(axis=1).sum(axis=0)
        if outcomes.min() < 2:
            return (
                f"Too few readings lie {span_words(horizons[np.argmin(outcomes)])} apart to learn and test that "
                f"forecast: it needs {span_words(needed)} without long gaps. Add readings, or choose another horizon."
            )
    return ""


def _checked_export(learner: Learner, features: Values) -> bytes:
    content = learner.export()
    graphs.vet("new", content)
    graph, rows = Graph(content), features.reshape(-1, features.shape[-1])
    for sample in (rows[-1:], rows[-7:]):
        expected = learner.predict(sample)
        np.testing.assert_allclose(
            graph.run(sample), expected, atol=1e-4 * max(float(np.abs(sample).max()), 1), rtol=1e-3
        )
    return content
