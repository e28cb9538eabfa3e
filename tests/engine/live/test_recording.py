from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from engine.core.errors import UserError
from engine.core.readings import Quality
from engine.jobs import Job
from engine.live import recording
from engine.live.feeds import feeds_of
from engine.live.polling import PlantClock
from engine.live.scanning import Scan
from engine.site import assets, recordings, scans
from tests.engine.alarms.plants import T0, add_device, record
from tests.engine.alarms.rigs import full_disk, serving, wait_until
from tests.helpers import stored


class HandClock(PlantClock):
    moment = T0

    def now(self):
        return self.moment


@contextmanager
def running(site, port, clock):
    device = add_device(site, port, poll_seconds=0.1, store_seconds=600, timeout=30)
    recorder = recording.Recorder(site, [device], assets.list_assets(site), clock)
    try:
        yield recorder
    finally:
        recorder.stop()


def polled_at(recorder, moment, times=1):
    (status,) = recorder.statuses.values()
    wait_until(lambda: np.count_nonzero(status.recent([0])[0] == moment) >= times)


def feed_of(site):
    return feeds_of(add_device(site, store_seconds=600), assets.list_assets(site))[0]


def scan_of(*values):
    return Scan(np.array(values, float), np.zeros(len(values), np.uint8))


def test_one_scan_is_stored_in_each_storage_interval(site):
    feed = feed_of(site)
    assert [second for second in range(5, 1500, 5) if feed.take(T0 + second, scan_of(10, 10))] == [5, 600, 1200]


def test_passing_a_limit_is_stored_early_but_hovering_at_it_is_not(site):
    feed = feed_of(site)
    polls = {0: 20, 1: 26, 5: 26, 10: 24.5, 15: 26, 20: 23, 25: 22}
    assert [second for second, value in polls.items() if feed.take(T0 + second, scan_of(value, 10))] == [0, 5, 20]


def test_an_impossible_value_is_stored_early_as_a_fault(site):
    feed = feed_of(site)
    feed.take(T0, scan_of(10, 10))
    row = feed.take(T0 + 5, scan_of(-127, 10)).scan
    assert np.isnan(row.values[0, 0]) and row.qualities.tolist() == [[Quality.OUT_OF_RANGE, Quality.GOOD]]


def test_values_are_stored_in_the_unit_of_their_channel(site):
    device = add_device(site)
    device = replace(device, tags=(replace(device.tags[0], unit="°F"), device.tags[1]))
    (feed,) = feeds_of(device, assets.list_assets(site))
    assert feed.take(T0, scan_of(50, 20)).scan.values.tolist() == [[10, 20]]


def test_a_scan_of_a_deleted_asset_is_dropped(site):
    add_device(site)
    silo = assets.find_asset(site, "Silo")
    record(site, silo, [10])
    assets.save_assets(site, [], [silo])
    record(site, silo, [10], 60)
    assert scans.period(site, silo) is None


def test_many_polls_store_one_scan_and_stopping_stores_what_waits(site, monkeypatch):
    monkeypatch.setattr(recording, "COMMIT_SECONDS", 3600)
    clock = HandClock()
    with serving(123, 145) as (port, registers), running(site, port, clock) as recorder:
        polled_at(recorder, T0, times=3)
        registers[0] = 130
        clock.moment += 600
        polled_at(recorder, clock.moment, times=2)
    assert stored(site) == {"T1": [12.3, 13], "T2": [14.5, 14.5]}


def test_only_one_recorder_runs_at_a_time(site):
    with serving(1, 2) as (port, _), running(site, port, HandClock()) as recorder:
        assert recordings.is_being_recorded(site)
        with pytest.raises(UserError, match="Another program is recording"):
            recording.Recorder(site, recorder.devices, [], HandClock())
    assert not recordings.is_being_recorded(site)


def test_a_full_disk_is_reported_and_loses_nothing_once_there_is_room(site):
    clock = HandClock()
    with serving(100, 100) as (port, _), running(site, port, clock) as recorder:
        wait_until(lambda: recorder.scans_stored)
        with full_disk(site):
            for _ in range(2):
                clock.moment += 600
                polled_at(recorder, clock.moment)
            assert "The disk is full" in wait_until(lambda: recorder.problem)
            assert recorder.scans_stored == 1
        wait_until(lambda: not recorder.problem)
    assert (scans.read(site, assets.find_asset(site, "Silo"), Job()).times - T0).tolist() == [0, 600, 1200]
