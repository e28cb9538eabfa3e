"""The bridge from jobs on worker threads to callbacks on the GUI thread."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from engine.core.errors import UserError
from engine.jobs import Cancelled, Job, Progress

Result = TypeVar("Result")

WORKERS = 6


@dataclass(eq=False)
class Task:
    job: Job
    key: str
    progress: Progress
    done: Callable[[Any], object] | None
    failed: Callable[[UserError], object] | None
    ended: Callable[[], object] | None
    quiet: bool


@dataclass
class _Value:
    """Qt would copy a bare list or dict into its own types on the way between threads."""

    value: object


def unexpected(error: BaseException) -> UserError:
    logging.getLogger("graindesk").error("Unexpected error", exc_info=error)
    cause = (
        "There is not enough memory" if isinstance(error, MemoryError) else f"Unexpected error ({type(error).__name__})"
    )
    return UserError(f"{cause}. The site holds everything saved before it. Try again, or restart GrainDesk.")


class Tasks(QObject):
    """Every task ends in `ended`, and then in `done` or `failed` unless it was cancelled."""

    changed = Signal()
    progressed = Signal(object)
    problem = Signal(str)
    _reported = Signal(object, object)
    _finished = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Task] = []
        self._pool = ThreadPoolExecutor(WORKERS, "GrainDesk job")
        self._reported.connect(self._on_report, Qt.ConnectionType.QueuedConnection)
        self._finished.connect(self._on_finish, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        text: str,
        work: Callable[[Job], Result],
        done: Callable[[Result], object] | None = None,
        failed: Callable[[UserError], object] | None = None,
        ended: Callable[[], object] | None = None,
        key: str = "",
        quiet: bool = False,
    ) -> Task:
        """A task with a `key` takes the place of the running one with that key, whose result is then never shown."""
        if key:
            self.drop(key)
        task = Task(
            Job(lambda progress: self._reported.emit(task, progress)), key, Progress(text), done, failed, ended, quiet
        )
        self.running.append(task)
        self._pool.submit(self._work, task, work)
        self.changed.emit()
        return task

    @property
    def shown(self) -> list[Task]:
        """Those that the user is waiting for. Quiet ones are routine."""
        return [task for task in self.running if not task.quiet]

    def drop(self, key: str | None = None) -> None:
        """Stop the tasks with that key, or all, and forget them."""
        for task in [task for task in self.running if key in (None, task.key)]:
            task.job.cancel()
            self.running.remove(task)
            if key is None and task.ended:
                task.ended()
        self.changed.emit()

    def shut_down(self) -> None:
        self.drop()
        self._pool.shutdown(cancel_futures=True)

    def _work(self, task: Task, work: Callable[[Job], object]) -> None:
        try:
            task.job.check()
            self._finished.emit(task, _Value(work(task.job)), None)
        except (UserError, Cancelled) as error:
            self._finished.emit(task, None, error.with_traceback(None))
        except BaseException as error:  # a panic in a compiled library is not an Exception
            self._finished.emit(task, None, unexpected(error))

    def _on_report(self, task: Task, progress: Progress) -> None:
        if task in self.running:
            # A point on the loss curve does not say how far the whole job is.
            task.progress = progress if progress.loss is None else replace(progress, share=task.progress.share)
            self.progressed.emit(task)

    def _on_finish(self, task: Task, result: _Value | None, error: Exception | None) -> None:
        if task not in self.running:
            return
        self.running.remove(task)
        if task.ended:
            task.ended()
        if isinstance(error, UserError):
            task.failed(error) if task.failed else self.problem.emit(str(error))
        elif result and task.done:
            task.done(result.value)
        self.changed.emit()
