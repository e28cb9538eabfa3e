"""Messages and notices. A word and a shape say how serious each is, as well as its colour."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from engine.core.figures import LEVEL_COLOURS, LEVEL_WORDS, Level, Notice
from widgets.parts import label, row, small_button

NOTE_SECONDS = 12
MOST_NOTICES = 6


def _badge(level: Level) -> QLabel:
    badge = label(LEVEL_WORDS[level])
    badge.setAlignment(Qt.AlignmentFlag.AlignCenter)
    badge.setFixedSize(52, 18)
    badge.setStyleSheet(f"background: {LEVEL_COLOURS[level]}; color: white; font-weight: bold; border-radius: 3px;")
    return badge


class NoticeList(QWidget):
    """With `lead`, the first notice is the headline. Mere notes go without badges."""

    def __init__(self, lead: bool = False) -> None:
        super().__init__()
        self._lead = lead
        self.notices: Sequence[Notice] = ()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(1, 1)

    def show_notices(self, notices: Sequence[Notice]) -> None:
        if notices == self.notices and notices:
            return
        self.notices = notices
        while item := self._grid.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        for line, notice in enumerate(notices[:MOST_NOTICES]):
            text = label(notice.text, "heading" if self._lead and not line else "", wrap=True)
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            if any(other.level != "note" for other in notices):
                self._grid.addWidget(_badge(notice.level), line, 0)
            self._grid.addWidget(text, line, 1)
        self.setVisible(bool(notices))


class MessageBar(QFrame):
    """The outcome of the last action. A problem stays until it is closed or replaced; good news fades."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("messages")
        self.hide()
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(self._text, small_button("×", self.dismiss))
        layout.setContentsMargins(12, 4, 6, 4)
        self.setLayout(layout)
        self._fade = QTimer(self, singleShot=True, interval=1000 * NOTE_SECONDS)
        self._fade.timeout.connect(self.dismiss)

    @property
    def text(self) -> str:
        return self._text.text()

    def tell(self, text: str) -> None:
        self._show(text, LEVEL_COLOURS["note"])
        self._fade.start()

    def warn(self, text: str) -> None:
        self._show(f"⚠  {text}", LEVEL_COLOURS["alarm"])
        self._fade.stop()

    def dismiss(self) -> None:
        self._text.clear()
        self.hide()

    def _show(self, text: str, colour: str) -> None:
        self._text.setText(text)
        self.setStyleSheet(f"#messages {{ background: #28{colour[1:]}; border-left: 4px solid {colour}; }}")
        self.show()
