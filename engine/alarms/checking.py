"""Checking one asset's new readings against its rules."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from engine.alarms.memory import NEVER, Memory
from engine.alarms.tracking import Episode, follow, latest_rows
from engine.core.channels import OTHER, ROLES
from engine.core.clock import DAY, MINUTE, Seconds
from engine.core.readings import Quality, Readings, Values, last_good
from engine.core.rules import FAILED, HIGH, LOW, RISE, STALE, Rule, difference_unit
from engine.jobs import Job
from engine.site import alarms, assets, scans
from engine.site.alarms import LATE_SECONDS, Alarm, Watch
from engine.site.assets import Asset
from engine.site.database import Site

SHORTEST_SILENCE, INTERVALS_MISSED = 15 * MINUTE, 3
SCANS_FOR_STEP = 200
OLD_NEWS = 3 * DAY
DEADBANDS_WORSE, LEAST_WORSENING = 5, 2.0


@dataclass(frozen=True)
class Context:
    """`step` is the usual time between the asset's readings. `excused` channels belong to a device that is down."""

    asset: Asset
    now: int
    step: int
    excused: Collection[int | None] = ()

    @property
    def longest_silence(self) -> int:
        stated = next((rule.span for rule in self.asset.rules if rule.kind == STALE), 0)
        return stated or max(INTERVALS_MISSED * self.step, SHORTEST_SILENCE)


def usual_context(connection: Connection, asset: Asset, now: int) -> Context:
    """With the step that its latest readings suggest. A logbook kept three times a day has a night in it."""
    times = scans.scan_times(connection, asset.id, scans.EARLIEST, newest=SCANS_FOR_STEP)
    return Context(asset, now, int(np.sort(np.diff(times))[int(0.8 * (len(times) - 1))]) if len(times) > 4 else DAY)


def check_asset(site: Site, context: Context, job: Job) -> None:
    """The work is done without the write lock, and is dropped if another program has checked meanwhile."""
    asset_id = context.asset.id
    with site.view() as connection:
        watch = alarms.load_watch(connection, asset_id)
        again = None if watch is None else watch.recheck_from
        before = alarms.lasting_until(connection, asset_id, scans.LATEST if again is None else again)
        if watch is None or again is not None:
            start = scans.EARLIEST if again is None else _run_up(connection, context, again, before)
            check = _Check(connection, context, Memory(context.asset.channels), [], start, job)
        else:
            check = _Check(
                connection, context, Memory(context.asset.channels, watch.state), before, watch.checked_until, job
            )
        new_watch = check.run()
    # What ended during the run-up is already on record.
    found = [alarm for alarm in check.found if again is None or alarm.cleared is None or alarm.cleared >= again]
    if new_watch == watch and sorted(map(repr, found)) == sorted(map(repr, before)):
        return
    with site.change() as connection:
        latest = {alarm.id: alarm for alarm in alarms.lasting_until(connection, asset_id, check.start)}
        if alarms.load_watch(connection, asset_id) == watch and assets.exists(connection, asset_id):
            _store(connection, context, found, [latest.get(alarm.id, alarm) for alarm in before])
            alarms.save_watch(connection, asset_id, new_watch)


def _run_up(connection: Connection, context: Context, again: int, lasting: list[Alarm]) -> int:
    """Where to start so that the delays and silences under way at `again` are seen from their beginning."""
    delay = max((rule.delay for rule in context.asset.rules), default=0)
    onset = min([again, *(alarm.raised for alarm in lasting)]) - delay
    previous = scans.scan_times(connection, context.asset.id, scans.EARLIEST, onset - 1, newest=1)
    return int(previous.min(initial=onset)) - context.longest_silence


