import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import onnx
import pytest

from engine.core.clock import DAY
from engine.core.errors import UserError
from engine.jobs import Job
from engine.learning.card import Model
from engine.learning.model_files import read_model, write_model
from engine.learning.training import Request
from engine.plant import models
from engine.site import assets, scans
from engine.site import models as stored
from tests.helpers import as_csv, daily_log, import_text, simulated_silo


def latest(site, asset):
    return models.latest_forecast(site, asset, models.run_here, Job())


@pytest.fixture
def silo(site):
    import_text(site, as_csv(simulated_silo(80)))
    asset = assets.find_asset(site, "Silo")
    models.train_model(site, asset, Request([DAY, 7 * DAY], "ridge"), models.run_here, Job())
    return asset


@pytest.fixture
def exported(site, silo, tmp_path):
    (listed,) = models.list_models(site, silo)
    models.export_model(site, listed.id, listed.card, tmp_path / "a.gdmodel")
    return tmp_path / "a.gdmodel"


def test_a_model_survives_export_delete_and_import(site, silo, exported):
    before = latest(site, silo)
    stored.delete_model(site, silo, models.list_models(site, silo)[0].id)
    assert latest(site, silo) is None
    models.import_model(site, silo, exported, models.run_here, Job())
    np.testing.assert_array_equal(latest(site, silo).upper, before.upper)


def test_the_chosen_model_forecasts(site, silo):
    models.train_model(site, silo, Request([DAY], "persistence"), models.run_here, Job())
    assert (latest(site, silo).predicted[..., 0] == latest(site, silo).now).all()
    stored.choose_model(site, silo, models.list_models(site, silo)[-1].id)
    assert latest(site, silo).card.name == "ridge"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda card: replace(card, kind="dryer", unit="%"), "forecasts dryer readings"),
        (lambda card: replace(card, inputs=["ambient_temperature"]), "needs ambient temperature"),
        (lambda card: replace(card, sensors=["a", "b"]), "other sensors"),
        (lambda card: replace(card, format=99), "newer GrainDesk"),
        (lambda card: replace(card, pace=0), "card is damaged"),
        (lambda card: replace(card, horizons=card.horizons[:1], traces=[]), "outputs do not match"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_the_reason(site, silo, exported, change, reason):
    model = read_model(exported)
    write_model(Model(change(model.card), model.graphs), exported)
    with pytest.raises(UserError, match=reason):
        models.import_model(site, silo, exported, models.run_here, Job())
    assert len(models.list_models(site, silo)) == 1


def test_a_bare_onnx_file_lacks_its_card(site, silo, exported):
    exported.write_bytes(read_model(exported).graphs["ridge"])
    with pytest.raises(UserError, match="needs a card"):
        models.import_model(site, silo, exported, models.run_here, Job())


def test_a_graph_changed_inside_a_site_is_vetted_before_it_runs(site, silo, exported):
    graph = onnx.load_model_from_string(read_model(exported).graphs["ridge"])
    graph.graph.initializer[0].external_data.add(key="location", value="other.bin")
    with closing(sqlite3.connect(site.path)) as connection, connection:
        connection.execute("UPDATE model_graphs SET onnx = ?", [graph.SerializeToString()])
    with pytest.raises(UserError, match="external data"):
        latest(site, silo)


def test_dense_readings_are_thinned_to_the_last_of_each_hour(site):
    readings = simulated_silo(9000)
    readings.values[5::6, 0] = np.nan
    import_text(site, as_csv(replace(readings, times=readings.times[0] + 600 * np.arange(9000))))
    hourly = scans.read_thinned(site, assets.find_asset(site, "Silo"), Job(), scans.EARLIEST, 3600)
    np.testing.assert_array_equal(hourly.values, np.c_[readings.values[4::6, 0], readings.values[5::6, 1:]])


def test_a_silo_without_grain_sensors_says_what_it_needs(site):
    import_text(site, daily_log([5] * 40, "Level (m)"))
    with pytest.raises(UserError, match="no grain temperature"):
        models.train_model(site, assets.find_asset(site, "Silo"), Request([DAY]), models.run_here, Job())
