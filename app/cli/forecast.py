"""`graindesk forecast`"""

import csv
import io
from argparse import Namespace
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from app.cli.dispatch import Result
from app.cli.logbook_options import check_csv_target, examine_file, matching
from engine.core import clock
from engine.core.channels import ROLES
from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.files import csv_file, inert
from engine.core.wording import counted, listed
from engine.jobs import Job
from engine.learning.forecasting import Forecast, forecast, with_scores_on
from engine.learning.recipe import Recipe, Subject
from engine.learning.training import Request, TooLittleHistory, train
from engine.learning.views import verdict
from engine.logbook.examining import combine, logbooks_in
from engine.logbook.logbook import Logbook
from engine.plant.recipes import RECIPE_OF_ASSET, RECIPES

MOST_FORECASTS = 50_000_000


def run(options: Namespace, job: Job) -> Result:
    check_csv_target(options.out, options.file)
    if options.test is not None and not 0 < options.test < 1:
        raise UserError("--test is a share of the rows between 0 and 1, such as 0.2.")
    if not 0 <= options.seed < 2**32:
        raise UserError("--seed is a whole number from 0 to 4294967295.")
    in_site = options.asset or options.file.suffix.lower() == ".graindesk"
    made, zone, checks = _for_site(options, job) if in_site else _for_logbook(options, job)
    card, display = made.card, Display(zone)
    shown = len(made.names) if options.layer_means else len(card.sensors)
    rows = int((~np.isnan(made.predicted[:, :shown])).sum())
    if options.out:
        _write(made, shown, zone, options.out, job)
    lines = [
        f"{counted(rows, 'forecast')} of {counted(shown, 'channel')} "
        f"in {card.unit or 'their unit'} by '{card.name}', from "
        + " to ".join(dict.fromkeys(display.time(origin) for origin in made.origins[[0, -1]]))
        + ".",
        *(verdict(card, horizon, display).text for horizon in card.horizons),
    ]
    if silent := [name for index, name in enumerate(card.sensors) if np.isnan(made.predicted[:, index]).all()]:
        lines.append(f"No forecast for {listed(silent)}: no recent reading.")
    lines += checks
    if not options.out:
        lines.append("Add --out FILE.csv to save them.")
    horizons = [{"seconds": h.seconds, "weights": h.weights, "test": asdict(h.score)} for h in card.horizons]
    record = {
        "model": card.name,
        "kind": card.kind,
        "rows": rows,
        "origins": len(made.origins),
        "channels": made.names[:shown],
    }
    return Result(lines, record | {"unit": card.unit, "silent": silent, "checks": checks, "horizons": horizons})


def _request(options: Namespace, recipe: Recipe) -> Request:
    recipe.competitors(options.model)
    horizons = [clock.parse_span(text) for text in options.horizon.split(",")] if options.horizon else recipe.horizons
    step = clock.parse_span(options.step) if options.step else None
    return Request(horizons, options.model, step, options.seed, as_far_as_possible=not options.horizon)


def _for_logbook(options: Namespace, job: Job) -> tuple[Forecast, str, list[str]]:
    """The forecasts, the zone of their times, and what the reader doubted."""
    logbook = combine(logbooks_in(examine_file(options.file, options, None, job)))
    recipe = RECIPES[options.kind] if options.kind else RECIPE_OF_ASSET.get(logbook.asset_kind, RECIPES["canopy"])
    request = _request(options, recipe)
    readings = logbook.readings()
    headed = tuple(
        replace(channel, name=entry.header) for channel, entry in zip(readings.channels, logbook.entries, strict=True)
    )
    readings = replace(readings, channels=headed)
    targets, count = _targets(options.target, logbook, recipe), len(readings.times)
    learnt = min(int(count * (1 - options.test) + 1e-9), count - 1) if options.test else count
    origins = np.arange(learnt if options.test else count - 1, count)
    if len(origins) * len(targets) * len(request.horizons) > MOST_FORECASTS:
        raise UserError(f"That would be over {MOST_FORECASTS:,} forecasts. Use a smaller --test or fewer targets.")
    try:
        model = train(recipe, Subject(readings.rows(slice(learnt)), targets), request, job)
    except TooLittleHistory as problem:
        raise UserError(f"{problem}{' Rows held out by --test do not count.' * bool(options.test)}") from None
    subject = Subject(readings, targets)
    made = forecast(recipe, model, subject, origins, job)
    if options.test:
        made.predicted[np.isnan(subject.series[origins])] = np.nan
        made = with_scores_on(made, subject, origins)
    elif np.isnan(made.predicted).all():
        last = readings.times[~np.isnan(subject.series).all(axis=1)][-1]
        raise UserError(
            f"The last reading of {listed(subject.names)} is from {Display().time(last)}, too long before the last row "
            "to forecast from. Add newer readings, or remove the rows after it."
        )
    return made, "UTC", [str(finding) for finding in logbook.findings.entries if not finding.skipped]


