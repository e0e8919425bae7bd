"""Runs named checks. In a separate process, a hang or an exit fails only one."""

import io
import os
import pdb
import sys
from collections.abc import (
    AsyncIterator,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn, Optional, TextIO, Union, cast

import cloudpickle
import trio

from upcard.actors.floor.workers.job import ShoeRange, Worker
from upcard.actors.floor.workers.processes import ProcessWorker, WorkerDiedError
from upcard.actors.floor.workers.serialization import serialize_job
from upcard.actors.runtime.tasks import run_in_thread
from upcard.actors.testing.dealer_checks import Case
from upcard.actors.testing.event_loops import call_outside_trio
from upcard.actors.user_code.crash_reports import format_traceback
from upcard.actors.user_code.submission import Submission
from upcard.protocol.cards import format_cards
from upcard.protocol.errors import InputError, RunError, UpcardError, quote_value
from upcard.protocol.messages import Message
from upcard.protocol.structs import replace_fields
from upcard.protocol.trace import Line

MAX_TIMEOUT_SECONDS = 86_400

BREAKPOINT_PROBLEM = (
    "reached breakpoint(), but this check has no terminal. To debug a Dealer, check "
    "one deal with --cards; a Player, check it alone in a terminal; and any class, "
    "call check_dealer, check_deck or check_player from a script"
)

#: Returns None if it passes, or else the problem, which a result object may hold.
Check = Callable[[], Union[None, str, "Finding"]]


@dataclass(frozen=True)
class Finding:
    """The result of the check named `scene`. `problem` is None unless it failed.

    A check is `skipped` only if another has failed. `case` is the shortest deal
    found that shows a Dealer's `problem`, and `lines` are the messages of the round
    that failed. `traceback` is that of a crash in the submission.
    """

    scene: str
    problem: Optional[str] = None
    skipped: bool = False
    case: Optional[Case] = field(default=None, repr=False)
    lines: tuple[Line, ...] = field(default=(), repr=False)
    traceback: Optional[str] = field(default=None, repr=False)


def create_finding(error: UpcardError) -> Finding:
    """Return an unnamed finding for `error`, with the messages of its round."""
    lines: Sequence[Line] = ()
    if isinstance(error, RunError):
        lines = error.lines
        if location := error.location:
            lines = select_round(lines, location.shoe, location.round)
    problem = error.problem if isinstance(error, InputError) else str(error)
    return Finding("", problem, lines=tuple(lines), traceback=format_traceback(error))


def select_round(lines: Iterable[Line], shoe: int, round: int) -> tuple[Line, ...]:
    return tuple(line for line in lines if (line.shoe, line.round) == (shoe, round))


class _BreakpointReached(BaseException):
    """A check started the debugger in a process that has no terminal."""


def _raise_breakpoint(*args: object, **kwargs: object) -> NoReturn:
    raise _BreakpointReached


class _UnavailableInput(io.TextIOBase):
    def readline(self, size: Optional[int] = -1) -> NoReturn:
        raise EOFError("standard input is unavailable in a check; remove input()")


class _PortabilityPickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    """Refuses a submission's objects, which the grading process must not load."""

    def reducer_override(self, value: object) -> Any:
        module = sys.modules.get(getattr(value, "__module__", ""))
        if isinstance(getattr(module, "__loader__", None), Submission):
            raise TypeError(f"{value!r} is defined by the submission")
        return super().reducer_override(value)


def _is_portable(value: object) -> bool:
    try:
        _PortabilityPickler(io.BytesIO()).dump(value)
    except Exception:
        return False
    return True


def _generate_portable_lines(lines: Iterable[Line]) -> Iterator[Line]:
    """Replace each field that cannot leave this process with its `repr`."""
    for line in lines:
        message = line.message
        if isinstance(message, Message) and _is_portable(type(message)):
            fields = [getattr(message, name) for name in message.__struct_fields__]
            fields = [v if _is_portable(v) else quote_value(v, 200) for v in fields]
            yield replace_fields(Line, line, message=type(message)(*fields))


@dataclass(frozen=True)
class _CheckJob:
    """A job whose range numbers are indices into `checks`."""

    checks: Sequence[Check]
    discard_output: bool
    max_range_size = 1
    releases_gil = False

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Worker[Any]]:
        async def run_check(check_range: ShoeRange) -> Any:
            # In a thread, because a check runs its own event loop.
            try:
                result = await run_in_thread(self.checks[check_range.first])
            except _BreakpointReached:
                return BREAKPOINT_PROBLEM
            if isinstance(result, Finding):
                return replace(result, lines=(*_generate_portable_lines(result.lines),))
            return result

        # The process runs only this job, so the streams are never restored.
        sys.stdin = cast(TextIO, _UnavailableInput())
        pdb.set_trace = _raise_breakpoint  # which `breakpoint` calls
        if self.discard_output:
            sys.stdout = open(os.devnull, "w", encoding="utf-8")
        yield run_check


