"""What `read`, `import` and `forecast` share: reading a file with the corrections given, and describing it."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from engine.core import units
from engine.core.channels import ROLES, name_key
from engine.core.errors import UserError
from engine.core.wording import listed
from engine.jobs import Job
from engine.logbook.choices import ChannelChoice, Choices, Use
from engine.logbook.examining import Examined, examine, examine_all, logbooks_in
from engine.logbook.files import read_sheets
from engine.logbook.headers import parse_header_rows
from engine.logbook.layout import find_layout
from engine.logbook.logbook import Logbook
from engine.logbook.sheet import Sheet, column_letters

ADDRESSES_LISTED = 10_000
NOT_CSV = (".graindesk", ".gdmodel", ".xlsx", ".xlsm", ".xls", ".ods", ".pdf")


def examine_file(
    path: Path,
    options: Namespace,
    zone: str | None,
    job: Job,
    remembered: Callable[[Sheet], Choices] = lambda _: Choices(),
) -> list[Examined]:
    """Raises the problem, unless the file has a logbook and any other sheets are just not logbooks."""
    unused = {*options.map, *options.unit}
    sheets = read_sheets(path, job, options.sheet)
    examined = examine_all(sheets, lambda sheet: _corrected(sheet, remembered(sheet), options, unused, job), zone, job)
    for pair in sorted(unused)[:1]:
        headers = [label.header for one in examined for label in one.layout.labels if label.header]
        raise UserError(
            f"{path.name} has no column '{pair.partition('=')[2]}'. It has {listed(headers, 8) or 'no header'}."
        )
    logbooks_in(examined)
    return examined


def check_csv_target(out: Path | None, source: Path) -> None:
    if out and out.suffix.lower() in NOT_CSV:
        raise UserError(f"--out is written as CSV, so '{out.name}' is the wrong name for it. End the name with .csv.")
    if out and out.exists() and source.exists() and out.samefile(source):
        raise UserError(f"--out would overwrite {source.name}. Choose another name.")


def matching(pattern: str, names: Sequence[str]) -> list[int]:
    """The names equal to the pattern or, if none is, those that fit it as a glob. Case does not matter."""
    keys, key = [name_key(name) for name in names], name_key(pattern)
    return [i for i, name in enumerate(keys) if name == key] or [
        i for i, name in enumerate(keys) if fnmatchcase(name, key)
    ]


def _corrected(sheet: Sheet, choices: Choices, options: Namespace, unused: set[str], job: Job) -> Choices:
    """Each --map and --unit that fits a column of this sheet is taken out of `unused`."""
    choices = replace(
        choices,
        header_rows=parse_header_rows(options.header_rows) if options.header_rows else choices.header_rows,
        date_order=options.dates or choices.date_order,
        decimal_mark=options.decimal or choices.decimal_mark,
        keep_doubtful_rows=options.keep_doubtful or choices.keep_doubtful_rows,
        night_shift=choices.night_shift and not options.no_night_shift,
    )
    for option, pairs in (("role", options.map), ("unit", options.unit)):
        for pair in pairs:
            if corrected := _with_correction(sheet, choices, option, pair, job):
                choices = corrected
                unused.discard(pair)
    return choices


def _with_correction(sheet: Sheet, choices: Choices, option: str, pair: str, job: Job) -> Choices | None:
    value, _, pattern = pair.partition("=")
    value = (units.known_unit(value) or value) if option == "unit" else value.strip().lower()
    if not pattern or (option == "role" and value not in (*ROLES, *Use)):
        roles = f" A role is one of: {', '.join([*Use, *ROLES])}." * (option == "role")
        raise UserError(f"'{pair}' is not {option.upper()}=COLUMN.{roles}")
    headers = [label.header for label in find_layout(sheet, choices).labels]
    columns = matching(pattern, headers) or [c for c in range(sheet.width) if column_letters(c) == pattern.upper()]
    if columns and option == "role":
        use = Use.READING if value in ROLES else Use(value)
        choices = replace(choices, uses=choices.uses | dict.fromkeys(columns, use))
        if value not in ROLES:
            return choices
    logbook = examine(sheet, replace(choices, channels={}), None, job).logbook
    entries = logbook.entries if logbook else []
    named = matching(pattern, [entry.header for entry in entries])
    entries = [entry for index, entry in enumerate(entries) if index in named or entry.column in columns]
    if not entries:
        return choices if columns else None
    change: dict[str, Any] = (
        {"skip": True} if value == Use.SKIP else {option: value} if option == "unit" or value in ROLES else {}
    )
    changed = {
        entry.header: replace(choices.channels.get(entry.header, ChannelChoice()), **change) for entry in entries
    }
    return replace(choices, channels=choices.channels | changed)


def passed_over(examined: Sequence[Examined]) -> list[str]:
    return [f"Passed over: {one.problem}" for one in examined if one.problem]


def describe_findings(logbook: Logbook) -> list[str]:
    return [f"{logbook.source}: {logbook.summary}.", *(f"  {finding}" for finding in logbook.findings.entries)]


def findings_record(logbook: Logbook) -> dict[str, Any]:
    def entries(skipped: bool) -> list[dict[str, Any]]:
        return [
            {"reason": f.reason, "scope": f.scope, "count": len(f.rows), "addresses": f.addresses(ADDRESSES_LISTED)}
            for f in logbook.findings.entries
            if f.skipped == skipped
        ]

    return {
        "source": logbook.source,
        "header_rows": [row + 1 for row in logbook.layout.header_rows],
        "time_format": logbook.time_format,
        "rows_read": logbook.rows_read,
        "rows_used": logbook.rows_used,
        "skipped": entries(skipped=True),
        "notes": entries(skipped=False),
    }
