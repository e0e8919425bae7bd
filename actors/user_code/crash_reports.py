"""Describes an exception in an actor, in terms of its author's code."""

import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterable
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
    frames = _list_user_frames(traceback.extract_tb(error.__traceback__))
    description = f"crashed{_format_source_location(frames)}: {format_exception(error)}"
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
        context = link.__context__
        if context and issubclass(context.exc_type, UpcardError):
            if not _list_user_frames(context.stack):  # raised and handled by Upcard
                link.__suppress_context__ = True
        link = link.__cause__ or context
    return _join_lines(report.format())


def format_running_stack() -> tuple[str, Optional[str]]:
    """Return where another thread is in the user's code: a phrase, and its stack."""
    for thread_id, frame in sys._current_frames().items():
        frames = _list_user_frames(traceback.extract_stack(frame))
        if frames and thread_id != threading.get_ident():
            lines = ["Stack (most recent call last):\n", *traceback.format_list(frames)]
            return _format_source_location(frames), _join_lines(lines)
    return "", None


def _join_lines(chunks: Iterable[str]) -> str:
    lines = "".join(chunks).rstrip().split("\n")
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


def _format_source_location(frames: list[traceback.FrameSummary]) -> str:
    """Return the innermost line of the first file of `frames`, if there are any."""
    if not frames:
        return ""
    frame = [each for each in frames if each.filename == frames[0].filename][-1]
    return f" in {Path(frame.filename).name}, line {frame.lineno}"
