"""The Table actor, which tracks the bankroll, opens rounds and ends the session."""

from collections.abc import Callable
from math import inf
from typing import Optional

from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import (
    Close,
    Ending,
    Left,
    OpenRound,
    Score,
    Send,
    Settled,
    Shuffle,
    Shuffled,
)
from upcard.protocol.terms import Terms


class Table:
    """Opens rounds until the session ends, independently of the game.

    `on_result` is called with each `Settled` message. `max_rounds` is the round limit,
    or None for no limit. A session without a bankroll lasts one shoe and collects its
    results in `scores_by_shoe`. `after_close` is called when the session ends.
    """

    __slots__ = """terms max_rounds on_result deck dealer shoe round cards_left
        reshuffle_below scored_seats balance funds scores scores_by_shoe ending
        after_close last_result""".split()

    def __init__(
        self,
        terms: Terms,
        shoe: int,
        max_rounds: Optional[int],
        on_result: Optional[Callable[[Settled], None]],
        deck: Send,
        dealer: Send,
    ) -> None:
        self.terms, self.max_rounds, self.on_result = terms, max_rounds, on_result
        self.deck, self.dealer = deck, dealer
        self.shoe, self.round, self.cards_left = shoe, 1, 0
        self.reshuffle_below = terms.rules.reshuffle_below
        self.scored_seats = slice(terms.scored_seats.start, None)
        self.balance = terms.bankroll
        other_balance = terms.bankroll if terms.lead_seats else None
        self.funds = (self.balance,) + (other_balance,) * (terms.rules.seats - 1)
        if terms.scores_last_seat_only:
            self.funds = self.funds[::-1]
        self.scores: list[Score] = []
        self.scores_by_shoe = {shoe: self.scores}
        self.ending: Optional[Ending] = None
        self.after_close: Optional[Callable[[], None]] = None
        #: With its shoe and round, for a Player that handles it after this Table does.
        self.last_result: tuple[Optional[Settled], int, int] = None, 0, 0

    def start(self) -> None:
        """Request a shuffle of the current shoe."""
        self.cards_left = 0
        self.deck(Shuffle(self.shoe))

    def restart(self, shoe: int) -> None:
        """Start another session without a bankroll, after `close_session`."""
        self.shoe, self.round, self.ending = shoe, 1, None
        self.scores_by_shoe[shoe] = self.scores = []
        self.start()

    def on_shuffled(self, message: Shuffled) -> None:
        self.cards_left = message.size
        self.dealer(OpenRound(self.round, True, self.funds))

    def on_settled(self, result: Settled) -> None:
        self.last_result = result, self.shoe, self.round
        if self.on_result:
            self.on_result(result)
        self.cards_left = cards_left = self.cards_left - result.cards_used
        if self.balance is None:
            self.scores += result.scores[self.scored_seats]
            if cards_left < self.reshuffle_below:  # even on round `max_rounds`
                return self.close_session("shoe")
        elif ending := self._update_balance(self.balance, result):
            return self.close_session(ending)
        if self.round == self.max_rounds:
            return self.close_session("rounds")
        self.round += 1
        if cards_left >= self.reshuffle_below:
            return self.dealer(OpenRound(self.round, False, self.funds))
        self.shoe += 1
        self.start()

    def _update_balance(self, balance: int, result: Settled) -> Optional[Ending]:
        """Pay the scored seat, and return the ending that it has reached, if any."""
        terms = self.terms
        if terms.lead_seats:
            return self._update_all_balances(result)
        self.balance = balance = balance + result.scores[self.scored_seats.start].won
        self.funds = tuple([funds and balance for funds in self.funds])
        if balance < terms.min_bet:
            return "broke"
        return "target" if balance >= (terms.stop_at or inf) else None

    def _update_all_balances(self, result: Settled) -> Optional[Ending]:
        """Pay every seat, and return the ending that the lead seats have reached."""
        balances = [(b or 0) + s.won for b, s in zip(self.funds, result.scores)]
        self.balance, self.funds = balances[0], tuple(balances)
        highest = max(balances[seat - 1] for seat in self.terms.lead_seats)
        if highest < self.terms.min_bet:
            return "broke"
        return "target" if highest >= (self.terms.stop_at or inf) else None

    def on_left(self, message: Left) -> None:
        if not message.new_shoe:
            self.close_session("quit")
        elif not self.terms.scores_last_seat_only:
            raise ProtocolError(
                "received a request for a new shoe, which is not allowed"
            )
        elif self.balance is None:
            self.close_session("shoe")
        else:
            self.shoe += 1
            self.start()

    def close_session(self, ending: Ending) -> None:
        self.ending = ending
        self.dealer(Close(ending))
        if self.after_close:
            self.after_close()
