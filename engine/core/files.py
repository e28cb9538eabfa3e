"""Writing a file so that a failure never costs the old one."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from engine.core.errors import UserError


class WriteRefused(UserError):
    """The target could not be written; trying again or another name may work."""


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give a path beside `target` to write to, and move it into place if all went well."""
    draft = target.parent / f".{target.stem[:40]}.{os.getpid()}.part"
    try:
        draft.touch()
        yield draft
        draft.replace(target)
    except OSError as error:
        cure = (
            "Close it if it is open in Excel or a PDF viewer, or choose another name."
            if isinstance(error, PermissionError)
            else "Choose another name or folder."
        )
        raise WriteRefused(f"{target} could not be written ({error.strerror or error}). {cure}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def read_bytes(path: Path, most: int, cure: str) -> bytes:
    """The whole file, if it holds at most `most` bytes. No handle stays open."""
    try:
        if (size := path.stat().st_size) > most:
            raise UserError(f"{path.name} is {size / 1e6:,.0f} MB; the limit is {most / 1e6:,.0f} MB. {cure}")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Check the name and the folder.") from error


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula when it opens a CSV file."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


@contextmanager
def csv_file(target: Path, header: Sequence[str]) -> Iterator[TextIO]:
    """An open CSV file with its header written."""
    with replacing(target) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(map(inert, header))
        yield file


def write_csv(target: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with csv_file(target, header) as file:
        safe = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
        csv.writer(file, lineterminator="\n").writerows(safe)
