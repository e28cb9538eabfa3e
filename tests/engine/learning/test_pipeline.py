from dataclasses import replace

import numpy as np
import pytest

from engine.canopy.forecast import RECIPE as CANOPY
from engine.core.clock import DAY, HOUR
from engine.core.errors import UserError
from engine.dryer.forecast import RECIPE as DRYER
from engine.jobs import Cancelled, Job
from engine.learning import augmentation, bands
from engine.learning.blending import blend_weights
from engine.learning.card import Card
from engine.learning.forecasting import forecast
from engine.learning.recipe import Examples, Subject
from engine.learning.runtime import Graph
from engine.learning.scoring import measure
from engine.learning.training import Request, history_needed, train
from engine.silo.forecast import RECIPE
from tests.helpers import simulated_silo

WEEK = [DAY, 7 * DAY]


def subject_of(readings):
    return Subject(readings, range(len(readings.channels)))


def scrambled_from(readings, row):
    values = readings.values.copy()
    values[row:] = np.random.default_rng(1).normal(40, 9, values[row:].shape)
    values[row + 2 :: 3] = np.nan
    return replace(readings, values=values, times=readings.times + 3 * HOUR * (np.arange(len(values)) >= row))


@pytest.fixture(scope="module")
def silo():
    readings = simulated_silo(days=520)
    readings.values[430:436, 1] = readings.values[:50, 2] = np.nan
    return readings


@pytest.fixture(scope="module")
def model(silo):
    return train(RECIPE, subject_of(silo.rows(slice(420))), Request(WEEK), Job())


def test_a_seasonal_silo_is_forecast_better_than_by_persistence(silo, model):
    made = forecast(RECIPE, model, subject_of(silo), np.arange(440, 510), Job())
    actual, now = silo.values[447:517], silo.values[440:510]
    assert np.sqrt(np.mean((made.predicted[:, :6, 1] - actual) ** 2)) < 0.5 * np.sqrt(np.mean((now - actual) ** 2))
    assert np.mean((made.lower[:, :6, 1] <= actual) & (actual <= made.upper[:, :6, 1])) >= 0.85
    assert made.names[6:] == ["Layer 1 mean", "Layer 2 mean"]
    assert made.now[:, 6] == pytest.approx(now[:, ::2].mean(axis=1))


@pytest.mark.parametrize("origin", [425, 433, 470])
def test_later_rows_never_change_a_forecast(silo, model, origin):
    origins = np.arange(origin - 3, origin + 1)
    made = [
        forecast(RECIPE, model, subject_of(one), origins, Job())
        for one in (silo, scrambled_from(silo, origin + 1), silo.rows(slice(origin + 1)))
    ]
    for other in made[1:]:
        np.testing.assert_array_equal(other.predicted, made[0].predicted)
        np.testing.assert_array_equal(other.half_width, made[0].half_width)


@pytest.mark.parametrize("recipe", [RECIPE, CANOPY, DRYER], ids=lambda recipe: recipe.kind)
def test_no_feature_of_any_recipe_looks_ahead(silo, recipe):
    readings = replace(silo, times=silo.times[0] + recipe.pace * np.arange(520))
    readings = replace(
        readings, channels=(*readings.channels[:-1], replace(readings.channels[-1], role=recipe.input_roles[0]))
    )
    histories = [
        Subject(one, range(5)).history(recipe.input_roles, recipe.pace)
        for one in (readings, scrambled_from(readings, 451))
    ]
    for candidate in recipe.candidates.values():
        np.testing.assert_array_equal(*(candidate.features(history, np.arange(440, 451)) for history in histories))


def test_the_test_period_sets_nothing_that_is_scored_on_it(silo):
    request = Request([DAY], "seasonal-ridge")
    first = train(RECIPE, subject_of(silo), request, Job()).card
    start = int(np.searchsorted(silo.times, first.test_origins[0]))
    values = silo.values.copy()
    values[start + 1 :] += np.random.default_rng(0).normal(0, 5, values[start + 1 :].shape)
    second = train(RECIPE, subject_of(replace(silo, values=values)), request, Job()).card
    for line in ("predicted", "half_width"):
        assert getattr(first.traces[-1], line)[0][0] == getattr(second.traces[-1], line)[0][0]


@pytest.mark.parametrize("name", RECIPE.candidates)
def test_onnx_equals_the_trained_candidate_at_any_batch_size(silo, name):
    candidate, history, origins = RECIPE.candidates[name], subject_of(silo).history([], DAY), np.arange(60, 400)
    features = candidate.features(history, origins)
    changes = history.targets.later(origins, WEEK) - history.targets.now(origins)[..., None]
    learner = candidate.learner(0)
    learner.fit(Examples(history, origins, WEEK, features, changes), Job())
    graph, rows = Graph(learner.export()), features.reshape(-1, features.shape[-1])
    assert np.abs(learner.predict(rows)).max() > 0.3
    for count in (1, 5, len(rows)):
        np.testing.assert_allclose(graph.run(rows[:count]), learner.predict(rows[:count]), atol=1e-4)


