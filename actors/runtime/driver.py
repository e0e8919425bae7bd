"""Runs one session's actors synchronously, with no event loop.

The auditor, the grader, `Solo` and the Gym environment all use it.
"""

import inspect
import types
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import Any, Optional

import trio

from upcard.actors.actor import Actor, run_actor
from upcard.actors.runtime.session import Session
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.user_code.subclassing import is_asynchronous
from upcard.protocol.errors import RunError
from upcard.protocol.messages import PLAYER, Message, SeatMessage, Send

#: The roles of a sender and a receiver.
Route = tuple[str, str]

#: A sender, a receiver, a message, and the shoe and the round in which it was sent.
Envelope = tuple[str, str, Message, int, int]

NO_EVENT_LOOP = "waits for something other than its inbox, which needs an event loop"


def reject_coroutine(handler_result: object) -> None:
    """Raise `RunError` if a plain handler returned a coroutine."""
    if inspect.iscoroutine(handler_result):
        handler_result.close()
        raise RunError("returned a coroutine from a plain method; declare it async def")


class SteppedActor(trio.abc.ReceiveChannel[Message]):
    """Runs the task of an asynchronous `actor` by hand, as its inbox.

    Any handler of this object steps the task through one message.
    """

    def __init__(self, actor: Actor) -> None:
        self._task = run_actor(actor, self)
        self._step(None)

    def __getattr__(self, handler_name: str) -> Send:
        return self._step

    def _step(self, message: Optional[Message]) -> None:
        try:
            with suppress(StopIteration):
                if self._task.cr_frame and self._task.send(message) is not self:
                    raise RunError(NO_EVENT_LOOP)
        except RuntimeError as error:
            if "async context" not in str(error):
                raise
            raise RunError(NO_EVENT_LOOP) from None

    @types.coroutine
    def receive(self) -> Generator[Any, Message, Message]:  # type: ignore[override]
        return (yield self)

    async def aclose(self) -> None:
        pass


def make_synchronous(actor: Actor) -> Any:
    """Return `actor`, or an equivalent whose handlers are plain methods."""
    actor_class: Any = type(actor)
    return SteppedActor(actor) if is_asynchronous(actor_class) else actor


class Driver:
    """Creates the actors of `session`, and holds their messages until delivery.

    `pending` is in the order of sending. The messages of one route form a queue: only
    the oldest of them can be delivered next.
    """

    def __init__(self, session: Session, shuffler: Optional[Shuffler] = None) -> None:
        self.session = session
        self.pending: deque[Envelope] = deque()
        session.create_actors(shuffler or Shuffler(session.terms), self._connect)
        self._actors = {r: make_synchronous(a) for r, a in session.actors.items()}

    def _connect(self, sender: str, receiver: str) -> Send:
        append, session = self.pending.append, self.session

        def send(message: Message) -> None:
            table = session.table
            append((sender, receiver, message, table.shoe, table.round))

        return send

    def list_routes(self) -> list[Route]:
        """Return the routes that have a pending message, oldest first."""
        return list({envelope[:2]: None for envelope in self.pending})

    def take_envelope(self, route: Route) -> Optional[Envelope]:
        """Remove and return the oldest pending message of `route`, if there is one."""
        for index, envelope in enumerate(self.pending):
            if envelope[:2] == route:
                del self.pending[index]
                return envelope
        return None

    def deliver_message(self, sender: str, receiver: str, message: Message) -> None:
        """Run the handler of `receiver`. Its exceptions propagate."""
        if sender.startswith(PLAYER):
            message = SeatMessage(sender, message)
        if result := getattr(self._actors[receiver], message.handler_name)(message):
            reject_coroutine(result)

    def run(self, choose: Optional[Callable[[Sequence[Route]], Route]] = None) -> None:
        """Deliver messages until none is pending. Raises `RunError` for a crash.

        `choose` selects the route of each delivery. By default the oldest is next.
        """
        pending, deliver = self.pending, self.deliver_message
        while pending:
            envelope = choose and self.take_envelope(choose(self.list_routes()))
            sender, receiver, message, shoe, round = envelope or pending.popleft()
            try:
                deliver(sender, receiver, message)
            except (Exception, SystemExit) as error:
                raise self.session.create_crash_error(receiver, error, (shoe, round))
