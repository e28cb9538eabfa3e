import csv
import json
import subprocess
import sys

import pandas as pd
import pytest

from app.cli.dispatch import run
from tests.helpers import ROOT, as_csv, daily_log, simulated_silo


@pytest.fixture
def graindesk(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "silo.csv").write_text(as_csv(simulated_silo(100)))

    def call(line, code=0):
        assert run([*line.split(), "--json"]) == code
        out, err = capsys.readouterr()
        if code:
            assert err.splitlines()[-1] == json.loads(out)["error"]
        return json.loads(out)

    return call


def test_read_writes_a_tidy_csv(graindesk, tmp_path):
    (tmp_path / "a.csv").write_text("Log\nWhen;=Fan;Load;Depth\n02/01/2026 24:00;-4;1,5;x\n", encoding="utf-8")
    result = graindesk("read a.csv --out out.csv --dates dmy --unit F==Fan --map level=D")
    assert (tmp_path / "out.csv").read_text() == "time,'=Fan,Load,Depth\n2026-01-03T00:00:00,-20,1.5,\n"
    assert [channel["role"] for channel in result["channels"]] == ["other", "other", "level"]
    assert result["sheets"][0]["skipped"][0]["addresses"] == ["D3"]


def test_from_import_to_report(graindesk, tmp_path):
    assert graindesk("import p.graindesk silo.csv --asset North --zone Asia/Tokyo")["added"] == 600
    assert graindesk("import p.graindesk silo.csv --asset north")["unchanged"] == 600
    graindesk("forecast p.graindesk --model ridge --horizon 7d --layer-means --out f.csv")
    forecasts = pd.read_csv(tmp_path / "f.csv")
    assert (len(forecasts), forecasts.origin[0], forecasts.time[0]) == (8, "2025-04-10T08:00:00", "2025-04-17T08:00:00")
    assert "No sensor is forecast to pass" in str(graindesk("report p.graindesk --out r.pdf")["attention"])


def test_a_test_run_forecasts_every_value_of_the_last_share_and_never_looks_ahead(graindesk, tmp_path):
    readings = simulated_silo(100)
    readings.values[78:82, 0] = float("nan")
    frames = []
    for shift in (0, 5):
        readings.values[90:] += shift
        (tmp_path / "a.csv").write_text(as_csv(readings))
        graindesk("forecast a.csv --kind grain --target x1_* --horizon 1d,7d --test 0.2 --out f.csv")
        frames.append(pd.read_csv(tmp_path / "f.csv", parse_dates=["origin", "time"]))
    first = frames[0]
    assert list(first.columns) == ["origin", "time", "channel", "predicted", "lower", "upper"]
    assert first.channel.value_counts().to_dict() == {"x1_y1_z2": 40, "x1_y1_z1": 36}
    assert set((first.time - first.origin).dt.days) == {1, 7}
    assert ((first.lower < first.predicted) & (first.predicted < first.upper)).all()
    earlier = first.origin < "2025-04-01"
    pd.testing.assert_frame_equal(first[earlier], frames[1][earlier])


def test_remembered_corrections_are_announced_and_can_be_forgotten(graindesk):
    graindesk("import p.graindesk silo.csv --asset A --unit F=x1_*")
    assert "2 channels in °F" in graindesk("import p.graindesk silo.csv --asset B")["remembered"][0]
    assert graindesk("import p.graindesk silo.csv --asset B --fresh")["conflicts"] == 200


def test_the_channel_is_the_header_as_written_and_the_value_is_metric(graindesk, tmp_path):
    (tmp_path / "a.csv").write_text(daily_log([68] * 30, '"Top,(°F)"'), encoding="utf-8")
    graindesk("forecast a.csv --kind grain --target top* --horizon 1d --model persistence --out f.csv")
    with (tmp_path / "f.csv").open(encoding="utf-8") as file:
        assert list(csv.reader(file))[1][2:4] == ["Top,(°F)", "20.0000"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("reed silo.csv", "nvalid choice"),
        ("read nothing.csv", "cannot be read"),
        ("read silo.csv --out silo.csv", "would overwrite"),
        ("read silo.csv --out p.graindesk", "written as CSV"),
        ("read silo.csv --map speed=B", "A role is one of"),
        ("read silo.csv --map level=Depth", "no column 'Depth'"),
        ("import p.graindesk nothing.csv --asset A", "cannot be read"),
        ("import p.graindesk silo.csv --asset A --zone Mars", "not a time zone"),
        ("import silo.csv silo.csv --asset A", "not a GrainDesk site"),
        ("forecast silo.csv --horizon 30d", "needs at least 135 days"),
        ("forecast silo.csv --horizon 1h", "Readings come every 1 day"),
        ("forecast silo.csv --horizon soon", "like 7d"),
        ("forecast silo.csv --model oracle", "Choose auto, persistence"),
        ("forecast silo.csv --target T*", "fits --target"),
        ("forecast silo.csv --kind dryer", "looks like outlet moisture"),
        ("forecast silo.csv --test 1.5", "between 0 and 1"),
        ("report p.graindesk --out r.pdf", "There is no site"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_nothing_behind(graindesk, tmp_path, line, cause):
    assert cause in graindesk(line, code=2)["error"]
    assert [path.name for path in tmp_path.iterdir()] == ["silo.csv"]


@pytest.mark.parametrize(
    ("name", "options"),
    [("dryer/simulated-logbook.csv", "--horizon 1h"), ("canopy/cotton.csv", "--horizon 3h --step 10min")],
)
def test_the_same_pipeline_beats_persistence_for_dryers_and_canopies(graindesk, shared, tmp_path, name, options):
    (tmp_path / "a.csv").write_bytes((shared / name).read_bytes())
    score = graindesk(f"forecast a.csv --model ridge {options}")["horizons"][0]["test"]
    assert score["model"]["rmse"] < 0.8 * score["persistence"]["rmse"]


def test_selftest_passes_with_no_console():
    code = "import sys, main; sys.stdout = sys.stderr = None; sys.argv[1:] = ['selftest']; sys.exit(main.main())"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_read_imports_only_what_it_uses(tmp_path):
    (tmp_path / "a.csv").write_text(daily_log([1]))
    code = "import sys, main; main.main(); print({'PySide6', 'sqlalchemy', 'onnxruntime', 'torch'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code, "read", tmp_path / "a.csv"], cwd=ROOT)
        .strip()
        .endswith(b"set()")
    )
