"""Finding the header above a table, and making one label for each column out of its rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.core import units
from engine.core.errors import UserError
from engine.logbook.cells import NUMERIC, Kind
from engine.logbook.sheet import Sheet

MOST_HEADER_ROWS = 4

# Campbell loggers say under each name how it was sampled.
_SAMPLING = {"smp", "avg", "min", "max", "tot", "std", "wvc"}


class Label(NamedTuple):
    """`header` names the column. `unit` comes from a row of units, and `hint` from rows above the name."""

    header: str
    unit: str = ""
    hint: str = ""
    from_title: bool = False


def parse_header_rows(text: str) -> tuple[int, ...]:
    """'3', '3-4', or '0' or 'none'. People count rows from 1."""
    if text.strip().lower() in ("0", "none"):
        return ()
    found = re.fullmatch(r"(\d{1,6})(?: ?[-–,] ?(\d{1,6}))?", text.strip())
    rows = range(int(found[1]) - 1, int(found[2] or found[1])) if found else range(0)
    if not 0 < len(rows) <= 2 * MOST_HEADER_ROWS or rows[0] < 0:
        raise UserError(f"'{text}' does not name header rows. Write 3 for one row, 3-4 for two, or 0 for none.")
    return tuple(rows)


def header_rows_text(rows: Sequence[int]) -> str:
    return "-".join(str(row + 1) for row in sorted({*rows[:1], *rows[-1:]})) or "none"


def find_header(sheet: Sheet, first_row: int, time_column: int) -> tuple[int, ...]:
    """The rows of labels nearest above the first reading."""
    filled = sheet.kinds[:first_row] != Kind.BLANK
    rows: list[int] = []
    for row in np.flatnonzero(filled.any(axis=1))[::-1][:200].tolist():
        # An empty row ends the header, unless the time column's label is still to come.
        apart = rows and row < rows[0] - 1 and (filled[rows, time_column].any() or not filled[row, time_column])
        if apart or len(rows) == MOST_HEADER_ROWS:
            break
        if not rows and _is_body_row(sheet, row, time_column):
            continue
        if filled[row].sum() > 1 or _labels_part_of(sheet, row, time_column):
            rows.insert(0, row)
        elif rows:
            break
    return tuple(rows)


def _is_body_row(sheet: Sheet, row: int, time_column: int) -> bool:
    """A row of numbers with no usable time, under a header that already names its columns."""
    filled = sheet.kinds[row] != Kind.BLANK
    if sheet.holds(NUMERIC, row).sum() < 0.5 * filled.sum():
        return False
    named = sheet.holds([Kind.TEXT], slice(max(row - 200, 0), row))
    return bool((named[:, time_column] & (named[:, filled].mean(axis=1) >= 0.9)).any())


def _labels_part_of(sheet: Sheet, row: int, time_column: int) -> bool:
    """Whether a row's only cell labels some columns, rather than being a title or a remark."""
    column = int(np.argmax(sheet.kinds[row] != Kind.BLANK))
    if column == time_column:
        return bool(sheet.kinds[row + 1 : row + 2].any() and not sheet.kinds[row + 1, column])
    return bool(sheet.kinds[row + 1 : row + 50, :column].any())


def read_labels(sheet: Sheet, rows: Sequence[int]) -> list[Label]:
    """Upper rows join the name only while it is missing or is shared with another column."""
    tiers: list[int] = []
    unit_row = [""] * sheet.width
    for row in rows:
        texts = sheet.row_texts(row)
        if tiers and _lists_units(texts):
            unit_row = [_unit_in(text) for text in texts]
        elif not (tiers and _share(texts, lambda text: text.lower() in _SAMPLING) == 1 and any(unit_row)):
            tiers.append(row)
    names = sheet.row_texts(tiers.pop()) if tiers else [""] * sheet.width
    hints = [""] * sheet.width
    has_data = np.count_nonzero(sheet.kinds[max(rows, default=0) + 1 :][:1000], axis=0)
    for row in reversed(tiers):
        upper = _spread(sheet, row, names)
        repeated = max(Counter(filter(None, names)).values(), default=1) > 1
        if repeated or any(
            own and used and not name for own, name, used in zip(sheet.row_texts(row), names, has_data, strict=True)
        ):
            names = [f"{group} {name}".strip() for group, name in zip(upper, names, strict=True)]
        else:
            hints = [f"{group} {hint}".strip() for group, hint in zip(upper, hints, strict=True)]
    title = " ".join(text for row in range(rows[0] if rows else 0)[-5:] for text in sheet.row_texts(row))
    if re.search(r"[°º]F|℉|[Ff]ahrenheit|[Dd]eg ?F", title) and not re.search(r"[°º]C|℃|[Cc]elsius", title):
        return [
            Label(name, unit, hint or "(°F)", not hint) for name, unit, hint in zip(names, unit_row, hints, strict=True)
        ]
    return list(map(Label, names, unit_row, hints))


def _share(texts: Sequence[str], test: Callable[[str], bool]) -> float:
    filled = [text for text in texts if text]
    return sum(map(test, filled)) / max(len(filled), 1)


def _lists_units(texts: Sequence[str]) -> bool:
    def is_unit(text: str) -> bool:
        return bool(units.known_unit(text) or re.fullmatch(r"-|[\[(].*[\])]|TS|RN|[Uu]nits?", text))

    return _share(texts, is_unit) >= 0.5 and not any(
        re.fullmatch(r"\W*out\W*|[AB]", text, re.IGNORECASE) for text in texts
    )


def _unit_in(text: str) -> str:
    return units.known_unit(text) or text.strip("[]()-")


def _spread(sheet: Sheet, row: int, below: Sequence[str]) -> list[str]:
    """Each label of a row over the columns it heads: its merged range, or else the labelled columns to its right."""
    texts = sheet.row_texts(row)
    merged = [(left, right) for (top, left), (_, right) in sheet.merged if top == row and left < min(right, len(texts))]
    for left, right in merged:
        texts[left : right + 1] = [texts[left]] * len(texts[left : right + 1])
    if not merged:
        for column in range(1, len(texts)):
            if not texts[column] and below[column] and below[column - 1]:
                texts[column] = texts[column - 1]
    return texts
