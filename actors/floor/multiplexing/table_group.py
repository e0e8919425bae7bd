"""Runs sessions at concurrent tables in one process."""

from collections import deque
from collections.abc import Sequence
from types import MethodType
from typing import Optional

from upcard.actors.floor.multiplexing.actor_reuse import ShoeQueue
from upcard.actors.floor.multiplexing.early_release import release_actors_early
from upcard.actors.floor.multiplexing.multiplexer import Multiplexer
from upcard.actors.floor.multiplexing.time_slices import assign_time_slices
from upcard.actors.floor.multiplexing.wake_clock import WakeClock
from upcard.actors.player import RemotePlayer
from upcard.actors.runtime.garbage_collection import defer_garbage_collection
from upcard.actors.runtime.session import Session, get_role_names
from upcard.actors.runtime.session_tasks import run_sessions
from upcard.actors.runtime.tasks import open_nursery
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.user_code.subclassing import is_asynchronous
from upcard.protocol.errors import RunError
from upcard.protocol.messages import TABLE, Message, Score, Settled

#: The sessions that run during a time slice. With fewer, task switches dominate; with
#: more, the actors no longer fit in the processor's cache.
SESSIONS_PER_TABLE = 160

#: The limit for all the tables of a process, which bounds its memory.
MAX_SESSIONS_IN_FLIGHT = 10_000

#: Batches shrink as a range ends, so it is several times the sessions in flight.
RANGE_SIZE_FACTOR, MAX_RANGE_SIZE = 8, 10_000


def get_sessions_per_table(table_count: int, has_bot: bool = False) -> int:
    """Return twice the usual number if `has_bot`, since half then wait for the bot."""
    count = 2 * SESSIONS_PER_TABLE if has_bot else SESSIONS_PER_TABLE
    return max(1, min(count, MAX_SESSIONS_IN_FLIGHT // table_count))


def get_max_session_count(table_count: int) -> int:
    """Return the number of sessions that `table_count` tables without a bot run."""
    return table_count * get_sessions_per_table(table_count)


def get_max_range_size(table_count: int) -> int:
    return min(MAX_RANGE_SIZE, RANGE_SIZE_FACTOR * get_max_session_count(table_count))


class TableGroup:
    """Runs `sessions`, which share their terms and classes, each at its `table_number`.

    A table starts a waiting session whenever one ends. After a crash, only the
    sessions before it continue, so the error that is raised is the first in order.
    `later_shoes` are played by reused actors, and `clock` is set at each wake.
    """

    def __init__(
        self,
        sessions: Sequence[Session],
        later_shoes: Sequence[int] = (),
        clock: Optional[WakeClock] = None,
    ) -> None:
        self.sessions, self.later_shoes = sessions, ShoeQueue(later_shoes)
        self.shuffler = Shuffler(sessions[0].terms)
        self.shuffler.prefetch_shoes(session.first_shoe for session in sessions)
        self.shuffler.prefetch_shoes(later_shoes)
        self.waiting: dict[int, deque[int]] = {}
        for index, session in enumerate(sessions):
            self.waiting.setdefault(session.table_number, deque()).append(index)
        self.table_count, self.clock = len(self.waiting), clock
        self.message_count = 0
        self.failed_index = len(sessions)
        self.error: Optional[RunError] = None

    def get_scores_by_shoe(self) -> dict[int, list[Score]]:
        """Return the results of sessions that have no bankroll."""
        last_shoes = {each.table.shoe: each.table.scores for each in self.sessions}
        return self.later_shoes.scores_by_shoe | last_shoes

    async def run(self) -> None:
        """Raise `RunError` for a crash, and `DeadlockError` if messages stop early."""
        with defer_garbage_collection():
            classes = self.sessions[0].list_actor_classes()
            if any(map(is_asynchronous, classes)):  # it needs its own task
                limit = get_max_session_count(self.table_count)
                self.message_count = await run_sessions(self.sessions, limit)
            else:
                has_bot = any(issubclass(each, RemotePlayer) for each in classes)
                await self._run_multiplexed(has_bot)

    async def _run_multiplexed(self, has_bot: bool) -> None:
        roles = get_role_names(self.sessions[0].terms.rules.seats)
        actors = {role: [None] * len(self.sessions) for role in roles}
        self.tables = {n: Multiplexer(actors, self._record_crash) for n in self.waiting}
        sessions_per_table = get_sessions_per_table(self.table_count, has_bot)
        session_count = min(sessions_per_table, len(self.sessions) // self.table_count)
        running_count = max(1, SESSIONS_PER_TABLE // session_count)
        assign_time_slices(self.tables.values(), running_count)
        async with open_nursery() as nursery:
            for table_number, table in self.tables.items():
                table.clock = self.clock
                release_actors_early(table, self.sessions)
                for _ in range(sessions_per_table):
                    self._start_next_session(table_number)
                nursery.start_soon(table.run)
        self.message_count = sum(table.message_count for table in self.tables.values())
        self.tables.clear()  # they refer to this object, in a reference cycle
        for session in self.sessions[: self.failed_index]:
            if session.table.ending is None:
                raise session.create_deadlock_error()
        if self.error:
            raise self.error

    def _start_next_session(self, table_number: int) -> None:
        waiting = self.waiting[table_number]
        if not waiting or waiting[0] > self.failed_index:
            return
        index, table = waiting.popleft(), self.tables[table_number]
        session = self.sessions[index]
        try:
            session.create_actors(self.shuffler, MethodType(table.connect, index))
        except RunError as error:
            return self._record_failure(index, error)
        table.add_session(index, session.actors)
        session.table.after_close = MethodType(self._replace_session, index)
        session.table.start()

    def _replace_session(self, index: int) -> None:
        session = self.sessions[index]
        if not self.later_shoes.restart_table(session.table):
            session.table.after_close = None  # a reference cycle
            for hook in self.tables[session.table_number].close_hooks:
                hook(index)
            self._start_next_session(session.table_number)

    def _record_crash(
        self, role: str, index: int, message: Optional[Message], cause: BaseException
    ) -> None:
        session = self.sessions[index]
        table, position = session.table, None
        # A Player may handle a result after the Table has moved on to the next round.
        if isinstance(message, Settled) and role != TABLE and not table.ending:
            if not self.tables[session.table_number].tasks[TABLE].has_queued(message):
                position = table.shoe - (not table.cards_left), table.round - 1
        self._record_failure(index, session.create_crash_error(role, cause, position))

    def _record_failure(self, index: int, error: RunError) -> None:
        for later_index in range(index, self.failed_index):
            table_number = self.sessions[later_index].table_number
            self.tables[table_number].stop_session(later_index)
        if index < self.failed_index:
            self.failed_index, self.error = index, error
