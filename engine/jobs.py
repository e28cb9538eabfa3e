"""Slow work: on a thread or in the trainer process, with progress and cancel."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from traceback import format_exc
from typing import Any, TypeVar

from engine.core.errors import UserError

Result = TypeVar("Result")


class Cancelled(Exception):
    """The user stopped the job."""


@dataclass(frozen=True)
class Progress:
    """`share` runs from 0 to 1, if known. `loss` is one more point for a live training curve."""

    text: str
    share: float | None = None
    loss: float | None = None


class Job:
    """Handed to slow functions, which report through it. Each report is also a point at which they can be stopped."""

    def __init__(self, listener: Callable[[Progress], None] | None = None) -> None:
        self._listener = listener
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def report(self, text: str, share: float | None = None, loss: float | None = None) -> None:
        self.check()
        if self._listener:
            self._listener(Progress(text, share, loss))


class Trainer:
    """One spawned process for work whose imports alone would freeze a window. It holds no files, so cancel kills it."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: BaseProcess | None = None
        self._pipe: Any = None

    def run(self, job: Job, function: Callable[..., Result], *arguments: object) -> Result:
        """Call `function(*arguments, job)` in the process, and wait for it on this thread."""
        while not self._turn.acquire(timeout=0.05):
            job.check()
        try:
            return self._converse(job, function, arguments)
        except Cancelled:
            self.stop()
            raise
        except (EOFError, OSError) as error:
            self.stop()
            raise UserError(
                "The training process stopped, perhaps for lack of memory. Close other programs and try again."
            ) from error
        finally:
            self._turn.release()

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.join()

    def _converse(self, job: Job, function: Callable[..., Result], arguments: tuple[object, ...]) -> Result:
        if self._process is None or not self._process.is_alive():
            context = multiprocessing.get_context("spawn")
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=_serve, args=(far_end,), name="GrainDesk trainer", daemon=True)
            self._process.start()
            far_end.close()
        self._pipe.send((function, arguments))
        while True:
            job.check()
            if not self._pipe.poll(0.05):
                continue
            message = self._pipe.recv()
            if isinstance(message, Progress):
                job.report(message.text, message.share, message.loss)
            elif isinstance(message, Exception):
                raise message
            else:
                return message


def _serve(pipe: Any) -> None:
    if sys.platform != "win32":
        os.nice(5)
    try:
        while True:
            function, arguments = pipe.recv()
            try:
                outcome = function(*arguments, Job(pipe.send))
            except UserError as error:
                outcome = error
            except Exception:
                outcome = RuntimeError(format_exc())
            pipe.send(outcome)
    except (EOFError, OSError, KeyboardInterrupt):
        return  # the window has gone
