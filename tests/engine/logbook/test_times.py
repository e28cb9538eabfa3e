from datetime import date, datetime, time, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import UserError
from tests.helpers import read_file, read_text, reasons_of, times_of, values_of, write_workbook

SPELLINGS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M",
    "%Y/%m/%d %H:%M",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M:%S %p",
    "%m/%d/%y %I:%M %p",
    "%d.%m.%Y %H.%M",
    "%d-%b-%y %H:%M",
    "%A, %B %d, %Y %H:%M",
    "%H:%M %d %b %Y",
    "%Y年%m月%d日 %H:%M",
    "%Y%m%d%H%M",
    "%y/%m/%d %H:%M",
]


def log_of(stamps):
    return "\n".join(["time;T1", *(f"{stamp};{index}" for index, stamp in enumerate(stamps))])


@given(st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1)), st.sampled_from(SPELLINGS))
def test_any_spelling_gives_the_same_times(start, spelling):
    moments = [start + timedelta(hours=19 * step) for step in range(45)]
    assert times_of(read_text(log_of(f"{moment:{spelling}}" for moment in moments))) == [
        f"{m:%Y-%m-%d %H:%M}" for m in moments
    ]


@pytest.mark.parametrize(("from_1904", "serial"), [(False, 46054.25), (True, 44592.25)])
def test_either_date_system_with_dates_or_bare_serials(tmp_path, from_1904, serial):
    for cells in ([datetime(2026, 2, 1, 6), datetime(2026, 2, 2, 6)], [serial, serial + 1]):
        path = write_workbook(
            tmp_path / "a.xlsx", [["Date", "T1"], *([cell, 5] for cell in cells)], from_1904=from_1904
        )
        assert times_of(read_file(path)) == ["2026-02-01 06:00", "2026-02-02 06:00"]


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize(
    ("midnight", "number_format"), [("24:00", "@"), (1.0, "hh:mm"), (timedelta(1), "[h]:mm"), (time(0), "hh:mm")]
)
def test_every_kind_of_midnight_ends_the_day(tmp_path, midnight, number_format, from_1904):
    rows = [["Date", "Time", "T1"], [date(2026, 2, 1), time(22), 1], [None, time(23), 2], [None, midnight, 3]]
    path = write_workbook(tmp_path / "a.xlsx", rows, {"B4": number_format}, from_1904=from_1904)
    assert times_of(read_file(path)) == ["2026-02-01 22:00", "2026-02-01 23:00", "2026-02-02 00:00"]


def test_a_night_shift_under_one_date_is_found_shown_and_can_be_refused():
    text = log_of(["2026-02-01 18:00", "2026-02-01 22:00", "2026-02-01 02:00", "2026-02-02 06:00"])
    assert times_of(read_text(text))[2] == "2026-02-02 02:00"
    assert "after midnight" in reasons_of(read_text(text))["row 4"]
    assert times_of(read_text(text, night_shift=False))[0] == "2026-02-01 02:00"


def test_a_late_entry_is_not_taken_for_a_night_shift():
    text = log_of(["2026-02-01 08:00", "2026-02-01 22:00", "2026-02-01 09:00", "2026-02-02 08:00"])
    assert values_of(read_text(text)) == {"T1": [0, 2, 1, 3]}


def test_day_and_month_are_settled_by_the_whole_column():
    assert times_of(read_text(log_of(["01/02/2026", "13/02/2026"])))[0] == "2026-02-01 00:00"
    assert times_of(read_text(log_of(["01/02/2026", "01/13/2026"]), date_order="dmy"))[0] == "2026-01-02 00:00"


def test_two_orders_that_fit_are_asked_about():
    text = log_of(["01/02/2026", "02/02/2026"])
    with pytest.raises(UserError, match=r"'01/02/2026' \(A2\).*--dates dmy"):
        read_text(text)
    assert times_of(read_text(text, date_order="mdy")) == ["2026-01-02 00:00", "2026-02-02 00:00"]


def test_iso_is_never_reordered():
    assert times_of(read_text(log_of(["2026-02-01"]), date_order="dmy")) == ["2026-02-01 00:00"]


def test_mixed_orders_are_refused():
    with pytest.raises(UserError, match="mixes date orders"):
        read_text(log_of(["13/02/2026", "14/02/2026", "02/15/2026", "02/16/2026"]))


