from dataclasses import replace

import pytest

from engine.core.display import Display
from engine.core.errors import UserError
from engine.jobs import Job
from engine.logbook.choices import ChannelChoice, Choices
from engine.logbook.examining import examine
from engine.plant.entry import typed_delivery
from engine.plant.importing import Delivery, import_logbooks, remembered_choices
from engine.site import assets
from tests.helpers import daily_log, examined_text, import_text, stored


def delivery(source, text):
    sheet = replace(examined_text(text).sheet, source=source)
    return Delivery(examine(sheet, Choices(), "UTC", Job()))


def test_the_mapping_and_date_order_are_remembered_for_the_next_file_of_that_shape(site):
    first = examined_text("Date,A,B\n31/01/2026,50,1", "UTC", channels={"A": ChannelChoice(unit="°F")})
    import_logbooks(site, [Delivery(first, "Silo")], Job())
    sheet = examined_text("February\n\nDATE,A,B\n01/02/2026,68,1").sheet
    import_logbooks(site, [Delivery(examine(sheet, remembered_choices(site, sheet), "UTC", Job()), "Silo")], Job())
    assert stored(site)["A"] == [10, 20]
    assert remembered_choices(site, examined_text("Date,B,A\n2026-01-01,1,1").sheet) == Choices()


def test_each_file_finds_its_asset(site):
    files = [
        ("north jan.csv", daily_log([1, 2]), "north jan"),
        ("north 2025-02.csv", daily_log([3], first_day=40), "north jan"),
        ("export.csv", daily_log([2, 4], first_day=1), "north jan"),
        ("bins.xlsx [Bin A]", daily_log([8, 9], first_day=90), "Bin A"),
        ("bins.xlsx [Bin A]", daily_log([7, 7], first_day=90), "Bin A"),
        ("log.xlsx [silo_3]", daily_log([1, 2]), "Silo 3"),
    ]
    outcomes = import_logbooks(site, [delivery(source, text) for source, text, _ in files], Job())
    assert [outcome.asset for outcome in outcomes] == [asset for *_, asset in files]
    assert stored(site, "north jan") == {"T1": [1, 2, 4, 3]}


def typed(site, rows, display):
    made = typed_delivery(assets.find_asset(site, "Silo"), rows, display, True, False, Job())
    return import_logbooks(site, [made], Job())


def test_typed_readings_are_in_the_units_shown(site):
    import_text(site, daily_log(["1,2"], "T1,Top (°C)"))
    typed(
        site, [["02/01/2025 08:00", "", "50,9"], ["2025-01-03 08:00", "", ""]], Display(us_units=True, decimal_mark=",")
    )
    assert stored(site) == {"T1": [1, None], "Top (°C)": [2, 10.5]}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["2025-01-03", "1o"], "row 2, T1: text"),
        (["soon", "5"], "row 2: it has no date"),
        (["2025-01-03", "999"], "row 2, T1"),
        (["2072-01-03", "5"], "in the future"),
    ],
)
def test_one_bad_typed_cell_stops_them_all(site, row, message):
    import_text(site, daily_log([1]))
    with pytest.raises(UserError, match=message):
        typed(site, [["2025-01-02", "5"], row], Display())
    assert stored(site) == {"T1": [1]}
