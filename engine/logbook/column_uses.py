"""Guessing what each column of a table is for, once its dates and its header are known."""

from itertools import pairwise

import numpy as np

from engine.core.readings import Indices
from engine.logbook import words
from engine.logbook.cells import DATED, NUMERIC, Kind
from engine.logbook.choices import Use
from engine.logbook.findings import UNSAVED_FORMULA
from engine.logbook.headers import Label
from engine.logbook.numeric_times import date_style, serial_scale
from engine.logbook.sheet import Sheet, carry_down, group_rows

ROWS_SAMPLED = 3000
SENSOR_FAMILY = 8


def sample(rows: Indices) -> Indices:
    """The first rows, and others from all over."""
    return np.union1d(rows[: ROWS_SAMPLED // 2], rows[:: max(2 * len(rows) // ROWS_SAMPLED, 1)])


class ColumnGuesser:
    """Fills in `uses` for the columns that have none yet, and `reasons` for those it skips."""

    def __init__(
        self, sheet: Sheet, rows: Indices, labels: list[Label], uses: dict[int, Use], reasons: dict[int, str]
    ) -> None:
        self.sheet, self.all_rows, self.rows = sheet, rows, sample(rows)
        self.headers = [label.header for label in labels]
        self.uses, self.reasons = uses, reasons
        self.filled = (sheet.kinds[rows] != Kind.BLANK).sum(axis=0)
        self.numbers = sheet.holds(NUMERIC, rows).sum(axis=0)
        self.texts = (sheet.kinds[rows] == Kind.TEXT).sum(axis=0)

    def open_columns(self) -> list[int]:
        return [column for column in range(self.sheet.width) if column not in self.uses]

    def having(self, *uses: Use) -> list[int]:
        return [column for column, use in self.uses.items() if use in uses]

    def values(self, column: int) -> np.typing.NDArray[np.float64]:
        return self.sheet.numbers(self.rows[self.sheet.holds(NUMERIC, self.rows, column)], column)

    def share(self, column: int, *kinds: Kind) -> float:
        filled = np.count_nonzero(self.sheet.kinds[self.rows, column])
        return self.sheet.holds(kinds, self.rows, column).sum() / max(filled, 1)

    def claim(self, use: Use, columns: list[int]) -> None:
        if columns and not self.having(use):
            self.uses[columns[0]] = use

    def find_time_parts(self) -> None:
        if self.having(Use.YEAR):
            for use, names in ((Use.MONTH, words.MONTH), (Use.DAY, words.DAY)):
                self.claim(use, [c for c in self.open_columns() if names.make_up(self.headers[c])])
        if self._dates_have_clocks():
            return
        dating = self.having(Use.TIME, Use.YEAR, Use.MONTH, Use.DAY)
        named = [c for c in self.open_columns() if words.CLOCK.make_up(self.headers[c].split("(")[0])]
        beside = [c for c in self.open_columns() if any(abs(c - other) == 1 for other in dating) or not dating]
        # 'Fan on' holds clock times too, but not those of the readings.
        likely = named + [
            c for c in beside if self.headers[c] in words.CLOCK or not self.headers[c] or len(self.headers[c]) < 3
        ]
        clocks = [
            c
            for c in likely + beside
            if self.share(c, Kind.CLOCK) > 0.5 and (c in likely or self.headers[c] not in words.EVENT)
        ]
        self.claim(Use.CLOCK, clocks)
        self.claim(Use.CLOCK, [c for c in named if self.numbers[c] and 0 <= np.median(self.values(c)) <= 2400])
        if self.having(Use.CLOCK):
            self.claim(
                Use.MINUTE, [c for c in self.open_columns() if not clocks and words.MINUTE.make_up(self.headers[c])]
            )
            self.claim(
                Use.MERIDIEM, [c for c in self.open_columns() if self.texts[c] and self._all_in(c, words.MERIDIEM)]
            )

    def _all_in(self, column: int, names: words.Words) -> bool:
        return all(
            names.make_up(self.sheet.text_of(code)) for code in np.unique(self.sheet.codes[self.rows, column]) if code
        )

    def set_aside_other_tables(self) -> None:
        """Tables side by side each start with their own dates."""
        for own in self.having(Use.TIME):
            codes, alike = self.sheet.codes[self.rows[:50]], words.stem(self.headers[own])
            others = [
                c
                for c in self.open_columns()
                if words.stem(self.headers[c]) == alike != "" and self.share(c, *DATED) > 0.5
            ]
            starts = sorted([own, *others])
            for start, stop in pairwise([*starts, self.sheet.width]):
                for column in range(start, stop) if (codes[:, start] != codes[:, own]).any() else ():
                    if column not in self.uses:
                        self.uses[column] = Use.SKIP
                        self.reasons[column] = "it is in a table with other times; mark those as the time to import it"

    def _dates_have_clocks(self) -> bool:
        for column in self.having(Use.TIME):
            written = (self.sheet.vocabulary.dates.get(code) for code in self.sheet.codes[self.rows, column].tolist())
            moments = self.sheet.numbers(self.rows[self.sheet.holds([Kind.MOMENT], self.rows, column)], column)
            if (
                (moments % 86400).any()
                or any(date and date.clock for date in written)
                or (self.values(column) % 1).any()
            ):
                return True
        return False

    def find_sensor_columns(self) -> None:
        """In a file with one row per reading, the columns that say which sensor a row is from."""
        time_parts = self.having(Use.TIME, Use.YEAR, Use.MONTH, Use.DAY, Use.CLOCK, Use.MINUTE, Use.MERIDIEM)
        if time_parts and len(self.all_rows) > 1 and not self.having(Use.SENSOR):
            self._choose_sensor_columns(time_parts)
        if self.having(Use.SENSOR):
            for use, names in ((Use.UNIT, words.UNIT), (Use.VALIDITY, words.VALIDITY)):
                self.claim(use, [c for c in self.open_columns() if names.make_up(self.headers[c])])

    def _choose_sensor_columns(self, time_parts: list[int]) -> None:
        rows, headers = self.all_rows, self.headers
        free = [c for c in self.open_columns() if self.filled[c] and headers[c] not in words.PEOPLE]
        worded = [c for c in free if self.texts[c] > max(self.numbers[c], 0.6 * len(rows))]
        numbered = [c for c in free if c not in worded and words.NUMBERED_SENSOR.make_up(headers[c])]
        if not worded and not numbered:
            return
        codes = {column: self.sheet.identities(rows, column) for column in time_parts}
        codes |= {column: self.sheet.codes[rows, column].astype(np.int64) for column in worded + numbered}
        for column in time_parts + numbered:  # what is written once stands for the rows under it
            codes[column] = carry_down(codes[column], codes[column] == 0)
        varying = [c for c in sorted(worded + numbered) if 1 < len(np.unique(codes[c])) <= max(0.6 * len(rows), 12)]
        named = [c for c in varying if c in numbered or headers[c] in words.SENSOR]

        def repeats(columns: list[int]) -> int:
            return len(rows) - int(group_rows([codes[column] for column in time_parts + columns], len(rows)).max()) - 1

        if not varying or repeats([]) < 0.3 * len(rows):
            has_value = any(words.VALUE.make_up(headers[c]) for c in self.open_columns())
            single = sum(self.numbers[c] > self.texts[c] for c in self.open_columns()) == 1
            keys = [c for c in named if has_value or (single and c in worded and headers[c] in words.PROBE)]
        else:
            keys = named
            for column in varying:
                if column not in keys and repeats([*keys, column]) < 0.8 * repeats(keys):
                    keys = [*keys, column]
        # A store with one row of cables still has that number in its sensors' names.
        self.uses.update(dict.fromkeys(keys + (numbered if set(keys) & set(numbered) else []), Use.SENSOR))

    def settle_the_rest(self) -> None:
        columns = self.open_columns()
        family = sum(
            bool(self.numbers[c]) and self.headers[c] not in words.SUMMARY and bool(self.headers[c]) for c in columns
        )
        air = [c for c in columns if self.headers[c] in words.OUTSIDE or self.headers[c] in words.INSIDE]
        summaries = [c for c in columns if self.headers[c] in words.SUMMARY and c not in air]
        stems = [words.stem(self.headers[c]) for c in columns if self.headers[c] and c not in summaries]
        one_family = family >= SENSOR_FAMILY and max(map(stems.count, set(stems))) >= 0.8 * family
        for column in columns:
            reason = self._reason_to_skip(column)
            if not reason and one_family and column in summaries and words.stem(self.headers[column]) not in stems:
                reason = "it summarises other columns"
            self.uses[column] = Use.SKIP if reason else Use.READING
            if reason and (self.filled[column] or self.headers[column]):
                self.reasons[column] = reason

    def _reason_to_skip(self, column: int) -> str:
        header = self.headers[column]
        if not self.filled[column]:
            return "it is empty"
        if self.numbers[column] < self.filled[column]:
            if self.share(column, Kind.FORMULA) > 0.5:
                return UNSAVED_FORMULA
            if self.share(column, *DATED, Kind.CLOCK) > 0.5:
                return "it holds other dates or times"
            if self.texts[column] > 4 * self.numbers[column] or (
                self.texts[column] > self.numbers[column] and header in words.REMARK
            ):
                return "it holds text, not readings"
            if not self.numbers[column]:
                return "it holds no readings"
        if not header and any(self.headers):
            return "it has no label"
        if header == "#" or words.COUNTER.make_up(header):
            return "it numbers the rows or the device"
        if any(part.make_up(header) for part in (words.YEAR, words.MONTH, words.DAY, words.CLOCK)):
            return "it repeats part of the time"
        if header in words.TIME and (date_style(self.values(column)) or serial_scale(self.values(column))):
            return "it repeats the time"
        return ""
