"""The tasks and channels of one table.

Each role is one trio task, with a channel as its inbox. A task switch costs
ten times as much as a handler, so a table runs many sessions at once: each task holds
one actor per session, drains its inbox, runs the handlers, and sends one batch to each
receiver. A batch carries its sender once. The batching is invisible to the actors.
"""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from operator import itemgetter
from types import MethodType
from typing import Any, Optional

import trio

from upcard.actors.runtime.inbox import Inbox
from upcard.actors.runtime.time_slices import TimeSlice
from upcard.actors.runtime.wake_clock import WakeClock
from upcard.protocol.messages import DEALER, PLAYER, Envelope, Message, Send

#: Takes a role, a session index, a message and the exception that its handler raised.
CrashHandler = Callable[[str, int, Optional[Message], BaseException], None]

#: Closed sessions are freed in groups of this size, because it takes a scan.
RELEASE_SIZE = 32

_get_session_index = itemgetter(0)


def is_answer_route(sender: str, receiver: str) -> bool:
    """Whatever a Player sends to a Dealer goes to `on_answer`, with its sender."""
    return receiver == DEALER and sender.startswith(PLAYER)


def deliver_message(
    actor: Any, sender: str, receiver: str, message: Message
) -> Optional[Awaitable[None]]:
    """Call the handler of `actor`, the `receiver`, and return its coroutine if any."""
    if is_answer_route(sender, receiver):
        return actor.on_answer(message, sender)  # type: ignore[no-any-return]
    return getattr(actor, message.handler_name)(message)  # type: ignore[no-any-return]


class Route:
    """The messages from one role to another that have not yet been flushed."""

    def __init__(self, sender: str, receiver: "Mailbox") -> None:
        self.sender, self.receiver = sender, receiver
        self.carries_answers = is_answer_route(sender, receiver.role)
        self.pending: list[Envelope] = []
        append = self.pending.append

        def enqueue(session_index: int, message: Message) -> None:
            return append((session_index, message))  # one instruction fewer

        self.enqueue = enqueue


Batch = tuple[Route, list[Envelope]]


class Backlog:
    """Replaces an actor that is waiting or stopped, and queues its handlers' calls."""

    def __init__(self) -> None:
        self.calls: deque[tuple[str, tuple[Any, ...]]] = deque()

    def __getattr__(self, handler_name: str) -> Callable[..., None]:
        return lambda *arguments: self.calls.append((handler_name, arguments))


class Mailbox:
    """One role at one table: its inbox, its actor in each session, and its routes."""

    def __init__(self, role: str, router: "Router") -> None:
        self.role, self.router = role, router
        # Unbounded, because each session has only a few messages in flight.
        self.inbox: Inbox[Batch] = Inbox()
        self.actors: dict[int, Any] = {}
        self.routes: dict[str, Route] = {}
        #: The sessions whose actor is in a coroutine.
        self.waiting_indices: set[int] = set()

    def flush(self) -> None:
        """Move this role's pending messages into their receivers' channels."""
        for route in self.routes.values():
            if pending := route.pending:
                route.receiver.inbox.send_nowait((route, pending.copy()))
                pending.clear()
                self.router.queued_batch_count += 1

    async def serve(self, nursery: trio.Nursery) -> None:
        """Handle this role's messages until cancelled."""
        router, inbox = self.router, self.inbox
        while True:
            batches = await inbox.receive()
            # Every round passes through the Dealer, so its task paces the table.
            if self.role == DEALER and (time_slice := router.time_slice):
                if not time_slice.remaining_wakes:
                    await time_slice.renew()
                time_slice.remaining_wakes -= 1
            if clock := router.clock:
                clock.wake_time = clock.read_time()
            for route, envelopes in batches:
                self._handle_batch(route, envelopes, nursery)
            if clock:
                clock.wake_time = 0
            self.flush()
            router.queued_batch_count -= len(batches)
            if not router.queued_batch_count:
                router.finish_work(0)
            # No other task holds received batches across a checkpoint.
            if self.role == DEALER and len(router.closed_sessions) >= RELEASE_SIZE:
                router.release_sessions()

    def _handle_batch(
        self, route: Route, envelopes: list[Envelope], nursery: trio.Nursery
    ) -> None:
        """Call `deliver_message` for each envelope, inlined because that saves 15%."""
        self.router.message_count += len(envelopes)
        actors, sender, remaining = self.actors, route.sender, iter(envelopes)
        while True:  # repeats after a crash, with the `remaining` envelopes
            try:
                if route.carries_answers:
                    for index, message in remaining:
                        if result := actors[index].on_answer(message, sender):
                            self._start_coroutine(index, message, result, nursery)
                    return
                for index, message in remaining:
                    if result := getattr(actors[index], message.handler_name)(message):
                        self._start_coroutine(index, message, result, nursery)
                return
            except (Exception, SystemExit) as error:
                self.router.on_crash(self.role, index, message, error)

    def _start_coroutine(
        self,
        index: int,
        message: Message,
        coroutine: Awaitable[None],
        nursery: trio.Nursery,
    ) -> None:
        actor, backlog = self.actors[index], Backlog()
        self.actors[index] = backlog
        self.waiting_indices.add(index)
        self.router.work_count += 1
        arguments = index, actor, backlog, message, coroutine
        nursery.start_soon(self._await_actor, *arguments, name=self.role)

    async def _await_actor(
        self,
        index: int,
        actor: Any,
        backlog: Backlog,
        message: Message,
        coroutine: Awaitable[None],
    ) -> None:
        """Finish the `coroutine` of `actor`, and then handle its `backlog` in order."""
        try:
            while True:
                if isinstance(coroutine, Awaitable):
                    await coroutine
                self.flush()
                if self.actors[index] is not backlog:  # the session was stopped
                    break
                if not backlog.calls:
                    self.actors[index] = actor
                    break
                handler_name, arguments = backlog.calls.popleft()
                message = arguments[0]
                coroutine = getattr(actor, handler_name)(*arguments)
            self.waiting_indices.remove(index)
        except (Exception, SystemExit) as error:
            self.router.on_crash(self.role, index, message, error)
        self.router.finish_work(1)


