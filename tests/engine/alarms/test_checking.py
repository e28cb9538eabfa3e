from dataclasses import replace

import numpy as np
import pytest

from engine.core.channels import ASSET_KINDS, GRAIN
from engine.core.clock import DAY, HOUR, MINUTE
from engine.core.errors import UserError
from engine.core.rules import FAILED, HIGH, LOW, RISE, STALE, Rule
from engine.live.status import DeviceStatus
from engine.site import alarms, assets, batches
from tests.engine.alarms.plants import (
    ABSENT,
    BROKEN,
    T0,
    acknowledge,
    add_device,
    add_silo,
    check,
    record,
    spans,
    words,
)
from tests.helpers import daily_log, import_text

HOT = Rule(HIGH, GRAIN, 25, 1)


def undo_last(site):
    with site.view() as connection:
        last = max(batches.load_batches(connection), key=lambda batch: batch.id)
    batches.undo_batch(site, last)


@pytest.fixture(params=["at once", "scan by scan"])
def play(request, site):
    """Stores a row a minute. How often the alarms are checked must make no difference."""

    def run(asset, rows):
        for minute, row in enumerate(rows):
            record(site, asset, [row], minute * MINUTE)
            if request.param == "scan by scan":
                check(site, minute * MINUTE + 1)
        return check(site, (len(rows) - 1) * MINUTE + 2)

    return run


def test_a_high_alarm_does_not_chatter_within_its_deadband(site, play):
    found = play(add_silo(site, HOT), [25, 25.5, 24.5, 27, 24.1, 24, 24.9, 26])
    assert spans(found) == [(1, 5), (7, None)]
    assert words(found[0]) == "T1 reached 27.0\xa0°C (limit 25.0\xa0°C)"


def test_a_low_alarm_keeps_the_lowest_reading(site, play):
    found = play(add_silo(site, Rule(LOW, GRAIN, 0, 1)), [3, -1, -4, 0.5, 1])
    assert spans(found) == [(1, 4)]
    assert words(found[0]) == "T1 fell to -4.0\xa0°C (limit 0.0\xa0°C)"


def test_a_spike_shorter_than_the_delay_raises_nothing(site, play):
    found = play(add_silo(site, replace(HOT, delay=150)), [20, 40, 40, 20, 26, 26, 26, 26, 20])
    assert (spans(found), found[0].value) == ([(6.5, 8)], 26)


def test_sensors_do_not_add_up_their_delays(site, play):
    assert not play(add_silo(site, replace(HOT, delay=150), sensors=2), [(30, 20), (30, 20), (20, 30), (20, 30), 20])


def test_an_alarm_ends_if_the_next_sensor_is_still_within_its_delay(site, play):
    silo = add_silo(site, replace(HOT, delay=90), sensors=2)
    assert spans(play(silo, [(30, 20), (30, 20), 30, (20, 30), (20, 30)])) == [(1.5, 3), (3.5, None)]


def test_a_delay_runs_out_between_readings(site):
    record(site, add_silo(site, replace(HOT, delay=300), sensors=2), [20, (26, 30)])
    assert not check(site, 359)
    found = check(site, 360)
    assert (spans(found), found[0].subject, found[0].value) == ([(6, None)], "T2", 30)


def test_a_rise_is_measured_over_its_span(site, play):
    found = play(add_silo(site, Rule(RISE, GRAIN, 2, 0.5, span=180)), [10, 10, 10, 10, 11, 12, 13, 13, 13, 13])
    assert (spans(found), found[0].value) == ([(5, 8)], 3)


def test_a_rise_is_not_measured_across_a_long_gap(site):
    silo = add_silo(site, Rule(RISE, GRAIN, 2, 0.5, span=HOUR))
    record(site, silo, [10] * 6)
    record(site, silo, [20] * 6, DAY)
    assert not check(site, DAY + 300)


def test_a_failed_sensor_is_not_a_cool_one(site, play):
    silo = add_silo(site, HOT, Rule(FAILED, delay=90), sensors=2)
    found = play(silo, [(20, 30), (20, BROKEN), (20, BROKEN), (20, BROKEN), (20, 30)])
    assert spans(found) == [(0, None), (2.5, 4)]
    assert words(found[1]) == "T2 gives no valid reading"


