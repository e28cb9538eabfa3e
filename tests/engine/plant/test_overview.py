from dataclasses import replace

import openpyxl

from app.cli.dispatch import run
from engine.core.channels import GRAIN
from engine.core.clock import DAY, HOUR
from engine.core.display import Display
from engine.core.figures import Table
from engine.core.rules import FAILED, HIGH, STALE, Rule
from engine.jobs import Job
from engine.live.status import DeviceStatus
from engine.plant.alarm_report import alarm_section
from engine.plant.overview import overview
from engine.site import assets
from tests.engine.alarms.plants import BROKEN, T0, acknowledge, add_device, add_silo, check, plant_of, record
from tests.helpers import daily_log, import_text

HOT = Rule(HIGH, GRAIN, 25, 1)
RULES = HOT, Rule(STALE, span=2 * HOUR), Rule(FAILED)


def look(site, at, statuses=()):
    check(site, at, statuses)
    return overview(plant_of(site), T0 + at, Display(), Job(), statuses)


def all_is_well(seen):
    return any(notice.text.startswith("No alarms") for notice in seen.notices)


def test_the_worst_comes_first(site):
    add_silo(site, *RULES, name="New")
    for name, value, at in [("Fine", 10, DAY), ("Quiet", 10, 0), ("Broken", BROKEN, DAY), ("Hot", 30, DAY)]:
        record(site, add_silo(site, *RULES, name=name), [value], at)
    seen = look(site, DAY)
    order = [("Hot", "Act"), ("Broken", "Check"), ("Quiet", "Old"), ("New", "Empty"), ("Fine", "OK")]
    assert [(state.asset.name, state.word) for state in seen.assets] == order
    assert (seen.notices[0].level, seen.notices[0].text) == ("alarm", "Hot: T1 reached 30.0\xa0°C (limit 25.0\xa0°C).")
    assert seen.alarms[0].kind == HIGH


def test_an_acknowledged_alarm_still_shows(site):
    record(site, add_silo(site, *RULES), [30])
    acknowledge(site, check(site, 0), 0)
    assert look(site, 1).assets[0].word == "Act"


def test_all_is_not_well_on_old_data_even_with_the_stale_alarm_off(site):
    record(site, add_silo(site, HOT, replace(RULES[1], enabled=False), sensors=2), [(10, 12)])
    fresh, old = look(site, HOUR), look(site, 3 * HOUR)
    assert all_is_well(fresh) and fresh.assets[0].values == "Grain 10.0\xa0°C to 12.0\xa0°C"
    assert not all_is_well(old) and not old.alarms
    assert old.assets[0].word == "Old" and "not known" in old.notices[0].text


def test_all_is_not_well_when_the_scans_hold_no_valid_reading(site):
    record(site, add_silo(site, HOT), [10] + [BROKEN] * 8, step=HOUR)
    assert not all_is_well(look(site, 8 * HOUR))


def test_a_reading_dated_in_the_future_does_not_make_old_data_recent(site):
    silo = add_silo(site, *RULES)
    record(site, silo, [10, 10], step=365 * DAY)
    seen = look(site, 5 * DAY)
    assert (seen.assets[0].word, [alarm.kind for alarm in seen.alarms]) == ("Old", [STALE])


def test_all_is_not_well_with_nothing_to_watch(site):
    assert not all_is_well(look(site, 0))


def test_all_is_not_well_while_a_device_is_silent(site):
    status = DeviceStatus(add_device(site))
    record(site, assets.find_asset(site, "Silo"), [10])
    assert all_is_well(look(site, 1))
    status.failed("No reply")
    assert not all_is_well(look(site, 1, [status]))


def test_unwatched_periods_show_after_readings_resume(site):
    silo = add_silo(site, *RULES)
    record(site, silo, [10] * 3, step=HOUR)
    record(site, silo, [10] * 3, 12 * HOUR, HOUR)
    seen = look(site, 14 * HOUR)
    assert seen.assets[0].unwatched == [(T0 + 2 * HOUR, T0 + 12 * HOUR)]
    assert seen.notices[-1].level == "warning" and "unwatched for up to 10" in seen.notices[-1].text


def test_the_report_lists_the_alarms_and_unwatched_periods_of_its_assets(site):
    silo, other = add_silo(site, *RULES), add_silo(site, *RULES, name="Other")
    record(site, silo, [30, 10], step=HOUR)
    record(site, silo, [10, 28], 9 * HOUR, HOUR)
    record(site, other, [40], 10 * HOUR)
    end = T0 + 10 * HOUR
    section = alarm_section(plant_of(site), [silo], T0, end, end, Display(), Job())
    assert [(notice.level, notice.text[:24]) for notice in section.attention] == [
        ("alarm", "Silo: T1 reached 28.0\xa0°C")
    ]
    listed, unwatched = (block.rows for block in section.blocks if isinstance(block, Table))
    assert [(row[2][:15], row[3][:2]) for row in listed] == [("T1 reached 28.0", "On"), ("T1 reached 30.0", "En")]
    assert [row[:3] for row in unwatched] == [["Silo", *(Display().moment(T0 + hour * HOUR) for hour in (1, 9))]]


def test_a_long_list_of_alarms_is_whole_in_the_data(site):
    silo = add_silo(site, *RULES)
    record(site, silo, [30, 10] * 20)
    section = alarm_section(plant_of(site), [silo], T0, T0 + HOUR, T0 + HOUR, Display(), Job())
    assert (len(section.blocks[1].rows), len(section.data[0].rows)) == (15, 20)


def test_alarms_reach_the_written_report(site, tmp_path):
    add_silo(site, HOT)
    import_text(site, daily_log([20, 20, 33, 20, 20]))
    assert run(["report", str(site.path), "--out", str(tmp_path / "r.xlsx")]) == 0
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "r.xlsx") for row in sheet.values for cell in row]
    assert "T1 reached 33.0\xa0°C (limit 25.0\xa0°C)" in cells


def test_a_dryer_is_not_within_its_limits_once_its_moisture_goes_unread(site):
    rows = [f"2025-01-01 {8 + hour:02}:00,20,{'14' * (hour < 3)}" for hour in range(10)]
    import_text(site, "\n".join(["time,Inlet moisture (%),Outlet moisture (%)", *rows]), "Dryer")
    state = look(site, 9 * HOUR).assets[0]
    assert (state.word, state.text) == ("Old", "No recent reading of Outlet moisture (%); its state is not known")
