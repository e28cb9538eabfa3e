"""A simulated year of 420 sensors at 10 minutes: its size, its memory, and a month read back."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import GRAINDESK, YEAR_OF_SCANS, compare, median_seconds, peak_megabytes, simulated_silo
from engine.jobs import Job
from engine.site import assets, scans
from engine.site.opening import open_site


def row_per_value(frame: pd.DataFrame, path: Path) -> sqlite3.Connection:
    """The peer at its best: the rows lie in the order of the key that the query uses."""
    connection = sqlite3.connect(path)
    connection.execute("CREATE TABLE readings (time, channel, value REAL, PRIMARY KEY (time, channel)) WITHOUT ROWID")
    scans_ = zip(frame.index.as_unit("s").astype("int64"), frame.to_numpy(), strict=True)
    with connection:
        rows = ((time, channel, value) for time, row in scans_ for channel, value in enumerate(row.tolist()))
        connection.executemany("INSERT INTO readings VALUES (?, ?, ?)", rows)
    return connection


def main() -> None:
    frame = simulated_silo(YEAR_OF_SCANS, "10min")
    with TemporaryDirectory() as name:
        log, path = Path(name) / "year.csv", Path(name) / "site.graindesk"
        frame.to_csv(log)
        for work, command in (
            ("Importing the year", ["import", path, log, "--asset", "Silo", "--zone", "UTC"]),
            ("Importing it again", ["import", path, log, "--asset", "Silo"]),
            ("Training and forecasting", ["forecast", path]),
            ("The PDF report", ["report", path, "--out", Path(name) / "r.pdf"]),
            ("The workbook report", ["report", path, "--out", Path(name) / "r.xlsx"]),
        ):
            peak: list[float] = []
            (seconds,) = median_seconds(lambda c=command, p=peak: p.append(peak_megabytes(*GRAINDESK, *c)), repeats=1)
            print(f"{work}: {seconds:.1f} s, peak {peak[0]:.0f} MB", flush=True)
        print(f"{frame.size:,} values at {path.stat().st_size / frame.size:.2f} bytes each")

        month = [int(pd.Timestamp(day).timestamp()) for day in ("2025-07-01", "2025-07-31 23:59")]
        with closing(open_site(path, Job())) as site, closing(row_per_value(frame, Path(name) / "peer.db")) as peer:
            silo = assets.find_asset(site, "Silo")

            def ours() -> np.ndarray:
                return scans.read(site, silo, Job(), *month).values

            def theirs() -> pd.DataFrame:
                return pd.read_sql("SELECT * FROM readings WHERE time BETWEEN ? AND ?", peer, params=month)

            np.testing.assert_allclose(ours().ravel(), theirs().value, atol=1e-5)
            seconds, peer_seconds = median_seconds(ours, theirs)
            compare("A month of the silo", seconds, "a row per value through pandas", peer_seconds)


if __name__ == "__main__":
    main()
