"""`graindesk report`"""

from argparse import Namespace
from contextlib import closing
from datetime import date

from app.cli.dispatch import Result
from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.figures import LEVEL_WORDS
from engine.jobs import Job
from engine.plant.models import run_here
from engine.plant.reporting import Scope, export_report
from engine.site import settings
from engine.site.opening import open_site


def run(options: Namespace, job: Job) -> Result:
    scope = Scope(options.asset, _day(options.start), _day(options.end))
    with closing(open_site(options.site, job)) as site:
        display = Display(settings.plant_zone(site), options.units == "us")
        report = export_report(site, scope, display, options.out, run_here, job)
    attention = [{"asset": asset, "level": notice.level, "text": notice.text} for asset, notice in report.attention]
    lines = [f"{LEVEL_WORDS[notice.level]}, {asset}: {notice.text}" for asset, notice in report.attention]
    return Result(
        [f"Wrote {options.out}, for {report.period}.", *lines], {"out": str(options.out), "attention": attention}
    )


def _day(text: str | None) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise UserError(f"'{text}' is not a date. Write it like 2026-03-31.") from None
