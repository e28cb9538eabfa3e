"""Small pieces that every tab is built from."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

Widget = TypeVar("Widget", bound=QWidget)

STRETCH = None

Part = QWidget | QLayout | str | None


def configured(widget: Widget, **properties: object) -> Widget:
    """Set Qt properties by name, as the constructors would if their type stubs knew the inherited ones."""
    for name, value in properties.items():
        widget.setProperty(name, value)
    return widget


def small_button(text: str, action: Callable[[], object]) -> QToolButton:
    made = configured(QToolButton(autoRaise=True), text=text)
    made.clicked.connect(lambda: action())
    return made


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Always plain text, since names come from users' files. `style` is faint, strong or heading."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if style:
        made.setProperty(style, True)
    return made


def button(text: str, action: Callable[[], object], primary: bool = False) -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: action())
    return made


def chooser(options: Iterable[tuple[str, object]] = (), action: Callable[[], object] | None = None) -> QComboBox:
    """`action` runs when the user chooses, not when the program does."""
    made = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents, maxVisibleItems=20)
    made.setMaximumWidth(300)
    refill(made, options)
    if action:
        made.activated.connect(lambda _: action())
    return made


def refill(box: QComboBox, options: Iterable[tuple[str, object]], chosen: object = None) -> None:
    """Replace the options, keeping the current one unless another is `chosen`."""
    chosen = box.currentData() if chosen is None else chosen
    box.clear()
    for text, value in options:
        box.addItem(text, value)
    box.setCurrentIndex(max(box.findData(chosen), 0))


def row(*parts: Part) -> QBoxLayout:
    """Text becomes a label, and STRETCH takes up the slack."""
    return _filled(QHBoxLayout(), parts)


def column(*parts: Part, margin: int = 0, grow: QWidget | None = None) -> QBoxLayout:
    layout = _filled(QVBoxLayout(), parts)
    layout.setContentsMargins(margin, margin, margin, margin)
    if grow:
        layout.setStretchFactor(grow, 1)
    return layout


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def splitter(name: str, first: QWidget, second: QWidget, sizes: tuple[int, int], vertical: bool = False) -> QSplitter:
    """The window remembers each named splitter's position."""
    made = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal, childrenCollapsible=False)
    made.setObjectName(name)
    made.setHandleWidth(8)
    for index, part in enumerate((first, second)):
        made.addWidget(part)
        made.setStretchFactor(index, sizes[index])
    made.setSizes([10 * size for size in sizes])
    return made


def empty_state(title: str, text: str, *buttons: QPushButton) -> QWidget:
    """What an empty tab needs, with the buttons that supply it."""
    lines = label(title, "heading"), label(text, "faint", wrap=True)
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    layout = column(STRETCH, *lines, row(STRETCH, *buttons, STRETCH), STRETCH, margin=40)
    layout.setSpacing(14)
    return holding(layout)


def _filled(layout: QBoxLayout, parts: Iterable[Part]) -> QBoxLayout:
    layout.setSpacing(8)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        elif part is not None:
            layout.addWidget(label(part) if isinstance(part, str) else part)
    return layout
