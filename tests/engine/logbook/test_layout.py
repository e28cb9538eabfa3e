from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import UserError
from engine.logbook.choices import Use
from tests.helpers import daily_log, read_file, read_text, reasons_of, values_of, write_workbook

TITLES = ["Silo log", "", "Exported,2026-01-09", "Operator:,A. N.,Shift:,2", "Limit,25"]


@given(st.lists(st.sampled_from(TITLES), max_size=4), st.sampled_from(["", "Average,5.5,7.5", "Signed:", "\n,,\n"]))
def test_titles_and_footers_change_nothing(titles, footer):
    logbook = read_text("\n".join([*titles, daily_log(["5,7", "6,8", "5,9"], "T1,T2"), footer]))
    assert values_of(logbook) == {"T1": [5, 6, 5], "T2": [7, 8, 9]}
    assert logbook.rows_read == 3 + logbook.findings.skipped("row")


@pytest.mark.parametrize("merged", [["B1:C1", "D1:E1", "A1:A2"], []])
def test_two_tier_headers_keep_columns_apart_and_fill_no_blanks(tmp_path, merged):
    rows = [["Time", "Inlet", None, "Outlet", None], [None, "Temp", "RH", "Temp", "RH"]]
    rows += [[datetime(2026, 1, 1), 1, 2, 3, 4], [datetime(2026, 1, 2), 5, None, None, 8]]
    expected = {"Inlet Temp": [1, 5], "Inlet RH": [2, None], "Outlet Temp": [3, None], "Outlet RH": [4, 8]}
    assert values_of(read_file(write_workbook(tmp_path / "a.xlsx", rows, merged=merged))) == expected


def test_a_remark_far_down_may_widen_the_table():
    logbook = read_text(daily_log([5] * 12_000 + ["6,checked"]))
    assert values_of(logbook) == {"T1": [5] * 12_000 + [6]}


def test_numbers_as_headers_stay_as_written():
    assert list(values_of(read_text(daily_log(["1,2,3"], "1.1,1.10,2")))) == ["1.1", "1.10", "2"]


def test_a_row_of_units_and_a_blank_row_inside_the_header():
    logbook = read_text("time,Grain,Level\n\n,°F,ft\n2026-01-01,50,10")
    assert values_of(logbook) == {"Grain": [10], "Level": [3.048]}


def test_a_second_table_with_other_columns_is_not_mixed_in():
    first, swapped = daily_log(["1,2"], "T1,T2"), daily_log(["4,3"], "T2,T1", first_day=5)
    logbook = read_text("\n".join([first, daily_log(["5,6"], "T1,T2", first_day=1), swapped]))
    assert values_of(logbook) == {"T1": [1, 5], "T2": [2, 6]}
    assert "different header" in reasons_of(logbook)["row 6"]


@given(st.permutations([(day, x, z) for day in (1, 2, 3) for x in (1, 2) for z in (1, 10)]))
def test_one_row_per_reading_in_any_order(rows):
    lines = [f"2026-01-0{day},{x},1,{z},{day + x + z},{day}" for day, x, z in rows]
    logbook = read_text("\n".join(["time,grid_x,grid_y,grid_z,temperature_grain,temperature_outside", *lines]))
    expected = {f"x{x}_y1_z{z}": [day + x + z for day in (1, 2, 3)] for x in (1, 2) for z in (1, 10)}
    assert values_of(logbook) == expected | {"temperature_outside": [1, 2, 3]}
    assert logbook.entries[3].channel.position == (2, 1, 10, None)


def test_tags_with_their_own_times_units_and_validity():
    rows = ["08:00:01,Top,50,°F,good", "08:00:02,Level,3,m,good", "09:00:01,Top,0,°F,bad", "09:00:02,Level,4,m,good"]
    logbook = read_text("\n".join(["Time,Tag,Value,Unit,Quality", *(f"2026-01-01 {row}" for row in rows)]))
    assert values_of(logbook) == {"Level": [None, 3, 4], "Top": [10, None, None]}


def test_an_operator_column_does_not_make_a_table_long():
    logbook = read_text(daily_log(["A,5", "B,6", "A,7", "B,8"], "Operator name,T1"))
    assert values_of(logbook) == {"T1": [5, 6, 7, 8]}


