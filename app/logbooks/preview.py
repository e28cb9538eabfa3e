"""The preview of an import: the sheets, where each goes, and what it would add."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QListWidget, QListWidgetItem, QWidget

from app.logbooks.corrections import Corrections
from app.session import Session
from engine.core.channels import ASSET_KINDS
from engine.core.errors import UserError
from engine.core.figures import Notice
from engine.core.wording import counted, listed
from engine.jobs import Job
from engine.logbook.choices import Choices
from engine.logbook.examining import examine, examine_all
from engine.logbook.files import read_sheets
from engine.logbook.findings import NotALogbook
from engine.logbook.sheet import Sheet
from engine.logbook.text_files import read_pasted
from engine.plant.importing import Delivery, import_logbooks, remembered_choices
from engine.site import assets
from engine.site.batches import Outcome
from engine.site.database import Site
from widgets.notices import NoticeList
from widgets.parts import STRETCH, button, chooser, column, configured, holding, row

KEY = "preview"
TYPING_PAUSE_MS = 500


@dataclass
class _Item:
    """A sheet. `pending` holds corrections that it has not been read with yet."""

    delivery: Delivery
    included: bool
    outcome: Outcome | None = None
    pending: tuple[Sheet, Choices] | None = None
    corrected: bool = False


class Preview(QWidget):
    changed = Signal()
    imported = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._items: list[_Item] = []
        self._problem = ""
        self._checked, self._zone = False, session.display.zone
        self._soon = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._soon.timeout.connect(self._check)
        self.sheets = configured(
            QListWidget(),
            maximumWidth=250,
            textElideMode=Qt.TextElideMode.ElideMiddle,
            horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff,
        )
        self.notices, self.corrections = NoticeList(lead=True), Corrections(session)
        self.asset = QComboBox(editable=True, minimumContentsLength=24, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.kind = chooser(((text, kind) for kind, text in ASSET_KINDS.items()), self._redirect)
        self._new_kind = holding(row("a new", self.kind))
        self.replace_stored = QCheckBox("In a conflict, replace the stored value with the file's")
        self.import_button = button("Import", self._import, primary=True)
        foot = row(
            "Into",
            self.asset,
            self._new_kind,
            self.replace_stored,
            STRETCH,
            self.import_button,
            button("Cancel", self.clear),
        )
        layout = row(self.sheets, holding(column(self.notices, self.corrections, foot, grow=self.corrections)))
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.sheets.currentRowChanged.connect(self._turn_to_sheet)
        self.sheets.itemChanged.connect(self._ticked)
        self.corrections.corrected.connect(self._correct)
        self.asset.editTextChanged.connect(self._redirect)
        self.replace_stored.clicked.connect(self._redirect)
        session.opened.connect(self.clear)
        session.changed.connect(self._site_changed)

    @property
    def active(self) -> bool:
        return bool(self._items)

    @property
    def _item(self) -> _Item:
        return self._items[max(self.sheets.currentRow(), 0)]

    def add_files(self, paths: Sequence[Path]) -> None:
        self._add([partial(read_sheets, path) for path in paths])

    def add_pasted(self, text: str) -> None:
        if not text.strip():
            raise UserError("The clipboard holds no text. Copy a table, with its header row, and try again.")
        self._add([lambda job: [read_pasted("Clipboard", text, job)]])

    def clear(self) -> None:
        self._session.tasks.drop(KEY)
        self._soon.stop()
        self._items = []
        self.sheets.clear()
        self.corrections.show_sheet(None, None)
        self.changed.emit()

    def _add(self, readers: Sequence[Callable[[Job], list[Sheet]]]) -> None:
        site, zone = self._session.site, self._session.display.zone

        def read(job: Job) -> tuple[list[_Item], list[str]]:
            sheets, problems = [], []
            for reader in readers:
                try:
                    sheets += reader(job)
                except UserError as problem:
                    problems.append(str(problem))
            examined = examine_all(sheets, partial(remembered_choices, site), zone, job)
            return [
                _Item(Delivery(one), not isinstance(one.problem, NotALogbook) or len(sheets) == 1) for one in examined
            ], problems

        self._session.tasks.start("Reading", read, self._added)

    def _added(self, result: tuple[list[_Item], list[str]]) -> None:
        items, problems = result
        if problems:
            self._session.warned.emit(" ".join(problems))
        if not items:
            return
        first = len(self._items) + next((index for index, item in enumerate(items) if item.included), 0)
        self._items += items
        with QSignalBlocker(self.sheets):
            for item in items:
                entry = QListWidgetItem(item.delivery.examined.sheet.source, self.sheets)
                entry.setCheckState(Qt.CheckState.Checked if item.included else Qt.CheckState.Unchecked)
            self.sheets.setCurrentRow(first)
        self.sheets.setVisible(len(self._items) > 1)
        self.changed.emit()
        self._check()

    def _turn_to_sheet(self) -> None:
        self.asset.clearFocus()
        self._show()

    def _ticked(self, entry: QListWidgetItem) -> None:
        self._items[self.sheets.row(entry)].included = entry.checkState() == Qt.CheckState.Checked
        self._check()

    def _correct(self, sheet: Sheet, choices: Choices, cells: int) -> None:
        item = self._item
        item.pending, item.corrected = (sheet, choices), True
        item.delivery = replace(
            item.delivery, corrected_cells=item.delivery.corrected_cells + cells, corrected_roles=True
        )
        self._check()

    def _redirect(self) -> None:
        """The choice holds at once, and is checked when the typing pauses."""
        if self._items:
            self._session.tasks.drop(KEY)
            item, name = self._item, self.asset.currentText().strip()
            item.delivery = replace(
                item.delivery, asset=name, kind=self.kind.currentData(), replace_stored=self.replace_stored.isChecked()
            )
            self._soon.start()

    def _site_changed(self) -> None:
        """The zone or the stored readings may be different now."""
        for item in self._items if self._zone != self._session.display.zone else ():
            item.pending = item.pending or (item.delivery.examined.sheet, item.delivery.examined.choices)
        self._zone = self._session.display.zone
        if self._items:
            self._soon.start()

    def _check(self) -> None:
        """Read the corrected sheets again, and try the whole import out."""
        site, zone, items = self._session.site, self._session.display.zone, [replace(item) for item in self._items]

        def work(job: Job) -> tuple[list[_Item], str]:
            for item in items:
                item.outcome = None
                if item.pending:
                    item.delivery = replace(item.delivery, examined=examine(*item.pending, zone, job))
                    item.pending = None
            ready = [item for item in items if item.included and item.delivery.examined.logbook]
            try:
                for item, outcome in zip(
                    ready, import_logbooks(site, [item.delivery for item in ready], job, trial=True), strict=True
                ):
                    item.outcome = outcome
            except UserError as problem:
                return items, str(problem)
            return items, ""

        def done(result: tuple[list[_Item], str]) -> None:
            self._items, self._problem = result
            self._checked = True
            self._show()

        def ended() -> None:
            self._checked, self._problem = True, "The check was cancelled. Change anything, or add the file again."
            self._show()

        self._checked, self._problem = False, ""
        self._session.tasks.start("Comparing with the site", work, done, ended=ended, key=KEY)
        self._show()

    def _show(self) -> None:
        if not self._items:
            return
        item, included = self._item, [item for item in self._items if item.included]
        stuck = [other for other in included if not other.delivery.examined.logbook]
        self.notices.show_notices(self._notices(item, stuck))
        if not item.pending:
            self.corrections.show_sheet(item.delivery.examined, item.outcome)
        self.import_button.setEnabled(self._checked and bool(included) and not stuck and not self._problem)
        self.import_button.setText(f"Import {len(included)} sheets" if len(included) > 1 else "Import")
        name = item.delivery.asset or (item.outcome.asset if item.outcome else "")
        if not self.asset.hasFocus():
            with QSignalBlocker(self.asset):
                self.asset.clear()
                self.asset.addItems([asset.name for asset in self._session.assets])
                self.asset.setEditText(name)
        with QSignalBlocker(self.sheets):
            for index, other in enumerate(self._items):
                fate = (
                    f"→ {other.outcome.asset}"
                    if other.outcome
                    else "…"
                    if other.delivery.examined.logbook
                    else "cannot be read"
                )
                self.sheets.item(index).setText(
                    f"{other.delivery.examined.sheet.source}\n{fate if other.included else 'left out'}"
                )
        logbook = item.delivery.examined.logbook
        self.kind.setCurrentIndex(self.kind.findData(item.delivery.kind or (logbook.asset_kind if logbook else "silo")))
        self._new_kind.setVisible(bool(name) and not assets.named(self._session.assets, name))
        self.replace_stored.setChecked(item.delivery.replace_stored)
        self.replace_stored.setVisible(item.delivery.replace_stored or bool(item.outcome and item.outcome.conflicting))

    def _notices(self, item: _Item, stuck: list[_Item]) -> list[Notice]:
        examined, display = item.delivery.examined, self._session.display
        if not (logbook := examined.logbook):
            return [Notice("alarm" if item.included else "note", str(examined.problem))]
        if self._problem or not (outcome := item.outcome):
            state = self._problem or (
                "comparing with the site…" if item.included else "it is not ticked, and will be left out."
            )
            lead = Notice("alarm", state) if self._problem else Notice("note", f"{logbook.source}: {state}")
        else:
            lead = Notice(
                "warning" if outcome.conflicting else "note",
                f"{logbook.source} into {outcome.asset}: {outcome.summary}",
            )
        period = f"{display.time(logbook.times[0])} to {display.time(logbook.times[-1])}"
        notices = [lead, Notice("note", f"{logbook.summary}. From {period}.")]
        if not item.corrected and (recalled := examined.choices.in_words()):
            notices.append(Notice("warning", f"Read like the last file with these columns: {listed(recalled, 9)}."))
        notices += [
            Notice("warning", f"{str(finding).removeprefix('Check ')}.")
            for finding in logbook.findings.entries
            if not finding.skipped
        ][:2]
        if stuck:
            source = stuck[0].delivery.examined.sheet.source
            notices.append(Notice("alarm", f"{source} cannot be read yet. Correct it, or untick it."))
        return notices

    def _import(self) -> None:
        self._soon.stop()
        deliveries = [item.delivery for item in self._items if item.included]

        def work(site: Site, job: Job) -> list[Outcome]:
            return import_logbooks(site, deliveries, job)

        self.setEnabled(False)
        self._session.tasks.drop(KEY)
        self._session.change("Importing", work, self._done, ended=lambda: self.setEnabled(True))

    def _done(self, outcomes: list[Outcome]) -> None:
        self.clear()
        if len(outcomes) == 1:
            self._session.told.emit(f"Imported {outcomes[0].source} into {outcomes[0].asset}: {outcomes[0].summary}.")
        else:
            added = counted(sum(outcome.added for outcome in outcomes), "new reading")
            targets = listed(list(dict.fromkeys(outcome.asset for outcome in outcomes)), 6)
            self._session.told.emit(f"Imported {len(outcomes)} sheets into {targets}: {added}.")
        self.imported.emit(outcomes[0].asset)
