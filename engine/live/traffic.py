"""The last bytes sent and received on a connection, for commissioning."""

import time
from collections import deque
from typing import NamedTuple

KEPT = 300


class Packet(NamedTuple):
    time: float
    sent: bool
    data: bytes
    meaning: str


class Traffic:
    def __init__(self) -> None:
        self._packets: deque[Packet] = deque(maxlen=KEPT)

    def add(self, sent: bool, data: bytes, meaning: str = "") -> None:
        self._packets.append(Packet(time.time(), sent, data, meaning))

    def newest_first(self) -> list[Packet]:
        return list(self._packets.copy())[::-1]
