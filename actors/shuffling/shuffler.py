"""Computes the card order of each shoe in a run."""

from collections.abc import Iterable, Sequence
from typing import Any, Optional

from upcard.actors.shuffling import splitmix
from upcard.actors.shuffling.ran2 import UniformDeviate
from upcard.protocol.cards import FULL_DECK, Card
from upcard.protocol.terms import Terms

#: The shoe count from which one numpy batch is faster than a Python loop.
MIN_BATCH_SIZE = 48


class Shuffler:
    """Shuffles as a pure function of the seed and shoe number, so Decks can share it.

    Its state is only a cache: shoes given to `prefetch_shoes` are shuffled together.
    """

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.ordered_cards = FULL_DECK * terms.rules.decks
        size, rules = len(self.ordered_cards), terms.rules
        # The cards up to the cut plus one long round. This affects only speed: the Deck
        # loads the full shoe if it needs more.
        self._prefix_length = min(
            size, size - rules.reshuffle_below + 5 * rules.seats + 9
        )
        self._pending_shoes: set[int] = set()
        # Shoe number -> the index in `FULL_DECK` of each of its first cards.
        self._prefixes: dict[int, Any] = {}

    def prefetch_shoes(self, shoes: Iterable[int]) -> None:
        """Announce the shoe numbers that will be requested, to allow batching."""
        self._pending_shoes.update(shoes)

    def build_shoe(self, shoe: int) -> list[Card]:
        """Return all cards of shoe number `shoe`, top card first."""
        cards = self.shuffle_cards(self.ordered_cards, shoe)
        if shoe == 1:
            for card in self.terms.cards:
                cards.remove(card)
            cards[:0] = self.terms.cards
        return cards

    def build_shoe_prefix(self, shoe: int) -> list[Card]:
        """Return a prefix of shoe number `shoe` that is almost always long enough."""
        if shoe == 1 and self.terms.cards:  # a scripted round needs no shuffle
            return list(self.terms.cards)
        if shoe not in self._prefixes:
            self._pending_shoes.add(shoe)
            self._shuffle_pending_shoes()
            self._pending_shoes.discard(shoe)
        if self.terms.bankroll is not None:  # the session may use the next shoe
            self._pending_shoes.add(shoe + 1)
        indices = self._prefixes.pop(shoe, None)
        if shoe == 1:
            return self.build_shoe(shoe)
        if indices is None:
            return self.shuffle_cards(
                self.ordered_cards, shoe, stop=self._prefix_length
            )
        cards: list[Card] = self._card_array.take(indices).tolist()
        return cards

    def shuffle_cards(
        self,
        cards: Sequence[Card],
        shoe: int,
        refill_count: int = 0,
        stop: Optional[int] = None,
    ) -> list[Card]:
        """Return a shuffled copy of `cards`, or only its first `stop` cards.

        The order depends on `shoe` and on `refill_count`, the number of times that the
        shoe has run out.
        """
        cards, size, stop = list(cards), len(cards), stop or len(cards)
        counter = splitmix.get_first_counter(self.terms.seed, shoe, refill_count)
        if self.terms.rng == "ran2":
            deviates = UniformDeviate(splitmix.generate_bits(counter) & (2**62 - 1))
            for index in range(stop):
                swap_index = index + int(deviates.draw() * (size - index))
                cards[index], cards[swap_index] = cards[swap_index], cards[index]
        else:
            splitmix.shuffle_range(cards, 0, size, counter, 0, stop)
        return cards[:stop]

    def _shuffle_pending_shoes(self) -> None:
        if len(self._pending_shoes) < MIN_BATCH_SIZE or self.terms.rng == "ran2":
            return
        import numpy as np  # imported lazily to keep start-up fast

        shoes = list(self._pending_shoes)
        size, length = len(self.ordered_cards), self._prefix_length
        indices = np.tile(np.arange(52, dtype=np.uint8), size // 52 * len(shoes))
        # SplitMix64 needs 64 bits, and numpy's default integer has 32 on Windows.
        shoe_numbers = np.array(shoes, np.int64)
        offsets = np.arange(len(shoes), dtype=np.int64) * size
        counters = splitmix.get_first_counter(self.terms.seed, shoe_numbers, 0)
        splitmix.shuffle_range(indices, offsets, size, counters, 0, length)
        self._card_array = np.array(FULL_DECK, object)
        self._prefixes.update(zip(shoes, indices.reshape(-1, size)[:, :length]))
        self._pending_shoes.clear()
