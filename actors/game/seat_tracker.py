"""One seat of a `Round`: its cards and wager, derived from public messages."""

from collections.abc import Iterator, Sequence
from typing import Any, Optional

from msgspec import Struct

from upcard.protocol.cards import Card
from upcard.protocol.messages import Answer, Bet, Question, Score, Settled

#: A label, and its cards.
CardGroup = tuple[str, tuple[Card, ...]]


class SeatTracker:
    """Follows one seat through one round. `bet` is in cents, or None until known."""

    def __init__(self, bet: Optional[int]) -> None:
        self.bet = bet
        #: The cents that the seat's moves have added to `bet`.
        self.added_cents = 0
        #: By name, the stakes of the side bets that the seat has placed.
        self.side_stakes: dict[str, int] = {}
        #: The seat's `Bet`, if it was asked for one.
        self.bet_message: Optional[Bet] = None

    @staticmethod
    def deal_cards(seats: Sequence[Any], question: Question) -> None:
        """Give each of the table's `seats` its cards that `question` reveals."""

    def apply_question(self, question: Question) -> Iterator[CardGroup]:
        """Yield the cards that the seat knows after `question`."""
        return find_card_groups(question)

    def apply_answer(self, question: Question, answer: Answer) -> None:
        """Record `answer`, which is valid for `question`."""
        if isinstance(answer, Bet):
            self.bet, self.bet_message = answer.amount, answer

    def apply_result(self, result: Settled, seat_index: int) -> None:
        """Record how the round ended for the seat."""

    @staticmethod
    def find_final_cards(result: Settled, role: str) -> Iterator[CardGroup]:
        """Yield the cards of `result` that concern the actor `role`."""
        return find_card_groups(result)


def find_card_groups(value: object, label: str = "") -> Iterator[CardGroup]:
    """Yield the cards anywhere in `value`, labelled with the message's field names."""
    if isinstance(value, Card):
        yield label, (value,)
    elif isinstance(value, tuple) and value:
        if all(isinstance(item, Card) for item in value):
            yield label, value
            return
        for number, item in enumerate(value, 1):
            suffix = f" {number}" if len(value) > 1 else ""
            yield from find_card_groups(item, label + suffix)
    elif isinstance(value, Struct) and not isinstance(value, Score):
        for name in value.__struct_fields__:
            yield from find_card_groups(getattr(value, name), label or name)
