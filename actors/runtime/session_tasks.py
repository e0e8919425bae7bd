"""Runs sessions with a task for each actor, and explains a crash or a deadlock."""

import math
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Optional

import trio

from upcard.actors.actor import Actor, ActorGroup, Inbox
from upcard.actors.player import RemotePlayer
from upcard.actors.runtime.session import Session, get_role_names
from upcard.actors.runtime.tasks import open_nursery
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.protocol.errors import RunError
from upcard.protocol.messages import Message

#: The seconds between tests for a deadlock, unless a session has long been waiting.
DEADLOCK_TEST_INTERVAL = 0.25

#: An actor that falls further behind than this many messages has an inexact location.
MAX_TRACKED_MESSAGES = 256

#: Takes a message on its way out of an inbox, and returns whether the actor gets it.
MessageFilter = Callable[[Message], Awaitable[bool]]


class FilteredInbox(trio.abc.ReceiveChannel[Message]):
    def __init__(self, inbox: Inbox, is_delivered: MessageFilter) -> None:
        self._inbox, self._is_delivered = inbox, is_delivered

    async def receive(self) -> Message:
        while True:
            message = await self._inbox.receive()
            if await self._is_delivered(message):
                return message

    async def aclose(self) -> None:
        await self._inbox.aclose()


class SessionTasks(ActorGroup):
    """Creates the actors of `session`.

    Before they run, a role may be removed from `actors`, or be given one of `filters`.
    """

    def __init__(self, session: Session, shuffler: Optional[Shuffler] = None) -> None:
        super().__init__(get_role_names(session.terms.rules.seats))
        self.session, self.message_count = session, 0
        #: By receiver, the shoe and the round of its most recent messages.
        self._positions: dict[str, deque[tuple[int, int]]] = {
            role: deque(maxlen=MAX_TRACKED_MESSAGES) for role in self.inboxes
        }
        self._tasks: dict[str, trio.lowlevel.Task] = {}
        self._cancel_scope = trio.CancelScope()
        self._error: Optional[RunError] = None
        session.create_actors(shuffler or Shuffler(session.terms), self.connect)
        self.actors = dict(session.actors)
        self.filters: dict[str, MessageFilter] = {}
        for role, actor in self.actors.items():
            if isinstance(actor, RemotePlayer):
                actor.fail = partial(self._fail, role)

    async def run_session(self, detects_deadlock: bool = True) -> None:
        """Raise `RunError` for a crash, and `DeadlockError` if messages stop early."""
        with self._cancel_scope:
            async with open_nursery() as nursery:
                if detects_deadlock:
                    nursery.start_soon(self._cancel_on_deadlock)
                await self.run(self.actors)
                nursery.cancel_scope.cancel()
        if self._error:
            raise self._error
        if detects_deadlock and not self.session.table.ending:
            raise self.session.create_deadlock_error()

    def _send(self, sender: str, receiver: str, message: Message) -> None:
        self.message_count += 1
        table = self.session.table
        self._positions[receiver].append((table.shoe, table.round))
        super()._send(sender, receiver, message)

    async def run_role(self, role: str, actor: Actor, inbox: Inbox) -> None:
        self._tasks[role] = trio.lowlevel.current_task()
        if role in self.filters:
            inbox = FilteredInbox(inbox, self.filters[role])
        try:
            await super().run_role(role, actor, inbox)
        except (Exception, SystemExit) as error:
            self._fail(role, error)
        del self._tasks[role]

    def _fail(self, role: str, cause: BaseException) -> None:
        positions = self._positions[role]
        age = self.inboxes[role].statistics().current_buffer_used + 1
        position = positions[-age] if age <= len(positions) else None
        error = self.session.create_crash_error(role, cause, position)
        self._error = self._error or error
        self._cancel_scope.cancel()

    async def _cancel_on_deadlock(self) -> None:
        start_time, message_count = trio.current_time(), 0
        while True:
            if message_count != self.message_count:
                start_time, message_count = trio.current_time(), self.message_count
            waited_seconds = trio.current_time() - start_time
            await trio.sleep(max(DEADLOCK_TEST_INTERVAL, waited_seconds / 100))
            if all(map(self._is_blocked, self._tasks)):
                return self._cancel_scope.cancel()

    def _is_blocked(self, role: str) -> bool:
        """Return whether only a message from another actor can wake the task."""
        task, actor = self._tasks[role], self.session.actors[role]
        # trio has no public way to read the deadline of another task.
        deadline = task._cancel_status.effective_deadline()  # type: ignore
        return bool(
            self.inboxes[role].statistics().tasks_waiting_receive
            and not task.child_nurseries
            and deadline >= trio.current_effective_deadline()
            and not (isinstance(actor, RemotePlayer) and actor.is_waiting)
        )


async def run_sessions(
    sessions: Sequence[Session],
    limit: float = math.inf,
    create_tasks: Callable[[Session, Shuffler], SessionTasks] = SessionTasks,
) -> int:
    """Run up to `limit` of `sessions` at once, and return the number of messages.

    After a failure, only the sessions before it continue, so the error that is raised
    is the first in order.
    """
    shuffler = Shuffler(sessions[0].terms)
    cancel_scopes = [trio.CancelScope() for _ in sessions]
    waiting, message_count = iter(enumerate(sessions)), 0
    errors: dict[int, RunError] = {}

    async def run_waiting_sessions() -> None:
        nonlocal message_count
        for index, session in waiting:
            if cancel_scopes[index].cancel_called:
                return
            with cancel_scopes[index]:
                try:
                    tasks = create_tasks(session, shuffler)
                    await tasks.run_session()
                except RunError as error:
                    errors[index] = error
                    for scope in cancel_scopes[index + 1 :]:
                        scope.cancel()
                else:
                    message_count += tasks.message_count
                    session.release_actors()

    async with open_nursery() as nursery:
        for _ in range(int(min(limit, len(sessions)))):
            nursery.start_soon(run_waiting_sessions)
    if errors:
        raise errors[min(errors)]
    return message_count
