"""The time to the first window, and the longest stall of the event loop while working on a simulated year.

Run it on a real display or under Xvfb.
"""

import resource
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

# Each prints the moment at which its window has been painted and `ready()` holds.
UNTIL_PAINTED = """
from PySide6.QtCore import QEvent, QObject, QTimer
import os, time
class Watcher(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and ready():
            QTimer.singleShot(0, lambda: (print(time.time(), flush=True), os._exit(0)))
        return False
watcher = Watcher()
window.installEventFilter(watcher)
QApplication.instance().exec()
"""
EMPTY = """
import pandas, pyqtgraph
from PySide6.QtWidgets import QApplication, QMainWindow
application, window, ready = QApplication([]), QMainWindow(), lambda: True
window.show()
"""
OURS = """
import main
main.prepare()
import app.cli.dispatch, app.launch
from PySide6.QtWidgets import QApplication
window, ready = app.launch.open_window(), lambda: True
"""
WITH_SITE = OURS + "ready = lambda: window.session.is_open"
FIRST_START = OURS + "ready = lambda: window.live.overview"
MAKE_LOGBOOKS = """
import sys
from benchmarks.common import YEAR_OF_SCANS, simulated_silo
simulated_silo(YEAR_OF_SCANS, "10min").to_csv(sys.argv[1] + "/Silo 1.csv")
simulated_silo(2190, "4h").to_excel(sys.argv[1] + "/Silo 2.xlsx", engine="xlsxwriter")
"""
TICK_MS = 5


def first_window() -> None:
    from benchmarks.common import python

    taken: dict[str, list[float]] = {EMPTY: [], OURS: [], WITH_SITE: []}
    for _ in range(9):
        for code, times in taken.items():
            start = time.time()
            times.append(float(python(code + UNTIL_PAINTED)) - start)
    empty, *ours = map(statistics.median, taken.values())
    for stage, seconds in zip(("First window", "With the site open and its tab drawn"), ours, strict=True):
        print(f"{stage}: {seconds:.2f} s; an empty window {empty:.2f} s; {seconds / empty:.2f} times as long")


def stalls(folder: Path) -> None:
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    import main
    from app.launch import open_window
    from engine.plant.reporting import Scope, export_report

    main.prepare()
    window = open_window()
    session = window.session

    def watch(work: str, start: Callable[[], object], frames: int = 0, each: Callable[[int], object] = int) -> None:
        ticks, loop = [time.perf_counter()], QEventLoop()

        def tick() -> None:
            ticks.append(time.perf_counter())
            if len(ticks) <= frames:
                each(len(ticks))
            elif not session.tasks.running and len(ticks) > 20:
                loop.quit()

        timer = QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)
        timer.start()
        QTimer.singleShot(0, start)
        loop.exec()
        timer.stop()
        longest = max(later - earlier for earlier, later in pairwise(ticks))
        print(f"{work}: {ticks[-1] - ticks[0]:.2f} s, longest stall {1000 * longest:.0f} ms", flush=True)

    def pan(frame: int) -> None:
        left, right = silos.trend.view.viewRange()[0]
        silos.trend.view.translateBy(x=(right - left) / 200 * (1 if frame // 20 % 2 else -1))

    def report(name: str) -> None:
        site, display, run = session.site, session.display, session.trainer.run
        session.tasks.start(name, lambda job: export_report(site, Scope(["Silo 1"]), display, folder / name, run, job))

    watch("Opening", int)
    watch("Leaving the demo", partial(session.in_own_site, int))
    silos = window.silos
    for name in ("Silo 2.xlsx", "Silo 1.csv"):
        watch(f"Previewing {name}", partial(window.take_files, [folder / name]))
        watch(f"Importing {name} and showing it", window.logbooks.preview.import_button.click)
    window.show_tab("Silos")
    watch("Training on the year", silos.forecast_button.click)
    assert silos.forecast, window.messages.text
    for span, seconds in (("year", 330 * 86400), ("month", 30 * 86400)):
        watch(f"Panning a {span}, 200 steps", partial(silos.trend.show_last, seconds), 200, pan)
    watch("Showing eight sensors", lambda: (silos.trend.show_last(1e9), silos.sensors.pick(range(8))))
    watch("Panning them, 200 steps", int, 200, pan)
    for name in ("r.pdf", "r.xlsx"):
        watch(f"Writing {name}", partial(report, name))
    print(f"Peak memory of the window: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6:.0f} MB")
    window.close()


def run_all() -> None:
    if sys.argv[1:]:
        stalls(Path(sys.argv[1]))
        return
    from benchmarks.common import isolate, python, run

    with TemporaryDirectory() as name:
        isolate(Path(name))
        start = time.time()
        print(f"First start, to the demo's overview: {float(python(FIRST_START + UNTIL_PAINTED)) - start:.2f} s")
        first_window()
        python(MAKE_LOGBOOKS, name)
        # A process of its own, as free of pandas as the real window is.
        print(run(sys.executable, "-m", "benchmarks.window", name), end="")


if __name__ == "__main__":
    run_all()