class _CheckAborted(Exception):
    """A check hung or ended its process. The message says which."""


def run_checks(
    checks: Mapping[str, Check],
    timeout: Optional[float],
    discard_output: bool,
    is_skipped: Callable[[str, list[str]], bool],
    allows_debugger: bool = True,
) -> Iterator[Finding]:
    """Yield a finding for each of `checks`. `is_skipped` takes the name of a check,
    and the names of those that have failed.

    With a `timeout`, the checks run in another process, and each has that many seconds.
    What they print then goes to standard error, unless `discard_output` is true. After
    a check hangs or ends the process, the others are skipped. A check that reaches a
    breakpoint is repeated in this process, with no timeout, if its output is shown and
    `allows_debugger` is true.
    """
    functions = list(checks.values())
    failed_names: list[str] = []
    is_aborted = False
    with ExitStack() as stack:
        if timeout is not None:
            if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
                limits = f"above 0 and at most {MAX_TIMEOUT_SECONDS}"
                raise InputError(f"must be {limits}, not {timeout}", "check_timeout")
            job = serialize_job(_CheckJob(functions, discard_output))
            worker = stack.enter_context(closing(ProcessWorker[Any](job)))
            run_check: Any = partial(trio.run, _run_in_process, worker, timeout)
            functions = [partial(run_check, index) for index in range(len(functions))]
        for name, function in zip(checks, functions):
            if is_aborted or is_skipped(name, failed_names):
                yield Finding(name, skipped=True)
                continue
            try:
                result = call_outside_trio(function)
                if result == BREAKPOINT_PROBLEM:
                    if allows_debugger and not discard_output:
                        result = call_outside_trio(checks[name])
            except _CheckAborted as error:
                result, is_aborted = str(error), True
            if not isinstance(result, Finding):
                result = Finding(name, result)
            if result.problem:
                failed_names.append(name)
            yield replace(result, scene=name)


async def _run_in_process(
    worker: ProcessWorker[Any], timeout: float, index: int
) -> Any:
    try:
        with trio.fail_after(timeout):
            return await worker.run_once(ShoeRange(index, 1))
    except trio.TooSlowError:
        problem = f"timed out after {timeout:g} s; is there an infinite loop?"
        raise _CheckAborted(problem) from None
    except WorkerDiedError:
        raise _CheckAborted("the process exited or was killed") from None


def assert_no_problems(findings: Iterable[Finding]) -> None:
    """Raise an `AssertionError` that lists every problem, if there is any."""
    problems, tracebacks = [], []
    for finding in findings:
        if finding.problem:
            problems.append(f"{finding.scene}: {finding.problem}")
        if case := finding.case:
            problems.append(
                f"  cards {format_cards(case.cards)!r}, answers {list(case.answers)}, "
                f"bet {case.bet}, bankroll {case.bankroll}"
            )
        if finding.traceback and finding.traceback not in tracebacks:
            tracebacks.append(finding.traceback)
    if problems:
        raise AssertionError("\n".join(problems + tracebacks))
