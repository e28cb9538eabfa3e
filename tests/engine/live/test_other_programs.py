"""Our client and server, each against libmodbus."""

import re
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from engine.core.readings import Quality
from engine.live.devices import Device, Tag
from engine.live.modbus.client import Link, Refused
from engine.live.modbus.server import LOOPBACK, LoopbackServer
from engine.live.scanning import Scanner
from engine.live.wires import Unreachable

needs_mbpoll = pytest.mark.skipif(not shutil.which("mbpoll"), reason="mbpoll is not installed")


@pytest.fixture
def registers():
    return np.array([11, 22, 0x47F1, 0x2000], np.uint16)


@pytest.fixture
def server(registers):
    with closing(LoopbackServer({1: lambda: registers, 2: lambda: registers[::-1]})) as made:
        yield made


def mbpoll(server, options):
    command = ["mbpoll", "-1", "-o", "10", "-p", str(server.port), *options.split(), LOOPBACK]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    return done.stderr if done.returncode else re.findall(r"^\[\d+\]:\s+(\S+)", done.stdout, re.MULTILINE)


@needs_mbpoll
def test_mbpoll_reads_our_server(server, registers):
    assert mbpoll(server, "-a 1 -r 1 -c 2") == ["11", "22"]
    assert mbpoll(server, "-a 1 -r 3 -t 4:float -B") == ["123456"]
    registers[0] = 99
    assert mbpoll(server, "-a 2 -r 3 -c 2") == ["22", "99"]
    assert "Illegal data address" in mbpoll(server, "-a 1 -r 4 -c 2")


def test_our_server_comes_back_on_its_port_and_refuses_other_units(server):
    device = Device("Demo", host=LOOPBACK, port=server.port, timeout=5)
    with closing(Link()) as link:
        assert link.read(device, "holding", 0, 2).tolist() == [11, 22]
        server.listen(False)
        link.close()
        with pytest.raises(Unreachable, match="refused the connection"):
            link.read(device, "holding", 0, 2)
        server.listen(True)
        assert link.read(device, "holding", 1, 1).tolist() == [22]
        with pytest.raises(Refused):
            link.read(Device("Other", host=LOOPBACK, port=server.port, unit=9, timeout=5), "holding", 0, 1)


@pytest.fixture
def libmodbus_port(tmp_path):
    if not (shutil.which("gcc") and Path("/usr/include/modbus/modbus.h").exists()):
        pytest.skip("gcc or libmodbus-dev is not installed")
    program = tmp_path / "server"
    subprocess.run(["gcc", Path(__file__).with_name("libmodbus_server.c"), "-o", program, "-lmodbus"], check=True)
    with subprocess.Popen([program], stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.kill()


def test_we_read_a_libmodbus_server(libmodbus_port):
    tags = [Tag("float", "input", 0, "float32"), Tag("long", "input", 2, "int32")]
    tags += [Tag(f"{table} {n}", table, n, "bool") for table in ("coil", "discrete") for n in (8, 9)]
    tags += [Tag(f"T{n}", address=n) for n in range(201)]
    with closing(Link()) as link:
        scan = Scanner(Device("C", host=LOOPBACK, port=libmodbus_port, timeout=5, tags=tuple(tags))).scan(link)
    assert scan.values[:-1].tolist() == [pytest.approx(-273.15), -123456789, 0, 1, 1, 0, *range(-100, 500, 3)]
    assert scan.qualities[-1] == Quality.REFUSED
    assert "offset 200" in scan.refusal
