import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.core.lines import Line, unbroken_runs


@given(st.integers(0, 50_002), st.integers(50, 900))
def test_a_spike_and_the_newest_point_survive_scattered_gaps(spike, buckets):
    x, y = np.arange(50_003) * 600, np.zeros(50_003)
    y[::50] = np.nan
    y[-1], y[spike] = 1, 9
    shown_x, shown_y = Line(x, y).reduced(x[0], x[-1], buckets)
    assert shown_y.max() == 9
    assert (shown_x[-1], shown_y[-1]) == (x[-1], y[-1])
    assert len(shown_x) <= 2 * buckets + 4
    assert (np.diff(shown_x) >= 0).all()


def test_an_outage_breaks_the_line():
    x = np.r_[0:5000, 9000:12_000] * 60
    runs = unbroken_runs(Line(x, np.ones(len(x))).reduced(x[0], x[-1], 100))
    assert [(run[0][0], run[0][-1]) for run in runs] == [(0, 4999 * 60), (9000 * 60, 11_999 * 60)]
