"""The blackjack-specific messages."""

from collections.abc import Sequence
from typing import Literal, Optional

from upcard.protocol import messages
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import STAND, FinishedHand
from upcard.protocol.blackjack.side_bets import get_dealer_facts
from upcard.protocol.cards import Card
from upcard.protocol.errors import join_alternatives, quote_value
from upcard.protocol.messages import MAX_TRUE_COUNT, Answer, Question


class Bet(messages.Bet, omit_defaults=True):
    """A bet of `amount` cents. With `true_count`, results are also tallied by count.

    A built-in counter may bet that amount on each of `hand_count` hands.
    `side_bets` names those to place. Without it, all on offer are, except at a server.
    """

    true_count: Optional[int] = None
    hand_count: int = 1
    side_bets: Optional[tuple[str, ...]] = None

    def find_field_error(self) -> Optional[str]:
        count = self.true_count
        if count is None or (type(count) is int and abs(count) <= MAX_TRUE_COUNT):
            return None
        return (
            f"a true count is a whole number from -{MAX_TRUE_COUNT} to {MAX_TRUE_COUNT}"
        )


class Reply(Answer):
    """Accepts or declines an `Offer`."""

    accept: bool


class Offer(Question):
    """Offers `insurance` or early `surrender`. `seen` lists the face-up cards."""

    offer: Literal["surrender", "insurance"]
    hand: Hand
    upcard: Card
    seen: tuple[Card, ...]

    answer_types = (Reply,)

    def find_answer_error(self, answer: Answer) -> Optional[str]:
        if not isinstance(answer, Reply):
            return f"an Offer needs a Reply, not a {type(answer).__name__}"
        if type(answer.accept) is not bool:
            return f"a Reply is true or false, not {quote_value(answer.accept)}"
        return None


class Decision(Answer):
    """The chosen move, which must be one of the `Turn`'s `moves`."""

    move: str


class Turn(Question):
    """Requests one of `moves` for `hand`, number `position` of the seat's `hands`."""

    hand: Hand
    upcard: Card
    moves: tuple[str, ...]
    seen: tuple[Card, ...]
    position: int
    hands: int

    answer_types = (Decision,)

    def find_answer_error(self, answer: Answer) -> Optional[str]:
        if not isinstance(answer, Decision):
            return f"a Turn needs a Decision, not a {type(answer).__name__}"
        if answer.move not in self.moves:
            legal_moves = join_alternatives(self.moves)
            return f"you may {legal_moves} now, not {quote_value(answer.move)}"
        return None

    def create_default_answer(self) -> Answer:
        return Decision(self.number, STAND)


class Settled(messages.Settled):
    """The result of a round: each seat's score and hands, and the dealer's hand."""

    hands: tuple[tuple[FinishedHand, ...], ...]
    dealer: Hand

    @property
    def cards(self) -> tuple[Card, ...]:
        """All cards dealt in the round."""
        cards = self.dealer.cards
        for seat_hands in self.hands:
            for finished in seat_hands:
                cards += finished.hand.cards
        return cards

    def get_facts(
        self, seat_index: int, seen: Sequence[Card] = ()
    ) -> dict[str, object]:
        hands = self.hands[seat_index]
        # After one split, the second card starts the last hand.
        second = hands[-1].hand.cards[0] if hands[1:] else hands[0].hand.cards[1]
        if hands[2:]:  # after a resplit, only the deal shows which hand it starts
            is_dealt = list(map(bool, self.hands))
            index = sum(is_dealt) + 1 + sum(is_dealt[:seat_index])
            second = seen[index] if index < len(seen) else second
        first = hands[0].hand.cards[0]
        return {"first": first, "second": second, **get_dealer_facts(self.dealer)}
