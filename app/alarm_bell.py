"""The button beside the tabs that shows, sounds and notifies while an alarm is unacknowledged."""

from collections.abc import Callable

from PySide6.QtWidgets import QApplication, QPushButton, QSystemTrayIcon

from app.live import Live
from engine.alarms import views
from engine.core.figures import LEVEL_COLOURS
from engine.core.wording import counted

TICKS_PER_SOUND = 5


def sound() -> None:
    QApplication.beep()


class AlarmBell(QPushButton):
    def __init__(self, live: Live, show_alarms: Callable[[], object]) -> None:
        super().__init__()
        self._live, self._ticks = live, 0
        self._announced: set[int] = set()
        self._problem = ""
        self._tray: QSystemTrayIcon | None = None
        self.setStyleSheet(f"background: {LEVEL_COLOURS['alarm']}; color: white; font-weight: bold; border: 0;")
        self.clicked.connect(lambda: show_alarms())
        self.hide()
        live.updated.connect(self._refresh)
        live.ticked.connect(self._tick)

    def _tick(self) -> None:
        self._ticks += 1
        self._refresh()
        if not self.isHidden() and not self._ticks % TICKS_PER_SOUND:
            sound()

    def _refresh(self) -> None:
        live, session = self._live, self._live.session
        calling = [alarm for alarm in live.overview.alarms if alarm.calls(live.now())] if live.overview else []
        problem = live.problem
        self.setText("⚠ Not recording" if problem else f"⚠ {counted(len(calling), 'new alarm')}")
        self.setVisible(bool(calling or problem))
        news = [alarm for alarm in calling if alarm.id not in self._announced]
        self._announced = {alarm.id for alarm in calling}
        if problem and problem != self._problem:
            session.warned.emit(problem)
            self._notify("GrainDesk", problem)
        elif news:
            asset = session.asset(news[0].asset_id)
            self._notify(asset.name if asset else views.WHOLE_PLANT, views.describe(news[0], session.display))
        self._problem = problem

    def _notify(self, title: str, text: str) -> None:
        sound()
        QApplication.alert(self.window())
        if QSystemTrayIcon.isSystemTrayAvailable():
            self._tray = self._tray or QSystemTrayIcon(self.window().windowIcon(), self)
            self._tray.show()
            self._tray.showMessage(
                title + " (simulated)" * self._live.session.simulated, text, QSystemTrayIcon.MessageIcon.Warning
            )
