"""Training a torch network on windows of [batch, 1, time], and exporting it. Imported only where training happens."""

import io
import warnings
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from engine.core.readings import Indices, Values
from engine.jobs import Job
from engine.learning import augmentation, graphs
from engine.learning.features import WINDOW
from engine.learning.recipe import Examples

BATCH = 128
FIRST_STEPS, LATER_STEPS = 300, 150
STEPS_PER_REPORT = 10
LEARNING_RATE, WEIGHT_DECAY = 3e-3, 1e-4
AUGMENTED_SHARE = 4  # one window in this many


class PlainLstm(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(1, 64, batch_first=True)
        self.head = nn.Linear(64, outputs)

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.lstm(windows.transpose(1, 2))[0][:, -1])


class _InRealUnits(nn.Module):
    """Puts the scaling inside the graph. Windows are taken relative to their end: levels did not carry over seasons."""

    def __init__(self, body: nn.Module, windows: Values, changes: Values) -> None:
        super().__init__()
        self.body = body
        self.deviation = float(windows.std())
        self.movement = float((windows - windows[:, -1:]).std()) or 1.0
        known = np.maximum((~np.isnan(changes)).sum(axis=0), 1)
        self.spread = torch.tensor(np.sqrt(np.nansum(changes**2, axis=0) / known) + 1e-3, dtype=torch.float32)

    def forward(self, windows: Tensor) -> Tensor:
        return self.body(((windows - windows[:, -1:]) / self.movement).unsqueeze(1)) * self.spread


class Network:
    """Each longer history continues the same network, whose scaling stays as the first history set it."""

    def __init__(self, name: str, body: Callable[[int], nn.Module], seed: int, augment: bool = False) -> None:
        self._name, self._body, self._augment = name, body, augment
        self._random = np.random.default_rng(seed)
        self._model: _InRealUnits | None = None
        torch.set_num_threads(1)  # the same numbers on every computer, and a core left for the window
        torch.manual_seed(seed)

    def fit(self, examples: Examples, job: Job) -> None:
        windows = examples.features.reshape(-1, WINDOW)
        changes = examples.changes.reshape(len(windows), -1)
        usable = np.flatnonzero(~np.isnan(changes).all(axis=1))
        steps = LATER_STEPS if self._model else FIRST_STEPS
        model = self._model = self._model or _InRealUnits(
            self._body(changes.shape[1]), windows[usable], changes[usable]
        )
        picks = self._random.choice(usable, (steps, BATCH))
        inputs, targets = windows[picks], changes[picks]
        if self._augment:
            self._add_augmented(examples, picks, inputs, targets, model.deviation)
        optimiser = torch.optim.Adam(model.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
        known, losses = torch.from_numpy(~np.isnan(targets)), []
        model.train()
        for step, (batch, wanted) in enumerate(
            zip(torch.from_numpy(inputs), torch.from_numpy(np.nan_to_num(targets)), strict=True)
        ):
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
            errors = ((model(batch) - wanted) / model.spread)[known[step]]
            loss = nn.functional.huber_loss(errors, torch.zeros_like(errors), delta=0.5)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            losses.append(loss.item())
            if len(losses) % STEPS_PER_REPORT == 0:
                job.report(f"Training {self._name}", loss=float(np.mean(losses[-STEPS_PER_REPORT:])))
        model.eval()

    def predict(self, features: Values) -> Values:
        assert self._model
        with torch.no_grad():
            return torch.cat([self._model(part) for part in torch.split(torch.from_numpy(features), 2048)]).numpy()

    def export(self) -> bytes:
        assert self._model
        exported = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):  # about batch sizes, which the pipeline checks for itself
            torch.onnx.export(
                self._model,
                (torch.zeros(1, WINDOW),),
                exported,  # type: ignore[arg-type]
                input_names=[graphs.INPUT],
                output_names=[graphs.OUTPUT],
                dynamic_axes={graphs.INPUT: {0: "batch"}, graphs.OUTPUT: {0: "batch"}},
                opset_version=graphs.OPSET,
                dynamo=False,
            )
        return graphs.without_initial_states(exported.getvalue())

    def _add_augmented(
        self, examples: Examples, picks: Indices, inputs: Values, targets: Values, deviation: float
    ) -> None:
        """Replace the first windows of each batch, and their targets with them, by amplified and noisy copies."""
        count = BATCH // AUGMENTED_SHARE
        origin, series = np.divmod(picks[:, :count].ravel(), examples.features.shape[1])
        track, windows = examples.history.targets, inputs[:, :count].reshape(-1, WINDOW)
        ahead = np.maximum(np.round(np.array(examples.horizons) / track.pace).astype(int), 1)
        moments = track.times[examples.origins[origin], None] + track.pace * np.arange(1, ahead.max() + 1)
        paths = np.c_[windows, track.values[track.nearest(moments), series[:, None]]]
        for column in range(WINDOW, paths.shape[1]):
            paths[:, column] = np.where(np.isnan(paths[:, column]), paths[:, column - 1], paths[:, column])
        shift = augmentation.amplify_dominant(paths) - paths
        noisy = augmentation.add_noise(windows + shift[:, :WINDOW], deviation, self._random)
        inputs[:, :count] = noisy.reshape(len(picks), count, WINDOW)
        moved = shift[:, WINDOW - 1 + ahead] - (noisy[:, -1:] - windows[:, -1:])
        targets[:, :count] += moved.reshape(len(picks), count, -1)
