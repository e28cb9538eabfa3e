"""The command line's grammar."""

from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import NoReturn

from engine import VERSION
from engine.core.errors import UserError

# Each command, and its module in this package.
COMMANDS = {
    "read": "read",
    "import": "importing",
    "forecast": "forecast",
    "poll": "poll",
    "record": "record",
    "report": "report",
    "selftest": "selftest",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="graindesk", description="With no command, or with sites and logbooks to open, shows the window."
    )
    parser.add_argument("--version", action="version", version=f"GrainDesk {VERSION}")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.add_argument("--json", action="store_true", default=SUPPRESS, help="print one JSON object")
        return added

    read = command("read", "show how a logbook is understood and what was skipped")
    read.add_argument("file", type=Path)
    read.add_argument("--out", type=Path, metavar="CSV", help="write the readings as a tidy CSV file")
    _add_logbook_options(read)

    add = command("import", "add logbooks to a site, making it if need be")
    add.add_argument("site", type=Path)
    add.add_argument("files", type=Path, nargs="+", metavar="file")
    add.add_argument("--asset", required=True, metavar="NAME", help="the silo, dryer, plot or weather station")
    add.add_argument("--replace", action="store_true", help="in a conflict, take the file's value")
    add.add_argument("--fresh", action="store_true", help="forget how files of this shape were read before")
    add.add_argument("--zone", help="the zone of the files' clock, and of a new site (default: the site's)")
    _add_logbook_options(add)

    forecast = command("forecast", "forecast from the last row of a logbook, or for a silo in a site")
    forecast.add_argument("file", type=Path, help="a logbook, or a site")
    forecast.add_argument("--kind", choices=("grain", "canopy", "dryer"), help="default: what the columns suggest")
    forecast.add_argument("--target", action="append", metavar="GLOB", help="headers to forecast (default: by role)")
    forecast.add_argument("--horizon", help="such as 1d,7d or 30min (default for grain: 1 to 30 days)")
    forecast.add_argument("--step", help="spacing of the readings, such as 10min (default: the file's own)")
    forecast.add_argument("--model", default="auto", metavar="NAME", help="auto, persistence, ridge, fta-cnn-se-lstm…")
    forecast.add_argument("--test", type=float, metavar="SHARE", help="forecast from every row of this last share")
    forecast.add_argument("--layer-means", action="store_true", help="also write the mean of each layer")
    forecast.add_argument("--asset", metavar="NAME", help="in a site: the silo, whose new model is stored and chosen")
    forecast.add_argument("--seed", type=int, default=0)
    forecast.add_argument("--out", type=Path, metavar="CSV")
    _add_logbook_options(forecast)

    command("demo", "open the window on the simulated plant")

    poll = command("poll", "read a tag list once")
    poll.add_argument("tags", type=Path, help="a CSV file or a workbook")
    where = poll.add_mutually_exclusive_group(required=True)
    where.add_argument("--tcp", metavar="HOST:PORT")
    where.add_argument("--serial", metavar="PORT")
    poll.add_argument("--rtu", action="store_true", help="with --tcp: RTU frames, as a transparent gateway passes them")
    poll.add_argument("--unit", type=int, default=1, help="unit id (default: 1)")
    poll.add_argument("--baud", type=int, default=9600)
    poll.add_argument("--parity", choices=("N", "E", "O"), type=str.upper, default="N")
    poll.add_argument("--stop-bits", type=int, choices=(1, 2), default=1)
    poll.add_argument("--timeout", type=float, default=1.0, metavar="SECONDS")
    poll.add_argument("--pause", type=float, default=0.0, metavar="SECONDS", help="between requests")
    poll.add_argument("--block", type=int, default=125, metavar="REGISTERS", help="the most in one request")
    poll.add_argument("--echo", action="store_true", help="the RS-485 adapter hands each request back")
    poll.add_argument("--references", action="store_true", help="addresses are written like 40001")

    record = command("record", "poll a site's devices, store their readings and raise alarms, with no window")
    record.add_argument("site", type=Path)
    record.add_argument("--for", dest="duration", metavar="TIME", help="stop after this long, such as 8h")

    report = command("report", "write a PDF or a workbook")
    report.add_argument("site", type=Path)
    report.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .pdf or .xlsx file")
    report.add_argument("--asset", action="append", default=[], metavar="NAME", help="default: all")
    report.add_argument("--from", dest="start", metavar="DATE", help="first day, such as 2026-03-01")
    report.add_argument("--to", dest="end", metavar="DATE", help="last day")
    report.add_argument("--units", choices=("metric", "us"), default="metric")

    command("selftest", "exercise every library in this install")
    return parser


def _add_logbook_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("corrections to how a logbook is read (a COLUMN is a header, a glob or a letter)")
    group.add_argument("--sheet", metavar="NAME", help="read only this sheet")
    group.add_argument("--header-rows", metavar="ROWS", help="such as 3 or 3-4; 0 for none")
    group.add_argument("--dates", choices=("dmy", "mdy", "ymd"), help="the order, where two fit")
    group.add_argument("--decimal", choices=(".", ","), help="the decimal mark, where two fit")
    group.add_argument(
        "--map", action="append", default=[], metavar="ROLE=COLUMN", help="a role, or time, clock, sensor, skip"
    )
    group.add_argument(
        "--unit", action="append", default=[], metavar="UNIT=COLUMN", help="such as F=T* or %%db=Moisture"
    )
    group.add_argument("--keep-doubtful", action="store_true", help="keep rows of zeros and rows with a far-off date")
    group.add_argument("--no-night-shift", action="store_true", help="never move rows past midnight to the next day")
