"""Sensors that print lines of numbers on a serial port."""

import re

import numpy as np

from engine.core.readings import Quality
from engine.live.decoding import Scaler
from engine.live.devices import Device
from engine.live.scanning import Scan

LONGEST_LINE = 4096

_FIELD = re.compile(r"(?:[A-Za-z_]\w*[=:])?([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)(?:°?[CF]|%)?")


class LineSplitter:
    """Only whole lines come out. The first is dropped, since the port was opened somewhere in the middle of it."""

    def __init__(self) -> None:
        self._unfinished = b""
        self._spoilt = True

    def feed(self, data: bytes) -> list[bytes]:
        *lines, self._unfinished = re.split(rb"[\r\n]", self._unfinished + data)
        if lines and self._spoilt:
            lines, self._spoilt = lines[1:], False
        if len(self._unfinished) > LONGEST_LINE:
            self._unfinished, self._spoilt = b"", True
        return [line for line in lines if line.strip() and len(line) <= LONGEST_LINE]


def fields_of(line: bytes, decimal_comma: bool) -> list[float]:
    """Each field's number, or NaN. A field may be labelled, as in T1=23.7."""
    text = re.sub(r"(?<=[=:]) +| +(?=[=°%])", "", line.decode("latin-1").replace("Â°", "°").strip(" "))
    text = text.replace(",", ".") if decimal_comma else text
    found = map(_FIELD.fullmatch, re.split(r" *[,;\t] *| +", text))
    return [float(field[1]) if field else np.nan for field in found]


class LineReader:
    def __init__(self, device: Device) -> None:
        self._device, self._scaler = device, Scaler(device.tags)
        self._fields = np.array([tag.address for tag in device.tags])

    def scan(self, line: bytes) -> Scan | None:
        """None for a line that is too short or has no numbers, such as a greeting: its fields could be any tag's."""
        fields = np.array(fields_of(line, self._device.decimal_comma))
        if len(fields) <= self._fields.max() or np.isnan(fields[self._fields]).all():
            return None
        return Scan(*self._scaler.readings(fields[self._fields], np.full(len(self._fields), Quality.GOOD, np.uint8)))
