"""From a path to the sheets in it. The content decides how it is read, since exports often have the wrong extension."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from engine.core.errors import UserError
from engine.core.files import read_bytes
from engine.core.wording import listed
from engine.jobs import Cancelled, Job
from engine.logbook import workbook_formats
from engine.logbook.cells import Quantity, UnsavedFormula
from engine.logbook.sheet import Sheet, build_sheet, check_size
from engine.logbook.text_files import read_text_file
from engine.logbook.workbook_formats import Formats

MOST_BYTES = 500_000_000
MOST_UNPACKED_BYTES = 1_500_000_000
EXTENSIONS = (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".txt", ".dat")

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_sheets(path: Path, job: Job, only: str | None = None) -> list[Sheet]:
    """Every visible sheet that holds something, or `only` the one of that name; a text file is one sheet."""
    job.report(f"Reading {path.name}")
    content = read_bytes(path, MOST_BYTES, "Split it into shorter periods.")
    if content.startswith(b"SQLite format"):
        raise UserError(f"{path.name} is a site or another database, not a logbook. Choose a workbook or a CSV file.")
    if content.startswith((_ZIP, _OLE)):
        sheets = _read_workbook(path.name, content, only, job)
    else:
        sheets = [read_text_file(path.name, content, job)]
    sheets = [sheet for sheet in sheets if sheet.kinds.any()]
    if not sheets:
        raise UserError(f"{path.name} is empty. A logbook needs a column of times and a column of readings.")
    return [replace(sheets[0], source=path.name)] if len(sheets) == 1 else sheets


def _read_workbook(name: str, content: bytes, only: str | None, job: Job) -> list[Sheet]:
    try:
        formats_of = _format_reader(name, content, job)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            sheets = [entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
            wanted = [
                s.name
                for s in sheets
                if (s.name.lower() == only.lower() if only else s.visible == SheetVisibleEnum.Visible)
            ]
            if only and not wanted:
                raise UserError(f"{name} has no sheet '{only}'. Choose {listed([s.name for s in sheets], 8, 'or')}.")
            return [_read_sheet(workbook, sheet, f"{name} [{sheet}]", formats_of(sheet), job) for sheet in wanted]
    except (UserError, Cancelled):
        raise
    except PasswordError:
        raise UserError(f"{name} is protected by a password. Save a copy without one.") from None
    except Exception as error:  # a broken archive fails in many ways, in three libraries
        raise UserError(f"{name} is damaged or is not a workbook. Open it in Excel and save it as .xlsx.") from error


def _format_reader(name: str, content: bytes, job: Job) -> Callable[[str], Formats]:
    if content.startswith(_OLE):
        CalamineWorkbook.from_filelike(io.BytesIO(content)).close()  # a password shows here
        return workbook_formats.xls_formats(content).__getitem__
    archive = ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise UserError(f"{name} unpacks to more than {MOST_UNPACKED_BYTES / 1e9:g} GB. Split it into shorter periods.")
    if "content.xml" in archive.namelist():
        return workbook_formats.ods_formats(archive, job).__getitem__
    return lambda sheet: workbook_formats.xlsx_formats(archive, sheet, name, job)


def _read_sheet(workbook: CalamineWorkbook, name: str, source: str, formats: Formats, job: Job) -> Sheet:
    cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
    last_row, last_column = cells.end or (-1, -1)
    height = max([last_row, *(row for row, _ in formats.unsaved)]) + 1
    width = max([last_column, *(column for _, column in formats.unsaved)]) + 1
    check_size(source, height, width)
    sheet = build_sheet(source, _rows(cells, formats, height, width), job, height)
    return replace(sheet, merged=formats.merged, counts_from_1904=formats.counts_from_1904, widths=None)


def _rows(cells: CalamineSheet, formats: Formats, height: int, width: int) -> Iterator[list[object]]:
    """Rows from A1, with the cells that their format changes."""
    changed: dict[int, list[tuple[int, str]]] = {}
    for (row, column), unit in (formats.units | dict.fromkeys(formats.unsaved, "")).items():
        changed.setdefault(row, []).append((column, unit))
    margin = [""] * (cells.start[1] if cells.start else 0)
    stored: Iterator[Sequence[object]] = cells.iter_rows(preserve_errors=True) if cells.start else iter(())
    for row in range(height):
        values: list[object] = [*margin, *next(stored, ())]
        if formats.has_errors:
            values = [value.value if isinstance(value, CellError) else value for value in values]
        values += [""] * (width - len(values))
        for column, unit in changed.get(row, ()):
            if not unit:
                values[column] = UnsavedFormula()
            elif column < width and isinstance(value := values[column], float | int):
                values[column] = Quantity(round(value * (100 if unit == "%" else 1), 10), unit)
        yield values
