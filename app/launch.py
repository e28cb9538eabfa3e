"""Starting Qt and the window."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import cast

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from app.tasks import unexpected
from app.window import MainWindow
from engine.core.errors import UserError
from widgets.notices import MessageBar
from widgets.theme import load_fonts

COLLECT_MS = 2000


def application() -> QApplication:
    if existing := QApplication.instance():
        return cast(QApplication, existing)
    made = QApplication(["graindesk"])
    made.setStyle("Fusion")
    load_fonts(made)
    return made


def open_window(paths: Sequence[Path] = (), demo: bool = False) -> MainWindow:
    """Show the window, in a process that is given over to it."""
    application()
    # A collection on a worker would destroy Qt objects there, so garbage is collected on this thread only.
    gc.disable()
    window = MainWindow()
    window.show()
    window.commands.open_demo() if demo else window.start(paths)
    gc.freeze()  # what exists now is never looked at again, which keeps a collection short
    collector = QTimer(window, interval=COLLECT_MS)
    collector.timeout.connect(lambda: gc.collect(1 if window.session.tasks.shown else 2))
    collector.start()

    def show_error(_kind: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
        dialog = QApplication.activeModalWidget()
        bar = (dialog.findChild(MessageBar) if dialog else None) or window.messages
        bar.warn(str(error if isinstance(error, UserError) else unexpected(error)))

    sys.excepthook = show_error
    return window


def show_window(paths: Sequence[Path], demo: bool) -> int:
    window = open_window(paths, demo)
    code = application().exec()
    del window
    return code