def test_repeated_times():
    text = "time,T1,T2\n2026-01-01,1,2\n2026-01-01,1,2\n2026-01-02,3,\n2026-01-02,,4\n2026-01-03,5,6\n2026-01-03,7,6"
    stored = read_text(text, "UTC")
    assert values_of(stored) == {"T1": [1, 3, 7], "T2": [2, 4, 6]}
    assert sorted(reasons_of(stored)) == ["row 2", "row 6"]
    assert values_of(read_text(text))["T1"] == [1, 3, 5, 7]


@pytest.mark.parametrize(
    ("headers", "roles"),
    [
        ("Grain temp 1,Outside temp,Outside RH %", "grain_temperature ambient_temperature ambient_humidity"),
        (
            "Moisture in,Moisture out,Air temperature,T3",
            "inlet_moisture outlet_moisture air_temperature module_temperature",
        ),
        ("Air temperature,Dew point (°C),Leaf temp", "ambient_temperature other canopy_temperature"),
        ("粮温1,仓温,仓湿,气温", "grain_temperature headspace_temperature headspace_humidity ambient_temperature"),
    ],
)
def test_roles(headers, roles):
    logbook = read_text(daily_log([",".join(["20"] * len(roles.split()))], headers))
    assert [entry.channel.role for entry in logbook.entries] == roles.split()


def test_the_header_and_the_time_column_can_be_corrected():
    text = "Sown,Read,T1\n2026-01-01,2026-05-01,5\n2026-01-02,2026-05-02,6\n2026-01-03,2026-05-03,7"
    assert read_text(text, uses={1: Use.TIME}).times[0] == 1_777_593_600
    assert list(values_of(read_text(text, header_rows=()))) == ["Column C"]


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("a,b\n1,2", "no column of dates"),
        ("Time,T1\n08:00,5\n09:00,6", "clock times but no dates"),
        ("time,Remark\n2026-01-01,fine", "no column of readings"),
        ("time,T1", "no rows"),
        ('time,T1,Note\n2026-01-01,5,"open\n2026-01-02,6,x\n2026-01-03,7,y', "line 2: a quotation mark"),
    ],
)
def test_what_is_missing_is_named(text, missing):
    with pytest.raises(UserError, match=missing):
        read_text(text)


def test_dates_and_cables_written_once_stand_for_the_rows_under_them():
    rows = "2026-01-01,1,1,10|,,2,11|,2,1,12|,,2,13|,Average,,11.5|2026-01-02,1,1,20|,,2,21|,2,1,22|,,2,23"
    logbook = read_text("\n".join(["Date,Cable,Layer,Temp", *rows.split("|")]))
    assert values_of(logbook) == {
        f"Cable {c} Layer {z}": [7 + 2 * c + z, 17 + 2 * c + z] for c in (1, 2) for z in (1, 2)
    }


def test_each_row_has_its_own_unit_and_no_alarm_is_no_fault():
    rows = ["2026-01-01,A,20,C,No alarm", "2026-01-01,B,5,C,No error", "2026-01-02,A,50,F,OK", "2026-01-02,B,6,C,Error"]
    logbook = read_text("\n".join(["Date,Sensor,Value,Unit,Status", *rows]))
    assert values_of(logbook) == {"A": [20, 10], "B": [5, None]}


def test_other_tables_beside_or_below_are_set_aside():
    beside = "Time,T1,Time,T2\n" + "\n".join(f"2026-01-0{day},{day},2026-03-0{day},9" for day in (1, 2, 3))
    below = "\n".join(["Silo 1", daily_log([1, 2, 3]), "", "Silo 2", daily_log([9], first_day=5)])
    assert values_of(read_text(beside)) == values_of(read_text(below)) == {"T1": [1, 2, 3]}


def test_rows_that_only_a_shift_tells_apart_are_not_thrown_away():
    rows = [f"2026-01-0{day},{shift},{day + shift}" for day in (1, 2, 3) for shift in (1, 2, 3)]
    with pytest.raises(UserError, match="Add a column with the clock time"):
        read_text("\n".join(["Date,Shift,T1", *rows]), "UTC")


def test_numbered_columns_of_other_things_are_not_grain():
    logbook = read_text(daily_log(["10,11,12,30,31,32"], "Top,Middle,Bottom,Amps 1,Amps 2,Amps 3"))
    assert [entry.channel.role for entry in logbook.entries] == ["grain_temperature"] * 3 + ["other"] * 3
