"""The Models tab: each model's card, its test beside persistence, and what can be done with it."""

from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QFrame,
    QScrollArea,
    QSpinBox,
    QStackedWidget,
    QTableView,
    QTabWidget,
)

from app import dialogs
from app.actions import Actions
from app.session import Session
from app.tab import Tab
from app.training import LossCurve, Training
from engine.core.clock import DAY, span_words
from engine.core.figures import Cell, Column, Notice, Table
from engine.learning import views
from engine.learning.model_files import SUFFIX
from engine.plant import models
from engine.plant.models import Listed
from engine.silo.forecast import RECIPE
from engine.site import models as stored
from engine.site.assets import Asset
from widgets.notices import NoticeList
from widgets.parts import (
    STRETCH,
    button,
    chooser,
    column,
    configured,
    empty_state,
    holding,
    label,
    refill,
    row,
    splitter,
)
from widgets.tables import TableView
from widgets.trend import TrendView

FILES = f"GrainDesk models (*{SUFFIX})"
COLUMNS = [
    Column("No."),
    Column("Model"),
    Column("Made"),
    Column("RMSE as share of persistence", "%", 0),
    Column("State"),
]


class ModelsTab(Tab):
    def __init__(self, session: Session, training: Training, actions: Actions) -> None:
        super().__init__(session)
        self._training = training
        self._models: list[Listed] = []
        self.silo = self.asset_chooser()
        self.kind = chooser((name, name) for name in RECIPE.model_names)
        self.seed = QSpinBox(maximum=999_999)
        advanced, settings = QCheckBox("Advanced"), holding(row("Model", self.kind, "Seed", self.seed))
        settings.hide()
        advanced.toggled.connect(settings.setVisible)
        self.train_button = button("Train a new model", self._train, primary=True)
        self.import_button = button("Import…", self._import)
        self.buttons = {
            "choose": button("Use for forecasts", self._choose),
            "retrain": button("Retrain", self._retrain),
            "export": button("Export…", self._export),
            "delete": button("Delete…", self._delete),
        }
        self.verdict = NoticeList(lead=True)
        self.list, self.scores, self.candidates = TableView(), TableView(), TableView()
        self.list.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.list.picked.connect(self._show_model)
        self._card = configured(QScrollArea(widgetResizable=True), frameShape=QFrame.Shape.NoFrame)
        self.ahead, self.series = chooser(action=self._show_backtest), chooser(action=self._show_backtest)
        self.backtest = TrendView(spans=False)
        self.backtest.title_row.addLayout(row(self.series, self.ahead))
        figures = QTabWidget()
        figures.addTab(self.scores, "Test errors beside persistence")
        figures.addTab(self.candidates, "Candidates and their weights")
        left = splitter(
            "model list",
            holding(column(self.list, row(*self.buttons.values(), STRETCH))),
            self._card,
            (35, 65),
            vertical=True,
        )
        body = splitter(
            "models", left, splitter("model figures", self.backtest, figures, (46, 54), vertical=True), (36, 64)
        )
        self._full = holding(column(self.verdict, body, grow=body))
        self._none = empty_state(
            "This silo has no model yet",
            "A model learns from the silo's own history, and is tested on its last fifth against assuming no change.",
            button("Train a model", self._train, primary=True),
        )
        self.loss_curve = LossCurve(training)
        self._pages = QStackedWidget()
        for page in (self._none, self._full, self.loss_curve):
            self._pages.addWidget(page)
        tools = row("Silo", self.silo, STRETCH, settings, advanced, self.train_button, self.import_button)
        need = button("Import logbooks…", actions.import_logbooks, primary=True)
        self.addWidget(
            empty_state("There is nothing to learn from yet", "Models are trained on a silo's readings.", need)
        )
        self.addWidget(holding(column(tools, self._pages, margin=10)))
        training.changed.connect(self._show_page)

    @property
    def _asset(self) -> Asset:
        asset = self.session.asset(self.silo.currentData())
        assert asset
        return asset

    @property
    def _picked(self) -> Listed:
        return self._models[next(iter(self.list.picked_rows()), 0)]

    def reload(self) -> None:
        self.offer(self.silo, self.session.silos)
        self.setCurrentIndex(1 if self.session.silos else 0)
        if self.session.silos:
            self._load()

    def _load(self) -> None:
        site, asset = self.session.site, self._asset
        self._full.setEnabled(False)
        self.session.tasks.start(
            "Reading the models", lambda _: models.list_models(site, asset), self._show_list, key="models"
        )

    def _show_list(self, found: list[Listed]) -> None:
        added = {model.id for model in found} - {model.id for model in self._models}
        self._models = found
        self._full.setEnabled(True)
        self.list.show_table(Table("Models", COLUMNS, list(map(self._row, found))), self.session.display)
        self._show_page()
        if found:
            self.list.pick(
                [
                    next(
                        (
                            i
                            for i, model in enumerate(found)
                            if (model.id in added if len(added) == 1 else model.chosen)
                        ),
                        0,
                    )
                ]
            )
            self._show_model()

    def _row(self, model: Listed) -> list[Cell]:
        if not (card := model.card):
            return [model.id, "", None, None, "damaged"]
        ratio = sum(horizon.score.ratio for horizon in card.horizons) / len(card.horizons)
        return [
            model.id,
            card.name,
            self.session.display.moment(card.made),
            100 * ratio,
            "in use" if model.chosen else "",
        ]

    def _show_page(self) -> None:
        busy = self._training.asset is not None
        self.train_button.setEnabled(not busy)
        self._pages.setCurrentWidget(self.loss_curve if busy else self._full if self._models else self._none)

    def _show_model(self) -> None:
        if not self._models:
            return
        model, display = self._picked, self.session.display
        card, blank = model.card, Table("", [], [])
        for name, wanted in (("choose", card and not model.chosen), ("retrain", card), ("export", card)):
            self.buttons[name].setEnabled(bool(wanted))
        form = QFormLayout(horizontalSpacing=14)
        for item, value in views.facts(card, RECIPE, display).rows if card else ():
            form.addRow(label(str(item), "faint"), label(str(value), wrap=True))
        self._card.setWidget(holding(form))
        self.scores.show_table(views.score_table(card, display) if card else blank, display)
        self.candidates.show_table(views.candidate_table(card, display) if card else blank, display)
        horizons = [horizon.seconds for horizon in card.horizons] if card else []
        refill(
            self.ahead, [(span_words(seconds), seconds) for seconds in horizons], self.ahead.currentData() or 7 * DAY
        )
        refill(self.series, [(trace.name, index) for index, trace in enumerate(card.traces if card else ())])
        self._show_backtest()

    def _show_backtest(self) -> None:
        model, display, index = self._picked, self.session.display, self.ahead.currentIndex()
        card = model.card
        self.verdict.show_notices(
            [views.verdict(card, card.horizons[index], display) if card else Notice("warning", model.problem)]
        )
        trace = card.traces[self.series.currentIndex()] if card and card.traces else None
        self.backtest.show_chart(views.backtest_chart(card, trace, index, display) if card and trace else None, display)

    def _train(self) -> None:
        self._training.start(self._asset, self.kind.currentData(), self.seed.value())

    def _retrain(self) -> None:
        if card := self._picked.card:
            self._training.start(self._asset, card.name, card.seed)

    def _choose(self) -> None:
        asset, model = self._asset, self._picked
        self.session.change("Choosing the model", lambda site, _: stored.choose_model(site, asset, model.id))

    def _delete(self) -> None:
        asset, model = self._asset, self._picked
        consequence = f" {asset.name} will have no forecast until you choose or train another." * model.chosen
        if dialogs.choose(self, "Delete model", f"Delete model {model.id}?{consequence}", "Delete"):
            self.session.change("Deleting the model", lambda site, _: stored.delete_model(site, asset, model.id))

    def _export(self) -> None:
        site, model = self.session.site, self._picked
        if card := model.card:
            name = f"{self._asset.name} {card.name}{SUFFIX}"
            dialogs.save_file(
                self,
                self.session,
                "Export model",
                name,
                FILES,
                lambda path, _: models.export_model(site, model.id, card, path),
            )

    def _import(self) -> None:
        asset, run = self._asset, self.session.trainer.run
        for path in dialogs.ask_open(self, "Import model", f"{FILES};;All files (*)"):
            self.session.change(
                "Checking the model",
                lambda site, job, path=path: models.import_model(site, asset, path, run, job),  # type: ignore[misc]
                lambda number: self.session.told.emit(f"Imported as model {number}."),
            )
