"""What a job package hands to the pipeline: its targets, its features and its candidates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from engine.core.channels import Channel
from engine.core.errors import UserError
from engine.core.readings import Indices, Readings, Values, mean_of_good
from engine.jobs import Job
from engine.learning.history import History, Track

AUTO, PERSISTENCE = "auto", "persistence"


class Examples(NamedTuple):
    """Training pairs, one for each origin and series. `history` ends where training ends.

    `features` is [origin, series, feature]. `changes` is [origin, series, horizon], and NaN where nothing was measured.
    """

    history: History
    origins: Indices
    horizons: Sequence[int]
    features: Values
    changes: Values


class Learner(Protocol):
    """Predicts the change from the latest reading. `fit` is called again for each longer history."""

    def fit(self, examples: Examples, job: Job) -> None: ...

    def predict(self, features: Values) -> Values: ...

    def export(self) -> bytes: ...


@dataclass(frozen=True)
class Candidate:
    """`learner` takes a seed. It is called only while training, so it may import what it likes."""

    about: str
    features: Callable[[History, Indices], Values]
    learner: Callable[[int], Learner]


@dataclass(frozen=True)
class Recipe:
    """`pace` is the widest spacing of a model's inputs. `auto` names the candidates that compete by default."""

    kind: str
    target_role: str
    input_roles: Sequence[str]
    pace: int
    horizons: Sequence[int]
    candidates: Mapping[str, Candidate]
    auto: Sequence[str]

    @property
    def model_names(self) -> list[str]:
        return [AUTO, PERSISTENCE, *self.candidates]

    def competitors(self, model: str) -> Sequence[str]:
        if model not in self.model_names:
            raise UserError(f"There is no {self.kind} model called '{model}'. Choose {', '.join(self.model_names)}.")
        return self.auto if model == AUTO else [] if model == PERSISTENCE else [model]


@dataclass(frozen=True)
class Subject:
    """The readings to learn from or forecast, and which of their columns are the targets."""

    readings: Readings
    targets: Sequence[int]

    @property
    def sensors(self) -> list[Channel]:
        return [self.readings.channels[column] for column in self.targets]

    @cached_property
    def layers(self) -> dict[str, list[int]]:
        """The sensors of each layer that has several."""
        placed = [(sensor.layer, index) for index, sensor in enumerate(self.sensors) if sensor.layer is not None]
        sensors = self.sensors
        layers: dict[str, list[int]] = {}
        for _, index in sorted(placed):
            layers.setdefault(f"{sensors[index].layer_name} mean", []).append(index)
        return {name: members for name, members in layers.items() if len(members) > 1}

    @property
    def names(self) -> list[str]:
        return [sensor.name for sensor in self.sensors] + list(self.layers)

    @cached_property
    def series(self) -> Values:
        """The sensors, then the layer means. A mean needs half of its sensors."""
        values = self.readings.columns(self.targets).values
        means = [mean_of_good(values.take(members, 1), 1, least=len(members) / 2) for members in self.layers.values()]
        return np.column_stack([values, *means]) if means else values

    def input_columns(self, role: str) -> list[int]:
        return [column for column in self.readings.columns_with(role) if column not in self.targets]

    def history(self, input_roles: Sequence[str], pace: int) -> History:
        """Each input is the mean of the channels with its role, and blank if there are none."""
        times, values = self.readings.times, self.readings.values
        inputs = np.empty((len(times), len(input_roles)), np.float32)
        for index, role in enumerate(input_roles):
            inputs[:, index] = mean_of_good(values.take(self.input_columns(role), 1), axis=1)
        layer_of = np.arange(self.series.shape[1])
        for index, members in enumerate(self.layers.values()):
            layer_of[members] = len(self.targets) + index
        return History(Track(times, self.series, pace), Track(times, inputs, pace), len(self.targets), layer_of)
