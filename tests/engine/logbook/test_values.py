from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.clock import iso_times
from engine.core.errors import UserError
from engine.core.readings import Quality
from engine.logbook.cells import Kind, read_cell, read_in_bulk
from engine.logbook.choices import ChannelChoice
from tests.helpers import daily_log, examined_text, read_text, reasons_of, values_of

STYLES = {
    "point": lambda text: text.replace(",", ""),
    "comma": lambda text: text.replace(",", "").replace(".", ","),
    "thousands": lambda text: text,
    "continental": lambda text: text.translate(str.maketrans(",.", ".,")),
    "spaced": lambda text: text.replace(",", "\xa0").replace(".", ",").replace("-", "−"),
}


def semicolons(cells, header="Count"):
    return "\n".join([f"time;{header}", *(f"2026-01-{day:02};{cell}" for day, cell in enumerate(cells, 1))])


@given(st.lists(st.integers(-900_000, 10**9), min_size=1, max_size=20), st.sampled_from(sorted(STYLES)))
def test_numbers_in_any_style(hundredths, style):
    numbers = [number / 100 for number in hundredths]
    assert values_of(read_text(semicolons(STYLES[style](f"{n:,.2f}") for n in numbers))) == {"Count": numbers}


@given(st.text(max_size=30))
def test_any_text_is_some_kind_of_cell(text):
    assert read_cell(text)[0] in Kind


CELLS = st.sampled_from(
    ["", "1", "2,5", "3.5", "-", "x", "Time", "Sensor", "°F", "08:00", "2026-01-05", "5/6/26", "45000", "#REF!"]
)


@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=5), min_size=1, max_size=9), st.sampled_from([None, "Europe/Berlin"])
)
def test_any_grid_is_read_or_refused_and_no_row_is_lost(grid, zone):
    examined = examined_text("\n".join(map(";".join, grid)), zone)
    assert bool(examined.logbook) != bool(examined.problem)
    if examined.logbook:
        assert len(examined.logbook.times) <= examined.logbook.rows_used <= examined.logbook.rows_read


@given(
    st.lists(
        st.one_of(
            st.floats(),
            st.floats(-99, 99).map(str),
            st.floats(-99, 99).map("{:.3f}".format),
            st.datetimes().map(str),
            st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)).map("{:%Y-%m-%d %H:%M}".format),
            st.text(max_size=5),
        )
    )
)
def test_reading_in_bulk_agrees_with_reading_cell_by_cell(cells):
    for kind, picks, numbers in read_in_bulk(cells, numbers_too=True):
        assert [read_cell(cells[index]) for index in picks] == [(kind, number, None) for number in numbers]


def test_a_long_file_of_unrounded_values_sorted_by_sensor():
    stamps = iso_times(1_750_000_000 + 60 * np.arange(12_000))
    values = np.random.default_rng(0).normal(size=(3, 12_000))
    rows = (
        f"{stamp},{name},{value}"
        for name, series in zip("ABC", values.tolist(), strict=True)
        for stamp, value in zip(stamps, series, strict=True)
    )
    np.testing.assert_array_equal(read_text("\n".join(["time,Name,Flow", *rows])).values, values)


def test_three_decimals_follow_their_column_or_are_asked_about():
    assert values_of(read_text(semicolons(["1,234", "0,5"]))) == {"Count": [1.234, 0.5]}
    assert values_of(read_text(semicolons(["1.234", "0,5"]))) == {"Count": [1234, 0.5]}
    with pytest.raises(UserError, match=r"'1,234' in B2.*--decimal"):
        read_text(semicolons(["1,234"]))
    assert values_of(read_text(semicolons(["1,234"]), decimal_mark=".")) == {"Count": [1234]}


def test_what_is_not_a_number_is_skipped_with_its_address():
    logbook = read_text(daily_log([5, "n/a", "#DIV/0!", "about 7", "inf", "", 6]))
    assert values_of(logbook) == {"T1": [5, None, None, None, None, None, 6]}
    assert {place: reason.split()[0] for place, reason in reasons_of(logbook).items()} == {
        "B3": "marked",
        "B4": "an",
        "B5": "text",
        "B6": "marked",
    }


