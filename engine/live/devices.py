"""What a device and its tags are."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property

from engine.core.errors import UserError

TCP, RTU, RTU_OVER_TCP, LINES = "tcp", "rtu", "rtu-tcp", "lines"
TRANSPORTS = {
    TCP: "Modbus TCP",
    RTU: "Modbus RTU on a serial port",
    RTU_OVER_TCP: "Modbus RTU over TCP",
    LINES: "Lines of text on a serial port",
}
FUNCTIONS = {"coil": 1, "discrete": 2, "holding": 3, "input": 4}
# Each type's NumPy code. A bit is kept in a register of its own.
TYPES = {"int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4", "float32": "f4"}
TYPES |= {"int64": "i8", "uint64": "u8", "float64": "f8", "bool": "u2"}
ORDERS = ("ABCD", "CDAB", "BADC", "DCBA")
DS18B20 = "DS18B20"
MOST_REGISTERS, MOST_TAGS = 125, 20_000


@dataclass(frozen=True)
class Tag:
    """`address` is the offset on the wire or, for lines of text, the field counted from 0. `missing` are raw values."""

    name: str
    table: str = "holding"
    address: int = 0
    type: str = "int16"
    order: str = "ABCD"
    scale: float = 1.0
    offset: float = 0.0
    unit: str = ""
    missing: tuple[float, ...] = ()
    probe: str = ""
    channel_id: int | None = None

    @property
    def width(self) -> int:
        """In registers."""
        return int(TYPES[self.type][1]) // 2


@dataclass(frozen=True)
class Device:
    """Times are in seconds. `silence` is kept after a timeout, and is never shorter than the timeout itself."""

    name: str
    transport: str = TCP
    host: str = ""
    port: int = 502
    serial_port: str = ""
    baud: int = 9600
    parity: str = "N"
    stop_bits: int = 1
    unit: int = 1
    timeout: float = 1.0
    pause: float = 0.0
    silence: float = 0.0
    block_limit: int = MOST_REGISTERS
    widest_gap: int = 0
    echo: bool = False
    lets_go: bool = False
    decimal_comma: bool = False
    references: bool = False
    poll_seconds: float = 5.0
    store_seconds: int = 600
    simulated: bool = False
    tags: tuple[Tag, ...] = ()
    id: int = 0

    @cached_property
    def channel_ids(self) -> frozenset[int | None]:
        return frozenset(tag.channel_id for tag in self.tags)

    @property
    def is_serial(self) -> bool:
        return self.transport in (RTU, LINES)

    @property
    def endpoint(self) -> str:
        """Devices with the same endpoint share one connection."""
        if self.is_serial:
            return self.serial_port.upper() if sys.platform == "win32" else self.serial_port
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host.lower()}:{self.port}"

    @property
    def line_settings(self) -> tuple[object, ...]:
        """What devices on one endpoint must agree on."""
        return self.transport, *((self.baud, self.parity, self.stop_bits) if self.is_serial else ())

    def check(self) -> None:
        if self.is_serial and (not self.serial_port or "://" in self.serial_port):
            raise UserError(f"'{self.serial_port}' is not a serial port. Choose one such as COM3.")
        with_port = self.host.count(":") == 1  # an IPv6 address has at least two
        if not self.is_serial and (with_port or not re.fullmatch(r"[0-9A-Za-z_.:%-]{1,253}", self.host)):
            raise UserError(f"'{self.host}' is not an address. Enter the device's IP address or name, without a port.")
        problems = {
            "the port is from 1 to 65535": not 0 < self.port < 65536,
            "the unit id is from 1 to 247 (0 is a broadcast, which nothing answers)": self.transport != TCP
            and not 0 < self.unit < 248,
            "the unit id is from 0 to 255": not 0 <= self.unit < 256,
            "the baud rate is from 50 to 4,000,000": not 50 <= self.baud <= 4_000_000,
            "the timeout is from 0.02 to 60 s": not 0.02 <= self.timeout <= 60,
            "a pause or silence is from 0 to 60 s": not (0 <= self.pause <= 60 and 0 <= self.silence <= 60),
            "a block holds 4 to 125 registers": not 4 <= self.block_limit <= MOST_REGISTERS,
            "polls are 0.1 s or more apart": not self.poll_seconds >= 0.1,
            "readings are stored at most once a second, and no more often than they are polled": self.store_seconds
            < max(self.poll_seconds, 1),
            "the kind of connection is not known to this version": self.transport not in TRANSPORTS,
        }
        for rule, broken in problems.items():
            if broken:
                raise UserError(f"{self.name}: {rule}.")
