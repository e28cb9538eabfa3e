"""`graindesk import`"""

from argparse import Namespace
from contextlib import ExitStack, closing

from app.cli.dispatch import Result
from app.cli.logbook_options import describe_findings, examine_file, findings_record, passed_over
from engine.alarms.checking import check_asset, usual_context
from engine.alarms.views import describe
from engine.core.clock import computer_zone, now
from engine.core.display import Display
from engine.core.wording import listed
from engine.jobs import Job
from engine.logbook.choices import Choices
from engine.logbook.examining import combine, logbooks_in
from engine.logbook.sheet import Sheet
from engine.plant.importing import Delivery, import_logbooks, remembered_choices
from engine.site import alarms, assets, backups, recordings, scans, settings
from engine.site.assets import checked_name
from engine.site.database import Site
from engine.site.opening import create_site, open_site

CONFLICTS_PRINTED = 5


def run(options: Namespace, job: Job) -> Result:
    asset = checked_name(options.asset, "An asset")
    with ExitStack() as stack:
        # A new site is made only once the files have been read, so bad input leaves nothing behind.
        site = stack.enter_context(closing(open_site(options.site, job))) if options.site.exists() else None
        zone = settings.plant_zone(site) if site else options.zone or computer_zone()
        recalled: list[str] = []

        def remembered(sheet: Sheet) -> Choices:
            choices = remembered_choices(site, sheet) if site and not options.fresh else Choices()
            if corrections := choices.in_words():
                recalled.append(
                    f"{sheet.source} is read like the last of its shape: {listed(corrections, 9)} (see --fresh)."
                )
            return choices

        files = [examine_file(path, options, options.zone or zone, job, remembered) for path in options.files]
        for sheets in files:
            combine(logbooks_in(sheets))  # refuses the sheets of different silos
        examined = [one for sheets in files for one in sheets]
        if site:
            backups.back_up_daily(site.path, job)
        else:
            site = stack.enter_context(closing(create_site(options.site, zone)))
        outcomes = import_logbooks(
            site,
            [
                Delivery(one, asset, replace_stored=options.replace, corrected_roles=bool(options.map))
                for one in examined
                if one.logbook
            ],
            job,
        )
        raised = _alarms_on(site, asset, Display(zone), job)
    display, lines, records = Display(zone), recalled + passed_over(examined), []
    for logbook, outcome in zip((one.logbook for one in examined if one.logbook), outcomes, strict=True):
        conflicts = [
            {"time": display.moment(time).isoformat(), "channel": channel.name, "stored": stored, "file": offered}
            for time, channel, stored, offered in outcome.conflicts
        ]
        lines += [*describe_findings(logbook), f"  Into {outcome.asset}: {outcome.summary}."]
        lines += [
            "    {time} {channel}: stored {stored}, file {file}".format(**one) for one in conflicts[:CONFLICTS_PRINTED]
        ]
        records.append(findings_record(logbook) | {"added": outcome.added, "conflicting": conflicts})
    totals = {
        "added": sum(outcome.added for outcome in outcomes),
        "unchanged": sum(outcome.unchanged for outcome in outcomes),
        "conflicts": sum(outcome.conflicting for outcome in outcomes),
    }
    if totals["conflicts"] and not options.replace:
        lines.append("To take the file's values in a conflict, import again with --replace.")
    lines += [f"Alarm: {text}." for text in raised]
    return Result(
        lines,
        {
            "asset": outcomes[0].asset,
            "zone": zone,
            **totals,
            "files": records,
            "remembered": recalled,
            "alarms": raised,
            "passed_over": passed_over(examined),
        },
    )


def _alarms_on(site: Site, name: str, display: Display, job: Job) -> list[str]:
    asset = assets.find_asset(site, name)
    with site.view() as connection:
        context = usual_context(connection, asset, now())
    if not recordings.is_being_recorded(site):
        check_asset(site, context, job)
    with site.view() as connection:
        return [describe(alarm, display) for alarm in alarms.lasting_until(connection, asset.id, scans.LATEST)]
