"""Reports are read back with other libraries than those that wrote them."""

from dataclasses import replace
from datetime import UTC, date, datetime

import openpyxl
import pytest
from pypdf import PdfReader

from engine.core.clock import DAY
from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.figures import Column, Table
from engine.jobs import Job
from engine.learning.training import Request
from engine.plant import channel_views, models
from engine.plant.reporting import Scope, export_report
from engine.report.workbook import write_table
from engine.site import assets
from tests.helpers import as_csv, daily_log, import_text, simulated_silo

NAMES = ["粮温 1", "Température Łódź Δ", "=1+1", "<b>bold</b> & co"]
BERLIN = Display("Europe/Berlin")


@pytest.fixture
def plant(site):
    import_text(site, as_csv(simulated_silo(150)))
    silo = assets.find_asset(site, "Silo")
    renamed = [replace(channel, name=name) for channel, name in zip(silo.channels, NAMES, strict=False)]
    assets.save_assets(site, [replace(silo, channels=(*renamed, *silo.channels[4:]))])
    models.train_model(
        site, assets.find_asset(site, "Silo"), Request([7 * DAY, 30 * DAY], "ridge"), models.run_here, Job()
    )
    import_text(site, daily_log([13.7, -2], "Air (m³/h)"), asset="Fan m3/h")
    return site


def export(site, name, scope=None, display=BERLIN):
    export_report(site, scope or Scope(), display, site.path.parent / name, models.run_here, Job())
    return site.path.parent / name


def test_the_pdf(plant):
    pages = PdfReader(export(plant, "a.PDF")).pages
    text = " ".join(" ".join(page.extract_text().split()) for page in pages)
    for expected in ["Plant", "2025-01-01 to 2025-05-30", "What needs attention", "°C", "m³/h", "In 30 days", *NAMES]:
        assert expected.replace(" ", "") in text.replace(" ", "")
    assert [f"Page {n} of {len(pages)}" in page.extract_text() for n, page in enumerate(pages, 1)] == [True] * len(
        pages
    )
    assert not any(page.images for page in pages)
    assert pages[0].get_contents().get_data().count(b" l ") > 500


def test_the_workbook(plant):
    book = openpyxl.load_workbook(export(plant, "a.xlsx"))
    readings, fan = book["Silo Readings"], book["Fan m3 h Readings"]
    assert [cell.value for cell in readings[1]][1:5] == [f"{name} (°C)" for name in NAMES]
    assert list(fan.values) == [("Time", "Air (m³/h)"), (datetime(2025, 1, 1, 9), 13.7), (datetime(2025, 1, 2, 9), -2)]
    assert readings.cell(readings.max_row, 1).value == datetime(2025, 5, 30, 10)
    assert all(sheet.freeze_panes for sheet in book)
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    assert len(book["Summary"]._charts) == 3
    _, start, end, days, middle, low, high = list(book["Silo Forecast"].values)[1]
    assert ((end - start).days, days) == (7, 7)
    assert low < middle < high


def test_us_units_and_a_past_period_without_a_forecast(plant):
    scope = Scope(["silo"], date(2025, 1, 2), date(2025, 1, 3))
    book = openpyxl.load_workbook(export(plant, "a.xlsx", scope, Display(us_units=True)))
    rows = list(book["Readings"].values)
    assert (len(rows), rows[0][1]) == (3, "粮温 1 (°F)")
    assert rows[1][1] == pytest.approx(simulated_silo(150).values[1, 0] * 1.8 + 32)
    assert "Forecast" not in book.sheetnames


@pytest.mark.parametrize("name", ["a.pdf", "a.xlsx"])
def test_one_reading_is_enough_and_a_missing_folder_is_an_error(site, name):
    import_text(site, daily_log([5]))
    assert export(site, name).stat().st_size > 3000
    with pytest.raises(UserError, match="could not be written"):
        export(site, f"nowhere/{name}")


def test_no_readings_and_unknown_formats_are_refused(site):
    with pytest.raises(UserError, match="no readings"):
        export(site, "a.pdf")
    with pytest.raises(UserError, match="Change the extension"):
        export(site, "a.docx")


def test_awkward_cells_survive(tmp_path):
    rows = [["=====", "bell\x07", datetime(2026, 1, 1, 5, tzinfo=UTC), float("nan"), -1.5]]
    write_table(Table("m3/h", [Column(letter) for letter in "abcde"], rows), tmp_path / "a.xlsx", Job())
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert [cell.data_type for cell in cells] == ["s", "s", "d", "n", "n"]
    assert [cells[index].value for index in (0, 2, 3, 4)] == ["=====", datetime(2026, 1, 1, 5), None, -1.5]


def test_too_many_readings_are_thinned_and_say_so(monkeypatch):
    monkeypatch.setattr(channel_views, "MOST_CELLS_LISTED", 200)
    table, note = channel_views.readings_table(simulated_silo(150), Display())
    assert len(table.rows) == 23
    assert "every 7 days" in note
