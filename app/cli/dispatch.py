"""Runs one command: progress on standard error, the result on standard output, and exit code 2 for bad input."""

import io
import json
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from app.cli.arguments import COMMANDS, build_parser
from engine.core.errors import UserError
from engine.jobs import Job, Progress

QUIET_SECONDS = 1.0


class Result(NamedTuple):
    lines: list[str]
    record: dict[str, Any]
    exit_code: int = 0


def run(arguments: list[str]) -> int:
    if (demo := arguments == ["demo"]) or all(word not in COMMANDS and Path(word).is_file() for word in arguments):
        from app.launch import show_window

        return show_window([] if demo else [Path(word) for word in arguments], demo)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        options = build_parser().parse_args(arguments)
        if options.command == "demo":
            raise UserError("demo opens the window, and takes no options.")
        result: Result = import_module(f"app.cli.{COMMANDS[options.command]}").run(options, Job(_ProgressLines()))
    except UserError as error:
        message = " ".join(str(error).splitlines())
        print(message, file=sys.stderr)
        if "--json" in arguments:
            print(json.dumps({"error": message}))
        return 2
    except KeyboardInterrupt:
        return 130
    print(json.dumps(result.record) if options.json else "\n".join(result.lines))
    return result.exit_code


class _ProgressLines:
    """At most a line a second, and none for a command that is done by then."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() - self._last > QUIET_SECONDS:
            self._last = time.monotonic()
            print(progress.text + ("" if progress.share is None else f" ({progress.share:.0%})"), file=sys.stderr)
