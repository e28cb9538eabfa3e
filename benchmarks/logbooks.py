"""Importing simulated logbooks, storing included, beside pandas only reading them; and writing the workbook report."""

from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import GRAINDESK, compare, fresh, median_seconds, python, run, simulated_silo
from engine.jobs import Job
from engine.logbook.choices import Choices
from engine.logbook.examining import examine
from engine.logbook.files import read_sheets
from engine.plant.importing import Delivery, import_logbooks
from engine.site.opening import create_site


def import_here(path: Path, site_path: Path) -> None:
    with closing(create_site(fresh(site_path), "Europe/Berlin")) as site:
        examined = examine(read_sheets(path, Job())[0], Choices(), "Europe/Berlin", Job())
        assert import_logbooks(site, [Delivery(examined, "Silo")], Job())[0].added


def import_by_command(path: Path, site_path: Path) -> None:
    run(*GRAINDESK, "import", fresh(site_path), path, "--asset", "Silo")


def time_workbook(name: str, frame: pd.DataFrame, folder: Path) -> None:
    path, site = folder / "log.xlsx", folder / "site.graindesk"
    frame.to_excel(path, engine="xlsxwriter")
    readers = [partial(pd.read_excel, path, engine=engine) for engine in ("openpyxl", "calamine")]
    ours, slow, fast = median_seconds(partial(import_here, path, site), *readers)
    compare(f"{name}, import", ours, "read_excel with openpyxl", slow)
    compare(f"{name}, import", ours, "read_excel with calamine", fast)
    script = "import pandas, sys; pandas.read_excel(sys.argv[1], engine='openpyxl')"
    ours, theirs = median_seconds(partial(import_by_command, path, site), partial(python, script, path))
    compare(f"{name}, the import command", ours, "a script of read_excel with openpyxl", theirs)


def time_text(name: str, frame: pd.DataFrame, folder: Path) -> None:
    path, out = folder / "log.csv", folder / "out.csv"
    frame.to_csv(path)
    script = "import pandas, sys; pandas.read_csv(sys.argv[1], index_col=0, parse_dates=True).to_csv(sys.argv[2])"
    ours, theirs = median_seconds(
        partial(run, *GRAINDESK, "read", path, "--out", out), partial(python, script, path, out), repeats=3
    )
    compare(f"{name}, the read command", ours, "a script of read_csv and to_csv", theirs)


def time_reports(frame: pd.DataFrame, folder: Path) -> None:
    path, site = folder / "log.csv", folder / "site.graindesk"
    frame.to_csv(path)
    import_by_command(path, site)
    script = "import pandas, sys; frame = pandas.read_csv(sys.argv[1], parse_dates=[0])\n"
    script += "frame.to_excel(sys.argv[2], engine='xlsxwriter')"
    reports = [partial(run, *GRAINDESK, "report", site, "--out", folder / name) for name in ("r.xlsx", "r.pdf")]
    workbook, pdf, theirs = median_seconds(*reports, partial(python, script, path, folder / "p.xlsx"), repeats=3)
    compare(f"{len(frame):,} × {frame.shape[1]}, the workbook report", workbook, "a script of to_excel", theirs)
    print(f"The PDF report of the same: {pdf:.2f} s")


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        time_workbook("xlsx 2,190 × 420", simulated_silo(2190, "4h"), folder)
        time_workbook("xlsx 2,190 × 420, unrounded", simulated_silo(2190, "4h", decimals=12), folder)
        time_workbook("xlsx 90 × 24", simulated_silo(90, "1D", (2, 2), 6), folder)
        time_text("CSV 90 × 24", simulated_silo(90, "1D", (2, 2), 6), folder)
        time_text("CSV 20,000 × 420", simulated_silo(20_000, "10min"), folder)
        time_text("CSV 500,000 × 6", simulated_silo(500_000, "1min", (1, 1), 6, decimals=2), folder)
        time_reports(simulated_silo(2190, "4h"), folder)


if __name__ == "__main__":
    main()
