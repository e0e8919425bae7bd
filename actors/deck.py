"""The Deck actor, whatever the shuffle: stacked cards, discards and refills."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Optional

from upcard.actors.actor import Actor
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.user_code.subclassing import adapt_constructor
from upcard.protocol.cards import FULL_DECK, Card
from upcard.protocol.errors import ProtocolError, quote_value
from upcard.protocol.messages import (
    Deal,
    Dealt,
    Draw,
    Drawn,
    Refilled,
    Send,
    Shuffle,
    Shuffled,
)

DRAWN_MESSAGES = {card: Drawn(card) for card in FULL_DECK}


class BaseDeck(Actor):
    """A subclass implements `shuffle`, and may override `deal`.

    For each shoe, this class sets `cards` and `random`, calls `shuffle` once, and calls
    `deal` once per card. The Dealer receives the cards in that order, after any stacked
    ones. If the shoe runs out during a round, the same is done with the discards and
    then with new decks, so a card that is on the table is never dealt again.

    The Deck's task is `Actor.run`, which calls the three handlers below.
    """

    # Private names, so that a subclass can use any name for itself.
    __slots__ = """_shuffler _send_to_table _send_to_dealer _shoe_number _dealing_order
        _dealt_count _discard_count _refill_count __dict__""".split()

    _dealt_count: int

    #: The cards to shuffle, in order. There can be any number of them.
    cards: list[Card]
    #: A generator seeded by the run's seed and the shoe's number.
    random: Random

    def __init_subclass__(cls) -> None:
        adapt_constructor(cls, "_shuffler")

    def __init__(
        self,
        shuffler: Optional[Shuffler] = None,
        table: Optional[Send] = None,
        dealer: Optional[Send] = None,
    ) -> None:
        if shuffler and table and dealer:  # a subclass may call `super().__init__()`
            self._shuffler = shuffler
            self._send_to_table, self._send_to_dealer = table, dealer
            self._load_shoe(0, shuffler.ordered_cards)

    def shuffle(self) -> None:
        """Put `self.cards` in random order, using only `self.random`."""
        raise NotImplementedError("a Deck must implement shuffle(self)")

    def deal(self) -> Card:
        """Remove the next card from the shuffled cards, and return it."""
        return self.cards.pop(0)

    def on_shuffle(self, message: Shuffle) -> None:
        self._load_shoe(message.shoe, self._build_shoe_prefix(message.shoe))
        self._send_to_table(Shuffled(len(self._shuffler.ordered_cards)))

    def on_deal(self, message: Deal) -> None:
        self._discard_count = start = self._dealt_count
        self._dealt_count = stop = start + message.count
        if stop > len(self._dealing_order):
            self._extend_shoe()
        self._send_to_dealer(Dealt(self._dealing_order[start:stop]))

    def on_draw(self, message: Draw) -> None:
        card_index = self._dealt_count
        self._dealt_count = card_index + 1
        try:
            card = self._dealing_order[card_index]
        except IndexError:
            self._extend_shoe()
            card = self._dealing_order[card_index]
        self._send_to_dealer(DRAWN_MESSAGES[card])

    def _load_shoe(self, shoe: int, cards: Sequence[Card]) -> None:
        self._shoe_number, self._dealing_order = shoe, tuple(cards)
        self._dealt_count = self._discard_count = self._refill_count = 0

    def _extend_shoe(self) -> None:
        """Extend `_dealing_order` to at least `_dealt_count` cards."""
        shoe = self._shoe_number
        if len(self._dealing_order) < len(self._shuffler.ordered_cards):
            # Only the reference Deck loads a prefix of the shoe.
            self._dealing_order = tuple(self._shuffler.build_shoe(shoe))
            if self._dealt_count <= len(self._dealing_order):
                return
        while self._dealt_count > len(self._dealing_order):
            self._refill_count += 1
            discards = self._dealing_order[: self._discard_count]
            cards = discards if self._refill_count == 1 else FULL_DECK
            self._dealing_order += tuple(
                self._shuffle_cards(cards, shoe, self._refill_count)
            )
        self._send_to_dealer(Refilled())

    def _build_shoe_prefix(self, shoe: int) -> list[Card]:
        cards = list(self._shuffler.ordered_cards)
        stacked_cards = self._shuffler.terms.cards if shoe == 1 else ()
        shuffled = self._shuffle_cards(cards, shoe, 0)
        for card in stacked_cards:
            shuffled.remove(card)
        return [*stacked_cards, *shuffled]

    def _shuffle_cards(
        self, cards: Sequence[Card], shoe: int, refill_count: int
    ) -> list[Card]:
        if not cards:
            return []
        self.cards = list(cards)
        self.random = Random(f"deck {self._shuffler.terms.seed} {shoe} {refill_count}")
        if self.shuffle() is not None:  # type: ignore[func-returns-value]
            raise ProtocolError("must reorder self.cards in shuffle(), not return them")
        if self.cards is None:
            raise ProtocolError("set self.cards to None; random.shuffle works in place")
        dealt_cards = [self.deal() for _ in cards]
        if set(map(type, dealt_cards)) != {Card}:
            actual = quote_value(next(c for c in dealt_cards if type(c) is not Card))
            raise ProtocolError(f"returned {actual} from deal(); expected a Card")
        if problem := find_card_difference(dealt_cards, cards):
            raise ProtocolError(problem)
        return dealt_cards


#: Every shoe of a run has the same cards.
_count_cards = lru_cache(maxsize=8)(Counter[Card])


def find_card_difference(
    actual: Sequence[Card], expected: Sequence[Card]
) -> Optional[str]:
    """Describe a repeated card and a lost card, unless `actual` permutes `expected`."""
    actual_counts, expected_counts = Counter(actual), _count_cards(tuple(expected))
    if actual_counts.items() == expected_counts.items():
        return None
    differences = {
        "repeated": actual_counts - expected_counts,
        "lost": expected_counts - actual_counts,
    }
    return " and ".join(
        f"{verb} {card} (dealt {actual_counts[card]}, expected {expected_counts[card]})"
        for verb, cards in differences.items()
        for card in list(cards)[:1]
    )


class Deck(BaseDeck):
    """Deals cards from a shoe, which is in order until the first `Shuffle`."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if vars(cls).keys() & {"shuffle", "deal"}:
            raise TypeError("to define shuffle() or deal(), subclass BaseDeck")

    def _build_shoe_prefix(self, shoe: int) -> list[Card]:
        return self._shuffler.build_shoe_prefix(shoe)

    def _shuffle_cards(
        self, cards: Sequence[Card], shoe: int, refill_count: int
    ) -> list[Card]:
        return self._shuffler.shuffle_cards(cards, shoe, refill_count)
