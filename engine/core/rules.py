"""Alarm rules, and the ones that a new asset starts with."""

from dataclasses import dataclass

from engine.core.channels import GRAIN, Channel
from engine.core.clock import DAY, MINUTE
from engine.core.units import DEGREES_APART

HIGH, LOW, RISE, STALE, FAILED = "high", "low", "rise", "stale", "failed"
KINDS = {HIGH: "High", LOW: "Low", RISE: "Rate of rise", STALE: "No readings", FAILED: "Failed sensor"}


@dataclass(frozen=True)
class Rule:
    """It watches the channels with `role`, or only the one named. Times are in seconds.

    An alarm is raised once `limit` has been passed for `delay`, and ends `deadband` back inside it. A rise is measured
    over `span`. For no readings, `span` is how long is too long; 0 means three of the usual intervals.
    """

    kind: str
    role: str = ""
    limit: float = 0.0
    deadband: float = 0.0
    delay: int = 0
    span: int = 0
    channel_id: int | None = None
    enabled: bool = True

    @property
    def key(self) -> str:
        """An asset has one alarm at a time for each key, however many sensors are in it."""
        return f"{self.kind} {self.channel_id or self.role} {self.span * (self.kind == RISE)}"

    @property
    def has_limit(self) -> bool:
        return self.kind in (HIGH, LOW, RISE)

    def watches(self, channel: Channel) -> bool:
        return channel.id == self.channel_id if self.channel_id else self.role in ("", channel.role)


def difference_unit(unit: str) -> str:
    return DEGREES_APART if unit == "°C" else unit


_USUAL = {
    # Insects breed fastest from 25 °C, and 2 °C a week with the fans off is the usual sign of heating.
    "silo": (Rule(HIGH, GRAIN, 25, 1, 10 * MINUTE), Rule(RISE, GRAIN, 2, 0.5, 30 * MINUTE, 7 * DAY)),
    "dryer": (
        Rule(HIGH, "air_temperature", 125, 3, MINUTE),
        Rule(HIGH, "module_temperature", 85, 3, 10),
        Rule(HIGH, "outlet_moisture", 16, 0.5, 30 * MINUTE),
        Rule(LOW, "outlet_moisture", 12, 0.5, 30 * MINUTE),
    ),
    "plot": (Rule(LOW, "canopy_temperature", 0, 1, 10 * MINUTE), Rule(HIGH, "canopy_temperature", 38, 2, 30 * MINUTE)),
}


def usual_rules(asset_kind: str) -> tuple[Rule, ...]:
    return *_USUAL.get(asset_kind, ()), Rule(STALE), Rule(FAILED, delay=5 * MINUTE)
