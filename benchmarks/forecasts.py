"""`forecast --test 0.2` on measured stores, scored here with pandas, beside persistence.

Usage: python -m benchmarks.forecasts LOGBOOK... [--peer PYTHON], where PYTHON has statsforecast installed.
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import GRAINDESK, compare, median_seconds, run

MODELS = ("auto", "ridge", "fta-cnn-se-lstm")
SENSORS = r"^x\d+_y\d+_z\d+$|^布点号"
AUTO_ETS = """
import sys, pandas
from statsforecast import StatsForecast
from statsforecast.models import AutoETS
wide = pandas.read_csv(sys.argv[1], index_col=0, parse_dates=True).filter(regex=sys.argv[2])
wide = wide.resample("D").last().ffill()
long = wide.rename_axis("ds").melt(var_name="unique_id", value_name="y", ignore_index=False).dropna().reset_index()
windows = len(wide) // 5 - 30
StatsForecast([AutoETS(season_length=1)], "D").cross_validation(30, long, n_windows=windows, refit=False, level=[90])
"""


def scores(readings: pd.DataFrame, forecasts: pd.DataFrame) -> str:
    """Each forecast is held against the reading nearest to its time, within half a day."""
    columns = readings.columns.get_indexer(forecasts.channel)
    later = readings.index.get_indexer(forecasts.time, method="nearest", tolerance=pd.Timedelta("12h"))
    values = readings.to_numpy()
    scored = forecasts.assign(
        actual=np.where(later >= 0, values[later, columns], np.nan),
        now=values[readings.index.get_indexer(forecasts.origin), columns],
    ).dropna()
    parts = []
    for ahead, rows in scored.groupby(scored.time - scored.origin):
        own, naive = (np.sqrt(((rows[guess] - rows.actual) ** 2).mean()) for guess in ("predicted", "now"))
        held = rows.actual.between(rows.lower, rows.upper).mean()
        parts.append(f"{ahead.days} d: {own:.2f} / {naive:.2f} °C = {own / naive:.2f}, band {held:.0%}")
    return "; ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("logbooks", nargs="+", type=Path)
    parser.add_argument("--peer")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        tidy, out = Path(name) / "tidy.csv", Path(name) / "out.csv"
        for logbook in options.logbooks:
            run(*GRAINDESK, "read", logbook.resolve(), "--out", tidy)
            whole = pd.read_csv(tidy, index_col=0, parse_dates=True)
            last_year = whole[whole.index > whole.index[-1] - pd.Timedelta(days=365)]
            for part, readings, models in (("whole", whole, MODELS), ("last 12 months", last_year, MODELS[:1])):
                readings.to_csv(tidy)
                for model in models:
                    command = [*GRAINDESK, "forecast", tidy, "--horizon", "1d,7d,30d", "--test", 0.2, "--out", out]
                    (seconds,) = median_seconds(partial(run, *command, "--model", model), repeats=1)
                    found = scores(readings, pd.read_csv(out, parse_dates=["origin", "time"]))
                    print(f"{logbook.name}, {part}, {model} ({seconds:.1f} s). {found}", flush=True)
                    if options.peer and (part, model) == ("whole", "auto"):
                        (theirs,) = median_seconds(partial(run, options.peer, "-c", AUTO_ETS, tidy, SENSORS), repeats=1)
                        compare("  Training and backtest", seconds, "AutoETS", theirs)


if __name__ == "__main__":
    main()
