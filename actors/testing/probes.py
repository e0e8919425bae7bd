"""Puts a test in place of some actors: all but one in `Solo`, or any in `stage`."""

import math
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import Any, NamedTuple, Optional, TypeVar

import trio

from upcard.actors.game.registry import get_game
from upcard.actors.player import PlayerFactory
from upcard.actors.runtime.actor_classes import create_actor_classes
from upcard.actors.runtime.driver import Driver
from upcard.actors.runtime.session import Session, get_role_names
from upcard.actors.runtime.session_tasks import FilteredInbox, SessionTasks
from upcard.actors.runtime.tasks import open_nursery
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.testing.faults import Fault, FaultInjector
from upcard.actors.testing.scripts import resolve_player_factory
from upcard.protocol.errors import InputError, join_alternatives, quote_value
from upcard.protocol.messages import (
    DEALER,
    Answer,
    Message,
    SeatMessage,
    get_player_role,
)
from upcard.protocol.terms import Terms

M = TypeVar("M", bound=Message)

#: The longest delay of a `schedule`, which is far below a probe's default timeout.
MAX_SCHEDULE_DELAY = 0.01


class Sent(NamedTuple):
    to: str
    message: Message


class Solo:
    """Steps one `actor`, with no event loop. `role` is `table`, `deck`, `dealer` or
    `player1`.
    """

    def __init__(
        self,
        role: str,
        terms: Terms,
        player: Optional[PlayerFactory] = None,
        *,
        dealer: Optional[type] = None,
        deck: Optional[type] = None,
    ) -> None:
        _validate_roles([role], terms, "role")
        session = _create_session(terms, player, dealer, deck)
        self._driver = Driver(session)
        self.role = role
        self.actor: Any = session.actors[role]

    def tell(self, message: Message, sender: Optional[str] = None) -> list[Sent]:
        """Deliver `message`, and return the messages sent in response.

        An answer to a Dealer is from `sender`, by default the seat that was asked.
        """
        if sender is None and self.role == DEALER and isinstance(message, Answer):
            sender = get_player_role(self.actor.seat_index + 1)
        self._driver.deliver_message(sender or "", self.role, message)
        return self._take_sent()

    def start(self) -> list[Sent]:
        """Start a Table, which sends the first message, and return what it sent."""
        self.actor.start()
        return self._take_sent()

    def _take_sent(self) -> list[Sent]:
        sent = [Sent(*envelope[1:3]) for envelope in self._driver.pending]
        self._driver.pending.clear()
        return sent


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
    _validate_roles(probed, terms, "probed")
    injector = FaultInjector(schedule, faults, MAX_SCHEDULE_DELAY)
    session = _create_session(terms, player, dealer, deck)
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


def _create_session(
    terms: Terms,
    player: Optional[PlayerFactory],
    dealer: Optional[type],
    deck: Optional[type],
) -> Session:
    """Return a session from shoe 1. None selects the game's own actor."""
    players = [resolve_player_factory(player, terms)] * terms.rules.seats
    classes = create_actor_classes(get_game(terms.rules.game), dealer, deck)
    return Session(terms, 1, players, classes=classes)


def _validate_roles(roles: Iterable[object], terms: Terms, parameter: str) -> None:
    valid_roles = get_role_names(terms.rules.seats)
    for role in roles:
        if role not in valid_roles:
            expected = join_alternatives(map(repr, valid_roles))
            raise InputError(f"must be {expected}, not {quote_value(role)}", parameter)
