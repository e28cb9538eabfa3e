"""The Logbooks tab: what has been stored, each import with its undo, and the preview of a new one."""

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QTableView

from app import dialogs
from app.actions import Actions
from app.logbooks.preview import Preview
from app.session import Session
from app.tab import Tab
from engine.core.display import Display
from engine.core.figures import Cell, Column, Table
from engine.core.readings import Readings
from engine.core.wording import counted
from engine.jobs import Job
from engine.plant import channel_views
from engine.site import batches, scans
from engine.site.assets import Asset
from engine.site.batches import Batch
from engine.site.database import Site
from widgets.parts import STRETCH, button, column, empty_state, holding, label, row, splitter
from widgets.tables import TableView
from widgets.trend import TrendView

IMPORT_COLUMNS = [
    *map(Column, ("Imported", "By", "Source", "Asset", "From", "To")),
    Column("Added", decimals=0),
    Column("Replaced", decimals=0),
]


def _load(site: Site, asset: Asset, display: Display, job: Job) -> tuple[Readings, Table] | None:
    readings = scans.read_newest(site, asset, job)
    return (readings, channel_views.channel_table(readings, display)) if readings.values.size else None


class LogbooksTab(Tab):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session)
        self._readings: Readings | None = None
        self._batches: list[Batch] = []
        self.preview = Preview(session)
        self.asset = self.asset_chooser()
        self.headline = label(style="heading", wrap=True)
        self.channels, self.imports, self.trend = TableView(sortable=True), TableView(), TrendView()
        self.imports.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.undo_button = button("Undo this import…", self._undo)
        tools = row(
            "Asset",
            self.asset,
            STRETCH,
            button("Assets and channels…", actions.edit_assets),
            button("Save a blank logbook…", actions.save_template),
            button("Type readings…", actions.type_readings),
            button("Import logbooks…", actions.import_logbooks, primary=True),
        )
        history = holding(column(row(label("Imports", "strong"), STRETCH, self.undo_button), self.imports))
        body = splitter(
            "logbooks",
            splitter("logbook channels", self.channels, self.trend, (54, 46)),
            history,
            (62, 38),
            vertical=True,
        )
        self._stored = holding(column(tools, self.headline, body, margin=10, grow=body))
        self._empty = empty_state(
            "Drop logbooks here",
            "Several files or sheets can come at once, and a file that overlaps an earlier one adds only what is new.",
            button("Import logbooks…", actions.import_logbooks, primary=True),
            button("Save a blank logbook…", actions.save_template),
            button("Assets and channels…", actions.edit_assets),
        )
        for page in (self._empty, self._stored, self.preview):
            self.addWidget(page)
        self.channels.picked.connect(self._show_trend)
        self.imports.picked.connect(lambda: self.undo_button.setEnabled(bool(self.imports.picked_rows())))
        self.preview.changed.connect(self._show_page)

    def reload(self) -> None:
        site = self.session.site
        self.offer(self.asset, self.session.assets)
        self._show_page()
        self._load()
        self.undo_button.setEnabled(False)
        self.session.tasks.start(
            "Reading the imports", lambda _: batches.list_batches(site), self._show_imports, key="imports"
        )

    def hideEvent(self, event: QHideEvent) -> None:
        """Let go of the readings, which can be large and which the Silos tab loads for itself."""
        if not event.spontaneous():
            self.session.tasks.drop("channels")
            self._readings, self.stale = None, True

    def _show_page(self) -> None:
        self.setCurrentWidget(
            self.preview if self.preview.active else self._stored if self.session.assets else self._empty
        )

    def _load(self) -> None:
        if asset := self.session.asset(self.asset.currentData()):
            site, display = self.session.site, self.session.display
            self.session.tasks.start(
                f"Reading {asset.name}", lambda job: _load(site, asset, display, job), self._show, key="channels"
            )

    def _show(self, loaded: tuple[Readings, Table] | None) -> None:
        self._readings, table = loaded or (None, Table("", [], []))
        display, name = self.session.display, self.asset.currentText()
        self.channels.show_table(table, display)
        if readings := self._readings:
            period = f"{display.day(readings.times[0])} to {display.time(readings.times[-1])}"
            self.headline.setText(f"{name}: {counted(len(readings.channels), 'channel')}, read from {period}")
        else:
            self.headline.setText(f"{name} has no readings yet. Import a logbook, or type some.")
        self._show_trend(keep_view=False)

    def _show_trend(self, keep_view: bool = True) -> None:
        shown, display = self.channels.picked_rows() or [0], self.session.display
        chart = channel_views.channel_chart(self._readings, shown, display) if self._readings else None
        self.trend.show_chart(chart, display, keep_view)

    def _show_imports(self, found: list[Batch]) -> None:
        self._batches = found = [batch for batch in found if not batch.recorded]
        self.imports.show_table(Table("Imports", IMPORT_COLUMNS, list(map(self._row, found))), self.session.display)
        self.imports.pick([0] if found else [])
        self.undo_button.setEnabled(bool(found))

    def _row(self, batch: Batch) -> list[Cell]:
        moment, asset = self.session.display.moment, self.session.asset(batch.asset_id)
        period = moment(batch.first_time), moment(batch.last_time)
        return [
            moment(batch.time),
            batch.author,
            batch.source,
            asset.name if asset else "",
            *period,
            batch.added,
            batch.replaced,
        ]

    def _undo(self) -> None:
        batch = self._batches[self.imports.picked_rows()[0]]
        fed = [tag.channel_id for device in self.session.devices for tag in device.tags if tag.channel_id]
        asset = self.session.asset(batch.asset_id)
        question = (
            f"Remove the {counted(batch.added, 'reading')} that {batch.source} added to {asset.name if asset else ''}"
        )
        question += f", and bring back the {batch.replaced:,} that it replaced?" if batch.replaced else "?"
        if dialogs.choose(self, "Undo import", question, "Undo import"):
            self.session.change(
                "Undoing the import",
                lambda site, _: batches.undo_batch(site, batch, fed),
                lambda _: self.session.told.emit(f"Undid {batch.source}."),
            )
