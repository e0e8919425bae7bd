"""A server's record of each player: its secret, its connection and its results."""

import math
import secrets
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Optional

import numpy as np

from upcard.actors.results.tally import Z_95, Moments, Tally
from upcard.actors.runtime.line_stream import LineWriter
from upcard.protocol.messages import Message, Score
from upcard.protocol.side_bets import SideScore
from upcard.protocol.wire import Standing, encode_envelope


@dataclass(eq=False)
class Member:
    """A client or a house player. It outlives its connections. Amounts are in cents."""

    name: str
    bankroll: int
    token: str = field(default_factory=lambda: secrets.token_hex(12), repr=False)
    #: The `ClientSeat` that is reserved for it.
    seat: Any = None
    writer: Optional[LineWriter] = None
    #: When its last connection ended, on trio's clock.
    disconnect_time: float = math.inf
    #: Whether it has quit, is broke, or its table has closed.
    is_finished: bool = False
    #: Whether it has sent any answer. Until it has, it has no bet and no result.
    has_answered: bool = False
    scores: Counter[Score] = field(default_factory=Counter)
    last_side_bets: tuple[SideScore, ...] = ()
    net_cents: int = 0
    timeout_count: int = 0

    @property
    def funds(self) -> int:
        return self.bankroll + self.net_cents

    @property
    def main_net_cents(self) -> int:
        """`net_cents` without the side bets."""
        return sum(score.won * count for score, count in self.scores.items())

    def send_message(self, message: Message, address: str = "") -> None:
        if self.writer:
            self.writer.send_line(encode_envelope(message, address))

    def record_score(self, score: Score) -> None:
        self.scores[score] += 1
        self.net_cents += score.net
        self.last_side_bets = score.side_bets

    def compute_standing(self) -> Standing:
        """Each hand is a sample, because a player may join or leave within a shoe.

        The mean omits side bets, whose rare payouts would invalidate its interval.
        """
        rows = np.array([(s.won, s.bet, 1) for s in self.scores], np.int64)
        counts = np.array([*self.scores.values()], np.int64)
        tally = Tally(self.scores, Moments.from_rows(rows.reshape(-1, 3).T, counts))
        mean, std_error = tally.mean, tally.std_error
        interval = None
        if std_error is not None:
            interval = mean - Z_95 * std_error, mean + Z_95 * std_error
        totals = tally.hands, self.net_cents, self.timeout_count
        return Standing(self.name, *totals, mean, std_error, interval)
