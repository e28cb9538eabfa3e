"""The audit trail, with filters and export."""

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from app import dialogs
from app.session import Session
from engine.core import clock
from engine.core.figures import Table
from engine.core.wording import counted
from engine.report.workbook import write_table
from engine.site import audit
from widgets.notices import MessageBar
from widgets.parts import STRETCH, button, chooser, column, label, row
from widgets.tables import TableView

PERIODS = [("Any time", 0), ("Last day", 1), ("Last 7 days", 7), ("Last 30 days", 30), ("Last 365 days", 365)]


class AuditTrail(QDialog):
    def __init__(self, window: QWidget, session: Session) -> None:
        site = session.site
        super().__init__(window)
        self._session, self._site = session, site
        self.setWindowTitle("Audit trail")
        self.resize(1000, 540)
        self.search = QLineEdit(placeholderText="Find a name, an asset or a word", clearButtonEnabled=True)
        self.search.textChanged.connect(self._load)
        self.action = chooser([("Any action", ""), *((action, action) for action in audit.ACTIONS)], self._load)
        self.period = chooser(PERIODS, self._load)
        self.entries, self._count, messages = TableView(), label(style="faint"), MessageBar()
        session.told.connect(messages.tell)
        self.export_button = button("Export…", self._export)
        foot = row(self._count, STRETCH, self.export_button, button("Close", self.accept))
        self.setLayout(column(row(self.search, self.action, self.period), self.entries, messages, foot, margin=12))
        self.finished.connect(lambda: session.tasks.drop("audit"))
        self._load()

    def _load(self) -> None:
        days = self.period.currentData()
        filters = self.search.text().strip(), self.action.currentData(), clock.now() - days * clock.DAY if days else 0
        site, zone = self._site, self._session.display.zone
        self._session.tasks.start(
            "Reading the audit trail", lambda _: audit.trail(site, zone, *filters), self._show, key="audit"
        )

    def _show(self, table: Table) -> None:
        self.entries.show_table(table, self._session.display)
        self._count.setText(counted(len(table.rows), "change"))

    def _export(self) -> None:
        table, name = self.entries.table, f"{self._site.name} audit trail.xlsx"
        dialogs.save_file(
            self.parentWidget() or self,
            self._session,
            "Export",
            name,
            "Workbooks (*.xlsx)",
            lambda path, job: write_table(table, path, job),
        )