def test_the_network_has_the_papers_layers():
    from engine.silo.network import CnnSeLstm

    network = CnnSeLstm(1)
    assert (network.convolve[0].out_channels, network.convolve[0].kernel_size, network.convolve[2].kernel_size) == (
        64,
        (3,),
        2,
    )
    assert (network.first.hidden_size, network.second.hidden_size) == (64, 32)


def test_augmentation_amplifies_dominant_waves_only_and_keeps_the_mean():
    waves = np.sin(2 * np.pi * np.outer([1, 3, 7], np.arange(40)) / 40)
    path = 20 + np.array([5, 2, 0.5]) @ waves
    expected = 20 + np.array([6, 2.4, 0.5]) @ waves
    np.testing.assert_allclose(augmentation.amplify_dominant(path[None].astype(np.float32))[0], expected, atol=1e-4)
    noise = augmentation.add_noise(np.zeros(50_000, np.float32), 4.0, np.random.default_rng(0))
    assert noise.std() == pytest.approx(0.04, rel=0.02)


def test_a_random_walk_gains_nothing_and_loses_nothing():
    readings = simulated_silo(days=500, cables=10)
    walk = np.random.default_rng(3).normal(0, 0.3, readings.values.shape).cumsum(axis=0).astype(np.float32)
    card = train(RECIPE, subject_of(replace(readings, values=walk)), Request(WEEK), Job()).card
    for horizon in card.horizons:
        assert 0.97 < horizon.score.ratio < 1.03
        assert 0.85 < horizon.score.coverage < 0.95


def test_the_same_input_gives_the_same_model(silo, model):
    again = train(RECIPE, subject_of(silo.rows(slice(420))), Request(WEEK), Job())
    assert again.graphs == model.graphs
    assert Card.from_text(replace(again.card, made=model.card.made).to_text()) == model.card


def test_sensors_that_never_move_or_never_read_do_no_harm():
    readings = simulated_silo(days=60)
    readings.values[:] = 12
    readings.values[:, 0] = np.nan
    subject = subject_of(readings)
    made = forecast(RECIPE, train(RECIPE, subject, Request([DAY]), Job()), subject, np.array([59]), Job())
    assert np.isnan(made.predicted[0, 0, 0])
    assert made.predicted[0, 1:, 0] == pytest.approx(12)


@pytest.mark.parametrize("days", [1, 7, 30])
def test_the_history_that_is_asked_for_is_enough(days):
    needed = history_needed(days * DAY, DAY) // DAY
    with pytest.raises(UserError, match=f"needs at least {needed} days of readings, and these cover {needed - 1} days"):
        train(RECIPE, subject_of(simulated_silo(needed)), Request([days * DAY], "ridge"), Job())
    assert train(RECIPE, subject_of(simulated_silo(needed + 1)), Request([days * DAY], "ridge"), Job()).card.horizons


def test_a_short_history_is_forecast_as_far_as_it_allows():
    card = train(
        RECIPE, subject_of(simulated_silo(50)), Request(RECIPE.horizons, "ridge", as_far_as_possible=True), Job()
    ).card
    assert [horizon.seconds // DAY for horizon in card.horizons] == [1, 2, 3, 5, 7]


def test_training_reports_its_loss_and_can_be_cancelled(silo):
    job = Job(lambda progress: progress.loss is not None and job.cancel())
    with pytest.raises(Cancelled):
        train(RECIPE, subject_of(silo), Request([DAY], "fta-cnn-se-lstm"), job)


def test_the_blend_trusts_what_works_and_ignores_what_does_not():
    random = np.random.default_rng(0)
    actual = random.normal(size=(3, 500))
    predicted = np.stack(
        [actual + random.normal(0, 0.1, actual.shape), random.normal(size=actual.shape), -actual], axis=-1
    )
    assert blend_weights(list(predicted), list(actual)) == pytest.approx([0.99, 0, 0], abs=0.03)


def test_the_band_of_normal_errors_is_1_645_deviations():
    errors = np.random.default_rng(0).normal(0, 2, 100_000).astype(np.float32)
    base, slope = bands.calibrate(errors, np.ones_like(errors))
    assert base + slope == pytest.approx(2 * 1.645, rel=0.01)


def test_measures_match_the_worked_examples_of_scikit_learn():
    errors = measure(np.array([3, -0.5, 2, 7], np.float32), np.array([2.5, 0, 2, 8], np.float32))
    assert (errors.mae, errors.rmse**2, errors.r2) == pytest.approx((0.5, 0.375, 0.9486), abs=1e-4)
    assert errors.mape == pytest.approx(100 * (0.5 / 3 + 0 + 1 / 7) / 3)
