"""Questions to the user: are you sure, which file, and what to do when a file cannot be written."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

from app.preferences import Preferences
from app.session import Session
from engine.core.errors import UserError
from engine.core.files import WriteRefused
from engine.jobs import Job

_ROLE = QMessageBox.ButtonRole


def choose(parent: QWidget, title: str, text: str, *answers: str) -> str | None:
    """One of the answers, or None for Cancel, which is the default."""
    box = QMessageBox(QMessageBox.Icon.Warning, title, text, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = {answer: box.addButton(answer, _ROLE.AcceptRole) for answer in answers}
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    chosen = next((answer for answer, button in buttons.items() if button == box.clickedButton()), None)
    box.deleteLater()
    return chosen


def ask_open(parent: QWidget, title: str, kinds: str, folder: Path | None = None, several: bool = False) -> list[Path]:
    dialog = QFileDialog(parent, title, str(folder or _last_folder()), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile)
    return _chosen_paths(dialog, remember=folder is None)


def ask_save(parent: QWidget, title: str, name: str, kinds: str, folder: Path | None = None) -> Path | None:
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", name)
    dialog = QFileDialog(parent, title, str((folder or _last_folder()) / name), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    suffix = Path(name).suffix
    dialog.setDefaultSuffix(suffix)
    path = next(iter(_chosen_paths(dialog, remember=folder is None)), None)
    return path if path is None or path.suffix.lower() == suffix else path.with_name(path.name + suffix)


def save_file(
    parent: QWidget,
    session: Session,
    title: str,
    name: str,
    kinds: str,
    write: Callable[[Path, Job], object],
    target: Path | None = None,
) -> None:
    """Ask where, write in a job, and offer to try again if the file is in use."""
    if not (path := target or ask_save(parent, title, name, kinds)):
        return

    def failed(error: UserError) -> None:
        session.warned.emit(str(error))
        if isinstance(error, WriteRefused) and (
            answer := choose(parent, title, str(error), "Try again", "Another name…")
        ):
            save_file(parent, session, title, name, kinds, write, path if answer == "Try again" else None)

    session.tasks.start(
        f"Writing {path.name}", lambda job: write(path, job), lambda _: session.told.emit(f"Saved {path}"), failed
    )


def show_dialog(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def _last_folder() -> Path:
    return Path(
        Preferences().get("folder")
        or QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    )


def _chosen_paths(dialog: QFileDialog, remember: bool) -> list[Path]:
    paths = [Path(name) for name in dialog.selectedFiles()] if dialog.exec() else []
    dialog.deleteLater()
    if paths and remember:
        Preferences().set("folder", str(paths[0].parent))
    return paths
