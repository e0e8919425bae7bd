"""Describes an exception in an actor, in terms of its author's code."""

import sysconfig
import traceback
from itertools import dropwhile
from pathlib import Path
from typing import Optional

import outcome
import trio

from upcard.protocol.errors import (
    RunError,
    UpcardError,
    format_exception,
    truncate_text,
)

#: The code that calls an actor's handlers, and that they call to send.
RUNTIME_DIRECTORIES = (
    *(Path(__file__).parents[2] / package for package in ("actors", "protocol")),
    *(Path(str(module.__file__)).parent for module in (trio, outcome)),
)

MAX_TRACEBACK_LINE_LENGTH = 2000


def format_crash(actor: object, error: BaseException) -> str:
    """Return a phrase such as `crashed in mine.py, line 7: KeyError: 'x'`.

    A `RunError` already has such a phrase, which is returned.
    """
    if isinstance(error, RunError):
        return error.problem
    description = f"crashed{_format_source_location(error)}: {format_exception(error)}"
    for name, value in getattr(actor, "__dict__", {}).items():
        if callable(getattr(type(actor), name, None)) and not callable(value):
            description += f"; self.{name} hides the method {name}(), so rename it"
    return description


def format_traceback(error: BaseException) -> Optional[str]:
    """Return the traceback of `error` in the user's code, or None if it has none.

    An `UpcardError` that only reports another exception is replaced by that one.
    """
    report = traceback.TracebackException.from_exception(error)
    if not (_list_user_frames(report.stack) or isinstance(error, SyntaxError)):
        cause = error.__cause__ or error.__context__
        is_wrapper = isinstance(error, UpcardError)
        return format_traceback(cause) if cause and is_wrapper else None
    link: Optional[traceback.TracebackException] = report
    while link:
        link.stack[:] = _list_user_frames(link.stack)
        link = link.__cause__ or link.__context__
    lines = "".join(report.format()).rstrip().split("\n")
    return "\n".join(truncate_text(line, MAX_TRACEBACK_LINE_LENGTH) for line in lines)


def _list_user_frames(stack: traceback.StackSummary) -> list[traceback.FrameSummary]:
    """Omit the runtime's frames, and the standard library's that it called."""

    def is_standard_library(frame: traceback.FrameSummary) -> bool:
        path = Path(frame.filename)
        is_installed = {"site-packages", "dist-packages"} & set(path.parts)
        return path.is_relative_to(sysconfig.get_path("stdlib")) and not is_installed

    frames = [
        frame
        for frame in stack
        if not frame.filename.startswith("<frozen ")
        and not any(map(Path(frame.filename).is_relative_to, RUNTIME_DIRECTORIES))
    ]
    return list(dropwhile(is_standard_library, frames))


def _format_source_location(error: BaseException) -> str:
    """Return the innermost line of the first file outside the runtime, if any."""
    frames = _list_user_frames(traceback.extract_tb(error.__traceback__))
    if not frames:
        return ""
    frame = [each for each in frames if each.filename == frames[0].filename][-1]
    return f" in {Path(frame.filename).name}, line {frame.lineno}"
