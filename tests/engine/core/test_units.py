import pytest

from engine.core import units
from engine.core.display import Display


# Factors from NIST Special Publication 811, appendix B.
@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (212, "°F", "°C", 100),
        (-40, "°F", "°C", -40),
        (293.15, "K", "°F", 68),
        (1, "ft", "m", 0.3048),
        (1, "in", "m", 0.0254),
        (1, "psi", "kPa", 6.894757),
        (1013.25, "hPa", "inHg", 29.9213),
        (1, "mph", "km/h", 1.609344),
        (2, "min", "s", 120),
        (25, units.DRY_BASIS, "%", 20),
        (20, "%", units.DRY_BASIS, 25),
    ],
)
def test_conversions(value, source, target, expected):
    assert units.convert(float(value), source, target) == pytest.approx(expected, rel=1e-5)


def test_a_rise_in_fahrenheit_has_no_offset():
    us = Display(us_units=True, decimal_mark=",")
    assert us.amount(5, units.DEGREES_APART) == "9,0\xa0°F"
    assert us.amount(5, "°C") == "41,0\xa0°F"
    assert us.stored(41, "°C") == pytest.approx(5)
