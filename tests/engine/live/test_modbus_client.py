import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from engine.core.errors import UserError
from engine.live.devices import RTU, RTU_OVER_TCP, TCP, Device
from engine.live.modbus.client import Link, Refused
from engine.live.probing import try_registers
from engine.live.wires import LinkFault, Unreachable, open_wire, serial_ports
from tests.engine.live.fakes import HANG_UP, HASTY, RESET, faked, wait_until


def on(*transports):
    return pytest.mark.parametrize("fake", transports, indirect=True)


@pytest.fixture(params=[TCP, RTU_OVER_TCP, RTU])
def fake(request, tmp_path):
    with faked(request.param, tmp_path) as made:
        yield made


@pytest.fixture
def link():
    with closing(Link()) as made:
        yield made


def read(link, fake, address=0, count=2, table="holding", **settings):
    return link.read(fake.device(**settings), table, address, count).tolist()


def next_good_read(link, fake, address):
    for timeout in (0.2, 1, 4):
        with suppress(LinkFault):
            return read(link, fake, address, timeout=timeout)
    pytest.fail("it never recovered")


def time_out(link, fake, **settings):
    """Gives the reply that was held back."""
    held = []
    fake.script.append(lambda _, reply: held.append(reply) or [])
    with pytest.raises(LinkFault, match="No reply"):
        read(link, fake, timeout=HASTY, **settings)
    wait_until(lambda: held)
    return held[0]


def test_each_table_is_read_with_its_own_function(link, fake):
    assert read(link, fake, 7) == [1007, 1008]
    assert read(link, fake, 7, table="input") == [2007, 2008]
    assert read(link, fake, 2, 10, "coil") == [0, 1, 0, 0, 1, 0, 0, 1, 0, 0]
    assert read(link, fake, 0, 1, "discrete") == [1]
    assert read(link, fake, 0, 125) == list(range(1000, 1125))
    assert [request.function for request in fake.requests] == [3, 4, 1, 2, 3]


def test_the_request_is_the_textbook_frame(link, fake):
    read(link, fake, 107, 3, unit=17)
    expected = "0001 0000 0006 11 03 006B 0003" if fake.transport == TCP else "11 03 006B 0003 7687"
    assert fake.requests[0].frame == bytes.fromhex(expected)


def test_a_reply_in_single_bytes_is_put_together(link, fake):
    fake.script.append(lambda _, reply: [bytes([byte]) for byte in reply])
    assert read(link, fake) == [1000, 1001]


def test_a_timeout_is_not_retried_and_is_followed_by_silence_and_a_new_connection(link, fake):
    start = time.monotonic()
    late = time_out(link, fake, silence=0.2)
    assert len(fake.requests) == 1
    if fake.transport == RTU:
        fake.peers[0].sendall(late)
    assert next_good_read(link, fake, 50) == [1050, 1051]
    assert fake.requests[1].time - start >= HASTY + 0.2
    assert fake.transport == RTU or fake.connections >= 2


@on(TCP)
def test_a_late_numbered_reply_is_passed_over(link, fake):
    late = time_out(link, fake)
    fake.script.append(lambda _, reply: [late, reply])
    assert read(link, fake, 50) == [1050, 1051]


@pytest.mark.parametrize("joined", [False, True])
def test_a_late_unnumbered_reply_never_answers_the_next_request(link, fake, joined):
    def unnumbered(reply):
        return b"\0\0" + reply[2:] if fake.transport == TCP else reply

    late = unnumbered(time_out(link, fake))
    fake.script.append(lambda _, reply: [late + unnumbered(reply)] if joined else [late, unnumbered(reply)])
    with pytest.raises(LinkFault, match="Two replies"):
        read(link, fake, 50)


@on(RTU)
def test_a_noise_byte_after_each_reply_is_not_taken_for_a_late_reply(link, fake):
    time_out(link, fake)
    fake.script.extend([lambda _, reply: [reply, b"\0"]] * 3)
    assert next_good_read(link, fake, 50) == [1050, 1051]


def test_a_reply_sent_twice_does_not_answer_the_next_request(link, fake):
    fake.script.append(lambda _, reply: [reply + reply])
    with suppress(LinkFault):
        assert read(link, fake, timeout=0.3) == [1000, 1001]
    assert next_good_read(link, fake, 50) == [1050, 1051]


