import json

import pytest

from app.cli.dispatch import run
from engine.live.devices import RTU, RTU_OVER_TCP, TCP
from tests.engine.live.fakes import faked

TAG_LIST = """name,table,address,type,order,scale,offset,unit,missing
Inlet,holding,0,int16,,0.1,,°C,
Flow,holding,1,float32,CDAB,,,,
Probe,holding,3,int16,,0.1,,°C,0x8000
Spare,holding,4,int16,,,,,
Fan,coil,3,,,,,,
"""


@pytest.fixture
def fake(request, tmp_path):
    with faked(getattr(request, "param", TCP), tmp_path) as made:
        made.holding, made.unmapped = {0: 0xFF85, 1: 0x999A, 2: 0x41BD, 3: 0x8000}, {4}
        yield made


@pytest.fixture
def poll(fake, tmp_path, capsys):
    def call(*options, tags=TAG_LIST, code=0):
        (tmp_path / "tags.csv").write_text(tags, encoding="utf-8")
        where = ["--serial", fake.device().serial_port] if fake.transport == RTU else [f"--tcp=127.0.0.1:{fake.port}"]
        where += ["--rtu"] * (fake.transport == RTU_OVER_TCP)
        assert run(["poll", str(tmp_path / "tags.csv"), *where, "--timeout", "5", *options]) == code
        return capsys.readouterr()

    return call


@pytest.mark.parametrize("fake", [TCP, RTU_OVER_TCP, RTU], indirect=True)
def test_each_tag_gets_a_value_or_the_reason_for_none(poll, fake):
    result = json.loads(poll("--json", "--unit", "17").out)
    assert result["tags"] == {
        "Inlet": {"value": -12.3, "quality": "good", "unit": "°C"},
        "Flow": {"value": pytest.approx(23.7), "quality": "good", "unit": ""},
        "Probe": {"value": None, "quality": "sensor-fault", "unit": "°C"},
        "Spare": {"value": None, "quality": "refused", "unit": ""},
        "Fan": {"value": 1, "quality": "good", "unit": ""},
    }
    assert "holding offset 4" in result["fault"]
    assert {request.unit for request in fake.requests} == {17}


def test_plain_output_has_a_line_for_each_tag(poll):
    out, err = poll()
    assert out.splitlines() == ["Inlet: -12.3 °C", "Flow: 23.7", "Probe: (sensor-fault)", "Spare: (refused)", "Fan: 1"]
    assert "no such address" in err


def test_references_and_the_block_limit_reach_the_wire(poll, fake):
    poll(
        "--references", "--block", "4", tags="name,address,type\n" + "".join(f"T{n},4001{n},int16\n" for n in range(6))
    )
    assert fake.asked() == [(9, 4), (13, 2)]


def test_a_silent_device_gives_no_values(poll, fake):
    fake.dead_units = {1}
    out, err = poll("--json", "--timeout", "0.1")
    assert {(tag["value"], tag["quality"]) for tag in json.loads(out)["tags"].values()} == {(None, "no-reply")}
    assert "No reply" in err


@pytest.mark.parametrize(("fake", "message"), [(TCP, "refused the connection"), (RTU, "not found")], indirect=["fake"])
def test_a_device_that_cannot_be_reached_is_an_error(poll, fake, message):
    fake.close()
    assert message in json.loads(poll("--json", code=2).out)["error"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--tcp=", "HOST:PORT"),
        ("--tcp=127.0.0.1:modbus", "HOST:PORT"),
        ("--tcp=127.0.0.1:70000", "65535"),
        ("--unit=300", "unit id"),
        ("--block=126", "125"),
        ("--timeout=0", "timeout"),
    ],
)
def test_a_bad_option_is_explained_before_connecting(poll, fake, option, message):
    assert message in poll(option, code=2).err
    assert not fake.connections


def test_a_bad_tag_list_names_the_row(poll, fake):
    assert "row 3" in poll(tags=TAG_LIST.replace("float32", "decimal"), code=2).err
    assert not fake.connections
