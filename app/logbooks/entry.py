"""Typing or pasting readings."""

import re

from PySide6.QtWidgets import QDialog, QWidget

from app import dialogs
from app.session import Session
from engine.core import clock
from engine.core.channels import name_key
from engine.core.figures import Column, Table
from engine.core.wording import counted
from engine.jobs import Job
from engine.logbook.header_units import shown_name
from engine.plant.entry import typed_delivery
from engine.plant.importing import import_logbooks
from engine.site.assets import Asset
from engine.site.batches import Outcome
from engine.site.database import Site
from widgets.notices import MessageBar
from widgets.parts import STRETCH, button, chooser, column, label, row
from widgets.tables import Edit, TableView

SPARE_ROWS = 12
HINT = "One row for each time, such as 2026-03-31 14:00. Leave blank what was not read. Ctrl+V pastes from Excel."


class EntryDialog(QDialog):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._session = session
        self._typed: dict[int, list[list[str]]] = {}
        self.setWindowTitle("Type readings")
        self.resize(1000, 480)
        self.asset = chooser([(asset.name, asset.id) for asset in session.assets if asset.channels], self._show)
        self.asset.setCurrentIndex(max(self.asset.findData(session.shown_asset), 0))
        self.grid, self.messages = TableView(whole_rows=False, numbered=True), MessageBar()
        self.grid.edited.connect(self._edit)
        self.grid.refused.connect(self.messages.warn)
        self.save_button = button("Save readings", self._save, primary=True)
        foot = row(STRETCH, self.save_button, button("Cancel", self.reject))
        self.setLayout(
            column(row("Asset", self.asset, STRETCH, label(HINT, "faint")), self.grid, self.messages, foot, margin=12)
        )
        self._show()

    @property
    def _asset(self) -> Asset:
        asset = self._session.asset(self.asset.currentData())
        assert asset
        return asset

    def reject(self) -> None:
        if not self._unsaved() or dialogs.choose(self, "Type readings", "Discard the readings you typed?", "Discard"):
            super().reject()

    def _unsaved(self) -> list[int]:
        return [asset_id for asset_id, rows in self._typed.items() if any(any(cells[1:]) for cells in rows)]

    def _show(self, needed: int = 0) -> None:
        asset, display = self._asset, self._session.display
        rows = self._typed.setdefault(asset.id, [[display.time(clock.now()), *[""] * len(asset.channels)]])
        rows += [[""] * (len(asset.channels) + 1) for _ in range(max(needed + 1, SPARE_ROWS) - len(rows))]
        columns = [
            Column("Time"),
            *(Column(shown_name(channel, display), display.unit(channel.unit)) for channel in asset.channels),
        ]
        self.grid.show_table(Table("", columns, list(rows)), display, dict.fromkeys(range(len(columns)), ()))

    def _edit(self, edits: list[Edit]) -> None:
        """A pasted block may start with its header, which must then match the columns."""
        top = edits[0][0]
        heading = [(column, text) for at, column, text in edits if at == top and column]
        if len(heading) < len(edits) - 1 and heading and all(re.search(r"[^\W\d]\w", text) for _, text in heading):
            if misplaced := [
                text
                for column, text in heading
                if name_key(self._asset.channels[column - 1].name) not in name_key(text)
            ]:
                self.messages.warn(
                    f"'{misplaced[0]}' is not the name of its column here. Use File > Import from the clipboard."
                )
                return
            edits = [(at - 1, column, text) for at, column, text in edits if at > top]
        self.messages.dismiss()
        self._show(needed=max(row for row, _, _ in edits) + 1)
        for at, channel, text in edits:
            self._typed[self._asset.id][at][channel] = text

    def _save(self, replace_stored: bool = False) -> None:
        session, asset = self._session, self._asset
        rows, display, day_first = (
            [list(cells) for cells in self._typed[asset.id]],
            session.display,
            session.preferences.day_first,
        )

        def save(site: Site, job: Job) -> Outcome:
            delivery = typed_delivery(asset, rows, display, day_first, replace_stored, job)
            trial = import_logbooks(site, [delivery], job, trial=True)[0]
            return trial if trial.conflicting and not replace_stored else import_logbooks(site, [delivery], job)[0]

        self.setEnabled(False)
        session.change(
            "Saving readings",
            save,
            self._saved,
            lambda problem: self.messages.warn(str(problem)),
            lambda: self.setEnabled(True),
        )

    def _saved(self, outcome: Outcome) -> None:
        if outcome.conflicting and not outcome.replaced:
            first, display = outcome.conflicts[0], self._session.display
            question = (
                f"Other values are stored for {counted(outcome.conflicting, 'reading')}. For example, "
                f"{first.channel.name} at {display.time(first.time)} is stored as "
                f"{display.amount(first.stored, first.channel.unit)}."
            )
            if dialogs.choose(self, "Type readings", question, "Replace them"):
                self._save(replace_stored=True)
            return
        del self._typed[self._asset.id]
        self._session.told.emit(f"{outcome.asset}: {outcome.summary}.")
        if others := self._unsaved():
            self.asset.setCurrentIndex(self.asset.findData(others[0]))
            self._show()
            self.messages.tell(f"Saved {outcome.asset}. These readings are not saved yet.")
        else:
            self.accept()
