"""Runs checks in a separate process, so that a hang or an exit fails only one."""

import io
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any, NoReturn, Optional, TextIO, TypeVar, cast

import trio

from upcard.actors.floor.workers.job import ShoeRange, Worker
from upcard.actors.floor.workers.processes import ProcessWorker, WorkerDiedError
from upcard.actors.floor.workers.serialization import serialize_job
from upcard.actors.runtime.tasks import run_in_thread
from upcard.protocol.errors import InputError

T = TypeVar("T")

MAX_TIMEOUT_SECONDS = 86_400

#: Returns a description of the problem that it finds, or None.
CheckFunction = Callable[[], Optional[str]]


class CheckAborted(Exception):
    """A check hung or ended its process. The message describes which."""


class _UnavailableInput(io.TextIOBase):
    def readline(self, size: Optional[int] = -1) -> NoReturn:
        raise EOFError("standard input is unavailable in a check; remove input()")


@dataclass(frozen=True)
class _CheckJob:
    """A job whose range numbers are indices into `checks`."""

    checks: Sequence[Callable[[], Any]]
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


def validate_timeout(timeout: float) -> None:
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise InputError(
            f"must be above 0 and at most {MAX_TIMEOUT_SECONDS}, not {timeout}",
            "check_timeout",
        )


def run_isolated(
    checks: Sequence[Callable[[], T]], timeout: float, discard_output: bool
) -> Iterator[T]:
    """Yield the result of each of `checks`, which has `timeout` seconds to finish.

    Raises `CheckAborted` in place of a result, and then runs no more. What the
    checks print goes to standard error, unless `discard_output` is true.
    """
    worker = ProcessWorker[T](serialize_job(_CheckJob(checks, discard_output)))

    async def run_check(index: int) -> T:
        try:
            with trio.fail_after(timeout):
                return await worker.run_once(ShoeRange(index, 1))
        except trio.TooSlowError:
            problem = f"timed out after {timeout:g} s; is there an infinite loop?"
            raise CheckAborted(problem) from None
        except WorkerDiedError:
            raise CheckAborted("the process exited or was killed") from None

    with closing(worker):
        for index in range(len(checks)):
            yield trio.run(run_check, index)
