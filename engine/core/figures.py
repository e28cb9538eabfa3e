"""Plain descriptions of charts and tables. The window, the PDF and the workbook all draw these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

Numbers = NDArray[Any]
Cell = str | float | int | datetime | None
Level = Literal["alarm", "warning", "note"]

LEVELS: tuple[Level, ...] = ("alarm", "warning", "note")

# After Okabe and Ito's colours, which stay apart for colour-blind readers.
SERIES_COLOURS = ("#1683CC", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C6D31", "#7570B3")
NEUTRAL = "#8A939C"
LEVEL_WORDS: dict[Level, str] = {"alarm": "Act", "warning": "Check", "note": "Note"}
LEVEL_COLOURS: dict[Level, str] = {"alarm": "#D63A2F", "warning": "#C27C00", "note": "#4A86B8"}


@dataclass(frozen=True)
class Series:
    """A line, a band from `low` to `high`, or both. `x` is sorted; NaN in the others is a gap."""

    name: str
    x: Numbers
    y: Numbers | None = None
    low: Numbers | None = None
    high: Numbers | None = None
    colour: str = SERIES_COLOURS[0]
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    """With a `zone`, x holds UTC seconds and is shown in that zone. Dashed series stay out of the legend."""

    title: str
    y_label: str
    series: Sequence[Series]
    zone: str | None = None
    x_label: str = ""
    limit: float | None = None


@dataclass(frozen=True)
class HeatMap:
    """`values` is [time, name], in equal slices of time from `start` to `end` (UTC). `ticks` label some names.

    `levels` are the values at the two ends of the colour bar.
    """

    label: str
    zone: str
    start: float
    end: float
    names: Sequence[str]
    ticks: Sequence[tuple[float, str]]
    values: Numbers
    levels: tuple[float, float]


class Column(NamedTuple):
    name: str
    unit: str = ""
    decimals: int | None = None

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit and self.unit not in self.name else self.name

    @property
    def two_lines(self) -> str:
        """The heading of a column of numbers, broken near its middle so that the column stays narrow."""
        text = self.heading
        spaces = [at for at, character in enumerate(text) if character == " "]
        if self.decimals is None or len(text) < 10 or not spaces:
            return text
        at = min(spaces, key=lambda at: abs(at - len(text) / 2))
        return f"{text[:at]}\n{text[at + 1 :]}"


@dataclass(frozen=True)
class Table:
    """Times in a table are naive and on the plant's clock."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]


class LazyRows(Sequence[Sequence[Cell]]):
    """Rows that are made when they are looked at: a table can have a million."""

    def __init__(self, count: int, row: Callable[[int], Sequence[Cell]]) -> None:
        self._rows, self._row = range(count), row

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._rows[index]
        return self._row(chosen) if isinstance(chosen, int) else list(map(self._row, chosen))


class Notice(NamedTuple):
    """Something that needs attention."""

    level: Level
    text: str
