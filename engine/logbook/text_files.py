"""Delimited text."""

import csv
import io
import locale
import re
from collections.abc import Iterator
from dataclasses import replace

from charset_normalizer import from_bytes

from engine.core.errors import UserError
from engine.jobs import Job
from engine.logbook.sheet import Sheet, build_sheet

# With every code page allowed, a lone degree sign in a file of numbers is taken for Arabic or Chinese.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb2312", locale.getencoding()]
HEAD_BYTES = 4_000_000  # decoding a whole large file in one call would freeze the window
SAMPLE_CHARACTERS = 200_000


def read_text_file(source: str, content: bytes, job: Job) -> Sheet:
    head = content if len(content) <= HEAD_BYTES else content[:HEAD_BYTES].rpartition(b"\n")[0]
    matches = from_bytes(head, cp_isolation=ENCODINGS, threshold=0.5)
    match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if match is None:
        raise UserError(f"{source} is not a workbook or a text file that can be read. Save it as .xlsx or CSV UTF-8.")
    text = io.TextIOWrapper(
        io.BytesIO(content), "utf_8_sig" if match.encoding == "utf_8" else match.encoding, errors="replace", newline=""
    )
    return _read(source, text, head.count(b"\n") * len(content) // max(len(head), 1), job)


def read_pasted(source: str, text: str, job: Job) -> Sheet:
    return _read(source, io.StringIO(text, newline=""), 0, job)


def _read(source: str, text: io.TextIOBase, lines: int, job: Job) -> Sheet:
    sample = text.read(SAMPLE_CHARACTERS)
    if re.match(r"\s*<[?!a-zA-Z]", sample):
        raise UserError(f"{source} is a web page or XML, not a table. Open it in Excel and save it as .xlsx.")
    text.seek(0)
    separator = _separator(sample)
    return replace(build_sheet(source, _rows(source, text, separator), job, lines), separator=separator)


def _separator(sample: str) -> str:
    """The first that most lines have. A comma comes late because it may be the decimal mark."""
    lines = [line for line in re.sub(r'"[^"\n]*"', "q", sample).splitlines() if line.strip()][-200:]
    shares = {mark: sum(mark in line for line in lines) / max(len(lines), 1) for mark in "\t;|, "}
    shares["|"] *= 3 * sample.count("|") >= sample.count(",")  # a few bars among many commas are inside fields
    commonest = max(shares[mark] for mark in "\t;|,")
    return next(mark for mark, share in shares.items() if share >= 0.8 * commonest > 0.1 or mark == " ")


def _rows(source: str, text: io.TextIOBase, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for row in reader:
            if reader.line_num > line + 1 and any(_swallowed_rows(cell, separator) for cell in row):
                raise csv.Error
            line = reader.line_num
            yield row
    except csv.Error:
        raise UserError(
            f"{source}, line {line + 1}: a quotation mark is never closed, or a field is far too long. "
            "Correct that line and try again."
        ) from None


def _swallowed_rows(cell: str, separator: str) -> bool:
    """Whether a field with line breaks holds what look like rows of the table."""
    return any(re.search(r"\d[-/.]\d+[-/.]\d", line) and separator in line for line in cell.splitlines()[1:])
