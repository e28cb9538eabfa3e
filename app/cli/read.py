"""`graindesk read`"""

from argparse import Namespace

from app.cli.dispatch import Result
from app.cli.logbook_options import check_csv_target, describe_findings, examine_file, findings_record, passed_over
from engine.core.clock import iso_times
from engine.core.wording import listed
from engine.jobs import Job
from engine.logbook.examining import combine, logbooks_in
from engine.logbook.headers import header_rows_text
from engine.logbook.logbook import Entry
from engine.logbook.writing import write_tidy_csv


def run(options: Namespace, job: Job) -> Result:
    check_csv_target(options.out, options.file)
    examined = examine_file(options.file, options, None, job)
    sheets = logbooks_in(examined)
    logbook = combine(sheets)
    if options.out:
        write_tidy_csv(logbook, options.out, job)
    first, last = iso_times(logbook.times[[0, -1]])
    lines = passed_over(examined)
    for sheet in sheets:
        lines += describe_findings(sheet)
        lines.append(f"  Header row: {header_rows_text(sheet.layout.header_rows)}. Times: {sheet.time_format}.")
    lines.append(f"From {first} to {last}:")
    groups: dict[str, list[str]] = {}
    for entry in logbook.entries:
        groups.setdefault(_role_and_unit(entry), []).append(entry.channel.name)
    lines += [f"  {group}: {listed(names, 6)}" for group, names in groups.items()]
    channels = [
        {"header": entry.header, "file_unit": entry.file_unit}
        | {k: v for k, v in vars(entry.channel).items() if k not in ("id", "first_name")}
        for entry in logbook.entries
    ]
    record = {"rows": len(logbook.times), "first": first, "last": last, "channels": channels}
    return Result(lines, record | {"sheets": list(map(findings_record, sheets)), "passed_over": passed_over(examined)})


def _role_and_unit(entry: Entry) -> str:
    unit = entry.channel.unit + f", from {entry.file_unit}" * (entry.file_unit != entry.channel.unit)
    return entry.channel.role + f" ({unit})" * bool(unit)
