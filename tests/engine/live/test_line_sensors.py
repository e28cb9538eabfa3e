from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.readings import Quality
from engine.live.devices import DS18B20, LINES, Device, Tag
from engine.live.line_sensors import LONGEST_LINE, LineReader, LineSplitter, fields_of
from engine.live.probing import try_lines
from tests.engine.live.fakes import Terminal


def lines_of(*pieces):
    splitter = LineSplitter()
    return [line for piece in pieces for line in splitter.feed(piece)]


def test_a_number_that_arrives_in_two_parts_is_one_reading():
    assert lines_of(b"\xff9.1\r\n2", b"", b"3.7", b"\r\n24") == [b"23.7"]


@given(st.sets(st.integers(0, 24)))
def test_lines_do_not_depend_on_how_the_bytes_arrive(cuts):
    stream, edges = b".5\r\n23.7\r\n\r\n24\n25.1\r26", [0, *sorted(cuts), 99]
    assert lines_of(*(stream[edges[i] : edges[i + 1]] for i in range(len(edges) - 1))) == [b"23.7", b"24", b"25.1"]


def test_an_endless_line_is_dropped_with_its_tail():
    long = b"1" * (LONGEST_LINE + 1)
    assert lines_of(b"\n", long, b"23\n5\n", long + b"\n6\n") == [b"5", b"6"]


@pytest.mark.parametrize(
    ("line", "decimal_comma", "expected"),
    [
        ("23.7,-4,1e2", False, [23.7, -4, 100]),
        ("  23.7   61 ", False, [23.7, 61]),
        ("T1=23.7; T2 = .5; RH: 61 %", False, [23.7, 0.5, 61]),
        ("23.7 °C\t74F", False, [23.7, 74]),
        ("23,7;61,5", True, [23.7, 61.5]),
        ("1,,nan,2\x003,inf,6", False, [1, np.nan, np.nan, np.nan, np.nan, 6]),
        (",2,3", False, [np.nan, 2, 3]),
        ("\t2\t3", False, [np.nan, 2, 3]),
    ],
)
def test_fields_keep_their_places(line, decimal_comma, expected):
    np.testing.assert_equal(fields_of(line.encode(), decimal_comma), expected)


def test_greetings_and_short_lines_are_not_readings_and_a_bad_field_spoils_only_itself():
    reader = LineReader(Device("Probe", LINES, tags=(Tag("A", scale=2), Tag("B", address=2, probe=DS18B20))))
    assert [reader.scan(line) for line in (b"Probe is ready", b"1,2")] == [None, None]
    assert reader.scan(b"1,2,3").values.tolist() == [2, 3]
    for line in (b"1,2,ERR", b"1,2,-127.00"):
        assert reader.scan(line).qualities.tolist() == [Quality.GOOD, Quality.SENSOR_FAULT]


def test_a_test_read_shows_the_first_whole_line(tmp_path):
    with closing(Terminal(tmp_path / "port")) as port:
        job = SimpleNamespace(report=lambda _: port.sendall(b"7,61\r\n23.7,61\r\n"))
        table = try_lines(Device("Probe", LINES, serial_port=str(port.path)), job)
    assert (table.title, table.rows) == ("It sent: 23.7,61", [(0, 23.7), (1, 61)])