class Router:
    """Delivers each message exactly once, and in order on any one route.

    An actor is any object with an `on_<message_name>` method for each message type
    that it receives. A coroutine handler delays only its own actor. If a handler
    raises, `on_crash` is called, and other sessions continue.
    """

    def __init__(self, roles: Iterable[str], on_crash: CrashHandler) -> None:
        self.mailboxes = {role: Mailbox(role, self) for role in roles}
        self.on_crash = on_crash
        self.message_count = 0
        #: By index, a function that frees each session that has ended.
        self.closed_sessions: dict[int, Callable[[], None]] = {}
        self.queued_batch_count = 0
        #: Running coroutines, and answers due from a bot.
        self.work_count = 0
        self.time_slice: Optional[TimeSlice] = None
        self.clock: Optional[WakeClock] = None
        self.idle_event = trio.Event()

    def connect(self, session_index: int, sender: str, receiver: str) -> Send:
        """Return the function with which `sender` sends to `receiver` in a session."""
        try:
            route = self.mailboxes[sender].routes[receiver]
        except KeyError:
            route = Route(sender, self.mailboxes[receiver])
            self.mailboxes[sender].routes[receiver] = route
        # A bound method is the smallest and fastest form of partial application.
        return MethodType(route.enqueue, session_index)

    def add_session(self, session_index: int, actors: dict[str, Any]) -> None:
        """Register a session's `actors`, by role."""
        for role, mailbox in self.mailboxes.items():
            mailbox.actors[session_index] = actors[role]

    def stop_session(self, session_index: int) -> None:
        """Deliver no further message in a session."""
        for mailbox in self.mailboxes.values():
            mailbox.actors[session_index] = Backlog()

    def release_sessions(self) -> None:
        """Free the actors of the `closed_sessions` that have no message in flight.

        New sessions then reuse memory that is still in the processor's cache.
        """
        indices = set(self.closed_sessions)
        for mailbox in self.mailboxes.values():
            indices -= mailbox.waiting_indices
            for _, envelopes in mailbox.inbox.items:
                indices.difference_update(map(_get_session_index, envelopes))
            for route in mailbox.routes.values():
                indices.difference_update(map(_get_session_index, route.pending))
        for index in indices:
            self.closed_sessions.pop(index)()
            for mailbox in self.mailboxes.values():
                del mailbox.actors[index]

    def start_tasks(self, nursery: trio.Nursery) -> None:
        for role, mailbox in self.mailboxes.items():
            nursery.start_soon(mailbox.serve, nursery, name=role)

    def finish_work(self, count: int) -> None:
        """Subtract `count` from `work_count`, and report a table that is idle."""
        self.work_count -= count
        if not self.queued_batch_count:
            if self.time_slice:
                self.time_slice.release()
            if not self.work_count:
                self.idle_event.set()
