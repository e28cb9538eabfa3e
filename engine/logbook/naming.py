"""Giving each column of values its channel: the guess, the user's corrections, and metric units."""

from collections import Counter
from dataclasses import replace

import numpy as np

from engine.core import units
from engine.core.channels import LONGEST_NAME, OTHER, ROLES, name_key
from engine.core.errors import UserError
from engine.core.readings import Indices
from engine.logbook import roles
from engine.logbook.choices import ChannelChoice, Choices
from engine.logbook.findings import MISFIT_UNIT, Findings
from engine.logbook.header_units import find_unit, renamed_to
from engine.logbook.headers import Label
from engine.logbook.logbook import Entry
from engine.logbook.long_form import Grid
from engine.logbook.numeric_times import Floats
from engine.logbook.sheet import Sheet, column_letters


def name_channels(sheet: Sheet, grid: Grid, choices: Choices, findings: Findings) -> list[Entry]:
    """Name each channel and convert its values, in place, out of US units and dry basis."""
    labels = _distinct(grid)
    typed = [
        _typed_units(sheet, origins, column, values)
        for origins, column, values in zip(grid.origins, grid.columns, grid.values, strict=True)
    ]
    labels = [_with_typed_unit(label, units_) for label, units_ in zip(labels, typed, strict=True)]
    entries = []
    for index, (label, guess) in enumerate(zip(labels, roles.guess_channels(labels, grid.values), strict=True)):
        choice = choices.channels.get(label.header, ChannelChoice())
        entry = _chosen(Entry(label.header, guess.unit, grid.columns[index], guess), choice)
        values = grid.values[index]
        for unit, cells in typed[index].items():
            if unit == "%" and entry.file_unit == units.DRY_BASIS:
                continue
            if units.convertible(unit, entry.file_unit):
                values[cells] = units.convert(values[cells], unit, entry.file_unit)
            else:
                findings.skip(MISFIT_UNIT, grid.origins[index, cells], entry.column)
                values[cells] = np.nan
        if entry.file_unit != entry.channel.unit:
            values[:] = np.round(units.convert(values, entry.file_unit, entry.channel.unit), 6)
        entries.append(entry)
    names = Counter(name_key(entry.channel.name) for entry in entries if not entry.skipped)
    if twice := [entry for entry in entries if names[name_key(entry.channel.name)] > 1]:
        raise UserError(f"Two channels would be called '{twice[0].channel.name}'. Give one another name.")
    return entries


def _distinct(grid: Grid) -> list[Label]:
    """Columns with no header, or the same one, are told apart by their letters."""
    headers = [label.header for label in grid.labels]
    keys = [name_key(renamed_to(header, units.metric_unit(find_unit(header)[0]))) for header in headers]
    counts, labels = Counter(keys), list(grid.labels)
    for index, (header, key) in enumerate(zip(headers, keys, strict=True)):
        if not header or counts[key] > 1:
            letters = column_letters(grid.columns[index])
            labels[index] = labels[index]._replace(
                header=f"{header} (column {letters})" if header else f"Column {letters}"
            )
    return labels


def _typed_units(sheet: Sheet, origins: Indices, column: int, values: Floats) -> dict[str, Indices]:
    """For each unit typed beside a number, the values that have it."""
    if not sheet.vocabulary.units:
        return {}
    names, unit_of_code = sheet.unit_of_code
    typed = np.where(np.isnan(values), 0, unit_of_code[sheet.codes[origins, column]])
    return {names[unit]: np.flatnonzero(typed == unit) for unit in np.unique(typed) if unit}


def _with_typed_unit(label: Label, typed: dict[str, Indices]) -> Label:
    if not typed or label.unit or find_unit(label.header)[0]:
        return label
    return label._replace(unit=max(typed, key=lambda unit: len(typed[unit])))


def check_unit_fits(header: str, role: str, unit: str) -> None:
    if unit and role != OTHER and not units.convertible(unit, ROLES[role].unit):
        raise UserError(
            f"'{header}' is in {unit}, which is no unit of {ROLES[role].label.lower()}. "
            "Correct the unit, or give it the role Other."
        )


def _chosen(entry: Entry, choice: ChannelChoice) -> Entry:
    guess = entry.channel
    role = choice.role or guess.role
    file_unit = (entry.file_unit if choice.unit is None else choice.unit) or ROLES[role].unit
    check_unit_fits(entry.header, role, file_unit)
    unit = units.metric_unit(file_unit)
    name = choice.name or (renamed_to(entry.header, unit) if unit != file_unit else entry.header)
    x, y, z, height = choice.position or guess.position
    channel = replace(guess, name=name[:LONGEST_NAME], role=role, unit=unit, x=x, y=y, z=z, height=height)
    return replace(entry, file_unit=file_unit, channel=channel, skipped=choice.skip)
