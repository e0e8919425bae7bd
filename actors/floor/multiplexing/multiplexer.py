"""Runs many sessions on one table's tasks and channels.

As in `actor.py`, each role is one trio task that receives from one channel. But a task
switch costs ten times as much as a handler, so here a task has one actor for each
session, and a channel carries batches of messages. The actors cannot tell.
"""

import math
from collections.abc import Awaitable, Callable
from functools import partial
from types import MethodType
from typing import Any, Optional

import trio

from upcard.actors.floor.multiplexing.wake_clock import WakeClock
from upcard.actors.player import RemotePlayer
from upcard.actors.runtime.driver import reject_coroutine
from upcard.actors.runtime.tasks import open_nursery
from upcard.protocol.messages import DEALER, PLAYER, TABLE, Message, Send

#: Takes a role, a session index, a message and the exception that its handler raised.
CrashHandler = Callable[[str, int, Optional[Message], BaseException], None]

#: A sender's role, and parallel lists of session indices and messages. A list of pairs
#: would take more of the processor's cache.
Segment = tuple[str, list[int], list[Message]]

#: What a channel carries. Other senders add their segments until it is handled, which
#: saves a send and a receive for each.
Batch = list[Segment]


class Route:
    """The messages from one role to another that are not yet in a batch."""

    def __init__(self, receiver: "RoleTask") -> None:
        self.receiver = receiver
        self.indices: list[int] = []
        self.messages: list[Message] = []

        # A default argument is read faster than a closure's variable.
        def enqueue(
            index: int,
            message: Message,
            append_index: Any = self.indices.append,
            append_message: Any = self.messages.append,
        ) -> Any:
            append_index(index)
            return append_message(message)

        self.enqueue = enqueue


class StoppedActor:
    """Ignores every message."""

    def __getattr__(self, handler_name: str) -> Callable[..., None]:
        return lambda *arguments: None


STOPPED_ACTOR = StoppedActor()


class RoleTask:
    """One role at one table: its channel, its actor in each session, and its routes."""

    def __init__(self, role: str, table: "Multiplexer") -> None:
        self.role, self.table = role, table
        self.outbox, self.inbox = trio.open_memory_channel[Batch](math.inf)
        self.open_batch: Batch = []  # sent to this task, unless it is empty
        self.actors = table.actors_by_role[role]
        self.routes: dict[str, Route] = {}

    async def run(self) -> None:
        table, inbox = self.table, self.inbox
        while True:
            batch = await inbox.receive()
            # Every round passes through the Dealer, so its task sets the pace.
            if self.role == DEALER:
                for hook in table.wake_hooks:
                    if delay := hook():
                        await delay
            if clock := table.clock:
                clock.wake_time = clock.read_time()
            self.open_batch = []
            for segment in batch:
                self._handle_segment(*segment)
            del batch, segment  # while their messages are still in the cache
            if clock:
                clock.wake_time = 0
            table.batch_count -= 1
            self.flush()

    def flush(self) -> None:
        """Send this role's pending messages to their receivers' channels."""
        table = self.table
        for route in self.routes.values():
            if route.messages:
                batch = route.receiver.open_batch
                if not batch:
                    route.receiver.outbox.send_nowait(batch)
                    table.batch_count += 1
                batch.append((self.role, route.indices.copy(), route.messages.copy()))
                route.indices.clear()
                route.messages.clear()
        if not table.batch_count:
            table.report_idle()

    def has_queued(self, message: Message) -> bool:
        return any(
            each is message for *_, messages in self.open_batch for each in messages
        )

    def _handle_segment(
        self, sender: str, indices: list[int], messages: list[Message]
    ) -> None:
        self.table.message_count += len(messages)
        actors, remaining = self.actors, zip(indices, messages)
        while True:  # repeats after a crash, with the `remaining` messages
            try:
                if sender.startswith(PLAYER):  # saves a `SeatMessage` for each answer
                    for index, message in remaining:
                        if result := actors[index].on_answer(message, sender):
                            reject_coroutine(result)
                    return
                for index, message in remaining:
                    if result := getattr(actors[index], message.handler_name)(message):
                        reject_coroutine(result)
                return
            except (Exception, SystemExit) as error:
                self.table.on_crash(self.role, index, message, error)


class Multiplexer:
    """One table. It delivers each message once, and in order on any one route.

    No actor may be asynchronous. If a handler raises, `on_crash` is called, and other
    sessions continue. `actors_by_role` has a list element for each session index.
    """

    def __init__(
        self, actors_by_role: dict[str, list[Any]], on_crash: CrashHandler
    ) -> None:
        self.actors_by_role = actors_by_role
        self.tasks = {role: RoleTask(role, self) for role in actors_by_role}
        self.on_crash = on_crash
        self.message_count = self.batch_count = 0
        self.clock: Optional[WakeClock] = None
        #: Called when the Dealer's task wakes. It awaits any result.
        self.wake_hooks: list[Callable[[], Optional[Awaitable[None]]]] = []
        #: Called when no message is in flight.
        self.idle_hooks: list[Callable[[], None]] = []
        #: Called with the index of a session whose Table has ended it.
        self.close_hooks: list[Callable[[int], None]] = []
        self._remote_players: dict[tuple[int, str], RemotePlayer] = {}
        self._finished = trio.Event()

    def connect(self, session_index: int, sender: str, receiver: str) -> Send:
        """Return the function with which `sender` sends to `receiver` in a session."""
        routes = self.tasks[sender].routes
        if receiver not in routes:
            routes[receiver] = Route(self.tasks[receiver])
        # A bound method is the smallest and fastest form of partial application.
        return MethodType(routes[receiver].enqueue, session_index)

    def add_session(self, session_index: int, actors: dict[str, Any]) -> None:
        """Register a session's `actors`, by role."""
        for role, task in self.tasks.items():
            actor = task.actors[session_index] = actors[role]
            if isinstance(actor, RemotePlayer):
                self._remote_players[session_index, role] = actor
                actor.flush = task.flush
                actor.fail = partial(self.on_crash, role, session_index, None)

    def stop_session(self, session_index: int) -> None:
        """Free a session's actors, and deliver no further message to them."""
        for role, task in self.tasks.items():
            task.actors[session_index] = STOPPED_ACTOR
            if self._remote_players:
                self._remote_players.pop((session_index, role), None)

    async def run(self) -> None:
        """Return when no message is in flight, and none is due from a remote Player."""
        self.tasks[TABLE].flush()
        async with open_nursery() as nursery:
            for role, task in self.tasks.items():
                nursery.start_soon(task.run, name=role)
            await self._finished.wait()
            nursery.cancel_scope.cancel()

    def report_idle(self) -> None:
        for hook in self.idle_hooks:
            hook()
        if not any(player.is_waiting for player in self._remote_players.values()):
            self._finished.set()
