"""The fields of a device. Those that its kind of connection does not have are hidden."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from engine.live.devices import LINES, MOST_REGISTERS, RTU, RTU_OVER_TCP, TCP, TRANSPORTS, Device
from widgets.parts import chooser, configured

NETWORK, SERIAL, MODBUS, ANY = (TCP, RTU_OVER_TCP), (RTU, LINES), (TCP, RTU, RTU_OVER_TCP), tuple(TRANSPORTS)
BAUD_RATES = (1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200)


def _whole(lowest: int, highest: int, suffix: str = "") -> QSpinBox:
    return QSpinBox(minimum=lowest, maximum=highest, suffix=suffix)


def _seconds(lowest: float, highest: float) -> QDoubleSpinBox:
    return QDoubleSpinBox(minimum=lowest, maximum=highest, decimals=2, singleStep=0.1, suffix=" s")


class DeviceForm(QWidget):
    def __init__(self, device: Device) -> None:
        super().__init__()
        self._device = device
        self.advanced = QCheckBox("Advanced")
        # Each field's label, widget, the connections that have it, and whether it is an advanced one.
        self._rows: dict[str, tuple[str, QWidget, tuple[str, ...], bool]] = {
            "name": ("Name", QLineEdit(), ANY, False),
            "transport": (
                "Connection",
                chooser(((text, key) for key, text in TRANSPORTS.items()), self._show_rows),
                ANY,
                False,
            ),
            "host": ("Address", QLineEdit(placeholderText="IP address or name"), NETWORK, False),
            "port": ("Port", _whole(1, 65535), NETWORK, False),
            "serial_port": ("Serial port", QComboBox(editable=True), SERIAL, False),
            "baud": (
                "Baud rate",
                chooser((str(rate), rate) for rate in sorted({*BAUD_RATES, device.baud})),
                SERIAL,
                False,
            ),
            "parity": ("Parity", chooser([("None", "N"), ("Even", "E"), ("Odd", "O")]), SERIAL, False),
            "stop_bits": ("Stop bits", _whole(1, 2), SERIAL, False),
            "unit": ("Unit id", _whole(0, 255), MODBUS, False),
            "poll_seconds": ("Poll every", _seconds(0.1, 86400), ANY, False),
            "store_seconds": ("Store every", _whole(1, 86400, " s"), ANY, False),
            "decimal_comma": ("", QCheckBox("Numbers have a decimal comma"), (LINES,), False),
            "timeout": ("Timeout", _seconds(0.02, 60), MODBUS, True),
            "pause": ("Pause between requests", _seconds(0, 60), MODBUS, True),
            "silence": (
                "Silence after a timeout",
                configured(_seconds(0, 60), specialValueText="one timeout"),
                MODBUS,
                True,
            ),
            "block_limit": ("Registers in a request", _whole(4, MOST_REGISTERS), MODBUS, True),
            "widest_gap": ("Read across gaps of", _whole(0, 100, " registers"), MODBUS, True),
            "echo": ("", QCheckBox("Adapter echoes"), (RTU, RTU_OVER_TCP), True),
            "lets_go": ("", QCheckBox("Disconnect between polls"), MODBUS, True),
        }
        self.fields: dict[str, Any] = {name: widget for name, (_, widget, *_) in self._rows.items()}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(4)
        for name, (text, widget, *_) in self._rows.items():
            if name == "timeout":
                self._form.addRow("", self.advanced)
            self._form.addRow(text, widget)
            _put(widget, getattr(device, name))
        self.advanced.toggled.connect(self._show_rows)
        self._show_rows()

    @property
    def device(self) -> Device:
        return replace(self._device, **{name: _get(widget) for name, widget in self.fields.items()})

    def offer_ports(self, ports: list[str]) -> None:
        box = self.fields["serial_port"]
        typed = box.currentText()
        box.addItems(ports)
        box.setEditText(typed or next(iter(ports), ""))

    def _show_rows(self) -> None:
        transport = self.fields["transport"].currentData()
        for _, widget, transports, advanced in self._rows.values():
            self._form.setRowVisible(widget, transport in transports and (self.advanced.isChecked() or not advanced))
        self._form.setRowVisible(self.advanced, transport != LINES)


def _put(widget: Any, value: object) -> None:
    if isinstance(widget, QComboBox) and not widget.isEditable():
        widget.setCurrentIndex(widget.findData(value))
    else:
        widget.setProperty(widget.metaObject().userProperty().name(), value)


def _get(widget: Any) -> Any:
    if isinstance(widget, QComboBox) and not widget.isEditable():
        return widget.currentData()
    value = widget.property(widget.metaObject().userProperty().name())
    return value.strip() if isinstance(value, str) else value
