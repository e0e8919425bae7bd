"""Reconstructs each blackjack seat's hands while a round is in progress."""

from dataclasses import dataclass, field
from typing import Optional, Union

from upcard.cli.human.view import DecisionRequest
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Bet, Decision, Offer, Reply, Turn
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, SURRENDER, FinishedHand
from upcard.protocol.cards import Card
from upcard.protocol.messages import PLAYER, OpenRound
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


@dataclass
class SeatState:
    """A seat's initial bet in cents, and its hands, which may be unfinished."""

    bet: int
    hands: list[FinishedHand] = field(default_factory=list)
    is_insured: bool = False


class HandTracker:
    """Follows the questions and answers of all seats.

    Cards come only from the questions, so a face-down card is never known.
    """

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._reset()

    def observe_line(self, line: Line) -> None:
        message = line.message
        if isinstance(message, OpenRound):
            self._reset()
        elif isinstance(message, (Turn, Offer)):
            self._apply_request(self._get_seat(line.receiver), message)
        elif isinstance(message, Bet) and isinstance(message.amount, int):
            self._get_seat(line.sender).bet = message.amount
        elif isinstance(message, (Decision, Reply)) and self._request:
            if self._request.find_answer_error(message) is None:
                self._apply_answer(message)

    def _reset(self) -> None:
        self.seats = [SeatState(seat.min_bet) for seat in self.terms.seats]
        self._request: Optional[DecisionRequest] = None
        self._seat, self._hand_index = self.seats[0], 0
        self._seen_count, self._needs_card = 0, False

    def _get_seat(self, role: str) -> SeatState:
        return self.seats[int(role.removeprefix(PLAYER)) - 1]

    def _apply_request(self, seat: SeatState, request: DecisionRequest) -> None:
        if not self._seen_count:
            # The deal is a card to each seat, the upcard, and another to each seat.
            self._seen_count = 2 * len(self.seats) + 1
            for index, each in enumerate(self.seats):
                cards = request.seen[index : self._seen_count : len(self.seats) + 1]
                each.hands = [FinishedHand(Hand.of(*cards))]
        for card in request.seen[self._seen_count :]:
            self._add_card(card)
        self._seen_count, self._request = len(request.seen), request
        position = request.position if isinstance(request, Turn) else 1
        self._seat, self._hand_index = seat, min(position - 1, len(seat.hands))
        seat.hands[position - 1 : position] = [FinishedHand(request.hand)]

    def _add_card(self, card: Card) -> None:
        """Give `card` to the hand that asked for one, or to the next split hand."""
        hands = self._seat.hands
        for index, each in enumerate(hands):
            is_drawing = self._needs_card and index == self._hand_index
            if is_drawing or len(each.hand.cards) == 1:
                hands[index] = FinishedHand(each.hand.add(card), each.bets)
                break
        self._needs_card = False

    def _apply_answer(self, answer: Union[Decision, Reply]) -> None:
        hands, index = self._seat.hands, self._hand_index
        hand = hands[index].hand
        move = answer.move if isinstance(answer, Decision) else None
        if isinstance(self._request, Offer) and isinstance(answer, Reply):
            move = self._request.offer if answer.accept else None
        self._needs_card = move in (HIT, DOUBLE)
        if move == "insurance":
            self._seat.is_insured = True
        elif move == SURRENDER:
            hands[index] = FinishedHand(hand, surrendered=True)
        elif move == DOUBLE:
            hands[index] = FinishedHand(hand, 2)
        elif move == SPLIT:
            hands[index : index + 1] = [FinishedHand(Hand.of(c)) for c in hand.cards]


def format_total(hand: Hand, is_split: bool = False) -> str:
    if hand.bust:
        return f"{hand.total}, bust"
    return "blackjack" if hand.natural and not is_split else hand.total_text
