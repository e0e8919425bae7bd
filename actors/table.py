"""The Table actor, which tracks the bankroll, opens rounds and ends the session."""

from collections.abc import Callable
from math import inf
from typing import Any, Optional

from upcard.actors.actor import Actor, Inbox, handle_message
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import (
    Close,
    Depart,
    Ending,
    Join,
    Left,
    OpenRound,
    Score,
    SeatMessage,
    Send,
    Settled,
    Shuffle,
    Shuffled,
    get_player_roles,
)
from upcard.protocol.terms import Terms


class Table(Actor):
    """Opens rounds until the session ends, independently of the game.

    `on_result` is called with each `Settled` message. `max_rounds` is the round limit,
    or None for no limit. A session without a bankroll lasts one shoe and collects its
    results in `scores`. `after_close` is called when the session ends.

    The Table also supervises the seats: a `Join` or a `Depart` takes effect between
    rounds. A shared table pauses while it has nobody to deal to.
    """

    __slots__ = """terms max_rounds on_result deck dealer shoe round cards_left
        reshuffle_below seats funds ending_indices scored_slice scores ending
        after_close occupied seat_changes is_paused is_new_shoe""".split()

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
        self.ending_indices = (*(i for i, s in enumerate(seats) if s.ends_session),)
        self.scored_slice = slice(terms.scored_seats[0], None)
        self.scores: list[Score] = []
        #: The indices of the occupied seats, or None while none can be empty.
        self.occupied: Optional[set[int]] = None
        #: By index, whether a seat is occupied from the next round, and any new funds.
        self.seat_changes: dict[int, tuple[bool, Optional[int]]] = {}
        self.is_paused = self.is_new_shoe = False
        if terms.is_shared:
            self.occupied, self.funds = set(), (0,) * len(seats)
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
        self.is_new_shoe = True
        self.open_round()

    def open_round(self) -> None:
        seats = None
        if self.occupied is not None:
            seats = self._apply_seat_changes(self.occupied)
            self.is_paused = not any(n - 1 in self.ending_indices for n in seats)
        if not self.is_paused:
            self.dealer(OpenRound(self.round, self.is_new_shoe, self.funds, seats))
            self.is_new_shoe = False

    def on_seat_message(self, envelope: SeatMessage) -> None:
        """Record a `Join` or a `Depart`."""
        change, roles = envelope.message, get_player_roles(len(self.seats))
        index = roles.index(envelope.sender)
        if self.occupied is None:
            self.occupied = set(range(len(roles)))
        is_occupied, funds = self.seat_changes.get(
            index, (index in self.occupied, None)
        )
        if not isinstance(change, Depart if is_occupied else Join):
            state = "occupied" if is_occupied else "empty"
            name = type(change).__name__
            raise ProtocolError(
                f"received {name} for seat {index + 1}, which is {state}"
            )
        if isinstance(change, Join) and change.funds is not None:
            funds = change.funds
        self.seat_changes[index] = not is_occupied, funds
        if self.is_paused:
            self.open_round()

    def _apply_seat_changes(self, occupied: set[int]) -> tuple[int, ...]:
        """Return the numbers of the seats to deal to."""
        funds = [*self.funds]
        for index, (is_occupied, new_funds) in self.seat_changes.items():
            if is_occupied != (index in occupied):
                occupied ^= {index}
            if new_funds is not None:
                funds[index] = new_funds
        self.funds, self.seat_changes = tuple(funds), {}
        minimum = self.terms.min_bet if self.terms.is_shared else 0
        return tuple(i + 1 for i in sorted(occupied) if (funds[i] or 0) >= minimum)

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
        if cards_left < self.reshuffle_below:
            self.shoe += 1
            self.start()
        elif self.occupied is None:  # the usual case, without a call
            self.dealer(OpenRound(self.round, False, self.funds))
        else:
            self.open_round()

    def _pay_seats(self, result: Settled) -> Optional[Ending]:
        """Update `funds`, and return the ending that they have reached, if any."""
        funds: list[Any] = [*self.funds]
        for index, score in enumerate(result.scores):
            if funds[index] is not None:
                funds[index] += score.net if score.side_bets else score.won
        self.funds, highest = tuple(funds), 0
        if self.terms.is_shared:
            return None
        for index in self.ending_indices:
            if funds[index] > highest and (not self.occupied or index in self.occupied):
                highest = funds[index]
        if highest < self.terms.min_bet:
            return "broke"
        return "target" if highest >= (self.terms.stop_at or inf) else None

    def on_left(self, message: Left) -> None:
        if self.terms.is_shared:
            self.open_round()
        elif not message.new_shoe:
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
