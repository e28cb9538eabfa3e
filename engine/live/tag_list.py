"""Tags as rows of text: in a tag list file, and in the table where they are typed."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from engine.core import units
from engine.core.channels import LONGEST_NAME, name_key
from engine.core.errors import UserError
from engine.core.files import write_csv
from engine.jobs import Job
from engine.live.devices import DS18B20, FUNCTIONS, MOST_TAGS, ORDERS, TYPES, Tag
from engine.logbook.files import read_sheets

Row = Mapping[str, str]

COLUMNS = ("name", "table", "address", "type", "order", "scale", "offset", "unit", "missing")
EXTRA_COLUMNS = ("probe", "asset", "role")

_PREFIXES = {"0": "coil", "1": "discrete", "3": "input", "4": "holding"}
_TYPE_NAMES = {"bit": "bool", "float": "float32", "real": "float32", "double": "float64", "word": "uint16"}
_TYPE_NAMES |= {"dint": "int32", "udint": "uint32", "dword": "uint32", "boolean": "bool"}
# A column that is not recognised is passed over, which for a scale or a byte order would give wrong values.
_COLUMN_NAMES = {"tag": "name", "tag name": "name", "data type": "type", "units": "unit", "missing value": "missing"}
_COLUMN_NAMES |= dict.fromkeys(("byte order", "word order"), "order")
_COLUMN_NAMES |= dict.fromkeys(("scale factor", "scaling", "factor", "multiplier", "gain"), "scale")
_SPREADSHEET_GUARD = re.compile(r"^'(?=[=+@-])")


def read_rows(path: Path, job: Job) -> dict[int, Row]:
    """The rows under the header, by their number in the file."""
    for sheet in read_sheets(path, job):
        for top in range(min(sheet.height, 50)):
            header = column_keys(sheet.row_texts(top))
            if {"name", "address"} <= set(header):
                if twice := next((one for one in (*COLUMNS, *EXTRA_COLUMNS) if header.count(one) > 1), None):
                    raise UserError(f"{path.name}, row {top + 1}: two columns give the {twice}. Remove or rename one.")
                if sheet.height - top > 2 * MOST_TAGS:
                    raise UserError(f"{path.name} has over {MOST_TAGS:,} tags, which is the limit for one device.")
                lines = ((row + 1, sheet.row_texts(row)) for row in range(top + 1, sheet.height))
                return {
                    n: dict(zip(header, (_SPREADSHEET_GUARD.sub("", text) for text in texts), strict=True))
                    for n, texts in lines
                }
    raise UserError(f"{path.name} is not a tag list. It needs a header row: {','.join(COLUMNS)}.")


def parse_tags(rows: Mapping[int, Row], references: bool, source: str) -> dict[int, Tag]:
    """Empty rows are passed over, and so is a row of dashes. The first bad row stops it."""
    tags: dict[int, Tag] = {}
    names: dict[str, int] = {}
    for number, row in rows.items():
        if not any(row.get(column, "").strip("-") for column in COLUMNS):
            continue
        try:
            tag = parse_tag(row, references)
        except UserError as problem:
            raise UserError(f"{source}, row {number}: {problem}") from None
        if (earlier := names.setdefault(name_key(tag.name), number)) != number:
            raise UserError(f"{source}: rows {earlier} and {number} are both called '{tag.name}'. Rename one.")
        tags[number] = tag
    if not 0 < len(tags) <= MOST_TAGS:
        raise UserError(f"{source} has {len(tags):,} tags. A device needs 1 to {MOST_TAGS:,}.")
    return tags


def parse_tag(row: Row, references: bool) -> Tag:
    name, written_table, address, kind, order, scale, offset, unit, missing = (row.get(c, "").strip() for c in COLUMNS)
    name = " ".join(re.sub(r"[\x00-\x1f]", " ", name).split())
    written_table, address, kind, order = map(_plain, (written_table, address, kind, order))
    if not 0 < len(name) <= LONGEST_NAME:
        raise UserError(f"a tag needs a name of 1 to {LONGEST_NAME} characters.")
    table = next((one for one in FUNCTIONS if written_table.lower().startswith(one)), written_table)
    if name_key(written_table).startswith("input stat"):  # Modicon's name for the discrete inputs
        table = "discrete"
    if written_table and table not in FUNCTIONS:
        raise UserError(f"'{table}' is not a table. Write holding, input, coil or discrete.")
    table, wire_offset = locate(table, address, references)
    kind = _TYPE_NAMES.get(kind.lower(), kind.lower())
    if FUNCTIONS[table] < 3:
        if not written_table and kind not in ("", "bool"):  # most likely a register's reference with a digit lost
            raise UserError(f"reference {address} is a bit in the {table} table, not {kind}. Check its digits.")
        kind = "bool"
    if not kind:
        raise UserError(f"the type is missing. Write {', '.join(TYPES)}.")
    if kind not in TYPES:
        raise UserError(f"'{kind}' is not a type. Write {', '.join(TYPES)}.")
    if (order := order.upper() or ORDERS[0]) not in ORDERS:
        raise UserError(f"'{order}' is not a byte order. Write {', '.join(ORDERS)}.")
    if (probe := row.get("probe", "").strip().upper()) not in ("", DS18B20):
        raise UserError(f"'{probe}' is not a probe that needs special care. Write {DS18B20}, or nothing.")
    sentinels = tuple(_sentinel(text, kind) for text in re.split(r"[ |]+", missing) if text)
    factor, shift = _number(scale or "1", "scale"), _number(offset or "0", "offset")
    tag = Tag(name, table, wire_offset, kind, order, factor, shift, units.known_unit(unit) or unit, sentinels, probe)
    if wire_offset + tag.width > 65536:
        hint = "" if references else " If it is a reference such as 400001, choose that notation."
        raise UserError(f"address {address} is past the last register, 65535.{hint}")
    if not factor:
        raise UserError("a scale of 0 would make every reading the same. Leave it empty for 1.")
    return tag


def locate(table: str, address: str, references: bool) -> tuple[str, int]:
    """The table and the offset on the wire. The notation is the user's choice, and never guessed from the size."""
    digits = address.removesuffix(".0")
    if not references:
        if not re.fullmatch(r"[0-9]{1,9}|0[xX][0-9a-fA-F]{1,8}", digits):
            raise UserError(f"'{address}' is not an address. Write the offset on the wire, from 0.")
        if not table:
            raise UserError("the table is missing. Write holding, input, coil or discrete.")
        return table, int(digits, 16 if "x" in digits.lower() else 10)
    digits = digits.zfill(5)  # spreadsheets drop the zeros of a coil's 00001
    if not re.fullmatch(r"[0134][0-9]{4,5}", digits) or not int(digits[1:]):
        raise UserError(f"'{address}' is not a reference. Write it like 40001, 30001, 10001, 00001 or 400001.")
    if table and table != _PREFIXES[digits[0]]:
        raise UserError(f"reference {address} is in the {_PREFIXES[digits[0]]} table, not the {table} one.")
    return _PREFIXES[digits[0]], int(digits[1:]) - 1


