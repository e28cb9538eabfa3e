"""What this computer remembers between runs."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QLocale, QSettings

from engine.core.display import Display

RECENT_SITES = 8


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "GrainDesk", "GrainDesk")

    def get(self, key: str, default: Any = None) -> Any:
        return self._store.value(key, default)

    def set(self, key: str, value: object) -> None:
        self._store.setValue(key, value)

    @property
    def recent_sites(self) -> list[Path]:
        return [Path(line) for line in self.get("recent", "").splitlines()]

    def add_recent_site(self, path: Path) -> None:
        paths = dict.fromkeys([path.resolve(), *self.recent_sites])
        self.set("recent", "\n".join(map(str, list(paths)[:RECENT_SITES])))

    def display(self, zone: str) -> Display:
        return Display(zone, self.get("units") == "us", "," if QLocale().decimalPoint() == "," else ".")

    @property
    def day_first(self) -> bool:
        return not QLocale().dateFormat(QLocale.FormatType.ShortFormat).upper().startswith("M")
