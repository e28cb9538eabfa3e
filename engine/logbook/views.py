"""How a logbook was understood, as tables."""

from collections.abc import Sequence
from typing import overload

import numpy as np

from engine.core.figures import Cell, Column, Table
from engine.logbook.findings import WHOLE, Finding
from engine.logbook.logbook import Logbook
from engine.logbook.sheet import Sheet, address


class _FindingRows(Sequence[Sequence[Cell]]):
    """One row for each place, made when it is asked for: a file can have a million."""

    def __init__(self, sheet: Sheet, logbook: Logbook) -> None:
        self._sheet, self._labels = sheet, logbook.layout.labels
        self._findings = sorted(logbook.findings.entries, key=lambda finding: (finding.skipped, len(finding.rows)))
        self._starts = np.cumsum([0, *(len(finding.rows) for finding in self._findings)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    @overload
    def __getitem__(self, index: int) -> Sequence[Cell]: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Sequence[Cell]]: ...
    def __getitem__(self, index: int | slice) -> Sequence[Cell] | Sequence[Sequence[Cell]]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        group = int(np.searchsorted(self._starts, index, "right")) - 1
        return self._row(self._findings[group], index - self._starts[group])

    def _row(self, finding: Finding, index: int) -> Sequence[Cell]:
        row, column = int(finding.rows[index]), int(finding.columns[index])
        if column == WHOLE:
            content = " · ".join([text for text in self._sheet.row_texts(row)[:40] if text][:4])
        else:
            content = self._labels[column].header if row == WHOLE else self._sheet.text(row, column)
        return [address(row, column), "Skipped" if finding.skipped else "Check", finding.reason, content]


def findings_table(sheet: Sheet, logbook: Logbook) -> Table:
    return Table(
        "Skipped", [Column(name) for name in ("Where", "What", "Why", "Content")], _FindingRows(sheet, logbook)
    )
