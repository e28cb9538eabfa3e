"""What every tab does: reload when the site has changed, but only once it is seen."""

from collections.abc import Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget

from app.session import Session
from engine.site.assets import Asset
from widgets.parts import chooser, refill


class Tab(QStackedWidget):
    """Its pages are its states, such as empty and full."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._stale = False
        session.changed.connect(self._site_changed)
        session.asset_shown.connect(self._site_changed)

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
        if self._stale:
            self._stale = False
            self.reload()

    def _site_changed(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.reload()
