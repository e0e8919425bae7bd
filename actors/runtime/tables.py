"""Runs sessions at concurrent tables in one process."""

from collections import deque
from collections.abc import Sequence
from types import MethodType
from typing import Optional

import trio

from upcard.actors.deck.shuffler import Shuffler
from upcard.actors.runtime.garbage_collection import defer_garbage_collection
from upcard.actors.runtime.router import Router
from upcard.actors.runtime.session import Session, get_role_names
from upcard.actors.runtime.tasks import open_nursery
from upcard.actors.runtime.time_slices import TimeSlice
from upcard.actors.runtime.wake_clock import WakeClock
from upcard.protocol.errors import RunError
from upcard.protocol.messages import TABLE, Message

#: The sessions that run during a time slice. With fewer, task switches dominate; with
#: more, the actors no longer fit in the processor's cache.
SESSIONS_PER_TABLE = 160

#: The limit for all the tables of a process, which bounds its memory.
MAX_SESSIONS_IN_FLIGHT = 10_000

#: Batches shrink as a range ends, so it is several times the sessions in flight.
RANGE_SIZE_FACTOR, MAX_RANGE_SIZE = 8, 10_000


def get_sessions_per_table(table_count: int) -> int:
    return max(1, min(SESSIONS_PER_TABLE, MAX_SESSIONS_IN_FLIGHT // table_count))


def get_max_session_count(table_count: int) -> int:
    """Return the number of sessions that `table_count` tables run at once."""
    return table_count * get_sessions_per_table(table_count)


def get_max_range_size(table_count: int) -> int:
    return min(MAX_RANGE_SIZE, RANGE_SIZE_FACTOR * get_max_session_count(table_count))


class TableGroup:
    """Runs `sessions`, which share their terms, each at its own `table_number`.

    A table starts a waiting session whenever one ends. After a crash, only the
    sessions before it continue, so the error that is raised is the first in order.

    Each of `later_shoes` is played by the actors of a session that has ended, which
    saves creating them. Those actors must keep no state between shoes, and never crash.
    """

    def __init__(
        self,
        sessions: Sequence[Session],
        router_class: type[Router] = Router,
        later_shoes: Sequence[int] = (),
    ) -> None:
        self.sessions = sessions
        self.shuffler = Shuffler(sessions[0].terms)
        self.shuffler.prefetch_shoes(session.first_shoe for session in sessions)
        self.shuffler.prefetch_shoes(later_shoes)
        self.later_shoes = iter(later_shoes)
        roles = get_role_names(sessions[0].terms.rules.seats)
        self.waiting: dict[int, deque[int]] = {}
        for index, session in enumerate(sessions):
            self.waiting.setdefault(session.table_number, deque()).append(index)
        self.routers = {
            number: router_class(roles, self._record_crash) for number in self.waiting
        }
        self.sessions_per_table = get_sessions_per_table(len(self.routers))
        self.failed_index = len(sessions)
        self.error: Optional[RunError] = None

    @property
    def message_count(self) -> int:
        return sum(router.message_count for router in self.routers.values())

    def attach_clock(self, clock: WakeClock) -> None:
        """Make every task set the `wake_time` of `clock`."""
        for router in self.routers.values():
            router.clock = clock

    async def run(self) -> None:
        """Raise `RunError` for a crash, and `DeadlockError` if messages stop early."""
        self._assign_time_slices()
        with defer_garbage_collection():
            async with open_nursery() as nursery:
                for table_number in self.routers:
                    nursery.start_soon(self._run_table, table_number)
        for session in self.sessions[: self.failed_index]:
            if session.table.ending is None:
                raise session.create_deadlock_error()
        if self.error:
            raise self.error
        self.sessions = ()  # the routers refer to this object, in a reference cycle

    def _assign_time_slices(self) -> None:
        """Limit the tables that run at once to `SESSIONS_PER_TABLE` sessions in all."""
        table_count = len(self.routers)
        session_count = min(self.sessions_per_table, len(self.sessions) // table_count)
        running_table_count = SESSIONS_PER_TABLE // session_count
        if running_table_count < table_count:
            semaphore = trio.Semaphore(running_table_count)
            for router in self.routers.values():
                router.time_slice = TimeSlice(semaphore)

    async def _run_table(self, table_number: int) -> None:
        router = self.routers[table_number]
        for _ in range(self.sessions_per_table):
            self._start_next_session(table_number)
        router.mailboxes[TABLE].flush()
        if router.queued_batch_count:
            async with open_nursery() as nursery:
                router.start_tasks(nursery)
                await router.idle_event.wait()
                nursery.cancel_scope.cancel()

    def _start_next_session(self, table_number: int) -> None:
        waiting = self.waiting[table_number]
        if not waiting or waiting[0] > self.failed_index:
            return
        index, router = waiting.popleft(), self.routers[table_number]
        session = self.sessions[index]
        try:
            session.join_router(router, index, self.shuffler)
        except RunError as error:
            return self._record_failure(index, error)
        session.table.after_close = MethodType(self._replace_session, index)
        session.table.start()

    def _replace_session(self, index: int) -> None:
        session = self.sessions[index]
        if shoe := next(self.later_shoes, None):
            return session.table.restart(shoe)
        session.table.after_close = None  # a reference cycle
        router = self.routers[session.table_number]
        router.closed_sessions[index] = session.release_actors
        self._start_next_session(session.table_number)

    def _record_crash(
        self, role: str, index: int, message: Optional[Message], cause: BaseException
    ) -> None:
        if isinstance(cause, BrokenPipeError):  # the reader of our output has exited
            raise cause
        error = self.sessions[index].create_crash_error(role, cause, message)
        error.__cause__ = cause
        self._record_failure(index, error)

    def _record_failure(self, index: int, error: RunError) -> None:
        for later_index in range(index, self.failed_index):
            table_number = self.sessions[later_index].table_number
            self.routers[table_number].stop_session(later_index)
        if index < self.failed_index:
            self.failed_index, self.error = index, error
