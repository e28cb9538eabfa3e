"""A chart as vector lines on a PDF page."""

import numpy as np
from reportlab.lib.colors import HexColor
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from engine.core import clock
from engine.core.display import Display
from engine.core.figures import LEVEL_COLOURS, Chart, Series
from engine.core.lines import Line, Points, band_outlines, unbroken_runs
from engine.core.ticks import time_ticks, value_ticks
from engine.core.wording import shortened
from engine.report import fonts

INK, FAINT, GRID = HexColor("#1F2933"), HexColor("#5F6B76"), HexColor("#DFE3E8")
LEFT, RIGHT, BELOW, ABOVE, PLOT_HEIGHT, LEGEND_ROW = 38, 6, 18, 22, 140, 12
TEXT_SIZE, LONGEST_LABEL, BUCKETS = 7.5, 60, 500


def draw_text(
    canvas: Canvas, x: float, y: float, text: str, size: float = TEXT_SIZE, anchor: float = 0, bold: bool = False
) -> None:
    """`anchor` is 0 for text that starts at `x`, 0.5 for centred and 1 for text that ends there."""
    pen = canvas.beginText(x - anchor * fonts.width(text, size, bold), y)
    for font, piece in fonts.runs(text, bold):
        pen.setFont(font, size)
        pen.textOut(piece)
    canvas.drawText(pen)


class ChartFlowable(Flowable):
    def __init__(self, chart: Chart, display: Display, width: float) -> None:
        super().__init__()
        self._chart, self._display, self.width = chart, display, width
        self._legend = self._lay_out_legend()
        self._floor = BELOW + LEGEND_ROW * (1 + max((row for *_, row in self._legend), default=0)) + 4
        self.height = self._floor + PLOT_HEIGHT + ABOVE
        self.spaceBefore, self.spaceAfter = 8, 6
        lines = [line for series in chart.series for line in (series.y, series.low, series.high) if line is not None]
        values = np.concatenate([*lines, [] if chart.limit is None else [chart.limit]])
        values = values[~np.isnan(values)]
        self._ticks = value_ticks(*((values.min(), values.max()) if len(values) else (0, 1)))
        self._start = min(float(series.x[0]) for series in chart.series)
        self._end = max(self._start + clock.HOUR, *(float(series.x[-1]) for series in chart.series))

    def draw(self) -> None:
        canvas, chart = self.canv, self._chart
        canvas.setFillColor(INK)
        draw_text(canvas, 0, self.height - 10, chart.title, 9.5, bold=True)
        self._draw_axes()
        for series in chart.series:
            self._draw_series(series)
        if chart.limit is not None:
            y, colour = float(self._y(chart.limit)), HexColor(LEVEL_COLOURS["alarm"])
            canvas.setStrokeColor(colour)
            canvas.setFillColor(colour)
            canvas.setLineWidth(0.6)
            canvas.setDash(1, 2)
            canvas.line(LEFT, y, self.width - RIGHT, y)
            draw_text(canvas, LEFT + 3, y + 2.5, "limit")
        canvas.setDash()
        for series, label, x, row in self._legend:
            y = self._floor - BELOW - LEGEND_ROW * (row + 1) + 2
            canvas.setFillColor(HexColor(series.colour), alpha=1 if series.y is not None else 0.3)
            canvas.rect(
                x, y + (1.8 if series.y is not None else 0), 12, 1.6 if series.y is not None else 6, stroke=0, fill=1
            )
            canvas.setFillColor(INK, alpha=1)
            draw_text(canvas, x + 16, y, label)

    def _lay_out_legend(self) -> list[tuple[Series, str, float, int]]:
        entries, x, row = [], float(LEFT), 0
        for series in self._chart.series:
            if not series.dashed:
                label = shortened(series.name, LONGEST_LABEL)
                needed = 28 + fonts.width(label, TEXT_SIZE)
                x, row = (LEFT, row + 1) if x + needed > self.width else (x, row)
                entries.append((series, label, x, row))
                x += needed
        return entries

    def _x(self, x: np.typing.ArrayLike) -> np.typing.NDArray[np.float64]:
        return LEFT + (np.asarray(x) - self._start) / (self._end - self._start) * (self.width - LEFT - RIGHT)

    def _y(self, y: np.typing.ArrayLike) -> np.typing.NDArray[np.float64]:
        return self._floor + (np.asarray(y) - self._ticks[0]) / (self._ticks[-1] - self._ticks[0]) * PLOT_HEIGHT

    def _draw_axes(self) -> None:
        canvas = self.canv
        canvas.setStrokeColor(GRID)
        canvas.setFillColor(FAINT)
        canvas.setLineWidth(0.4)
        for tick in self._ticks:
            y = float(self._y(tick))
            canvas.line(LEFT, y, self.width - RIGHT, y)
            draw_text(canvas, LEFT - 4, y - 2.5, self._display.number(tick), anchor=1)
        for tick, label in time_ticks(self._start, self._end, self._chart.zone or "UTC", 7):
            x = float(self._x(tick))
            canvas.line(x, self._floor - 3, x, self._floor + PLOT_HEIGHT)
            draw_text(
                canvas, min(x, self.width - fonts.width(label, TEXT_SIZE) / 2), self._floor - 12, label, anchor=0.5
            )
        canvas.saveState()
        canvas.rotate(90)
        draw_text(canvas, self._floor + PLOT_HEIGHT / 2, -7, self._chart.y_label, anchor=0.5)
        canvas.restoreState()

    def _draw_series(self, series: Series) -> None:
        canvas, colour, span = self.canv, HexColor(series.colour), (self._start, self._end, BUCKETS)
        if series.low is not None and series.high is not None:
            canvas.setFillColor(colour, alpha=0.2)
            for outline in band_outlines(Line(series.x, series.low), Line(series.x, series.high), *span):
                self._draw_path(outline, filled=True)
        canvas.setFillColor(colour, alpha=1)
        if series.y is not None:
            canvas.setStrokeColor(colour)
            canvas.setLineWidth(0.9)
            canvas.setLineJoin(1)
            canvas.setDash([3, 2] if series.dashed else [])
            for run in unbroken_runs(Line(series.x, series.y).reduced(*span)):
                if len(run[0]) == 1:
                    canvas.circle(float(self._x(run[0][0])), float(self._y(run[1][0])), 1.2, stroke=0, fill=1)
                self._draw_path(run, filled=False)

    def _draw_path(self, points: Points, filled: bool) -> None:
        corners = zip(self._x(points[0]).tolist(), self._y(points[1]).tolist(), strict=True)
        path = " l ".join(f"{x:.1f} {y:.1f}" for x, y in corners).replace(" l ", " m ", 1)
        if len(points[0]) > 1:
            self.canv.addLiteral(f"{path} l {'f' if filled else 'S'}")
