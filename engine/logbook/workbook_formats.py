"""What calamine does not tell: formats that change a number, formulas with no result, and the date system."""

import io
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from engine.jobs import Job
from engine.logbook.sheet import MOST_CELLS, MOST_COLUMNS, Area, check_size, column_number

Place = tuple[int, int]

CHUNK_BYTES = 1 << 20
BUILT_IN_PERCENT = ("9", "10")

_REFERENCE = re.compile(rb'\br="([A-Z]+)(\d+)"')
_NO_RESULT = re.compile(rb"(?:f>|<(?:\w+:)?f [^>]*/>)(?:<(?:\w+:)?v ?(?:/>|></(?:\w+:)?v>))?</(?:\w+:)?c>")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


@dataclass
class Formats:
    counts_from_1904: bool = False
    has_errors: bool = True
    units: dict[Place, str] = field(default_factory=dict)
    unsaved: list[Place] = field(default_factory=list)
    merged: list[Area] = field(default_factory=list)


def unit_shown(number_format: str) -> str:
    """'%' if the format multiplies by 100 (a quoted or escaped sign is only printed), '°F', or nothing that matters."""
    if "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", number_format):
        return "%"
    return "°F" if re.search(r"[°º] ?F|℉", re.sub(r'["\\]', "", number_format)) else ""


def xlsx_formats(archive: ZipFile, sheet_name: str, source: str, job: Job) -> Formats:
    """Searches the sheet's XML as bytes: parsing it for these few cells would take ten times as long as reading it."""
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    formats = Formats(any(entry.get("date1904") in ("1", "true") for entry in workbook.iterfind("{*}workbookPr")))
    formats.has_errors = False
    styled = {unit: re.compile(rb' s="(?:%s)"' % b"|".join(ids)) for unit, ids in _unit_styles(archive).items()}
    oversize = None
    for chunk in _whole_rows(archive, _sheet_part(archive, workbook, sheet_name)):
        job.check()
        if oversize is None:
            oversize = _declares_too_much(chunk)
        if oversize:
            _check_extent(chunk, source)
        formats.has_errors |= b"#" in chunk  # looking for one byte first is many times faster
        for unit, pattern in styled.items():
            formats.units |= {place: unit for _, place in _cells_matching(pattern, chunk)}
        if b"f" in chunk and (b"f>" in chunk or b"f " in chunk):
            formats.unsaved += [place for tag, place in _cells_matching(_NO_RESULT, chunk) if b't="str"' not in tag]
        if b"C" in chunk and b"mergeCell " in chunk:
            corners = re.findall(rb'mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"', chunk)
            formats.merged += [(_place(*area[:2]), _place(*area[2:])) for area in corners]
    return formats


def xls_formats(content: bytes) -> dict[str, Formats]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO(), ragged_rows=True)
    codes = {key: entry.format_str or "" for key, entry in book.format_map.items()}
    unit_of = [unit_shown(codes.get(style.format_key, "")) for style in book.xf_list]
    found = {}
    for sheet in book.sheets():
        places = ((row, column) for row in range(sheet.nrows * any(unit_of)) for column in range(sheet.row_len(row)))
        found[sheet.name] = Formats(
            counts_from_1904=book.datemode == 1,
            units={place: unit for place in places if (unit := unit_of[sheet.cell_xf_index(*place)])},
            merged=[((top, left), (bottom - 1, right - 1)) for top, bottom, left, right in sheet.merged_cells],
        )
    return found


def ods_formats(archive: ZipFile, job: Job) -> dict[str, Formats]:
    found: dict[str, Formats] = {}
    formats, row, from_1904 = Formats(), 0, False
    with archive.open("content.xml") as content:
        for _, element in ElementTree.iterparse(content):
            if element.tag == f"{_TABLE}null-date":
                from_1904 = element.get(f"{_TABLE}date-value", "").startswith("1904")
            elif element.tag == f"{_TABLE}table-row":
                job.check()
                rows = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                _add_ods_row(formats, element, rows)
                row = rows.stop
                element.clear()
            elif element.tag == f"{_TABLE}table":
                formats.counts_from_1904 = from_1904
                found[element.get(f"{_TABLE}name", "")] = formats
                formats, row = Formats(), 0
    return found


def _add_ods_row(formats: Formats, row: ElementTree.Element, rows: range) -> None:
    columns = range(0)
    for cell in row:
        columns = range(columns.stop, columns.stop + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        value_type, formula = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_TABLE}formula")
        if value_type or formula:
            check_size("The workbook", rows.stop, columns.stop)
            places = ((r, c) for r in rows for c in columns)
            if value_type == "percentage" or (value_type == "float" and "".join(cell.itertext()).endswith("°F")):
                formats.units |= dict.fromkeys(places, "°F" if value_type == "float" else "%")
            elif not value_type and not len(cell):
                formats.unsaved += places
        if across := cell.get(f"{_TABLE}number-columns-spanned"):
            down = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
            formats.merged.append(((rows[0], columns[0]), (rows[0] + down - 1, columns[0] + int(across) - 1)))


def _unit_styles(archive: ZipFile) -> dict[str, list[bytes]]:
    """The numbers of the cell styles that show each unit."""
    found: dict[str, list[bytes]] = {}
    if "xl/styles.xml" in archive.namelist():
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
        custom = {code.get("numFmtId"): code.get("formatCode", "") for code in styles.iterfind("{*}numFmts/{*}numFmt")}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            number = style.get("numFmtId")
            if unit := "%" if number in BUILT_IN_PERCENT else unit_shown(custom.get(number, "")):
                found.setdefault(unit, []).append(b"%d" % index)
    return found


def _sheet_part(archive: ZipFile, workbook: ElementTree.Element, name: str) -> str:
    sheet = next(sheet for sheet in workbook.iterfind("{*}sheets/{*}sheet") if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _whole_rows(archive: ZipFile, part: str) -> Iterator[bytes]:
    with archive.open(part) as stream:
        rest = b""
        while chunk := stream.read(CHUNK_BYTES):
            rows, closing, rest = (rest + chunk).rpartition(b"row>")
            if closing:
                yield rows
        yield rest


def _cells_matching(pattern: re.Pattern[bytes], chunk: bytes) -> Iterator[tuple[bytes, Place]]:
    """The opening tag and the place of the cell round each match."""
    for found in pattern.finditer(chunk):
        start = chunk.rfind(b"<c " if b"<c " in chunk[:4096] else b"c ", 0, found.start() + 1)
        tag = chunk[start : chunk.find(b">", start)]
        if reference := _REFERENCE.search(tag):
            yield tag, _place(*reference.groups())


def _place(letters: bytes, row: bytes) -> Place:
    return int(row) - 1, column_number(letters.decode())


def _declares_too_much(head: bytes) -> bool:
    declared = re.search(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', head[:4096])
    row, column = _place(*declared.groups()) if declared else (0, 0)
    return column >= MOST_COLUMNS or (row + 1) * (column + 1) > MOST_CELLS


def _check_extent(chunk: bytes, source: str) -> None:
    """Formatting alone can stretch the declared size, so look at the cells that hold something."""
    places = [_place(*found) for found in re.findall(rb'c r="([A-Z]+)(\d+)"[^>/]*><(?!/)', chunk)]
    if places:
        check_size(source, places[-1][0] + 1, max(column for _, column in places) + 1)
