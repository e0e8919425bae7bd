"""Runs a job in the current process."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

from upcard.actors.floor.workers.job import Job, Worker

T = TypeVar("T")


@dataclass(frozen=True)
class LocalExecutor:
    """A `worker_count` above 1 suits a job whose worker releases the GIL in threads."""

    worker_count: int

    @asynccontextmanager
    async def open(self, job: Job[T]) -> AsyncIterator[Sequence[Worker[T]]]:
        async with job.open() as worker:
            yield [worker] * self.worker_count
