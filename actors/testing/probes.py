"""Runs real actors in real tasks, with the test itself in some roles."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Optional, TypeVar

import trio

from upcard.actors.player import PlayerFactory
from upcard.actors.runtime.session_tasks import SessionTasks
from upcard.actors.runtime.tasks import open_nursery
from upcard.actors.testing.scripts import create_session, validate_roles
from upcard.protocol.messages import DEALER, Message, SeatMessage
from upcard.protocol.terms import Terms

M = TypeVar("M", bound=Message)


class Probe:
    """A stand-in for the actor in `role`. Timeouts use trio's clock, even a mock."""

    def __init__(self, role: str, tasks: SessionTasks) -> None:
        self.role, self._tasks = role, tasks

    def send(self, message: Message, to: str = DEALER) -> None:
        self._tasks.connect(self.role, to)(message)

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
            async for message in self._tasks.inboxes[self.role]:
                return message.message if isinstance(message, SeatMessage) else message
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
    tasks = SessionTasks(create_session(terms, player, dealer, deck))
    for role in probed:
        del tasks.actors[role]
    async with open_nursery() as nursery:
        nursery.start_soon(tasks.run_session, False)
        yield [Probe(role, tasks) for role in probed]
        nursery.cancel_scope.cancel()
