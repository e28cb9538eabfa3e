"""Alarms in words and as a table."""

from collections.abc import Mapping, Sequence

from engine.alarms.silences import DEVICES
from engine.core.clock import span_words
from engine.core.display import Display
from engine.core.figures import Cell, Column, Level, Table
from engine.core.rules import FAILED, HIGH, RISE, STALE
from engine.core.wording import counted, listed
from engine.site.alarms import FILED, Alarm

WHOLE_PLANT = "Plant"


def level_of(alarm: Alarm) -> Level:
    """The grain comes before the instruments."""
    return "warning" if alarm.kind in (FAILED, STALE, DEVICES) or alarm.cleared is not None else "alarm"


def urgency(alarm: Alarm, now: float) -> tuple[object, ...]:
    """Sort key: what is on, then what is about the grain, then what nobody has seen, then the newest."""
    return alarm.cleared is not None, level_of(alarm) != "alarm", not alarm.calls(now), -alarm.raised


def describe(alarm: Alarm, display: Display) -> str:
    if alarm.kind in (STALE, DEVICES):
        names = listed(alarm.subject.splitlines(), 4)
        return f"No recent readings from {names}" if alarm.kind == STALE else f"No answer from {names}"
    others = f", with {counted(alarm.count - 1, 'other sensor')}" * (alarm.count > 1)
    if alarm.kind == FAILED:
        return f"{alarm.subject} gives no valid reading{others}"
    value, bound = (display.amount(number, alarm.unit) for number in (alarm.value, alarm.bound))
    if alarm.kind == RISE:
        return f"{alarm.subject} rose {value} in {span_words(alarm.span)} (limit {bound}){others}"
    return f"{alarm.subject} {'reached' if alarm.kind == HIGH else 'fell to'} {value} (limit {bound}){others}"


def state_of(alarm: Alarm, now: float, display: Display) -> str:
    parts = ["On" if alarm.cleared is None else f"Ended {display.time(alarm.cleared)}"]
    if alarm.acknowledged is None:
        parts.append("new")
    elif alarm.acknowledged_by != FILED:
        parts.append(f"seen by {alarm.acknowledged_by}")
    if alarm.muted_until and alarm.is_muted(now):
        parts.append(f"muted until {display.time(alarm.muted_until)}")
    return ", ".join(parts)


def alarm_table(alarms: Sequence[Alarm], asset_names: Mapping[int | None, str], now: float, display: Display) -> Table:
    rows: list[list[Cell]] = [
        [
            display.moment(alarm.raised),
            asset_names.get(alarm.asset_id, WHOLE_PLANT),
            describe(alarm, display),
            state_of(alarm, now, display),
        ]
        for alarm in alarms
    ]
    return Table("Alarms", [Column("Raised"), Column("Where"), Column("What"), Column("State")], rows)
