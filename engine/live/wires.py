"""Sockets and serial ports as plain streams of bytes, with their failures in plain words."""

import errno
import socket
import sys
import time
from contextlib import suppress
from typing import Protocol

from engine.core.channels import natural_order
from engine.core.errors import UserError
from engine.live.devices import Device

if sys.platform == "win32":
    _SERIAL_ERRORS: tuple[type[Exception], ...] = OSError, ValueError
else:
    import termios

    _SERIAL_ERRORS: tuple[type[Exception], ...] = OSError, ValueError, termios.error


class LinkFault(UserError):
    """The exchange failed, and the connection can no longer be trusted."""


class Unreachable(LinkFault):
    """The connection could not even be opened."""


class Wire(Protocol):
    def send(self, data: bytes) -> None: ...

    def receive(self, seconds: float) -> bytes:
        """Whatever comes within that time; empty if nothing does."""

    def close(self) -> None: ...


def open_wire(device: Device) -> Wire:
    return _SerialWire(device) if device.is_serial else _SocketWire(device)


def serial_ports() -> list[str]:
    from serial.tools import list_ports

    return sorted((port.device for port in list_ports.comports()), key=natural_order)


class _SocketWire:
    def __init__(self, device: Device) -> None:
        try:
            self._socket = socket.create_connection((device.host, device.port), device.timeout)
        except ConnectionRefusedError:
            raise Unreachable(
                f"{device.endpoint} refused the connection. Check the port, that Modbus is switched on, and that no "
                "other program holds the device's only connection."
            ) from None
        except (socket.gaierror, UnicodeError):
            raise Unreachable(f"The name {device.host} is not known on this network. Use the IP address.") from None
        except OSError:
            raise Unreachable(
                f"Nothing answers at {device.endpoint}. Check the cable, the address, and that this computer is on the "
                "same network."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lost = LinkFault("The device closed the connection. It may have restarted, or another program took it.")

    def send(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except OSError:
            raise self._lost from None

    def receive(self, seconds: float) -> bytes:
        try:
            self._socket.settimeout(max(seconds, 0))
            data = self._socket.recv(4096)
        except (TimeoutError, BlockingIOError):
            return b""
        except OSError:
            data = b""
        if not data:
            raise self._lost
        return data

    def close(self) -> None:
        self._socket.close()


class _SerialWire:
    SLICE_SECONDS = 0.02  # changing a port's timeout reprograms it, so it keeps a short one

    def __init__(self, device: Device) -> None:
        import serial

        name = device.serial_port
        try:
            self._port = serial.Serial(
                name,
                device.baud,
                parity=device.parity,
                stopbits=device.stop_bits,
                timeout=self.SLICE_SECONDS,
                write_timeout=device.timeout,
                exclusive=True,
            )
        except _SERIAL_ERRORS as error:
            code, text = getattr(error, "errno", None), str(error)
            if code == errno.ENOENT or "FileNotFoundError" in text:
                raise Unreachable(f"{name} was not found. Plug the adapter in, or choose another port.") from None
            if code in (errno.EBUSY, errno.EAGAIN, errno.EACCES) or "PermissionError" in text:
                raise Unreachable(f"{name} is in use or not allowed. Close the other program that has it.") from None
            raise Unreachable(f"{name} cannot be opened with these settings. Check the port and baud rate.") from None
        self._lost = LinkFault(f"{name} stopped working. The adapter may have been unplugged.")

    def send(self, data: bytes) -> None:
        try:
            self._port.write(data)
        except _SERIAL_ERRORS:
            raise self._lost from None

    def receive(self, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        try:
            data = self._port.read(self._port.in_waiting)
            while not data and time.monotonic() < deadline:
                data = self._port.read(1)
        except _SERIAL_ERRORS:
            raise self._lost from None
        return data

    def close(self) -> None:
        with suppress(*_SERIAL_ERRORS):
            self._port.close()
