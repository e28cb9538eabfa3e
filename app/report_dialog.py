"""Choosing what a report covers."""

from datetime import date
from typing import cast

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QDateEdit, QDialog, QFormLayout, QWidget

from app import dialogs
from app.session import Session
from engine.plant.reporting import Scope, export_report
from engine.report.model import PDF, WORKBOOK
from widgets.parts import STRETCH, button, chooser, column, configured, row

ALL, CHOSEN = 0, -1
PERIODS = [
    ("All readings", ALL),
    ("Last 7 days", 7),
    ("Last 30 days", 30),
    ("Last 365 days", 365),
    ("These days", CHOSEN),
]
FILES = {PDF: "PDF (*.pdf)", WORKBOOK: "Workbooks (*.xlsx)"}


class ReportDialog(QDialog):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.setWindowTitle("Export report")
        self.asset = chooser([("The whole site", ""), *((asset.name, asset.name) for asset in session.assets)])
        self.period = chooser(PERIODS, self._show_days)
        self.days = [
            configured(QDateEdit(QDate.currentDate()), calendarPopup=True, displayFormat="yyyy-MM-dd") for _ in range(2)
        ]
        self._form = form = QFormLayout()
        form.addRow("Of", self.asset)
        form.addRow("Period", self.period)
        form.addRow("From", row(self.days[0], "to", self.days[1], STRETCH))
        self.pdf_button = button("Save PDF…", lambda: self._save(PDF), primary=True)
        self.workbook_button = button("Save workbook…", lambda: self._save(WORKBOOK))
        self.setLayout(
            column(form, row(STRETCH, self.pdf_button, self.workbook_button, button("Cancel", self.reject)), margin=14)
        )
        self._show_days()

    def _show_days(self) -> None:
        days = self.period.currentData()
        if days > 0:
            self.days[0].setDate(QDate.currentDate().addDays(1 - days))
            self.days[1].setDate(QDate.currentDate())
        for field in self.days:
            field.setEnabled(days == CHOSEN)
        self._form.setRowVisible(2, days != ALL)

    def _save(self, suffix: str) -> None:
        session, name = self._session, self.asset.currentData()
        days = [] if self.period.currentData() == ALL else [cast(date, field.date().toPython()) for field in self.days]
        scope, site, display, run = (
            Scope([name] if name else [], *days),
            session.site,
            session.display,
            session.trainer.run,
        )
        self.accept()
        dialogs.save_file(
            self._window,
            session,
            "Export report",
            f"{name or site.name} {date.today()}{suffix}",
            FILES[suffix],
            lambda path, job: export_report(site, scope, display, path, run, job),
        )
