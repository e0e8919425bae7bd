"""Runs real actors in real tasks, with the test itself in some roles."""

import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import Optional, TypeVar

import trio

from upcard.actors.player import PlayerFactory
from upcard.actors.runtime.session_tasks import FilteredInbox, SessionTasks
from upcard.actors.runtime.tasks import open_nursery
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.testing.faults import Fault, FaultInjector
from upcard.actors.testing.scripts import create_session, validate_roles
from upcard.protocol.messages import DEALER, Message, SeatMessage
from upcard.protocol.terms import Terms

M = TypeVar("M", bound=Message)

#: The longest delay of a `schedule`, which is far below a probe's default timeout.
MAX_SCHEDULE_DELAY = 0.01


class Probe:
    """A stand-in for the actor in `role`. Timeouts use trio's clock, even a mock."""

    def __init__(self, role: str, tasks: SessionTasks) -> None:
        self.role, self._tasks = role, tasks
        self._outbox, self._inbox = trio.open_memory_channel[Message](math.inf)
        self._get_route = cache(
            partial(tasks.session.connect_intercepted, tasks.connect, role)
        )

    def send(self, message: Message, to: str = DEALER) -> None:
        self._get_route(to)(message)

    async def _forward_messages(self) -> None:
        """Apply the faults in a separate task, so that no delay outlasts a timeout."""
        tasks, role = self._tasks, self.role
        with self._outbox:
            try:
                async for message in FilteredInbox(
                    tasks.inboxes[role], tasks.filters[role]
                ):
                    self._outbox.send_nowait(message)
            except RuntimeError as error:
                raise tasks.session.create_crash_error(role, error)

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
            async for message in self._inbox:
                return message.message if isinstance(message, SeatMessage) else message
        return None


@asynccontextmanager
async def stage(
    terms: Terms,
    *probed: str,
    player: Optional[PlayerFactory] = None,
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    schedule: Optional[int] = None,
    faults: Sequence[Fault] = (),
) -> AsyncIterator[list[Probe]]:
    """Run one session, and yield a probe for each role in `probed`.

    `schedule` and `faults` are as in `rehearse`, on the caller's clock, and also apply
    to the probes' messages. Leaving the block cancels the session.
    """
    validate_roles(probed, terms, "probed")
    injector = FaultInjector(schedule, faults, MAX_SCHEDULE_DELAY)
    session = create_session(terms, player, dealer, deck)
    tasks = injector.create_tasks(session, Shuffler(terms))
    probes = [Probe(role, tasks) for role in probed]
    for role in probed:
        del tasks.actors[role]
    if schedule is None and not faults:  # the actors then have their own channels
        tasks.filters = {role: tasks.filters[role] for role in probed}
    async with open_nursery() as nursery:
        nursery.start_soon(tasks.run_session, False)
        for probe in probes:
            nursery.start_soon(probe._forward_messages)
        try:
            yield probes
        finally:
            injector.closed.set()
            nursery.cancel_scope.cancel()
    injector.reject_unused_faults()
