"""How numbers and times are shown to one reader: zone, units and decimal mark."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from engine.core import clock, units
from engine.core.figures import Cell
from engine.core.units import Number


@dataclass(frozen=True)
class Display:
    zone: str = "UTC"
    us_units: bool = False
    decimal_mark: str = "."

    def unit(self, stored: str) -> str:
        """The symbol shown for a stored unit."""
        return self._unit(stored).removeprefix("Δ")

    def value(self, value: Number, stored: str) -> Number:
        return units.convert(value, stored, self._unit(stored))

    def stored(self, shown: float, stored: str) -> float:
        """The way back, for what the reader types."""
        return units.convert(shown, self._unit(stored), stored)

    def amount(self, value: float, stored: str, decimals: int = 1) -> str:
        return f"{self.number(self.value(float(value), stored), decimals)}\N{NO-BREAK SPACE}{self.unit(stored)}"

    def number(self, value: float, decimals: int | None = None) -> str:
        text = f"{value:.7g}" if decimals is None else f"{value:z.{decimals}f}"
        return text.replace(".", self.decimal_mark)

    def moment(self, utc: float) -> datetime:
        return clock.to_datetime(clock.to_wall(np.array([utc], np.int64), self.zone)[0])

    def day(self, utc: float) -> str:
        return f"{self.moment(utc):%Y-%m-%d}"

    def time(self, utc: float) -> str:
        return self.text(self.moment(utc))

    def text(self, cell: Cell, decimals: int | None = None) -> str:
        """A table cell as it is printed."""
        if isinstance(cell, datetime):
            return f"{cell:%Y-%m-%d %H:%M}"
        if isinstance(cell, float):
            return "" if np.isnan(cell) else self.number(cell, decimals)
        return "" if cell is None else str(cell)

    def _unit(self, stored: str) -> str:
        return units.us_unit(stored) if self.us_units else stored
