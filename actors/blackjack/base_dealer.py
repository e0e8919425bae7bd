"""The base class of users' blackjack Dealers. See docs/reference/dealers.md."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Optional

from upcard.actors.blackjack.dealer import group_by_seat
from upcard.actors.dealer import DealerGenerator, Funds
from upcard.actors.game.custom_dealer import CustomDealer
from upcard.actors.game.dealer_misuse import require_choice, require_instance
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Offer, Settled, Turn
from upcard.protocol.blackjack.rules import MOVES, OUTCOMES, FinishedHand, Rules
from upcard.protocol.blackjack.side_bets import FINAL_HAND_FACTS
from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import Score
from upcard.protocol.money import DOLLAR


@dataclass
class SeatState:
    """One seat in one round. Amounts are in cents. A Dealer may add attributes."""

    index: int  # 0-based
    bet: int
    available_cents: float = float("inf")  # funds not yet bet
    true_count: Optional[int] = None
    #: For the Dealer's own use, such as the first two cards.
    hand: Hand = Hand()
    # The Dealer sets the rest before it calls `settle`.
    finished_hands: list[FinishedHand] = field(default_factory=list)
    insured: bool = False
    outcome: Optional[str] = None
    won: int = 0  # net, including insurance


@lru_cache
def _sort_moves(*moves: str) -> tuple[str, ...]:
    """Return `moves` in the order of `MOVES`, or none if one of them is unknown."""
    return tuple(sorted({*moves}, key=MOVES.index)) if {*moves} <= {*MOVES} else ()


class BaseDealer(CustomDealer[Rules]):
    """A subclass implements `play`.

    It calls `deal`, `draw`, `ask_move` and `ask_offer` with `yield from`, because they
    wait for another actor, and ends by calling `settle`.
    """

    game_name = "blackjack"

    def play(self, seats: list[SeatState]) -> DealerGenerator[None]:
        """Deal, play and settle one round. Each of `seats` has placed its bet."""
        raise NotImplementedError("a Dealer must implement play(self, seats)")

    def _start_play(self, bets: dict[int, Any], funds: Funds) -> object:
        seats = []
        for index, balance in enumerate(funds):
            seat = SeatState(index, self._seats[index].min_bet)
            if bet := bets.get(index):
                if bet.hand_count != 1:
                    raise ProtocolError(
                        f"cannot deal {bet.hand_count} hands to one Player"
                    )
                seat.bet, seat.true_count = bet.amount, bet.true_count
            elif index in self._betting_seats:
                continue
            if balance is not None:
                seat.available_cents = balance - seat.bet
                if self.side_bet_tracker:
                    seat.available_cents -= self.side_bet_tracker.get_stakes(index)
            seats.append(seat)
        return self.play(seats)

    def has_bet_on_final_hand(self) -> bool:
        """Return whether a side bet makes the dealer finish the hand in any case."""
        tracker = self.side_bet_tracker
        return bool(tracker and tracker.reads_any_fact(FINAL_HAND_FACTS))

    def ask_move(
        self,
        seat: SeatState,
        hand: Hand,
        upcard: Card,
        moves: Sequence[str],
        hand_count: int = 1,
    ) -> DealerGenerator[str]:
        """Return the Player's choice among `moves`, which may be in any order.

        `hand_count` is the number of hands at the seat, including unfinished ones.
        """
        if not (ordered_moves := _sort_moves(*moves or ())):
            raise ValueError(f"moves must be one or more of {MOVES}, not {moves!r}")
        # Here and in `_build_score`, an inline test saves two calls for valid values.
        if not (isinstance(hand, Hand) and isinstance(upcard, Card)):
            require_instance("hand", hand, Hand)
            require_instance("upcard", upcard, Card)
        turn = Turn(
            self.question_number,
            hand,
            upcard,
            ordered_moves,
            self._face_up_cards,
            len(seat.finished_hands) + 1,
            hand_count,
        )
        move: str = (yield self.send_question(seat.index, turn)).move
        return move

    def ask_offer(
        self, seat: SeatState, offer: str, hand: Hand, upcard: Card
    ) -> DealerGenerator[bool]:
        """Return whether the Player accepts `offer`: `insurance` or `surrender`."""
        require_choice("offer", offer, ("insurance", "surrender"))
        require_instance("hand", hand, Hand)
        require_instance("upcard", upcard, Card)
        question = Offer(self.question_number, offer, hand, upcard, self._face_up_cards)
        accept: bool = (yield self.send_question(seat.index, question)).accept
        return accept

    def settle(self, seats: Sequence[SeatState], dealer_hand: Hand) -> tuple[()]:
        """Report the round's result when `play` returns. `yield from` is optional."""
        scores: tuple[Score, ...] = ()
        hands: tuple[tuple[FinishedHand, ...], ...] = ()
        for seat in seats:
            scores += (self._build_score(seat, dealer_hand),)
            hands += (tuple(seat.finished_hands),)
        if len(seats) < self.rules.seats:
            scores, hands = group_by_seat(self.rules.seats, seats, scores, hands)
        self._results.append(Settled(scores, self._cards_used, hands, dealer_hand))
        return ()

    def _build_score(self, seat: SeatState, dealer_hand: Hand) -> Score:
        if seat.outcome is None or type(seat.won) is not int:
            raise ProtocolError(
                "must set seat.outcome, and seat.won to an int of cents, before "
                f"settle(); they are {seat.outcome!r} and {seat.won!r}"
            )
        if seat.outcome not in OUTCOMES or not isinstance(dealer_hand, Hand):
            require_choice("seat.outcome", seat.outcome, OUTCOMES)
            require_instance("dealer_hand", dealer_hand, Hand)
        if not seat.finished_hands:
            raise ValueError("seat.finished_hands must have at least one FinishedHand")
        for each in seat.finished_hands:
            if not (isinstance(each, FinishedHand) and isinstance(each.hand, Hand)):
                require_instance("each of seat.finished_hands", each, FinishedHand)
                require_instance("FinishedHand.hand", each.hand, Hand)
        side_bet = per_dollar = None
        if seat.insured:
            side_bet = "won" if dealer_hand.natural else "lost"
        if seat.true_count is not None:
            hands, insured = tuple(seat.finished_hands), seat.insured
            per_dollar = self.rules.score_round(DOLLAR, hands, insured, dealer_hand).won
        return Score(
            seat.outcome, seat.bet, seat.won, side_bet, seat.true_count, per_dollar
        )
