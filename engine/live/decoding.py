"""From registers to readings, for all of a device's tags at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.readings import Indices, Quality
from engine.live.devices import DS18B20, TYPES, Tag

Floats = NDArray[np.float64]
Qualities = NDArray[np.uint8]

# A DS18B20 reads 85 after a dip in its power, and the usual library reads -127 when there is no probe.
RESET_VALUE, ABSENT_VALUE, BELIEVABLE_STEP = 85.0, -127.0, 10.0


def decode(registers: NDArray[Any], kind: str, order: str) -> Floats:
    """One value from each row of registers. A is the most significant byte."""
    words = registers[:, ::-1] if order in ("CDAB", "DCBA") else registers
    as_bytes = np.ascontiguousarray(words, "<u2" if order in ("BADC", "DCBA") and kind != "bool" else ">u2")
    with np.errstate(invalid="ignore"):  # a signalling NaN
        values = as_bytes.view(f">{TYPES[kind]}")[:, 0].astype(float)
    return (values != 0).astype(float) if kind == "bool" else values


class Decoder:
    """Each tag has its own place in `registers`, which the reader fills."""

    def __init__(self, tags: Sequence[Tag]) -> None:
        widths = [tag.width for tag in tags]
        self.starts = np.cumsum([0, *widths])
        self.registers = np.zeros(self.starts[-1], np.uint16)
        groups: dict[tuple[str, str], list[int]] = {}
        for index, tag in enumerate(tags):
            groups.setdefault((tag.type, tag.order), []).append(index)
        self._groups: list[tuple[str, str, Indices, Indices]] = [
            (*key, np.array(members), self.starts[members][:, None] + np.arange(widths[members[0]]))
            for key, members in groups.items()
        ]

    def raw(self) -> Floats:
        raw = np.empty(len(self.starts) - 1)
        for kind, order, members, places in self._groups:
            raw[members] = decode(self.registers[places], kind, order)
        return raw


class Scaler:
    """Raw values to readings. What is not a reading becomes NaN with the reason, and is never clamped."""

    def __init__(self, tags: Sequence[Tag]) -> None:
        self._scale, self._offset = np.array([tag.scale for tag in tags]), np.array([tag.offset for tag in tags])
        self._missing = np.full((max((len(tag.missing) for tag in tags), default=0), len(tags)), np.nan)
        for index, tag in enumerate(tags):
            self._missing[: len(tag.missing), index] = tag.missing
        self._probes = np.array([tag.probe == DS18B20 for tag in tags], bool)
        self._previous = np.full(len(tags), np.nan)

    def readings(self, raw: Floats, qualities: Qualities) -> tuple[Floats, Qualities]:
        with np.errstate(all="ignore"):
            values = raw * self._scale + self._offset
            absent = (raw == self._missing).any(axis=0) | ~(np.abs(values) < 1e30)
            absent |= self._probes & (np.abs(values - ABSENT_VALUE) < 1e-3)
            jumped = (
                self._probes
                & (np.abs(values - RESET_VALUE) < 1e-3)
                & ~(np.abs(self._previous - values) < BELIEVABLE_STEP)
            )
        verdicts = np.where(absent, Quality.SENSOR_FAULT, np.where(jumped, Quality.SUSPECT, Quality.GOOD))
        qualities = np.where(qualities == Quality.GOOD, verdicts, qualities).astype(np.uint8)
        values[qualities != Quality.GOOD] = np.nan
        self._previous = np.where(np.isnan(values), self._previous, values)
        return values, qualities
