import numpy as np
import pytest

from engine.core.readings import Quality
from engine.live.decoding import Decoder, Scaler
from engine.live.devices import DS18B20, Tag
from engine.live.tag_list import parse_tag


def reading(registers, **row):
    tag = parse_tag({"name": "T", "table": "holding", "address": "0", **row}, references=False)
    decoder = Decoder([tag])
    decoder.registers[:] = [int(word, 16) for word in registers.split()]
    (value,), (quality,) = Scaler([tag]).readings(decoder.raw(), np.zeros(1, np.uint8))
    assert np.isnan(value) == (quality != Quality.GOOD)
    return value if quality == Quality.GOOD else Quality(quality).word


@pytest.mark.parametrize(
    ("kind", "order", "registers", "expected"),
    [
        # In IEEE 754, 123456.0 is 0x47F12000 and pi is 0x400921FB54442D18.
        ("float32", "ABCD", "47F1 2000", 123456),
        ("float32", "CDAB", "2000 47F1", 123456),
        ("float32", "BADC", "F147 0020", 123456),
        ("float32", "DCBA", "0020 F147", 123456),
        ("uint32", "ABCD", "DEAD BEEF", 3735928559),
        ("uint32", "CDAB", "BEEF DEAD", 3735928559),
        ("int32", "BADC", "ADDE EFBE", -559038737),
        ("int32", "DCBA", "EFBE ADDE", -559038737),
        ("float64", "ABCD", "4009 21FB 5444 2D18", 3.141592653589793),
        ("float64", "CDAB", "2D18 5444 21FB 4009", 3.141592653589793),
        ("float64", "BADC", "0940 FB21 4454 182D", 3.141592653589793),
        ("float64", "DCBA", "182D 4454 FB21 0940", 3.141592653589793),
        ("int64", "ABCD", "FFFF FFFF FFFF FFFE", -2),
        ("uint64", "CDAB", "1000 D4A5 00E8 0000", 10**12),
        ("int16", "ABCD", "FF38", -200),
        ("int16", "CDAB", "FF38", -200),
        ("int16", "BADC", "38FF", -200),
        ("uint16", "ABCD", "FF38", 65336),
        ("bool", "DCBA", "0100", 1),
        ("bool", "ABCD", "0000", 0),
    ],
)
def test_every_type_and_byte_order(kind, order, registers, expected):
    assert reading(registers, type=kind, order=order) == expected


def test_scale_comes_before_offset():
    assert reading("00FA", type="int16", scale="0.5", offset="-40") == 85


@pytest.mark.parametrize(
    ("kind", "missing", "registers"),
    [
        ("int16", "0x8000", "8000"),
        ("int16", "32768", "8000"),
        ("int16", "-32768 0x7FFF", "7FFF"),
        ("uint16", "-1", "FFFF"),
        ("int32", "0x80000000", "8000 0000"),
        ("uint32", "0xFFFFFFFF", "FFFF FFFF"),
        ("float32", "-999.9", "C479 F99A"),
        ("float32", "", "7FC0 0000"),
        ("float32", "", "7F80 0001"),
        ("float32", "", "FF80 0000"),
        ("float32", "", "7F7F FFFF"),
    ],
)
def test_sentinels_nan_and_infinity_are_faults_whatever_the_scale(kind, missing, registers):
    assert reading(registers, type=kind, missing=missing, scale="0.1") == "sensor-fault"


def test_a_scaled_value_that_equals_the_sentinel_is_a_reading():
    assert reading("FFFE", type="int16", missing="-1", scale="0.5") == -1


def test_mixed_tags_keep_their_own_registers_and_sentinels():
    tags = [Tag("a", missing=(7,)), Tag("b", type="float32", order="CDAB"), Tag("c"), Tag("d", missing=(1, 2))]
    decoder = Decoder(tags)
    decoder.registers[:] = [2, 0x2000, 0x47F1, 7, 2]
    values, _ = Scaler(tags).readings(decoder.raw(), np.zeros(4, np.uint8))
    np.testing.assert_equal(values, [2, 123456, 7, np.nan])


@pytest.mark.parametrize(
    ("probe", "values", "expected"),
    [
        (DS18B20, [30, 85, 85, 30], "good suspect suspect good"),
        (DS18B20, [85, 30], "suspect good"),
        (DS18B20, [80, 83, 85, 85, 87], "good good good good good"),
        (DS18B20, [30, -127, 85], "good sensor-fault suspect"),
        ("", [30, 85, -127], "good good good"),
    ],
)
def test_a_probes_power_on_and_absent_values(probe, values, expected):
    scaler = Scaler([Tag("T", scale=0.1, probe=probe)])
    qualities = [scaler.readings(np.array([10.0 * value]), np.zeros(1, np.uint8))[1][0] for value in values]
    assert [Quality(quality).word for quality in qualities] == expected.split()
