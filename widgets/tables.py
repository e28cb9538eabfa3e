"""One table view for reading, sorting, editing, and copying to and from Excel."""

import csv
import html
import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QComboBox, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from engine.core.channels import natural_order
from engine.core.display import Display
from engine.core.figures import Cell, Table
from engine.core.files import inert

Index = QModelIndex | QPersistentModelIndex
# Row of the table, column, and the text entered.
Edit = tuple[int, int, str]
# For each editable column, what it offers. A list is all that may be chosen; a tuple only suggests.
Editable = Mapping[int, Sequence[str]]
Tint = Callable[[int, int], str | None]

ROWS_MEASURED, COLUMNS_MEASURED, WIDEST_COLUMN = 30, 40, 430
STRETCHED_COLUMNS = 20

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


class _Model(QAbstractTableModel):
    entered = Signal(int, int, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table, self.display = Table("", [], []), Display()
        self.order: Sequence[int] = []
        self.editable: Editable = {}
        self.tint: Tint | None = None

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
        return column.two_lines if role == _DISPLAY else _LEFT if column.decimals is None else _RIGHT

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _WRITE if index.column() in self.editable else _READ

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        self.entered.emit(index.row(), index.column(), str(value))
        return True

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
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


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        if not (options := self._model.editable[index.column()]):
            return super().createEditor(parent, option, index)
        box = QComboBox(parent, editable=isinstance(options, tuple), maxVisibleItems=20)
        box.addItems(options)
        box.activated.connect(lambda _: self.commitData.emit(box))
        box.activated.connect(lambda _: self.closeEditor.emit(box))
        return box

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, QComboBox):
            editor.setCurrentText(index.data())
        else:
            super().setEditorData(editor, index)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        text = editor.currentText() if isinstance(editor, QComboBox) else editor.property("text")
        if text != index.data():
            model.setData(index, text)


class TableView(QTableView):
    """It never changes its table: the owner hears `edited` and shows a new one. An entry fills the selected cells."""

    edited = Signal(list)
    picked = Signal()

    def __init__(self, whole_rows: bool = True, sortable: bool = False, numbered: bool = False) -> None:
        super().__init__(showGrid=not whole_rows, wordWrap=False, cornerButtonEnabled=False)
        self.setAlternatingRowColors(whole_rows)
        self._model = _Model(self)
        self._restoring = False
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self._model))
        self._model.entered.connect(self._fill_selection)
        if whole_rows:
            self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setEditTriggers(self.editTriggers() | QTableView.EditTrigger.SelectedClicked)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setVisible(numbered)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(COLUMNS_MEASURED)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(sortable)

    @property
    def table(self) -> Table:
        return self._model.table

    def show_table(
        self, table: Table, display: Display, editable: Editable | None = None, tint: Tint | None = None
    ) -> None:
        """A table of the same shape keeps the selection and the scroll position."""
        model, header = self._model, self.horizontalHeader()
        same_columns = [column.heading for column in table.columns] == [column.heading for column in self.table.columns]
        same_rows = len(table.rows) == len(self.table.rows)
        had_rows, picked, current = bool(self.table.rows), self.picked_rows(), self.currentIndex()
        model.display, model.editable, model.tint = display, editable or {}, tint
        if same_columns and same_rows and not self.isSortingEnabled():
            model.table = table
            self.viewport().update()
            return
        place, scrolled = (current.row(), current.column()), self.verticalScrollBar().value()
        self._restoring = True
        model.table = table
        model.sort(header.sortIndicatorSection() if self.isSortingEnabled() else -1, header.sortIndicatorOrder())
        if same_rows:
            self.pick(picked)
        elif same_columns and model.editable:
            self.setCurrentIndex(model.index(*place))
        self._restoring = False
        if same_rows:
            self.verticalScrollBar().setValue(scrolled)
        if not (same_columns and had_rows and model.editable):
            self._fit_columns()

    def picked_rows(self) -> list[int]:
        """The selected rows, numbered as in the table however it is sorted."""
        areas = self.selectionModel().selection()
        shown = dict.fromkeys(
            row for i in range(areas.count()) for row in range(areas.at(i).top(), areas.at(i).bottom() + 1)
        )
        return [self._model.order[row] for row in shown]

    def pick(self, rows: Sequence[int]) -> None:
        selection, last = QItemSelection(), len(self.table.columns) - 1
        for row in rows:
            shown = self._model.order.index(row)
            selection.select(self._model.index(shown, 0), self._model.index(shown, last))
            self.scrollTo(self._model.index(shown, 0))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._restoring:
            self.picked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste) and self._model.editable:
            self.paste()
        elif event.matches(QKeySequence.StandardKey.Delete) and self._model.editable:
            self._emit([(index.row(), index.column(), "") for index in self.selectedIndexes()])
        else:
            super().keyPressEvent(event)

    def copy(self) -> None:
        """The selected block; with its headings if every row is selected."""
        indexes, model = self.selectedIndexes(), self._model
        rows, columns = sorted({index.row() for index in indexes}), sorted({index.column() for index in indexes})
        lines = [[inert(self.table.columns[c].heading) for c in columns]] if len(rows) == len(model.order) > 1 else []
        for row in rows:
            texts = ((model.text(row, column), isinstance(model.cell(row, column), str)) for column in columns)
            lines.append([inert(text) if is_text and not model.editable else text for text, is_text in texts])
        block = io.StringIO()
        csv.writer(block, "excel-tab").writerows(lines)
        QApplication.clipboard().setText(block.getvalue())

    def paste(self) -> None:
        block = [
            line or [""] for line in csv.reader(io.StringIO(QApplication.clipboard().text(), newline=""), "excel-tab")
        ]
        top = min((index.row() for index in self.selectedIndexes()), default=0)
        left = min((index.column() for index in self.selectedIndexes()), default=0)
        if len(block) == 1 and len(block[0]) == 1:
            self._fill_selection(top, left, block[0][0])
        else:
            self._emit([(top + r, left + c, text) for r, line in enumerate(block) for c, text in enumerate(line)])

    def _fill_selection(self, row: int, column: int, text: str) -> None:
        rows = [index.row() for index in self.selectedIndexes() if index.column() == column]
        self._emit([(each, column, text) for each in (rows if row in rows else [row])])

    def _emit(self, edits: list[Edit]) -> None:
        """Editable tables are not sorted. Rows past the end are passed on, for an owner whose table can grow."""
        if allowed := [(row, column, text.strip()) for row, column, text in edits if column in self._model.editable]:
            self.edited.emit(allowed)

    def _fit_columns(self) -> None:
        metrics, model = self.fontMetrics(), self._model
        ends_in_text = 0 < len(self.table.columns) <= STRETCHED_COLUMNS and self.table.columns[-1].decimals is None
        self.horizontalHeader().setStretchLastSection(ends_in_text and not self.verticalHeader().isVisibleTo(self))
        rows = range(0, len(model.order), max(len(model.order) // ROWS_MEASURED, 1))
        for index, column in enumerate(self.table.columns[:COLUMNS_MEASURED]):
            texts = [*column.two_lines.splitlines(), max((model.text(row, index) for row in rows), key=len, default="")]
            texts += [max(model.editable.get(index) or [""], key=len)]
            room = 34 if index in model.editable else 22
            self.setColumnWidth(index, min(max(map(metrics.horizontalAdvance, texts)) + room, WIDEST_COLUMN))