def _store(connection: Connection, context: Context, found: list[Alarm], before: list[Alarm]) -> None:
    """An alarm that is found again keeps what people did with it. One that is not was caused by readings now gone."""
    earlier = {(alarm.key, alarm.raised): alarm for alarm in before}
    for alarm in found:
        if old := earlier.pop((alarm.key, alarm.raised), None):
            facts = {name: getattr(alarm, name) for name in ("cleared", "value", "subject", "count", "bound")}
            alarm = replace(old, **facts)
            if _much_worse(context, old, alarm):
                alarm.acknowledged, alarm.acknowledged_by = None, ""
        elif alarm.cleared is not None and alarm.cleared < context.now - OLD_NEWS:
            alarm.acknowledged, alarm.acknowledged_by = context.now, alarms.FILED
            alarm.acknowledged_value = alarm.value
        alarms.save(connection, alarm)
    for alarm in earlier.values():
        if alarm.acknowledged_by in ("", alarms.FILED):
            alarms.remove(connection, alarm)
        else:
            alarms.save(connection, replace(alarm, cleared=alarm.cleared or max(context.now, alarm.raised)))


def _much_worse(context: Context, old: Alarm, new: Alarm) -> bool:
    """An acknowledged alarm must not hide a hot spot that runs away, or another sensor that fails."""
    if new.kind == FAILED:
        return new.count > old.count
    deadband = next((rule.deadband for rule in context.asset.rules if rule.key == new.key), 0)
    worsening = (new.value - old.acknowledged_value) * (-1 if new.kind == LOW else 1)
    return worsening >= max(DEADBANDS_WORSE * deadband, LEAST_WORSENING) and new.value != old.value


