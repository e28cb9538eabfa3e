"""What menus and buttons can ask for, wherever they are."""

from datetime import date
from pathlib import Path

from PySide6.QtCore import QObject, QTimeZone, Signal
from PySide6.QtWidgets import QInputDialog, QWidget

from app import dialogs
from app.asset_editor import AssetEditor
from app.audit_trail import AuditTrail
from app.connections.device_dialog import DeviceDialog
from app.live import Live
from app.logbooks.entry import EntryDialog
from app.report_dialog import ReportDialog
from engine.core.channels import ASSET_KINDS
from engine.core.clock import computer_zone
from engine.core.errors import UserError
from engine.demo.site import open_demo
from engine.live.devices import Device
from engine.logbook.files import EXTENSIONS
from engine.logbook.writing import usual_channels, write_template
from engine.site import backups, folders, settings
from engine.site.opening import create_site, restore_site

SITES = f"GrainDesk sites (*{folders.SUFFIX})"
LOGBOOKS = f"Logbooks ({' '.join('*' + extension for extension in EXTENSIONS)});;All files (*)"


class Actions(QObject):
    logbooks_chosen = Signal(object)

    def __init__(self, window: QWidget, live: Live) -> None:
        super().__init__(window)
        self._window, self._session, self._live = window, live.session, live

    def new_site(self) -> None:
        folder = folders.default_folder()
        if path := dialogs.ask_save(
            self._window, "New site", folders.unused_path(folder, "New site").name, SITES, folder
        ):
            self._session.switch_to(lambda _: create_site(path, computer_zone()))

    def open_site(self) -> None:
        for path in dialogs.ask_open(self._window, "Open site", f"{SITES};;All files (*)", self._site_path().parent):
            self._session.open(path)

    def save_copy(self) -> None:
        site = self._session.site
        name = f"{site.name} {date.today()}{folders.SUFFIX}"
        dialogs.save_file(
            self._window,
            self._session,
            "Save a copy",
            name,
            SITES,
            lambda path, job: backups.copy_site(site.path, path, job),
        )

    def restore(self) -> None:
        session, folder = self._session, backups.backup_folder(self._site_path())
        if not folder.exists():
            session.warned.emit(
                f"{folder.stem} has no backups beside it. Choose a copy that you saved, if there is one."
            )
        for path in dialogs.ask_open(
            self._window, "Restore from backup", SITES, folder if folder.exists() else folder.parent
        ):
            session.switch_to(
                lambda job, path=path: restore_site(path, job),  # type: ignore[misc]
                lambda: session.told.emit(f"Restored as {session.site.path}. The site it was taken of is unchanged."),
            )

    def import_logbooks(self) -> None:
        if paths := dialogs.ask_open(self._window, "Import logbooks", LOGBOOKS, several=True):
            self.logbooks_chosen.emit(paths)

    def type_readings(self) -> None:
        if not any(asset.channels for asset in self._session.assets):
            raise UserError("There are no channels to type readings for. Add them under Site > Assets and channels.")
        dialogs.show_dialog(EntryDialog(self._window, self._session))

    def save_template(self) -> None:
        session, display = self._session, self._session.display
        options = {asset.name: list(asset.channels) for asset in session.assets if asset.channels}
        options |= {f"A new {label.lower()}": usual_channels(kind) for kind, label in ASSET_KINDS.items()}
        name, chosen = QInputDialog.getItem(
            self._window, "Blank logbook", "Columns for:", list(options), editable=False
        )
        if chosen:
            file_name = f"{name.removeprefix('A new ')} logbook.xlsx"
            dialogs.save_file(
                self._window,
                session,
                "Blank logbook",
                file_name,
                "Workbooks (*.xlsx)",
                lambda path, _: write_template(options[name], display, path),
            )

    def export_report(self) -> None:
        if not self._session.assets:
            raise UserError("There is nothing to report on yet. Import a logbook first.")
        dialogs.show_dialog(ReportDialog(self._window, self._session))

    def edit_assets(self) -> None:
        dialogs.show_dialog(AssetEditor(self._window, self._session))

    def edit_limits(self) -> None:
        editor = AssetEditor(self._window, self._session)
        editor.pages.setCurrentWidget(editor.rules)
        dialogs.show_dialog(editor)

    def open_demo(self) -> None:
        self._session.switch_to(open_demo)

    def add_device(self) -> None:
        self._session.in_own_site(lambda: self.edit_device(Device(f"Device {len(self._session.devices) + 1}")))

    def edit_device(self, device: Device) -> None:
        dialogs.show_dialog(DeviceDialog(self._window, self._live, device))

    def set_zone(self) -> None:
        current = self._session.display.zone
        zones = sorted({current, *(bytes(zone.data()).decode() for zone in QTimeZone.availableTimeZoneIds())})
        text = (
            "The plant's time zone.\nStored readings keep their moment, so they will show at other clock times.\n"
            "If logbooks were imported in the wrong zone, undo those imports and import them again."
        )
        zone, chosen = QInputDialog.getItem(self._window, "Time zone", text, zones, zones.index(current))
        if chosen:
            self._session.change("Setting the time zone", lambda site, _: settings.set_plant_zone(site, zone.strip()))

    def show_audit_trail(self) -> None:
        dialogs.show_dialog(AuditTrail(self._window, self._session))

    def _site_path(self) -> Path:
        return self._session.wanted_path or folders.default_folder() / "none"
