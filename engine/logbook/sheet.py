"""A grid of cells from any source. Each distinct cell is read once, and the grid holds only its code."""

import math
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property, reduce
from itertools import chain, repeat
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.clock import to_datetime
from engine.core.errors import UserError
from engine.core.readings import Mask
from engine.jobs import Job
from engine.logbook.cells import Kind, read_cell, read_in_bulk
from engine.logbook.dates import WrittenTime

MOST_COLUMNS = 5000
MOST_CELLS = 50_000_000
CELLS_AT_ONCE = 30_000
CELLS_KEPT_AS_WRITTEN = 2000
CELLS_REMEMBERED = 15_000

Area = tuple[tuple[int, int], tuple[int, int]]


class Vocabulary(dict[Any, int]):
    """Gives each cell a code, and keeps what the code means. Code 0 is the empty cell."""

    def __init__(self) -> None:
        super().__init__({"": 0})
        self.kinds = bytearray([Kind.BLANK])
        self.numbers = array("d", [math.nan])
        self.written: dict[int, Any] = {0: ""}
        self.units: dict[int, str] = {}
        self.dates: dict[int, WrittenTime] = {}

    def encode(self, cells: Sequence[Any]) -> NDArray[np.int32]:
        """Times, and numbers once there are very many, get a new code each: equal cells may differ in code."""
        codes = np.fromiter(map(self.get, cells, repeat(-1)), np.int32, len(cells))
        new = np.flatnonzero(codes < 0)
        if len(self.kinds) > CELLS_KEPT_AS_WRITTEN:
            for kind, picks, numbers in read_in_bulk([cells[i] for i in new.tolist()], len(self) >= CELLS_REMEMBERED):
                codes[new[picks]] = len(self.kinds) + np.arange(len(picks))
                self.kinds += bytes([kind]) * len(picks)
                self.numbers.frombytes(numbers.tobytes())
            new = np.flatnonzero(codes < 0)
        codes[new] = [self[cells[i]] for i in new.tolist()]
        return codes

    def __missing__(self, cell: Any) -> int:
        code = len(self.kinds)
        kind, number, detail = read_cell(cell)
        self.kinds.append(kind)
        self.numbers.append(number)
        if isinstance(detail, str):
            self.units[code] = detail
        elif detail:
            self.dates[code] = detail
        # Unrounded numbers have no repeats worth the memory.
        if len(self) < CELLS_REMEMBERED or kind != Kind.COMMA:
            self[cell] = code
            self.written[code] = cell
        return code


@dataclass(frozen=True, eq=False)
class Sheet:
    """`widths` holds the number of fields in each line of a text file."""

    source: str
    codes: NDArray[np.int32]
    vocabulary: Vocabulary
    merged: Sequence[Area] = ()
    counts_from_1904: bool = False
    separator: str = ""
    widths: NDArray[np.int32] | None = None

    @property
    def height(self) -> int:
        return len(self.codes)

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        return np.array(self.vocabulary.kinds, np.uint8)[self.codes]

    @cached_property
    def number_of_code(self) -> NDArray[np.float64]:
        return np.array(self.vocabulary.numbers)

    @cached_property
    def unit_of_code(self) -> tuple[list[str], NDArray[np.uint8]]:
        """The units typed beside numbers, with '' first, and for each code the number of its own."""
        names = ["", *sorted(set(self.vocabulary.units.values()))]
        table = np.zeros(len(self.vocabulary.kinds), np.uint8)
        table[list(self.vocabulary.units)] = [names.index(unit) for unit in self.vocabulary.units.values()]
        return names, table

    def numbers(self, rows: Any, columns: Any) -> NDArray[np.float64]:
        return self.number_of_code[self.codes[rows, columns]]

    def identities(self, rows: Any, column: int) -> NDArray[np.int64]:
        """Small numbers that are equal where the cells are, and 0 where they are blank."""
        codes, numbers = self.codes[rows, column], self.numbers(rows, column)
        unread = np.isnan(numbers)
        ranks = np.unique(np.where(unread, 0, numbers), return_inverse=True)[1]
        return np.where(self.kinds[rows, column] == Kind.BLANK, 0, np.where(unread, 2 * codes, 2 * ranks + 1))

    def holds(self, kinds: Collection[Kind], rows: Any = slice(None), columns: Any = slice(None)) -> Mask:
        found = self.kinds[rows, columns]
        return reduce(or_, (found == int(kind) for kind in kinds))

    def text(self, row: int | np.integer, column: int | np.integer) -> str:
        return self.text_of(int(self.codes[row, column]))

    def text_of(self, code: int) -> str:
        """The cell as it was written, on one line."""
        cell = self.vocabulary.written.get(code, self.vocabulary.numbers[code])
        if isinstance(cell, float) and self.vocabulary.kinds[code] == Kind.MOMENT:
            return str(to_datetime(cell))
        if isinstance(cell, float):
            return f"{cell:.15g}"
        if isinstance(cell, timedelta):
            return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
        return " ".join(str(cell).splitlines()).strip()

    def row_texts(self, row: int) -> list[str]:
        return [self.text_of(code) for code in self.codes[row].tolist()]

    def with_cells(self, cells: Mapping[tuple[int, int], object]) -> "Sheet":
        codes = self.codes.copy()
        for place, cell in cells.items():
            codes[place] = self.vocabulary[cell]
        return replace(self, codes=codes)


