"""The measured files, checked against pandas told exactly how to read each."""

import numpy as np
import pandas as pd
import pytest

from engine.core.errors import UserError
from tests.helpers import read_file, times_of, values_of

PLAIN = {"index_col": 0, "parse_dates": True}
READERS = {
    "grain/tall-store.csv": PLAIN,
    "dryer/daisy-dryer.csv": PLAIN,
    "dryer/simulated-logbook.csv": PLAIN,
    "level/ice-buoy.csv": PLAIN,
    "level/simulated-silo.csv": PLAIN,
    "level/simulated-silo-dense.csv": PLAIN,
    "weather/kansas-hourly.csv": PLAIN,
    "canopy/cotton.csv": PLAIN | {"date_format": "%d/%m/%Y %H:%M"},
}


def assert_same(logbook, frame):
    assert logbook.times.tolist() == pd.DatetimeIndex(frame.index).as_unit("s").astype("int64").tolist()
    assert [entry.header for entry in logbook.entries] == list(frame.columns)
    np.testing.assert_allclose(logbook.values.T, frame.to_numpy(float), atol=1e-6)


@pytest.mark.parametrize("name", READERS)
def test_tidy_files(shared, name):
    assert_same(read_file(shared / name), pd.read_csv(shared / name, **READERS[name]))


def test_the_warehouse_as_kept_equals_the_tidy_copy_and_has_positions(shared):
    raw = read_file(shared / "grain/warehouse-raw.xlsx")
    assert_same(raw, pd.read_excel(shared / "grain/warehouse.xlsx", index_col=0, engine="openpyxl"))
    positions = [(n // 20 + 1, n // 4 % 5 + 1, n % 4 + 1, None) for n in range(200)]
    assert [entry.channel.position for entry in raw.entries] == positions


def test_the_dryer_workbook_equals_its_csv(shared):
    workbook, text = (read_file(shared / f"dryer/simulated-logbook.{kind}") for kind in ("xlsx", "csv"))
    assert workbook.times.tolist() == text.times.tolist()
    by_role = [sorted(range(8), key=lambda i, book=book: book.entries[i].channel.role) for book in (workbook, text)]
    np.testing.assert_array_equal(workbook.values[by_role[0]], text.values[by_role[1]])


def test_the_long_paddy_store(shared):
    frame = pd.read_csv(shared / "grain/paddy-store-long.csv", parse_dates=["detection_time"])
    grain = frame.pivot(index="detection_time", columns=["grid_x", "grid_y", "grid_z"], values="temperature_grain")
    grain = grain.sort_index(axis=1)
    grain.columns = ["x{}_y{}_z{}".format(*place) for place in grain.columns]
    assert_same(
        read_file(shared / "grain/paddy-store-long.csv"),
        grain.join(frame.groupby("detection_time").first().iloc[:, 4:]),
    )


def test_weather_workbooks(shared):
    daily = pd.read_excel(shared / "grain/warehouse-weather.xls", index_col=0, engine="calamine")
    assert_same(
        read_file(shared / "grain/warehouse-weather.xls"),
        daily.set_axis(pd.to_datetime(daily.index.astype(str), format="%Y%m%d")),
    )
    hourly = pd.read_excel(shared / "canopy/cotton-weather.xlsx", index_col=0, engine="openpyxl").drop(
        columns=["Year", "Day", "Time", "Wind Direction"]
    )
    hourly.index = pd.to_datetime(hourly.index, format="%d/%m/%Y %I:%M:%S %p")
    assert_same(read_file(shared / "canopy/cotton-weather.xlsx"), hourly)


# Rows, first time, and one channel's first value, as they stand in each file.
@pytest.mark.parametrize(
    ("name", "rows", "first", "channel", "value"),
    [
        ("loggers/campbell-toa5.txt", 1151, "2019-05-26 12:00", "Temperature_Avg", -2.071),
        ("loggers/hobo-celsius.csv", 958, "2016-06-21 12:50", "RH, %", 52.572),
        ("loggers/hobo-fahrenheit.csv", 6746, "2009-05-06 11:11", "H08 Temp., °C", (77.31 - 32) / 1.8),
        ("loggers/nivus.txt", 1057, "2014-04-17 11:45", "Füllstand [m]", 0.059),
        ("loggers/nivus.txt", 1057, "2014-04-17 11:45", "ADC_2 [mA]", 124.728),
        ("loggers/ori-mlog.csv", 1570, "2013-05-08 11:50", "Temp [C]", 17.87),
        ("loggers/wincc.csv", 66, "2023-02-10 17:45", "Tag4", 1693),
        ("canopy/greenhouse.csv", 8642, "2020-08-16 12:45", "Sensor PMC (21B) - Surface temperature", 29),
        ("spreadsheets/calamine-date_1904.xls", 2, "2021-01-01 00:00", "Column B", 15),
        ("spreadsheets/calamine-date_1904.xlsx", 2, "2021-01-01 00:00", "Column B", 15),
    ],
)
def test_logger_exports(shared, name, rows, first, channel, value):
    logbook = read_file(shared / name)
    assert (len(logbook.times), times_of(logbook)[0]) == (rows, first)
    assert next(values[0] for own, values in values_of(logbook).items() if own.startswith(channel)) == pytest.approx(
        value
    )


def test_spreadsheets_that_are_no_logbooks_say_what_is_missing(shared):
    paths = [path for path in (shared / "spreadsheets").iterdir() if "calamine-date" not in path.name]
    assert len(paths) == 11
    for path in paths:
        with pytest.raises(UserError, match=r"no column of|no rows|does not look like a logbook"):
            read_file(path)
