"""The state of a silo at its latest reading, and what in it needs attention."""

import math
from dataclasses import dataclass

import numpy as np

from engine.core import clock
from engine.core.channels import GRAIN
from engine.core.clock import DAY, span_words
from engine.core.display import Display
from engine.core.figures import LEVELS, Level, Notice
from engine.core.readings import Mask, Readings, Values, last_good_rows
from engine.core.units import DEGREES_APART
from engine.core.wording import counted, listed
from engine.learning.forecasting import Forecast
from engine.learning.history import Track
from engine.learning.recipe import Subject
from engine.site.assets import Limits

OLD_AFTER = 3 * DAY
RISE_OVER, RISE_SLACK = 7 * DAY, 2 * DAY


@dataclass(frozen=True)
class Condition:
    """`latest` and `weekly_rise` cover the sensors and then the layer means; NaN where there is no recent reading."""

    subject: Subject
    time: int
    step: int
    latest: Values
    weekly_rise: Values
    coldest: Values
    warmest: Values

    @property
    def sensor_count(self) -> int:
        return len(self.subject.targets)

    def too_warm(self, limits: Limits) -> Mask:
        return self.latest[: self.sensor_count] > limits.grain_temperature

    def rising(self, limits: Limits) -> Mask:
        return self.weekly_rise[: self.sensor_count] >= limits.weekly_rise - 1e-4


def grain_subject(readings: Readings) -> Subject | None:
    """The readings up to the last one of the grain, if there is any."""
    sensors = readings.columns_with(GRAIN)
    if not sensors or not len(readings.times):
        return None
    rows = last_good_rows(readings.values)[sensors]
    rows = rows[~np.isnan(readings.values[rows, sensors])]
    return Subject(readings.rows(slice(rows.max() + 1)), sensors) if len(rows) else None


def assess(subject: Subject) -> Condition:
    times = subject.readings.times
    step = clock.typical_step(times)
    recent = slice(np.searchsorted(times, times[-1] - 2 * RISE_OVER), None)
    track = Track(times[recent], subject.series[recent], max(step, DAY))
    last = np.array([len(track.times) - 1])
    latest = track.now(last)[0]
    sensors = subject.series[:, : len(subject.targets)]
    coldest, warmest = np.fmin.reduce(sensors, axis=1), np.fmax.reduce(sensors, axis=1)
    return Condition(
        subject, int(times[-1]), step, latest, latest - track.ago(last, RISE_OVER, RISE_SLACK)[0], coldest, warmest
    )


def notices(
    condition: Condition, forecast: Forecast | None, limits: Limits, now: int, display: Display
) -> list[Notice]:
    """Worst first. With nothing to report it says so, and as of when."""
    sensors, count = condition.subject.sensors, condition.sensor_count
    latest, rise = condition.latest[:count], condition.weekly_rise[:count]
    limit, warmest = display.amount(limits.grain_temperature, "°C"), int(np.nanargmax(latest))
    peak = f"{sensors[warmest].named} at {display.amount(latest[warmest], '°C')}"
    found = []
    if hot := int(condition.too_warm(limits).sum()):
        found.append(Notice("alarm", f"{counted(hot, 'sensor')} above the limit of {limit}; the warmest is {peak}."))
    if rising := int(condition.rising(limits).sum()):
        fastest = int(np.nanargmax(rise))
        least, most, typical = (
            display.amount(d, DEGREES_APART) for d in (limits.weekly_rise, rise[fastest], float(np.nanmedian(rise)))
        )
        text = f"{counted(rising, 'sensor')} up {least} or more in a week; {sensors[fastest].named} is up {most}"
        found.append(Notice("alarm", f"{text}, while the typical sensor changed by {typical}."))
    if forecast and math.isfinite(limits.grain_temperature):
        found += _forecast_notices(condition, forecast, limits, display)
    if now - condition.time > max(OLD_AFTER, 2 * condition.step):
        age = now - condition.time
        ago = counted(round(age / clock.YEAR), "year") if age > 2 * clock.YEAR else span_words(age)
        found.append(
            Notice(
                "warning",
                f"The last reading is {ago} old ({display.time(condition.time)}). The grain may have changed since.",
            )
        )
    if condition.time > now + DAY:
        found.append(
            Notice(
                "warning", f"The last reading is dated {display.day(condition.time)}, in the future. Undo its import."
            )
        )
    if silent := [sensors[index].name for index in np.flatnonzero(np.isnan(latest))]:
        found.append(Notice("warning", f"{counted(len(silent), 'sensor')} with no recent reading: {listed(silent)}."))
    if not math.isfinite(limits.grain_temperature):
        found.append(Notice("warning", f"The high-temperature alarm is off. The warmest sensor is {peak}."))
    elif not hot:
        trend = "; the weekly rise is not known yet" if np.isnan(rise).all() else ""
        found.append(
            Notice(
                "note", f"On {display.day(condition.time)} no sensor was above {limit}; the warmest was {peak}{trend}."
            )
        )
    return sorted(found, key=lambda notice: LEVELS.index(notice.level))


def _forecast_notices(condition: Condition, forecast: Forecast, limits: Limits, display: Display) -> list[Notice]:
    sensors, count = condition.subject.sensors, condition.sensor_count
    latest, limit = condition.latest[:count], display.amount(limits.grain_temperature, "°C")
    below, within = (latest <= limits.grain_temperature)[:, None], span_words(forecast.horizons[-1])
    calm = Notice("note", f"No sensor is forecast to pass {limit} within {within}, even at the top of its band.")
    # The model has not learnt self-heating, so it must not reassure about a sensor that is rising.
    found = [] if (condition.too_warm(limits) | condition.rising(limits)).any() else [calm]
    ways: list[tuple[Values, Level, str]] = [
        (forecast.upper, "note", "could pass"),
        (forecast.predicted, "warning", "will probably pass"),
    ]
    for values, level, verb in ways:
        passing = below & (values[0, :count] > limits.grain_temperature)
        if passing.any():
            soonest = int(np.argmax(passing.any(axis=0)))
            first = sensors[int(np.argmax(np.where(passing[:, soonest], values[0, :count, soonest], -np.inf)))]
            many = counted(int(passing.any(axis=1).sum()), "sensor")
            when = span_words(forecast.horizons[soonest])
            found = [Notice(level, f"{many} {verb} {limit} within {within}; first {first.named}, within {when}.")]
    low, high = forecast.card.value_range
    if unseen := int(((latest < low) | (latest > high)).sum()):
        found.append(
            Notice(
                "warning", f"{counted(unseen, 'sensor')} outside the range the model was trained on. Train it again."
            )
        )
    return found