def build_sheet(source: str, rows: Iterable[Sequence[object]], job: Job, expected_rows: int = 0) -> Sheet:
    vocabulary = Vocabulary()
    codes = array("i")
    shapes: list[tuple[int, int]] = []
    widths = array("i")
    waiting: list[Sequence[object]] = []
    cells = width = 0

    def encode() -> None:
        check_size(source, len(widths), width)
        job.report(f"Reading {source}", min(len(widths) / expected_rows, 1) if expected_rows else None)
        padded = (row if len(row) == width else [*row, *[""] * (width - len(row))] for row in waiting)
        codes.frombytes(vocabulary.encode(list(chain.from_iterable(padded))).tobytes())
        shapes.append((len(waiting), width))
        waiting.clear()

    for row in rows:
        waiting.append(row)
        widths.append(len(row))
        if len(row) > width:
            width = len(row)
        cells += width + 1
        if cells >= CELLS_AT_ONCE:
            encode()
            cells = 0
    encode()
    flat = np.frombuffer(codes, np.int32)
    if len(flat) < len(widths) * width:  # later rows were wider
        blocks = np.split(flat, np.cumsum([height * own for height, own in shapes]))
        flat = np.concatenate(
            [
                np.pad(block.reshape(shape), ((0, 0), (0, width - shape[1])))
                for block, shape in zip(blocks, shapes, strict=False)
            ]
        )
    grid = flat.reshape(len(widths), width)
    return Sheet(source, grid, vocabulary, widths=np.array(widths, np.int32))


def check_size(source: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise UserError(
            f"{source} spans at least {rows:,} rows and {columns:,} columns; the limits are {MOST_COLUMNS:,} columns "
            f"and {MOST_CELLS:,} cells. Split the file, or delete stray cells far from the table."
        )


def carry_down(values: NDArray[Any], blank: Mask) -> NDArray[Any]:
    """Blank rows take the value above. One that could not be read is never bridged."""
    return values[np.maximum.accumulate(np.where(blank, 0, np.arange(len(values))))]


def group_rows(columns: Sequence[NDArray[np.integer]], count: int) -> NDArray[np.int64]:
    """Number the rows so that those with the same codes in all these columns share a number."""
    groups = np.zeros(count, np.int64)
    for codes in columns:
        groups = np.unique(groups << 32 | codes, return_inverse=True)[1]
    return groups


def column_letters(column: int) -> str:
    higher, last = divmod(column, 26)
    return (column_letters(higher - 1) if higher else "") + chr(ord("A") + last)


def column_number(letters: str) -> int:
    return (column_number(letters[:-1]) + 1) * 26 + ord(letters[-1]) - ord("A") if letters else -1


def address(row: int, column: int) -> str:
    """'C5', or with -1 for one of them 'row 5' or 'column C'."""
    if column < 0:
        return f"row {row + 1}"
    return f"column {column_letters(column)}" if row < 0 else f"{column_letters(column)}{row + 1}"
