"""A device's tags as a grid of text, which takes a paste, a tag list or a whole cable."""

from functools import partial
from itertools import count

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from app import dialogs
from app.connections.cable_dialog import CableDialog
from app.session import Session
from engine.core import units
from engine.core.channels import ROLES, name_key
from engine.core.errors import UserError
from engine.core.figures import Column, LazyRows, Table
from engine.live import tag_list
from engine.live.catalogue import Target
from engine.live.devices import DS18B20, FUNCTIONS, MOST_TAGS, ORDERS, TYPES, Device, Tag
from widgets.parts import STRETCH, button, chooser, column, label, row
from widgets.tables import Edit, TableView

KEYS = (*tag_list.COLUMNS, *tag_list.EXTRA_COLUMNS)
SPARE_ROWS = 12
NOTATIONS = [("Offsets on the wire, from 0", False), ("References such as 40001", True)]
FILES = "Tag lists (*.csv *.txt *.xlsx *.xls *.ods);;All files (*)"

_ROLE_OF = {name_key(text): name for name, role in ROLES.items() for text in (name, role.label)}


class TagTable(QWidget):
    refused = Signal(str)

    def __init__(self, session: Session, device: Device) -> None:
        super().__init__()
        self._session, self._lines = session, False
        homes = {
            channel.id: (asset.name, ROLES[channel.role].label)
            for asset in session.assets
            for channel in asset.channels
        }
        self._rows = [
            tag_list.row_of(tag, device.references)
            | dict(zip(("asset", "role"), homes.get(tag.channel_id, ()), strict=False))
            for tag in device.tags
        ]
        self.notation = chooser(NOTATIONS, self._show)
        self.notation.setCurrentIndex(device.references)
        self.asset = QComboBox(editable=True, minimumContentsLength=14)
        self.asset.addItems([asset.name for asset in session.assets])
        self.asset.setEditText(self._rows[0].get("asset", "") if self._rows else "")
        self.grid = TableView(whole_rows=False, numbered=True)
        self.grid.edited.connect(self._edit)
        self.grid.refused.connect(self.refused)
        self.cable_button, self.import_button = button("Add a cable…", self._ask_cable), button("Import…", self._import)
        self.export_button = button("Export…", self._export)
        buttons = row(
            self.cable_button, button("Remove rows", self._remove), self.import_button, self.export_button, STRETCH
        )
        buttons.addWidget(label("Ctrl+V pastes from Excel.", "faint"))
        self.setLayout(
            column(row("Addresses", self.notation, STRETCH, "Asset for rows with none", self.asset), self.grid, buttons)
        )
        self._show()

    @property
    def references(self) -> bool:
        return bool(self.notation.currentData()) and not self._lines

    @property
    def texts(self) -> list[dict[str, str]]:
        return [dict(cells) for cells in self._rows if any(cells.values())]

    def use_for_lines(self, lines: bool) -> None:
        """A line of text has numbered fields, and no tables or types."""
        self._lines = lines
        for key in ("table", "type", "order"):
            self.grid.setColumnHidden(KEYS.index(key), lines)
        for control in (self.notation, self.cable_button):
            control.setEnabled(not lines)
        self._show()

    def tags(self) -> tuple[list[Tag], list[Target]]:
        tags, targets = self._parsed(), []
        for number in tags:
            asset, role = (self._rows[number - 1].get(key, "") for key in ("asset", "role"))
            if not (asset := asset or self.asset.currentText().strip()):
                raise UserError(
                    f"Row {number} has no asset. Name the silo or dryer that its readings belong to, above the table."
                )
            if role and name_key(role) not in _ROLE_OF:
                raise UserError(f"Row {number}: '{role}' is not a role. Choose one from the list, or leave it empty.")
            targets.append(Target(asset, _ROLE_OF.get(name_key(role), "")))
        return list(tags.values()), targets

    def picked_tag(self) -> Tag | None:
        cells = self._rows[max(self.grid.currentIndex().row(), 0)]
        try:
            return tag_list.parse_tag(self._completed(cells), self.references)
        except UserError:
            return None

    def add_rows(self, rows: list[dict[str, str]]) -> None:
        self._rows = [cells for cells in (*self._rows, *rows) if any(cells.values())]
        self._show(refit=True)

    def _parsed(self) -> dict[int, Tag]:
        rows = {number: self._completed(cells) for number, cells in enumerate(self._rows, 1) if any(cells.values())}
        return tag_list.parse_tags(rows, self.references, "The tag table")

    def _completed(self, cells: dict[str, str]) -> dict[str, str]:
        return cells | {"table": "holding", "type": "float64", "order": ""} if self._lines else cells

    def _reads(self, cells: dict[str, str]) -> str:
        if not cells.get("address"):
            return ""
        try:
            tag = tag_list.parse_tag(
                {"name": "tag", "type": "int16"} | {k: v for k, v in self._completed(cells).items() if v},
                self.references,
            )
        except UserError as problem:
            return f"⚠ {problem}"
        return f"field {tag.address}" if self._lines else f"function {FUNCTIONS[tag.table]}, offset {tag.address}"

    def _show(self, refit: bool = False) -> None:
        filled = max((index + 1 for index, cells in enumerate(self._rows) if any(cells.values())), default=0)
        self._rows += [{} for _ in range(max(filled + 1, SPARE_ROWS) - len(self._rows))]
        offers = {"table": list(FUNCTIONS), "type": list(TYPES), "order": list(ORDERS), "probe": ["", DS18B20]}
        offers |= {"role": ["", *(role.label for role in ROLES.values())]}
        free = {"unit": units.COMMON_UNITS, "asset": tuple(asset.name for asset in self._session.assets)}
        editable = {index: offers.get(key) or free.get(key, ()) for index, key in enumerate(KEYS)}
        rows = LazyRows(
            len(self._rows), lambda at: [*(self._rows[at].get(key, "") for key in KEYS), self._reads(self._rows[at])]
        )
        first = not self.grid.table.columns
        self.grid.show_table(Table("", [*map(Column, KEYS), Column("reads")], rows), self._session.display, editable)
        if first:
            self.grid.horizontalHeader().moveSection(len(KEYS), KEYS.index("type"))
        for key, width in (("name", 150), ("unit", 56), ("asset", 90), ("role", 140)) if first or refit else ():
            self.grid.setColumnWidth(KEYS.index(key), width)
        self.grid.setColumnWidth(len(KEYS), 160)

    def _edit(self, edits: list[Edit]) -> None:
        """A pasted header row says which column is which."""
        top = edits[0][0]
        first = {cell: text for line, cell, text in edits if line == top}
        heading = dict(zip(first, tag_list.column_keys(list(first.values())), strict=True))
        has_header = {"name", "address"} <= set(heading.values())
        if max(line for line, _, _ in edits) > MOST_TAGS:
            raise UserError(f"A device has at most {MOST_TAGS:,} tags.")
        for line, cell, text in edits:
            if has_header and line == top:
                continue
            self._rows += [{} for _ in range(line + 1 - len(self._rows))]
            self._rows[line - has_header][heading.get(cell, "") if has_header else KEYS[cell]] = text
        self._show()

    def _remove(self) -> None:
        picked = set(self.grid.picked_rows())
        self._rows = [cells for index, cells in enumerate(self._rows) if index not in picked]
        self._show()

    def _import(self) -> None:
        for path in dialogs.ask_open(self, "Import tag list", FILES):
            self._session.tasks.start(
                f"Reading {path.name}",
                partial(tag_list.read_rows, path),
                lambda rows: self.add_rows([{key: cells.get(key, "") for key in KEYS} for cells in rows.values()]),
                lambda problem: self.refused.emit(str(problem)),
                key="device",
            )

    def _export(self) -> None:
        tags = self._parsed()
        homes = [dict(self._rows[number - 1]) for number in tags]
        dialogs.save_file(
            self.window().parentWidget() or self,
            self._session,
            "Export tag list",
            "tags.csv",
            "Tag lists (*.csv)",
            lambda path, _: tag_list.write_tag_list(tags.values(), path, homes),
        )

    def _ask_cable(self) -> None:
        cables = {cells.get("name", "").split(" layer ")[0] for cells in self._rows}
        dialog = CableDialog(self, self.references, next(n for n in count(1) if f"Cable {n}" not in cables))
        dialog.laid_out.connect(self.add_rows)
        dialogs.show_dialog(dialog)