def address_text(table: str, offset: int, references: bool) -> str:
    prefix = next(digit for digit, name in _PREFIXES.items() if name == table)
    return f"{prefix}{offset + 1:04}" if references else str(offset)


def row_of(tag: Tag, references: bool) -> dict[str, str]:
    numbers = {"scale": f"{tag.scale:.15g}", "offset": f"{tag.offset:.15g}"}
    numbers["missing"] = " ".join(str(_raw(value, tag.type)) for value in tag.missing)
    texts = {column: getattr(tag, column) for column in ("name", "table", "type", "order", "unit", "probe")}
    return texts | numbers | {"address": address_text(tag.table, tag.address, references)}


def write_tag_list(tags: Iterable[Tag], target: Path, homes: Iterable[Row] = ()) -> None:
    """Addresses are written as offsets on the wire. `homes` give each tag's asset and role."""

    def cells(tag: Tag, home: Row) -> list[object]:
        row: dict[str, object] = {**home, **row_of(tag, references=False), "scale": tag.scale, "offset": tag.offset}
        if len(tag.missing) == 1:
            row["missing"] = _raw(tag.missing[0], tag.type)
        return [row.get(column, "") for column in (*COLUMNS, *EXTRA_COLUMNS)]

    write_csv(target, (*COLUMNS, *EXTRA_COLUMNS), map(cells, tags, chain(homes, repeat({}))))


def cable_rows(first: Row, cables: range, count: int, references: bool) -> list[dict[str, str]]:
    """Cables of `count` sensors at consecutive addresses, named so that their positions are known."""
    tag = parse_tag({**first, "name": "first"}, references)
    names = (f"Cable {cable} layer {layer + 1}" for cable in cables for layer in range(count))
    return [
        {
            **first,
            "name": name,
            "table": tag.table,
            "address": address_text(tag.table, tag.address + index * tag.width, references),
        }
        for index, name in enumerate(names)
    ]


def _plain(text: str) -> str:
    """Without the full-width characters and typographic minus signs of text that was copied from a manual."""
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")


def column_keys(texts: list[str]) -> list[str]:
    """Another name for a column counts only if the column's own name is not there too."""
    keys = [name_key(_plain(text)) for text in texts]
    return [key if (own := _COLUMN_NAMES.get(key, key)) in keys else own for key in keys]


def _raw(value: float, kind: str) -> float:
    """A missing value as it is written. As a float, the largest 64-bit integer is rounded up to one past its type."""
    code = np.dtype(TYPES[kind])
    if code.kind != "f":
        return min(int(value), int(np.iinfo(code.name).max))
    return int(value) if value % 1 == 0 and abs(value) < 1e15 else value


def _number(text: str, what: str, beyond: float = 1e300) -> float:
    plain = _plain(text)
    if re.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}", plain):
        raise UserError(
            f"the {what} '{text}' could be {plain.replace(',', '')} or {plain.replace(',', '.')}. Write one of those."
        )
    try:
        number = float(plain.replace(",", "."))
    except ValueError:
        number = math.nan
    if not abs(number) < beyond:
        raise UserError(f"the {what} '{text}' is not a number.")
    return number


def _sentinel(text: str, kind: str) -> float:
    """Manuals give the same bits as 0x8000, 32768 or -32768, so each is taken as the tag's type would read it."""
    code = np.dtype(TYPES[kind])
    if code.kind == "f" and text.lower() == "nan":
        return float(np.finfo(code).max)  # as for the bits of a NaN, below
    hexadecimal = re.fullmatch(r"0[xX][0-9a-fA-F]+", text)
    number = (
        int(text, 16)
        if hexadecimal
        else int(text)
        if re.fullmatch(r"-?[0-9]{1,20}", text)
        else _number(text, "missing value", math.inf)
    )
    if code.kind == "f" and not hexadecimal:
        return (
            float(code.type(number))
            if abs(number) < float(np.finfo(code).max)
            else math.copysign(np.finfo(code).max, number)
        )
    bits = 8 * code.itemsize
    if number % 1 or not -(2 ** (bits - 1)) <= number < 2**bits:
        raise UserError(
            f"the missing value '{text}' is not a raw {kind}. Give it as the device sends it, before scaling."
        )
    value = float(np.frombuffer((int(number) % 2**bits).to_bytes(code.itemsize), code.newbyteorder(">"))[0])
    return value if math.isfinite(value) else float(np.finfo(code).max)  # NaN and infinity are never good anyway
