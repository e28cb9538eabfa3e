import re
import zipfile
from datetime import datetime

import openpyxl
import pytest

from engine.core.channels import ASSET_KINDS
from engine.core.display import Display
from engine.core.errors import UserError
from engine.jobs import Job
from engine.logbook.choices import Choices
from engine.logbook.examining import combine, examine_all, logbooks_in
from engine.logbook.files import read_sheets
from engine.logbook.writing import usual_channels, write_template
from tests.helpers import daily_log, read_file, reasons_of, times_of, values_of, write_workbook

DAYS = [datetime(2026, 1, day) for day in range(1, 6)]
ODS = """<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0">
<office:body><office:spreadsheet><table:table table:name="Log">{}</table:table></office:spreadsheet></office:body>
</office:document-content>"""


def rewrite_sheet(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["xl/worksheets/sheet1.xml"] = change(parts["xl/worksheets/sheet1.xml"])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def test_percent_is_decided_cell_by_cell(tmp_path):
    rows = [["Time", "RH"], *zip(DAYS, [0.655, 65.5, "65.5%", 65.5, 0.655], strict=True)]
    path = write_workbook(tmp_path / "a.xlsx", rows, {"B2": "0.0%", "B3": '0.0"%"', "B5": r"0.0\%", "B6": "0%"})
    assert values_of(read_file(path)) == {"RH": [65.5] * 5}


def test_a_format_that_shows_fahrenheit_is_the_unit(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [["Time", "T1"], [DAYS[0], 50]], {"B2": '0.0"°F"'})
    assert values_of(read_file(path)) == {"T1": [10]}


def test_percent_in_an_open_document(tmp_path):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    header = "".join(map(text.format, ["Time", "RH 1", "RH 2"]))
    cells = '<table:table-cell office:value-type="date" office:date-value="2026-01-01"/>'
    cells += '<table:table-cell office:value-type="percentage" office:value="0.655" table:number-columns-repeated="2"/>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", ODS.format("".join(f"<table:table-row>{row}</table:table-row>" for row in (header, cells)))
        )
    assert values_of(read_file(tmp_path / "a.ods")) == {"RH 1": [65.5], "RH 2": [65.5]}


def test_formulas_with_no_result_and_errors_are_told_apart_from_blanks(tmp_path):
    rows = [["Time", "T1"], *zip(DAYS, [5, "=B2+1", "#DIV/0!", None, 6], strict=True)]
    reasons = reasons_of(read_file(write_workbook(tmp_path / "a.xlsx", rows)))
    assert sorted(reasons) == ["B3", "B4"]
    assert "open the file in Excel and save it" in reasons["B3"]
    assert "error" in reasons["B4"]


@pytest.mark.parametrize("declared", [b"A1", b"A1:XFD1048576"])
def test_the_declared_size_is_not_believed(tmp_path, declared):
    path = write_workbook(tmp_path / "a.xlsx", [["Time", "T1"], *zip(DAYS, range(5), strict=True)])
    rewrite_sheet(path, lambda xml: xml.replace(b"A1:B6", declared))
    assert values_of(read_file(path)) == {"T1": [0, 1, 2, 3, 4]}


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_fills_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "Time", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="stray cells"):
        read_file(tmp_path / "a.xlsx")


def test_a_table_away_from_a1_keeps_its_addresses(tmp_path):
    rows = [[], [], [None, None, "Time", "T1"], [None, None, DAYS[0], 5], [None, None, DAYS[1], "-"]]
    assert reasons_of(read_file(write_workbook(tmp_path / "a.xlsx", rows))) == {"D5": "marked as no reading"}


@pytest.mark.parametrize(
    ("encoding", "header"),
    [("cp1252", "Température (°F)"), ("utf-16", "Außen (°F)"), ("utf-8-sig", "粮温 (°F)"), ("gb2312", "粮仓温度 (°F)")],
)
def test_encodings_keep_the_degree_sign(tmp_path, encoding, header):
    (tmp_path / "a.xls").write_text(daily_log([50] * 40, header), encoding=encoding)
    assert values_of(read_file(tmp_path / "a.xls")) == {header.replace("°F", "°C"): [10] * 40}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0junk", "damaged"),
        (b"<html><td>", "web page"),
    ],
)
def test_files_that_cannot_be_read(tmp_path, content, cause):
    (tmp_path / "a.xlsx").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_file(tmp_path / "a.xlsx")


def sheets_of(path, tables):
    book = openpyxl.Workbook()
    book.active.append(["Notes about this file"])
    for name, rows in tables.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return logbooks_in(examine_all(read_sheets(path, Job()), lambda _: Choices(), None, Job()))


def test_monthly_sheets_join_and_share_their_date_order(tmp_path):
    months = {"Jan": [["Date", "T1"], ["31/01/2026", 1]], "Feb": [["Date", "T1"], ["01/02/2026", 2]]}
    assert times_of(combine(sheets_of(tmp_path / "a.xlsx", months))) == ["2026-01-31 00:00", "2026-02-01 00:00"]


def test_sheets_of_two_silos_are_not_joined(tmp_path):
    silos = {name: [["Date", "T1"], [DAYS[0], value]] for name, value in (("North", 1), ("South", 2))}
    with pytest.raises(UserError, match="--sheet"):
        combine(sheets_of(tmp_path / "a.xlsx", silos))


@pytest.mark.parametrize("kind", ASSET_KINDS)
@pytest.mark.parametrize("us_units", [False, True])
def test_a_filled_template_reads_back_as_its_channels(tmp_path, kind, us_units):
    channels, display = usual_channels(kind), Display(us_units=us_units)
    write_template(channels, display, tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    book.active.append([DAYS[0], *(display.value(50.0, channel.unit) for channel in channels)])
    book.save(tmp_path / "a.xlsx")
    readings = read_file(tmp_path / "a.xlsx").readings()
    assert readings.channels == tuple(channels)
    assert readings.values[0] == pytest.approx(50)


def test_the_limit_on_columns_is_stated(tmp_path):
    (tmp_path / "a.csv").write_text("time" + ",T" * 6000)
    with pytest.raises(UserError, match=re.escape("5,000 columns")):
        read_file(tmp_path / "a.csv")
