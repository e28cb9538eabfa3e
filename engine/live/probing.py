"""The Test button: one read, shown raw and in every byte order."""

import time
from contextlib import closing

from engine.core.figures import Cell, Column, Table
from engine.jobs import Job
from engine.live.decoding import decode
from engine.live.devices import FUNCTIONS, ORDERS, Device
from engine.live.line_sensors import LineSplitter, fields_of
from engine.live.modbus.client import Link
from engine.live.wires import LinkFault, open_wire

LISTEN_SECONDS = 10


def try_registers(link: Link, device: Device, table: str, address: int, count: int, kind: str) -> Table:
    """Each row also decodes its register with the next, as the 32-bit type `kind`."""
    device.check()
    registers = link.read(device, table, address, count)
    rows: list[list[Cell]] = []
    for index, register in enumerate(registers.tolist()):
        pair = registers[None, index : index + 2]
        whole = pair.shape[1] == 2 and FUNCTIONS[table] > 2
        decoded = [
            f"{decode(pair, kind, order)[0]:.{7 if kind == 'float32' else 10}g}" if whole else "" for order in ORDERS
        ]
        rows.append([address + index, f"{register:04X}", register, register - 65536 * (register > 32767), *decoded])
    columns = [Column(name, decimals=0) for name in ("Offset", "Hex", "uint16", "int16", *ORDERS)]
    return Table(f"It answered in {1000 * link.response_seconds:.0f} ms.", columns, rows)


def try_lines(device: Device, job: Job) -> Table:
    device.check()
    splitter, deadline = LineSplitter(), time.monotonic() + max(LISTEN_SECONDS, 2.5 * device.poll_seconds)
    with closing(open_wire(device)) as wire:
        while time.monotonic() < deadline:
            job.report(f"Listening on {device.serial_port}")
            for line in splitter.feed(wire.receive(0.2)):
                rows = list(enumerate(fields_of(line, device.decimal_comma)))
                return Table(f"It sent: {line.decode('latin-1')[:80]}", [Column("Field"), Column("Number")], rows)
    raise LinkFault(f"No whole line came on {device.serial_port}. Check the baud rate, and that the sensor is sending.")
