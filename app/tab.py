"""What every tab does: reload when the site has changed, but only once it is seen."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QSplitter, QStackedWidget, QWidget

from app.session import Session
from engine.site.assets import Asset
from widgets.parts import chooser, refill


class Tab(QStackedWidget):
    """Its pages are its states, such as empty and full."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.stale = True
        session.changed.connect(self.refresh)
        session.asset_shown.connect(self.refresh)

    def asset_chooser(self) -> QComboBox:
        """A choice made in one tab holds in the others."""
        box: QComboBox = chooser(action=lambda: self.session.show_asset(box.currentData()))
        return box

    def offer(self, box: QComboBox, assets: Sequence[Asset]) -> None:
        shown = self.session.shown_asset if any(asset.id == self.session.shown_asset for asset in assets) else None
        refill(box, [(asset.name, asset.id) for asset in assets], shown)

    def reload(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        if self.stale:
            self.stale = False
            self.reload()

    def refresh(self) -> None:
        """Reload now, or when next seen."""
        self.stale = not self.isVisible()
        if not self.stale:
            self.reload()


class TabSlot(QStackedWidget):
    """A tab's place in the window. The tab is built when it is first needed, so more tabs do not slow the start."""

    def __init__(self, session: Session, build: Callable[[], Tab], without_site: QWidget) -> None:
        super().__init__()
        self._session, self._build = session, build
        self._tab: Tab | None = None
        self.addWidget(without_site)
        session.changed.connect(self._build_if_seen)

    @property
    def tab(self) -> Tab:
        if self._tab is None:
            self._tab = self._build()
            for splitter in self._tab.findChildren(QSplitter):
                self._remember(splitter)
            self.setCurrentIndex(self.addWidget(self._tab))
        return self._tab

    def showEvent(self, event: QShowEvent) -> None:
        self._build_if_seen()

    def _build_if_seen(self) -> None:
        if self._session.is_open and self.isVisible():
            self.setCurrentWidget(self.tab)

    def _remember(self, splitter: QSplitter) -> None:
        preferences, key = self._session.preferences, f"layout/{splitter.objectName()}"
        if state := preferences.get(key):
            splitter.restoreState(state)
        splitter.splitterMoved.connect(lambda: preferences.set(key, splitter.saveState()))
