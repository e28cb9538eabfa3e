"""What is known of a device right now. Its poller writes it, and anything may look."""

import logging
import threading
import time
from collections import deque
from typing import NamedTuple

import numpy as np

from engine.core.readings import Quality, Values
from engine.live.decoding import Floats, Qualities
from engine.live.devices import Device
from engine.live.scanning import Scan

POLLS_KEPT, EVENTS_KEPT = 600, 100
MISSED_POLLS = 2.5


class Latest(NamedTuple):
    """`values` is NaN unless a tag is good now. `ages` is how long ago, in seconds, each last was."""

    values: Floats
    qualities: Qualities
    last_good: Floats
    ages: Floats


class DeviceStatus:
    def __init__(self, device: Device) -> None:
        count = len(device.tags)
        self.device = device
        self.errors = 0
        self.response_seconds: float | None = None
        self.fault = self.last_fault = self.refusal = ""
        self.failing_since: float | None = None
        self.events: deque[tuple[float, str]] = deque(maxlen=EVENTS_KEPT)
        self._lock = threading.Lock()
        self._qualities = np.full(count, Quality.NO_REPLY, np.uint8)
        self._last_good, self._good_at = np.full(count, np.nan), np.full(count, np.nan)
        self._times, self._recent = np.zeros(POLLS_KEPT), np.full((POLLS_KEPT, count), np.nan, np.float32)
        self._polls, self._scanned_at, self._scan_took = 0, 0.0, 0.0

    @property
    def has_answered(self) -> bool:
        return self._polls > 0

    def scanned(self, moment: float, scan: Scan, took: float) -> None:
        good = scan.qualities == Quality.GOOD
        with self._lock:
            self._scanned_at, self._scan_took = time.time(), took
            self._qualities = scan.qualities
            self._last_good[good], self._good_at[good] = scan.values[good], self._scanned_at
            self._times[self._polls % POLLS_KEPT], self._recent[self._polls % POLLS_KEPT] = moment, scan.values
            self._polls += 1
        if self.fault or self._polls == 1:
            self._log("Reading again" if self.fault else "Connected")
        if scan.refusal and not self.refusal:
            self.errors += 1
            self.last_fault = scan.refusal
            self._log(scan.refusal)
        self.response_seconds, self.refusal = scan.response_seconds, scan.refusal
        self.fault, self.failing_since = "", None

    def failed(self, fault: str) -> None:
        """Only a change of state is logged, not every attempt."""
        if not self.fault:
            self.failing_since = time.time()
            self._log(fault)
        self.errors += 1
        self.fault = self.last_fault = fault
        self.response_seconds = None

    def latest(self) -> Latest:
        """Judged by the wall clock as it is asked for, so nothing looks live after a hang or a closed lid."""
        now = time.time()
        with self._lock:
            qualities, last_good, ages = self._qualities.copy(), self._last_good.copy(), now - self._good_at
            overdue = abs(now - self._scanned_at) > MISSED_POLLS * max(self.device.poll_seconds, self._scan_took) + 0.5
        if self.fault or overdue:
            qualities[:] = Quality.NO_REPLY
        return Latest(np.where(qualities == Quality.GOOD, last_good, np.nan), qualities, last_good, ages)

    def recent(self, tags: list[int]) -> tuple[Floats, Values]:
        with self._lock:
            rows = np.arange(max(self._polls - POLLS_KEPT, 0), self._polls) % POLLS_KEPT
            rows = rows[np.argsort(self._times[rows], kind="stable")]
            return self._times[rows], self._recent[rows[:, None], tags]

    def _log(self, text: str) -> None:
        self.events.append((time.time(), text))
        logging.getLogger("graindesk.live").info("%s: %s", self.device.name, text)
