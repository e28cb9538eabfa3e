"""What the trend and the heat map share: a themed plot with a title, a line of values, and the plant's clock."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy

from engine.core.display import Display
from engine.core.ticks import time_ticks
from widgets.parts import column, label, row
from widgets.theme import Colours, current_colours

AXIS_WIDTH, RIGHT_MARGIN, PIXELS_PER_TICK = 84, 70, 105


class Axis(pg.AxisItem):
    """With a `zone`, values are UTC seconds and are labelled on that zone's clock, whatever the computer's is."""

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.zone: str | None = None
        self.decimal_mark = "."
        self._labels: dict[float, str] = {}
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, maxTextLevel=0)

    def tickValues(self, low: float, high: float, size: float) -> Any:
        if self.zone is None:
            return super().tickValues(low, high, size)
        self._labels = dict(time_ticks(low, high, self.zone, int(size / PIXELS_PER_TICK)))
        return [(1, list(self._labels))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.zone is None:
            return [text.replace(".", self.decimal_mark) for text in super().tickStrings(values, scale, spacing)]
        return [self._labels.get(value, "") for value in values]


class PlotPanel(QFrame):
    """Dragging pans through time and the wheel zooms."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("panel", True)
        self.display = Display()
        self._colours: Colours | None = None
        self.axes = {side: Axis(side) for side in ("left", "bottom")}
        self.plot = pg.PlotWidget(axisItems=self.axes, enableMenu=False)
        self.view = self.plot.getViewBox()
        self.view.setMouseEnabled(x=True, y=False)
        self.view.disableAutoRange()
        self.plot.hideButtons()
        self.plot.setMinimumHeight(110)
        self.axes["left"].setWidth(AXIS_WIDTH)
        self.title = label(style="strong")
        self.caption = QLabel(textFormat=Qt.TextFormat.RichText)
        for text in (self.title, self.caption):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.title_row = row(self.title)
        self.title_row.setStretchFactor(self.title, 1)
        layout = column(self.title_row, self.caption, self.plot, margin=8, grow=self.plot)
        layout.setSpacing(2)
        self.setLayout(layout)
        self.plot.scene().sigMouseMoved.connect(self._moved)
        self._restyle()

    def use(self, display: Display, zone: str | None) -> None:
        self.display, self.axes["bottom"].zone = display, zone
        for axis in self.axes.values():
            axis.decimal_mark, axis.picture = display.decimal_mark, None

    def point_at(self, point: QPointF | None) -> None:
        """Show the values under the cursor, which is at that point of the plot or outside it."""
        raise NotImplementedError

    def leaveEvent(self, event: QEvent) -> None:
        self.point_at(None)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.layout():
            self._restyle()

    def _moved(self, position: QPointF) -> None:
        inside = self.view.sceneBoundingRect().contains(position)
        self.point_at(self.view.mapSceneToView(position) if inside else None)

    def _restyle(self) -> None:
        if (colours := current_colours()) == self._colours:
            return
        self._colours = colours
        self.plot.setBackground(colours.panel)
        for axis in self.axes.values():
            axis.setPen(colours.border)
            axis.setTextPen(colours.faint)
