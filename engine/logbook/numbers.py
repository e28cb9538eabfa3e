"""The readings of a column, with the decimal mark settled by the column or the sheet."""

from functools import cached_property

import numpy as np

from engine.core.errors import UserError
from engine.core.readings import Indices
from engine.logbook.cells import NUMERIC, Kind
from engine.logbook.findings import UNSAVED_FORMULA, Findings
from engine.logbook.numeric_times import Floats
from engine.logbook.sheet import Sheet, address

COLUMNS_AT_ONCE = 32

_REASONS = {
    Kind.MARK: "marked as no reading",
    Kind.ERROR: "an error from the spreadsheet or the logger",
    Kind.FORMULA: UNSAVED_FORMULA,
    Kind.TEXT: "text instead of a number",
    **dict.fromkeys((Kind.MOMENT, Kind.WRITTEN_DATE, Kind.CLOCK), "a date or time instead of a number"),
}


class NumberReader:
    def __init__(self, sheet: Sheet, rows: Indices, columns: list[int], decimal_mark: str, findings: Findings) -> None:
        self._sheet, self._rows, self._columns = sheet, rows, columns
        self._decimal_mark, self._findings = decimal_mark, findings
        kind_of_code = np.array(sheet.vocabulary.kinds, np.uint8)
        self._number_of_code = np.where(np.isin(kind_of_code, NUMERIC), np.array(sheet.vocabulary.numbers), np.nan)

    def read(self) -> Floats:
        """One row of values per column."""
        values = np.empty((len(self._columns), len(self._rows)))
        for start in range(0, len(self._columns), COLUMNS_AT_ONCE):
            columns = self._columns[start : start + COLUMNS_AT_ONCE]
            codes = self._sheet.codes.take(columns, 1).take(self._rows, 0).T.copy()
            kinds = self._sheet.kinds.take(columns, 1).take(self._rows, 0).T.copy()
            block = values[start : start + len(columns)]
            self._number_of_code.take(codes, out=block)
            for index in np.flatnonzero((kinds > Kind.COMMA).any(axis=1)):
                self._settle(columns[index], kinds[index], block[index])
        return values

    def _settle(self, column: int, kinds: np.typing.NDArray[np.uint8], values: Floats) -> None:
        counts = np.bincount(kinds, minlength=len(Kind))
        for kind, reason in _REASONS.items():
            if counts[kind]:
                self._findings.skip(reason, self._rows[kinds == kind], column)
        for kind, mark in ((Kind.POINT_OR_THOUSANDS, "."), (Kind.COMMA_OR_THOUSANDS, ",")):
            if counts[kind] and self._mark_of(column, counts, mark, self._rows[np.argmax(kinds == kind)]) != mark:
                values[kinds == kind] = np.round(values[kinds == kind] * 1000)

    def _mark_of(self, column: int, counts: Indices, doubtful: str, row: int) -> str:
        if mark := self._decimal_mark or _commoner_mark(counts) or self._sheet_mark:
            return mark
        if doubtful == "." or self._sheet.separator == ",":
            return "."
        raise UserError(
            f"{self._sheet.source}: '{self._sheet.text(row, column)}' in {address(row, column)} could hold a decimal "
            "comma or a thousands separator. Choose the mark under Decimal (in a command, --decimal)."
        )

    @cached_property
    def _sheet_mark(self) -> str:
        kinds = self._sheet.kinds.take(self._rows[:2000], 0)
        return _commoner_mark(np.bincount(kinds.ravel(), minlength=len(Kind)))


def _commoner_mark(counts: Indices) -> str:
    return "" if counts[Kind.POINT] == counts[Kind.COMMA] else "." if counts[Kind.POINT] > counts[Kind.COMMA] else ","
