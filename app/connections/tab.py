"""The Connections tab: each device's health, its live values, and its traffic."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton, QTableView, QTabWidget

from app import dialogs
from app.actions import Actions
from app.live import Live
from app.session import Session
from app.tab import Tab
from engine.core.figures import LEVEL_COLOURS, Notice
from engine.core.readings import Quality
from engine.core.wording import counted
from engine.demo.simulator import FAULTS, SPEEDS
from engine.live import views
from engine.live.devices import Device
from engine.live.status import DeviceStatus, Latest
from engine.site.devices import delete_device
from widgets.notices import NoticeList
from widgets.parts import STRETCH, button, chooser, column, empty_state, holding, row, splitter
from widgets.tables import TableView
from widgets.trend import TrendView


class ConnectionsTab(Tab):
    def __init__(self, session: Session, live: Live, actions: Actions) -> None:
        super().__init__(session)
        self._live = live
        self.connect_button = button("Connect", lambda: live.set_connected(not live.connected), primary=True)
        self.on_open = QCheckBox("Connect when this site opens on this computer")
        self.on_open.clicked.connect(live.set_connects_on_open)
        self.speed = chooser(SPEEDS.items(), self._set_speed)
        faults, self.faults = QPushButton("Faults"), QMenu(self)
        faults.setMenu(self.faults)
        for fault in FAULTS:
            self.faults.addAction(fault).setCheckable(True)
        self.faults.triggered.connect(self._set_fault)
        self._demo = holding(row("Demo speed", self.speed, faults))
        self.notices, self.devices = NoticeList(lead=True), TableView()
        self.devices.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.values, self.trend, self.traffic, self.events = (
            TableView(),
            TrendView(spans=False),
            TableView(),
            TableView(),
        )
        self.pages = QTabWidget()
        self.pages.addTab(splitter("live values", self.values, self.trend, (48, 52)), "Live values")
        self.pages.addTab(self.traffic, "Traffic")
        self.pages.addTab(self.events, "Events")
        self._hold = QCheckBox("Hold the traffic still")
        self.pages.setCornerWidget(self._hold)
        self.edit_button = button("Edit…", lambda: actions.edit_device(self._device))
        self.remove_button = button("Remove…", self._remove)
        tools = row(
            self.connect_button,
            self.on_open,
            self._demo,
            STRETCH,
            button("Add a device…", actions.add_device),
            self.edit_button,
            self.remove_button,
        )
        body = splitter("connections", self.devices, self.pages, (36, 64), vertical=True)
        self.add_button = button("Add a device…", actions.add_device, primary=True)
        text = "Modbus TCP or RTU, or a serial sensor that prints lines. GrainDesk only reads."
        self.addWidget(
            empty_state("No devices yet", text, self.add_button, button("Open the demo plant", actions.open_demo))
        )
        self.addWidget(holding(column(tools, self.notices, body, margin=10, grow=body)))
        self.devices.doubleClicked.connect(self.edit_button.click)
        for signal in (self.devices.picked, self.values.picked, self.pages.currentChanged):
            signal.connect(self._show_device)
        live.ticked.connect(self.refresh)

    @property
    def _device(self) -> Device:
        devices = self.session.devices
        return devices[min(next(iter(self.devices.picked_rows()), 0), len(devices) - 1)]

    def reload(self) -> None:
        live, plant, session = self._live, self._live.plant, self.session
        self.setCurrentIndex(1 if session.devices else 0)
        if not session.devices or not plant:
            return
        self.connect_button.setText("Disconnect" if live.connected else "Connect")
        self.connect_button.setEnabled(not plant.recorded_elsewhere)
        self.on_open.setVisible(not session.simulated)
        self.on_open.setChecked(live.connects_on_open)
        self._demo.setVisible(plant.simulator is not None)
        if simulator := plant.simulator:
            self.speed.setCurrentIndex(self.speed.findData(int(simulator.speed)))
            for action in self.faults.actions():
                action.setChecked(action.text() in simulator.faults)
        statuses = {status.device.id: status for status in plant.statuses}
        self.notices.show_notices([self._headline(list(statuses.values()))])
        table = views.device_table(
            session.devices, statuses, "Read by another program" if plant.recorded_elsewhere else "Not connected"
        )
        troubled = [
            device.id in statuses and bool(statuses[device.id].fault or statuses[device.id].refusal)
            for device in session.devices
        ]
        self.devices.show_table(
            table, session.display, tint=lambda line, _: LEVEL_COLOURS["warning"] if troubled[line] else None
        )
        if not self.devices.picked_rows():
            self.devices.pick([0])
        self._show_device()

    def _headline(self, statuses: list[DeviceStatus]) -> Notice:
        live = self._live
        if live.problem:
            return Notice("alarm", live.problem)
        if live.plant and live.plant.recorded_elsewhere:
            return Notice(
                "note",
                "Another program is recording this site. Its readings show on the other tabs as they are stored.",
            )
        if not live.connected:
            return Notice("warning", "Not connected: nothing is being read, stored or watched.")
        if failing := [status for status in statuses if status.fault]:
            others = f" and {len(failing) - 1} more" * (len(failing) > 1)
            return Notice("warning", f"{failing[0].device.name}{others}: {failing[0].fault}")
        if not statuses or not all(status.has_answered for status in statuses):
            return Notice("note", "Connecting…")
        bad = sum(int((status.latest().qualities != Quality.GOOD).sum()) for status in statuses)
        tags = counted(sum(len(status.device.tags) for status in statuses), "tag")
        text = f"Reading and storing {tags} from {counted(len(statuses), 'device')}"
        return Notice("warning", f"{text}; {bad:,} without a valid reading.") if bad else Notice("note", f"{text}.")

    def _show_device(self) -> None:
        plant, display = self._live.plant, self.session.display
        if not self.session.devices or not plant:
            return
        device, page = self._device, self.pages.currentWidget()
        status = next(
            (one for one in plant.statuses if one.device.id == device.id and one.device.tags == device.tags), None
        )
        self._hold.setVisible(page is self.traffic)
        if page is self.events:
            self.events.show_table(views.event_table(status, display), display)
        elif page is self.traffic:
            link = plant.recorder.link_to(status.device.endpoint) if status and plant.recorder else None
            if not self._hold.isChecked():
                self.traffic.show_table(
                    views.traffic_table(link.traffic.newest_first() if link else [], display), display
                )
        else:
            latest = status.latest() if status else None
            self.values.show_table(
                views.value_table(device, latest, self.session.assets, display), display, tint=partial(_doubt, latest)
            )
            shown = [line for line in self.values.picked_rows() if line < len(device.tags)] or [0]
            self.trend.show_chart(
                views.live_chart(status, shown, display) if status and status.has_answered else None, display
            )

    def _set_speed(self) -> None:
        if self._live.plant and (simulator := self._live.plant.simulator):
            simulator.set_speed(self.speed.currentData())

    def _set_fault(self, action: QAction) -> None:
        if self._live.plant and (simulator := self._live.plant.simulator):
            simulator.set_fault(action.text(), action.isChecked())

    def _remove(self) -> None:
        device = self._device
        if dialogs.choose(
            self, "Remove device", f"Remove {device.name} and its tags? Its channels and readings stay.", "Remove"
        ):
            self.session.change("Removing the device", lambda site, _: delete_device(site, device.id, device.name))


def _doubt(latest: Latest | None, line: int, _column: int) -> str | None:
    return LEVEL_COLOURS["warning"] if latest and latest.qualities[line] != Quality.GOOD else None
