"""Follows a blackjack seat's hands and wagers through splits, doubles and spots."""

from collections.abc import Iterator
from typing import Optional

from upcard.actors.game import seat_tracker
from upcard.actors.game.seat_tracker import CardGroup
from upcard.protocol import messages
from upcard.protocol.blackjack.messages import (
    Bet,
    Decision,
    Offer,
    Reply,
    Settled,
    Turn,
)
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, halve_bet
from upcard.protocol.cards import Card


class SeatTracker(seat_tracker.SeatTracker):
    def __init__(self, bet: Optional[int]) -> None:
        super().__init__(bet)
        self._bet_per_hand = bet or 0
        self._hands: list[tuple[Card, ...]] = []
        self._hand_index = -1
        #: The move that answered the last Turn, and the length of that Turn's `seen`.
        self._move: Optional[str] = None
        self._seen_count = 0

    def apply_question(self, question: messages.Question) -> Iterator[CardGroup]:
        if not isinstance(question, Turn):
            yield from super().apply_question(question)
            return
        if self._move or not self._hands:  # otherwise it is repeated after a refusal
            self._update_hands(question)
        yield from _label_hands("hand", self._hands, self._hand_index)
        yield from (("upcard", (question.upcard,)), ("seen", question.seen))

    def apply_answer(
        self, question: messages.Question, answer: messages.Answer
    ) -> None:
        if isinstance(answer, Bet):
            self._bet_per_hand = answer.amount
            self.bet = answer.amount * answer.hand_count
        elif isinstance(answer, Decision):
            self._move = answer.move
            if answer.move in (DOUBLE, SPLIT):
                self.added_cents += self._bet_per_hand
        elif isinstance(question, Offer) and isinstance(answer, Reply):
            if question.offer == "insurance" and answer.accept:
                self.added_cents += halve_bet(self._bet_per_hand)

    @staticmethod
    def find_final_cards(result: messages.Settled, role: str) -> Iterator[CardGroup]:
        if not isinstance(result, Settled):
            return
        seat_roles = messages.get_player_roles(len(result.hands))
        for seat_role, finished_hands in zip(seat_roles, result.hands):
            hands = [finished.hand.cards for finished in finished_hands]
            if role == seat_role:
                yield from _label_hands("hand", hands)
            elif role not in seat_roles:
                yield from _label_hands(f"{seat_role} hand", hands)
        yield "dealer", result.dealer.cards

    def _update_hands(self, turn: Turn) -> None:
        """Apply the last move. The new cards of other hands are only in `turn.seen`."""
        hands, index, move = self._hands, self._hand_index, self._move
        if move == SPLIT:
            hands[index : index + 1] = [(card,) for card in hands[index]]
        drawing = [index] if move in (HIT, DOUBLE) else []
        drawing += [other for other, cards in enumerate(hands) if len(cards) == 1]
        for other, card in zip(drawing, turn.seen[self._seen_count :]):
            hands[other] += (card,)
        start = index if move in (HIT, SPLIT) else index + 1
        if turn.hand.cards not in hands[start:]:  # the first Turn of a spot
            hands.append(turn.hand.cards)
        self._hand_index = hands.index(turn.hand.cards, start)
        self._move, self._seen_count = None, len(turn.seen)


def _label_hands(
    label: str, hands: list[tuple[Card, ...]], current_index: Optional[int] = None
) -> Iterator[CardGroup]:
    for index, cards in enumerate(hands):
        suffix = f" {index + 1}" + (" (in play)" if index == current_index else "")
        yield (label + suffix if len(hands) > 1 else label), cards
