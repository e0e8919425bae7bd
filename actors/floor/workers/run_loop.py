"""The run loop that every simulation, comparison and set of sessions uses."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Optional, Protocol, TypeVar

import trio

from upcard.actors.floor.workers.job import ShoeRange, Worker, WorkerPool
from upcard.actors.floor.workers.scheduler import Scheduler
from upcard.actors.runtime.tasks import open_nursery, require_trio
from upcard.protocol.errors import RunError

T = TypeVar("T")
R = TypeVar("R", bound="RunResult")

#: Bounds the finished batches that wait in memory behind a slow worker.
MAX_PENDING_RANGES_PER_WORKER = 3


class RunResult(Protocol):
    """An immutable result that accumulates a job's batches."""

    @property
    def progress(self) -> int:
        """The amount of work done, in the units of the scheduler's target."""

    def merge_batch(self: R, batch: Any, seconds: float) -> R:
        """Return this result with `batch` added, `seconds` into the run."""

    def mark_complete(self: R, seconds: float) -> R:
        """Return this result as the final one, `seconds` into the run."""


@dataclass
class _PendingRange:
    shoe_range: ShoeRange
    batch: Any = None
    error: Optional[RunError] = None


async def run_job(
    pool: WorkerPool[T],
    scheduler: Scheduler,
    result: R,
    *,
    on_batch: Optional[Callable[[T], None]] = None,
    on_progress: Optional[Callable[[R], None]] = None,
    stop_condition: Optional[Callable[[R], bool]] = None,
) -> R:
    """Run the ranges of `scheduler` on `pool`, and merge them into `result`.

    Batches are committed in shoe order. Each commit calls `on_batch` and then
    `on_progress`, and is never interrupted. `stop_condition` is tested at the
    scheduler's checkpoints. A range's `RunError` is raised after all earlier ranges are
    committed, so it does not depend on the number of workers.
    """
    require_trio()
    start_time = time.perf_counter()
    pending: deque[_PendingRange] = deque()
    idle_workers = trio.lowlevel.ParkingLot()
    is_finished = False

    @trio.lowlevel.enable_ki_protection
    def commit_finished_ranges() -> None:
        nonlocal result, is_finished
        while pending and pending[0].batch is not None and not is_finished:
            finished = pending.popleft()
            if on_batch:
                on_batch(finished.batch)
            seconds = time.perf_counter() - start_time
            result = result.merge_batch(finished.batch, seconds)
            if on_progress:
                on_progress(result)
            scheduler.commit_range(finished.shoe_range, result.progress)
            is_finished = scheduler.is_finished or bool(
                stop_condition and scheduler.is_at_checkpoint and stop_condition(result)
            )
        if pending and pending[0].error and not is_finished:
            raise pending[0].error
        idle_workers.unpark_all()

    async def run_worker(worker: Worker[T]) -> None:
        while not is_finished:
            has_capacity = len(pending) < MAX_PENDING_RANGES_PER_WORKER * len(workers)
            can_start = has_capacity and not any(each.error for each in pending)
            if can_start and (shoe_range := scheduler.take_range(len(workers))):
                pending.append(current := _PendingRange(shoe_range))
                try:
                    current.batch = await worker(shoe_range)
                except RunError as error:
                    current.error = error
                commit_finished_ranges()
                await trio.lowlevel.checkpoint()  # a worker need not have one
            else:
                await idle_workers.park()
        nursery.cancel_scope.cancel()

    async with pool as workers, open_nursery() as nursery:
        for worker in workers:
            nursery.start_soon(run_worker, worker)
    return result.mark_complete(time.perf_counter() - start_time)
