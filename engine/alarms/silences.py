"""Alarms about what is not heard. One pulled cable silences many assets, so each kind is one alarm for the plant."""

from collections.abc import Sequence
from dataclasses import replace

from engine.site import alarms
from engine.site.alarms import Alarm
from engine.site.database import Site

DEVICES = "devices"


def keep_alarm(site: Site, kind: str, names: Sequence[str], now: int) -> None:
    """On while there are names. It sounds again when another joins them."""
    with site.view() as connection:
        on = next((alarm for alarm in alarms.lasting_until(connection, None, 2**40) if alarm.key == kind), None)
    if set(on.subject.splitlines() if on else ()) == set(names):
        return
    with site.change() as connection:
        on = next((alarm for alarm in alarms.lasting_until(connection, None, 2**40) if alarm.key == kind), None)
        alarm = on or Alarm(None, kind, kind, now, "")
        if set(names) - set(alarm.subject.splitlines()):
            alarm = replace(alarm, acknowledged=None, acknowledged_by="")
        if names:
            alarms.save(connection, replace(alarm, subject="\n".join(names), count=len(names)))
        elif on:
            alarms.save(connection, replace(alarm, cleared=now))
