"""The interface between a job and the workers that run it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Optional, Protocol, TypeVar

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class ShoeRange:
    """Consecutive shoe numbers, or session numbers. One shoe may have `max_hands`."""

    first: int
    count: int
    max_hands: Optional[int] = None
    #: Whether this is one of the small ranges with which a long run starts and ends.
    is_small: bool = False
    #: In a comparison, the players that skip these shoes.
    finished_indices: frozenset[int] = frozenset()

    @property
    def numbers(self) -> range:
        return range(self.first, self.first + self.count)

    def __str__(self) -> str:
        return f"shoes {self.first} to {self.numbers[-1]}"


#: Runs one range. The result depends only on the range, so a retry is safe.
Worker = Callable[[ShoeRange], Awaitable[T]]


class Job(Protocol[T_co]):
    """A picklable description of work, which is run one range at a time."""

    @property
    def max_range_size(self) -> int:
        """A size that amortizes the cost of dispatch but still finishes quickly."""

    @property
    def releases_gil(self) -> bool:
        """Whether threads run it in parallel, so that it needs no processes."""

    def open(self) -> AbstractAsyncContextManager[Worker[T_co]]:
        """Acquire any resources, such as a bot, and yield a worker in this process."""


#: Yields workers for one job that can run concurrently, and then stops them.
WorkerPool = AbstractAsyncContextManager[Sequence[Worker[T]]]


@asynccontextmanager
async def open_local_workers(job: Job[T], count: int) -> AsyncIterator[list[Worker[T]]]:
    """Run `job` in this process. A `count` above 1 suits one that releases the GIL."""
    async with job.open() as worker:
        yield [worker] * count