@on(TCP)
def test_a_gateway_that_numbers_every_reply_zero_can_be_read(link, fake):
    fake.script.extend([lambda _, reply: [b"\0\0" + reply[2:]]] * 2)
    assert read(link, fake) + read(link, fake, 50) == [1000, 1001, 1050, 1051]


@pytest.mark.parametrize(
    ("pdu", "message"),
    [
        ("03 02 0001", "1 values instead of 2"),
        ("03 06 0001 0002 0003", "3 values instead of 2"),
        ("04 04 0001 0002", "another function"),
        ("84 02", "another function"),
        ("06 0000 0001", "another function"),
    ],
)
def test_a_reply_of_the_wrong_size_or_function_is_discarded(link, fake, pdu, message):
    fake.script.append(lambda request, _: [fake.framed(request, bytes.fromhex(pdu))])
    with pytest.raises(LinkFault, match=message):
        read(link, fake)


@pytest.mark.parametrize("damage", ["cut", "other unit", "noise", "odd length", "empty"])
def test_a_damaged_reply_is_a_fault(link, fake, damage):
    def damaged(request, reply):
        return {
            "cut": reply[:-1],
            "other unit": fake.framed(request, bytes.fromhex("03 04 0001 0002"), unit=9),
            "noise": bytes(range(200, 240)),
            "odd length": fake.framed(request, bytes.fromhex("03 05 0001 0002 03")),
            "empty": fake.framed(request, bytes.fromhex("03 00")),
        }[damage]

    fake.script.append(lambda request, reply: [damaged(request, reply)])
    with pytest.raises(LinkFault):
        read(link, fake, timeout=HASTY)


@on(RTU, RTU_OVER_TCP)
def test_a_flipped_bit_fails_the_checksum(link, fake):
    fake.script.append(lambda _, reply: [reply[:4] + bytes([reply[4] ^ 1]) + reply[5:]])
    with pytest.raises(LinkFault):
        read(link, fake, timeout=HASTY)
    assert next_good_read(link, fake, 50) == [1050, 1051]


@pytest.mark.parametrize("code", [1, 2, 3, 4, 6, 11, 99])
def test_a_refusal_gives_its_code_and_keeps_the_connection(link, fake, code):
    fake.script.append(lambda request, _: [fake.framed(request, bytes([0x83, code]))])
    with pytest.raises(Refused, match=f"holding offset 5.*exception {code}") as refusal:
        read(link, fake, 5)
    assert refusal.value.code == code
    assert read(link, fake) == [1000, 1001]
    assert fake.connections <= 1


@on(TCP, RTU_OVER_TCP)
@pytest.mark.parametrize("ending", [RESET, HANG_UP])
def test_a_connection_lost_in_mid_reply_is_opened_again(link, fake, ending):
    fake.script.append(lambda _, reply: [reply[:5], ending])
    with pytest.raises(LinkFault, match="closed the connection"):
        read(link, fake, timeout=0.5)
    assert next_good_read(link, fake, 50) == [1050, 1051]


@on(TCP, RTU_OVER_TCP)
def test_a_device_that_hangs_up_after_each_reply_is_read_even_after_a_timeout(link, fake):
    time_out(link, fake)
    fake.script.extend([lambda _, reply: [reply, HANG_UP]] * 2)
    assert read(link, fake, 50) == [1050, 1051]
    wait_until(lambda: not fake.peers)
    assert read(link, fake, 60) == [1060, 1061]


@on(RTU, RTU_OVER_TCP)
@pytest.mark.parametrize(
    "pieces",
    [
        lambda echo, reply: [echo, reply],
        lambda echo, reply: [echo[:1], echo[1:5], echo[5:] + reply[:2], reply[2:]],
        lambda echo, reply: [echo + reply],
        lambda echo, reply: [reply],
    ],
    ids=["whole", "in pieces", "joined", "absent"],
)
def test_an_adapters_echo_is_dropped(link, fake, pieces):
    fake.script.extend([lambda request, reply: pieces(request.frame, reply)] * 2)
    assert read(link, fake, echo=True) + read(link, fake, 1024, echo=True) == [1000, 1001, 2024, 2025]


