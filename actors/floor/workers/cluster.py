"""Runs a job on a Dask cluster. Dask itself retries the ranges of a lost worker."""

import pickle
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeVar

import trio

from upcard.actors.floor.workers.job import Job, ShoeRange, Worker
from upcard.actors.floor.workers.serialization import serialize_job
from upcard.actors.runtime.tasks import run_in_thread
from upcard.protocol import __version__
from upcard.protocol.errors import InputError, RunError, UpcardError

T = TypeVar("T")

CONNECT_TIMEOUT_SECONDS = 3

#: How long a run waits after the cluster has lost its last worker.
NO_WORKERS_TIMEOUT_SECONDS = 30

#: Ranges submitted per worker thread, so that no thread waits for the network.
RANGES_PER_THREAD = 2

#: Source text rather than a function, because Upcard may be missing on the worker.
VERSION_EXPRESSION = "__import__('upcard.protocol').protocol.__version__"

#: A worker caches the job between ranges, and with it any lookup tables.
_load_job = lru_cache(maxsize=2)(pickle.loads)


def run_remote_range(
    client_version: str, serialized_job: bytes, shoe_range: ShoeRange
) -> object:
    """Run on a Dask worker, and return the result or an `UpcardError`."""
    if client_version != __version__:  # this worker joined after the version check
        return _create_version_error("a worker", __version__, client_version)

    async def run_range() -> object:
        async with _load_job(serialized_job).open() as worker:
            return await worker(shoe_range)

    try:
        return trio.run(run_range)
    except UpcardError as error:
        return error
    except ImportError as error:
        return InputError(
            f"a worker cannot import the player's code: {error}", "cluster"
        )


def _create_version_error(
    worker: str, worker_version: str, client_version: str
) -> InputError:
    return InputError(
        f"{worker} has Upcard {worker_version} and this is {client_version}; "
        "install the same version on every machine",
        "cluster",
    )


@dataclass(frozen=True)
class Cluster:
    """The Dask cluster whose scheduler is at `address`."""

    address: str

    @asynccontextmanager
    async def open_workers(self, job: Job[T]) -> AsyncIterator[Sequence[Worker[T]]]:
        serialized_job = serialize_job(job)
        client = await self._connect()
        try:
            with self._translate_client_errors():
                await self._check_versions(client)
                thread_count = sum((await run_in_thread(client.nthreads)).values())
            worker = partial(self._run_range, client, serialized_job)
            yield [worker] * (RANGES_PER_THREAD * thread_count)
        finally:
            with trio.move_on_after(0.5) as close_scope:
                close_scope.shield = True
                await run_in_thread(client.close)

    @contextmanager
    def _translate_client_errors(self) -> Iterator[None]:
        """Raise any exception of the Dask client as a `RunError`."""
        try:
            yield
        except UpcardError:
            raise
        except Exception as error:
            is_disconnected = isinstance(error, (CancelledError, OSError))
            cause = "its scheduler disconnected" if is_disconnected else repr(error)
            raise RunError(f"lost the cluster at {self.address}: {cause}") from None

    async def _connect(self) -> Any:
        try:
            import distributed
        except ImportError:
            problem = 'needs Dask; install it with: pip install ".[cluster]"'
            raise InputError(problem, "cluster") from None
        try:
            return await run_in_thread(
                distributed.Client,
                self.address,
                timeout=CONNECT_TIMEOUT_SECONDS,
                set_as_default=False,
            )
        except Exception as error:
            problem = f"cannot reach a Dask scheduler at {self.address} ({error})"
            raise InputError(problem, "cluster") from None

    async def _check_versions(self, client: Any) -> None:
        versions = await run_in_thread(
            client.run, eval, VERSION_EXPRESSION, {}, on_error="return"
        )
        if not versions:
            problem = f"the scheduler at {self.address} has no workers"
            raise InputError(problem, "cluster")
        for worker, version in versions.items():
            if version != __version__:
                version = version if isinstance(version, str) else "missing"
                raise _create_version_error(worker, version, __version__)

    async def _run_range(
        self, client: Any, serialized_job: bytes, shoe_range: ShoeRange
    ) -> Any:
        from distributed import KilledWorker

        with self._translate_client_errors():
            future = client.submit(
                run_remote_range, __version__, serialized_job, shoe_range, pure=False
            )
            try:
                response = await self._wait_for_result(client, future)
            except KilledWorker:
                raise RunError(f"{shoe_range} repeatedly killed their worker") from None
        if isinstance(response, UpcardError):
            raise response
        return response

    async def _wait_for_result(self, client: Any, future: Any) -> Any:
        from distributed import TimeoutError

        seconds_without_workers = 0
        while seconds_without_workers < NO_WORKERS_TIMEOUT_SECONDS:
            try:
                return await run_in_thread(future.result, timeout=1)
            except TimeoutError:
                seconds_without_workers += 1
                if await run_in_thread(client.nthreads):
                    seconds_without_workers = 0
        raise RunError(f"the cluster at {self.address} has no workers left")
