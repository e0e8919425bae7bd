"""Runs a job in worker processes on this machine.

A worker is a plain subprocess. The pools of multiprocessing and loky start Python with
the working directory first on `sys.path`, where a student's `random.py` would replace
the standard library's, and their workers receive Ctrl-C while they start.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from typing import Any, Generic, Optional, TypeVar

import trio

from upcard.actors.floor.workers.job import Job, ShoeRange, Worker
from upcard.actors.floor.workers.serialization import serialize_job
from upcard.actors.runtime.child_process import POPEN_OPTIONS, start_watchdog
from upcard.actors.runtime.tasks import open_nursery, run_in_thread
from upcard.protocol.errors import RunError

T = TypeVar("T")

#: Its arguments are the directories from which it imports the library.
WORKER_SCRIPT = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from upcard.actors.floor.workers.worker_process import serve_job; serve_job()"
)


class WorkerTraceback(Exception):
    """The traceback of an exception in a worker process, as text."""


class WorkerDiedError(Exception):
    """A worker process exited, or was killed, while it ran a range."""


class ProcessWorker(Generic[T]):
    """One process, which starts on first use and is restarted once if it dies."""

    def __init__(self, serialized_job: bytes) -> None:
        self._serialized_job = serialized_job
        self._process: "Optional[subprocess.Popen[bytes]]" = None
        self._cleanup = ExitStack()

    async def __call__(self, shoe_range: ShoeRange) -> T:
        for _ in range(2):
            with suppress(WorkerDiedError):
                return await self.run_once(shoe_range)
        raise RunError(f"the worker process died twice while playing {shoe_range}")

    async def run_once(self, shoe_range: ShoeRange) -> T:
        requests: list[object] = [shoe_range]
        if self._process is None:
            self._start_process()
            requests.insert(0, (sys.path, sys.argv, self._serialized_job))
        return await self._send_requests(requests)  # type: ignore[no-any-return]

    async def close_job(self) -> None:
        """Let the job release its resources normally, as a bot needs."""
        if self._process:
            with suppress(WorkerDiedError):  # its results are already committed
                await self._send_requests([None])

    @trio.lowlevel.enable_ki_protection
    def close(self) -> None:
        """Terminate the process, and any processes that it has started."""
        self._process = None
        with suppress(OSError):  # closing the pipe flushes any unsent request
            self._cleanup.close()

    @trio.lowlevel.enable_ki_protection
    def _start_process(self) -> None:
        # Relative entries go last: the working directory may have changed since this
        # process imported the library.
        import_path = sorted(sys.path, key=os.path.isabs, reverse=True)
        command = [sys.executable, "-c", WORKER_SCRIPT, *import_path]
        self._process = subprocess.Popen(command, **POPEN_OPTIONS)
        self._cleanup.enter_context(self._process)
        self._cleanup.callback(self._process.kill)
        self._cleanup.enter_context(start_watchdog(self._process.pid))

    async def _send_requests(self, requests: Sequence[object]) -> Any:
        """Return the response to the last of `requests`, or raise its exception."""

        def exchange_pickles(process: Any) -> Any:
            process.stdin.writelines(map(pickle.dumps, requests))
            process.stdin.flush()
            return pickle.load(process.stdout)

        try:
            data, traceback_text = await run_in_thread(exchange_pickles, self._process)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            raise WorkerDiedError from None
        if traceback_text:
            raise pickle.loads(data) from WorkerTraceback(traceback_text)
        return pickle.loads(data)


@asynccontextmanager
async def open_process_workers(
    job: Job[T], count: int
) -> AsyncIterator[Sequence[Worker[T]]]:
    serialized_job = serialize_job(job)
    with ExitStack() as stack:
        workers = [
            stack.enter_context(closing(ProcessWorker[T](serialized_job)))
            for _ in range(count)
        ]
        yield workers
        async with open_nursery() as nursery:
            for worker in workers:
                nursery.start_soon(worker.close_job)
