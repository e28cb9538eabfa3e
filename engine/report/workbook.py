"""A report, or one table, as an Excel workbook. Text is always written as text, so it never becomes a formula."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from engine.core import clock
from engine.core.figures import LEVEL_COLOURS, LEVEL_WORDS, Cell, Chart, Column, Table
from engine.core.files import replacing
from engine.core.lines import Line
from engine.jobs import Job
from engine.report.model import Report

LONGEST_SHEET_NAME = 31
CHART_BUCKETS, CHART_ROWS = 400, 18
TEXT_WIDTH = 110
TIME_FORMAT = "yyyy-mm-dd hh:mm"


def write_workbook(report: Report, target: Path, job: Job) -> None:
    with _book(target, job) as book:
        summary = _Summary(book, report)
        prefixed = sum(section.of_asset for section in report.sections) > 1
        charts = []
        for section in report.sections:
            summary.heading(section.title)
            for block in [*section.blocks, *section.data]:
                if isinstance(block, str):
                    summary.paragraph(block)
                elif isinstance(block, Table):
                    book.add_table(
                        block, f"{section.title[:14]} {block.title}" if prefixed and section.of_asset else block.title
                    )
                else:
                    charts.append((block, summary.room_for_chart()))
        if charts:
            _add_charts(book, summary.sheet, charts)


def write_table(table: Table, target: Path, job: Job) -> None:
    with _book(target, job) as book:
        book.add_table(table, table.title)


class _Book:
    def __init__(self, workbook: Any, job: Job) -> None:
        self.workbook, self._job = workbook, job
        self._formats: dict[str, Any] = {}
        self._names = {"history"}  # reserved by Excel

    def look(self, **properties: object) -> Any:
        key = repr(properties)
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format(properties)
        return self._formats[key]

    def add_sheet(self, title: str) -> Any:
        stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", title).strip() or "Sheet"
        names = (stem[:LONGEST_SHEET_NAME] if n == 1 else f"{stem[: LONGEST_SHEET_NAME - 5]} {n}" for n in count(1))
        name = next(name for name in names if name.lower() not in self._names)
        self._names.add(name.lower())
        return self.workbook.add_worksheet(name)

    def add_table(self, table: Table, title: str) -> Any:
        sheet = self.add_sheet(title)
        header = self.look(bold=True, bg_color="#E8ECF0", bottom=1, text_wrap=True, valign="top")
        looks = [None if c.decimals is None else self.look(num_format=f"{0:.{c.decimals}f}") for c in table.columns]
        time = self.look(num_format=TIME_FORMAT, align="left")
        for index, column in enumerate(table.columns):
            sample = [row[index] for row in table.rows[:50]]
            longest = max(
                (
                    16 if isinstance(cell, datetime) else len(cell) + 3
                    for cell in sample
                    if isinstance(cell, str | datetime)
                ),
                default=0,
            )
            sheet.set_column(index, index, min(max(longest + 1, 14), 80))
            sheet.write_string(0, index, column.heading, header)
        sheet.set_row(0, 32)
        for number, row in enumerate(table.rows, 1):
            if number % 100 == 0:
                self._job.report(f"Writing the sheet {sheet.name}", number / len(table.rows))
            for index, cell in enumerate(row):
                if isinstance(cell, float | int):
                    if cell == cell:
                        sheet.write_number(number, index, cell, looks[index])
                elif isinstance(cell, datetime):
                    sheet.write_datetime(number, index, cell, time)
                elif cell:
                    sheet.write_string(number, index, cell)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
        return sheet


@contextmanager
def _book(target: Path, job: Job) -> Iterator[_Book]:
    with replacing(target) as draft:
        workbook = Workbook(
            draft, {"remove_timezone": True, "constant_memory": True}
        )  # so rows must be written in order
        yield _Book(workbook, job)
        job.report(f"Saving {target.name}")
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None


class _Summary:
    """The first sheet, filled from the top down."""

    def __init__(self, book: _Book, report: Report) -> None:
        self._book, self._row = book, 0
        self.sheet = book.add_sheet("Summary")
        self.sheet.hide_gridlines(2)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        for column, width in enumerate((11, 22, TEXT_WIDTH - 33)):
            self.sheet.set_column(column, column, width)
        self.sheet.write_string(0, 0, report.title, book.look(bold=True, font_size=18))
        self.sheet.freeze_panes(1, 0)
        for self._row, (label, moment) in enumerate(
            (("From", report.start), ("To", report.end), ("Made", report.made)), 1
        ):
            self.sheet.write_string(self._row, 0, label)
            self.sheet.write_datetime(
                self._row, 1, report.display.moment(moment), book.look(num_format=TIME_FORMAT, align="left")
            )
        self.sheet.write_string(4, 0, "Time zone")
        self.sheet.write_string(4, 1, report.display.zone)
        self._row = 5
        self.heading("What needs attention")
        wrapped = book.look(text_wrap=True, valign="top")
        for title, notice in report.attention:
            level = book.look(bold=True, valign="top", font_color=LEVEL_COLOURS[notice.level])
            for column, (text, look) in enumerate(
                ((LEVEL_WORDS[notice.level], level), (title, wrapped), (notice.text, wrapped))
            ):
                self.sheet.write_string(self._row, column, text, look)
            self.sheet.set_row(self._row, 15 * (max(len(notice.text) // (TEXT_WIDTH - 38), len(title) // 20) + 1) + 3)
            self._row += 1

    def heading(self, text: str) -> None:
        self.sheet.write_string(self._row + 1, 0, text, self._book.look(bold=True, font_size=14))
        self._row += 2

    def paragraph(self, text: str) -> None:
        wrapped = self._book.look(text_wrap=True, valign="top")
        self.sheet.merge_range(self._row, 0, self._row, 2, None, wrapped)
        self.sheet.write_string(self._row, 0, text, wrapped)
        self.sheet.set_row(self._row, 15 * (len(text) // TEXT_WIDTH + 1) + 3)
        self._row += 1

    def room_for_chart(self) -> int:
        self._row += CHART_ROWS
        return self._row - CHART_ROWS


def _add_charts(book: _Book, summary: Any, charts: list[tuple[Chart, int]]) -> None:
    """Native charts on the summary, drawn from a last sheet that has a time and a value column for each line."""
    columns: list[Column] = []
    cells: list[list[Cell]] = []
    plans = []
    for chart, row in charts:
        start, end = min(float(s.x[0]) for s in chart.series), max(float(s.x[-1]) for s in chart.series)
        lines = []
        for name, points, look, in_legend in _chart_lines(chart, start, max(end, start + 1)):
            lines.append((len(columns), len(points[0]), look, in_legend))
            columns += [Column("Time"), Column(name, chart.y_label, 2)]
            wall = clock.to_wall(points[0].astype(np.int64), chart.zone or "UTC")
            cells += [list(map(clock.to_datetime, wall.tolist())), points[1].round(3).tolist()]
        plans.append((chart, row, lines, start, end))
    rows = [
        [column[i] if i < len(column) else None for column in cells] for i in range(max(map(len, cells), default=0))
    ]
    data = book.add_table(Table("", columns or [Column("Time")], rows), "Chart data").name
    for chart, row, lines, start, end in plans:
        if not lines:
            continue
        native = book.workbook.add_chart({"type": "scatter", "subtype": "straight"})
        for column, length, look, _ in lines:
            ranges = {
                "categories": [data, 1, column, length, column],
                "values": [data, 1, column + 1, length, column + 1],
            }
            native.add_series(ranges | {"name": [data, 0, column + 1], "line": look})
        first, last = (
            seconds / clock.DAY + 25569
            for seconds in clock.to_wall(np.array([start, end], np.int64), chart.zone or "UTC")
        )
        days = "yyyy-mm-dd" if last - first > 5 else TIME_FORMAT
        native.set_title({"name": chart.title, "name_font": {"size": 11}})
        native.set_x_axis({"num_format": days, "min": first, "max": max(last, first + 0.04), "label_position": "low"})
        grid = {"visible": True, "line": {"color": "#DFE3E8"}}
        native.set_y_axis(
            {"name": f" {chart.y_label}", "num_format": "General", "major_gridlines": grid, "crossing": "min"}
        )
        native.set_legend({"position": "bottom", "delete_series": [i for i, line in enumerate(lines) if not line[3]]})
        native.set_size({"width": 790, "height": 20 * CHART_ROWS - 14})
        summary.insert_chart(row, 0, native, {"y_offset": 6})


def _chart_lines(
    chart: Chart, start: float, end: float
) -> Iterator[tuple[str, tuple[Any, Any], dict[str, object], bool]]:
    """Each line's name, points and look, and whether it is in the legend. A band is two thin lines."""
    for series in chart.series:
        dash = "dash" if series.dashed else "solid"
        for suffix, values, keep in (
            ("", series.y, "both"),
            (", lower", series.low, "low"),
            (", upper", series.high, "high"),
        ):
            if values is not None and not np.isnan(values).all():
                points = Line(series.x, values).reduced(start, end, CHART_BUCKETS, keep)  # type: ignore[arg-type]
                look = {"color": series.colour, "width": 0.5 if suffix else 1.5, "dash_type": dash}
                yield series.name + suffix, points, look, not series.dashed
    if chart.limit is not None:
        look = {"color": LEVEL_COLOURS["alarm"], "width": 1, "dash_type": "round_dot"}
        yield "Limit", (np.array([start, end]), np.full(2, chart.limit)), look, True
