"""What a report holds. A feature adds its own section, or blocks to an asset's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.figures import LEVELS, Chart, Notice, Table

PDF, WORKBOOK = ".pdf", ".xlsx"


@dataclass
class Section:
    """A block of text is a paragraph. `data` holds long tables, which only the workbook has."""

    title: str
    attention: list[Notice] = field(default_factory=list)
    blocks: list[str | Chart | Table] = field(default_factory=list)
    data: list[Table] = field(default_factory=list)
    of_asset: bool = True


@dataclass(frozen=True)
class Report:
    site: str
    start: int
    end: int
    made: int
    display: Display
    sections: Sequence[Section]
    simulated: bool = False

    @property
    def title(self) -> str:
        return self.site + " (simulated data)" * self.simulated

    @property
    def period(self) -> str:
        return f"{self.display.day(self.start)} to {self.display.day(self.end)}"

    @property
    def attention(self) -> list[tuple[str, Notice]]:
        """Each notice with its section's title, worst first."""
        found = [(section.title, notice) for section in self.sections for notice in section.attention]
        return sorted(found, key=lambda entry: LEVELS.index(entry[1].level))


def format_of(target: Path) -> str:
    if (suffix := target.suffix.lower()) not in (PDF, WORKBOOK):
        raise UserError(
            f"A report is a {PDF} or an {WORKBOOK} file, and '{target.name}' is neither. Change the extension."
        )
    return suffix
