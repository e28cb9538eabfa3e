"""The user's corrections to what the reader guesses. Whatever is left at its default is guessed."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from engine.core.channels import name_key
from engine.core.wording import counted
from engine.logbook.cells import Kind
from engine.logbook.sheet import Sheet


class Use(StrEnum):
    """What a column of the file is for."""

    READING = "reading"
    SKIP = "skip"
    TIME = "time"
    CLOCK = "clock"
    YEAR = "year"
    MONTH = "month"
    DAY = "day"
    MINUTE = "minute"
    MERIDIEM = "ampm"
    SENSOR = "sensor"
    UNIT = "unit"
    VALIDITY = "validity"


@dataclass(frozen=True)
class ChannelChoice:
    name: str | None = None
    role: str | None = None
    unit: str | None = None
    position: tuple[int | None, int | None, int | None, float | None] | None = None
    skip: bool = False


@dataclass(frozen=True)
class Choices:
    """`header_rows` count from 0. `uses` is keyed by column number, and `channels` by header."""

    header_rows: tuple[int, ...] | None = None
    uses: dict[int, Use] = field(default_factory=dict)
    channels: dict[str, ChannelChoice] = field(default_factory=dict)
    date_order: str = ""
    decimal_mark: str = ""
    zone: str = ""
    night_shift: bool = True
    keep_doubtful_rows: bool = False

    def in_words(self) -> list[str]:
        """Each correction, so that none is applied unannounced."""
        settings = [
            "the header rows" * (self.header_rows is not None),
            f"dates as {self.date_order}" * bool(self.date_order),
            f"the decimal mark '{self.decimal_mark}'" * bool(self.decimal_mark),
            f"the clock in {self.zone}" * bool(self.zone),
            "no night shifts" * (not self.night_shift),
            "doubtful rows kept" * self.keep_doubtful_rows,
        ]
        units = Counter(choice.unit for choice in self.channels.values() if choice.unit)
        skipped = sum(choice.skip for choice in self.channels.values()) + list(self.uses.values()).count(Use.SKIP)
        other = any(c.name or c.role or c.position for c in self.channels.values()) or set(self.uses.values()) - {
            Use.SKIP
        }
        settings += [f"{counted(skipped, 'column')} skipped" * bool(skipped), "names, roles or places" * bool(other)]
        return [*(f"{counted(count, 'channel')} in {unit}" for unit, count in units.items()), *filter(None, settings)]


def shape_of(sheet: Sheet) -> str:
    """The same for files with the same columns in the same order, whatever their length or title."""
    words = sheet.holds([Kind.TEXT], slice(100)).sum(axis=1)
    labels = [name_key(re.sub(r"S/N: ?\d+", "", text)) for text in sheet.row_texts(int(np.argmax(words)))]
    return hashlib.sha256("\n".join(labels).rstrip().encode(errors="replace")).hexdigest()
