"""What every tab does: reload when the site has changed, but only once it is seen."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from app.session import Session


class Tab(QStackedWidget):
    """Its pages are its states, such as empty and full."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._stale = False
        session.changed.connect(self._site_changed)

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
