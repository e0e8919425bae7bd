"""Tests a Deck through its messages, without assuming any particular card order."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import sqrt
from random import Random
from typing import Optional

from upcard.actors.deck import find_card_difference
from upcard.actors.runtime.actor_classes import ActorClasses
from upcard.actors.testing.dealer_checks import generate_cases, run_case
from upcard.actors.testing.solo import Solo
from upcard.protocol.cards import FULL_DECK, Card, format_cards
from upcard.protocol.messages import DECK, Deal, Shuffle, list_cards
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms

#: Standard deviations at which a shuffle is biased. A normal tail is then 1e-12.
MAX_Z_SCORE = 7.0

#: Cards dealt per bias test: 3,000 shuffles of one deck.
BIAS_CARD_COUNT = 3000 * 52


def deal_shoes(
    classes: ActorClasses, rules: Rules, seed: int, shoes: Iterable[int]
) -> Iterator[tuple[Card, ...]]:
    """Yield all cards of each of `shoes`, as one instance of the Deck deals them."""
    deck = Solo(DECK, Terms(rules, seed), deck=classes.deck_class)
    for shoe in shoes:
        deck.tell(Shuffle(shoe))
        replies = deck.tell(Deal(rules.shoe_size))
        yield tuple(card for sent in replies for card in list_cards(sent.message))


def find_card_error(classes: ActorClasses, rules: Rules) -> Optional[str]:
    for shoe, cards in enumerate(deal_shoes(classes, rules, 0, range(1, 21)), 1):
        if problem := find_card_difference(cards, FULL_DECK * rules.decks):
            return f"deck {problem} in shoe {shoe}"
    return None


def find_play_error(classes: ActorClasses, rules: Rules) -> Optional[str]:
    """Play stacked and whole shoes with the reference Dealer, under audit."""
    random = Random(0)
    results = (run_case(classes, c, random) for c in generate_cases(rules, 20, random))
    return next((result.problem for result in results if result.problem), None)


def find_repeatability_error(classes: ActorClasses, rules: Rules) -> Optional[str]:
    first, second = deal_shoes(classes, rules, 0, (1, 2))
    for shoe, expected in enumerate((first, second), 1):
        [actual] = deal_shoes(classes, rules, 0, [shoe])
        if actual != expected:
            return (
                f"shoe {shoe} of seed 0 began {format_cards(expected[:5])} and then "
                f"{format_cards(actual[:5])}; take random numbers from self.random, "
                "and keep no state between shoes"
            )
    if first == second:
        return "shoes 1 and 2 have the same order; shuffle with self.random"
    if [first] == list(deal_shoes(classes, rules, 1, [1])):
        return "seeds 0 and 1 give the same order; shuffle with self.random"
    return None


def find_bias(classes: ActorClasses, rules: Rules) -> Optional[str]:
    """Test that every card is equally likely at every index, and after every card."""
    size, shoe_count = rules.shoe_size, BIAS_CARD_COUNT // rules.shoe_size
    index_counts: Counter[tuple[int, Card]] = Counter()
    pair_counts: Counter[tuple[Card, Card]] = Counter()
    for cards in deal_shoes(classes, rules, 0, range(1, shoe_count + 1)):
        index_counts.update(enumerate(cards))
        pair_counts.update(zip(cards, cards[1:]))

    expected = shoe_count / 52
    cells = [(index, card) for index in range(size) for card in FULL_DECK]
    errors = {cell: (index_counts[cell] - expected) ** 2 / expected for cell in cells}
    # Each shoe is drawn without replacement, which inflates Pearson's statistic.
    chi_square = sum(errors.values()) * (size - 1) / size
    if _compute_z_score(chi_square, 51 * (size - 1)) > MAX_Z_SCORE:
        index, card = max(cells, key=errors.__getitem__)
        return (
            f"the shuffle is biased: in {shoe_count:,} shoes of {size} cards, {card} "
            f"was at index {index} in {index_counts[index, card]:,}; expected about "
            f"{expected:.0f}"
        )

    # A cut puts every card at every index, but keeps its neighbours.
    expected = shoe_count * rules.decks / 52
    (first, second), count = pair_counts.most_common(1)[0]
    if 2 * (sqrt(count) - sqrt(expected)) > MAX_Z_SCORE:  # Poisson, stabilized
        return (
            f"the shuffle is biased: in {shoe_count:,} shoes, {second} followed "
            f"{first} {count:,} times; expected about {expected:.0f}"
        )
    return None


def _compute_z_score(chi_square: float, degrees_of_freedom: int) -> float:
    """Return the Wilson-Hilferty normal approximation."""
    variance = 2 / (9 * degrees_of_freedom)
    cube_root: float = (chi_square / degrees_of_freedom) ** (1 / 3)
    return (cube_root - 1 + variance) / sqrt(variance)
