"""Adding or editing a device, and trying it out."""

from contextlib import closing
from dataclasses import replace

from PySide6.QtWidgets import QDialog, QFrame, QScrollArea, QSpinBox, QWidget

from app import dialogs
from app.connections.device_form import DeviceForm
from app.connections.tag_table import TagTable
from app.live import Live
from engine.core.errors import UserError
from engine.core.figures import Table
from engine.jobs import Job
from engine.live import catalogue, probing
from engine.live.devices import LINES, Device
from engine.live.modbus.client import Link
from engine.live.wires import serial_ports
from widgets.notices import MessageBar
from widgets.parts import STRETCH, button, chooser, column, configured, holding, label, row, splitter
from widgets.tables import TableView

KEY = "device"


class DeviceDialog(QDialog):
    def __init__(self, window: QWidget, live: Live, device: Device) -> None:
        super().__init__(window)
        self._live, self._session, self._original = live, live.session, device
        self.setWindowTitle("Device")
        self.resize(1260, 620)
        self.form, self.tags, self.messages = DeviceForm(device), TagTable(live.session, device), MessageBar()
        self.table = chooser((name, name) for name in ("holding", "input", "coil", "discrete"))
        self.offset, self.count = QSpinBox(maximum=65535), QSpinBox(minimum=1, maximum=125, value=2)
        self.kind = chooser((name, name) for name in ("float32", "int32", "uint32"))
        self.test_button, self.answer, self.result_table = button("Test", self._test), label(style="faint"), TableView()
        self._where = holding(row(self.table, "from offset", self.offset, "count", self.count, "pairs as", self.kind))
        test = holding(column(row(self.test_button, self._where, self.answer, STRETCH), self.result_table))
        scroll = configured(
            QScrollArea(widgetResizable=True), frameShape=QFrame.Shape.NoFrame, minimumWidth=370, maximumWidth=370
        )
        scroll.setWidget(self.form)
        self.save_button = button("Save", self._save, primary=True)
        body = row(scroll, splitter("device", self.tags, test, (68, 32), vertical=True))
        self.setLayout(
            column(body, self.messages, row(STRETCH, self.save_button, button("Cancel", self.reject)), margin=12)
        )
        self.tags.refused.connect(self.messages.warn)
        self.tags.grid.picked.connect(self._aim_at_tag)
        self.form.fields["transport"].activated.connect(self._follow_transport)
        for key in (KEY, "ports"):
            self.finished.connect(lambda _, key=key: self._session.tasks.drop(key))
        self._session.tasks.start(
            "Looking for serial ports", lambda _: serial_ports(), self.form.offer_ports, key="ports", quiet=True
        )
        self._follow_transport()
        self._aim_at_tag()
        self._as_opened = self.tags.texts

    def reject(self) -> None:
        if self.tags.texts == self._as_opened or dialogs.choose(
            self, "Device", "Discard your changes to the tags?", "Discard"
        ):
            super().reject()

    def _follow_transport(self) -> None:
        lines = self.form.device.transport == LINES
        self.tags.use_for_lines(lines)
        self._where.setVisible(not lines)

    def _aim_at_tag(self) -> None:
        if tag := self.tags.picked_tag():
            self.table.setCurrentText(tag.table)
            self.offset.setValue(tag.address)
            self.count.setValue(max(tag.width, self.count.value()))
            self.kind.setCurrentText(tag.type)

    def _test(self) -> None:
        live, device = self._live.plant, self.form.device
        where = (
            self.table.currentData(),
            self.offset.value(),
            min(self.count.value(), 65536 - self.offset.value()),
            self.kind.currentData(),
        )

        def work(job: Job) -> Table:
            if not live or live.recorded_elsewhere:
                raise UserError("Another program is recording this site and holds its connections. Stop it to test.")
            addressed = next(iter(live.addressed([device])), device)
            # A device may allow only one connection, so a test goes through the one that is polling.
            shared = live.recorder.link_to(addressed.endpoint) if live.recorder else None
            if shared and (device.transport == LINES or self._polled_otherwise(addressed)):
                raise UserError(f"{addressed.endpoint} is being read. Disconnect to test it like this.")
            if device.transport == LINES:
                return probing.try_lines(addressed, job)
            if shared:
                return probing.try_registers(shared, addressed, *where)
            with closing(Link()) as link:
                return probing.try_registers(link, addressed, *where)

        self.answer.setText("Asking…")
        self.messages.dismiss()
        self.result_table.show_table(Table("", [], []), self._session.display)
        self._session.tasks.start("Testing", work, self._show_result, self._refused, key=KEY)

    def _polled_otherwise(self, device: Device) -> bool:
        polled = (status.device for status in (self._live.plant.statuses if self._live.plant else ()))
        return any(
            other.endpoint == device.endpoint and other.line_settings != device.line_settings for other in polled
        )

    def _show_result(self, table: Table) -> None:
        self.answer.setText(table.title)
        self.result_table.show_table(table, self._session.display)

    def _refused(self, problem: UserError) -> None:
        self.answer.clear()
        self.messages.warn(str(problem))

    def _save(self) -> None:
        try:
            tags, targets = self.tags.tags()
        except UserError as problem:
            self._refused(problem)
            return
        device, automatic = (
            replace(self.form.device, tags=tuple(tags), references=self.tags.references),
            self._live.connects_on_open,
        )

        def saved(_: Device) -> None:
            self._live.set_connects_on_open(automatic)
            self.accept()

        self.setEnabled(False)
        self._session.change(
            "Saving the device",
            lambda site, _: catalogue.save_device(site, device, targets),
            saved,
            self._refused,
            lambda: self.setEnabled(True),
        )
