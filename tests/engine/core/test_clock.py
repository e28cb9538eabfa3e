from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core import clock
from engine.core.errors import UserError
from engine.core.ticks import time_ticks, value_ticks

ZONES = ["Europe/Berlin", "America/Chicago", "Australia/Lord_Howe", "Asia/Kolkata", "America/Santiago"]


@given(st.sampled_from(ZONES), st.integers(1_600_000_000, 1_800_000_000), st.sampled_from([600, 1800]))
def test_wall_clock_agrees_with_zoneinfo_and_leads_back(zone, start, step):
    utc = start // 3600 * 3600 + step * np.arange(0, 3000)
    wall = clock.to_wall(utc, zone)
    for index in (0, 1500, 2999):
        expected = datetime.fromtimestamp(int(utc[index]), ZoneInfo(zone)).replace(tzinfo=None)
        assert clock.to_datetime(wall[index]) == expected
    assert clock.to_utc(wall, zone).utc[10:].tolist() == utc[10:].tolist()


def test_seconds_are_rounded_not_cut():
    assert clock.to_seconds(datetime(2016, 4, 28, 11, 29, 59, 999_999)) == 1_461_843_000


@pytest.mark.parametrize(("text", "seconds"), [("7d", 604_800), ("10min", 600), (" 1.5H ", 5400), ("30s", 30)])
def test_spans(text, seconds):
    assert clock.parse_span(text) == seconds


@pytest.mark.parametrize("text", ["7", "0d", "-1d", "7 years", ""])
def test_bad_spans_say_how_to_write_one(text):
    with pytest.raises(UserError, match="like 7d"):
        clock.parse_span(text)


@pytest.mark.parametrize("name", ["Mars/Olympus", "../etc", "", "Europe"])
def test_unknown_zones(name):
    with pytest.raises(UserError, match="not a time zone"):
        clock.find_zone(name)


def test_ticks_follow_the_plant_clock_across_its_change():
    start = datetime(2026, 3, 28, 22, 30, tzinfo=UTC).timestamp()
    ticks = time_ticks(start, start + 4 * 3600, "Europe/Berlin", 6)
    assert [label for _, label in ticks] == ["2026-03-29", "01:00", "03:00", "04:00"]
    assert np.diff([moment for moment, _ in ticks]).tolist() == [3600] * 3


def test_value_ticks_enclose_the_data():
    assert value_ticks(-4.5, 39) == [-10, 0, 10, 20, 30, 40]
