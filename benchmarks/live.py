"""Scanning a silo beside pymodbus's own client or, given a number of minutes, running a large plant in the window.

The long run needs Linux and a real display or Xvfb. The simulated devices are served by another process, so the
processor time and memory shown are GrainDesk's alone.
"""

import multiprocessing
import os
import sys
import time
from contextlib import closing
from functools import partial
from itertools import count, pairwise
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from engine.live.devices import Device, Tag
from engine.live.modbus.server import LOOPBACK, LoopbackServer

DEVICES, TAGS_EACH, SILO_SENSORS = 20, 500, 420
FAULT_SECONDS, TICK_MS = 15, 20
RAW = np.arange(TAGS_EACH) % 50 + 100


def registers(device: int) -> np.ndarray:
    """Each tag stays within 0.2 of a value of its own, so a reading that lands on the wrong tag shows."""
    return (RAW + device + int(time.time()) % 3).astype(np.uint16)


def serve(pipe: Connection) -> None:
    """Once told to, keeps one device dead or late at all times, a different one every 15 seconds."""
    servers = [LoopbackServer({1: partial(registers, device)}) for device in range(DEVICES)]
    pipe.send([server.port for server in servers])
    pipe.recv()
    for turn in count():
        server, late = servers[turn * 7 % DEVICES], turn % 3 == 0
        server.delay = 1.5 * late
        server.listen(late)
        time.sleep(FAULT_SECONDS)
        server.delay = 0
        server.listen(True)


def device_on(port: int, name: str, tags: int) -> Device:
    names = (f"x{index // 100 + 1}_y{index // 10 % 10 + 1}_z{index % 10 + 1}" for index in range(tags))
    sensors = tuple(Tag(name, address=index, scale=0.1, unit="°C") for index, name in enumerate(names))
    return Device(name, host=LOOPBACK, port=port, poll_seconds=1, store_seconds=60, tags=sensors)


def scans(port: int) -> None:
    from pymodbus.client import ModbusTcpClient

    from benchmarks.common import GRAINDESK, compare, median_seconds, python, run
    from engine.live.modbus.client import Link
    from engine.live.scanning import Scanner

    def one_by_one(client: ModbusTcpClient, tags: int) -> list[float]:
        return [client.read_holding_registers(address).registers[0] / 10 for address in range(tags)]

    with closing(Link()) as link, ModbusTcpClient(LOOPBACK, port=port) as client:
        for tags in (12, SILO_SENSORS):
            scan, peer = partial(Scanner(device_on(port, "Silo", tags)).scan, link), partial(one_by_one, client, tags)
            assert np.allclose(scan().values, peer(), atol=0.25)
            ours, theirs = median_seconds(scan, peer, repeats=21)
            compare(f"1,000 scans of {tags} sensors", 1000 * ours, "one pymodbus request per tag", 1000 * theirs)
    script = (
        f"from pymodbus.client import ModbusTcpClient as C; c = C('{LOOPBACK}', port={port})\n"
        f"for a in range({SILO_SENSORS}): print(c.read_holding_registers(a).registers[0] / 10)"
    )
    with TemporaryDirectory() as folder:
        path = Path(folder) / "tags.csv"
        path.write_text(
            "name,table,address,type,scale\n" + "".join(f"T{a},holding,{a},int16,0.1\n" for a in range(SILO_SENSORS))
        )
        ours, theirs = median_seconds(
            partial(run, *GRAINDESK, "poll", path, "--tcp", f"{LOOPBACK}:{port}"), partial(python, script)
        )
    compare("The poll command", ours, "a pymodbus script", theirs)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def long_run(ports: list[int], folder: Path, minutes: int) -> None:
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    import main
    from app.launch import open_window
    from engine.live.catalogue import Target, save_device
    from engine.site.opening import create_site

    path = folder / "Plant.graindesk"
    with closing(create_site(path, "UTC")) as site:
        for number, port in enumerate(ports, 1):
            save_device(site, device_on(port, f"Cables {number}", TAGS_EACH), [Target(f"Silo {number}")] * TAGS_EACH)
    main.prepare()
    window = open_window([path])
    window.session.opened.connect(partial(window.live.set_connected, True))
    for minute in range(1, minutes + 1):
        tab = ("Overview", "Connections", "Silos")[(minute - 1) % 3]
        ticks, loop, processor = [time.perf_counter()], QEventLoop(), time.process_time()
        timer = QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda ticks=ticks: ticks.append(time.perf_counter()))
        timer.start()
        QTimer.singleShot(0, partial(window.show_tab, tab))
        QTimer.singleShot(60_000, loop.quit)
        loop.exec()
        timer.stop()
        share = (time.process_time() - processor) / (ticks[-1] - ticks[0])
        stall = max(later - earlier for earlier, later in pairwise(ticks))
        statuses = sorted(window.live.plant.statuses, key=lambda status: ports.index(status.device.port))
        wrong = sum(
            int((abs(status.recent(list(range(TAGS_EACH)))[1] - (RAW + device + 1) / 10) > 0.11).sum())
            for device, status in enumerate(statuses)
        )
        print(
            f"Minute {minute}, {tab}: {share:.1%} of a core, longest stall {1000 * stall:.0f} ms, "
            f"{resident_megabytes():.0f} MB, {sum(not status.fault for status in statuses)} devices answering, "
            f"{sum(status.errors for status in statuses)} failed polls, {wrong} wrong values {window.live.problem}",
            flush=True,
        )
    window.close()


def run_all() -> None:
    context = multiprocessing.get_context("spawn")
    pipe, other_end = context.Pipe()
    servers = context.Process(target=serve, args=(other_end,), daemon=True)
    servers.start()
    ports, minutes = pipe.recv(), int(sys.argv[1]) if sys.argv[1:] else 0
    if minutes:
        with TemporaryDirectory() as folder:
            os.environ.update(XDG_CONFIG_HOME=folder, XDG_DATA_HOME=folder)
            pipe.send("faults")
            long_run(ports, Path(folder), minutes)
    else:
        scans(ports[0])
    servers.terminate()


if __name__ == "__main__":
    run_all()
