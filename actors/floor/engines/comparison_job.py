"""Plays the same shoes with several players."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import numpy as np

from upcard.actors.floor.engines.batch import ShoeBatch
from upcard.actors.floor.workers.job import Job, ShoeRange, Worker
from upcard.actors.results.tally import Moments, Tally


@dataclass(frozen=True)
class ComparisonBatch:
    """Each player's tally, and the moments of all their `shoe_totals` rows.

    A skipped shoe has zero totals, so it adds nothing to any sum or covariance.
    `differing_shoes[i, j]` counts the shoes in which players i < j have unequal totals.
    """

    tallies: list[Tally]
    joint_moments: Moments
    differing_shoes: np.ndarray


@dataclass(frozen=True)
class ComparisonJob:
    """A job of several `jobs`, which use one engine and keep their shoe totals."""

    jobs: list[Job[ShoeBatch]]

    @property
    def max_range_size(self) -> int:
        divisor = len(self.jobs) if self.releases_gil else 1
        return min(job.max_range_size for job in self.jobs) // divisor + 1

    @property
    def releases_gil(self) -> bool:
        return self.jobs[0].releases_gil

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Worker[ComparisonBatch]]:
        async def play_range(shoe_range: ShoeRange) -> ComparisonBatch:
            tallies = [Tally()] * len(workers)
            totals = np.zeros((len(workers), 3, shoe_range.count), np.int64)
            for index, worker in enumerate(workers):
                if index not in shoe_range.finished_indices:
                    batch = await worker(shoe_range)
                    tallies[index], totals[index] = batch.tally, batch.shoe_totals
            differing_shoes = np.zeros((len(workers), len(workers)), np.int64)
            for index, each in enumerate(totals):
                differs = (totals[:index] != each).any(axis=1)
                differing_shoes[:index, index] = differs.sum(axis=1)
            moments = Moments.from_rows(totals.reshape(-1, shoe_range.count))
            return ComparisonBatch(tallies, moments, differing_shoes)

        async with AsyncExitStack() as stack:
            workers = [await stack.enter_async_context(job.open()) for job in self.jobs]
            yield play_range
