"""Exact Bac probabilities for any shoe, by enumerating every deal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import nan, perm
from typing import Optional, Union

from upcard.actors.results.reportable import Reportable, Tables, format_repr
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.rules import SIDES, Rules, determine_winner
from upcard.protocol.cards import CARD_BY_PIPS, Card
from upcard.protocol.composition import (
    Composition,
    ShoeTooSmallError,
    build_full_composition,
    compute_removal_effects,
    resolve_composition,
    shoe_context,
)
from upcard.protocol.money import DOLLAR
from upcard.protocol.terms import validate_bet


@dataclass(frozen=True)
class Solution(Reportable):
    """The result of `solve`. `ways` has the number of ordered deals that a side wins.

    A deal is six cards if the rules have third cards, even when some are unused, and
    four cards otherwise. `bet` is in cents, and determines how payouts are rounded.
    `composition` is the shoe before the deal. `effects_of_removal`, if requested, maps
    each card label to the change in each side's `mean` from removing one such card.
    """

    rules: Rules
    ways: dict[str, int]
    bet: int
    composition: Composition
    effects_of_removal: Optional[dict[str, Optional[dict[str, float]]]] = None

    @property
    def is_full_shoe(self) -> bool:
        return self.composition == build_full_composition(self.rules.decks)

    @property
    def deals(self) -> int:
        return sum(self.ways.values())

    @property
    def probability(self) -> dict[str, float]:
        return {side: self.ways[side] / self.deals for side in SIDES}

    @property
    def mean(self) -> dict[str, float]:
        """The expected return per unit bet on each side."""
        return {side: float(self._compute_mean(side)) for side in SIDES}

    def _compute_mean(self, side: str) -> Fraction:
        cents = sum(
            ways * self.rules.settle_bet(side, self.bet, winner)[1]
            for winner, ways in self.ways.items()
        )
        return Fraction(cents, self.deals * self.bet)

    def get_tables(self) -> Tables:
        """Return the rows of each table. See docs/python.md."""
        tables: Tables = {
            "sides": [
                {
                    "side": side,
                    "ways": self.ways[side],
                    "probability": self.probability[side],
                    "mean": mean,
                }
                for side, mean in self.mean.items()
            ]
        }
        if self.effects_of_removal:
            tables["effects_of_removal"] = [
                {"card": label, **(effects or dict.fromkeys(SIDES, nan))}
                for label, effects in self.effects_of_removal.items()
            ]
        return tables

    def __repr__(self) -> str:
        means = (f"{side} {mean:+.4%}" for side, mean in self.mean.items())
        return format_repr(self, f"exact mean of {', '.join(means)}")


def solve(
    rules: Rules,
    bet: int = DOLLAR,
    *,
    composition: Union[None, str, Iterable[int]] = None,
    removed: Union[None, str, Iterable[Card]] = None,
    effects_of_removal: bool = False,
) -> Solution:
    """Return the exact solution for a bet of `bet` cents on one round.

    The shoe is `composition`, the counts of A, 2 to 9 and T, or else a full shoe minus
    the cards `removed`.
    """
    validate_bet(bet)
    counts = resolve_composition(rules.decks, composition, removed)
    with shoe_context(removed):
        solution = Solution(rules, _count_wins(rules, counts), bet, counts)
    if not effects_of_removal:
        return solution

    def compute_effect(remaining_counts: Sequence[int]) -> dict[str, float]:
        means = replace(solution, ways=_count_wins(rules, remaining_counts)).mean
        return {side: means[side] - mean for side, mean in solution.mean.items()}

    effects = compute_removal_effects(counts, compute_effect)
    return replace(solution, effects_of_removal=effects)


def _count_wins(rules: Rules, composition: Sequence[int]) -> dict[str, int]:
    """Return the number of ordered deals from `composition` that each side wins."""
    card_counts = Counter(dict(zip(CARD_BY_PIPS.values(), composition)))
    shoe_size, deal_length = sum(composition), 6 if rules.third_cards else 4
    if shoe_size < deal_length:
        raise ShoeTooSmallError.from_composition(composition)
    wins = dict.fromkeys(SIDES, 0)

    def remove_cards(ways: int, *cards: Card) -> int:
        """Remove `cards` from the shoe; return `ways` times the ways to draw them."""
        for card in cards:
            ways *= card_counts[card]
            card_counts[card] -= 1
        return ways

    def add_deals(ways: int, player: Hand, banker: Hand) -> None:
        cards_used = len(player.cards) + len(banker.cards)
        unused_orderings = perm(shoe_size - cards_used, deal_length - cards_used)
        wins[determine_winner(player.value, banker.value)] += ways * unused_orderings

    def play_banker(ways: int, initial_value: int, player: Hand, banker: Hand) -> None:
        third_card = player.cards[2] if len(player.cards) == 3 else None
        if not rules.banker_draws(initial_value, banker.value, third_card):
            return add_deals(ways, player, banker)
        for card, remaining in card_counts.items():
            add_deals(ways * remaining, player, banker.add(card))

    # The order of a hand's first two cards is irrelevant, so visit each pair once.
    pairs = list(combinations_with_replacement(card_counts, 2))
    for (player_1, player_2), (banker_1, banker_2) in product(pairs, pairs):
        player = Hand.from_two_cards(player_1, player_2)
        banker = Hand.from_two_cards(banker_1, banker_2)
        player_orderings = 1 if player_1 is player_2 else 2
        banker_orderings = 1 if banker_1 is banker_2 else 2
        cards = player.cards + banker.cards
        ways = remove_cards(player_orderings * banker_orderings, *cards)
        if rules.player_draws(player.value, banker.value):
            for card in card_counts:
                play_banker(
                    remove_cards(ways, card), player.value, player.add(card), banker
                )
                card_counts[card] += 1
        else:
            play_banker(ways, player.value, player, banker)
        card_counts.update(cards)
    return wins
