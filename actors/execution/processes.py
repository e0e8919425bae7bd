"""Runs a job in worker processes on this machine, through loky.

Unlike multiprocessing, loky does not run the caller's script again, so a script needs
no `__main__` guard.
"""

import os
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import Any, Generic, Optional, TypeVar

import loky

from upcard.actors.execution import worker_process
from upcard.actors.execution.job import Job, ShoeRange, Worker
from upcard.actors.execution.serialization import serialize_job
from upcard.actors.runtime.tasks import open_nursery, run_in_thread
from upcard.protocol.errors import RunError

T = TypeVar("T")

# Loky's resource tracker inherits these options. After Ctrl-C or a kill it removes the
# workers' semaphores, and would otherwise print a warning about doing so.
sys.warnoptions.append("ignore:resource_tracker")


@contextmanager
def _chdir_to_package_directory() -> Iterator[None]:
    """Loky starts Python with the working directory first on `sys.path`, where a
    student's `random.py` would replace the standard library's.
    """
    working_directory = os.getcwd()
    os.chdir(os.path.dirname(__file__))
    try:
        yield
    finally:
        os.chdir(working_directory)


class WorkerDiedError(Exception):
    """A worker process exited, or was killed, while it ran a range."""


class ProcessWorker(Generic[T]):
    """One process, which starts on first use and is restarted once if it dies.

    Each has its own loky executor, because one death breaks a whole executor, and
    because every process must be told to close its job.
    """

    def __init__(self, serialized_job: bytes) -> None:
        self._serialized_job = serialized_job
        self._executor: Any = None
        self._cleanup = ExitStack()

    async def __call__(self, shoe_range: ShoeRange) -> T:
        for _ in range(2):
            with suppress(WorkerDiedError):
                return await self.run_once(shoe_range)
        raise RunError(f"the worker process died twice while playing {shoe_range}")

    async def run_once(self, shoe_range: ShoeRange) -> T:
        try:
            if self._executor is None:
                self._start_process()
            return await self._request(shoe_range)  # type: ignore[no-any-return]
        except BrokenExecutor:
            self.close()
            raise WorkerDiedError from None

    async def close_job(self) -> None:
        """Let the job release its resources normally, as a bot needs."""
        if self._executor:
            with suppress(BrokenExecutor):  # its results are already committed
                await self._request(None)

    def close(self) -> None:
        """Terminate the process."""
        self._executor = None
        self._cleanup.close()

    def _start_process(self) -> None:
        child_end, parent_end = Pipe(duplex=False)
        arguments = self._serialized_job, child_end, os.getcwd(), list(sys.path)
        with closing(child_end), _chdir_to_package_directory():
            self._executor = loky.ProcessPoolExecutor(
                1, initializer=worker_process.initialize, initargs=arguments
            )
            self._cleanup.callback(self._executor.shutdown)
            self._cleanup.callback(parent_end.close)  # the process then exits
            self._executor.submit(os.getpid)  # the first task spawns the process
        # While this process also holds the write end, loky waits forever for the rest
        # of a result whose worker has died. It has no public way to close it.
        self._executor._result_queue._writer.close()

    async def _request(self, shoe_range: Optional[ShoeRange]) -> Any:
        future = self._executor.submit(worker_process.handle_request, shoe_range)
        return await run_in_thread(future.result)


@dataclass(frozen=True)
class ProcessExecutor:
    worker_count: int

    @asynccontextmanager
    async def open(self, job: Job[T]) -> AsyncIterator[Sequence[Worker[T]]]:
        serialized_job = serialize_job(job)
        with ExitStack() as stack:
            workers = [
                stack.enter_context(closing(ProcessWorker[T](serialized_job)))
                for _ in range(self.worker_count)
            ]
            yield workers
            async with open_nursery() as nursery:
                for worker in workers:
                    nursery.start_soon(worker.close_job)
