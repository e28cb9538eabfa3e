"""Which rows under the header are rows of readings, and why each of the others is not."""

from collections import Counter

import numpy as np

from engine.core.channels import name_key
from engine.core.errors import UserError
from engine.core.readings import Mask
from engine.logbook import long_form, plausibility, words
from engine.logbook.cells import NUMERIC, Kind
from engine.logbook.choices import Choices, Use
from engine.logbook.findings import UNSAVED_FORMULA, Findings
from engine.logbook.layout import Layout
from engine.logbook.numeric_times import Floats
from engine.logbook.sheet import Sheet

OVERFLOWING = "it has more values than the header has names; is a decimal comma unquoted?"
TEXT_ROWS_READ = 2000


def usable_rows(sheet: Sheet, layout: Layout, wall: Floats, choices: Choices, findings: Findings) -> Mask:
    rows, columns = layout.rows, layout.columns(Use.READING)
    usable = np.ones(len(rows), bool)
    reasons: Counter[str] = Counter()

    def drop(which: Mask, reason: str) -> None:
        findings.skip(reason, rows[which & usable])
        reasons[reason] = int((which & usable).sum())
        usable[which] = False

    def holds(kind: Kind, *uses: Use) -> Mask:
        return (sheet.kinds.take([c for use in uses for c in layout.columns(use)], 1).take(rows, 0) == kind).any(axis=1)

    kinds = sheet.kinds.take(rows, 0).take(columns, 1)
    has_numbers = ((kinds >= min(NUMERIC)) & (kinds <= max(NUMERIC))).any(axis=1)
    timeless = np.isnan(wall)
    repeated, foreign = _other_tables(sheet, layout, timeless & ~has_numbers)
    drop(repeated, "it repeats the header")
    drop(foreign, "it is under a different header or title; import that table from a sheet of its own")
    drop(timeless & holds(Kind.FORMULA, Use.TIME, Use.CLOCK), f"its time is a {UNSAVED_FORMULA}")
    drop(timeless & ~has_numbers, "it is not a row of readings")
    drop(timeless, "it has no date and time that can be read")
    if naming := layout.columns(Use.SENSOR):
        codes = sheet.codes.take(naming, 1).take(rows, 0)
        drop(np.count_nonzero(codes, axis=1) == 0, "it does not say which sensor it is from")
        summaries = [code for code in np.unique(codes).tolist() if words.SUMMARY.make_up(sheet.text_of(code))]
        drop(np.count_nonzero(np.isin(codes, summaries), axis=1) > 0, "it summarises other rows")
    drop(_overflowing(sheet, layout), OVERFLOWING)
    drop(long_form.marked_invalid(sheet, layout), "the logger marked it as not valid")
    # An empty row in a gap stays a row of the file. An event, or a date written ahead of its readings, does not.
    ahead = wall > np.max(wall, where=usable & has_numbers, initial=-np.inf)
    drop(~has_numbers & (holds(Kind.TEXT, Use.SKIP) | (ahead & ~kinds.any(axis=1))), "it has no readings")
    if not choices.keep_doubtful_rows:
        lone = np.zeros_like(usable)
        lone[usable] = plausibility.far_from_neighbours(wall[usable])
        drop(lone, "its date is far from the rows round it; correct it, or keep doubtful rows")
        drop(plausibility.placeholder_rows(sheet, rows, columns, kinds), "every value is 0, a logger's placeholder")
    if not (usable & has_numbers).any() or reasons[OVERFLOWING] > len(rows) / 2:
        raise UserError(
            f"{sheet.source}: most rows cannot be used, such as row {rows[np.argmin(usable)] + 1}: "
            f"{reasons.most_common(1)[0][0]}. Correct the file, or which column is the time."
        )
    return usable


def _other_tables(sheet: Sheet, layout: Layout, worded: Mask) -> tuple[Mask, Mask]:
    """Rows that repeat the header, and rows under other column names or another silo's title."""
    repeated, foreign = np.zeros_like(worded), np.zeros_like(worded)
    columns, above = layout.columns(Use.READING), range(layout.rows[0])[-20:]
    headers = [[name_key(sheet.text(row, column)) for column in columns] for row in above]
    own = next(filter(None, (words.numbered_asset(sheet.row_texts(row)[0]) for row in reversed(above))), "")
    other_columns = other_asset = False
    for index in np.flatnonzero(worded)[:TEXT_ROWS_READ]:
        texts = sheet.row_texts(layout.rows[index])
        dating = [(texts[column], layout.labels[column].header) for column in layout.columns(Use.TIME)]
        if any(texts[column] for column in columns) and [name_key(texts[column]) for column in columns] in headers:
            repeated[index], other_columns = True, False
        elif any(words.TIME.make_up(text) or text == header != "" for text, header in dating):
            other_columns = True
        elif own and sum(map(bool, texts)) == 1 and len(texts[0]) < 30 and (named := words.numbered_asset(texts[0])):
            other_asset = named != own
        foreign[index:] = other_columns or other_asset
    return repeated, foreign


def _overflowing(sheet: Sheet, layout: Layout) -> Mask:
    if sheet.widths is not None and layout.header_rows and sheet.separator == ",":
        named = int(sheet.widths[list(layout.header_rows)].max())
        if named < sheet.width:
            return sheet.holds(NUMERIC, layout.rows, named) & sheet.holds(NUMERIC, layout.rows, named - 1)
    return np.zeros(len(layout.rows), bool)
