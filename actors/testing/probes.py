"""Runs real actors in real tasks, with the test itself in some roles."""

import math
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Optional, TypeVar

import trio

from upcard.actors.deck.shuffler import Shuffler
from upcard.actors.player.base import PlayerFactory
from upcard.actors.registry import get_game
from upcard.actors.runtime.house import create_house
from upcard.actors.runtime.router import Router
from upcard.actors.runtime.session import Session, get_role_names
from upcard.actors.runtime.tasks import open_nursery
from upcard.actors.testing.arguments import resolve_player_factory, validate_roles
from upcard.protocol.conversation import list_message_types
from upcard.protocol.messages import DEALER, TABLE, Message, Send
from upcard.protocol.terms import Terms

M = TypeVar("M", bound=Message)


class ProbeActor:
    """Passes every message of `message_types` to `on_message`."""

    def __init__(
        self, message_types: Iterable[type[Message]], on_message: Send
    ) -> None:
        for message_type in message_types:
            setattr(self, message_type.handler_name, on_message)
        self.on_message = on_message

    def on_answer(self, answer: Message, sender: str) -> None:
        self.on_message(answer)


class Probe:
    """Sends and receives as `role`. Timeouts use trio's clock, which may be a mock."""

    def __init__(
        self, role: str, router: Router, message_types: Iterable[type[Message]]
    ) -> None:
        self.role, self._router = role, router
        send_channel, self._inbox = trio.open_memory_channel[Message](math.inf)
        self.actor = ProbeActor(message_types, send_channel.send_nowait)

    def send(self, message: Message, to: str = DEALER) -> None:
        self._router.connect(0, self.role, to)(message)
        self._router.mailboxes[self.role].flush()

    async def expect(self, kind: type[M], within: float = 1.0) -> M:
        """Return the next message, which must be a `kind`, `within` some seconds."""
        message = await self._receive_message(within)
        if not isinstance(message, kind):
            actual = message or f"nothing in {within:g} s"
            raise AssertionError(
                f"{self.role} expected {kind.__name__}, but got {actual}"
            )
        return message

    async def expect_silence(self, seconds: float = 1.0) -> None:
        """Raise `AssertionError` if a message arrives within `seconds`."""
        if message := await self._receive_message(seconds):
            raise AssertionError(f"{self.role} expected silence, but got {message}")

    async def _receive_message(self, timeout: float) -> Optional[Message]:
        with trio.move_on_after(timeout):
            return await self._inbox.receive()
        return None


@asynccontextmanager
async def stage(
    terms: Terms,
    *probed: str,
    player: Optional[PlayerFactory] = None,
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
) -> AsyncIterator[list[Probe]]:
    """Run one session, and yield a probe for each role in `probed`.

    Leaving the block cancels the session.
    """
    validate_roles(probed, terms, "probed")
    players = [resolve_player_factory(player, terms)] * terms.rules.seats
    house = create_house(get_game(terms.rules.game), dealer, deck)
    session = Session(terms, 1, players, house=house)

    def raise_crash(
        role: str, _: int, message: Optional[Message], cause: BaseException
    ) -> None:
        raise session.create_crash_error(role, cause, message) from cause

    router = Router(get_role_names(terms.rules.seats), raise_crash)
    session.join_router(router, 0, Shuffler(terms))
    message_types = list_message_types(get_game(terms.rules.game).conversations)
    probes = [Probe(role, router, message_types) for role in probed]
    router.add_session(0, session.actors | {each.role: each.actor for each in probes})
    if TABLE not in probed:
        session.table.start()
        router.mailboxes[TABLE].flush()
    async with open_nursery() as nursery:
        router.start_tasks(nursery)
        yield probes
        nursery.cancel_scope.cancel()
