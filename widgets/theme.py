"""The look: calm greys, light or dark, with colour kept for data and alarms."""

import sys
from typing import NamedTuple

from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from resources import FONTS


class Colours(NamedTuple):
    window: str
    panel: str
    stripe: str
    border: str
    text: str
    faint: str
    accent: str
    selection: str


LIGHT = Colours("#F1F3F5", "#FFFFFF", "#F7F8FA", "#CDD3D9", "#1F2933", "#5F6B76", "#1F5F8B", "#CFE2F1")
DARK = Colours("#22272C", "#181C20", "#1E2328", "#3E464E", "#E3E7EB", "#9AA5AF", "#2F7DB3", "#2B4A63")

_SHEET = """
QTabWidget::pane {{ border: 0; border-top: 1px solid {border}; }}
QTabBar::tab {{ padding: 6px 16px; border: 0; border-bottom: 3px solid transparent; color: {faint}; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QPushButton {{ padding: 5px 14px; border: 1px solid {border}; border-radius: 3px; background: {panel}; }}
QPushButton:hover, QPushButton:focus {{ border-color: {accent}; }}
QPushButton:pressed {{ background: {selection}; }}
QPushButton[primary=true] {{ background: {accent}; border-color: {accent}; color: white; font-weight: bold; }}
QPushButton[primary=true]:focus {{ border-color: {text}; }}
QPushButton:disabled, QPushButton[primary=true]:disabled {{
    background: {window}; border-color: {border}; color: {faint};
}}
QHeaderView::section {{
    background: {window}; color: {faint}; padding: 3px 6px; border: 0; border-bottom: 1px solid {border};
}}
QTableView, QListWidget, QFrame[panel=true] {{ border: 1px solid {border}; background: {panel}; }}
QTableView::item {{ padding: 0 3px; }}
QCheckBox::indicator:unchecked {{ width: 11px; height: 11px; border: 1px solid {faint}; background: {panel}; }}
QLabel[faint=true] {{ color: {faint}; }}
QLabel[heading=true] {{ font-size: 13pt; font-weight: bold; }}
QLabel[strong=true] {{ font-weight: bold; }}
QStatusBar {{ color: {text}; }}
QSplitter::handle {{ background: transparent; }}
"""


def load_fonts(application: QApplication) -> None:
    """Windows has its own font and a Chinese one; elsewhere the bundled ones make sure that every name shows."""
    if sys.platform != "win32":
        for path in FONTS.glob("*.tt[fc]"):
            QFontDatabase.addApplicationFont(str(path))
        application.setFont(QFont(["Noto Sans", "WenQuanYi Micro Hei"], 9))


def apply_theme(application: QApplication, dark: bool) -> None:
    colours, role = DARK if dark else LIGHT, QPalette.ColorRole
    palette = QPalette(QColor(colours.window))
    for roles, colour in (
        ((role.Window, role.Button), colours.window),
        ((role.Base, role.ToolTipBase), colours.panel),
        ((role.AlternateBase,), colours.stripe),
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText), colours.text),
        ((role.PlaceholderText,), colours.faint),
        ((role.Highlight,), colours.selection),
        ((role.Accent, role.Link), colours.accent),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(colours.faint))
    application.setPalette(palette)
    application.setStyleSheet(_SHEET.format(**colours._asdict()))


def current_colours() -> Colours:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT
