"""Reading all of a Modbus device's tags in as few requests as it accepts."""

from typing import NamedTuple

import numpy as np

from engine.core.readings import Indices, Quality
from engine.live.decoding import Decoder, Floats, Qualities, Scaler
from engine.live.devices import Device
from engine.live.modbus.client import Link, Refused
from engine.live.wires import LinkFault

BAD_ADDRESS_OR_COUNT, UNIT_OUT_OF_REACH = (2, 3), (10, 11)
SCANS_BETWEEN_RETRIES = 30


class Scan(NamedTuple):
    """A reading and a quality for each tag. `refusal` says why some were refused."""

    values: Floats
    qualities: Qualities
    response_seconds: float = 0.0
    refusal: str = ""


class _Block(NamedTuple):
    table: str
    address: int
    size: int
    tags: list[int]
    sources: Indices
    targets: Indices


class Scanner:
    """A block that is refused is halved until the bad tags stand alone, and stays split until one of them answers."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._decoder, self._scaler = Decoder(device.tags), Scaler(device.tags)
        self._planned = self._blocks = self._plan()
        self._refused: dict[int, str] = {}
        self._scans = 0

    def scan(self, link: Link) -> Scan:
        """A fault spoils the whole scan: what was read before it may belong to other requests."""
        qualities = np.full(len(self._device.tags), Quality.REFUSED, np.uint8)
        waiting, done = self._blocks[::-1], []
        slowest, refusal, mended = 0.0, "", False
        self._scans += 1
        while waiting:
            block = waiting.pop()
            known = self._refused.get(block.tags[0]) if len(block.tags) == 1 else None
            try:
                if known and self._scans % SCANS_BETWEEN_RETRIES:
                    refusal = known
                else:
                    registers = link.read(self._device, block.table, block.address, block.size)
                    self._decoder.registers[block.targets] = registers[block.sources]
                    qualities[block.tags] = Quality.GOOD
                    slowest, mended = max(slowest, link.response_seconds), mended or bool(known)
            except Refused as refused:
                if refused.code in UNIT_OUT_OF_REACH:
                    raise LinkFault(str(refused)) from None
                if refused.code in BAD_ADDRESS_OR_COUNT and len(block.tags) > 1:
                    half = len(block.tags) // 2
                    waiting += [self._block(block.tags[half:]), self._block(block.tags[:half])]
                    continue
                refusal = str(refused)
                self._refused |= {block.tags[0]: refusal} if refused.code in BAD_ADDRESS_OR_COUNT else {}
            done.append(block)
        self._blocks, self._refused = (self._planned, {}) if mended else (done, self._refused)
        return Scan(*self._scaler.readings(self._decoder.raw(), qualities), slowest, refusal)

    def _plan(self) -> list[_Block]:
        tags, groups = self._device.tags, list[list[int]]()
        end = 0
        for index in sorted(range(len(tags)), key=lambda index: (tags[index].table, tags[index].address)):
            tag, first = tags[index], tags[groups[-1][0]] if groups else None
            reach = tag.address + tag.width
            near = first and first.table == tag.table and tag.address <= end + self._device.widest_gap
            if first and near and max(reach, end) - first.address <= self._device.block_limit:
                groups[-1].append(index)
                end = max(end, reach)
            else:
                groups.append([index])
                end = reach
        return list(map(self._block, groups))

    def _block(self, members: list[int]) -> _Block:
        tags, first = self._device.tags, self._device.tags[members[0]]
        sources = np.array([tags[i].address - first.address + word for i in members for word in range(tags[i].width)])
        targets = np.array([self._decoder.starts[i] + word for i in members for word in range(tags[i].width)])
        return _Block(first.table, first.address, int(sources.max()) + 1, members, sources, targets)
