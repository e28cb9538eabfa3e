"""An asset's alarm rules as an editable table."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.core.channels import OTHER, ROLES
from engine.core.clock import DAY, MINUTE, parse_span, span_text
from engine.core.display import Display
from engine.core.errors import UserError
from engine.core.figures import Cell, Column, Table
from engine.core.rules import HIGH, KINDS, RISE, STALE, Rule, difference_unit
from engine.site.assets import Asset
from widgets.parts import STRETCH, button, column, label, row
from widgets.tables import Edit, TableView

ON, KIND, WATCHES, LIMIT, DEADBAND, UNIT, DELAY, SPAN = range(8)
COLUMNS = [
    *map(Column, ("On", "Alarm", "Watches")),
    Column("Limit", decimals=1),
    Column("Deadband", decimals=1),
    *map(Column, ("Unit", "Delay", "Over")),
]
EVERYTHING, USUAL = "Every channel", "3 intervals"
LONGEST = 366 * DAY
HINT = (
    "An alarm is raised once its limit has been passed for the delay, and ends a deadband back inside it. "
    "Times are written like 30s, 10min, 2h or 7d."
)


class RuleTable(QWidget):
    changed = Signal(object)
    refused = Signal(str)

    def __init__(self, display: Display) -> None:
        super().__init__()
        self._display, self._asset = display, Asset("", "silo")
        self.grid = TableView(whole_rows=False)
        self.grid.edited.connect(self._edit)
        self.grid.refused.connect(self.refused)
        self.add_button = button("Add alarm", self._add)
        self.setLayout(
            column(
                self.grid,
                row(self.add_button, button("Remove", self._remove), STRETCH),
                label(HINT, "faint", wrap=True),
            )
        )

    def show_asset(self, asset: Asset) -> None:
        self._asset = asset
        editable = {ON: ["yes", "no"], KIND: list(KINDS.values()), WATCHES: list(self._targets())}
        editable |= {cell: [] for cell in (LIMIT, DEADBAND, DELAY, SPAN)}
        self.grid.show_table(Table("", COLUMNS, list(map(self._cells, asset.rules))), self._display, editable)
        self.grid.setColumnWidth(WATCHES, 230)

    def _targets(self) -> dict[str, tuple[str, int | None]]:
        """What can be watched: all channels of a role, or one that has been saved."""
        roles = [*(rule.role for rule in self._asset.rules), *(channel.role for channel in self._asset.channels)]
        found: dict[str, tuple[str, int | None]] = {EVERYTHING: ("", None)}
        found |= {ROLES[role].label: (role, None) for role in roles if role not in ("", OTHER)}
        return found | {f"Only {channel.name}": ("", channel.id) for channel in self._asset.channels if channel.id}

    def _units(self, rule: Rule) -> tuple[str, str]:
        """Of the limit and of the deadband."""
        unit = (
            ROLES[rule.role].unit if rule.role else next((c.unit for c in self._asset.channels if rule.watches(c)), "")
        )
        return difference_unit(unit) if rule.kind == RISE else unit, difference_unit(unit)

    def _cells(self, rule: Rule) -> list[Cell]:
        display, (unit, apart) = self._display, self._units(rule)
        watches = next(
            (text for text, target in self._targets().items() if target == (rule.role, rule.channel_id)),
            "A deleted channel",
        )
        limits: list[Cell] = [
            display.value(float(rule.limit), unit),
            display.value(float(rule.deadband), apart),
            display.unit(unit),
        ]
        span = span_text(rule.span) if rule.span else USUAL * (rule.kind == STALE)
        delay = "" if rule.kind == STALE else span_text(rule.delay)
        return [
            "yes" if rule.enabled else "no",
            KINDS[rule.kind],
            watches,
            *(limits if rule.has_limit else [None] * 3),
            delay,
            span,
        ]

    def _edit(self, edits: list[Edit]) -> None:
        rules = list(self._asset.rules)
        try:
            for line, cell, text in (edit for edit in edits if edit[0] < len(rules)):
                rules[line] = self._edited(rules[line], cell, text)
        except UserError as problem:
            self.refused.emit(str(problem))
        else:
            self.changed.emit(tuple(rules))

    def _edited(self, rule: Rule, cell: int, text: str) -> Rule:
        if cell == ON:
            return replace(rule, enabled=text.lower() != "no")
        if cell in (KIND, WATCHES):
            kind = next((kind for kind, name in KINDS.items() if name == text), rule.kind)
            role, channel_id = self._targets().get(text, (rule.role, rule.channel_id))
            span = rule.span if kind == rule.kind else 7 * DAY * (kind == RISE)
            rule = replace(rule, kind=kind, role=role, channel_id=channel_id, span=span)
            if rule.has_limit and not role and not channel_id:
                raise UserError("A limit needs one kind of reading. Choose a role or a channel under Watches first.")
            return rule
        if cell in (DELAY, SPAN):
            seconds = 0 if text in ("", "0", "0s", USUAL) else parse_span(text)
            if seconds > LONGEST or (
                cell == SPAN and (rule.kind not in (RISE, STALE) or (rule.kind == RISE and seconds < MINUTE))
            ):
                raise UserError(
                    "'Over' is for a rate of rise (1min to 366d) and for no readings; a delay is at most 366d."
                )
            return replace(rule, delay=seconds) if cell == DELAY else replace(rule, span=seconds)
        try:
            number = round(self._display.stored(float(text.replace(",", ".")), self._units(rule)[cell == DEADBAND]), 4)
        except ValueError:
            raise UserError(f"'{text}' is not a number.") from None
        if not abs(number) < 1e12 or (number < 0 and (cell == DEADBAND or rule.kind == RISE)):
            raise UserError(f"'{text}' cannot be used: a deadband and a rise are at least 0.")
        return replace(rule, limit=number) if cell == LIMIT else replace(rule, deadband=number)

    def _add(self) -> None:
        """It starts switched off, since its limit is not set yet."""
        taken = {rule.key for rule in self._asset.rules}
        offers = (
            Rule(HIGH, role, channel_id=channel_id, enabled=False)
            for role, channel_id in list(self._targets().values())[1:]
        )
        if new := next((rule for rule in offers if rule.key not in taken), None):
            self.changed.emit((*self._asset.rules, new))
        else:
            self.refused.emit("There is nothing more to watch. Add channels and save them first.")

    def _remove(self) -> None:
        picked = self.grid.picked_rows()
        kept = tuple(rule for line, rule in enumerate(self._asset.rules) if line not in picked)
        self.changed.emit(kept) if picked and kept else self.refused.emit(
            "Select some alarms to remove, or switch them off under On."
        )
