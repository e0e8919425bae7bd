"""A counting system as integers for one shoe size, and one player's running count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import lcm

from upcard.actors.strategy.counting.system import DECK_UNITS, ROUNDINGS, CountingSystem
from upcard.protocol.cards import FULL_DECK, Card
from upcard.protocol.messages import MAX_TRUE_COUNT

#: Indices into `ROUNDINGS`.
FLOOR, TRUNCATE, ROUND = range(3)

#: The `deck_unit` of an unbalanced count, which is not divided by the unseen decks.
NO_DIVISION = 0


def compute_count(
    running_count: int,
    cards_seen: int,
    shoe_size: int,
    scale: int,
    deck_unit: int,
    rounding: int,
) -> int:
    """Return the count for a `running_count` in multiples of 1 / `scale`, clamped.

    Both engines use this. An exhausted shoe is refilled, so a card is always unseen.
    """
    numerator, denominator = running_count, scale
    if deck_unit != NO_DIVISION:
        unseen_count = shoe_size - cards_seen % shoe_size
        unit_count = max(1, (2 * unseen_count + deck_unit) // (2 * deck_unit))
        numerator, denominator = 52 * running_count, scale * unit_count * deck_unit
    if rounding == ROUND:
        count = (2 * numerator + denominator) // (2 * denominator)
    elif rounding == TRUNCATE and numerator < 0:
        count = -(-numerator // denominator)
    else:
        count = numerator // denominator
    return max(-MAX_TRUE_COUNT, min(MAX_TRUE_COUNT, count))


@dataclass(frozen=True)
class CountTables:
    """A system's tags and initial count, as integer multiples of 1 / `scale`.

    `bet_tags` differ from `play_tags` only with an ace side count. The other fields are
    the arguments of `compute_count`.
    """

    play_tags: dict[Card, int]
    bet_tags: dict[Card, int]
    initial_count: int
    shoe_size: int
    scale: int
    deck_unit: int
    rounding: int

    @cached_property
    def convert_count(self) -> Callable[[int, int], int]:
        """`compute_count` for a running count and the cards seen, cached for speed."""
        constants = self.shoe_size, self.scale, self.deck_unit, self.rounding
        return lru_cache(maxsize=2**16)(
            lambda total, seen: compute_count(total, seen, *constants)
        )


def build_count_tables(system: CountingSystem, decks: int) -> CountTables:
    method = system.method
    play_tags = {card: system.get_tag(card) for card in FULL_DECK}
    # Each unseen ace beyond the expected 1 in 13 is worth as much to a bet as a ten.
    ace_weight = Fraction(system.tags[1] - system.tags[10]) * method.counts_aces
    bet_tags = {
        card: tag + ace_weight * (Fraction(1, 13) - (card.pips == 1))
        for card, tag in play_tags.items()
    }
    scale = lcm(*(tag.denominator for tag in (*play_tags.values(), *bet_tags.values())))
    return CountTables(
        {card: int(tag * scale) for card, tag in play_tags.items()},
        {card: int(tag * scale) for card, tag in bet_tags.items()},
        system.get_initial_count(decks) * scale,
        52 * decks,
        scale,
        DECK_UNITS[method.deck_estimate] if system.is_balanced else NO_DIVISION,
        ROUNDINGS.index(method.rounding),
    )


class CardCounter:
    """One player's count of the cards in completed rounds since the last shuffle."""

    __slots__ = """tables cards_seen _convert_count _has_side_count _play_tags
        _play_total _bet_total""".split()

    def __init__(self, tables: CountTables) -> None:
        self.tables, self._convert_count = tables, tables.convert_count
        self._has_side_count = tables.bet_tags != tables.play_tags
        self._play_tags = tables.play_tags
        self.reset()

    def reset(self) -> None:
        self._play_total = self._bet_total = self.tables.initial_count
        self.cards_seen = 0

    def add_cards(self, cards: Sequence[Card]) -> None:
        """Add the `cards` of a completed round to the count."""
        total, tags = self._play_total, self._play_tags
        for card in cards:
            total += tags[card]
        self._play_total = total
        if self._has_side_count:
            self._bet_total += sum(map(self.tables.bet_tags.__getitem__, cards))
        else:
            self._bet_total = total
        self.cards_seen += len(cards)

    def get_running_count(self, visible_cards: Sequence[Card] = ()) -> float:
        """Return the running count, including this round's `visible_cards`."""
        total = sum(map(self._play_tags.__getitem__, visible_cards), self._play_total)
        return total / self.tables.scale

    def get_true_count(self, visible_cards: Sequence[Card] = ()) -> int:
        """Return the count for playing, including this round's `visible_cards`."""
        total, tags = self._play_total, self._play_tags
        for card in visible_cards:
            total += tags[card]
        return self._convert_count(total, self.cards_seen + len(visible_cards))

    def get_betting_count(self) -> int:
        """Return the count between rounds, adjusted by any side count."""
        return self._convert_count(self._bet_total, self.cards_seen)
