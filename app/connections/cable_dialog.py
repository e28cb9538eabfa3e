"""Laying out whole cables from a first address and a count."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from engine.core.errors import UserError
from engine.live import tag_list
from engine.live.devices import ORDERS, TYPES
from widgets.notices import MessageBar
from widgets.parts import STRETCH, button, chooser, column, row


class CableDialog(QDialog):
    laid_out = Signal(object)

    def __init__(self, parent: QWidget, references: bool, number: int) -> None:
        super().__init__(parent)
        self._references = references
        self.setWindowTitle("Add a cable")
        self.number, self.cables = QSpinBox(minimum=1, maximum=999, value=number), QSpinBox(minimum=1, maximum=150)
        self.count = QSpinBox(minimum=1, maximum=125, value=8)
        self.boxes = {
            key: chooser((text, text) for text in texts)
            for key, texts in (("table", ("holding", "input")), ("type", list(TYPES)[:-1]), ("order", ORDERS))
        }
        defaults = {"address": "40001" if references else "0", "scale": "0.1", "unit": "°C", "missing": "0x8000 0x7FFF"}
        self.texts = {key: QLineEdit(text) for key, text in defaults.items()}
        self.messages, form = MessageBar(), QFormLayout()
        for text, field in (
            ("Cable number", self.number),
            ("Sensors on it", self.count),
            ("Cables like it, back to back", self.cables),
        ):
            form.addRow(text, field)
        for key, entry in ({"address": self.texts["address"]} | self.boxes | self.texts).items():
            form.addRow("Address of the first" if key == "address" else key.capitalize(), entry)
        form.setRowVisible(self.boxes["table"], not references)
        self.add_button = button("Add", self._add, primary=True)
        self.setLayout(
            column(form, self.messages, row(STRETCH, self.add_button, button("Cancel", self.reject)), margin=14)
        )

    def _add(self) -> None:
        first = {key: box.currentData() for key, box in self.boxes.items()} | {
            key: field.text() for key, field in self.texts.items()
        }
        first["table"] *= not self._references
        cables = range(self.number.value(), self.number.value() + self.cables.value())
        try:
            self.laid_out.emit(tag_list.cable_rows(first, cables, self.count.value(), self._references))
        except UserError as problem:
            self.messages.warn(str(problem))
        else:
            self.accept()
