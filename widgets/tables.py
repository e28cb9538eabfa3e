"""One table view for reading, sorting, editing, and copying to and from Excel."""

import csv
import io
from collections.abc import Sequence

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QApplication, QStyledItemDelegate, QTableView, QWidget

from engine.core.display import Display
from engine.core.figures import Table
from engine.core.files import inert
from widgets.table_model import CellEditors, Editable, Index, TableModel, Tint

# Row of the table, column, and the text entered.
Edit = tuple[int, int, str]

ROWS_MEASURED, COLUMNS_MEASURED, WIDEST_COLUMN = 30, 40, 430
STRETCHED_COLUMNS = 20


class TableView(QTableView):
    """It never changes its table: the owner hears `edited` and shows a new one. An entry fills the selected cells."""

    edited = Signal(list)
    refused = Signal(str)
    picked = Signal()

    def __init__(self, whole_rows: bool = True, sortable: bool = False, numbered: bool = False) -> None:
        super().__init__(showGrid=not whole_rows, wordWrap=False, cornerButtonEnabled=False)
        self.setAlternatingRowColors(whole_rows)
        self._model = TableModel(self)
        self._restoring = False
        self.setModel(self._model)
        self.setItemDelegate(CellEditors(self._model))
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
        header.setSortIndicatorShown(False)  # it would overprint the heading, which has an arrow of its own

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
            if not model.editable:
                self._fit_columns(only_wider=True)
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

    def selectionCommand(self, index: Index, event: QEvent | None = None) -> QItemSelectionModel.SelectionFlag:
        """A plain click inside a selected range keeps it, so that the entry can fill it."""
        plain_click = isinstance(event, QMouseEvent) and event.type() != QEvent.Type.MouseMove and not event.modifiers()
        if plain_click and index.column() in self._model.editable and self.selectionModel().isSelected(index):
            return QItemSelectionModel.SelectionFlag.NoUpdate
        return super().selectionCommand(index, event)

    def closeEditor(self, editor: QWidget, hint: QStyledItemDelegate.EndEditHint) -> None:
        """Enter moves down, as in Excel."""
        super().closeEditor(editor, hint)
        below = self.currentIndex().siblingAtRow(self.currentIndex().row() + 1)
        if hint == QStyledItemDelegate.EndEditHint.SubmitModelCache and below.isValid():
            self.selectionModel().setCurrentIndex(below, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste) and self._model.editable:
            self.paste()
        elif event.matches(QKeySequence.StandardKey.Delete) and self._model.editable:
            self._emit([(index.row(), index.column(), "") for index in self.selectedIndexes()])
        elif event.key() == Qt.Key.Key_Escape and self.isSortingEnabled():
            self.clearSelection()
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
        if len(block) == 1 and len(block[0]) == 1 and self.table.rows:
            self._fill_selection(top, left, block[0][0])
        else:
            self._emit([(top + r, left + c, text) for r, line in enumerate(block) for c, text in enumerate(line)])

    def _fill_selection(self, row: int, column: int, text: str) -> None:
        rows = [index.row() for index in self.selectedIndexes() if index.column() == column]
        self._emit([(r, column, text) for r in (rows if row in rows else [row]) if self._model.text(r, column) != text])

    def _emit(self, edits: list[Edit]) -> None:
        """Editable tables are not sorted. Rows past the end are passed on, for an owner whose table can grow."""
        if lost := [text for _, column, text in edits if column >= len(self.table.columns) and text.strip()]:
            self.refused.emit(
                f"What you pasted is wider than the table ('{lost[0]}' has no column). Nothing was pasted."
            )
        elif allowed := [(row, column, text.strip()) for row, column, text in edits if column in self._model.editable]:
            self.edited.emit(allowed)

    def _fit_columns(self, only_wider: bool = False) -> None:
        metrics, model = self.fontMetrics(), self._model
        ends_in_text = 0 < len(self.table.columns) <= STRETCHED_COLUMNS and self.table.columns[-1].decimals is None
        self.horizontalHeader().setStretchLastSection(ends_in_text and not self.verticalHeader().isVisibleTo(self))
        rows = [*range(len(model.order))[:10], *range(0, len(model.order), max(len(model.order) // ROWS_MEASURED, 1))]
        for index, column in enumerate(self.table.columns[:COLUMNS_MEASURED]):
            texts = [*column.two_lines.splitlines(), max((model.text(row, index) for row in rows), key=len, default="")]
            texts += [max(model.editable.get(index) or [""], key=len)]
            room = 40 if model.editable.get(index) else 24
            width = min(max(map(metrics.horizontalAdvance, texts)) + room, WIDEST_COLUMN)
            if not only_wider or width > self.columnWidth(index):
                self.setColumnWidth(index, width)
