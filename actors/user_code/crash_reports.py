"""Describes an exception in an actor, in terms of its author's code."""

import traceback
from pathlib import Path

import outcome
import trio

from upcard.protocol.errors import format_exception

#: The code that calls an actor's handlers, and that they call to send.
RUNTIME_DIRECTORIES = (
    *(Path(__file__).parents[2] / package for package in ("actors", "protocol")),
    *(Path(str(module.__file__)).parent for module in (trio, outcome)),
)


def describe_crash(actor: object, error: BaseException) -> str:
    """Return a phrase such as `crashed in mine.py, line 7: KeyError: 'x'`."""
    description = f"crashed{_format_source_location(error)}: {format_exception(error)}"
    for name, value in getattr(actor, "__dict__", {}).items():
        if callable(getattr(type(actor), name, None)) and not callable(value):
            description += f"; self.{name} hides the method {name}(), so rename it"
    return description


def _format_source_location(error: BaseException) -> str:
    """Return the innermost line of the first file outside the runtime, if any."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not any(map(Path(frame.filename).is_relative_to, RUNTIME_DIRECTORIES))
    ]
    if not frames:
        return ""
    frame = [each for each in frames if each.filename == frames[0].filename][-1]
    return f" in {Path(frame.filename).name}, line {frame.lineno}"
