"""Alarms as the site keeps them, what people do with them, and how far each asset has been checked."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from sqlalchemy import Connection, case, delete, insert, select, update

from engine.core.clock import DAY, span_words
from engine.core.errors import UserError
from engine.site import audit, schema
from engine.site.database import Site

LONGEST_MUTE = 30 * DAY
# A slower device's scan is stored after a faster one's later scan, so each check looks back a little.
LATE_SECONDS = 60
FILED = "(old when found)"  # stands for the person, on an alarm that had long ended by the time it was imported

_alarm, _watch = schema.alarms.c, schema.watches.c


@dataclass
class Alarm:
    """One cause. `value` is the worst reading while it lasted, at `subject`; `count` is the most sensors in it."""

    asset_id: int | None
    key: str
    kind: str
    raised: int
    subject: str
    count: int = 1
    value: float = 0.0
    bound: float = 0.0
    span: int = 0
    unit: str = ""
    cleared: int | None = None
    acknowledged: int | None = None
    acknowledged_by: str = ""
    acknowledged_value: float = 0.0
    muted_until: int | None = None
    id: int = 0

    def is_muted(self, now: float) -> bool:
        return self.muted_until is not None and now < self.muted_until

    def calls(self, now: float) -> bool:
        """Whether it should notify and sound."""
        return self.acknowledged is None and not self.is_muted(now)


class Watch(NamedTuple):
    """`recheck_from` is set when readings that were already checked have changed."""

    checked_until: int
    recheck_from: int | None
    state: bytes


def load_alarms(connection: Connection, *conditions: Any, most: int | None = None) -> list[Alarm]:
    """Newest first."""
    query = select(*(_alarm[entry.name] for entry in fields(Alarm))).where(*conditions)
    return [
        Alarm(*row) for row in connection.execute(query.order_by(_alarm.raised.desc(), _alarm.id.desc()).limit(most))
    ]


def current(connection: Connection) -> list[Alarm]:
    """Those that are still on, or that nobody has seen yet."""
    return load_alarms(connection, _alarm.cleared.is_(None) | _alarm.acknowledged.is_(None))


def lasting_until(connection: Connection, asset_id: int | None, moment: int) -> list[Alarm]:
    return load_alarms(connection, _alarm.asset_id == asset_id, _alarm.cleared.is_(None) | (_alarm.cleared >= moment))


def history(site: Site, start: int, end: int, most: int | None = None) -> list[Alarm]:
    with site.view() as connection:
        return load_alarms(
            connection, _alarm.raised <= end, _alarm.cleared.is_(None) | (_alarm.cleared >= start), most=most
        )


def save(connection: Connection, alarm: Alarm) -> None:
    """A new alarm is muted for as long as the last one of its cause."""
    row = {name: value for name, value in vars(alarm).items() if name != "id"}
    if alarm.id:
        connection.execute(update(schema.alarms).where(_alarm.id == alarm.id), row)
        return
    same_cause = select(_alarm.muted_until).where(_alarm.asset_id == alarm.asset_id, _alarm.key == alarm.key)
    connection.execute(
        insert(schema.alarms), row | {"muted_until": connection.scalar(same_cause.order_by(_alarm.id.desc()).limit(1))}
    )


def remove(connection: Connection, alarm: Alarm) -> None:
    connection.execute(delete(schema.alarms).where(_alarm.id == alarm.id))


def acknowledge(site: Site, alarms: Sequence[tuple[Alarm, str]], now: int) -> None:
    """Each alarm as it was shown, with its description."""
    with site.change() as connection:
        for alarm, text in alarms:
            seen = {"acknowledged": now, "acknowledged_by": audit.author(), "acknowledged_value": alarm.value}
            if connection.execute(
                update(schema.alarms).where(_alarm.id == alarm.id, _alarm.acknowledged.is_(None)), seen
            ).rowcount:
                audit.record(connection, "alarm", f"Alarm {alarm.id}", f"Acknowledged: {text}")


def mute(site: Site, alarms: Sequence[tuple[Alarm, str]], now: int, seconds: int) -> None:
    """A mute always ends. 0 seconds ends it now."""
    if not 0 <= seconds <= LONGEST_MUTE:
        raise UserError(f"An alarm can be muted for at most {span_words(LONGEST_MUTE)}. Choose an earlier time.")
    with site.change() as connection:
        for alarm, text in alarms:
            same_cause = _alarm.asset_id == alarm.asset_id, _alarm.key == alarm.key, _alarm.id >= alarm.id
            connection.execute(
                update(schema.alarms).where(*same_cause), {"muted_until": now + seconds if seconds else None}
            )
            audit.record(
                connection,
                "alarm",
                f"Alarm {alarm.id}",
                f"{f'Muted for {span_words(seconds)}' if seconds else 'Unmuted'}: {text}",
            )


def load_watch(connection: Connection, asset_id: int) -> Watch | None:
    row = connection.execute(
        select(*(_watch[name] for name in Watch._fields)).where(_watch.asset_id == asset_id)
    ).first()
    return Watch(*row) if row else None


def save_watch(connection: Connection, asset_id: int, watch: Watch) -> None:
    if not connection.execute(update(schema.watches).where(_watch.asset_id == asset_id), watch._asdict()).rowcount:
        connection.execute(insert(schema.watches), watch._asdict() | {"asset_id": asset_id})


def recheck_if_late(connection: Connection, asset_id: int, moment: int) -> None:
    """For a new scan that may be older than a check looks back, as after the clock was set back."""
    checked_until = connection.scalar(select(_watch.checked_until).where(_watch.asset_id == asset_id))
    if checked_until is not None and moment < checked_until - LATE_SECONDS:
        recheck_from(connection, asset_id, moment)


def recheck_from(connection: Connection, asset_id: int, moment: int) -> None:
    """Say that the asset's readings from that moment on have changed."""
    earliest = case((_watch.recheck_from < moment, _watch.recheck_from), else_=moment)
    connection.execute(
        update(schema.watches)
        .where(_watch.asset_id == asset_id, _watch.checked_until >= moment)
        .values(recheck_from=earliest)
    )