def test_fault_codes_never_become_temperatures_even_on_a_dead_sensor():
    logbook = read_text(daily_log(["20,-127", "85,-127", "-3276.8,-127"], "T1,T2"))
    assert values_of(logbook) == {"T1": [20, 85, None], "T2": [None] * 3}
    assert logbook.readings().qualities[2].tolist() == [Quality.OUT_OF_RANGE] * 2


@pytest.mark.parametrize(
    ("header", "cell", "name", "value"),
    [
        ("Grain (°F)", "68", "Grain (°C)", 20),
        ("grain_temp_F", "68", "grain_temp_°C", 20),
        ("Grain", "68 °F", "Grain", 20),
        ("Grain (°C)", "68 °F", "Grain (°C)", 20),
        ("Level [ft]", "10", "Level [m]", 3.048),
        ("Moisture in (% d.b.)", "25", "Moisture in (% w.b.)", 20),
        ("Pressure (hPa)", "1000", "Pressure (hPa)", 1000),
    ],
)
def test_us_units_and_dry_basis_are_converted_once(header, cell, name, value):
    assert values_of(read_text(daily_log([cell], header))) == {name: [value]}
    assert values_of(read_text(daily_log([value], name))) == {name: [value]}


def test_stored_units_are_those_of_the_role():
    readings = read_text(daily_log(["2,1000"], "Discharge interval (min),Pressure (hPa)")).readings()
    assert readings.values.tolist() == [[120, 100]]
    assert [channel.unit for channel in readings.channels] == ["s", "kPa"]


def test_corrections_to_a_channel():
    choices = {"A": ChannelChoice("Top", "grain_temperature", "°F", (1, 2, 3, None)), "B": ChannelChoice(skip=True)}
    logbook = read_text(daily_log(["50,1"], "A,B"), channels=choices)
    assert values_of(logbook) == {"Top": [10]}
    assert logbook.entries[0].channel.place == "cable 1-2, layer 3"


def test_an_unquoted_decimal_comma_is_not_read_as_two_columns():
    with pytest.raises(UserError, match="decimal comma"):
        read_text(daily_log(["12,5,13,5", "12,6,13,6"], "T1,T2"))


def test_a_placeholder_row_of_zeros():
    logbook = read_text(daily_log(["20,21,22,23,24", "0,0,0,0,0", "20,21,22,23,25"], "T1,T2,T3,T4,T5"))
    assert values_of(logbook)["T5"] == [24, 25]
    assert len(read_text(daily_log(["1,1,0,1,0", "0,0,0,0,0", "-1,0,0,-1,0"], "T1,T2,T3,T4,T5")).times) == 3


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ("Moisture (in),Moisture (out)", [50, 50]),
        ("Rain (in),Temp (in)", [1270, 50]),
        ("DB Temp (°F),Fan noise (dB)", [10, 50]),
        ("MC_db,Moisture (% db)", [100 / 3, 100 / 3]),
        ("T1_F,T2 deg F,TempF,T4 oF", [10] * 4),
        ("Temp A,Temp B,Temp F", [50] * 3),
        ("Grain (°F),Temp rise (°F)", [10, 250 / 9]),
    ],
)
def test_what_only_looks_like_a_unit(headers, expected):
    logbook = read_text(daily_log([",".join(["50"] * len(expected))], headers))
    assert logbook.values[:, 0] == pytest.approx(expected)


def test_fahrenheit_in_the_title_applies_to_temperatures_only():
    logbook = read_text("Bin log, all in °F\n\n" + daily_log(["50,50"], "T1,Fan hours"))
    assert values_of(logbook) == {"T1": [10], "Fan hours": [50]}


def test_later_rows_do_not_change_how_earlier_ones_are_read():
    start = [10, 11, 700, *[12] * 20]
    assert (
        values_of(read_text(daily_log(start + [800] * 90)))["T1"][:23] == values_of(read_text(daily_log(start)))["T1"]
    )
