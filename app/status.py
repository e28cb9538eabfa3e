"""The status bar: where the site is, and what is running."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from app.session import Session
from widgets.parts import configured, label, small_button

REFRESH_MS = 150
NEWS_SECONDS = 20


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._place, self._doing = label(style="faint"), label()
        self._place.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._bar = configured(QProgressBar(textVisible=False), maximumWidth=160, maximumHeight=12)
        self.cancel_button = small_button("Cancel", self._cancel)
        self.addWidget(self._place, 1)
        for part in (self._doing, self._bar, self.cancel_button):
            self.addPermanentWidget(part)
        self.setFixedHeight(self.sizeHint().height() + 2)
        # A short wait keeps quick jobs from flickering here, and fast reports from flooding the screen.
        self._soon = QTimer(self, singleShot=True, interval=REFRESH_MS)
        self._soon.timeout.connect(self._refresh)
        for signal in (session.tasks.changed, session.tasks.progressed, session.changed):
            signal.connect(self._schedule)
        session.told.connect(self._tell)
        self._refresh()

    def _tell(self, text: str) -> None:
        """Good news goes here, where it moves nothing under the mouse."""
        self.showMessage(f" ✓ {text}", 1000 * NEWS_SECONDS)

    def _schedule(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _refresh(self) -> None:
        session, running = self._session, self._session.tasks.shown
        self._place.setText(
            f" {session.site.path}  ·  times in {session.display.zone}" if session.is_open else " No site is open"
        )
        for part in (self._doing, self._bar, self.cancel_button):
            part.setVisible(bool(running))
        if running:
            progress = running[-1].progress
            self._doing.setText(progress.text[:80])
            self._bar.setMaximum(0 if progress.share is None else 100)
            self._bar.setValue(round(100 * (progress.share or 0)))

    def _cancel(self) -> None:
        for task in self._session.tasks.shown[-1:]:
            task.job.cancel()
