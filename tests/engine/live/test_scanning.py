from contextlib import closing

import pytest

from engine.core.readings import Quality
from engine.live.devices import TCP, Tag
from engine.live.modbus.client import Link
from engine.live.scanning import SCANS_BETWEEN_RETRIES, Scanner
from engine.live.tag_list import parse_tag
from engine.live.wires import LinkFault
from tests.engine.live.fakes import faked


@pytest.fixture
def fake(tmp_path):
    with faked(TCP, tmp_path) as made:
        yield made


@pytest.fixture
def scanning(fake):
    def make(tags, **settings):
        scanner = Scanner(fake.device(*tags, **settings))

        def scan():
            values, qualities, *_ = scanner.scan(link)
            return [Quality(q).word if v != v else v for v, q in zip(values.tolist(), qualities, strict=True)]

        return scan

    with closing(Link()) as link:
        yield make


def at(addresses, **fields):
    return [Tag(f"T{address}", address=address, **fields) for address in addresses]


@pytest.mark.parametrize(("gap", "requests"), [(0, [(0, 3), (4, 1), (9, 1)]), (1, [(0, 5), (9, 1)]), (4, [(0, 10)])])
def test_only_adjacent_registers_are_merged_unless_a_gap_is_allowed(fake, scanning, gap, requests):
    assert scanning(at([9, 1, 0, 4, 2]), widest_gap=gap)() == [1009, 1001, 1000, 1004, 1002]
    assert fake.asked() == requests


def test_tables_are_never_merged_and_overlapping_tags_are(fake, scanning):
    tags = at([0], type="uint32") + at([0, 1]) + at([2], table="input") + at([2, 3], table="coil", type="bool")
    assert scanning(tags)() == [1000 * 65536 + 1001, 1000, 1001, 2002, 0, 1]
    assert sorted(request[1:4] for request in fake.requests) == [(1, 2, 2), (3, 0, 2), (4, 2, 1)]


@pytest.mark.parametrize(("limit", "requests"), [(125, [(0, 124), (124, 54)]), (99, [(0, 98), (98, 80)])])
def test_no_request_passes_the_limit_or_cuts_a_value(fake, scanning, limit, requests):
    values = scanning(at(range(0, 178, 2), type="uint32"), block_limit=limit)()
    assert values == [(1000 + n) * 65536 + 1001 + n for n in range(0, 178, 2)]
    assert fake.asked() == requests


def test_a_device_with_a_lower_limit_is_learnt(fake, scanning):
    fake.limit, scan = 30, scanning(at(range(100)))
    assert scan() == list(range(1000, 1100))
    fake.asked()
    assert scan() == list(range(1000, 1100))
    assert fake.asked() == [(0, 25), (25, 25), (50, 25), (75, 25)]


def test_a_refused_block_is_split_remembered_and_joined_when_it_mends(fake, scanning):
    fake.unmapped, scan = {5}, scanning(at(range(8)))
    expected = [1000, 1001, 1002, 1003, 1004, "refused", 1006, 1007]
    assert scan() == expected
    fake.asked()
    assert scan() == expected
    assert fake.asked() == [(0, 4), (4, 1), (6, 2)]
    fake.unmapped = set()
    for _ in range(SCANS_BETWEEN_RETRIES):
        scan()
    fake.asked()
    assert (scan(), fake.asked()) == (list(range(1000, 1008)), [(0, 8)])


def test_an_unmapped_gap_costs_no_tag(fake, scanning):
    fake.unmapped = {2}
    assert scanning(at([0, 1, 3, 4]), widest_gap=5)() == [1000, 1001, 1003, 1004]


def test_a_busy_device_leaves_a_gap_and_not_the_last_values(fake, scanning):
    scan = scanning(at([0, 1, 9]))
    scan()
    fake.script.append(lambda request, _: [fake.framed(request, b"\x83\x06")])
    assert [scan(), scan()] == [["refused", "refused", 1009], [1000, 1001, 1009]]
    assert fake.asked() == [(0, 2), (9, 1)] * 3


@pytest.mark.parametrize(("pdu", "message"), [("83 0B", "gateway"), ("03 04 0001 0002", "discarded")])
def test_a_fault_in_a_later_block_spoils_the_whole_scan(fake, scanning, pdu, message):
    fake.script += [lambda _, reply: [reply], lambda request, _: [fake.framed(request, bytes.fromhex(pdu))]]
    with pytest.raises(LinkFault, match=message):
        scanning(at([0, 9]))()


@pytest.mark.parametrize(
    ("table", "address", "references", "sent"),
    [
        ("", "40001", True, "03 0000 0001"),
        ("", "400001", True, "03 0000 0001"),
        ("", "30001", True, "04 0000 0001"),
        ("", "10003", True, "02 0002 0001"),
        ("holding", "40001", False, "03 9C41 0001"),
    ],
)
def test_the_notation_decides_the_offset_on_the_wire(fake, scanning, table, address, references, sent):
    kind = "bool" if address == "10003" else "uint16"
    scanning([parse_tag({"name": "T", "table": table, "address": address, "type": kind}, references)])()
    assert fake.requests[0].frame[7:] == bytes.fromhex(sent)
