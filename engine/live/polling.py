"""One thread for each connection, so that a dead device slows no other."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.live.devices import LINES, Device
from engine.live.line_sensors import LineReader, LineSplitter
from engine.live.modbus.client import Link
from engine.live.scanning import Scan, Scanner
from engine.live.status import DeviceStatus
from engine.live.traffic import Traffic
from engine.live.wires import LinkFault, Unreachable, open_wire

LONGEST_RETRY_SECONDS = 5.0
# A silent unit holds up its neighbours for up to three timeouts, so it is asked for only a small share of the time.
TIMEOUTS_BETWEEN_RETRIES = 20
FASTEST_POLL_SECONDS = 0.1

# Takes a device, the plant's time and the scan, and gives the scan as it should be shown.
Sink = Callable[[Device, float, Scan], Scan]


class PlantClock:
    """The wall clock. The demo plant has one that can run faster."""

    speed = 1.0

    def now(self) -> float:
        return time.time()


@dataclass
class _Turn:
    status: DeviceStatus
    scanner: Scanner
    due: float = 0.0
    failures: int = 0


class Poller:
    """Polls the devices on one endpoint until it is stopped. Faults heal by themselves and leave a gap."""

    def __init__(self, statuses: Sequence[DeviceStatus], clock: PlantClock, sink: Sink) -> None:
        self._statuses, self._clock, self._sink = statuses, clock, sink
        self._stopping = threading.Event()
        self.link = Link(self._stopping)
        self._thread = threading.Thread(target=self._run, name=f"Poll {statuses[0].device.endpoint}", daemon=True)
        self._thread.start()

    @property
    def traffic(self) -> Traffic:
        return self.link.traffic

    def ask_to_stop(self) -> None:
        self._stopping.set()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._listen() if self._statuses[0].device.transport == LINES else self._poll()
            except Exception as error:  # a bug must not end the recording in silence
                logging.getLogger("graindesk").exception("Polling failed")
                for status in self._statuses:
                    status.failed(f"Unexpected error ({type(error).__name__}). Polling starts again.")
                self._stopping.wait(LONGEST_RETRY_SECONDS)
            finally:
                self.link.close()

    def _interval(self, device: Device) -> float:
        return max(device.poll_seconds / self._clock.speed, FASTEST_POLL_SECONDS)

    def _deliver(self, status: DeviceStatus, moment: float, scan: Scan, took: float) -> None:
        status.scanned(moment, self._sink(status.device, moment, scan), took)

    def _poll(self) -> None:
        turns = [_Turn(status, Scanner(status.device)) for status in self._statuses]
        while True:
            turn = min(turns, key=lambda one: one.due)
            if turn.status.device.lets_go and turn.due > time.monotonic():
                self.link.close()
            if self._stopping.wait(turn.due - time.monotonic()):
                return
            self._take(turn, alone=len(turns) == 1)

    def _take(self, turn: _Turn, alone: bool) -> None:
        device, moment, start = turn.status.device, self._clock.now(), time.monotonic()
        try:
            with self.link.turn:
                scan = turn.scanner.scan(self.link)
        except LinkFault as fault:
            if not self._stopping.is_set():
                turn.status.failed(str(fault))
            turn.failures += 1
            costless = alone or isinstance(fault, Unreachable)
            longest = LONGEST_RETRY_SECONDS if costless else TIMEOUTS_BETWEEN_RETRIES * device.timeout
            turn.due = time.monotonic() + min(device.timeout * 2 ** min(turn.failures - 1, 10), longest)
            return
        self._deliver(turn.status, moment, scan, time.monotonic() - start)
        # The next round moment, so that devices keep in step and an overrun skips polls rather than queueing them.
        interval = self._interval(device)
        turn.due, turn.failures = time.monotonic() + interval - time.time() % interval, 0

    def _listen(self) -> None:
        status = self._statuses[0]
        try:
            wire = open_wire(status.device)
            try:
                self._read_lines(status, wire.receive)
            finally:
                wire.close()
        except LinkFault as fault:
            status.failed(str(fault))
            self._stopping.wait(1)

    def _read_lines(self, status: DeviceStatus, receive: Callable[[float], bytes]) -> None:
        """The port is drained all the time, and the newest line is used, so that no backlog builds up."""
        device, splitter, reader = status.device, LineSplitter(), LineReader(status.device)
        heard, delivered, garbled = time.monotonic(), 0.0, False
        while not self._stopping.is_set():
            newest = None
            for line in splitter.feed(receive(0.1)):
                scan = reader.scan(line)
                self.traffic.add(False, line, line.decode("latin-1") + " (not used)" * (scan is None))
                newest, garbled = scan or newest, scan is None
            now = time.monotonic()
            if newest:
                heard = now
                if now - delivered > self._interval(device) / 2:
                    delivered = now
                    self._deliver(status, self._clock.now(), newest, 0)
            elif now - heard > 2 * device.poll_seconds + device.timeout:
                heard = now
                trouble = "The lines lack the tags' fields" if garbled else "No whole line has come"
                status.failed(f"{trouble}. Check the baud rate, the fields, and that lines come as often as polls.")
