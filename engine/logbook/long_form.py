"""Turning a table with one row per reading into one with a column per sensor."""

from typing import NamedTuple

import numpy as np

from engine.core import units
from engine.core.channels import name_key, natural_order
from engine.core.errors import UserError
from engine.core.readings import Indices, Mask
from engine.logbook import words
from engine.logbook.cells import NUMERIC
from engine.logbook.choices import Use
from engine.logbook.headers import Label
from engine.logbook.layout import Layout
from engine.logbook.numeric_times import Floats
from engine.logbook.roles import find_unit
from engine.logbook.sheet import MOST_CELLS, MOST_COLUMNS, Sheet

_INVALID = words.Words("bad invalid fault* error err fail* offline stale nok no false")


class Grid(NamedTuple):
    """One row of `values` per channel. `origins` has the same shape and gives the sheet row of each value."""

    labels: list[Label]
    columns: list[int]
    values: Floats
    origins: Indices
    first_rows: Indices


def sensor_of_rows(sheet: Sheet, layout: Layout) -> tuple[Indices, list[str]]:
    """The number of each row's sensor, and the sensors' names in natural order."""
    columns = layout.columns(Use.SENSOR)
    keys = np.zeros(len(layout.rows), np.int64)
    for column in columns:
        keys = np.unique(keys << 32 | sheet.codes[layout.rows, column], return_inverse=True)[1]
    examples = layout.rows[np.unique(keys, return_index=True)[1]]
    if len(examples) > MOST_COLUMNS:
        raise UserError(
            f"{sheet.source} names {len(examples):,} sensors; the limit is {MOST_COLUMNS:,}. "
            "Check which columns are marked as the sensor, or split the file."
        )
    written = [_sensor_name(sheet, layout, columns, row) for row in examples]
    spelling = {name_key(name): name for name in reversed(written)}
    names = sorted(spelling.values(), key=natural_order)
    number = {name_key(name): index for index, name in enumerate(names)}
    return np.array([number[name_key(name)] for name in written], np.intp)[keys], names


def _sensor_name(sheet: Sheet, layout: Layout, columns: list[int], row: int) -> str:
    """'x1_y2_z3', 'Cable 2 Layer 4', or the tag's own name."""
    parts, axes = [], []
    for column in columns:
        header, text = layout.labels[column].header, sheet.text(row, column)
        last_word = words.plain_words(header).rpartition(" ")[2]
        if not sheet.holds(NUMERIC, row, column):
            parts.append(text)
        elif last_word in ("x", "y", "z"):
            axes.append(f"{last_word}{sheet.numbers(row, column):g}")
        else:
            parts.append(f"{header} {text}")
    return " ".join(filter(None, [*parts, "_".join(sorted(axes))]))


def marked_invalid(sheet: Sheet, layout: Layout) -> Mask:
    """Rows that the logger itself disowns. Numeric flags are trusted only in WinCC's column, where 1 is valid."""
    invalid = np.zeros(len(layout.rows), bool)
    for column in layout.columns(Use.VALIDITY):
        codes, code_of = np.unique(sheet.codes[layout.rows, column], return_inverse=True)
        invalid |= np.array([sheet.text_of(code) in _INVALID for code in codes.tolist()], bool)[code_of]
        if words.plain_words(layout.labels[column].header).startswith("valid"):
            invalid |= sheet.holds(NUMERIC, layout.rows, column) & (sheet.numbers(layout.rows, column) != 1)
    return invalid


def pivot(sheet: Sheet, layout: Layout, flat: Grid, wall: Floats, sensors: Indices, names: list[str]) -> Grid:
    """A column that is the same for all sensors at a time, such as the outside air, stays one channel."""
    rows = flat.origins[0]
    scan, first_rows = _scans(wall, sensors)
    present = np.unique(sensors)
    shared = [_same_within(scan, values) and len(first_rows) < len(rows) for values in flat.values]
    if all(shared):
        shared = [False] * len(shared)
    count = sum(shared) + (len(shared) - sum(shared)) * len(present)
    if count > MOST_COLUMNS or count * len(first_rows) > MOST_CELLS:
        raise UserError(
            f"{sheet.source} makes {count:,} channels at {len(first_rows):,} different times; the limit is "
            f"{MOST_CELLS:,} cells. Split it into shorter periods."
        )
    grid = Grid(
        [], [], np.full((count, len(first_rows)), np.nan), np.zeros((count, len(first_rows)), np.intp), first_rows
    )
    examples = rows[np.unique(sensors, return_index=True)[1]]
    for label, column, values, is_shared in zip(flat.labels, flat.columns, flat.values, shared, strict=True):
        held = ~np.isnan(values)
        channel = len(grid.labels) + (0 if is_shared else np.searchsorted(present, sensors[held]))
        grid.values[channel, scan[held]], grid.origins[channel, scan[held]] = values[held], rows[held]
        alone = shared.count(False) == 1
        named = zip((names[sensor] for sensor in present), examples, strict=True)
        labels = [label] if is_shared else [_sensor_label(sheet, layout, label, *one, alone) for one in named]
        grid.labels.extend(labels)
        grid.columns.extend([column] * len(labels))
    return grid


def _sensor_label(sheet: Sheet, layout: Layout, value: Label, sensor: str, row: int, alone: bool) -> Label:
    stated = "".join(sheet.text(row, column) for column in layout.columns(Use.UNIT)[:1])
    unit = units.known_unit(stated) or stated or value.unit or find_unit(value.header)[0]
    return (
        Label(sensor or value.header, unit, value.header) if alone else Label(f"{sensor} {value.header}".strip(), unit)
    )


def _scans(wall: Floats, sensors: Indices) -> tuple[Indices, Indices]:
    """Number the scans in file order. A sensor's second reading at one time opens a second scan at that time."""
    order = np.lexsort((sensors, wall))
    fresh = np.r_[True, (np.diff(wall[order]) != 0) | (np.diff(sensors[order]) != 0)]
    index = np.arange(len(order))
    repeat = np.empty_like(index)
    repeat[order] = index - np.maximum.accumulate(np.where(fresh, index, 0))
    _, first, scan = np.unique(
        wall.astype(np.int64) * (repeat.max() + 1) + repeat, return_index=True, return_inverse=True
    )
    return np.argsort(np.argsort(first))[scan], np.sort(first)


def _same_within(scan: Indices, values: Floats) -> bool:
    held = ~np.isnan(values)
    one_each = np.zeros(scan.max() + 1)
    one_each[scan[held]] = values[held]
    return bool((one_each[scan[held]] == values[held]).all()) and held.sum() > 1.5 * len(np.unique(scan[held]))
