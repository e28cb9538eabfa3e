"""`graindesk selftest`: one small real job for each library, on simulated readings in a temporary folder."""

import os
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.cli.dispatch import Result
from engine.core import clock
from engine.core.display import Display
from engine.jobs import Job, Trainer

ZONE, SILO, SENSOR, DAYS = "Europe/Berlin", "Silo", "粮温 é 1", 40


def run(options: Namespace, job: Job) -> Result:
    checks: dict[str, Callable[[Path], bool]] = {
        "time zones": _zones,
        "text logbook into a site": _import,
        "network training, ONNX check and prediction": _forecast,
        "PDF and workbook, read back": _reports,
        "old workbooks and site upgrades": _rarely_used,
        "Modbus on this computer, and serial ports": _modbus,
        "plot": _plot,
    }
    outcomes = {}
    with TemporaryDirectory() as folder:
        for name, check in checks.items():
            job.report(f"Testing {name}")
            try:
                outcomes[name] = "ok" if check(Path(folder)) else "wrong result"
            except Exception as error:  # whatever is broken, the other checks still run
                outcomes[name] = f"{type(error).__name__}: {error}"
    passed = all(outcome == "ok" for outcome in outcomes.values())
    return Result(
        [f"{name}: {outcome}" for name, outcome in outcomes.items()],
        {"ok": passed, "checks": outcomes},
        0 if passed else 1,
    )


def _zones(_folder: Path) -> bool:
    winter_and_summer = np.array([0, 1_750_000_000])
    return clock.zone_offsets(winter_and_summer, ZONE).tolist() == [3600, 7200] and bool(clock.computer_zone())


def _import(folder: Path) -> bool:
    from engine.logbook.choices import Choices
    from engine.logbook.examining import examine
    from engine.logbook.files import read_sheets
    from engine.plant.importing import Delivery, import_logbooks
    from engine.site.opening import create_site

    times = clock.iso_times(1_750_000_000 + clock.DAY * np.arange(DAYS))
    lines = [f"time;{SENSOR}", *(f"{time};{10 + day / 10:.1f}" for day, time in enumerate(times))]
    (folder / "log.csv").write_text("\n".join(lines), encoding="utf-8")
    examined = examine(read_sheets(folder / "log.csv", Job())[0], Choices(), ZONE, Job())
    with closing(create_site(folder / "site.graindesk", ZONE)) as site:
        return import_logbooks(site, [Delivery(examined, SILO)], Job())[0].added == DAYS


def _forecast(folder: Path) -> bool:
    from engine.learning.training import Request
    from engine.plant import models
    from engine.site import assets
    from engine.site.opening import open_site

    trainer = Trainer()
    with closing(open_site(folder / "site.graindesk", Job())) as site:
        silo = assets.find_asset(site, SILO)
        try:
            models.train_model(site, silo, Request([clock.DAY], "fta-cnn-se-lstm"), trainer.run, Job())
        finally:
            trainer.stop()
        forecast = models.latest_forecast(site, silo, models.run_here, Job())
    return forecast is not None and abs(forecast.predicted.item() - (10 + DAYS / 10)) < 0.05


def _reports(folder: Path) -> bool:
    from engine.logbook.files import read_sheets
    from engine.plant.models import run_here
    from engine.plant.reporting import Scope, export_report
    from engine.site.opening import open_site

    with closing(open_site(folder / "site.graindesk", Job())) as site:
        for name in ("report.pdf", "report.xlsx"):
            export_report(site, Scope(), Display(ZONE), folder / name, run_here, Job())
    readings = read_sheets(folder / "report.xlsx", Job(), only="Readings")[0]
    return readings.height == DAYS + 1 and b"WenQuanYi" in (folder / "report.pdf").read_bytes()


def _rarely_used(_folder: Path) -> bool:
    import xlrd
    from alembic.script import ScriptDirectory

    from engine.site import opening, schema

    return (
        xlrd.xldate_as_tuple(0.5, 0)[3] == 12
        and ScriptDirectory(opening.MIGRATIONS).get_current_head() == schema.FORMAT
    )


def _modbus(_folder: Path) -> bool:
    from engine.live.devices import Device
    from engine.live.modbus.client import Link
    from engine.live.modbus.server import LOOPBACK, LoopbackServer
    from engine.live.wires import serial_ports

    serial_ports()
    with closing(LoopbackServer({1: lambda: np.array([215, 7], np.uint16)})) as server, closing(Link()) as link:
        return link.read(Device("PLC", host=LOOPBACK, port=server.port), "holding", 0, 2).tolist() == [215, 7]


def _plot(_folder: Path) -> bool:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from app.launch import application
    from engine.core.figures import Chart, Series
    from widgets.trend import TrendView

    application()
    line = Series("line", np.arange(10.0), np.arange(10.0))
    trend = TrendView()
    trend.resize(400, 300)
    trend.show_chart(Chart("Test", "°C", [line]), Display())
    trend.show()
    image = trend.plot.grab().toImage()
    trend.close()
    column = (image.pixelColor(image.width() // 2, y) for y in range(image.height()))
    return any(pixel.blue() - pixel.red() > 100 for pixel in column)
