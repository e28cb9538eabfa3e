"""Reading registers. pymodbus builds and decodes the frames; the connection, its timing and its recovery are ours.

Its own clients hide why a connection failed, and accept short and late replies.
"""

import logging
import threading
import time
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from pymodbus.exceptions import ModbusException
from pymodbus.framer.base import FramerRTU, FramerSocket
from pymodbus.pdu import ModbusPdu, data_message

from engine.core.errors import UserError
from engine.live.devices import FUNCTIONS, MOST_REGISTERS, TCP, Device
from engine.live.traffic import Traffic
from engine.live.wires import LinkFault, Wire, open_wire

Registers = NDArray[np.uint16]

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)

MOST_BITS = 2000
SHORTEST_REPLY = 5  # bytes; fewer after a reply are noise from the line

_REQUESTS = {
    "coil": data_message.PDUreadCoils,
    "discrete": data_message.PDUreadDiscreteInputs,
    "holding": data_message.PDUreadHoldingRegisters,
    "input": data_message.PDUreadInputRegisters,
}
_REFUSALS = {
    1: "it does not have that table",
    2: "it has no such address",
    3: "it does not accept that many registers",
    4: "it reports an internal failure",
    6: "it is busy",
    10: "the gateway has no route to that unit id",
    11: "the gateway gets no answer from that unit id",
}


class Refused(UserError):
    """The device answered with an exception code. The connection is sound."""

    def __init__(self, code: int, table: str, address: int) -> None:
        reason = _REFUSALS.get(code, "it gave an unknown reason")
        super().__init__(f"The device refused {table} offset {address}: {reason} (exception {code}).")
        self.code = code


