"""The Silos tab: what needs attention, every sensor's history, and the forecast."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from app.actions import Actions
from app.live import Live
from app.session import Session
from app.tab import Tab
from app.training import LossCurve, Training
from engine.core.clock import DAY, span_words
from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.figures import LEVEL_COLOURS, HeatMap, Notice
from engine.jobs import Job
from engine.learning.forecasting import Forecast
from engine.learning.training import history_needed
from engine.learning.views import verdict
from engine.plant import models
from engine.silo import condition as silo
from engine.silo import views
from engine.silo.forecast import RECIPE
from engine.site import scans
from engine.site.assets import Asset
from engine.site.database import Site
from widgets.heat_map import HeatMapView
from widgets.notices import NoticeList
from widgets.parts import STRETCH, button, chooser, column, empty_state, holding, refill, row, small_button, splitter
from widgets.tables import TableView
from widgets.trend import TrendView

LATEST, RISE = 1, 2  # columns of the sensor table
FIRST_HORIZON = 7 * DAY
HISTORY_BESIDE_FORECAST = 90 * DAY


class _Loaded(NamedTuple):
    asset: Asset
    condition: silo.Condition
    heat_map: HeatMap
    map_rows: list[int]
    cut_short: bool


def _load(site: Site, asset: Asset, display: Display, job: Job) -> _Loaded | None:
    start = scans.start_within(site, asset)
    if subject := silo.grain_subject(scans.read(site, asset, job, start)):
        condition = silo.assess(subject)
        return _Loaded(
            asset,
            condition,
            *views.history_map(condition, asset.limits.grain_temperature, display),
            start > scans.EARLIEST,
        )
    return None


class SilosTab(Tab):
    def __init__(self, session: Session, training: Training, live: Live, actions: Actions) -> None:
        super().__init__(session)
        self._training, self._live = training, live
        self._loaded: _Loaded | None = None
        self.forecast: Forecast | None = None
        self._forecast_problem: list[Notice] = []
        self._zoom_to_forecast = False
        self.silo = self.asset_chooser()
        self.ahead = chooser(action=self._show_figures)
        self.forecast_button = button("Forecast", self._train, primary=True)
        self.notices, self.trust = NoticeList(lead=True), NoticeList()
        self.sensors = TableView(sortable=True)
        self.trend, self.heat_map = TrendView(), HeatMapView("Every sensor")
        self._overview = small_button("Back to overview", self.sensors.clearSelection)
        self.trend.title_row.insertWidget(1, self._overview)
        self.loss_curve = LossCurve(training)
        self._lower = QStackedWidget()
        self._lower.addWidget(self.heat_map)
        self._lower.addWidget(self.loss_curve)
        charts = splitter("silo charts", self.trend, self._lower, (58, 42), vertical=True)
        body = splitter("silo", self.sensors, charts, (42, 58))
        self._full = holding(column(self.notices, body, self.trust, grow=body))
        self._no_grain = empty_state(
            "This silo has no grain temperatures yet",
            "Import its logbook or type readings. If it has readings, give its sensors the role Grain temperature.",
            button("Import logbooks…", actions.import_logbooks, primary=True),
            button("Type readings…", actions.type_readings),
            button("Assets and channels…", actions.edit_assets),
        )
        self._pages = QStackedWidget()
        for page in (holding(column()), self._full, self._no_grain):
            self._pages.addWidget(page)
        tools = row(
            "Silo",
            self.silo,
            STRETCH,
            "Look ahead",
            self.ahead,
            self.forecast_button,
            button("Export report…", actions.export_report),
        )
        self.addWidget(
            empty_state(
                "Drop a logbook here",
                "Excel, OpenDocument or CSV, with a column of dates and a column for each sensor or a row for each "
                "reading. You will see how it was understood before anything is stored.",
                button("Import logbooks…", actions.import_logbooks, primary=True),
                button("Save a blank logbook…", actions.save_template),
                button("Add a silo by hand…", actions.edit_assets),
            )
        )
        self.addWidget(holding(column(tools, self._pages, margin=10)))
        self.sensors.picked.connect(self._show_trend)
        self.heat_map.row_clicked.connect(self._pick_map_row)
        self._follow(self.trend, self.heat_map)
        self._follow(self.heat_map, self.trend)
        training.changed.connect(self._show_training)
        training.trained.connect(self._trained)
        session.opened.connect(self._forget)
        session.recorded.connect(self.refresh)

    def reload(self) -> None:
        self.offer(self.silo, self.session.silos)
        self.setCurrentIndex(1 if self.session.silos else 0)
        self._load()

    def _forget(self) -> None:
        self._loaded = self.forecast = None
        self._pages.setCurrentIndex(0)

    def _load(self) -> None:
        asset, display = self.session.asset(self.silo.currentData()), self.session.display
        if not asset or not self._loaded or asset.id != self._loaded.asset.id:
            self._forget()
        self._show_training()
        if asset:
            site = self.session.site
            self.session.tasks.drop("forecast")
            self.session.tasks.start(
                f"Reading {asset.name}", lambda job: _load(site, asset, display, job), self._show, key="silo"
            )

    def _show(self, loaded: _Loaded | None) -> None:
        old, self._loaded = self._loaded, loaded
        if not old or not loaded or old.condition.subject.names != loaded.condition.subject.names:
            self.forecast, self._forecast_problem = None, []
        self._pages.setCurrentWidget(self._full if loaded else self._no_grain)
        self._show_training()
        if not loaded:
            return
        same = bool(old and (self._live.connected or old.condition.time == loaded.condition.time))
        if not old:
            self.sensors.clearSelection()
        self.heat_map.show_map(loaded.heat_map, self.session.display)
        self._show_figures(keep_view=same)
        if not old:
            limits, condition = loaded.asset.limits, loaded.condition
            worst = RISE if condition.rising(limits).any() and not condition.too_warm(limits).any() else LATEST
            self.sensors.sortByColumn(worst, Qt.SortOrder.DescendingOrder)
        site, run = self.session.site, self.session.trainer.run
        self.session.tasks.start(
            "Forecasting",
            lambda job: models.latest_forecast(site, loaded.asset, run, job),
            self._show_forecast,
            self._refused,
            key="forecast",
        )

    def _show_forecast(self, forecast: Forecast | None) -> None:
        self.forecast, self._forecast_problem = forecast, []
        self._show_training()
        self._show_figures()
        if forecast and self._zoom_to_forecast:
            self.trend.show_last(HISTORY_BESIDE_FORECAST)
        self._zoom_to_forecast = False

    def _refused(self, problem: UserError) -> None:
        self.forecast = None
        self._forecast_problem = [Notice("warning", f"No forecast. {problem}")]
        self._show_figures()

    def _show_figures(self, keep_view: bool = True) -> None:
        if not (loaded := self._loaded):
            return
        forecast, display, limits = self.forecast, self.session.display, loaded.asset.limits
        horizons = forecast.horizons if forecast else RECIPE.horizons
        wanted = self.ahead.currentData() or FIRST_HORIZON
        refill(
            self.ahead,
            [(span_words(seconds), seconds) for seconds in horizons],
            min(horizons, key=lambda h: abs(h - wanted)),
        )
        self.notices.show_notices(silo.notices(loaded.condition, forecast, limits, self._live.now(), display))
        self.trust.show_notices(self._forecast_problem + self._trust(loaded))
        flags = {LATEST: loaded.condition.too_warm(limits), RISE: loaded.condition.rising(limits)}
        table = views.sensor_table(loaded.condition, forecast, [self.ahead.currentIndex()], display)
        self.sensors.show_table(
            table,
            display,
            tint=lambda r, c: LEVEL_COLOURS["alarm"] if c in flags and r < len(flags[c]) and flags[c][r] else None,
        )
        self._show_trend(keep_view)

    def _trust(self, loaded: _Loaded) -> list[Notice]:
        notes = [
            Notice("note", "Only the newest readings are shown; report on older periods separately.")
        ] * loaded.cut_short
        if not self.forecast:
            return notes
        card = self.forecast.card
        notes.append(verdict(card, card.horizons[self.ahead.currentIndex()], self.session.display))
        if further := [seconds for seconds in RECIPE.horizons if seconds > self.forecast.horizons[-1]]:
            needed = span_words(history_needed(further[-1], card.pace))
            notes.append(Notice("note", f"Forecasting {span_words(further[-1])} ahead needs {needed} of readings."))
        return notes

    def _show_trend(self, keep_view: bool = True) -> None:
        if loaded := self._loaded:
            self._overview.setVisible(bool(self.sensors.picked_rows()))
            shown = self.sensors.picked_rows() or views.overview_series(loaded.condition)
            limit, display = loaded.asset.limits.grain_temperature, self.session.display
            self.trend.show_chart(
                views.trend_chart(loaded.condition, self.forecast, shown, limit, display), display, keep_view
            )
            self.heat_map.view.setXRange(*self.trend.view.viewRange()[0], padding=0)

    def _pick_map_row(self, map_row: int) -> None:
        if self._loaded:
            self.sensors.pick([self._loaded.map_rows[map_row]])

    def _train(self) -> None:
        if self._loaded:
            self._training.start(self._loaded.asset)

    def _trained(self) -> None:
        self._zoom_to_forecast = True

    def _show_training(self) -> None:
        busy = self._training.asset is not None
        self._lower.setCurrentWidget(self.loss_curve if busy else self.heat_map)
        self.ahead.setEnabled(self._loaded is not None)
        self.forecast_button.setEnabled(self._loaded is not None and not busy)
        self.forecast_button.setText("Retrain and forecast" if self.forecast else "Forecast")
        tip = "A model is being trained." if busy else "Learn from this silo's history, and forecast every sensor."
        self.forecast_button.setToolTip(tip if self._loaded else "This silo has no grain temperatures.")

    @staticmethod
    def _follow(leader: TrendView | HeatMapView, follower: TrendView | HeatMapView) -> None:
        """Keep the two on the same period. The trend's limits bind both."""
        leader.view.sigXRangeChanged.connect(
            lambda _, span: span == follower.view.viewRange()[0] or follower.view.setXRange(*span, padding=0)
        )
