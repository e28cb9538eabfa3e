from contextlib import closing

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from app import alarm_bell
from app.cli.dispatch import run
from engine.demo.simulator import CABLE_PULLED
from engine.live.modbus.server import LOOPBACK, LoopbackServer
from tests.helpers import daily_log


class Plc:
    """Counts its requests. Its first two registers are also the float 12.5, low word first."""

    def __init__(self):
        self.registers, self.requests = np.array([0x0000, 0x4148, 151, 162, 173], np.uint16), -1
        self.server = LoopbackServer({1: self.answer})

    def answer(self):
        self.requests += 1
        return self.registers


@pytest.fixture
def plc():
    made = Plc()
    with closing(made.server):
        yield made


def until(engineer, condition):
    engineer.qtbot.waitUntil(lambda: bool(condition()), timeout=20_000)


def cells(view, heading):
    index = [column.name for column in view.table.columns].index(heading)
    return [row[index] for row in view.table.rows]


def new_device(engineer, plc):
    engineer.window.show_tab("Connections")
    engineer.click(engineer.window.connections.add_button)
    dialog = QApplication.activeModalWidget()
    dialog.form.fields["host"].setText(LOOPBACK)
    dialog.form.fields["port"].setValue(plc.server.port)
    dialog.form.fields["poll_seconds"].setValue(0.2)
    dialog.tags.asset.setEditText("Silo 1")
    return dialog


def add_cable(engineer, plc):
    dialog = new_device(engineer, plc)
    engineer.click(dialog.tags.cable_button)
    cable = QApplication.activeModalWidget()
    cable.count.setValue(3)
    cable.texts["address"].setText("2")
    engineer.click(cable.add_button)
    engineer.click(dialog.save_button)
    return engineer.window.connections


def test_the_test_button_shows_raw_registers_and_every_byte_order(engineer, plc):
    dialog = new_device(engineer, plc)
    engineer.click(dialog.test_button)
    assert cells(dialog.result_table, "Hex") == ["0000", "4148"]
    assert [cells(dialog.result_table, order)[0] == "12.5" for order in ("ABCD", "CDAB", "BADC", "DCBA")] == [
        0,
        1,
        0,
        0,
    ]
    plc.server.listen(False)
    engineer.click(dialog.test_button)
    assert LOOPBACK in dialog.messages.text
    assert not dialog.result_table.table.rows
    dialog.reject()


def test_a_cable_is_read_only_after_connect_and_never_looks_live_when_it_is_not(engineer, plc):
    tab = add_cable(engineer, plc)
    engineer.qtbot.wait(500)
    assert plc.requests == 0
    engineer.click(tab.connect_button)
    until(engineer, lambda: cells(tab.values, "Value") == pytest.approx([15.1, 16.2, 17.3]))
    plc.server.listen(False)
    until(engineer, lambda: np.isnan(cells(tab.values, "Value")).all())
    plc.registers[2] = 140
    plc.server.listen(True)
    until(engineer, lambda: cells(tab.values, "Value")[0] == pytest.approx(14))


def test_a_site_connects_on_opening_only_when_that_was_chosen(engineer, plc):
    add_cable(engineer, plc)
    for chosen in (False, True):
        if chosen:
            engineer.window.connections.on_open.click()
        engineer.quit()
        engineer.start()
        assert engineer.window.live.connected == chosen
        assert chosen or plc.requests == 0
    until(engineer, lambda: plc.requests)


def test_tags_pasted_from_excel_with_references_land_on_their_offsets(engineer, plc, tmp_path):
    dialog = new_device(engineer, plc)
    engineer.pick(dialog.tags.notation, "References such as 40001")
    engineer.paste(
        dialog.tags.grid, 0, 0, "Address\tName\tData type\tByte order\n40001\tFlow\tfloat32\tCDAB\n4000x\tTop\tint16\t"
    )
    engineer.click(dialog.save_button)
    assert "4000x" in dialog.messages.text
    engineer.paste(dialog.tags.grid, 1, 2, "40003")
    engineer.paste(dialog.tags.grid, 1, 10, "Silo 2")
    engineer.click(dialog.tags.export_button, tmp_path / "tags.csv")
    assert (tmp_path / "tags.csv").read_text().splitlines()[2] == "Top,holding,2,int16,ABCD,1.0,0.0,,,,Silo 2,"
    engineer.click(dialog.save_button)
    tags = engineer.window.session.devices[0].tags
    assert [(tag.name, tag.table, tag.address) for tag in tags] == [("Flow", "holding", 0), ("Top", "holding", 2)]
    assert tags[0].order == "CDAB"


def test_a_hot_sensor_sounds_until_it_is_acknowledged(engineer, plc, monkeypatch):
    sounds = []
    monkeypatch.setattr(alarm_bell, "sound", lambda: sounds.append(1))
    plc.registers[2:] = 400
    window = engineer.window
    tab = add_cable(engineer, plc)
    editor = engineer.menu("Assets and channels")
    delay = next(index for index, column in enumerate(editor.rules.grid.table.columns) if "Delay" in column.name)
    engineer.paste(editor.rules.grid, 0, delay, "1 s")
    engineer.click(editor.save_button)
    engineer.click(tab.connect_button)
    until(engineer, window.bell.isVisible)
    assert sounds
    engineer.click(window.bell)
    until(engineer, lambda: len(window.overview.alarms.table.rows) == 1)
    engineer.click(window.overview.acknowledge_all_button)
    until(engineer, window.bell.isHidden)
    assert cells(window.overview.assets, "State") == ["Act"]
    window.overview.alarms.pick([0])
    window.overview.mutes.actions()[0].trigger()
    until(engineer, lambda: "muted" in cells(window.overview.alarms, "State")[0].lower())


def test_the_first_start_shows_the_demo_and_real_readings_stay_out_of_it(engineer, capsys):
    engineer.quit()
    engineer.window.session.preferences.set("recent", "")
    engineer.start()
    window = engineer.window
    assert window.simulated_label.isVisible()
    until(engineer, lambda: window.live.overview and window.live.plant.statuses)
    assert {asset.kind for asset in window.session.assets} == {"silo", "dryer", "plot", "weather"}
    window.show_tab("Connections")
    until(engineer, lambda: all(status.has_answered for status in window.live.plant.statuses))
    next(action for action in window.connections.faults.actions() if action.text() == CABLE_PULLED).trigger()
    until(engineer, lambda: "cables" in window.connections.notices.notices[0].text)
    (engineer.folder / "real.csv").write_text(daily_log([12, 13]))
    assert run(["import", str(window.session.site.path), str(engineer.folder / "real.csv"), "--asset", "Bin"]) == 2
    assert "simulated plant" in capsys.readouterr().err
    engineer.bring_in("time,Top\n2026-01-01 08:00,12\n2026-01-02 08:00,13\n", "Bin 9.csv")
    assert not window.simulated_label.isVisible()
    assert [asset.name for asset in window.session.assets] == ["Bin 9"]