@pytest.mark.parametrize("table", ["coil", "holding"])
def test_an_echo_that_looks_like_a_reply_is_not_taken_for_one(link, fake, table):
    # The 03 of offset 0x0300 passes for a byte count, and the checksum is right.
    fake.script.append(lambda request, _: [request.frame])
    with pytest.raises(LinkFault, match="Adapter echoes"):
        read(link, fake, 0x0300, 24, table)


def test_silence_suggests_the_unit_id_and_the_framing(link, fake):
    fake.dead_units = {7}
    with pytest.raises(LinkFault, match=r"unit id \(7\).*" + ("baud" if fake.transport == RTU else "RTU over TCP")):
        read(link, fake, unit=7, timeout=HASTY)


@on(TCP)
def test_the_pause_is_kept_and_the_response_time_is_measured(link, fake):
    fake.script.append(lambda _, reply: time.sleep(0.05) or [reply])
    read(link, fake, pause=0.1)
    assert link.response_seconds >= 0.05
    read(link, fake)
    assert fake.requests[1].time - fake.requests[0].time >= 0.14


@on(RTU_OVER_TCP)
def test_readers_share_one_connection_and_take_turns(link, fake):
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda n: read(link, fake, n, 1, unit=1 + n % 3)[0], range(60)))
    assert (values, fake.connections) == (list(range(1000, 1060)), 1)


@on(TCP)
def test_stopping_ends_the_wait_for_a_reply(fake):
    stopping = threading.Event()
    fake.script.append(lambda *_: stopping.set() or [])
    with closing(Link(stopping)) as link:
        for _ in range(2):
            with pytest.raises(LinkFault):
                read(link, fake, timeout=60)
    assert len(fake.requests) == 1


@on(TCP)
@pytest.mark.parametrize(("address", "count"), [(0, 126), (0, 0), (400001, 1), (65535, 2), (-1, 1)])
def test_an_impossible_request_is_explained_and_never_sent(link, fake, address, count):
    with pytest.raises(UserError, match="cannot be read"):
        try_registers(link, fake.device(), "holding", address, count, "float32")
    assert not fake.requests


@on(TCP)
def test_a_test_read_shows_raw_registers_and_all_four_orders(link, fake):
    fake.holding = {4: 0x0102, 5: 0x8304}
    assert try_registers(link, fake.device(), "holding", 4, 2, "uint32").rows == [
        [4, "0102", 258, 258, *(str(n) for n in (0x01028304, 0x83040102, 0x02010483, 0x04830201))],
        [5, "8304", 33540, -31996, "", "", "", ""],
    ]


@on(RTU)
def test_a_port_in_use_and_a_missing_port_are_told_apart(fake):
    with closing(open_wire(fake.device())), pytest.raises(Unreachable, match="in use"):
        open_wire(fake.device())
    fake.close()
    with pytest.raises(Unreachable, match="not found"):
        open_wire(fake.device())


def test_port_names_are_sorted_by_number_and_passed_unchanged(monkeypatch):
    ports, opened = [SimpleNamespace(device=name) for name in ("COM10", "COM2", "COM256")], []
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)
    monkeypatch.setattr("serial.Serial", lambda *given, **named: opened.append((*given, named["parity"])))
    assert serial_ports() == ["COM2", "COM10", "COM256"]
    open_wire(Device("Meter", RTU, serial_port="COM256"))
    assert opened == [("COM256", 9600, "N")]


@pytest.mark.parametrize(
    "settings",
    [
        {"transport": RTU, "serial_port": "socket://127.0.0.1:1"},
        {"transport": RTU, "serial_port": "COM3", "unit": 0},
        {"host": "127.0.0.1:502"},
        {"port": 65536},
        {"unit": 256},
        {"block_limit": 126},
        {"timeout": float("nan")},
    ],
    ids=str,
)
def test_impossible_settings_are_refused(settings):
    Device("Meter", host="127.0.0.1").check()
    with pytest.raises(UserError):
        Device("Meter", **{"host": "127.0.0.1"} | settings).check()