def test_a_sensor_that_falls_silent_has_failed_but_one_never_read_has_not(site, play):
    silo = add_silo(site, Rule(FAILED), Rule(STALE, span=150), sensors=3)
    (alarm,) = play(silo, [(20, 20, ABSENT)] * 2 + [(20, ABSENT, ABSENT)] * 4)
    assert (spans([alarm]), words(alarm)) == ([(4, None)], "T2 gives no valid reading")


def test_forty_hot_sensors_are_one_alarm_that_names_the_worst(site, play):
    (alarm,) = play(add_silo(site, HOT, sensors=40), [20, [26] + [20] * 39, [27] * 39 + [31], [20] * 39 + [26]])
    assert (words(alarm), alarm.cleared) == ("T40 reached 31.0\xa0°C (limit 25.0\xa0°C), with 39 other sensors", None)


def test_silent_assets_are_one_alarm_which_sounds_again_when_another_joins(site):
    north, south = (add_silo(site, Rule(STALE, span=HOUR), name=name) for name in ("North", "South"))
    record(site, north, [10])
    record(site, south, [10], HOUR)
    assert not check(site, HOUR)
    acknowledge(site, check(site, HOUR + 1), HOUR + 2)
    assert not check(site, HOUR + 3)[0].calls(T0)
    (alarm,) = check(site, 3 * HOUR)
    assert alarm.calls(T0) and words(alarm) == "No recent readings from North and South"
    for silo in (north, south):
        record(site, silo, [10], 4 * HOUR)
    assert [alarm.cleared for alarm in check(site, 4 * HOUR)] == [T0 + 4 * HOUR]


def test_a_dead_device_is_one_alarm_and_not_also_stale_readings(site):
    status = DeviceStatus(add_device(site))
    record(site, assets.find_asset(site, "Silo"), [10])
    status.failed("No reply")
    status.failing_since -= HOUR
    assert list(map(words, check(site, DAY, [status]))) == ["No answer from Hub"]


@pytest.mark.parametrize("kind", ASSET_KINDS)
def test_a_new_asset_starts_with_alarms_on(site, kind):
    assets.save_assets(site, [assets.Asset("New", kind)])
    kinds = {rule.kind for rule in assets.find_asset(site, "New").rules if rule.enabled}
    assert kinds >= {STALE, FAILED} and (HIGH in kinds) == (kind != "weather")


def test_an_acknowledged_alarm_sounds_again_when_much_worse_or_when_it_returns(site):
    silo = add_silo(site, HOT)
    record(site, silo, [26])
    acknowledge(site, check(site, 0), 1)
    record(site, silo, [28], 60)
    assert [alarm.calls(T0) for alarm in check(site, 60)] == [False]
    record(site, silo, [31], 120)
    assert [alarm.calls(T0) for alarm in check(site, 120)] == [True]
    acknowledge(site, check(site, 120), 121)
    record(site, silo, [20, 26], 180)
    assert [alarm.calls(T0) for alarm in check(site, 240)] == [False, True]


def test_a_second_failed_sensor_sounds_again(site):
    silo = add_silo(site, Rule(FAILED), sensors=2)
    record(site, silo, [(BROKEN, 20)])
    acknowledge(site, check(site, 0), 1)
    record(site, silo, [BROKEN], 60)
    assert [(alarm.count, alarm.calls(T0)) for alarm in check(site, 60)] == [(2, True)]


def test_an_alarm_that_has_ended_stays_until_it_is_acknowledged(site):
    record(site, add_silo(site, HOT), [30, 20])
    found = check(site, 60)
    with site.view() as connection:
        assert alarms.current(connection) == found != []
    acknowledge(site, found, 61)
    with site.view() as connection:
        assert not alarms.current(connection)
    assert spans(check(site, 62)) == [(0, 1)]


def test_a_mute_covers_its_cause_and_ends_at_its_time(site):
    silo = add_silo(site, HOT)
    record(site, silo, [30])
    chosen = [(check(site, 0)[0], "Hot")]
    with pytest.raises(UserError, match="at most"):
        alarms.mute(site, chosen, T0, 31 * DAY)
    alarms.mute(site, chosen, T0, HOUR)
    record(site, silo, [20, 30], 60)
    assert [(a.calls(T0 + HOUR - 1), a.calls(T0 + HOUR)) for a in check(site, 120)] == [(False, True)] * 2
    alarms.mute(site, chosen, T0 + 130, 0)
    assert all(alarm.calls(T0 + 130) for alarm in check(site, 130))


