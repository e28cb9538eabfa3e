"""How a sheet was understood, as tables."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from engine.core.figures import Cell, Column, LazyRows, Table
from engine.logbook.choices import Use
from engine.logbook.findings import WHOLE, Finding
from engine.logbook.layout import Layout
from engine.logbook.logbook import Logbook
from engine.logbook.sheet import Sheet, address, column_letters

FINDING_COLUMNS = [Column(name) for name in ("Where", "What", "Why", "Content")]
USE_NAMES = {
    Use.READING: "Readings",
    Use.SKIP: "Skipped",
    Use.TIME: "Date, or date and time",
    Use.CLOCK: "Clock time or hour",
    Use.YEAR: "Year",
    Use.MONTH: "Month",
    Use.DAY: "Day",
    Use.MINUTE: "Minute",
    Use.MERIDIEM: "AM or PM",
    Use.SENSOR: "Which sensor the row is from",
    Use.UNIT: "The row's unit",
    Use.VALIDITY: "Whether the row is valid",
}


class FindingRows(LazyRows):
    """One row for each place that was skipped or needs a look, the rarest reasons first."""

    def __init__(self, sheet: Sheet, logbook: Logbook) -> None:
        self._sheet, self._labels = sheet, logbook.layout.labels
        self._findings = sorted(logbook.findings.entries, key=lambda finding: (finding.skipped, len(finding.rows)))
        self._starts = np.cumsum([0, *(len(finding.rows) for finding in self._findings)])
        super().__init__(int(self._starts[-1]), self._finding_row)

    def place(self, index: int) -> tuple[int, int]:
        return self._find(index)[1:]

    def _find(self, index: int) -> tuple[Finding, int, int]:
        group = int(np.searchsorted(self._starts, index, "right")) - 1
        finding, within = self._findings[group], index - self._starts[group]
        return finding, int(finding.rows[within]), int(finding.columns[within])

    def _finding_row(self, index: int) -> Sequence[Cell]:
        finding, row, column = self._find(index)
        if column == WHOLE:
            content = " · ".join(self._sheet.text(row, at) for at in np.flatnonzero(self._sheet.codes[row])[:4])
        else:
            content = self._labels[column].header if row == WHOLE else self._sheet.text(row, column)
        return [address(row, column), "Skipped" if finding.skipped else "Check", finding.reason, content]


def cell_table(sheet: Sheet) -> Table:
    return Table(
        sheet.source,
        [Column(column_letters(column)) for column in range(sheet.width)],
        LazyRows(sheet.height, lru_cache(100)(sheet.row_texts)),
    )


def column_table(sheet: Sheet, layout: Layout) -> Table:
    def examples(column: int) -> str:
        codes = sheet.codes[layout.rows[:50], column]
        return " · ".join(map(sheet.text_of, codes[codes > 0][:3].tolist()))

    rows = [
        [column_letters(column), label.header, USE_NAMES[use], layout.reasons.get(column, ""), examples(column)]
        for column, (label, use) in enumerate(zip(layout.labels, layout.uses, strict=True))
    ]
    return Table("Columns", [Column(name) for name in ("Column", "Header", "Used as", "Why", "First cells")], rows)


def mark_of(layout: Layout, logbook: Logbook | None, row: int, column: int) -> str:
    """'header', 'skipped', 'check', or nothing for a cell that was simply read."""
    if row in layout.header_rows:
        return "header"
    if layout.uses[column] == Use.SKIP or row < max(layout.header_rows, default=0):
        return "skipped"
    for finding in logbook.findings.entries if logbook else ():
        if finding.covers(row, column):
            return "skipped" if finding.skipped and finding.scope != "cell" else "check"
    return ""
