import threading
import time
from contextlib import closing

import numpy as np
import pytest

from engine.core.readings import Quality
from engine.live import polling
from engine.live.devices import LINES, RTU, RTU_OVER_TCP, TCP, Device, Tag
from engine.live.polling import PlantClock, Poller
from engine.live.status import DeviceStatus
from tests.engine.live.fakes import HASTY, Terminal, faked, running, wait_until

TAGS = Tag("A", address=0), Tag("B", address=50)


def polled(scans, *statuses):
    def sink(device, moment, scan):
        scans.append((device.unit, *scan.values.tolist()))
        return scan

    return running(Poller(statuses, PlantClock(), sink))


def status_of(fake, **settings):
    return DeviceStatus(fake.device(*TAGS, **{"poll_seconds": 0.1} | settings))


@pytest.mark.parametrize("transport", [TCP, RTU_OVER_TCP, RTU])
def test_a_restart_or_an_unplugged_adapter_leaves_a_gap_and_polling_resumes(tmp_path, monkeypatch, transport):
    monkeypatch.setattr(polling, "LONGEST_RETRY_SECONDS", 0.02)
    with faked(transport, tmp_path) as fake, polled(scans := [], status := status_of(fake, timeout=0.4)):
        wait_until(lambda: status.has_answered)
        fake.close()
        errors = status.errors
        wait_until(lambda: status.errors >= errors + 3)
        before, events, latest = len(scans), len(status.events), status.latest()
        assert np.isnan(latest.values).all()
        assert set(latest.qualities) == {Quality.NO_REPLY}
        wait_until(lambda: status.errors >= errors + 6)
        assert (len(scans), len(status.events)) == (before, events)
        fake.holding = {0: 7, 50: 8}
        fake.start()
        wait_until(lambda: len(status.events) > events)
    assert status.events[events][1] == "Reading again"
    assert (set(scans[:before]), set(scans[before:])) == ({(1, 1000, 1050)}, {(1, 7, 8)})


def test_a_hanging_device_holds_up_no_other(tmp_path):
    with faked(TCP, tmp_path) as dead, faked(TCP, tmp_path) as alive:
        dead.dead_units = {1}
        with polled([], waiting := status_of(dead, timeout=60)):
            wait_until(lambda: dead.requests)
            with polled(scans := [], status_of(alive)):
                wait_until(lambda: len(scans) >= 4)
            assert (len(dead.requests), waiting.errors, waiting.has_answered) == (1, 0, False)


def test_a_dead_unit_does_not_starve_its_neighbour(tmp_path):
    with faked(TCP, tmp_path) as fake:
        fake.dead_units = {1}
        with polled(scans := [], dead := status_of(fake, timeout=HASTY), status_of(fake, unit=2)):
            wait_until(lambda: dead.errors >= 3 and len(scans) >= dead.errors + 3)
    assert set(scans) == {(2, 1000, 1050)}
    assert "unit id (1)" in dead.fault


@pytest.mark.parametrize("lets_go", [False, True])
def test_units_share_a_connection_which_can_be_let_go_between_polls(tmp_path, lets_go):
    with faked(TCP, tmp_path) as fake:
        statuses = [status_of(fake, unit=unit, lets_go=lets_go, poll_seconds=10**7) for unit in (1, 2)]
        with polled(scans := [], *statuses):
            wait_until(lambda: len(scans) == 2 and len(fake.peers) == (0 if lets_go else 1))
        assert fake.connections == 1
        wait_until(lambda: not fake.peers)


def test_an_overrun_skips_polls_rather_than_queueing_them(tmp_path):
    with faked(TCP, tmp_path) as fake:
        fake.script.append(lambda _, reply: time.sleep(0.6) or [reply])
        with polled(scans := [], status_of(fake)):
            wait_until(lambda: len(scans) >= 6)
    starts = [request.time for request in fake.requests if request.address == 0]
    assert starts[5] - starts[1] > 0.15  # a queue would be worked off at once


def test_a_bug_is_shown_and_polling_starts_again(tmp_path, monkeypatch):
    def sink(device, moment, scan):
        if not failed.is_set():
            failed.set()
            raise KeyError
        return scan

    monkeypatch.setattr(polling, "LONGEST_RETRY_SECONDS", 0.02)
    failed = threading.Event()
    with faked(TCP, tmp_path) as fake, running(Poller([status := status_of(fake)], PlantClock(), sink)):
        wait_until(lambda: status.has_answered)
    assert "KeyError" in status.last_fault


def test_a_line_sensor_is_read_and_survives_being_unplugged(tmp_path):
    def print_until_read(line, values):
        with closing(Terminal(tmp_path / "port")) as port:
            wait_until(lambda: port.sendall(line) or (1, *values) in scans)

    tags = Tag("T", address=0), Tag("RH", address=1)
    status = DeviceStatus(Device("Probe", LINES, serial_port=str(tmp_path / "port"), poll_seconds=0.1, tags=tags))
    with polled(scans := [], status):
        print_until_read(b"T=23.7 RH=61\r\n", (23.7, 61))
        wait_until(lambda: status.fault)
        print_until_read(b"T=24.5 RH=58\r\n", (24.5, 58))
    assert set(scans) == {(1, 23.7, 61), (1, 24.5, 58)}
