"""The actor model, whole.

An actor is a trio task that receives from its own channel, its inbox, and handles
each message. It knows the other actors only as functions that send to their inboxes.
A simulation runs many sessions on each such task: see `floor/multiplexing`.
"""

import inspect
import math
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Optional

import trio

from upcard.protocol.messages import DEALER, PLAYER, TABLE, Message, SeatMessage, Send

Inbox = trio.abc.ReceiveChannel[Message]

#: A handler returns None, or is a coroutine function if it needs to wait.
HandlerResult = Optional[Awaitable[None]]

#: Takes the roles of a sender and a receiver, and returns the function that sends.
Connector = Callable[[str, str], Send]


class Actor:
    """The base class of the Deck, the Dealer, the Player and the Table.

    A subclass has an `on_<message>` handler for each message that it receives, such
    as `on_turn` for `Turn`, or else replaces `run`.
    """

    __slots__ = ()

    async def run(self, inbox: Inbox) -> None:
        """The actor's task. `inbox` closes when the session ends."""
        async for message in inbox:
            await handle_message(self, message)


async def handle_message(actor: Actor, message: Message) -> None:
    """Call the handler of `actor` for `message`, and await it if it is a coroutine."""
    result = getattr(actor, message.handler_name)(message)
    if result and inspect.isawaitable(result):
        await result


async def run_actor(actor: Actor, inbox: Inbox) -> None:
    """Run the task of `actor`. A `run` that is not a coroutine is an ordinary name."""
    run = type(actor).run
    await (run if inspect.iscoroutinefunction(run) else Actor.run)(actor, inbox)


class ActorGroup:
    """A channel and a task for each of `roles`.

    Each message is delivered once, and an inbox keeps the order of sending.
    """

    def __init__(self, roles: Iterable[str]) -> None:
        self.outboxes: dict[str, trio.MemorySendChannel[Message]] = {}
        self.inboxes: dict[str, trio.MemoryReceiveChannel[Message]] = {}
        for role in roles:
            # Unbounded, so sending never waits. The protocol bounds what is in flight.
            channel = trio.open_memory_channel[Message](math.inf)
            self.outboxes[role], self.inboxes[role] = channel

    def connect(self, sender: str, receiver: str) -> Send:
        """Return the function with which `sender` sends to `receiver`."""
        return partial(self._send, sender, receiver)

    def _send(self, sender: str, receiver: str, message: Message) -> None:
        if sender.startswith(PLAYER):  # so that no seat can answer for another
            message = SeatMessage(sender, message)
        with suppress(trio.ClosedResourceError):  # the session has ended
            self.outboxes[receiver].send_nowait(message)

    async def run(self, actors: Mapping[str, Actor]) -> None:
        """Run `actors`, by role, until the Table ends the session or one crashes."""
        async with trio.open_nursery() as nursery:
            for role, actor in actors.items():
                inbox = self.inboxes[role]
                nursery.start_soon(self.run_role, role, actor, inbox, name=role)

    async def run_role(self, role: str, actor: Actor, inbox: Inbox) -> None:
        await run_actor(actor, inbox)
        # The Table finishes first. The Dealer then tells the Players, and finishes.
        if role == TABLE:
            self.outboxes[DEALER].close()
        elif role == DEALER:
            for outbox in self.outboxes.values():
                outbox.close()
