"""`graindesk poll`"""

import re
import sys
from argparse import Namespace
from contextlib import closing

from app.cli.dispatch import Result
from engine.core.errors import UserError
from engine.core.readings import Quality
from engine.jobs import Job
from engine.live.devices import RTU, RTU_OVER_TCP, TCP, Device
from engine.live.modbus.client import Link
from engine.live.scanning import Scanner
from engine.live.tag_list import parse_tags, read_rows
from engine.live.wires import LinkFault, Unreachable


def run(options: Namespace, job: Job) -> Result:
    device = _device(options, job)
    device.check()
    with closing(Link()) as link:
        try:
            scan = Scanner(device).scan(link)
            values, qualities, fault = scan.values.tolist(), scan.qualities.tolist(), scan.refusal
        except Unreachable:
            raise
        except LinkFault as error:
            values, qualities, fault = [0.0] * len(device.tags), [Quality.NO_REPLY] * len(device.tags), str(error)
    if fault:
        print(fault, file=sys.stderr)
    tags, lines = {}, []
    for tag, value, quality in zip(device.tags, values, qualities, strict=True):
        good = quality == Quality.GOOD
        tags[tag.name] = {
            "value": float(f"{value:.15g}") if good else None,
            "quality": Quality(quality).word,
            "unit": tag.unit,
        }
        shown = f"{value:.{7 if tag.type == 'float32' else 15}g} {tag.unit}" if good else f"({Quality(quality).word})"
        lines.append(f"{tag.name}: {shown}".rstrip())
    return Result(lines, {"tags": tags, "fault": fault or None})


def _device(options: Namespace, job: Job) -> Device:
    address = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?", "-" if options.tcp is None else options.tcp)
    if not address:
        raise UserError(f"'{options.tcp}' is not HOST:PORT. Write it like plc1:502.")
    return Device(
        name="The device",
        transport=RTU if options.tcp is None else RTU_OVER_TCP if options.rtu else TCP,
        host=address[1] or address[2],
        port=int(address[3] or 502),
        serial_port=options.serial or "",
        baud=options.baud,
        parity=options.parity,
        stop_bits=options.stop_bits,
        unit=options.unit,
        timeout=options.timeout,
        pause=options.pause,
        block_limit=options.block,
        echo=options.echo,
        tags=tuple(parse_tags(read_rows(options.tags, job), options.references, options.tags.name).values()),
    )