def test_a_new_limit_applies_to_the_latest_reading_and_rewrites_no_history(site):
    silo = add_silo(site, HOT)
    record(site, silo, [23, 10, 10, 22])
    assert not check(site, 180)
    for limit, enabled, on in [(20, True, [True]), (21, True, [True]), (30, True, [False]), (20, False, [False])]:
        assets.save_assets(site, [replace(silo, rules=(replace(HOT, limit=limit, enabled=enabled),))])
        assert [(a.raised - T0, a.cleared is None) for a in check(site, 200)] == [(180, *on)]


def test_readings_recorded_after_the_clock_was_set_back_are_checked(site):
    silo = add_silo(site, HOT)
    record(site, silo, [20], DAY)
    check(site, DAY)
    record(site, silo, [20, 30])
    assert [(alarm.raised - T0, alarm.value) for alarm in check(site, 60)] == [(60, 30)]


def test_imported_readings_raise_alarms_and_undo_takes_them_back(site):
    import_text(site, daily_log([20] * 8, "x1_y1_z1"))
    assert not check(site, 7 * DAY)
    import_text(site, daily_log([30, 31], "x1_y1_z1", first_day=8))
    assert [(alarm.kind, alarm.value) for alarm in check(site, 9 * DAY)] == [(HIGH, 31), (RISE, 11)]
    undo_last(site)
    assert not check(site, 9 * DAY)


def test_undoing_the_readings_that_ended_an_alarm_brings_it_back(site):
    add_silo(site, HOT)
    import_text(site, daily_log([20, 30]))
    import_text(site, daily_log([20], first_day=2))
    assert spans(check(site, 2 * DAY), DAY) == [(1, 2)]
    undo_last(site)
    assert spans(check(site, 2 * DAY), DAY) == [(1, None)]


def test_undo_does_not_sound_an_acknowledged_alarm_that_it_makes_milder(site):
    add_silo(site, HOT)
    import_text(site, daily_log([20, 26]))
    import_text(site, daily_log([40], first_day=2))
    acknowledge(site, check(site, 2 * DAY), 2 * DAY)
    undo_last(site)
    assert [(alarm.value, alarm.calls(T0)) for alarm in check(site, 2 * DAY)] == [(26, False)]


def test_undo_does_not_repeat_alarms_that_had_ended(site):
    add_silo(site, HOT, Rule(HIGH, "", 35, 1))
    import_text(site, daily_log([20, 30, 40, 30, 30]))
    before = check(site, 4 * DAY)
    assert spans(before, DAY) == [(1, None), (2, 3)]
    import_text(site, daily_log([30], first_day=5))
    check(site, 5 * DAY)
    undo_last(site)
    assert check(site, 5 * DAY) == before


def test_undo_does_not_forget_a_silent_sensor(site):
    add_silo(site, Rule(FAILED), sensors=2)
    import_text(site, daily_log(["20,20"] * 3 + ["20,"] * 7, "T1,T2"))
    before = check(site, 9 * DAY)
    assert list(map(words, before)) == ["T2 gives no valid reading"]
    import_text(site, daily_log([20], first_day=10))
    check(site, 10 * DAY)
    undo_last(site)
    assert check(site, 10 * DAY) == before


def test_an_older_logbook_adds_history_without_sounding(site):
    add_silo(site, HOT)
    import_text(site, daily_log([20, 30], first_day=20))
    check(site, 21 * DAY)
    import_text(site, daily_log([20, 30, 20]))
    found = check(site, 21 * DAY)
    assert (spans(found, DAY), [alarm.calls(T0) for alarm in found]) == ([(1, 2), (21, None)], [False, True])


@pytest.mark.parametrize("seed", range(6))
def test_checking_again_from_any_moment_finds_the_same_alarms(site, seed):
    rules = replace(HOT, delay=150), Rule(LOW, GRAIN, 22, 1, 90), Rule(RISE, GRAIN, 3, 1, 60, 300)
    silo = add_silo(site, *rules, Rule(FAILED, delay=90), sensors=2)
    random = np.random.default_rng(seed)
    rows = (23.5 + 3 * np.sin(random.uniform(0, 1, (60, 2)).cumsum(0)) + random.normal(0, 1, (60, 2))).round(1)
    rows[random.random(rows.shape) < 0.15] = BROKEN
    record(site, silo, rows)
    before = check(site, HOUR)
    assert len(before) > 3
    for minute in range(58, 0, -5):
        with site.change() as connection:
            alarms.recheck_from(connection, silo.id, T0 + minute * MINUTE)
        assert check(site, HOUR) == before
