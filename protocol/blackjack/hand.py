"""A blackjack hand and its value."""

from msgspec import Struct

from upcard.protocol.cards import FULL_DECK, Card, format_cards


class Hand(Struct, frozen=True, gc=False):
    """An immutable hand. `soft` is true if an ace counts as 11 in `total`."""

    cards: tuple[Card, ...] = ()
    total: int = 0
    soft: bool = False

    @staticmethod
    def of(*cards: Card) -> "Hand":
        """Return the hand that consists of `cards`."""
        if len(cards) == 2 and type(cards[0]) is Card and type(cards[1]) is Card:
            return TWO_CARD_HANDS[cards[0]][cards[1]]
        hand = Hand()
        for card in cards:
            hand = hand.add(card)
        return hand

    def add(self, card: Card) -> "Hand":
        """Return a new hand with `card` appended. An ace is 11 unless that busts."""
        total, pips = self.total, card.pips
        if self.soft:
            if total + pips <= 21:
                return Hand(self.cards + (card,), total + pips, True)
            total -= 10
        elif pips == 1 and total <= 10:
            return Hand(self.cards + (card,), total + 11, True)
        return Hand(self.cards + (card,), total + pips, False)

    @property
    def bust(self) -> bool:
        return self.total > 21

    @property
    def natural(self) -> bool:
        """Whether this is a two-card 21. After a split it is not paid as a natural."""
        return self.total == 21 and len(self.cards) == 2

    @property
    def pair(self) -> bool:
        return len(self.cards) == 2 and self.cards[0].pips == self.cards[1].pips

    @property
    def total_text(self) -> str:
        """The total as text, such as `soft 17` or `hard 12`."""
        return f"{'soft' if self.soft else 'hard'} {self.total}"

    def __str__(self) -> str:
        return f"{format_cards(self.cards)} ({self.total_text})"


#: `TWO_CARD_HANDS[first][second]` is `Hand.of(first, second)`, as a shared instance.
TWO_CARD_HANDS = {
    first: dict(zip(FULL_DECK, map(Hand.of(first).add, FULL_DECK)))
    for first in FULL_DECK
}
