"""A device to record from, and a disk that can fill."""

import time
from contextlib import closing, contextmanager

import numpy as np
from sqlalchemy import event

from engine.live.modbus.server import LoopbackServer


@contextmanager
def serving(*values):
    """Gives the port and the registers, which may be changed."""
    registers = np.array(values, np.uint16)
    with closing(LoopbackServer({1: lambda: registers})) as server:
        yield server.port, registers


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextmanager
def full_disk(site):
    """SQLite itself refuses each new scan: the file may not grow, and a trigger makes every scan need room."""
    with site.change() as connection:
        connection.exec_driver_sql("CREATE TABLE ballast (weight)")
        connection.exec_driver_sql(
            "CREATE TRIGGER heavy AFTER INSERT ON scans BEGIN INSERT INTO ballast VALUES (zeroblob(1000000)); END"
        )
    full = True

    def limit(connection):
        connection.exec_driver_sql(f"PRAGMA max_page_count = {1 if full else 2**30}")

    event.listen(site._engine, "begin", limit)
    yield
    full = False
