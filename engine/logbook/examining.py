"""Sheets with what was made of them: a logbook, or the reason there is none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.core.channels import name_key
from engine.core.errors import UserError
from engine.core.wording import listed
from engine.jobs import Job
from engine.logbook.choices import Choices, shape_of
from engine.logbook.findings import Findings, NotALogbook
from engine.logbook.layout import Layout, find_layout
from engine.logbook.logbook import Logbook
from engine.logbook.placing import merge_repeats
from engine.logbook.sheet import Sheet
from engine.logbook.understanding import understand
from engine.logbook.words import numbered_asset


@dataclass(frozen=True)
class Examined:
    sheet: Sheet
    choices: Choices
    layout: Layout
    logbook: Logbook | None = None
    problem: UserError | None = None

    @property
    def choices_to_remember(self) -> Choices:
        """With the date order that this file settled, for a next one that has no day past the 12th."""
        return replace(self.choices, date_order=(self.logbook and self.logbook.date_order) or self.choices.date_order)


def examine(sheet: Sheet, choices: Choices, plant_zone: str | None, job: Job) -> Examined:
    layout = find_layout(sheet, choices)
    try:
        return Examined(sheet, choices, layout, understand(sheet, layout, choices, plant_zone, job))
    except UserError as problem:
        return Examined(sheet, choices, layout, problem=problem.with_traceback(None))


def examine_all(
    sheets: Sequence[Sheet], choose: Callable[[Sheet], Choices], plant_zone: str | None, job: Job
) -> list[Examined]:
    """A sheet whose dates fit two orders follows the others of its shape."""
    first = [examine(sheet, choose(sheet), plant_zone, job) for sheet in sheets]
    orders = {shape_of(one.sheet): one.logbook.date_order for one in first if one.logbook and one.logbook.date_order}
    return [
        examine(one.sheet, replace(one.choices, date_order=order), plant_zone, job)
        if one.problem and (order := orders.get(shape_of(one.sheet)))
        else one
        for one in first
    ]


def logbooks_in(examined: Sequence[Examined]) -> list[Logbook]:
    """One file's logbooks. Sheets of notes are passed over; any other problem stops the file."""
    logbooks = [one.logbook for one in examined if one.logbook]
    problems = [one.problem for one in examined if one.problem]
    for problem in sorted(problems, key=lambda problem: isinstance(problem, NotALogbook)):
        if not logbooks or not isinstance(problem, NotALogbook):
            raise problem
    return logbooks


def check_one_asset(logbooks: Sequence[Logbook]) -> None:
    """Refuse to take the sheets of several silos for one."""
    if len(named := sorted({numbered_asset(logbook.source) for logbook in logbooks} - {""})) > 1:
        raise UserError(f"The file has sheets for {listed(named)}. Take them one at a time, with --sheet.")


def combine(logbooks: Sequence[Logbook]) -> Logbook:
    """Sheets that continue one another, or hold other channels, as one logbook. The rest is the first one's."""
    if len(logbooks) == 1:
        return logbooks[0]
    check_one_asset(logbooks)
    entries = {name_key(entry.channel.name): entry for logbook in logbooks for entry in logbook.entries}
    row_of = {key: row for row, key in enumerate(entries)}
    times = np.concatenate([logbook.times for logbook in logbooks])
    values, faulty = np.full((len(entries), len(times)), np.nan), np.zeros((len(entries), len(times)), bool)
    start = 0
    for logbook in logbooks:
        rows = [row_of[name_key(entry.channel.name)] for entry in logbook.entries]
        cells = rows, slice(start, start + len(logbook.times))
        values[cells], faulty[cells] = logbook.values, logbook.out_of_range
        start += len(logbook.times)
    order = merge_repeats(times, values, np.arange(len(times)), True, Findings())
    own_repeats = sum(np.count_nonzero(np.diff(logbook.times) == 0) for logbook in logbooks)
    if np.count_nonzero(np.diff(times[order]) == 0) > own_repeats:
        sources = listed([logbook.source for logbook in logbooks])
        raise UserError(f"{sources} give different readings for the same times. Choose one with --sheet.")
    values = values[:, order]
    faulty = faulty[:, order] & np.isnan(values)
    return replace(logbooks[0], entries=list(entries.values()), times=times[order], values=values, out_of_range=faulty)