def _targets(patterns: list[str] | None, logbook: Logbook, recipe: Recipe) -> list[int]:
    entries = logbook.entries
    headers, names = [entry.header for entry in entries], [entry.channel.name for entry in entries]
    found = (
        set()
        if patterns
        else {index for index, entry in enumerate(entries) if entry.channel.role == recipe.target_role}
    )
    for pattern in patterns or ():
        if not (
            fitting := matching(pattern, headers) or matching(pattern, names) or matching(f"{pattern} (*", headers)
        ):
            fitting = [index for index, entry in enumerate(entries) if entry.channel.role == pattern]
        if not fitting:
            raise UserError(f"No column of {logbook.source} fits --target '{pattern}'. It has {listed(headers, 8)}.")
        found.update(fitting)
    if not found:
        role = ROLES[recipe.target_role].label.lower()
        raise UserError(
            f"No column of {logbook.source} looks like {role}. Choose among {listed(headers, 8)} with --target."
        )
    if len(kinds := sorted({entries[index].channel.unit for index in found} - {""})) > 1:
        raise UserError(f"The targets are in different units ({listed(kinds)}). Narrow --target to one quantity.")
    return sorted(found)


def _for_site(options: Namespace, job: Job) -> tuple[Forecast, str, list[str]]:
    from engine.plant import models
    from engine.site import assets, backups, settings
    from engine.site.opening import open_site

    if options.test or options.target or options.kind not in (None, "grain"):
        raise UserError("In a site, all of a silo's grain sensors are forecast. Leave out --test, --target and --kind.")
    request = _request(options, RECIPES["grain"])
    with closing(open_site(options.file, job)) as site:
        silos = [asset.name for asset in assets.list_assets(site) if asset.kind == "silo"]
        if not options.asset and len(silos) != 1:
            raise UserError(
                f"Choose a silo with --asset. {site.name} has {listed(silos, 8) or 'none; import a logbook'}."
            )
        asset = assets.find_asset(site, options.asset or silos[0])
        backups.back_up_daily(site.path, job)
        models.train_model(site, asset, request, models.run_here, job)
        made = models.latest_forecast(site, asset, models.run_here, job)
        assert made
        return made, settings.plant_zone(site), []


def _write(made: Forecast, shown: int, zone: str, target: Path, job: Job) -> None:
    names = [_csv_field(name) for name in made.names[:shown]]
    origins = clock.iso_times(clock.to_wall(made.origins, zone))
    times = [clock.iso_times(clock.to_wall(made.origins + ahead, zone)) for ahead in made.horizons]
    with csv_file(target, ["origin", "time", "channel", "predicted", "lower", "upper"]) as file:
        for row, origin in enumerate(origins):
            job.report(f"Writing {target.name}", row / len(origins))
            middles, widths = (values[row, :shown].T.tolist() for values in (made.predicted, made.half_width))
            file.writelines(
                f"{origin},{time[row]},{name},{value:.4f},{value - width:.4f},{value + width:.4f}\n"
                for time, middle, half in zip(times, middles, widths, strict=True)
                for name, value, width in zip(names, middle, half, strict=True)
                if value == value
            )


def _csv_field(text: str) -> str:
    field = io.StringIO()
    csv.writer(field, lineterminator="").writerow([inert(text)])
    return field.getvalue()