class Link:
    """One connection, shared by every unit id behind it. Hold `turn` for each exchange or series of them."""

    def __init__(self, stopping: threading.Event | None = None) -> None:
        self.turn = threading.RLock()
        self.traffic = Traffic()
        self.response_seconds = 0.0
        self._stopping = stopping or threading.Event()
        self._wire: Wire | None = None
        self._quiet_until = 0.0
        self._doubtful = False
        self._transaction = 0
        self._framers = FramerSocket(False, None), FramerRTU(False, None)

    def read(self, device: Device, table: str, address: int, count: int) -> Registers:
        """Bits come back as one register each. There are no retries: a retry can be answered by the first reply."""
        most = MOST_BITS if FUNCTIONS[table] < 3 else MOST_REGISTERS
        if not (0 < count <= most and 0 <= address <= 65536 - count):
            raise UserError(f"{count} from offset {address} cannot be read. Ask for 1 to {most}, at offsets to 65535.")
        with self.turn:
            if (wait := self._quiet_until - time.monotonic()) > 0:
                self._stopping.wait(wait)
            if self._stopping.is_set():
                raise LinkFault("The connection was closed.")
            wire = self._sound_wire(device)
            try:
                return self._exchange(wire, device, table, address, count)
            except LinkFault as fault:
                # A reply may still be on its way. Let it go by, or it would answer the next request.
                self.traffic.add(False, b"", str(fault))
                self.close()
                self._doubtful = True
                self._quiet_until = time.monotonic() + max(device.timeout, device.silence)
                raise

    def close(self) -> None:
        with self.turn:
            if self._wire:
                self._wire.close()
                self._wire = None

    def _sound_wire(self, device: Device) -> Wire:
        """Many devices drop an idle connection, which is no fault."""
        if self._wire and not device.is_serial:
            try:
                if stray := self._wire.receive(0):
                    self.traffic.add(False, stray, "Unasked for; reconnecting")
                    self._doubtful = True
                    self.close()
            except LinkFault:
                self.close()
        if self._wire is None:
            self._wire = open_wire(device)
        return self._wire

    def _exchange(self, wire: Wire, device: Device, table: str, address: int, count: int) -> Registers:
        numbered = device.transport == TCP
        self._transaction = self._transaction % 65000 + 1 if numbered else 0
        request = _REQUESTS[table](True, device.unit, address=address, count=count, transaction_id=self._transaction)
        frame = self._framers[not numbered].buildFrame(request)
        if device.is_serial and (stray := wire.receive(0)):
            self.traffic.add(False, stray, "Unasked for; ignored")
        self.traffic.add(
            True, frame, f"Unit {device.unit}, function {FUNCTIONS[table]}, offset {address}, count {count}"
        )
        start = time.monotonic()
        wire.send(frame)
        # At 9600 baud a full block takes a quarter of a second to arrive, which is not the device's delay.
        on_the_line = 11 * (13 + 2 * count) / device.baud if device.is_serial else 0
        reply, rest = self._await_reply(wire, device, frame, start + device.timeout + on_the_line)
        self.response_seconds = time.monotonic() - start
        if not reply.transaction_id and _another_reply(wire, rest, device.timeout / 2 if self._doubtful else 0):
            raise LinkFault("Two replies came for one request: an earlier one was late. Raise the timeout.")
        self._doubtful = False
        self._quiet_until = time.monotonic() + max(device.pause, 38.5 / device.baud if device.is_serial else 0)
        return _contents(reply, table, address, count)

    def _await_reply(self, wire: Wire, device: Device, frame: bytes, deadline: float) -> tuple[ModbusPdu, bytes]:
        """The reply, and whatever came with it after its end."""
        received, used = b"", len(frame) * device.echo
        while (left := deadline - time.monotonic()) > 0 and not self._stopping.is_set() and len(received) < 2048:
            received += wire.receive(min(left, 0.25))
            if device.echo and not frame.startswith(received[: len(frame)]):
                used = 0  # there was no echo after all
            try:
                length, reply = self._framers[device.transport != TCP].handleFrame(
                    received[used:], device.unit, self._transaction
                )
            except ModbusException:
                break
            if reply:
                taken = received[used : used + length]
                # An echo can pass for a reply, and pymodbus makes up a refusal for a frame that it cannot decode.
                if (taken == frame and not used) or (reply.isError() and reply.to_bytes() not in taken):
                    break
                self.traffic.add(False, received)
                return reply, received[used + length :]
            used += length
        if received:
            self.traffic.add(False, received, "Not understood")
        raise LinkFault(_diagnosis(device, frame, received))


def _another_reply(wire: Wire, received: bytes, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    with suppress(LinkFault):  # some devices hang up after each reply
        while len(received) < SHORTEST_REPLY and (left := deadline - time.monotonic()) > 0:
            received += wire.receive(left)
    return len(received) >= SHORTEST_REPLY


def _diagnosis(device: Device, sent: bytes, received: bytes) -> str:
    if received.startswith(sent) and not device.echo:
        return "The adapter hands each request back. Switch on 'Adapter echoes' for this device."
    suspects = (
        "the baud rate, parity and wiring" if device.is_serial else "whether it speaks Modbus TCP or RTU over TCP"
    )
    if received.removeprefix(sent):
        return f"The reply could not be understood. Check {suspects}."
    return f"No reply within {device.timeout:g} s. Check the unit id ({device.unit}), the timeout, and {suspects}."


def _contents(reply: ModbusPdu, table: str, address: int, count: int) -> Registers:
    if reply.function_code & 0x7F != FUNCTIONS[table]:
        raise LinkFault("The reply was to another function than the one asked for, and was discarded.")
    if reply.isError():
        raise Refused(int(getattr(reply, "exception_code", 0)), table, address)
    values, expected = (reply.bits, -(-count // 8) * 8) if FUNCTIONS[table] < 3 else (reply.registers, count)
    if len(values) != expected:
        raise LinkFault(
            f"The reply held {len(values)} values instead of {count}, and was discarded. Try smaller blocks."
        )
    return np.array(values[:count], np.uint16)
