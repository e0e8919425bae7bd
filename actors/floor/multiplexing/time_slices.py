"""Round-robin scheduling of tables, whose actors do not all fit in the CPU cache."""

from collections.abc import Awaitable, Collection
from typing import Optional

import trio

from upcard.actors.floor.multiplexing.multiplexer import Multiplexer

#: The length of a time slice in wakes of the Dealer's task: some tens of milliseconds.
WAKES_PER_SLICE = 128

#: Every table starts with this many wakes, so that all begin their first round at once.
INITIAL_WAKE_COUNT = 4


class TimeSlice:
    """One table's claim on `semaphore`, which limits the tables that run at once.

    A table releases its slice when it has no queued message, so one that waits for a
    bot delays no other table.
    """

    def __init__(self, semaphore: trio.Semaphore) -> None:
        self._semaphore, self._is_held = semaphore, False
        self._remaining_wakes = INITIAL_WAKE_COUNT

    def count_wake(self) -> Optional[Awaitable[None]]:
        self._remaining_wakes -= 1
        return self._renew() if self._remaining_wakes < 0 else None

    async def _renew(self) -> None:
        """Wait for a new slice, behind the tables that are already waiting."""
        self.release()
        await self._semaphore.acquire()
        self._is_held, self._remaining_wakes = True, WAKES_PER_SLICE

    def release(self) -> None:
        if self._is_held:
            self._is_held, self._remaining_wakes = False, 0
            self._semaphore.release()


def assign_time_slices(tables: Collection[Multiplexer], running_count: int) -> None:
    """Let only `running_count` of `tables` run at once."""
    if running_count < len(tables):
        semaphore = trio.Semaphore(running_count)
        for table in tables:
            time_slice = TimeSlice(semaphore)
            table.wake_hooks.append(time_slice.count_wake)
            table.idle_hooks.append(time_slice.release)
