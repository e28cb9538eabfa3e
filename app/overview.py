"""The Overview tab: every asset, worst first, and the alarms."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QDateTime, QTimeZone
from PySide6.QtWidgets import QDateTimeEdit, QDialog, QMenu, QPushButton

from app import dialogs
from app.actions import Actions
from app.live import Live
from app.session import Session
from app.tab import Tab
from engine.alarms import views
from engine.core import clock
from engine.core.clock import DAY, HOUR, span_words
from engine.core.figures import LEVEL_COLOURS, Cell, Column, Level, Notice, Table
from engine.plant.overview import WATCHED_SPAN, AssetState
from engine.site import alarms, scans
from engine.site.alarms import Alarm
from engine.site.assets import Asset
from widgets.notices import NoticeList
from widgets.parts import STRETCH, button, chooser, column, configured, empty_state, holding, label, row, splitter
from widgets.tables import TableView

ASSET_COLUMNS = list(map(Column, ("State", "Asset", "Last read", "Last 7 days (□ unwatched)", "Latest", "What")))
STRIP_CELLS = 21
MUTES = (HOUR, 8 * HOUR, DAY, 7 * DAY)
HISTORY_SHOWN = 2000


def watched_strip(unwatched: list[tuple[int, int]], now: int) -> str:
    size = WATCHED_SPAN // STRIP_CELLS
    starts = range(now - WATCHED_SPAN, now, size)
    return "".join("□" if any(a < start + size and b > start for a, b in unwatched) else "■" for start in starts)


class OverviewTab(Tab):
    def __init__(self, session: Session, live: Live, actions: Actions, show_asset: Callable[[Asset], object]) -> None:
        super().__init__(session)
        self._live = live
        self._states: list[AssetState] = []
        self._alarms: list[Alarm] = []
        self.notices, self.assets, self.alarms = NoticeList(lead=True), TableView(), TableView()
        self.which = chooser([("Current", False), ("History", True)], self._load_alarms)
        self.acknowledge_button = button("Acknowledge", partial(self._acknowledge, everything=False), primary=True)
        self.acknowledge_all_button = button("Acknowledge all", partial(self._acknowledge, everything=True))
        self.mute_button, self.mutes = QPushButton("Mute"), QMenu(self)
        for seconds in MUTES:
            self.mutes.addAction(f"For {span_words(seconds)}", partial(self._mute, seconds))
        self.mutes.addAction("Until…", self._ask_mute)
        self.mutes.addAction("Unmute", partial(self._mute, 0))
        self.mute_button.setMenu(self.mutes)
        tools = row(
            label("Alarms", "strong"),
            self.which,
            STRETCH,
            self.acknowledge_button,
            self.acknowledge_all_button,
            self.mute_button,
        )
        tools.addWidget(button("Limits…", actions.edit_limits))
        body = splitter("overview", self.assets, holding(column(tools, self.alarms)), (48, 52), vertical=True)
        ways = (
            button("Import logbooks…", actions.import_logbooks, primary=True),
            button("Add a device…", actions.add_device),
            button("Open the demo plant", actions.open_demo),
        )
        self.addWidget(
            empty_state(
                "This site has no readings yet", "Drop a logbook here, or connect to a PLC or a silo cable.", *ways
            )
        )
        self.addWidget(holding(column(self.notices, body, margin=10, grow=body)))
        self.assets.doubleClicked.connect(lambda index: show_asset(self._states[index.row()].asset))
        self.alarms.picked.connect(self._enable_buttons)
        live.updated.connect(self.refresh)

    def reload(self) -> None:
        live, display = self._live, self.session.display
        self.setCurrentIndex(1 if self.session.assets else 0)
        overview, trouble = live.overview, [Notice("alarm", live.problem)] * bool(live.problem)
        self._states = states = overview.assets if overview else []
        self.notices.show_notices(
            trouble + (overview.notices if overview else [Notice("note", "Checking the plant…")] * (not trouble))
        )
        rows: list[list[Cell]] = [
            [
                s.word,
                s.asset.name,
                s.last_time and display.moment(s.last_time),
                watched_strip(s.unwatched, live.now()),
                s.values,
                s.text,
            ]
            for s in states
        ]
        tint = partial(_tint, [None if state.word == "OK" else state.level for state in states])
        self.assets.show_table(Table("", ASSET_COLUMNS, rows), display, tint=tint)
        self._load_alarms()

    def _load_alarms(self) -> None:
        if self.which.currentData():
            site = self.session.site
            self.session.tasks.start(
                "Reading alarms",
                lambda _: alarms.history(site, scans.EARLIEST, scans.LATEST, HISTORY_SHOWN),
                self._show_alarms,
                key="alarms",
                quiet=True,
            )
        else:
            self.session.tasks.drop("alarms")
            self._show_alarms(self._live.overview.alarms if self._live.overview else [])

    def _show_alarms(self, found: list[Alarm]) -> None:
        """The selection follows its alarms, so that a new one is never acknowledged by mistake."""
        picked, now, display = {alarm.id for alarm in self._picked()}, self._live.now(), self.session.display
        moved = [alarm.id for alarm in found] != [alarm.id for alarm in self._alarms]
        self._alarms = found
        names: dict[int | None, str] = {asset.id: asset.name for asset in self.session.assets}
        tint = partial(_tint, [views.level_of(alarm) if alarm.calls(now) else None for alarm in found])
        self.alarms.show_table(views.alarm_table(found, names, now, display), display, tint=tint)
        if moved:
            self.alarms.pick([index for index, alarm in enumerate(found) if alarm.id in picked])
        self._enable_buttons()

    def _picked(self) -> list[Alarm]:
        return [self._alarms[index] for index in self.alarms.picked_rows() if index < len(self._alarms)]

    def _enable_buttons(self) -> None:
        self.acknowledge_button.setEnabled(any(alarm.acknowledged is None for alarm in self._picked()))
        self.acknowledge_all_button.setEnabled(any(alarm.acknowledged is None for alarm in self._alarms))
        self.mute_button.setEnabled(bool(self._picked()))
        for control in (self.acknowledge_button, self.mute_button):
            control.setToolTip("" if self._picked() else "Select an alarm first.")

    def _described(self, chosen: list[Alarm]) -> list[tuple[Alarm, str]]:
        return [(alarm, views.describe(alarm, self.session.display)) for alarm in chosen]

    def _acknowledge(self, everything: bool) -> None:
        site, chosen, now = (
            self.session.site,
            self._described(self._alarms if everything else self._picked()),
            self._live.now(),
        )
        self.session.tasks.start(
            "Acknowledging", lambda _: alarms.acknowledge(site, chosen, now), lambda _: self._live.update()
        )

    def _mute(self, seconds: int) -> None:
        site, chosen, now = self.session.site, self._described(self._picked()), self._live.now()
        self.session.tasks.start(
            "Muting", lambda _: alarms.mute(site, chosen, now, seconds), lambda _: self._live.update()
        )

    def _ask_mute(self) -> None:
        """The field shows the plant's clock, whatever the computer's zone."""
        wall = clock.to_seconds(self.session.display.moment(self._live.now()))
        start = QDateTime.fromSecsSinceEpoch(wall, QTimeZone.utc())
        field = configured(QDateTimeEdit(start.addSecs(HOUR)), calendarPopup=True, displayFormat="yyyy-MM-dd HH:mm")
        field.setDateTimeRange(start.addSecs(60), start.addSecs(alarms.LONGEST_MUTE))
        dialog = configured(QDialog(self), windowTitle="Mute")
        foot = row(STRETCH, button("Mute", dialog.accept, primary=True), button("Cancel", dialog.reject))
        dialog.setLayout(column(row("Keep it quiet until", field), foot, margin=14))
        dialog.accepted.connect(lambda: self._mute(start.secsTo(field.dateTime())))
        dialogs.show_dialog(dialog)


def _tint(levels: list[Level | None], line: int, _column: int) -> str | None:
    return LEVEL_COLOURS[level] if line < len(levels) and (level := levels[line]) else None
