"""How one sheet was understood, with every guess open to correction."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QTabWidget, QWidget

from app import channel_cells
from app.session import Session
from engine.core import clock
from engine.core.channels import ROLES, Channel, name_key
from engine.core.errors import UserError
from engine.core.figures import LEVEL_COLOURS, NEUTRAL, Cell, Column, Table
from engine.logbook import views
from engine.logbook.choices import ChannelChoice, Choices, Use
from engine.logbook.examining import Examined
from engine.logbook.headers import header_rows_text, parse_header_rows
from engine.logbook.logbook import Entry
from engine.logbook.naming import check_unit_fits
from engine.logbook.sheet import Sheet
from engine.logbook.times import ORDER_NAMES
from engine.site.batches import Outcome
from widgets.parts import STRETCH, button, chooser, column, configured, label, refill, row
from widgets.tables import Edit, TableView

USE_OF = {text: use for use, text in views.USE_NAMES.items()}
FIXED_ZONES = ["UTC", *(f"UTC{hours:+03}:00" for hours in range(-12, 15) if hours)]
YES, NO = "yes", "no"
FIRST_CHANNEL_CELL = 2
BLANK = Table("", [], [])
HINTS = (
    "Double-click a cell to correct it. With several cells selected, an entry fills them all.",
    "Double-click under 'Used as' to say what a column of the file is.",
    "Double-click a line to go to its cell.",
    "Blue: header. Grey: left out. Amber: needs a look. Double-click a cell to correct it; the file stays as it is.",
    "Readings that differ from what the site holds for the same time.",
)


class Corrections(QWidget):
    """`corrected` gives the sheet, the choices, and the number of cells just changed."""

    corrected = Signal(object, object, int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._examined: Examined | None = None
        self._outcome: Outcome | None = None
        self._entries: list[Entry] = []
        self._sheet: Sheet | None = None
        self._choices = Choices()
        self._findings: views.FindingRows | None = None
        self.header_rows = configured(
            QLineEdit(), maximumWidth=56, toolTip="Such as 3, or 3-4, or 0 for none. Empty it to guess again."
        )
        self.header_rows.editingFinished.connect(self._take_header)
        self.date_order = chooser(action=lambda: self._choose(date_order=self.date_order.currentData()))
        marks = [("as found", ""), ("point", "."), ("comma", ",")]
        self.decimal = chooser(marks, lambda: self._choose(decimal_mark=self.decimal.currentData()))
        self.zone = chooser(action=lambda: self._choose(zone=self.zone.currentData()))
        self.night_shift = configured(
            QCheckBox("Night shifts"), toolTip="Rows after midnight under the previous date belong to the next day."
        )
        self.night_shift.clicked.connect(lambda on: self._choose(night_shift=on))
        self.doubtful = configured(
            QCheckBox("Keep doubtful rows"), toolTip="Rows of nothing but zeros, and rows with a far-off date."
        )
        self.doubtful.clicked.connect(lambda on: self._choose(keep_doubtful_rows=on))
        self.guess_button = button("Guess again", self._forget)
        self.channels, self.columns = TableView(whole_rows=False), TableView(whole_rows=False)
        self.skipped, self.cells, self.conflicts = TableView(), TableView(whole_rows=False, numbered=True), TableView()
        self.pages, hint = QTabWidget(), label(HINTS[0], "faint", wrap=True)
        for page in (self.channels, self.columns, self.skipped, self.cells, self.conflicts):
            self.pages.addTab(page, "")
        self.pages.currentChanged.connect(lambda index: hint.setText(HINTS[index]))
        self.channels.edited.connect(self._edit_channels)
        self.columns.edited.connect(self._edit_columns)
        self.cells.edited.connect(self._edit_cells)
        for page in (self.channels, self.columns, self.cells):
            page.refused.connect(session.warned)
        self.skipped.doubleClicked.connect(lambda index: self._go_to(index.row()))
        fields = row(
            "Header row",
            self.header_rows,
            "Times",
            self.date_order,
            "Decimal",
            self.decimal,
            "Clock",
            self.zone,
            self.night_shift,
            self.doubtful,
            STRETCH,
            self.guess_button,
        )
        self.setLayout(column(fields, self.pages, hint, grow=self.pages))

    def show_sheet(self, examined: Examined | None, outcome: Outcome | None) -> None:
        if examined is self._examined and outcome is self._outcome:
            return
        was_read = bool(self._examined and self._examined.logbook)
        self._examined, self._outcome = examined, outcome
        if examined is None:
            self._sheet, self._findings, self._entries = None, None, []
            for page in (self.channels, self.columns, self.skipped, self.cells, self.conflicts):
                page.show_table(BLANK, self._session.display)
            return
        self._sheet, self._choices = examined.sheet, examined.choices
        self._show_fields(examined)
        self._show_pages(examined, outcome)
        if not examined.logbook and self.pages.currentWidget() not in (self.columns, self.cells):
            self.pages.setCurrentWidget(self.cells)
        elif examined.logbook and not was_read:
            self.pages.setCurrentWidget(self.channels)

    def _show_fields(self, examined: Examined) -> None:
        choices, logbook = examined.choices, examined.logbook
        self.header_rows.setText(header_rows_text(examined.layout.header_rows))
        orders = [(text, order) for order, text in ORDER_NAMES.items()]
        if logbook and not logbook.date_order:
            refill(self.date_order, [(logbook.time_format, "")])
        else:
            refill(
                self.date_order,
                orders if logbook else [("choose the date order", ""), *orders],
                logbook.date_order if logbook else choices.date_order,
            )
        self.decimal.setCurrentIndex(self.decimal.findData(choices.decimal_mark))
        usual = logbook.zone if logbook and not choices.zone else self._session.display.zone
        zones = dict.fromkeys(filter(None, [choices.zone, self._session.display.zone, *FIXED_ZONES]))
        refill(
            self.zone,
            [(usual, ""), *((zone, zone) for zone in zones if zone != usual or zone == choices.zone)],
            choices.zone,
        )
        self.guess_button.setVisible(choices != Choices())
        self.night_shift.setChecked(choices.night_shift)
        self.doubtful.setChecked(choices.keep_doubtful_rows)

    def _show_pages(self, examined: Examined, outcome: Outcome | None) -> None:
        display, logbook, sheet = self._session.display, examined.logbook, examined.sheet
        self._entries = logbook.entries + logbook.left_out if logbook else []
        self._entries.sort(key=lambda entry: entry.column)
        editable = {0: [YES, NO]} | {
            FIRST_CHANNEL_CELL + at: offered for at, offered in channel_cells.options().items()
        }
        self.channels.show_table(
            self._channel_table(examined, outcome),
            display,
            editable,
            lambda r, _: NEUTRAL if self._entries[r].skipped else None,
        )
        uses = examined.layout.uses
        self.columns.show_table(
            views.column_table(sheet, examined.layout),
            display,
            {2: list(USE_OF)},
            lambda r, _: NEUTRAL if uses[r] == Use.SKIP else None,
        )
        self._findings = views.FindingRows(sheet, logbook) if logbook else None
        self.skipped.show_table(Table("", views.FINDING_COLUMNS, self._findings) if self._findings else BLANK, display)
        colours = {"header": LEVEL_COLOURS["note"], "skipped": NEUTRAL, "check": LEVEL_COLOURS["warning"]}
        self.cells.show_table(
            views.cell_table(sheet),
            display,
            dict.fromkeys(range(sheet.width), ()),
            lambda r, c: colours.get(views.mark_of(examined.layout, logbook, r, c)),
        )
        self.conflicts.show_table(self._conflict_table(outcome) if outcome else BLANK, display)
        counts = (
            len(logbook.entries if logbook else ()),
            sheet.width,
            len(self._findings or ()),
            None,
            outcome.conflicting if outcome else 0,
        )
        for index, (name, count) in enumerate(
            zip(("Channels", "Columns", "Skipped or doubtful", "The sheet", "Conflicts"), counts, strict=True)
        ):
            self.pages.setTabText(index, name if count is None else f"{name} ({count:,})")

    def _channel_table(self, examined: Examined, outcome: Outcome | None) -> Table:
        display, logbook = self._session.display, examined.logbook
        if not logbook:
            return BLANK
        known = {channel.id for asset in self._session.assets for channel in asset.channels}
        number = {entry.header: index for index, entry in enumerate(logbook.entries)}
        rows: list[list[Cell]] = []
        for entry in self._entries:
            cells = [
                NO if entry.skipped else YES,
                entry.header,
                *channel_cells.cells(replace(entry.channel, unit=entry.file_unit), display),
            ]
            extent: list[Cell] = [None] * 4
            if (index := number.get(entry.header)) is not None:
                count, *ends = logbook.extents[index]
                unit = entry.channel.unit
                target = outcome.channels[index] if outcome else None
                goes = None if target is None else _described(target) if target.id in known else "a new channel"
                extent = [int(count), *(display.amount(end, unit) if count else "" for end in ends), goes]
            rows.append([*cells, *extent])
        figures = [Column(name, decimals=0) for name in ("Readings", "Lowest", "Highest")]
        return Table(
            "",
            [
                Column("Import"),
                Column("Header"),
                *channel_cells.columns(display, "Unit in file"),
                *figures,
                Column("Goes into"),
            ],
            rows,
        )

    def _conflict_table(self, outcome: Outcome) -> Table:
        display = self._session.display
        times = clock.to_wall(np.array([conflict.time for conflict in outcome.conflicts], np.int64), display.zone)
        rows: list[list[Cell]] = [
            [
                clock.to_datetime(time),
                channel.name,
                display.value(stored, channel.unit),
                display.value(offered, channel.unit),
                display.unit(channel.unit),
            ]
            for time, (_, channel, stored, offered) in zip(times.tolist(), outcome.conflicts, strict=True)
        ]
        return Table(
            "",
            [Column("Time"), Column("Channel"), Column("Stored", "", 3), Column("In the file", "", 3), Column("Unit")],
            rows,
        )

    def _choose(self, **changes: Any) -> None:
        self._choices = replace(self._choices, **changes)
        self.corrected.emit(self._sheet, self._choices, 0)

    def _forget(self) -> None:
        self._choices = Choices()
        self._choose()

    def _take_header(self) -> None:
        text = self.header_rows.text().strip()
        if self._examined and text != header_rows_text(self._examined.layout.header_rows):
            rows = parse_header_rows(text) if text else None
            if rows and rows[-1] >= self._examined.sheet.height:
                raise UserError(f"The sheet has only {self._examined.sheet.height:,} rows. Choose one of those.")
            self._choose(header_rows=rows)

    def _edit_columns(self, edits: list[Edit]) -> None:
        uses = dict(self._choices.uses)
        for at, _, text in edits:
            if USE_OF.get(text) in (Use.TIME, Use.CLOCK):
                uses = {column: use for column, use in uses.items() if use != USE_OF[text]}
            uses.pop(at, None)
            uses |= {at: USE_OF[text]} if text in USE_OF else {}
        self._choose(uses=uses)

    def _edit_channels(self, edits: list[Edit]) -> None:
        chosen, display = dict(self._choices.channels), self._session.display
        edited = {at: replace(entry.channel, unit=entry.file_unit) for at, entry in enumerate(self._entries)}
        for at, cell, text in (edit for edit in edits if edit[0] in edited):
            header = self._entries[at].header
            choice = chosen.get(header, ChannelChoice())
            if cell < FIRST_CHANNEL_CELL:
                chosen[header] = replace(choice, skip=text.lower() == NO)
                continue
            channel = edited[at] = channel_cells.edited(edited[at], cell - FIRST_CHANNEL_CELL, text, display)
            field = {channel_cells.NAME: "name", channel_cells.ROLE: "role", channel_cells.UNIT: "unit"}.get(
                cell - FIRST_CHANNEL_CELL, "position"
            )
            chosen[header] = replace(choice, **{field: getattr(channel, field)})
            check_unit_fits(header, channel.role, channel.unit)
        names = [name_key(channel.name) for channel in edited.values()]
        if len(set(names)) < len(names):
            raise UserError("Two channels would have the same name. Choose another.")
        self._choose(channels=chosen)

    def _edit_cells(self, edits: list[Edit]) -> None:
        assert self._sheet
        cells = {(at, cell): text for at, cell, text in edits if at < self._sheet.height}
        self._sheet = self._sheet.with_cells(cells)
        self.corrected.emit(self._sheet, self._choices, len(cells))

    def _go_to(self, line: int) -> None:
        if self._findings:
            at, cell = self._findings.place(line)
            self.pages.setCurrentWidget(self.cells)
            self.cells.setCurrentIndex(self.cells.model().index(max(at, 0), max(cell, 0)))


def _described(channel: Channel) -> str:
    return f"{channel.name} ({ROLES[channel.role].label.lower()})"
