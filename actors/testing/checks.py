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
from typing import Any, NoReturn, Optional, TextIO, cast

import cloudpickle
import trio

from upcard.actors.floor.workers.job import ShoeRange, Worker
from upcard.actors.floor.workers.processes import ProcessWorker, WorkerDiedError
from upcard.actors.floor.workers.serialization import serialize_job
from upcard.actors.runtime.tasks import run_in_thread
from upcard.actors.testing.dealer_checks import Case
from upcard.actors.testing.event_loops import call_outside_trio
from upcard.actors.user_code.crash_reports import format_running_stack, format_traceback
from upcard.actors.user_code.submission import Submission
from upcard.protocol.cards import format_cards
from upcard.protocol.errors import InputError, RunError, UpcardError, quote_value
from upcard.protocol.messages import Message
from upcard.protocol.parsing import validate_timeout
from upcard.protocol.structs import replace_fields
from upcard.protocol.trace import Line

BREAKPOINT_PROBLEM = (
    "reached breakpoint(), but this check has no terminal. To debug a Dealer, check "
    "one deal with --cards; a Player, check it alone in a terminal; and any class, "
    "call check_dealer, check_deck or check_player from a script"
)

TIMEOUT_PROBLEM = "timed out after {:g} s{}; is there an infinite loop?"
#: The extra seconds in which a process reports where its check timed out.
TIMEOUT_REPORT_SECONDS = 2.0

#: Fails by raising `RunError`, or by returning a finding that has a problem.
Check = Callable[[], Optional["Finding"]]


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


class _TimeoutFinding(Finding):
    """The check is still running, so its process cannot run another."""


def create_finding(error: UpcardError, scene: str = "") -> Finding:
    """Return a finding for `error`, with the messages of its round."""
    lines = error.lines if isinstance(error, RunError) else ()
    if isinstance(error, RunError) and (location := error.location):
        position = location.shoe, location.round
        lines = [line for line in lines if (line.shoe, line.round) == position]
    problem = error.problem if isinstance(error, InputError) else str(error)
    return Finding(scene, problem, lines=(*lines,), traceback=format_traceback(error))


def _call_check(check: Check) -> Finding:
    try:
        return check() or Finding("")
    except RunError as error:
        return create_finding(error)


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
    timeout: float
    max_range_size = 1
    releases_gil = False

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Worker[Finding]]:
        async def run_check(indices: ShoeRange) -> Finding:
            try:  # in a thread, because a check runs its own event loop
                with trio.fail_after(self.timeout):
                    check = self.checks[indices.first]
                    finding = await run_in_thread(_call_check, check)
            except trio.TooSlowError:
                location, stack = format_running_stack()
                problem = TIMEOUT_PROBLEM.format(self.timeout, location)
                return _TimeoutFinding("", problem, traceback=stack)
            except _BreakpointReached:
                return Finding("", BREAKPOINT_PROBLEM)
            return replace(finding, lines=(*_generate_portable_lines(finding.lines),))

        # The process runs only this job, so the streams are never restored.
        sys.stdin = cast(TextIO, _UnavailableInput())
        pdb.set_trace = _raise_breakpoint  # which `breakpoint` calls
        if self.discard_output:
            sys.stdout = open(os.devnull, "w", encoding="utf-8")
        yield run_check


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
    failed_names: list[str] = []
    is_aborted, can_debug = False, allows_debugger and not discard_output

    async def run_in_process(index: int) -> Finding:
        nonlocal is_aborted
        try:
            with trio.fail_after(seconds + TIMEOUT_REPORT_SECONDS):
                finding = await worker.run_once(ShoeRange(index, 1))
            is_aborted = isinstance(finding, _TimeoutFinding)
            return Finding(**vars(finding))
        except trio.TooSlowError:  # the check does not release the GIL
            problem = TIMEOUT_PROBLEM.format(seconds, "")
        except WorkerDiedError:
            problem = "the process exited or was killed"
        is_aborted = True
        return Finding("", problem)

    with ExitStack() as stack:
        if timeout is not None:
            seconds = validate_timeout("check_timeout", timeout)
            job = serialize_job(_CheckJob([*checks.values()], discard_output, seconds))
            worker = stack.enter_context(closing(ProcessWorker[Finding](job)))
        for index, (name, check) in enumerate(checks.items()):
            finding: Any = None
            if is_aborted or is_skipped(name, failed_names):
                finding = Finding(name, skipped=True)
            elif timeout is not None:
                finding = call_outside_trio(lambda: trio.run(run_in_process, index))
            if not finding or (can_debug and finding.problem == BREAKPOINT_PROBLEM):
                finding = call_outside_trio(partial(_call_check, check))
            if finding.problem:
                failed_names.append(name)
            yield replace(finding, scene=name)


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
