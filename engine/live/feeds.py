"""From a device's scans to its assets' channels, and deciding which scans are stored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.core import units
from engine.core.channels import ROLES, Channel
from engine.core.readings import Quality, Readings
from engine.core.rules import HIGH, LOW
from engine.live.devices import Device
from engine.live.scanning import Scan
from engine.site.assets import Asset

SHORTEST_EXTRA_SECONDS = 5


class Entry(NamedTuple):
    """One scan that is due for storage."""

    asset_id: int
    source: str
    scan: Readings


class Feed:
    """The tags of one device that go to one asset.

    Besides one scan in each storage interval, a scan is stored when a tag passes a limit or fails, or comes back. So
    alarms need not wait for the interval, and their cause is on record.
    """

    def __init__(self, device: Device, asset: Asset, tags: Sequence[int], channels: Sequence[Channel]) -> None:
        self._device, self._asset_id = device, asset.id
        self._tags, self._channels = np.array(tags), tuple(channels)
        conversions: dict[tuple[str, str], list[int]] = {}
        for column, (tag, channel) in enumerate(zip(tags, channels, strict=True)):
            source = device.tags[tag].unit
            if source != channel.unit and units.convertible(source, channel.unit):
                conversions.setdefault((source, channel.unit), []).append(column)
        self._conversions = conversions
        self._range = np.array([(ROLES[channel.role].lowest, ROLES[channel.role].highest) for channel in channels]).T
        self._limits = [
            (rule, np.array([rule.watches(channel) for channel in channels]))
            for rule in asset.rules
            if rule.enabled and rule.kind in (HIGH, LOW)
        ]
        self._stored_at, self._stored_state = -np.inf, np.zeros((len(self._limits) + 1, len(tags)), bool)

    def take(self, moment: float, scan: Scan) -> Entry | None:
        """Also marks, in the scan itself, the values that are impossible for their role."""
        values, qualities = scan.values[self._tags], scan.qualities[self._tags]
        for (source, target), columns in self._conversions.items():
            values[columns] = units.convert(values[columns], source, target)
        impossible = (values < self._range[0]) | (values > self._range[1])
        values[impossible], qualities[impossible] = np.nan, Quality.OUT_OF_RANGE
        scan.values[self._tags[impossible]], scan.qualities[self._tags] = np.nan, qualities

        state = self._stored_state.copy()
        state[-1] = qualities != Quality.GOOD
        for beyond, (rule, watched) in zip(state, self._limits, strict=False):
            excess = (values - rule.limit) * (1 if rule.kind == HIGH else -1)
            beyond[:] = watched & ((excess > 0) | (beyond & ~(excess <= -rule.deadband)))
        second, interval = int(moment), self._device.store_seconds
        due = second // interval != self._stored_at // interval if np.isfinite(self._stored_at) else True
        if not due and not ((state != self._stored_state).any() and second - self._stored_at >= SHORTEST_EXTRA_SECONDS):
            return None
        self._stored_at, self._stored_state = second, state
        row = Readings(self._channels, np.array([second]), values.astype(np.float32)[None], qualities[None])
        return Entry(self._asset_id, self._device.name, row)


def feeds_of(device: Device, assets: Sequence[Asset]) -> list[Feed]:
    """A tag whose channel has been deleted is polled, but not stored."""
    feeds = []
    for asset in assets:
        channels = {channel.id: channel for channel in asset.channels}
        if tags := [index for index, tag in enumerate(device.tags) if tag.channel_id in channels]:
            feeds.append(Feed(device, asset, tags, [channels[device.tags[index].channel_id] for index in tags]))
    return feeds
