"""A Bac hand and its value."""

from msgspec import Struct

from upcard.protocol.cards import Card, format_cards


class Hand(Struct, frozen=True, gc=False):
    """`value` is the total modulo 10. Aces count 1; tens and face cards count 0."""

    cards: tuple[Card, ...]
    value: int

    @staticmethod
    def from_two_cards(first: Card, second: Card) -> "Hand":
        return Hand((first, second), (first.pips + second.pips) % 10)

    def add(self, card: Card) -> "Hand":
        """Return a new hand with `card` appended."""
        return Hand(self.cards + (card,), (self.value + card.pips) % 10)

    def __str__(self) -> str:
        return f"{format_cards(self.cards)} ({self.value})"
