"""Keeping a plant's alarms up to date, and the whole plant at a glance."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from engine.alarms import silences, views
from engine.alarms.checking import Context, check_asset, usual_context
from engine.core.channels import GRAIN, OTHER
from engine.core.clock import DAY, span_words
from engine.core.display import Display
from engine.core.figures import Level, Notice
from engine.core.readings import Values, last_good
from engine.core.rules import STALE
from engine.core.wording import counted, listed
from engine.jobs import Job
from engine.live.devices import Device
from engine.live.status import DeviceStatus
from engine.site import alarms, scans
from engine.site.alarms import Alarm
from engine.site.assets import Asset
from engine.site.database import Site

WATCHED_SPAN = 7 * DAY
DOWN_AFTER_SECONDS, DOWN_AFTER_POLLS = 10, 3
SCANS_FOR_VALUES, VALUES_SHOWN = 4, 3
WORST_FIRST = ("Act", "Check", "Old", "Empty", "OK")


class Plant(NamedTuple):
    """A site with its lists, which the caller already has."""

    site: Site
    assets: Sequence[Asset]
    devices: Sequence[Device]


@dataclass(frozen=True)
class AssetState:
    """`unwatched` are the periods of the last week with no readings for longer than usual."""

    asset: Asset
    level: Level
    word: str
    text: str
    values: str
    last_time: int | None
    unwatched: list[tuple[int, int]]


@dataclass(frozen=True)
class Overview:
    now: int
    notices: list[Notice]
    assets: list[AssetState]
    alarms: list[Alarm]


def check_alarms(plant: Plant, now: int, job: Job, statuses: Sequence[DeviceStatus] = ()) -> None:
    """`statuses` are those of the devices that this program is polling."""
    down = [status.device for status in statuses if _is_down(status)]
    excused = {tag.channel_id for status in statuses if status.fault for tag in status.device.tags}
    stale = []
    for asset in plant.assets:
        with plant.site.view() as connection:
            context, last = _context(connection, plant, asset, now, excused)
        check_asset(plant.site, context, job)
        watched = any(rule.kind == STALE and rule.enabled for rule in asset.rules)
        explained = any(channel.id in excused for channel in asset.channels)
        if watched and last is not None and now - last > context.longest_silence and not explained:
            stale.append(asset.name)
    # What has only just been connected has not had its chance yet.
    if all(status.has_answered or status.fault for status in statuses):
        silences.keep_alarm(plant.site, STALE, stale, now)
        silences.keep_alarm(plant.site, silences.DEVICES, [device.name for device in down], now)


def overview(plant: Plant, now: int, display: Display, job: Job, statuses: Sequence[DeviceStatus] = ()) -> Overview:
    failing = {tag.channel_id for status in statuses if status.fault for tag in status.device.tags}
    with plant.site.view() as connection:
        current = sorted(alarms.current(connection), key=lambda alarm: views.urgency(alarm, now))
        states = [_state(connection, plant, asset, current, failing, now, display, job) for asset in plant.assets]
    states.sort(key=lambda state: WORST_FIRST.index(state.word))
    return Overview(now, _notices(states, current, now, display), states, current)


def unwatched_periods(
    connection: Connection, plant: Plant, asset: Asset, start: int, end: int
) -> list[tuple[int, int]]:
    """From the asset's first reading on. Over more than a month, only those longer than a day."""
    longest = _context(connection, plant, asset, end, set())[0].longest_silence
    return scans.gaps(connection, asset.id, start, end, max(longest, DAY * (end - start > 32 * DAY)))


def _is_down(status: DeviceStatus) -> bool:
    patience = max(DOWN_AFTER_SECONDS, DOWN_AFTER_POLLS * status.device.poll_seconds)
    return status.failing_since is not None and time.time() - status.failing_since >= patience


def _context(
    connection: Connection, plant: Plant, asset: Asset, now: int, excused: set[int | None]
) -> tuple[Context, int | None]:
    """Also the time of the asset's last reading. One dated far ahead says nothing about the present."""
    own = {channel.id for channel in asset.channels}
    intervals = [device.store_seconds for device in plant.devices if not own.isdisjoint(device.channel_ids)]
    step = max(intervals) if intervals else usual_context(connection, asset, now).step
    context = Context(asset, now, step, excused)
    last = scans.scan_times(connection, asset.id, scans.EARLIEST, now + context.longest_silence, newest=1).tolist()
    return context, next(iter(last), None)


