"""The Table actor, which tracks the bankroll, opens rounds and ends the session."""

from collections.abc import Callable
from math import inf
from typing import Any, Optional

from upcard.actors.actor import Actor, Inbox, handle_message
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


class Table(Actor):
    """Opens rounds until the session ends, independently of the game.

    `on_result` is called with each `Settled` message. `max_rounds` is the round limit,
    or None for no limit. A session without a bankroll lasts one shoe and collects its
    results in `scores`. `after_close` is called when the session ends.
    """

    __slots__ = """terms max_rounds on_result deck dealer shoe round cards_left
        reshuffle_below seats funds ending_indices scored_slice scores ending
        after_close""".split()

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
        self.seats = seats = terms.seats
        self.funds = tuple([seat.bankroll for seat in seats])
        self.ending_indices = [i for i, seat in enumerate(seats) if seat.ends_session]
        self.scored_slice = slice(terms.scored_seats[0], None)
        self.scores: list[Score] = []
        self.ending: Optional[Ending] = None
        self.after_close: Optional[Callable[[], None]] = None

    async def run(self, inbox: Inbox) -> None:
        """The Table's task sends the first message, and is the first to finish."""
        self.start()
        while not self.ending:
            await handle_message(self, await inbox.receive())

    def start(self) -> None:
        """Request a shuffle of the current shoe."""
        self.cards_left = 0
        self.deck(Shuffle(self.shoe))

    def on_shuffled(self, message: Shuffled) -> None:
        self.cards_left = message.size
        self.dealer(OpenRound(self.round, True, self.funds))

    def on_settled(self, result: Settled) -> None:
        if self.on_result:
            self.on_result(result)
        self.cards_left = cards_left = self.cards_left - result.cards_used
        if not self.ending_indices:
            self.scores += result.scores[self.scored_slice]
            if cards_left < self.reshuffle_below:  # even on round `max_rounds`
                return self.close_session("shoe")
        elif ending := self._pay_seats(result):
            return self.close_session(ending)
        if self.round == self.max_rounds:
            return self.close_session("rounds")
        self.round += 1
        if cards_left >= self.reshuffle_below:
            return self.dealer(OpenRound(self.round, False, self.funds))
        self.shoe += 1
        self.start()

    def _pay_seats(self, result: Settled) -> Optional[Ending]:
        """Update `funds`, and return the ending that they have reached, if any."""
        funds: list[Any] = [*self.funds]
        for index, score in enumerate(result.scores):
            if funds[index] is not None:
                funds[index] += score.won
        self.funds, highest = tuple(funds), 0
        for index in self.ending_indices:
            if funds[index] > highest:
                highest = funds[index]
        if highest < self.terms.min_bet:
            return "broke"
        return "target" if highest >= (self.terms.stop_at or inf) else None

    def on_left(self, message: Left) -> None:
        if not message.new_shoe:
            self.close_session("quit")
        elif not self.seats[-1].has_own_table:
            raise ProtocolError(
                "received a request for a new shoe, which is not allowed"
            )
        elif not self.ending_indices:
            self.close_session("shoe")
        else:
            self.shoe += 1
            self.start()

    def close_session(self, ending: Ending) -> None:
        self.ending = ending
        self.dealer(Close(ending))
        if self.after_close:
            self.after_close()
