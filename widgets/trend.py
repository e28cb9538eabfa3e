"""A chart in the window. Only what fits the pixels is drawn, so a year of readings pans as fast as a day."""

import html
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from engine.core.clock import DAY, MINUTE
from engine.core.display import Display
from engine.core.figures import LEVEL_COLOURS, NEUTRAL, Chart, Series
from engine.core.lines import Line, band_outlines
from engine.core.wording import shortened
from widgets.parts import small_button
from widgets.plots import RIGHT_MARGIN, PlotPanel

SPANS = {"Week": 7 * DAY, "Month": 31 * DAY, "Year": 366 * DAY, "All": np.inf}
LONGEST_NAME = 34
MOST_SMOOTHED = 300  # points; smoothing a dense line takes longer than a frame


@dataclass
class _Drawn:
    series: Series
    line: Line | None
    edges: tuple[Line, Line] | None
    curve: pg.PlotCurveItem
    dots: pg.ScatterPlotItem
    band: pg.QtWidgets.QGraphicsPathItem


class TrendView(PlotPanel):
    def __init__(self, spans: bool = True) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._drawn: list[_Drawn] = []
        self._extent = 0.0, 1.0
        self.plot.showGrid(x=True, y=True, alpha=0.45)
        self.plot.getPlotItem().layout.setContentsMargins(0, 4, RIGHT_MARGIN if spans else 12, 0)
        alarm = LEVEL_COLOURS["alarm"]
        dotted = pg.mkPen(alarm, style=Qt.PenStyle.DashLine)
        self._limit = pg.InfiniteLine(
            angle=0, pen=dotted, label="limit", labelOpts={"position": 0.03, "color": "white", "fill": alarm}
        )
        self._limit.setZValue(1)
        self._cursor = pg.InfiniteLine(pen=NEUTRAL)
        for marker in (self._limit, self._cursor):
            marker.hide()
            self.view.addItem(marker, ignoreBounds=True)
        for name, span in SPANS.items() if spans else ():
            self.title_row.addWidget(small_button(name, partial(self.show_last, span)))
        self.view.sigXRangeChanged.connect(self._redraw)
        self.view.sigResized.connect(self._redraw)

    def show_chart(self, chart: Chart | None, display: Display, keep_view: bool = False) -> None:
        for old in self._drawn:
            for item in (old.curve, old.dots, old.band):
                self.view.removeItem(item)
        self.chart, self._drawn = chart, []
        self.plot.setVisible(chart is not None)
        self.title.setText(chart.title if chart else "")
        if chart:
            self.use(display, chart.zone)
            self.axes["left"].setLabel(html.escape(chart.y_label))
            self.axes["bottom"].setLabel(html.escape(chart.x_label) or None)
            self._limit.setVisible(chart.limit is not None)
            self._limit.setValue(chart.limit or 0)
            self._drawn = [self._add(series) for series in chart.series if len(series.x)]
            self._frame(keep_view)
        self.point_at(None)

    def show_last(self, span: float) -> None:
        """That much of the past, and any forecast after it."""
        start, end = self._extent
        measured = max((float(drawn.series.x[-1]) for drawn in self._drawn if not drawn.series.dashed), default=end)
        self.view.setXRange(max(start, measured - span), end, padding=0.005)

    def point_at(self, point: QPointF | None) -> None:
        self._cursor.setVisible(point is not None)
        values: dict[str, str] = {}
        when = ""
        if point is not None and self.chart:
            self._cursor.setValue(point.x())
            for drawn in self._drawn:
                text, x = self._reading(drawn, point.x())
                if text:
                    values.setdefault(drawn.series.colour, text)
                    when = self.display.time(x) if self.chart.zone else self.display.number(x)
        entries = [
            f"<span style='color: {s.colour}'>{'━' if s.y is not None else '▮'}</span> "
            f"{html.escape(shortened(s.name, LONGEST_NAME))} <b>{values.get(s.colour, '')}</b>"
            for s in (drawn.series for drawn in self._drawn)
            if not s.dashed
        ]
        self.caption.setText(" &nbsp; ".join([*filter(None, [when]), *entries]) or "&nbsp;")

    def _reading(self, drawn: _Drawn, x: float) -> tuple[str, float]:
        def at(line: Line) -> str:
            return (
                ""
                if (index := line.nearest(x)) is None
                else self.display.number(line.y[index], 2 if abs(line.y[index]) < 1 else 1)
            )

        lead = drawn.line or (drawn.edges and drawn.edges[0])
        index = lead.nearest(x) if lead and drawn.series.x[0] <= x <= drawn.series.x[-1] else None
        if not lead or index is None:
            return "", x
        band = " to ".join(map(at, drawn.edges or ()))
        return (f"{at(drawn.line)} ({band})" if band else at(drawn.line)) if drawn.line else band, float(lead.x[index])

    def _add(self, series: Series) -> _Drawn:
        style = Qt.PenStyle.DashLine if series.dashed else Qt.PenStyle.SolidLine
        curve = pg.PlotCurveItem(pen=pg.mkPen(series.colour, width=2 if series.dashed else 1.5, style=style))
        dots = pg.ScatterPlotItem(size=5, pen=None, brush=series.colour)
        band = pg.QtWidgets.QGraphicsPathItem()
        band.setPen(pg.mkPen(None))
        band.setBrush(QColor(f"#44{series.colour[1:]}"))
        band.setZValue(-1)
        for item in (band, curve, dots):
            self.view.addItem(item, ignoreBounds=True)
        edges = (
            None
            if series.low is None or series.high is None
            else (Line(series.x, series.low), Line(series.x, series.high))
        )
        return _Drawn(series, None if series.y is None else Line(series.x, series.y), edges, curve, dots, band)

    def _frame(self, keep_view: bool) -> None:
        left, right = self.view.viewRange()[0]
        at_end = right >= self._extent[1]
        start = min((float(drawn.series.x[0]) for drawn in self._drawn), default=0)
        end = max((float(drawn.series.x[-1]) for drawn in self._drawn), default=0)
        least = MINUTE if self.chart and self.chart.zone else 1
        self._extent = start, end = (start, end) if end - start >= least else (start - least / 2, end + least / 2)
        margin = 0.02 * (end - start)
        self.view.setLimits(xMin=start - margin, xMax=end + margin, minXRange=least)
        if not keep_view:
            self.show_last(np.inf)
        elif at_end and end > right:
            self.view.setXRange(left, end, padding=0)
        self._redraw()

    def _redraw(self) -> None:
        start, end = self.view.viewRange()[0]
        span = start, end, max(int(self.view.width() / 2), 50)
        heights = []
        for drawn in self._drawn:
            if drawn.line:
                x, y = drawn.line.reduced(*span)
                drawn.curve.setData(x, y, antialias=len(x) < MOST_SMOOTHED, connect="finite")
                gaps = np.isnan(np.r_[np.nan, y, np.nan])
                alone = ~gaps[1:-1] & gaps[:-2] & gaps[2:]
                drawn.dots.setData(x[alone], y[alone])
                heights.append(y[(x >= start) & (x <= end)])
            if drawn.edges:
                path = pg.QtGui.QPainterPath()
                for x, y in band_outlines(*drawn.edges, *span):
                    path.addPath(pg.arrayToQPath(x, y, finiteCheck=False))
                    heights.append(y[(x >= start) & (x <= end)])
                drawn.band.setPath(path)
        shown = np.concatenate([*heights, []])
        if not np.isnan(shown).all():
            low, high = float(np.nanmin(shown)), float(np.nanmax(shown))
            room = max(0.03 * max(abs(low), abs(high)) - (high - low) / 2, 0) if high or low else 1
            self.view.setYRange(low - room, high + room, padding=0.06)
