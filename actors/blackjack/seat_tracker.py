"""Follows a blackjack seat's hands and wagers through splits, doubles and spots."""

from collections.abc import Iterator, Sequence
from typing import Optional, Union

from upcard.actors.game import seat_tracker
from upcard.actors.game.seat_tracker import CardGroup
from upcard.protocol import messages
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import (
    Bet,
    Decision,
    Offer,
    Reply,
    Settled,
    Turn,
)
from upcard.protocol.blackjack.rules import (
    DOUBLE,
    HIT,
    SPLIT,
    SURRENDER,
    FinishedHand,
    halve_bet,
)
from upcard.protocol.cards import Card
from upcard.protocol.terms import MAX_SEATS


class SeatTracker(seat_tracker.SeatTracker):
    """Cards come only from the questions, so a face-down card is never known."""

    def __init__(self, bet: Optional[int]) -> None:
        super().__init__(bet)
        #: The hands of all the seat's spots. They may be unfinished.
        self.hands: list[FinishedHand] = []
        #: The index of the hand that the seat's last question was about.
        self.hand_index = 0
        self.initial_cards: tuple[Card, ...] = ()
        self.is_insured = False
        self._spot_count = 1
        self._seen_count = self._next_hand_index = 0
        self._is_drawing = False

    @staticmethod
    def deal_cards(seats: Sequence["SeatTracker"], question: messages.Question) -> None:
        if not isinstance(question, (Turn, Offer)):
            return
        cards = question.seen[seats[0]._seen_count :]
        if not seats[0]._seen_count:
            # The deal is a card to each spot, the upcard, and another to each spot.
            spots = [
                seat
                for seat in seats
                if seat.bet is not None
                for _ in range(min(seat._spot_count, MAX_SEATS))
            ]
            for seat, *pair in zip(spots, cards, cards[len(spots) + 1 :]):
                seat.hands.append(FinishedHand(Hand.of(*pair)))
                seat.initial_cards += tuple(pair)
            cards = cards[2 * len(spots) + 1 :]
        new_cards = iter(cards)
        for seat in seats:
            seat._draw_cards(new_cards)
            seat._seen_count = len(question.seen)

    def _draw_cards(self, cards: Iterator[Card]) -> None:
        """Give a card to the hand that asked for one, and to each new split hand."""
        for index, each in enumerate(self.hands):
            is_drawing = self._is_drawing and index == self.hand_index
            if is_drawing or len(each.hand.cards) == 1:
                if card := next(cards, None):
                    self.hands[index] = FinishedHand(each.hand.add(card), each.bets)
        self._is_drawing = False

    def apply_question(self, question: messages.Question) -> Iterator[CardGroup]:
        if isinstance(question, (Turn, Offer)):
            self._select_hand(question)
        if not isinstance(question, Turn):
            yield from super().apply_question(question)
            return
        spot_end = self.hand_index + 1 + question.hands - question.position
        yield from _label_hands("hand", self.hands[:spot_end], self.hand_index)
        yield from (("upcard", (question.upcard,)), ("seen", question.seen))

    def _select_hand(self, question: Union[Turn, Offer]) -> None:
        index = question.position - 1 if isinstance(question, Turn) else 0
        if self._spot_count > 1:  # `position` restarts in each spot
            hands = [each.hand.cards for each in self.hands]
            index = hands.index(question.hand.cards, self._next_hand_index)
        self.hand_index = index = min(index, len(self.hands))
        # A user's Dealer may deal in another order.
        self.hands[index : index + 1] = [FinishedHand(question.hand)]

    def apply_answer(
        self, question: messages.Question, answer: messages.Answer
    ) -> None:
        if isinstance(answer, Bet):
            self.bet = answer.amount * answer.hand_count
            self._spot_count, self.bet_message = answer.hand_count, answer
        elif isinstance(answer, Decision):
            self._apply_move(answer.move)
            self._next_hand_index = self.hand_index + (answer.move not in (HIT, SPLIT))
        elif isinstance(question, Offer) and isinstance(answer, Reply):
            if answer.accept:
                self._apply_move(question.offer)

    def _apply_move(self, move: str) -> None:
        hands, index = self.hands, self.hand_index
        hand, spot_bet = hands[index].hand, (self.bet or 0) // self._spot_count
        self._is_drawing = move in (HIT, DOUBLE)
        if move == "insurance":
            self.is_insured = True
            self.added_cents += halve_bet(spot_bet)
        elif move == SURRENDER:
            hands[index] = FinishedHand(hand, surrendered=True)
        elif move == DOUBLE:
            hands[index] = FinishedHand(hand, 2)
            self.added_cents += spot_bet
        elif move == SPLIT:
            hands[index : index + 1] = [FinishedHand(Hand.of(c)) for c in hand.cards]
            self.added_cents += spot_bet

    def apply_result(self, result: messages.Settled, seat_index: int) -> None:
        if isinstance(result, Settled):
            self.hands = list(result.hands[seat_index])
            self.bet = result.scores[seat_index].bet

    @staticmethod
    def find_final_cards(result: messages.Settled, role: str) -> Iterator[CardGroup]:
        if not isinstance(result, Settled):
            return
        seat_roles = messages.get_player_roles(len(result.hands))
        for seat_role, hands in zip(seat_roles, result.hands):
            if role == seat_role:
                yield from _label_hands("hand", hands)
            elif role not in seat_roles:
                yield from _label_hands(f"{seat_role} hand", hands)
        yield "dealer", result.dealer.cards


def _label_hands(
    label: str, hands: Sequence[FinishedHand], current_index: Optional[int] = None
) -> Iterator[CardGroup]:
    for index, each in enumerate(hands):
        suffix = f" {index + 1}" + (" (in play)" if index == current_index else "")
        yield (label + suffix if len(hands) > 1 else label), each.hand.cards
