import json
import signal
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from app.cli import record
from app.cli.dispatch import run
from engine.core.channels import GRAIN
from engine.core.rules import HIGH, Rule
from engine.jobs import Job
from engine.plant.live import LivePlant
from engine.site import recordings
from engine.site.opening import open_site
from tests.engine.alarms.plants import add_device, add_silo, plant_of
from tests.engine.alarms.rigs import full_disk, serving, wait_until
from tests.helpers import ROOT, stored


@pytest.fixture
def registers(site):
    with serving(123, 145) as (port, served):
        add_silo(site, Rule(HIGH, GRAIN, 25, 1), sensors=2)
        add_device(site, port, poll_seconds=0.1, store_seconds=1, timeout=30)
        yield served


@contextmanager
def recording(site, log):
    command = [sys.executable, ROOT / "main.py", "record", site.path, "--for", "5min", "--json"]
    with log.open("wb") as errors, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process:
        try:
            wait_until(lambda: process.poll() is not None or stored(site)["T1"])
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            process.kill()


def test_a_site_can_be_viewed_while_it_is_recorded_and_survives_a_kill(site, registers, tmp_path, capsys):
    log = tmp_path / "log.txt"
    with recording(site, log):
        with closing(open_site(site.path, Job())) as viewed, closing(LivePlant(viewed, False)) as live:
            live.update(plant_of(viewed), True, Job())
            assert live.recorded_elsewhere and not live.recorder
        assert run(["record", str(site.path), "--for", "1s"]) == 2
        assert "Another program is recording" in capsys.readouterr().err
        registers[0] = 300
        wait_until(lambda: b"ALARM, Silo: T1 reached 30.0" in log.read_bytes())
        seen = stored(site)["T1"]
    site.close()
    with closing(open_site(site.path, Job())) as reopened:
        assert stored(reopened)["T1"][: len(seen)] == seen and (seen[0], seen[-1]) == (12.3, 30)
        with reopened.view() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        wait_until(lambda: not recordings.is_being_recorded(reopened))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send this signal")
def test_a_request_to_stop_ends_it_cleanly(site, registers, tmp_path):
    log = tmp_path / "log.txt"
    with recording(site, log) as process:
        wait_until(lambda: b"Ctrl+C stops" in log.read_bytes())
        process.send_signal(signal.SIGTERM)
        result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result) == (0, {"scans": len(stored(site)["T1"]), "errors": {"Hub": 0}})


def test_a_full_disk_is_reported_while_it_runs_and_in_the_exit_code(site, registers, monkeypatch, capsys):
    say = record._Log.say

    def stop_when_told(log, text):
        say(log, text)
        if "not being stored" in text:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(record._Log, "say", stop_when_told)
    monkeypatch.setattr(record, "open_site", lambda *_: site)
    monkeypatch.setattr(record, "CHECK_SECONDS", 0.1)
    with full_disk(site):
        assert run(["record", str(site.path), "--for", "1min"]) == 2
    assert capsys.readouterr().err.count("The disk is full") >= 2


def test_a_site_without_devices_is_refused(site, capsys):
    assert run(["record", str(site.path)]) == 2
    assert "has no devices" in capsys.readouterr().err