def test_dates_that_excel_swapped_are_swapped_back(tmp_path):
    cells = [datetime(2026, day, 2) for day in (10, 11, 12)] + ["13/02/2026", "14/02/2026"]
    path = write_workbook(tmp_path / "a.xlsx", [["Date", "T1"], *([cell, 1] for cell in cells)])
    assert [stamp[:10] for stamp in times_of(read_file(path))] == [f"2026-02-{day}" for day in range(10, 15)]


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_25_hour_day(newest_first):
    stamps = [f"2026-10-25 {hour:02}:00" for hour in [0, 1, 2, 2, *range(3, 24)]]
    logbook = read_text(log_of(stamps[::-1] if newest_first else stamps), "Europe/Berlin")
    assert np.diff(logbook.times).tolist() == [3600] * 24
    assert values_of(logbook)["T1"] == sorted(range(25), reverse=newest_first)
    assert len([reason for reason in reasons_of(logbook).values() if "came twice" in reason]) == 2


def test_a_23_hour_day_and_a_repeated_hour_written_once():
    spring = read_text(log_of(f"2026-03-29 {hour:02}:00" for hour in range(24) if hour != 2), "Europe/Berlin")
    assert np.diff(spring.times).tolist() == [3600] * 22
    autumn = read_text(log_of(["2026-10-25 01:00", "2026-10-25 02:00", "2026-10-25 03:00"]), "Europe/Berlin")
    assert times_of(autumn) == ["2026-10-24 23:00", "2026-10-25 00:00", "2026-10-25 02:00"]


def test_a_time_that_did_not_exist_is_reported_by_row():
    logbook = read_text(log_of(["2026-03-28 02:30", "2026-03-29 02:30"]), "Europe/Berlin")
    assert "did not exist" in reasons_of(logbook)["row 3"]


def test_an_offset_in_the_cell_or_the_header_beats_the_plant_zone():
    in_cell, in_header = log_of(["2026-06-01T12:00:00+02:00"]), "Time, GMT-04:00;T1\n2026-06-01 06:00;1"
    assert (
        times_of(read_text(in_cell, "Asia/Tokyo"))
        == times_of(read_text(in_header, "Asia/Tokyo"))
        == ["2026-06-01 10:00"]
    )
    assert times_of(read_text(in_cell)) == ["2026-06-01 12:00"]


@pytest.mark.parametrize(
    "text",
    [
        "Year,Month,Day,Hour,Minute,T1\n2026,2,1,9,30,5\n2026,2,1,24,0,6",
        "Year,DOY,Time,T1\n2026,32,930,5\n2026,32,2400,6",
        "Date,Time,T1\n20260201,9.30,5\n20260201,24.00,6",
        "timestamp,T1\n1769938200,5\n1769990400,6",
    ],
)
def test_times_in_numbers(text):
    assert times_of(read_text(text)) == ["2026-02-01 09:30", "2026-02-02 00:00"]


def test_a_mistyped_year_is_held_back():
    text = log_of(f"{2062 if day == 5 else 2026}-02-{day:02}" for day in range(1, 10))
    assert "far from the rows" in reasons_of(read_text(text))["row 6"]
    assert len(read_text(text, keep_doubtful_rows=True).times) == 9


def test_an_unreadable_date_is_not_bridged():
    logbook = read_text("Date,Time,T1\n2026-02-01,08:00,1\n2026-02-31,08:00,2\n,09:00,3\n2026-02-03,08:00,4")
    assert values_of(logbook) == {"T1": [1, 4]}


def test_a_night_shift_with_two_readings_a_date():
    logbook = read_text(log_of(f"2026-02-0{day} {hour}:00" for day in (1, 2, 3) for hour in ("22", "02")))
    assert times_of(logbook)[:3] == ["2026-02-01 22:00", "2026-02-02 02:00", "2026-02-02 22:00"]


def test_afternoons_need_a_pm_and_a_fan_run_is_not_the_clock():
    assert times_of(read_text("Date,Time,AM/PM,T1\n2026-02-01,12:30,AM,1\n2026-02-01,2:00,PM,2")) == [
        "2026-02-01 00:30",
        "2026-02-01 14:00",
    ]
    assert "PM" in reasons_of(read_text("Date,Time,T1\n2026-02-01,8:00,1\n,11:00,2\n,2:00,3\n,5:00,4"))["row 4"]
    assert times_of(read_text("Date,Fan on,T1\n2026-02-01,08:00,1\n2026-02-02,,2")) == [
        "2026-02-01 00:00",
        "2026-02-02 00:00",
    ]


def test_the_repeated_hour_in_a_file_sorted_by_sensor():
    clocks = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    rows = [f"2026-10-25 {at},{name},{index}" for name in "AB" for index, at in enumerate(clocks)]
    logbook = read_text("\n".join(["Time,Sensor,Value", *rows]), "Europe/Berlin")
    assert values_of(logbook) == {"A": [0, 1, 2, 3, 4, 5], "B": [0, 1, 2, 3, 4, 5]}
