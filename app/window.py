"""The main window: menus, tabs, messages, and files dropped on it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QMessageBox, QTabWidget, QWidget

from app import dialogs
from app.actions import Actions
from app.alarm_bell import AlarmBell
from app.connections.tab import ConnectionsTab
from app.live import Live
from app.logbooks.preview import Preview
from app.logbooks.tab import LogbooksTab
from app.models import ModelsTab
from app.overview import OverviewTab
from app.session import Session
from app.silos import SilosTab
from app.status import StatusBar
from app.tab import Tab, TabSlot
from app.training import Training
from engine import VERSION
from engine.core.channels import GRAIN
from engine.site import assets, folders
from engine.site.assets import Asset
from resources import ICONS
from widgets.notices import MessageBar
from widgets.parts import button, column, empty_state, holding, label, row
from widgets.theme import apply_theme

THEMES = {"system": "Colours like &Windows", "light": "&Light", "dark": "&Dark"}
UNITS = {"metric": "&Metric units", "us": "&US units"}
ABOUT = (
    f"GrainDesk {VERSION}\n\nLogbooks, forecasts and reports for grain plant engineers.\n\n"
    "A forecast is advice with a stated error. It replaces no inspection and no safety system."
)


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.session = session = Session(self)
        self._apply_theme()
        self.live, self.training = Live(session), Training(session)
        self.commands = Actions(self, self.live)
        self.messages, self.tabs = MessageBar(), QTabWidget()
        builders: dict[str, Callable[[], Tab]] = {
            "Overview": lambda: OverviewTab(session, self.live, self.commands, self._show_asset),
            "Connections": lambda: ConnectionsTab(session, self.live, self.commands),
            "Silos": lambda: SilosTab(session, self.training, self.live, self.commands),
            "Logbooks": self._build_logbooks,
            "Models": lambda: ModelsTab(session, self.training, self.commands),
        }
        self._slots = {name: TabSlot(session, build, self._without_site()) for name, build in builders.items()}
        self._has_logbooks = False
        for name, slot in self._slots.items():
            self.tabs.addTab(slot, name)
        self.bell = AlarmBell(self.live, partial(self.show_tab, "Overview"))
        self.simulated_label = label("SIMULATED PLANT: none of these readings is real", "strong")
        self.simulated_label.hide()
        corner = row(self.simulated_label, self.bell)
        corner.setContentsMargins(0, 0, 10, 2)
        self.tabs.setCornerWidget(holding(corner))
        layout = column(self.messages, self.tabs, grow=self.tabs)
        layout.setSpacing(0)
        self.setCentralWidget(holding(layout))
        self.setStatusBar(StatusBar(session))
        self.setWindowTitle("GrainDesk")
        self.setWindowIcon(QIcon(str(ICONS / "graindesk.svg")))
        self.setAcceptDrops(True)
        self._add_menus()
        self._restore_layout()
        session.told.connect(self.messages.dismiss)
        session.warned.connect(self.messages.warn)
        session.opened.connect(self._opened)
        session.may_leave = self._may_leave_site
        self.training.changed.connect(lambda: self.messages.dismiss() if self.training.asset else None)
        self.commands.logbooks_chosen.connect(self.take_files)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    @property
    def overview(self) -> OverviewTab:
        return cast(OverviewTab, self._slots["Overview"].tab)

    @property
    def connections(self) -> ConnectionsTab:
        return cast(ConnectionsTab, self._slots["Connections"].tab)

    @property
    def silos(self) -> SilosTab:
        return cast(SilosTab, self._slots["Silos"].tab)

    @property
    def logbooks(self) -> LogbooksTab:
        return cast(LogbooksTab, self._slots["Logbooks"].tab)

    @property
    def models(self) -> ModelsTab:
        return cast(ModelsTab, self._slots["Models"].tab)

    def show_tab(self, name: str) -> None:
        self.tabs.setCurrentWidget(self._slots[name])

    def start(self, paths: Sequence[Path] = ()) -> None:
        """Open the site among `paths`, or the last one, and preview the logbooks among them."""
        sites, logbooks = _sorted_out(paths)
        self.session.resume(next(iter(sites), None), lambda: self.take_files(logbooks))

    def take_files(self, paths: Sequence[Path]) -> None:
        sites, logbooks = _sorted_out(paths)
        if sites:
            self.start(paths)
        elif logbooks and not self.session.is_open:
            self.messages.warn("No site is open to import into. Open a site, or make a new one.")
        elif logbooks:
            self._preview(lambda preview: preview.add_files(logbooks))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.take_files([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        unfinished = [
            f"{task.progress.text} will be stopped."
            for task in self.session.tasks.running
            if task.key in ("", "training")
        ]
        unfinished += ["The logbook in the preview has not been imported."] * (
            self._has_logbooks and self.logbooks.preview.active
        )
        unfinished += ["Recording and alarms will stop."] * (self.live.connected and not self.session.simulated)
        if unfinished and not dialogs.choose(self, "Exit", " ".join(unfinished), "Exit anyway"):
            event.ignore()
            return
        self.session.preferences.set("layout/window", self.saveGeometry())
        self.session.tasks.drop()
        self.live.close()
        self.session.close()

    def _may_leave_site(self) -> bool:
        recording = self.live.connected and not self.session.simulated
        return not recording or bool(
            dialogs.choose(self, "Leave site", "Recording and alarms for this site will stop.", "Leave it")
        )

    def _build_logbooks(self) -> Tab:
        tab = LogbooksTab(self.session, self.commands)
        tab.preview.imported.connect(self._imported)
        self._has_logbooks = True
        return tab

    def _without_site(self) -> QWidget:
        """Blank while the first site is being opened, and the ways forward if that fails."""
        do = self.commands
        ways = (
            button("Open site…", do.open_site, primary=True),
            button("Restore from backup…", do.restore),
            button("New site…", do.new_site),
        )
        offer = empty_state(
            "No site is open", "A site is one file that holds a plant's assets, readings and models.", *ways
        )
        offer.hide()
        self.session.warned.connect(offer.show)
        return holding(column(offer))

    def _restore_layout(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(QSize(1340, 690)))
        if geometry := self.session.preferences.get("layout/window"):
            self.restoreGeometry(geometry)

    def _add_menus(self) -> None:
        do, key = self.commands, QKeySequence.StandardKey
        file, site, view, help_menu = (self.menuBar().addMenu(name) for name in ("&File", "&Site", "&View", "&Help"))
        _add(file, "&New site…", do.new_site, key.New)
        _add(file, "&Open site…", do.open_site, key.Open)
        self.recent = file.addMenu("&Recent sites")
        self.recent.aboutToShow.connect(self._list_recent)
        _add(file, "Open the &demo plant", do.open_demo)
        _add(file, "Save a &copy…", do.save_copy, "Ctrl+Shift+S")
        _add(file, "Restore from &backup…", do.restore)
        file.addSeparator()
        _add(file, "&Import logbooks…", do.import_logbooks, "Ctrl+I")
        _add(file, "Import from the cli&pboard", self._paste_logbook, "Ctrl+Shift+V")
        _add(file, "Save a blank &logbook…", do.save_template)
        _add(file, "&Export report…", do.export_report, "Ctrl+E")
        file.addSeparator()
        _add(file, "E&xit", self.close, "Ctrl+Q")
        _add(site, "&Assets and channels…", do.edit_assets, "Ctrl+K")
        _add(site, "Alarm &limits…", do.edit_limits)
        _add(site, "Add a &device…", do.add_device)
        _add(site, "&Type readings…", do.type_readings, "Ctrl+T")
        _add(site, "Time &zone…", do.set_zone)
        _add(site, "A&udit trail…", do.show_audit_trail)
        for number, name in enumerate(self._slots, 1):
            _add(view, name, partial(self.show_tab, name), f"Ctrl+{number}")
        self._add_choice(view, "units", UNITS, self.session.redisplay)
        self._add_choice(view, "theme", THEMES, self._apply_theme)
        _add(help_menu, "&About GrainDesk", lambda: QMessageBox.about(self, "About GrainDesk", ABOUT))

    def _add_choice(self, menu: QMenu, name: str, options: dict[str, str], changed: Callable[[], object]) -> None:
        preferences, group = self.session.preferences, QActionGroup(menu)

        def choose(value: str) -> None:
            preferences.set(name, value)
            changed()

        menu.addSeparator()
        for value, text in options.items():
            action = group.addAction(_add(menu, text, partial(choose, value)))
            action.setCheckable(True)
            action.setChecked(preferences.get(name, next(iter(options))) == value)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self.session.preferences.recent_sites:
            _add(self.recent, str(path).replace("&", "&&"), partial(self.session.open, path))

    def _apply_theme(self) -> None:
        theme = self.session.preferences.get("theme", "system")
        system_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        apply_theme(cast(QApplication, QApplication.instance()), theme == "dark" or (theme == "system" and system_dark))

    def _paste_logbook(self) -> None:
        self._preview(lambda preview: preview.add_pasted(QApplication.clipboard().text()))

    def _preview(self, fill: Callable[[Preview], object]) -> None:
        def show() -> None:
            self.messages.dismiss()
            fill(self.logbooks.preview)
            self.show_tab("Logbooks")

        self.session.in_own_site(show)

    def _opened(self) -> None:
        self.messages.dismiss()
        self.simulated_label.setVisible(self.session.simulated)
        self.setWindowTitle(f"{self.session.site.name} – GrainDesk")

    def _imported(self, asset_name: str) -> None:
        if asset := assets.named(self.session.assets, asset_name):
            self._show_asset(asset)

    def _show_asset(self, asset: Asset) -> None:
        self.session.show_asset(asset.id)
        has_grain = asset.kind == "silo" and any(channel.role == GRAIN for channel in asset.channels)
        self.show_tab("Silos" if has_grain else "Logbooks")


def _add(menu: QMenu, text: str, action: Callable[[], object], keys: QKeySequence.StandardKey | str = "") -> QAction:
    added = menu.addAction(text)
    added.setShortcut(QKeySequence(keys))
    added.triggered.connect(lambda: action())
    return added


def _sorted_out(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Sites, and other files."""
    sites = [path for path in paths if path.suffix.lower() == folders.SUFFIX]
    return sites, [path for path in paths if path not in sites]
