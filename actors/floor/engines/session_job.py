"""Plays bankroll sessions to their endings, on the actors."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Optional

import numpy as np

from upcard.actors.floor.multiplexing.table_group import TableGroup, get_max_range_size
from upcard.actors.floor.workers.job import ShoeRange, Worker
from upcard.actors.game.player_specs import PlayerSpec
from upcard.actors.player import PlayerFactory
from upcard.actors.records.auditor import LIVE_AUDIT_HANDS, attach_auditor
from upcard.actors.results.distribution import PERCENTILES
from upcard.actors.runtime.config import RunConfig
from upcard.actors.runtime.session import Session
from upcard.protocol.messages import Settled
from upcard.protocol.terms import Terms

#: Also the number of shoes reserved for each session, which uses at most one a round.
MAX_ROUNDS = 10**6

#: The first sessions of a run are sampled, each at up to this many rounds after 0.
MAX_SAMPLED_SESSIONS, MAX_SAMPLED_ROUNDS = 1000, 100


def _compute_stride(round_count: int) -> int:
    """Return the rounds between the samples of a session of `round_count` rounds.

    It is a power of two, so a session has every sample that a longer one needs.
    """
    return 1 << (round_count // (MAX_SAMPLED_ROUNDS + 1)).bit_length()


@dataclass
class BankrollSample:
    """One session's bankroll in cents, at round 0 and each multiple of its stride."""

    balances: list[int]
    final_balance: int
    round_count: int = 0

    @staticmethod
    def from_history(history: np.ndarray) -> "BankrollSample":
        """Sample `history`: the initial bankroll, and that after every round."""
        round_count = len(history) - 1
        balances = history[:: _compute_stride(round_count)].tolist()
        return BankrollSample(balances, int(history[-1]), round_count)

    def record_round(self, net_cents: int) -> None:
        previous_stride = _compute_stride(self.round_count)
        self.round_count += 1
        self.final_balance += net_cents
        if self.round_count % previous_stride == 0:
            self.balances.append(self.final_balance)
        if _compute_stride(self.round_count) > previous_stride:
            self.balances = self.balances[::2]

    def get_balance(self, round_number: int) -> int:
        """Return the bankroll at a multiple of the stride, or at or after the end."""
        if round_number >= self.round_count:
            return self.final_balance
        return self.balances[round_number // _compute_stride(self.round_count)]


def compute_percentiles(samples: Sequence[BankrollSample]) -> dict[int, dict[int, int]]:
    """Return the bankroll by round and percentile, up to the longest of `samples`."""
    if not samples:
        return {}
    last_round = max(sample.round_count for sample in samples)
    rounds = [*range(0, last_round, _compute_stride(last_round)), last_round]
    balances = [[sample.get_balance(number) for sample in samples] for number in rounds]
    columns = np.percentile(balances, PERCENTILES, axis=1, method="inverted_cdf")
    return {
        number: dict(zip(PERCENTILES, map(int, column)))
        for number, column in zip(rounds, columns.T)
    }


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

    `wagered_cents` is the sum of their initial bets. Only the actor engine, which plays
    every custom player, records the largest of those in `largest_bet_cents`.
    """

    endings: Counter[str] = field(default_factory=Counter)
    rounds: Counter[int] = field(default_factory=Counter)
    final_cents: Counter[int] = field(default_factory=Counter)
    wagered_cents: int = 0
    bankroll_samples: tuple[BankrollSample, ...] = ()
    largest_bet_cents: int = field(default=0, compare=False)

    def __add__(self, other: "SessionBatch") -> "SessionBatch":
        return SessionBatch(
            self.endings + other.endings,
            self.rounds + other.rounds,
            self.final_cents + other.final_cents,
            self.wagered_cents + other.wagered_cents,
            self.bankroll_samples + other.bankroll_samples,
            max(self.largest_bet_cents, other.largest_bet_cents),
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
            # A Player who quits does not play the last round.
            Counter(table.round - (table.ending == "quit") for table in tables),
            Counter(table.funds[seat_index] or 0 for table in tables),
            sum(recorder.wagered_cents for recorder in recorders),
            tuple(recorder.sample for recorder in recorders if recorder.sample),
            max(recorder.largest_bet_cents for recorder in recorders),
        )


@dataclass
class _SessionRecorder:
    """Sums a seat's bets, and extends any `sample`."""

    seat_index: int
    sample: Optional[BankrollSample] = None
    wagered_cents: int = 0
    largest_bet_cents: int = 0

    def record_round(self, result: Settled) -> None:
        score = result.scores[self.seat_index]
        if self.sample:
            self.sample.record_round(score.net)
        self.wagered_cents += score.bet
        if score.bet > self.largest_bet_cents:
            self.largest_bet_cents = score.bet
