"""Modbus devices written from the specification, without pymodbus, that misbehave on request."""

import os
import select
import socket
import struct
import threading
import time
from collections import deque
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

import pytest

from engine.live.devices import RTU, TCP, Device

PATIENT, HASTY = 5.0, 0.1  # timeouts for a reply that will come, and for one that will not
RESET, HANG_UP = "reset", "hang up"


class Request(NamedTuple):
    unit: int
    function: int
    address: int
    count: int
    frame: bytes
    time: float


def with_crc(data):
    crc = 0xFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return data + crc.to_bytes(2, "little")


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


class Terminal:
    """The far end of a serial port. `path` keeps its name when the adapter is plugged in again."""

    def __init__(self, path):
        if not hasattr(os, "openpty"):
            pytest.skip("there are no pseudo-terminals here")
        import tty

        self.path = path
        self._far, self._near = os.openpty()
        tty.setraw(self._near)
        path.symlink_to(os.ttyname(self._near))

    def fileno(self):
        return self._far

    def recv(self, size):
        return os.read(self._far, size)

    def sendall(self, data):
        os.write(self._far, data)

    def close(self):
        if self.path.is_symlink():
            self.path.unlink()
            os.close(self._far)
            os.close(self._near)


class FakeDevice:
    """Holding register n holds 1000 + n, input register n holds 2000 + n, and every third bit is set.

    Each entry of `script` deals with one request: it takes the request and the right reply, and gives what to send.
    """

    def __init__(self, transport, folder):
        self.transport, self.port, self.connections = transport, 0, 0
        self.requests, self.script = [], deque()
        self.holding, self.unmapped, self.dead_units, self.limit = {}, set(), set(), 125
        self._path = folder / "port"
        self.start()

    def start(self):
        self.peers, self._listener, self._stopping = [], None, threading.Event()
        if self.transport == RTU:
            self.peers.append(Terminal(self._path))
        else:
            self._listener = socket.create_server(("127.0.0.1", self.port))
            self.port = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self):
        self._stopping.set()
        self._thread.join()
        for end in filter(None, [self._listener, *self.peers]):
            end.close()

    def device(self, *tags, **settings):
        place = {"serial_port": str(self._path)} if self.transport == RTU else {"host": "127.0.0.1", "port": self.port}
        return Device("Fake", self.transport, tags=tags, **{"timeout": PATIENT, "baud": 115200} | place | settings)

    def asked(self):
        """The offset and count of each request since the last call."""
        requests, self.requests = self.requests, []
        return [(request.address, request.count) for request in requests]

    def framed(self, request, pdu, unit=None):
        body = bytes([unit or request.unit]) + pdu
        return request.frame[:4] + struct.pack(">H", len(body)) + body if self.transport == TCP else with_crc(body)

    def reply(self, request):
        function, places = request.function, range(request.address, request.address + request.count)
        if request.count > self.limit or self.unmapped.intersection(places):
            return self.framed(request, bytes([function | 0x80, 3 if request.count > self.limit else 2]))
        if function < 3:
            data = sum((n % 3 == 0) << i for i, n in enumerate(places)).to_bytes((request.count + 7) // 8, "little")
        else:
            words = [self.holding.get(n, 1000 + n) if function == 3 else 2000 + n for n in places]
            data = struct.pack(f">{len(words)}H", *words)
        return self.framed(request, bytes([function, len(data)]) + data)

    def _serve(self):
        while not self._stopping.is_set():
            for end in select.select([*self.peers, *filter(None, [self._listener])], [], [], 0.01)[0]:
                if end is self._listener:
                    self.peers.append(end.accept()[0])
                    self.peers[-1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self.connections += 1
                    continue
                with suppress(ConnectionError):
                    if self._answer(end):
                        continue
                end.close()
                self.peers.remove(end)

    def _answer(self, peer):
        frame, size = b"", 12 if self.transport == TCP else 8
        while len(frame) < size:
            if not (data := peer.recv(size - len(frame))):
                return False
            frame += data
        assert self.transport == TCP or with_crc(frame[:6]) == frame
        fields = struct.unpack(">BBHH", frame[6:] if self.transport == TCP else frame[:6])
        self.requests.append(request := Request(*fields, frame, time.monotonic()))
        if request.unit in self.dead_units:
            return True
        reply = self.reply(request)
        for index, piece in enumerate(self.script.popleft()(request, reply) if self.script else [reply]):
            if piece is RESET:
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            if piece is RESET or piece is HANG_UP:
                return False
            time.sleep(0.005 * bool(index))
            peer.sendall(piece)
        return True


@contextmanager
def running(poller):
    try:
        yield poller
    finally:
        poller.ask_to_stop()
        poller.join(20)


def faked(transport, folder):
    return closing(FakeDevice(transport, folder))