def _state(
    connection: Connection,
    plant: Plant,
    asset: Asset,
    current: list[Alarm],
    failing: set[int | None],
    now: int,
    display: Display,
    job: Job,
) -> AssetState:
    context, last = _context(connection, plant, asset, now, set())
    if last is None:
        return AssetState(asset, "warning", "Empty", "No readings yet", "", None, [(now - WATCHED_SPAN, now)])
    unwatched = scans.gaps(connection, asset.id, now - WATCHED_SPAN, now, context.longest_silence)
    start = int(scans.scan_times(connection, asset.id, scans.EARLIEST, last, newest=SCANS_FOR_VALUES)[0])
    recent = scans.load(connection, asset.id, asset.channels, min(start, now - context.longest_silence), last, job)
    latest = last_good(recent.values)
    values = _latest_values(asset, latest, display)
    on = [alarm for alarm in current if alarm.asset_id == asset.id and alarm.cleared is None]
    old = now - last > context.longest_silence
    age = f"Last read {span_words(now - last)} ago" * old
    if on:
        more = f" ({len(on) - 1} more)" * (len(on) > 1)
        level, text = views.level_of(on[0]), ". ".join(filter(None, [views.describe(on[0], display) + more, age]))
        return AssetState(asset, level, "Act" if level == "alarm" else "Check", text, values, last, unwatched)
    limits = [rule for rule in asset.rules if rule.enabled and rule.has_limit]
    limited = [watched for rule in limits if (watched := [i for i, c in enumerate(asset.channels) if rule.watches(c)])]
    unread = {asset.channels[i].name for watched in limited if np.isnan(latest[watched]).all() for i in watched}
    if doubt := (
        age
        or "Its device is not answering" * any(channel.id in failing for channel in asset.channels)
        or "Its latest readings are not valid" * (not values)
        or (unread and f"No recent reading of {listed(sorted(unread))}")
    ):
        return AssetState(asset, "warning", "Old", f"{doubt}; its state is not known", values, last, unwatched)
    return AssetState(
        asset, "note", "OK", "Within its limits" if limited else "Being read; it has no limits", values, last, unwatched
    )


def _latest_values(asset: Asset, latest: Values, display: Display) -> str:
    grain = latest[[channel.role == GRAIN for channel in asset.channels]]
    if not np.isnan(grain).all():
        low, high = (display.amount(float(end), "°C") for end in (np.nanmin(grain), np.nanmax(grain)))
        return f"Grain {low} to {high}"
    known = [(channel, value) for channel, value in zip(asset.channels, latest.tolist(), strict=True) if value == value]
    shown = sorted(known, key=lambda pair: pair[0].role == OTHER)[:VALUES_SHOWN]
    return ", ".join(f"{channel.name} {display.amount(value, channel.unit)}" for channel, value in shown)


def _notices(states: list[AssetState], current: list[Alarm], now: int, display: Display) -> list[Notice]:
    """All is well only if every asset has been heard from lately."""
    troubled = [state for state in states if state.word != "OK"]
    if troubled:
        worst = troubled[0]
        notices = [Notice(worst.level, f"{worst.asset.name}: {worst.text}.")]
        if others := [state.asset.name for state in troubled[1:]]:
            notices.append(Notice("warning", f"Also look at {listed(others, 6)}."))
    elif not states:
        notices = [Notice("note", "Nothing is being watched yet. Import a logbook or add a device.")]
    elif current:
        notices = [
            Notice(
                "warning", f"Every asset is within its limits now, but see the {counted(len(current), 'alarm')} below."
            )
        ]
    else:
        notices = [Notice("note", f"No alarms, and every asset has recent readings, as of {display.time(now)}.")]
    if gaps := [state for state in states if state.unwatched and state.last_time is not None and state.word == "OK"]:
        longest = max(sum(end - start for start, end in state.unwatched) for state in gaps)
        names = listed([state.asset.name for state in gaps])
        notices.append(Notice("warning", f"{names} went unwatched for up to {span_words(longest)} in the last 7 days."))
    return notices
