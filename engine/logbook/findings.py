"""What was left out of a logbook, or needs a look, and where."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.core.errors import UserError
from engine.core.readings import Indices
from engine.core.wording import counted, listed
from engine.logbook.sheet import MOST_COLUMNS, address

WHOLE = -1
MISFIT_UNIT = "its unit does not fit its channel"
UNSAVED_FORMULA = "formula with no stored result; open the file in Excel and save it"


class NotALogbook(UserError):
    """A sheet of notes, say. Unlike a logbook with a problem, it can be passed over in a workbook that has others."""


@dataclass(frozen=True)
class Finding:
    """One reason, and every place it applies to. A row or a column of `WHOLE` means the whole column or row."""

    reason: str
    rows: Indices
    columns: Indices
    skipped: bool

    @property
    def scope(self) -> str:
        return "row" if self.columns[0] == WHOLE else "column" if self.rows[0] == WHOLE else "cell"

    def covers(self, row: int, column: int) -> bool:
        place = _key(WHOLE if self.scope == "column" else row, WHOLE if self.scope == "row" else column)
        return bool(self._keys[min(np.searchsorted(self._keys, place), len(self._keys) - 1)] == place)

    @cached_property
    def _keys(self) -> Indices:
        return np.sort(_key(self.rows, self.columns))

    def addresses(self, most: int | None = None) -> list[str]:
        return list(map(address, self.rows[:most].tolist(), self.columns[:most].tolist()))

    def __str__(self) -> str:
        count = len(self.rows)
        places = [place.removeprefix(f"{self.scope} ") for place in self.addresses(5)]
        where = listed(places + [""] * (count - len(places)), 5)
        return f"{'Skipped' if self.skipped else 'Check'} {counted(count, self.scope)} ({where}): {self.reason}"


def _key(row: Any, column: Any) -> Any:
    return row * (MOST_COLUMNS + 1) + column


@dataclass
class Findings:
    entries: list[Finding] = field(default_factory=list)

    def skip(self, reason: str, rows: ArrayLike = WHOLE, columns: ArrayLike = WHOLE) -> None:
        self._add(reason, rows, columns, skipped=True)

    def note(self, reason: str, rows: ArrayLike = WHOLE, columns: ArrayLike = WHOLE) -> None:
        self._add(reason, rows, columns, skipped=False)

    def skipped(self, scope: str) -> int:
        return sum(len(entry.rows) for entry in self.entries if entry.skipped and entry.scope == scope)

    def _add(self, reason: str, rows: ArrayLike, columns: ArrayLike, skipped: bool) -> None:
        at = np.broadcast_arrays(np.array(rows, np.intp, ndmin=1), np.array(columns, np.intp, ndmin=1))
        if not at[0].size:
            return
        new = Finding(reason, at[0], at[1], skipped)
        for index, old in enumerate(self.entries):
            if (old.reason, old.scope) == (reason, new.scope):
                self.entries[index] = Finding(
                    reason, np.r_[old.rows, new.rows], np.r_[old.columns, new.columns], skipped
                )
                return
        self.entries.append(new)
