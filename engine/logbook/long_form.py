"""Turning a table with one row per reading into one with a column per sensor."""

from typing import NamedTuple

import numpy as np

from engine.core import units
from engine.core.channels import name_key, natural_order
from engine.core.clock import Seconds
from engine.core.errors import UserError
from engine.core.readings import Indices, Mask
from engine.logbook import words
from engine.logbook.cells import NUMERIC
from engine.logbook.choices import Use
from engine.logbook.findings import MISFIT_UNIT, Findings
from engine.logbook.header_units import find_unit
from engine.logbook.headers import Label
from engine.logbook.layout import Layout
from engine.logbook.numeric_times import Floats
from engine.logbook.sheet import MOST_CELLS, MOST_COLUMNS, Sheet, carry_down, group_rows

AGREEMENTS = 20

_INVALID = words.Words("bad invalid fault* error err fail* offline stale nok")
_DENIED = words.Words("no not none without")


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
    codes = [sheet.codes[layout.rows, column] for column in columns]
    if len(columns) > 1:  # a cable written once stands for the layers under it
        codes = [carry_down(column, column == 0) for column in codes]
    keys = group_rows(codes, len(layout.rows))
    examples = np.unique(keys, return_index=True)[1]
    if len(examples) > MOST_COLUMNS:
        raise UserError(
            f"{sheet.source} names {len(examples):,} sensors; the limit is {MOST_COLUMNS:,}. "
            "Check which columns are marked as the sensor, or split the file."
        )
    headers = [layout.labels[column].header for column in columns]
    written = [_sensor_name(sheet, headers, [int(column[row]) for column in codes]) for row in examples]
    spelling = {name_key(name): name for name in reversed(written)}
    names = sorted(spelling.values(), key=natural_order)
    number = {name_key(name): index for index, name in enumerate(names)}
    return np.array([number[name_key(name)] for name in written], np.intp)[keys], names


def _sensor_name(sheet: Sheet, headers: list[str], codes: list[int]) -> str:
    """'x1_y2_z3', 'Cable 2 Layer 4', or the tag's own name."""
    parts, axes = [], []
    for header, code in zip(headers, codes, strict=True):
        text = sheet.text_of(code)
        last_word = words.plain_words(header).rpartition(" ")[2]
        if sheet.vocabulary.kinds[code] not in NUMERIC:
            parts.append(text)
        elif last_word in ("x", "y", "z"):
            axes.append(f"{last_word}{sheet.number_of_code[code]:g}")
        else:
            parts.append(f"{header} {text}")
    return " ".join(filter(None, [*parts, "_".join(sorted(axes))]))


def marked_invalid(sheet: Sheet, layout: Layout) -> Mask:
    """Rows that the logger itself disowns. Numeric flags are trusted only in WinCC's column, where 1 is valid."""
    invalid = np.zeros(len(layout.rows), bool)
    for column in layout.columns(Use.VALIDITY):
        codes, code_of = np.unique(sheet.codes[layout.rows, column], return_inverse=True)
        texts = map(sheet.text_of, codes.tolist())
        flags = [text.lower() in ("no", "not valid") or (text in _INVALID and text not in _DENIED) for text in texts]
        invalid |= np.array(flags, bool)[code_of]
        if words.plain_words(layout.labels[column].header).startswith("valid"):
            invalid |= sheet.holds(NUMERIC, layout.rows, column) & (sheet.numbers(layout.rows, column) != 1)
    return invalid


def pivot(
    sheet: Sheet, layout: Layout, flat: Grid, times: Seconds, sensors: Indices, names: list[str], findings: Findings
) -> Grid:
    """A column that is the same for all sensors at a time, such as the outside air, stays one channel."""
    rows = flat.origins[0]
    scan, first_rows = _scans(times, sensors)
    present = np.unique(sensors)
    shared = [_is_shared(label.header, scan, values) for label, values in zip(flat.labels, flat.values, strict=True)]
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
        if not is_shared:
            _unify_units(sheet, layout, rows, examples[np.searchsorted(present, sensors)], column, values, findings)
        held = ~np.isnan(values)
        channel = len(grid.labels) + (0 if is_shared else np.searchsorted(present, sensors[held]))
        grid.values[channel, scan[held]], grid.origins[channel, scan[held]] = values[held], rows[held]
        alone = shared.count(False) == 1
        named = zip((names[sensor] for sensor in present), examples, strict=True)
        labels = [label] if is_shared else [_sensor_label(sheet, layout, label, *one, alone) for one in named]
        grid.labels.extend(labels)
        grid.columns.extend([column] * len(labels))
    return grid


def _unify_units(
    sheet: Sheet, layout: Layout, rows: Indices, first_rows: Indices, column: int, values: Floats, findings: Findings
) -> None:
    """Bring each value, in place, to the unit that its sensor's first row names."""
    for unit_column in layout.columns(Use.UNIT)[:1]:
        own, usual = sheet.codes[rows, unit_column], sheet.codes[first_rows, unit_column]
        differing = (own != usual) & (own > 0) & (usual > 0)
        for pair in np.unique(np.c_[own, usual][differing], axis=0).tolist():
            source, target = (units.known_unit(text) or text for text in map(sheet.text_of, pair))
            cells = (own == pair[0]) & (usual == pair[1])
            if units.convertible(source, target):
                values[cells] = np.round(units.convert(values[cells], source, target), 6)
            else:
                findings.skip(MISFIT_UNIT, rows[cells], column)
                values[cells] = np.nan


def _sensor_label(sheet: Sheet, layout: Layout, value: Label, sensor: str, row: int, alone: bool) -> Label:
    stated = "".join(sheet.text(row, column) for column in layout.columns(Use.UNIT)[:1])
    unit = units.known_unit(stated) or stated or value.unit or find_unit(value.header)[0]
    return (
        Label(sensor or value.header, unit, value.header) if alone else Label(f"{sensor} {value.header}".strip(), unit)
    )


def _scans(times: Seconds, sensors: Indices) -> tuple[Indices, Indices]:
    """Number the scans in file order. A sensor's second reading at one time opens a second scan at that time."""
    order = np.lexsort((sensors, times))
    fresh = np.r_[True, (np.diff(times[order]) != 0) | (np.diff(sensors[order]) != 0)]
    index = np.arange(len(order))
    repeat = np.empty_like(index)
    repeat[order] = index - np.maximum.accumulate(np.where(fresh, index, 0))
    _, first, scan = np.unique(times * (repeat.max() + 1) + repeat, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[scan], np.sort(first)


def _is_shared(header: str, scan: Indices, values: Floats) -> bool:
    """The same within every scan, and too often for chance unless it is named as the air."""
    held = ~np.isnan(values)
    one_each = np.zeros(scan.max() + 1)
    one_each[scan[held]] = values[held]
    agreements = held.sum() - len(np.unique(scan[held]))
    enough = header in words.OUTSIDE or header in words.INSIDE or agreements >= max(AGREEMENTS, held.sum() / 3)
    return bool(enough and (one_each[scan[held]] == values[held]).all())
