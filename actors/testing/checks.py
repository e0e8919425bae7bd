"""Runs named checks. In a separate process, a hang or an exit fails only one."""

import io
import os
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
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn, Optional, TextIO, Union, cast

import trio

from upcard.actors.floor.workers.job import ShoeRange, Worker
from upcard.actors.floor.workers.processes import ProcessWorker, WorkerDiedError
from upcard.actors.floor.workers.serialization import serialize_job
from upcard.actors.runtime.tasks import run_in_thread
from upcard.actors.testing.dealer_checks import Case, CaseResult
from upcard.protocol.cards import format_cards
from upcard.protocol.errors import InputError
from upcard.protocol.trace import Line

MAX_TIMEOUT_SECONDS = 86_400

#: Returns None if it passes, or else the problem, which a `CaseResult` may hold.
Check = Callable[[], Union[None, str, CaseResult]]


@dataclass(frozen=True)
class Finding:
    """The result of the check named `scene`. `problem` is None unless it failed.

    A check is `skipped` only after another has failed. `case` is the shortest deal
    found that shows a Dealer's `problem`, and `lines` are the messages of the round
    that failed. `traceback` is that of a crash in the submission.
    """

    scene: str
    problem: Optional[str] = None
    skipped: bool = False
    case: Optional[Case] = field(default=None, repr=False)
    lines: tuple[Line, ...] = field(default=(), repr=False)
    traceback: Optional[str] = field(default=None, repr=False)


class _UnavailableInput(io.TextIOBase):
    def readline(self, size: Optional[int] = -1) -> NoReturn:
        raise EOFError("standard input is unavailable in a check; remove input()")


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
            return await run_in_thread(self.checks[check_range.first])

        # The process runs only this job, so the streams are never restored.
        sys.stdin = cast(TextIO, _UnavailableInput())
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
) -> Iterator[Finding]:
    """Yield a finding for each of `checks`. `is_skipped` takes the name of a check,
    and the names of those that have failed.

    With a `timeout`, the checks run in another process, and each has that many seconds.
    What they print then goes to standard error, unless `discard_output` is true. After
    a check hangs or ends the process, the others are skipped.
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
                result = function()
            except _CheckAborted as error:
                result, is_aborted = str(error), True
            if result:
                failed_names.append(name)
            if isinstance(result, CaseResult):
                yield Finding(name, result.problem, case=result.case)
            else:
                yield Finding(name, result)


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
    problems = []
    for finding in findings:
        if finding.problem:
            problems.append(f"{finding.scene}: {finding.problem}")
        if case := finding.case:
            problems.append(
                f"  cards {format_cards(case.cards)!r}, answers {list(case.answers)}, "
                f"bet {case.bet}, bankroll {case.bankroll}"
            )
    if problems:
        raise AssertionError("\n".join(problems))
