import pytest
from PySide6.QtCore import QMimeData, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMenu

from app import dialogs
from app.preferences import Preferences
from app.window import MainWindow
from engine.site import folders
from engine.site.opening import create_site


class Engineer:
    """Works the real window. Only the system's file dialogs and the yes-or-no boxes are answered from a script."""

    def __init__(self, qtbot, folder):
        self.qtbot, self.folder = qtbot, folder
        self.answers, self.questions = [], []
        self.window = None

    def start(self):
        self.window = MainWindow()
        self.window.show()
        self.window.start()
        self.wait()

    def quit(self):
        self.window.logbooks.preview.clear()
        self.window.live.connected = False
        self.wait()
        self.window.close()
        self.window.deleteLater()

    def answer(self, _parent, _title, text, *_, **__):
        self.questions.append(text)
        return self.answers.pop(0)

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.window.session.tasks.running, timeout=120_000)

    def click(self, button, *answers, wait=True):
        assert button.isVisible()
        assert button.isEnabled()
        self.answers += answers
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        if wait:
            self.wait()

    def menu(self, text, *answers):
        """Gives the dialog that it opened, if any."""
        self.answers += answers
        actions = [action for menu in self.window.findChildren(QMenu) for action in menu.actions()]
        next(action for action in actions if action.text().replace("&", "").startswith(text)).trigger()
        self.wait()
        return QApplication.activeModalWidget()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(300, 300), *how))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(300, 300), *how))
        self.wait()
        return self.window.logbooks.preview

    def drop_text(self, text, name="Silo 1.csv"):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.drop(self.folder / name)

    def bring_in(self, text, name="Silo 1.csv"):
        self.click(self.drop_text(text, name).import_button)

    def paste(self, view, row, column, text):
        view.clearSelection()
        view.setCurrentIndex(view.model().index(row, column))
        QApplication.clipboard().setText(text)
        self.qtbot.keyClick(view, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
        self.wait()

    def pick(self, box, text):
        box.setCurrentIndex(box.findText(text))
        box.activated.emit(box.currentIndex())
        self.wait()


@pytest.fixture
def engineer(qtbot, tmp_path, monkeypatch):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    monkeypatch.setattr(folders, "default_folder", lambda: tmp_path)
    made = Engineer(qtbot, tmp_path)
    for question in ("choose", "ask_open", "ask_save"):
        monkeypatch.setattr(dialogs, question, made.answer)
    Preferences().add_recent_site(create_site(tmp_path / "My plant.graindesk", "UTC").path)
    made.start()
    yield made
    made.quit()
    assert not made.answers
