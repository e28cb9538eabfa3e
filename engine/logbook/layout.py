"""Where a sheet's table is, and what each of its columns is for."""

from dataclasses import dataclass

import numpy as np

from engine.core.readings import Indices
from engine.logbook import words
from engine.logbook.cells import DATED, NUMERIC, Kind
from engine.logbook.choices import Choices, Use
from engine.logbook.column_uses import ROWS_SAMPLED, ColumnGuesser, sample
from engine.logbook.headers import Label, find_header, read_labels
from engine.logbook.numeric_times import date_style
from engine.logbook.sheet import Sheet

HEAD_ROWS = 100


@dataclass(frozen=True)
class Layout:
    """`rows` are the non-empty rows under the header. `reasons` say why a column is skipped."""

    header_rows: tuple[int, ...]
    rows: Indices
    labels: list[Label]
    uses: list[Use]
    reasons: dict[int, str]

    def columns(self, use: Use) -> list[int]:
        return [column for column, own in enumerate(self.uses) if own == use]


def find_layout(sheet: Sheet, choices: Choices) -> Layout:
    """Never fails: a sheet that is no logbook gets a layout with no time or no readings."""
    if not sheet.kinds.any():
        return Layout((), np.zeros(0, np.intp), [Label("")] * sheet.width, [Use.SKIP] * sheet.width, {})
    chosen = {column: use for column, use in choices.uses.items() if column < sheet.width}
    dating = [column for column, use in chosen.items() if use in (Use.TIME, Use.YEAR)]
    uses = {dating[0]: chosen[dating[0]]} if dating else _find_date(sheet, skip=list(chosen))
    header_rows = choices.header_rows
    if header_rows is None:
        header_rows = find_header(sheet, _first_reading(sheet, uses), next(iter(uses), 0))
    header_rows = tuple(row for row in header_rows if row < sheet.height)
    rows = np.flatnonzero(sheet.kinds.any(axis=1))
    if header_rows:
        rows = rows[rows > header_rows[-1]]
    labels = read_labels(sheet, header_rows)
    uses |= chosen
    reasons = {column: "you chose to skip it" for column, use in chosen.items() if use == Use.SKIP}
    guesser = ColumnGuesser(sheet, rows, labels, uses, reasons)
    guesser.set_aside_other_tables()
    guesser.find_time_parts()
    guesser.find_sensor_columns()
    guesser.settle_the_rest()
    return Layout(header_rows, rows, labels, [uses[column] for column in range(sheet.width)], reasons)


def _find_date(sheet: Sheet, skip: list[int]) -> dict[int, Use]:
    """The column with the most different dates beside numbers; failing that, one of numbers that are dates."""
    rows = sample(np.arange(sheet.height))
    numeric = sheet.holds(NUMERIC, rows)
    dated = sheet.holds(DATED, rows)
    dated[:, skip] = False
    if (beside_numbers := dated & numeric.any(axis=1, keepdims=True)).any():
        dated = beside_numbers
    distinct = {
        c: len(np.unique(sheet.identities(rows[dated[:, c]], c))) for c in np.flatnonzero(dated.any(axis=0)).tolist()
    }
    best = max(distinct, key=distinct.__getitem__, default=None)
    if best is not None and distinct[best] > 2:
        return {best: Use.TIME}
    first_filled = int(np.argmax(numeric.any(axis=0)))
    for column in np.flatnonzero(numeric.any(axis=0)).tolist():
        head = [sheet.text(row, column) for row in np.flatnonzero(sheet.holds([Kind.TEXT], slice(HEAD_ROWS), column))]
        values = sheet.numbers(rows[numeric[:, column]], column)
        named = any(text in words.TIME for text in head)
        rising = best is None and column == first_filled and len(values) > 2 and (np.diff(values) > 0).all()
        if (
            column not in skip
            and (named or rising)
            and date_style(values)
            and (best is None or len(values) > dated[:, best].sum())
        ):
            return {column: Use.TIME}
        if column not in skip and best is None and any(map(words.YEAR.make_up, head)):
            return {column: Use.YEAR}
    return {} if best is None else {best: Use.TIME}


def _first_reading(sheet: Sheet, uses: dict[int, Use]) -> int:
    """The first row with a date and a number, or the first of the dated rows that lead up to it."""
    if not uses:
        numbers = sheet.holds(NUMERIC, slice(HEAD_ROWS)).any(axis=1)
        return int(np.argmax(numbers)) if numbers.any() else 1
    column = next(iter(uses))
    head = slice(ROWS_SAMPLED)
    dated = sheet.holds(DATED, head, column)
    numbers = sheet.holds(NUMERIC, head)
    if numbers[:, column].sum() > dated.sum():
        dated = numbers[:, column].copy()
    numbers[:, column] = False
    both = dated & numbers.any(axis=1)
    first = int(np.argmax(both if both.any() else dated))
    while first and dated[first - 1]:
        first -= 1
    return first
