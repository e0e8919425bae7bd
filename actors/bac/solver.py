"""Exact Bac probabilities for any shoe, by enumerating every deal."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import product
from math import nan, perm
from typing import Optional, Union

from upcard.actors.results.reportable import Reportable, Tables, format_repr
from upcard.actors.strategy.side_bet_solver import (
    CardShoe,
    FactModel,
    SideBetSolution,
    build_side_bet_tables,
    solve_side_bets,
)
from upcard.actors.strategy.side_bets import AnySideBet
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.rules import SIDES, Rules, determine_winner
from upcard.protocol.bac.side_bets import CARD_FACTS, RESULT_FACTS
from upcard.protocol.cards import CARD_BY_PIPS, Card
from upcard.protocol.composition import (
    Composition,
    Multiset,
    ShoeTooSmallError,
    compute_removal_effects,
    create_draw_counter,
    shoe_context,
)
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR
from upcard.protocol.side_bets import SideBetKind
from upcard.protocol.structs import replace_fields
from upcard.protocol.terms import validate_bet

#: The values of `RESULT_FACTS`: both hands' values, then both hands' card counts.
Result = tuple[int, ...]

#: The fields of `Rules` that do not affect which cards a round draws.
NON_DRAW_FIELDS = (
    *("decks", "reshuffle_below", "on_tie", "banker_exception"),
    *(f"{side}_pays" for side in SIDES),
)


@dataclass(frozen=True)
class Solution(Reportable):
    """The result of `solve`. `results` counts the ordered deals with each `Result`.

    A deal is six cards if the rules have third cards, even when some are unused, and
    four cards otherwise. `bet` is in cents, and determines how payouts are rounded.
    `composition` is the shoe before the deal. `effects_of_removal`, if requested, maps
    each card label to the change in each side's `mean` from removing one such card.
    `side_bets` are in the order given.
    """

    rules: Rules
    results: dict[Result, int]
    bet: int
    composition: Composition
    effects_of_removal: Optional[dict[str, Optional[dict[str, float]]]] = None
    side_bets: tuple[SideBetSolution, ...] = ()

    @cached_property
    def ways(self) -> dict[str, int]:
        """The number of ordered deals that each side wins."""
        ways = dict.fromkeys(SIDES, 0)
        for (player, banker, _, _), deal_count in self.results.items():
            ways[determine_winner(player, banker)] += deal_count
        return ways

    @property
    def deals(self) -> int:
        return sum(self.ways.values())

    @property
    def probability(self) -> dict[str, float]:
        return {side: self.ways[side] / self.deals for side in SIDES}

    @cached_property
    def mean(self) -> dict[str, float]:
        """The expected return per unit bet on each side."""
        return {side: float(self._compute_mean(side)) for side in SIDES}

    def _compute_mean(self, side: str) -> Fraction:
        cents = 0
        for (player, banker, _, card_count), deal_count in self.results.items():
            winner = determine_winner(player, banker)
            _, won = self.rules.settle_bet(side, self.bet, winner, banker, card_count)
            cents += deal_count * won
        return Fraction(cents, self.deals * self.bet)

    def get_tables(self) -> Tables:
        """Return the rows of each table, by its name."""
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
        return tables | build_side_bet_tables(self.side_bets)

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
    side_bets: Sequence[AnySideBet] = (),
) -> Solution:
    """Return the exact solution for a bet of `bet` cents on one round.

    The shoe is `composition`, the counts of A, 2 to 9 and T, or else a full shoe minus
    the cards `removed`. `side_bets` are names or files, as for `--side-bet`.
    """
    if not isinstance(rules, Rules):
        raise InputError("must be Bac rules", "rules")
    validate_bet(bet)
    shoe = CardShoe(rules.decks, composition, removed)
    counts = shoe.composition
    side_solutions = solve_side_bets(
        rules, side_bets, _create_fact_model, shoe, effects_of_removal
    )
    with shoe_context(removed):
        results = _count_results(rules, counts)
    solution = Solution(rules, results, bet, counts, side_bets=side_solutions)
    if not effects_of_removal:
        return solution

    def compute_effect(remaining_counts: Sequence[int]) -> dict[str, float]:
        results = _count_results(rules, remaining_counts)
        means = replace(solution, results=results).mean
        return {side: means[side] - mean for side, mean in solution.mean.items()}

    effects = compute_removal_effects(counts, compute_effect)
    return replace(solution, effects_of_removal=effects)


def _create_fact_model(rules: Rules, kind: SideBetKind) -> FactModel:
    if set(kind.facts) <= set(CARD_FACTS):
        return FactModel(CARD_FACTS)
    if set(kind.facts) & set(CARD_FACTS):
        raise InputError(
            f"{kind.name} reads both cards and final hands, and the solver handles "
            "only one or the other; simulate it"
        )
    outcomes = [
        (dict(zip(RESULT_FACTS, result)), deals)
        for result, deals in _tabulate_deals(rules).items()
    ]
    return FactModel(CARD_FACTS, lambda _: outcomes)


def _count_results(rules: Rules, composition: Sequence[int]) -> dict[Result, int]:
    """Return the number of ordered deals from `composition` that have each result."""
    shoe_size, deal_length = sum(composition), 6 if rules.third_cards else 4
    if shoe_size < deal_length:
        raise ShoeTooSmallError.from_composition(composition)
    count_draws = create_draw_counter(composition)
    counts = {}
    for result, deals in _tabulate_deals(rules).items():
        cards_used = sum(result[2:])
        unused_orderings = perm(shoe_size - cards_used, deal_length - cards_used)
        counts[result] = unused_orderings * sum(
            orderings * count_draws(pips) for pips, orderings in deals.items()
        )
    return counts


def _tabulate_deals(rules: Rules) -> dict[Result, Counter[Multiset]]:
    """Return how many orderings of each multiset are a round with each result."""
    # Rules that differ only in the shoe or the payouts share one table.
    cleared_fields = dict.fromkeys(NON_DRAW_FIELDS)
    return _enumerate_deals(replace_fields(type(rules), rules, **cleared_fields))


@lru_cache(maxsize=2)
def _enumerate_deals(rules: Rules) -> dict[Result, Counter[Multiset]]:
    # By both hands' values, the orderings of each multiset of four cards.
    starts: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    hands = [
        (Hand.from_two_cards(*cards).value, _pack_cards(*cards))
        for cards in product(CARD_BY_PIPS.values(), repeat=2)
    ]
    for (player, player_cards), (banker, banker_cards) in product(hands, hands):
        starts[player, banker][player_cards + banker_cards] += 1
    deals: dict[Result, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for values, orderings in starts.items():
        for result, third_cards in _iterate_draws(rules, *values):
            counts = deals[result]
            for cards, count in orderings.items():
                counts[cards + third_cards] += count
    return {
        result: Counter(dict(zip(map(_unpack_pips, counts), counts.values())))
        for result, counts in deals.items()
    }


def _iterate_draws(
    rules: Rules, player_value: int, banker_value: int
) -> Iterator[tuple[Result, int]]:
    """Yield each result that two-card values can lead to, and its third cards."""
    cards = CARD_BY_PIPS.values()
    start_player, start_banker = Hand((), player_value), Hand((), banker_value)
    drawn_hands = [start_banker.add(card) for card in cards]
    for card in cards if rules.player_draws(player_value, banker_value) else [None]:
        player = start_player.add(card) if card else start_player
        draws = rules.banker_draws(player_value, banker_value, card)
        for banker in drawn_hands if draws else [start_banker]:
            card_counts = 2 + len(player.cards), 2 + len(banker.cards)
            result = player.value, banker.value, *card_counts
            yield result, _pack_cards(*player.cards, *banker.cards)


def _pack_cards(*cards: Card) -> int:
    """Return a multiset with an octal digit for each pips, so that adding merges."""
    return sum([1 << 3 * card.pips for card in cards])


@cache
def _unpack_pips(packed: int) -> Multiset:
    return tuple(pips for pips in CARD_BY_PIPS for _ in range(packed >> 3 * pips & 7))