class _Check:
    def __init__(
        self, connection: Connection, context: Context, memory: Memory, still_on: list[Alarm], start: int, job: Job
    ) -> None:
        self._connection, self._context, self._memory, self._job = connection, context, memory, job
        self._channels = context.asset.channels
        self.start = start
        self.found = [replace(alarm) for alarm in still_on]
        self._on = {alarm.key: alarm for alarm in self.found}
        self._rules = {
            rule: columns for rule in context.asset.rules if rule.enabled and len(columns := self._columns(rule))
        }

    def run(self) -> Watch:
        asset, now = self._context.asset, self._context.now
        changed = {rule for rule in self._rules if not self._memory.knows(repr(rule))}
        resumed = self._memory.knows("seen")
        times = scans.scan_times(self._connection, asset.id, self.start - LATE_SECONDS * resumed)
        if resumed and changed:  # a new limit applies from the latest readings on, and rewrites no history
            self._memory.times("seen")[:] = NEVER
            times = times[times >= self.start]
        elif resumed:
            times = self._unseen(times)
        step, until = 4 * scans.rows_at_once(len(self._channels)), self.start
        for first in range(0, max(len(times), 1), step):
            self._job.report(f"Checking {asset.name} for alarms", first / max(len(times), 1))
            part = times[first : first + step]
            end = int(times[first + step]) if first + step < len(times) else max(now, int(part.max(initial=until)))
            self._feed(self._load(*(part[[0, -1]].tolist() if len(part) else (0, -1))), until, end)
            until = int(part.max(initial=until))
        for key in self._on.keys() - {rule.key for rule in self._rules}:
            self._on[key].cleared = max(now, self._on[key].raised)
        return Watch(until, None, self._memory.saved())

    def _unseen(self, times: Seconds) -> Seconds:
        """Rows at or before the last check matter only if some recent channel has not been seen at their time."""
        seen = self._memory.times("seen")
        recent = seen[seen >= self.start - LATE_SECONDS]
        return times[times > recent.min()] if len(recent) == np.count_nonzero(seen != NEVER) > 0 else times

    def _columns(self, rule: Rule) -> np.typing.NDArray[np.intp]:
        return np.flatnonzero([rule.kind != STALE and rule.watches(channel) for channel in self._channels])

    def _load(self, start: int, end: int) -> Readings:
        return scans.load(self._connection, self._context.asset.id, self._channels, start, end, self._job)

    def _feed(self, block: Readings, until: int, end: int) -> None:
        seen = self._memory.times("seen")
        repeated = block.times[:, None] <= seen
        block.values[repeated], block.qualities[repeated] = np.nan, Quality.MISSING
        present = block.qualities != Quality.MISSING
        seen[:] = np.maximum(
            seen, np.max(np.broadcast_to(block.times[:, None], present.shape), 0, where=present, initial=NEVER)
        )
        # A first row of the readings that still stand lets a delay run out between readings.
        times = np.maximum(np.r_[until, block.times], until)
        for rule, columns in self._rules.items():
            standing = self._memory.numbers(f"excess {rule!r}")
            excess = np.vstack([standing[columns].astype(np.float32), self._excess(rule, block, columns)])
            standing[columns] = last_good(excess)
            all_since, on = self._memory.times(repr(rule)), self._on.get(rule.key)
            since = all_since[columns]
            skip = int(bool(on) and len(times) > 1 and (since == NEVER).all())  # its limit has just been changed
            for episode in follow(rule, times[skip:], end, excess[skip:], since, on is not None):
                self._note(rule, columns, episode)
            all_since[columns] = since

    def _excess(self, rule: Rule, block: Readings, columns: np.typing.NDArray[np.intp]) -> Values:
        values = block.values.take(columns, 1)
        if rule.kind in (HIGH, LOW):
            return (values - np.float32(rule.limit)) * (1 if rule.kind == HIGH else -1)
        if rule.kind == RISE:
            return values - self._earlier(block.times, rule.span).take(columns, 1) - np.float32(rule.limit - 1e-4)
        good, qualities = ~np.isnan(values), block.qualities.take(columns, 1)
        remembered = self._memory.times(f"good {rule.key}")
        if good.all():
            remembered[columns] = block.times.max(initial=NEVER) if len(good) else remembered[columns]
            return np.full(good.shape, -1, np.float32)
        good_at = np.where((rows := latest_rows(good)) < 0, remembered[columns], block.times[rows])
        remembered[columns] = good_at[-1]
        watched = [self._channels[column] for column in columns]
        on_cable = np.array(
            [c.role != OTHER and ROLES[c.role].many and c.id not in self._context.excused for c in watched]
        )
        silent = on_cable & (good_at != NEVER) & (block.times[:, None] - good_at > self._context.longest_silence)
        return np.where(good, -1, np.where(silent | (qualities != Quality.MISSING), 1, np.nan)).astype(np.float32)

    def _earlier(self, times: Seconds, span: int) -> Values:
        """Each channel `span` before each time, or as little earlier as there is a reading, up to a third more."""
        unknown = np.full((len(times), len(self._channels)), np.nan, np.float32)
        if not len(times):
            return unknown
        ahead = min(self._context.step // 2, span // 10)
        wanted = times - span + ahead
        lead_in = scans.scan_times(
            self._connection, self._context.asset.id, int(wanted[0]) - span // 3, int(wanted[0]), 4
        )
        past = self._load(int(lead_in.min(initial=wanted[0])), int(wanted[-1]))
        if not len(past.times):
            return unknown
        rows = np.searchsorted(past.times, wanted, "right") - 1
        if not np.isnan(past.values).any():
            near = (rows >= 0) & (wanted - past.times[rows] <= span // 3)
            return np.where(near[:, None], past.values[rows], unknown)
        sources = latest_rows(~np.isnan(past.values))[rows]
        near = (rows >= 0)[:, None] & (sources >= 0) & (wanted[:, None] - past.times[sources] <= span // 3)
        return np.where(near, np.take_along_axis(past.values, sources, 0), unknown)

    def _note(self, rule: Rule, columns: np.typing.NDArray[np.intp], episode: Episode) -> None:
        channel = self._channels[columns[episode.column]]
        sign = -1 if rule.kind == LOW else 1
        value = round(rule.limit + sign * episode.excess, 3)
        if episode.raised is not None:
            unit = difference_unit(channel.unit) if rule.kind == RISE else channel.unit
            alarm = Alarm(
                self._context.asset.id,
                rule.key,
                rule.kind,
                episode.raised,
                channel.named,
                0,
                rule.limit,
                span=rule.span,
                unit=unit,
            )
            self._on[rule.key] = alarm
            self.found.append(alarm)
        alarm = self._on[rule.key]
        if sign * value > sign * alarm.value:
            alarm.value, alarm.subject = value, channel.named
        alarm.count, alarm.cleared = max(alarm.count, episode.sensors), episode.cleared
        alarm.bound = rule.limit if episode.sensors else alarm.bound
        if episode.cleared is not None:
            del self._on[rule.key]
