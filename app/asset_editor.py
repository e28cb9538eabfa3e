"""Editing assets and their channels. Nothing is stored until Save, and then all of it is."""

from dataclasses import replace
from itertools import count
from typing import Any

from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTabWidget, QWidget

from app import channel_cells, dialogs
from app.rule_table import RuleTable
from app.session import Session
from engine.core.channels import ASSET_KINDS, GRAIN, LONGEST_NAME, Channel
from engine.core.errors import UserError
from engine.core.figures import Table
from engine.core.rules import Rule, usual_rules
from engine.core.wording import counted, listed
from engine.site import assets
from engine.site.assets import Asset
from widgets.notices import MessageBar
from widgets.parts import STRETCH, button, chooser, column, configured, holding, label, row
from widgets.tables import Edit, TableView

HINT = (
    "Double-click a cell to change it. With several cells selected, an entry fills them all. Ctrl+V pastes from Excel."
)


class AssetEditor(QDialog):
    def __init__(self, window: QWidget, session: Session) -> None:
        site = session.site
        super().__init__(window)
        self._session, self._display = session, session.display
        self._assets, self._deleted = list(session.assets), list[Asset]()
        self.setWindowTitle(f"Assets and channels of {site.name}")
        self.resize(1100, 580)
        self.list = configured(QListWidget(), maximumWidth=230)
        self.name = QLineEdit(maxLength=LONGEST_NAME)
        self.kind = chooser(((text, kind) for kind, text in ASSET_KINDS.items()), self._take_details)
        self.rules, self.pages = RuleTable(self._display), QTabWidget()
        self.channels, self.messages = TableView(whole_rows=False), MessageBar()
        self.add_channel_button = button("Add channel", self._add_channel)
        buttons = row(self.add_channel_button, button("Delete channels…", self._delete_channels), STRETCH)
        self.pages.addTab(holding(column(self.channels, buttons, label(HINT, "faint", wrap=True))), "Channels")
        self.pages.addTab(self.rules, "Alarms")
        self._details = holding(column(row("Name", self.name, "Kind", self.kind), self.pages))
        self.add_button, self.delete_button = (
            button("Add asset", self._add_asset),
            button("Delete…", self._delete_asset),
        )
        self.save_button = button("Save", self._save, primary=True)
        body = row(column(self.list, row(self.add_button, self.delete_button)), self._details)
        body.setStretchFactor(self._details, 1)
        self.setLayout(
            column(body, self.messages, row(STRETCH, self.save_button, button("Cancel", self.reject)), margin=12)
        )
        self.list.currentRowChanged.connect(self._show)
        self.rules.changed.connect(self._take_rules)
        self.rules.refused.connect(self.messages.warn)
        self.name.textEdited.connect(self._take_details)
        self.channels.edited.connect(self._edit_channels)
        self.channels.refused.connect(self.messages.warn)
        self.list.addItems([asset.name for asset in self._assets])
        if self._assets:
            self.list.setCurrentRow(next((i for i, one in enumerate(self._assets) if one.id == session.shown_asset), 0))
        else:
            self._add_asset()

    @property
    def _current(self) -> Asset:
        return self._assets[self.list.currentRow()]

    def reject(self) -> None:
        untouched = self._assets == self._session.assets or (
            not self._session.assets and not any(a.channels for a in self._assets)
        )
        if untouched or dialogs.choose(self, "Assets and channels", "Discard your changes?", "Discard"):
            super().reject()

    def _take_rules(self, rules: tuple[Rule, ...]) -> None:
        self.messages.dismiss()
        self._keep(rules=rules)
        self._show()

    def _keep(self, **changes: Any) -> None:
        self._assets[self.list.currentRow()] = replace(self._current, **changes)

    def _show(self) -> None:
        present = 0 <= self.list.currentRow() < len(self._assets)
        self._details.setEnabled(present)
        self.delete_button.setEnabled(present)
        asset, display = self._current if present else Asset("", "silo"), self._display
        self.name.setText(asset.name)
        self.kind.setCurrentIndex(self.kind.findData(asset.kind))
        self.rules.show_asset(asset)
        rows = [channel_cells.cells(channel, display) for channel in asset.channels]
        self.channels.show_table(
            Table("", channel_cells.columns(display, "Stored in"), rows), display, channel_cells.options()
        )
        self.channels.setColumnWidth(channel_cells.NAME, 210)

    def _take_details(self) -> None:
        old, kind = self._current, self.kind.currentData()
        rules = usual_rules(kind) if old.rules == usual_rules(old.kind) else old.rules
        self._keep(name=self.name.text(), kind=kind, rules=rules)
        self.list.currentItem().setText(self.name.text())
        self.rules.show_asset(self._current)

    def _add_asset(self) -> None:
        name = next(name for number in count(1) if not assets.named(self._assets, name := f"Silo {number}"))
        self._assets.append(Asset(name, "silo", usual_rules("silo")))
        self.list.addItem(name)
        self.list.setCurrentRow(len(self._assets) - 1)

    def _delete_asset(self) -> None:
        asset = self._current
        if not asset.id or dialogs.choose(
            self, "Delete asset", f"Delete {asset.name}, with all its readings and models?", "Delete"
        ):
            self._deleted += [asset] if asset.id else []
            index = self.list.currentRow()
            self.list.setCurrentRow(-1)
            del self._assets[index]
            self.list.takeItem(index)
            self.list.setCurrentRow(0)
            self._show()

    def _new_channel(self, channels: list[Channel]) -> Channel:
        taken = {channel.name for channel in channels}
        name = next(name for number in count(len(channels) + 1) if (name := f"Sensor {number}") not in taken)
        return Channel(name, GRAIN, "°C") if self._current.kind == "silo" else Channel(name)

    def _add_channel(self) -> None:
        self._edit_channels([(len(self._current.channels), channel_cells.NAME, "")])
        self.channels.scrollToBottom()

    def _delete_channels(self) -> None:
        channels, rows = self._current.channels, set(self.channels.picked_rows())
        stored = [channels[row].name for row in sorted(rows) if channels[row].id]
        question = f"Delete {counted(len(stored), 'channel')} ({listed(stored)}) with all readings?"
        if not rows:
            self.messages.warn("Select the channels to delete first.")
        elif not stored or dialogs.choose(self, "Delete channels", question, "Delete"):
            self._keep(channels=tuple(channel for row, channel in enumerate(channels) if row not in rows))
            self._show()

    def _edit_channels(self, edits: list[Edit]) -> None:
        channels = list(self._current.channels)
        try:
            for line, at, text in edits:
                while line >= len(channels):
                    channels.append(self._new_channel(channels))
                old = channels[line]
                # A channel with no readings yet takes its new role's unit.
                channels[line] = channel_cells.edited(
                    replace(old, unit="") if at == channel_cells.ROLE and not old.id else old, at, text, self._display
                )
        except UserError as problem:
            self.messages.warn(str(problem))
            return
        self.messages.dismiss()
        self._keep(channels=tuple(channels))
        self._show()

    def _save(self) -> None:
        edited, deleted = list(self._assets), list(self._deleted)
        self.setEnabled(False)
        self._session.change(
            "Saving assets",
            lambda site, _: assets.save_assets(site, edited, deleted),
            lambda _: self.accept(),
            lambda problem: self.messages.warn(str(problem)),
            lambda: self.setEnabled(True),
        )
