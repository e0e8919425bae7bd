"""Runs audited sessions in the real runtime, with seeded schedules and faults."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Any, Optional, TypeVar, Union

import trio
import trio.testing

from upcard.actors.bot import Bot
from upcard.actors.game.registry import get_game
from upcard.actors.player import PlayerFactory
from upcard.actors.records.auditor import Auditor
from upcard.actors.results.reportable import format_repr
from upcard.actors.runtime.actor_classes import ActorClasses, create_actor_classes
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import run_sessions
from upcard.actors.testing.event_loops import call_outside_trio, make_async
from upcard.actors.testing.faults import Fault, FaultInjector
from upcard.actors.testing.scripts import resolve_player_factory
from upcard.protocol.errors import (
    DeadlockError,
    InputError,
    ProtocolError,
    RoundLocation,
    RunError,
)
from upcard.protocol.messages import TABLE, Message, Score, Settled
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.terms import MAX_HANDS, Terms
from upcard.protocol.trace import Line

M = TypeVar("M", bound=Message)

MAX_CONCURRENT_SHOES = 160


def select_messages(lines: Sequence[Line], kind: type[M], to: Optional[str]) -> list[M]:
    sent = (line.message for line in lines if to in (None, line.receiver))
    return [message for message in sent if isinstance(message, kind)]


@dataclass(frozen=True)
class Rehearsal:
    """Every delivered message in shoe order, and the elapsed time on the mock clock."""

    lines: list[Line]
    seconds: float

    def messages(self, kind: type[M], to: Optional[str] = None) -> list[M]:
        """Return the messages of type `kind`, or only those sent `to` one role."""
        return select_messages(self.lines, kind, to)

    @property
    def scores(self) -> list[Score]:
        results = self.messages(Settled, TABLE)
        return [score for result in results for score in result.scores]

    @property
    def net(self) -> int:
        """The net winnings of all seats, in cents."""
        return sum(score.won for score in self.scores)

    def __repr__(self) -> str:
        return format_repr(
            self,
            f"messages {len(self.lines):,}",
            f"hands {len(self.scores):,}",
            f"net {self.net:+,} cents",
        )


def rehearse(
    terms: Terms,
    player: Union[None, PlayerFactory, Bot] = None,
    *,
    shoes: int = 1,
    schedule: Optional[int] = None,
    faults: Sequence[Fault] = (),
    seats: Optional[Sequence[PlayerFactory]] = None,
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
) -> Rehearsal:
    """Play `shoes` sessions at one table, and audit every message.

    `schedule` seeds a delay for each message, which reorders the tasks. Raises
    `ProtocolError` for a wrong, lost or duplicated message or a deadlock, and
    `RunError` for a crash; the error's `lines` are the messages up to the failure.
    The clock is a mock unless `player` is a bot. A custom `dealer` or `deck` is
    judged by the reference classes. `seats` lists a player for each seat of `terms`.
    """
    with parameter_context("shoes"):
        shoes = parse_integer(shoes, 1, MAX_HANDS)
    classes = create_actor_classes(get_game(terms.rules.game), dealer, deck)
    injector = FaultInjector(schedule, faults)
    if seats is not None and (player or len(seats) != terms.rules.seats):
        raise InputError("must replace `player`, with one for each seat", "seats")
    seat_players = [resolve_player_factory(each, terms) for each in seats or ()]
    open_factory: AbstractAsyncContextManager[PlayerFactory] = (
        player.open_factory(terms.rules, require_clean_exit=True)
        if isinstance(player, Bot)
        else nullcontext(resolve_player_factory(player, terms))
    )

    async def play_shoes() -> float:
        start_time = trio.current_time()
        async with open_factory as factory:
            players = seat_players or [factory] * terms.rules.seats
            sessions = [
                Session(terms, shoe, players, classes=classes)
                for shoe in range(1, shoes + 1)
            ]
            await run_sessions(sessions, MAX_CONCURRENT_SHOES, injector.create_tasks)
        return trio.current_time() - start_time

    def run_event_loop() -> float:
        # Creating a MockClock changes any event loop that its thread is running.
        clock: Any = None if isinstance(player, Bot) else trio.testing.MockClock(0, 0)
        return trio.run(play_shoes, clock=clock)

    failure: Optional[RunError] = None
    try:
        seconds = call_outside_trio(run_event_loop)
    except RunError as error:
        failure = error

    lines_by_shoe = dict(sorted(injector.lines_by_shoe.items()))
    try:
        _raise_first_failure(terms, classes, lines_by_shoe, failure)
    except RunError as error:
        last_shoe = error.location.shoe if error.location else shoes
        shoe_lines = (v for shoe, v in lines_by_shoe.items() if shoe <= last_shoe)
        error.lines = list(chain(*shoe_lines))
        raise
    injector.reject_unused_faults()
    return Rehearsal(list(chain(*lines_by_shoe.values())), seconds)


rehearse_async = make_async(rehearse)


def _raise_first_failure(
    terms: Terms,
    classes: ActorClasses,
    lines_by_shoe: dict[int, list[Line]],
    failure: Optional[RunError],
) -> None:
    """Raise any error of the audit, which would explain `failure`, or else it."""
    auditors = []
    for first_shoe, lines in lines_by_shoe.items():
        auditor = Auditor(terms, classes.get_custom_classes(), first_shoe=first_shoe)
        auditors.append(auditor)
        for line in lines:
            try:
                auditor.check_line(line)
            except ProtocolError as error:
                location = RoundLocation(terms.seed, line.shoe, line.round)
                raise ProtocolError(error.problem, location) from None
    if isinstance(failure, DeadlockError):
        pending = max((auditor.list_pending() for auditor in auditors), key=bool)
        raise DeadlockError("; ".join([failure.problem, *pending]), failure.location)
    if failure:
        raise failure
    for auditor in auditors:
        auditor.check_end()
