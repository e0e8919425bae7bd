"""Plays bankroll sessions to their endings, on the actors."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Optional

from upcard.actors.floor.engines.bankroll_samples import (
    MAX_SAMPLED_SESSIONS,
    BankrollSample,
)
from upcard.actors.floor.multiplexing.table_group import TableGroup, get_max_range_size
from upcard.actors.floor.workers.job import ShoeRange, Worker
from upcard.actors.game.player_specs import PlayerSpec
from upcard.actors.player import PlayerFactory
from upcard.actors.records.auditor import LIVE_AUDIT_HANDS, attach_auditor
from upcard.actors.runtime.config import RunConfig
from upcard.actors.runtime.session import Session
from upcard.protocol.messages import Settled
from upcard.protocol.terms import Terms

#: Also the number of shoes reserved for each session, which uses at most one a round.
MAX_ROUNDS = 10**6


def get_first_shoe(session_number: Any) -> Any:
    """Return the first shoe's number, for a session number or an array of them."""
    return (session_number - 1) * MAX_ROUNDS + 1


def estimate_session_rounds(terms: Terms, player: PlayerSpec) -> int:
    """Return a generous estimate of the mean length of a session."""
    assert terms.bankroll and terms.rounds
    if terms.stop_at is None or player.counting:  # a counter may mostly watch
        return terms.rounds
    # A fair walk takes a * b steps on average to go either a down or b up.
    area = terms.bankroll * (terms.stop_at - terms.bankroll + terms.min_bet)
    return min(terms.rounds, area // terms.min_bet**2)


@dataclass(frozen=True)
class SessionBatch:
    """Sessions counted by ending, by rounds played and by final bankroll in cents.

    `wagered_cents` is the sum of their initial bets.
    """

    endings: Counter[str] = field(default_factory=Counter)
    rounds: Counter[int] = field(default_factory=Counter)
    final_cents: Counter[int] = field(default_factory=Counter)
    wagered_cents: int = 0
    bankroll_samples: tuple[BankrollSample, ...] = ()

    def __add__(self, other: "SessionBatch") -> "SessionBatch":
        return SessionBatch(
            self.endings + other.endings,
            self.rounds + other.rounds,
            self.final_cents + other.final_cents,
            self.wagered_cents + other.wagered_cents,
            self.bankroll_samples + other.bankroll_samples,
        )


@dataclass(frozen=True)
class SessionJob:
    """A job whose ranges hold session numbers rather than shoe numbers."""

    config: RunConfig
    table_count: int
    releases_gil = False

    @property
    def max_range_size(self) -> int:
        return get_max_range_size(self.table_count)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Worker[SessionBatch]]:
        async with self.config.open_factories() as factories:
            yield partial(self._play_range, factories)

    async def _play_range(
        self, players: list[PlayerFactory], session_range: ShoeRange
    ) -> SessionBatch:
        terms, classes = self.config.terms, self.config.classes
        bankroll, seat_index = terms.bankroll or 0, terms.scored_seats[0]
        recorders, sessions = [], []
        rounds = max(1, estimate_session_rounds(terms, self.config.player))
        for number in session_range.numbers:
            recorder = _SessionRecorder(seat_index)
            if number <= MAX_SAMPLED_SESSIONS:
                recorder.sample = BankrollSample([bankroll], bankroll)
            recorders.append(recorder)
            first_shoe = get_first_shoe(number)
            session = Session(terms, first_shoe, players, recorder.record_round)
            session.table_number = (number - 1) % self.table_count + 1
            session.classes = classes
            if classes.is_audited and (number - 1) * rounds < LIVE_AUDIT_HANDS:
                attach_auditor(session, classes.get_custom_classes())
            sessions.append(session)
        await TableGroup(sessions).run()
        tables = [session.table for session in sessions]
        return SessionBatch(
            Counter(str(table.ending) for table in tables),
            Counter(table.round for table in tables),
            Counter(table.funds[seat_index] or 0 for table in tables),
            sum(recorder.wagered_cents for recorder in recorders),
            tuple(recorder.sample for recorder in recorders if recorder.sample),
        )


@dataclass
class _SessionRecorder:
    """Sums a seat's bets, and extends any `sample`."""

    seat_index: int
    sample: Optional[BankrollSample] = None
    wagered_cents: int = 0

    def record_round(self, result: Settled) -> None:
        score = result.scores[self.seat_index]
        if self.sample:
            self.sample.record_round(score.won)
        self.wagered_cents += score.bet
