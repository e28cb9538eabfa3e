"""A plain table as Qt's model, with editors for its cells."""

import html
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.core.channels import natural_order
from engine.core.display import Display
from engine.core.figures import Cell, Table

Index = QModelIndex | QPersistentModelIndex
# For each editable column, what it offers. A list is all that may be chosen; a tuple only suggests.
Editable = Mapping[int, Sequence[str]]
Tint = Callable[[int, int], str | None]

_ROLE = Qt.ItemDataRole
_DISPLAY, _EDIT, _ALIGNMENT, _BACKGROUND, _TIP = map(
    int, (_ROLE.DisplayRole, _ROLE.EditRole, _ROLE.TextAlignmentRole, _ROLE.BackgroundRole, _ROLE.ToolTipRole)
)
_LEFT, _RIGHT = (
    int(side | Qt.AlignmentFlag.AlignVCenter) for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
_READ = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_WRITE = _READ | Qt.ItemFlag.ItemIsEditable
_ROOT = QModelIndex()


class TableModel(QAbstractTableModel):
    entered = Signal(int, int, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table, self.display = Table("", [], []), Display()
        self.order: Sequence[int] = []
        self.editable: Editable = {}
        self.tint: Tint | None = None
        self._arrows: dict[int, str] = {}

    def cell(self, row: int, column: int) -> Cell:
        return self.table.rows[self.order[row]][column]

    def text(self, row: int, column: int) -> str:
        return self.display.text(self.cell(row, column), self.table.columns[column].decimals)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role in (_DISPLAY, _EDIT):
            return self.text(index.row(), index.column())
        if role == _ALIGNMENT:
            return _LEFT if self.table.columns[index.column()].decimals is None else _RIGHT
        if role == _BACKGROUND and self.tint and (colour := self.tint(self.order[index.row()], index.column())):
            return QColor(f"#38{colour[1:]}")
        if role == _TIP and len(text := self.text(index.row(), index.column())) > 20:
            return f"<p>{html.escape(text)}</p>"
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGNMENT):
            return None
        if orientation == Qt.Orientation.Vertical:
            return section + 1 if role == _DISPLAY else _RIGHT
        if section >= len(self.table.columns):
            return None
        column = self.table.columns[section]
        return (
            self._arrows.get(section, "") + column.two_lines
            if role == _DISPLAY
            else _LEFT
            if column.decimals is None
            else _RIGHT
        )

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _WRITE if index.column() in self.editable else _READ

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        self.entered.emit(index.row(), index.column(), str(value))
        return True

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._arrows = {column: "▾ " if order == Qt.SortOrder.DescendingOrder else "▴ "}
        self.order = range(len(self.table.rows))
        if 0 <= column < len(self.table.columns):
            cells: list[Any] = [row[column] for row in self.table.rows]
            blank = [row for row, cell in enumerate(cells) if cell is None or cell != cell]
            keys = {
                row: natural_order(c) if isinstance(c, str) else c
                for row, c in enumerate(cells)
                if c is not None and c == c
            }
            self.order = sorted(keys, key=keys.__getitem__, reverse=order == Qt.SortOrder.DescendingOrder) + blank
        self.endResetModel()


class CellEditors(QStyledItemDelegate):
    def __init__(self, model: TableModel) -> None:
        super().__init__(model)
        self._model = model

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        if not (options := self._model.editable[index.column()]):
            return super().createEditor(parent, option, index)
        box = QComboBox(parent, editable=isinstance(options, tuple), maxVisibleItems=20)
        box.addItems(options)
        box.setCompleter(None)  # type: ignore[arg-type]  # it would turn F into fraction
        box.activated.connect(lambda _: self.commitData.emit(box))
        box.activated.connect(lambda _: self.closeEditor.emit(box))
        return box

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, QComboBox):
            editor.setCurrentText(index.data())
            if field := editor.lineEdit():
                field.selectAll()
        else:
            super().setEditorData(editor, index)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        text = editor.currentText() if isinstance(editor, QComboBox) else editor.property("text")
        model.setData(index, text)
