"""Upcard's exception classes, and formatters for their one-line messages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Optional

MAX_EXCEPTION_LENGTH = 2000

#: Ends the problem of a failed live audit. The command line substitutes its flag.
AUDIT_HINT = ". If that is intended, give audit=False"


class UpcardError(Exception):
    """The base class of all Upcard errors."""


class InputError(UpcardError, ValueError):
    """Invalid input. `parameter` names the parameter that supplied it, if known."""

    def __init__(self, problem: str, parameter: Optional[str] = None) -> None:
        super().__init__(f"{parameter}: {problem}" if parameter else problem)
        self.problem, self.parameter = problem, parameter


@dataclass(frozen=True)
class RoundLocation:
    """Identifies one round of one run."""

    seed: int
    shoe: int
    round: int

    def __str__(self) -> str:
        return f"shoe {self.shoe}, round {self.round}, seed {self.seed}"


class RunError(UpcardError):
    """A run failed. `location` is the round in which it failed, if known."""

    #: From `rehearse`: the messages up to the failure, as `Line` objects.
    lines: Sequence[Any] = ()
    #: From an engine: the log and trace of the failed range, up to the failure.
    partial_batch: Any = None

    def __init__(self, problem: str, location: Optional[RoundLocation] = None) -> None:
        super().__init__(f"{problem} ({location})" if location else problem)
        self.problem, self.location = problem, location

    @property
    def redacted_problem(self) -> str:
        """`problem` for a trace: without a bot's output, which may repeat its secret
        arguments, or `AUDIT_HINT`, since either interface may display it.
        """
        return self.problem.partition("; its last line was ")[0].replace(AUDIT_HINT, "")


class ProtocolError(RunError):
    """An actor violated the message protocol."""


class DeadlockError(ProtocolError):
    """No message is pending, but a session has not finished."""


def quote_value(value: object, max_length: int = 60) -> str:
    """Return `repr(value)`, truncated to `max_length`, for use in an error message."""
    text, value_type = repr(value), type(value)
    # A numpy scalar has the repr of the built-in type that was expected in its place.
    if value_type.__module__ == "numpy" and value_type.__name__ != "ndarray":
        text = f"numpy.{value_type.__name__}({text})"
    return truncate_text(text, max_length)


def truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 3] + "..."


def format_exception(error: BaseException) -> str:
    """Return the type and message of `error`, such as `KeyError: 'x'`."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return truncate_text(text, MAX_EXCEPTION_LENGTH)


def join_alternatives(items: Iterable[str]) -> str:
    """Join `items` in the form `a, b or c`."""
    *others, last = items
    return f"{', '.join(others)} or {last}" if others else last


def suggest_choice(value: str, choices: Iterable[str]) -> str:
    """Return a hint with the choice closest to `value`, or all choices if none is."""
    choices = list(choices)
    matches = get_close_matches(value[:60], choices, n=1)
    return (
        f"did you mean {matches[0]}?"
        if matches
        else f"use {join_alternatives(choices)}"
    )
