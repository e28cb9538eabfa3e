"""Devices, live values and traffic as tables and charts."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.core import units
from engine.core.clock import span_words
from engine.core.display import Display
from engine.core.figures import SERIES_COLOURS, Cell, Chart, Column, LazyRows, Series, Table
from engine.core.readings import Quality
from engine.live.devices import LINES, Device, Tag
from engine.live.status import DeviceStatus, Latest
from engine.live.traffic import Packet
from engine.site.assets import Asset

QUALITY_WORDS = {
    Quality.GOOD: "good",
    Quality.NO_REPLY: "stale: no reply",
    Quality.REFUSED: "refused by device",
    Quality.SENSOR_FAULT: "sensor fault",
    Quality.SUSPECT: "suspect: probe reset",
    Quality.OUT_OF_RANGE: "impossible value",
}


def device_table(devices: Sequence[Device], statuses: Mapping[int, DeviceStatus], otherwise: str) -> Table:
    """`otherwise` is the state of a device that this program is not polling."""
    rows: list[list[Cell]] = []
    for stored in devices:
        status = statuses.get(stored.id)
        device = status.device if status else stored
        where = device.endpoint + f", unit {device.unit}" * (device.transport != LINES)
        health: list[Cell] = [otherwise, None, None, ""]
        if status:
            state = (
                "No answer"
                if status.fault
                else "Some tags refused"
                if status.refusal
                else "Reading"
                if status.has_answered
                else "Connecting"
            )
            timed = status.response_seconds is not None and device.transport != LINES
            health = [state, 1000 * (status.response_seconds or 0) if timed else None, status.errors, status.last_fault]
        rows.append([device.name, where, len(device.tags), *health])
    columns = [
        Column("Device"),
        Column("Address"),
        Column("Tags", decimals=0),
        Column("State"),
        Column("Reply", "ms", 0),
    ]
    return Table("Devices", [*columns, Column("Errors", decimals=0), Column("Last fault")], rows)


def value_table(device: Device, latest: Latest | None, assets: Sequence[Asset], display: Display) -> Table:
    """A value that is not good now is shown only as the last good one, in words."""

    def row(index: int) -> list[Cell]:
        tag = device.tags[index]
        unit = display.unit(units.metric_unit(tag.unit))
        if latest is None:
            return [tag.name, None, unit, "not connected", ""]
        seconds = latest.ages[index]
        age = "never read" if np.isnan(seconds) else "just now" if seconds < 1 else f"{span_words(seconds)} ago"
        quality = QUALITY_WORDS[Quality(latest.qualities[index])] + ", not stored" * (tag.channel_id not in known)
        if latest.qualities[index] != Quality.GOOD and not np.isnan(latest.last_good[index]):
            age = f"was {display.number(_shown(tag, latest.last_good[index], display), 1)}, {age}"
        return [tag.name, float(_shown(tag, latest.values[index], display)), unit, quality, age]

    known = {channel.id for asset in assets for channel in asset.channels}
    columns = [Column("Tag"), Column("Value", decimals=2), Column("Unit"), Column("Quality"), Column("Read")]
    return Table("Live values", columns, LazyRows(len(device.tags), row))


def live_chart(status: DeviceStatus, chosen: Sequence[int], display: Display) -> Chart:
    """The latest polls of the chosen tags that share the first one's unit."""
    tags = status.device.tags
    alike = [index for index in chosen if tags[index].unit == tags[chosen[0]].unit][: len(SERIES_COLOURS)]
    times, values = status.recent(alike)
    series = [
        Series(tags[i].name, times, _shown(tags[i], column, display), colour=colour)
        for i, column, colour in zip(alike, values.T, SERIES_COLOURS, strict=False)
    ]
    return Chart(
        "The latest polls", display.unit(units.metric_unit(tags[chosen[0]].unit)) or "no unit", series, display.zone
    )


def traffic_table(packets: Sequence[Packet], display: Display) -> Table:
    def row(index: int) -> list[Cell]:
        packet = packets[index]
        return [
            _exact(packet.time, display),
            "sent" if packet.sent else "received",
            packet.meaning,
            packet.data.hex(" ").upper(),
        ]

    return Table("Traffic", list(map(Column, ("Time", "Way", "Meaning", "Bytes"))), LazyRows(len(packets), row))


def event_table(status: DeviceStatus | None, display: Display) -> Table:
    events = reversed(status.events.copy()) if status else ()
    return Table(
        "Events",
        [Column("Time"), Column("What")],
        [[f"{display.day(at)} {_exact(at, display)[:8]}", text] for at, text in events],
    )


def _shown(tag: Tag, value: units.Number, display: Display) -> units.Number:
    metric = units.metric_unit(tag.unit)
    return display.value(units.convert(value, tag.unit, metric), metric)


def _exact(moment: float, display: Display) -> str:
    return f"{display.moment(moment):%H:%M:%S}.{int(moment % 1 * 1000):03}"
