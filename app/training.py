"""The one training that can run at a time, and the live view of it that two tabs show."""

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from app.session import Session
from app.tasks import Task
from engine.core.figures import Chart, Series
from engine.learning.recipe import AUTO
from engine.learning.training import Request
from engine.plant import models
from engine.silo.forecast import RECIPE
from engine.site.assets import Asset
from widgets.parts import button
from widgets.trend import TrendView

KEY = "training"
REDRAW_MS = 200


class Training(QObject):
    changed = Signal()
    trained = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.asset: Asset | None = None
        self.losses: list[float] = []
        session.tasks.progressed.connect(self._progressed)

    def start(self, asset: Asset, model: str = AUTO, seed: int = 0) -> None:
        request, run = Request(RECIPE.horizons, model, seed=seed, as_far_as_possible=True), self.session.trainer.run
        self.asset, self.losses = asset, []
        self.session.change(
            f"Training on {asset.name}",
            lambda site, job: models.train_model(site, asset, request, run, job),
            lambda _: self.trained.emit(),
            ended=self._ended,
            key=KEY,
        )
        self.changed.emit()

    def cancel(self) -> None:
        for task in self.session.tasks.running:
            if task.key == KEY:
                task.job.cancel()

    def _progressed(self, task: Task) -> None:
        if task.key == KEY and task.progress.loss is not None:
            self.losses.append(task.progress.loss)

    def _ended(self) -> None:
        self.asset = None
        self.changed.emit()


class LossCurve(TrendView):
    def __init__(self, training: Training) -> None:
        super().__init__(spans=False)
        self._training, self._points = training, -1
        self.title_row.addWidget(button("Cancel training", training.cancel))
        self._timer = QTimer(self, interval=REDRAW_MS)
        self._timer.timeout.connect(self._follow)
        training.changed.connect(self._switch)
        self._switch()

    def _switch(self) -> None:
        self._points = -1
        self._timer.start() if self._training.asset else self._timer.stop()
        self._follow()

    def _follow(self) -> None:
        asset, losses = self._training.asset, np.array(self._training.losses)
        if asset and len(losses) != self._points:
            self._points = len(losses)
            curve = Series(
                "Training loss of the network",
                np.arange(len(losses)) + 1.0,
                losses,
            )
            chart = Chart(f"Learning from {asset.name}…", "loss (no unit)", [curve], x_label="round")
            self.show_chart(chart, self._training.session.display)
