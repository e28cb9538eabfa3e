"""A silo's models: training, storing, serving and exchanging them. No graph runs before it has been vetted."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.core.channels import GRAIN, ROLES, name_key
from engine.core.clock import DAY, HOUR
from engine.core.errors import UserError
from engine.core.wording import listed
from engine.jobs import Job
from engine.learning import model_files
from engine.learning.card import Card, Model
from engine.learning.forecasting import Forecast, forecast
from engine.learning.recipe import Subject
from engine.learning.training import Request, train
from engine.silo.condition import grain_subject
from engine.silo.forecast import RECIPE
from engine.site import models as stored
from engine.site import scans
from engine.site.assets import Asset
from engine.site.database import Site

LOOK_BACK = 380 * DAY

# `Trainer.run` in a window; `run_here` in a command.
Runner = Callable[..., Any]

_vetted: set[bytes] = set()


class Listed(NamedTuple):
    """A stored model. One whose card cannot be read has a problem instead."""

    id: int
    chosen: bool
    card: Card | None
    problem: str = ""


def run_here(job: Job, function: Callable[..., Any], *arguments: object) -> Any:
    return function(*arguments, job)


def list_models(site: Site, asset: Asset) -> list[Listed]:
    found = []
    for model in stored.list_models(site, asset):
        try:
            found.append(Listed(model.id, model.chosen, Card.from_text(model.card)))
        except UserError as problem:
            found.append(Listed(model.id, model.chosen, None, str(problem)))
    return found


def train_model(site: Site, asset: Asset, request: Request, run: Runner, job: Job) -> Card:
    """Train on the silo's history, and keep the model as its chosen one."""
    job.report("Reading the history")
    subject = _subject(site, asset, scans.start_within(site, asset), job)
    job.report("Starting the trainer")
    model: Model = run(job, train, RECIPE, subject, request)
    _vetted.update(map(_digest, model.graphs.values()))
    job.check()
    stored.add_model(site, asset, model.card.to_text(), model.graphs, choose=True, detail=f"({request.model}) trained")
    return model.card


def latest_forecast(site: Site, asset: Asset, run: Runner, job: Job) -> Forecast | None:
    """The chosen model's forecast from the last reading; None if no model is chosen."""
    chosen = next((model for model in stored.list_models(site, asset) if model.chosen), None)
    period = scans.period(site, asset)
    if chosen is None or period is None:
        return None
    model = _vet(Model(Card.from_text(chosen.card), stored.load_graphs(site, chosen.id)), run, job)
    subject = _subject(site, asset, period[1] - LOOK_BACK, job)
    return forecast(RECIPE, model, subject, np.array([len(subject.readings.times) - 1]), job)


def export_model(site: Site, model_id: int, card: Card, target: Path) -> None:
    model_files.write_model(Model(card, stored.load_graphs(site, model_id)), target)


def import_model(site: Site, asset: Asset, path: Path, run: Runner, job: Job) -> int:
    """It becomes the chosen model only if the silo has none."""
    model = model_files.read_model(path)
    if misfit := _misfit(model.card, asset):
        raise UserError(f"{path.name} does not fit {asset.name}: {misfit}. Train a model on this silo instead.")
    subject = _subject(site, asset, scans.start_within(site, asset, 100_000), job)
    forecast(RECIPE, _vet(model, run, job), subject, np.array([len(subject.readings.times) - 1]), job)
    first = not any(other.chosen for other in stored.list_models(site, asset))
    return stored.add_model(site, asset, model.card.to_text(), model.graphs, first, f"imported from {path.name}")


def _misfit(card: Card, asset: Asset) -> str:
    if card.kind != RECIPE.kind or card.unit != ROLES[GRAIN].unit:
        return f"it forecasts {card.kind} readings in {card.unit}, not grain temperatures in °C"
    if lacking := set(card.inputs) - {channel.role for channel in asset.channels}:
        return f"it needs {listed([role.replace('_', ' ') for role in sorted(lacking)])}, which this silo does not have"
    sensors = {name_key(channel.name) for channel in asset.channels if channel.role == GRAIN}
    unknown = [name for name in card.sensors if name_key(name) not in sensors]
    if len(unknown) > len(card.sensors) / 2:
        return f"it was trained and tested on other sensors ({listed(unknown)}), so its band would not hold here"
    return ""


def _subject(site: Site, asset: Asset, start: int, job: Job) -> Subject:
    """Days ahead, an hour is detail enough."""
    subject = grain_subject(scans.read_thinned(site, asset, job, start, HOUR))
    if subject is None:
        raise UserError(
            f"{asset.name} has no grain temperature readings. Import a logbook, or give its sensors that role under "
            "Site > Assets and channels."
        )
    return subject


def _vet(model: Model, run: Runner, job: Job) -> Model:
    digests = set(map(_digest, model.graphs.values()))
    if not digests <= _vetted:
        run(job, model_files.vet_model, model)
        _vetted.update(digests)
    return model


def _digest(graph: bytes) -> bytes:
    return hashlib.sha256(graph).digest()
