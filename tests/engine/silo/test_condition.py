import numpy as np

from engine.core.clock import DAY
from engine.core.display import Display
from engine.silo import condition, views
from engine.site.assets import Limits
from tests.helpers import simulated_silo


def steady():
    readings = simulated_silo(30)
    readings.values[:] = 10
    return readings


def notices_of(readings, days_later=0):
    state = condition.assess(condition.grain_subject(readings))
    found = condition.notices(state, None, Limits(25, 2), state.time + days_later * DAY, Display())
    return [(level, text.replace("\xa0", " ")) for level, text in found]


def test_heating_is_named_with_its_place_and_rate():
    readings = steady()
    readings.values[-8:, 3] += np.linspace(0, 3.1, 8)
    level, text = notices_of(readings)[0]
    assert level == "alarm"
    assert "x2_y1_z2 (cable 2-1, layer 2) is up 3.1 °C" in text


def test_a_sensor_over_the_limit_comes_first():
    readings = steady()
    readings.values[:, 0] = 26
    assert [level for level, _ in notices_of(readings, days_later=10)] == ["alarm", "warning"]


def test_all_is_never_well_on_old_readings_or_dead_sensors():
    readings = steady()
    assert [level for level, _ in notices_of(readings)] == ["note"]
    assert notices_of(readings, days_later=10)[0][1].startswith("The last reading is 10 days old")
    readings.values[-5:, 1] = np.nan
    assert notices_of(readings)[0] == ("warning", "1 sensor with no recent reading: x1_y1_z2.")


def test_the_map_groups_sensors_by_layer_and_shows_outages():
    readings = steady()
    readings.values[:, 1::2] = 20
    state = condition.assess(condition.grain_subject(readings.rows(np.r_[0:10, 15:30])))
    heat_map, order = views.history_map(state, 25, Display())
    assert order == [0, 2, 4, 1, 3, 5]
    assert heat_map.values[0].tolist() == [10, 10, 10, 20, 20, 20]
    assert np.flatnonzero(np.isnan(heat_map.values[:, 0])).tolist() == [10, 11, 12, 13, 14]
