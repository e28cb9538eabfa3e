"""Many series through time as one picture, with a colour bar."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Signal

from engine.core.display import Display
from engine.core.figures import HeatMap
from widgets.plots import RIGHT_MARGIN, PlotPanel

# Cold blue to hot red through a light middle, which also reads with red-green colour blindness.
COLOURS = ("#2C4A8C", "#5B93C6", "#B7D6E8", "#F7F0C6", "#F5B567", "#E06738", "#9E1B24")
HINT = "Point at it for a value; click to see that sensor's trend."


class HeatMapView(PlotPanel):
    row_clicked = Signal(int)

    def __init__(self, title: str) -> None:
        super().__init__()
        self.map: HeatMap | None = None
        self.title.setText(title)
        self.view.invertY()
        self._image = pg.ImageItem(axisOrder="col-major")
        self.view.addItem(self._image)
        colours = pg.ColorMap(None, COLOURS)
        self._bar = pg.ColorBarItem(colorMap=colours, interactive=False, width=12, colorMapMenu=False)
        self._bar.setImageItem(self._image, insert_in=self.plot.getPlotItem())
        self._bar.axis.enableAutoSIPrefix(False)
        self._bar.axis.setWidth(RIGHT_MARGIN - 24)
        self._bar.getAxis("left").setWidth(0)
        self.plot.getPlotItem().layout.setContentsMargins(0, 4, 0, 0)
        self.plot.getPlotItem().layout.setColumnFixedWidth(5, RIGHT_MARGIN - 5)
        self.axes["bar"] = self._bar.axis
        self._colours = None
        self._restyle()
        self.plot.scene().sigMouseClicked.connect(self._clicked)

    def show_map(self, heat_map: HeatMap, display: Display) -> None:
        self.map = heat_map
        self.use(display, heat_map.zone)
        self._image.setImage(heat_map.values, autoLevels=False)
        self._image.setRect(QRectF(heat_map.start, 0, heat_map.end - heat_map.start, len(heat_map.names)))
        self._bar.setLevels(heat_map.levels)
        self._bar.axis.setLabel(html.escape(heat_map.label))
        self.axes["left"].setTicks([list(heat_map.ticks)])
        self.view.setYRange(0, len(heat_map.names), padding=0)
        self.point_at(None)

    def point_at(self, point: QPointF | None) -> None:
        text = HINT
        if self.map and point and (cell := self._cell(point)):
            value = self.map.values[cell]
            shown = "no reading" if np.isnan(value) else f"{self.display.number(value, 1)} {self.map.label}"
            text = f"{self.display.time(point.x())} &nbsp; {html.escape(self.map.names[cell[1]])} <b>{shown}</b>"
        self.caption.setText(text)

    def _cell(self, point: QPointF) -> tuple[int, int] | None:
        if not self.map or not (self.map.start <= point.x() < self.map.end and 0 <= point.y() < len(self.map.names)):
            return None
        return int((point.x() - self.map.start) / (self.map.end - self.map.start) * len(self.map.values)), int(
            point.y()
        )

    def _clicked(self, click: Any) -> None:
        if cell := self._cell(self.view.mapSceneToView(click.scenePos())):
            self.row_clicked.emit(cell[1])
