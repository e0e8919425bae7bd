"""Exact side bets for any shoe, whatever the game.

A round is split in two: the few cards that a bet reads, which have ranks and suits, and
the further cards that decide its other facts, of which only the pips matter. A bet is
tabulated once, as a weight for each category and multiset of pips. The return for any
composition is then a sum over that table.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement, permutations
from math import fsum, nan, perm, sqrt
from operator import attrgetter
from typing import Any, Optional, Union

from upcard.actors.results.reportable import Tables
from upcard.actors.strategy.side_bets import AnySideBet, resolve_side_bets
from upcard.protocol.cards import FULL_DECK, SUIT_SYMBOLS, SUITS, Card, parse_cards
from upcard.protocol.composition import (
    Composition,
    Multiset,
    ShoeTooSmallError,
    build_full_composition,
    compute_removal_effects,
    create_draw_counter,
    resolve_composition,
    shoe_context,
)
from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parameter_context
from upcard.protocol.rules import Rules
from upcard.protocol.side_bets import SideBet, SideBetKind

#: Each further card multiplies the calls to a bet's function by 52.
MAX_CARD_FACTS = 3

#: Values of the facts that are not cards, each with the number of orderings of each
#: multiset of further cards that gives them.
Outcomes = Sequence[tuple[Mapping[str, object], Mapping[Multiset, int]]]
#: The outcomes of a bet that reads only cards.
NO_FURTHER_CARDS: Outcomes = [({}, {(): 1})]


@dataclass(frozen=True)
class FactModel:
    """How a game deals the facts that one bet reads.

    `list_outcomes` takes the pips of the `card_facts` that the bet reads, by name.
    A shoe needs at least `min_pips` pips in total to be sure of dealing the facts.
    """

    card_facts: Sequence[str]
    list_outcomes: Callable[[Mapping[str, int]], Outcomes] = lambda _: NO_FURTHER_CARDS
    min_pips: int = 0


@dataclass(frozen=True)
class SideBetSolution:
    """The exact result of `bet`. `mean` and `std_dev` are per $1 of its stake.

    `probabilities` are by category, with `loss` last. `effects_of_removal`, if
    requested, maps each card label to the change in `mean`. `averaged_over` names what
    is unknown of the shoe's cards, and is empty if the bet reads nothing unknown.
    """

    bet: SideBet
    mean: float
    std_dev: float
    probabilities: dict[str, float]
    effects_of_removal: Optional[dict[str, Optional[float]]]
    averaged_over: str

    @property
    def name(self) -> str:
        return self.bet.name

    def as_dict(self) -> dict[str, object]:
        """Return the solution under its public JSON keys."""
        data: dict[str, object] = {
            "name": self.name,
            "stake_cents": self.bet.stake,
            "mean": self.mean,
            "std_dev": self.std_dev,
            "probabilities": self.probabilities,
        }
        if self.effects_of_removal is not None:
            data["effects_of_removal"] = self.effects_of_removal
        if self.averaged_over:
            data["averaged_over"] = self.averaged_over
        return data


def build_side_bet_tables(solutions: Sequence[SideBetSolution]) -> Tables:
    """Return the tables that `solutions` add to those of the main bet."""
    tables: Tables = {
        "side_bets": [
            {"name": each.name, "mean": each.mean, "std_dev": each.std_dev}
            for each in solutions
        ],
        "side_bet_categories": [
            {
                "name": each.name,
                "category": category,
                "net": score.won / score.bet,
                "probability": each.probabilities[category],
            }
            for each in solutions
            for category, score in each.bet.list_scores().items()
        ],
        "side_bet_effects_of_removal": [
            {"name": each.name, "card": label, "effect": nan if x is None else x}
            for each in solutions
            for label, x in (each.effects_of_removal or {}).items()
        ],
    }
    return {name: rows for name, rows in tables.items() if rows}


class CardShoe:
    """A shoe by rank and suit, for the `composition` and `removed` of `solve`.

    A card that left the shoe is known by its pips alone with `composition`, and by its
    rank alone if `removed` gives it no suit. It is equally likely to be any such card
    of the `decks` decks. `unknown` names what is unknown, or is empty.
    """

    def __init__(
        self,
        decks: int,
        composition: Union[None, str, Iterable[int]],
        removed: Union[None, str, Iterable[Card]],
    ) -> None:
        if not (removed is None or isinstance(removed, str)):
            removed = " ".join(map(str, removed))
        self.decks, self.removed = decks, removed
        self.composition = resolve_composition(decks, composition, removed)
        self._card_counts = Counter(FULL_DECK * decks)
        #: The cards that left the shoe and are known only by group, by group.
        self._unknown_counts: Counter[object] = Counter()
        if composition is None:
            self._get_group, unknown = attrgetter("rank"), "suits"
            tokens = (removed or "").upper().replace(",", " ").split()
            cards = parse_cards(" ".join(tokens), decks) if tokens else ()
            for token, card in zip(tokens, cards):
                if token[-1] in (*SUITS, *SUIT_SYMBOLS.values()):
                    self._card_counts[card] -= 1
                else:
                    self._unknown_counts[card.rank] += 1
        else:
            self._get_group, unknown = attrgetter("pips"), "ranks and suits"
            for pips, count in enumerate(build_full_composition(decks), 1):
                self._unknown_counts[pips] = count - self.composition[pips - 1]
        self.unknown = unknown if any(self._unknown_counts.values()) else ""
        self._group_counts = Counter(map(self._get_group, self._card_counts.elements()))

    @property
    def fits_decks(self) -> bool:
        return all(count >= 0 for count in self._unknown_counts.values())

    def compute_share(self, cards: Sequence[Card]) -> float:
        """Return the probability that cards drawn are `cards`, given their pips."""
        groups = [*map(self._get_group, cards)]
        pips = [card.pips for card in cards]
        numerator = denominator = 1
        for index, card in enumerate(cards):
            group = groups[index]
            group_count = self._group_counts[group] - groups[:index].count(group)
            numerator *= self._card_counts[card] - cards[:index].count(card)
            numerator *= group_count - self._unknown_counts.get(group, 0)
            denominator *= group_count * (
                self.composition[card.pips - 1] - pips[:index].count(card.pips)
            )
        return numerator / denominator if numerator else 0.0


def solve_side_bets(
    rules: Rules,
    sources: Sequence[AnySideBet],
    create_model: Callable[[Any, SideBetKind], FactModel],
    shoe: CardShoe,
    effects_of_removal: bool,
) -> tuple[SideBetSolution, ...]:
    """Solve each of `sources`. `create_model` takes `rules` and the kind of a bet."""
    get_draw_counter = cache(create_draw_counter)

    def solve_bet(bet: SideBet) -> SideBetSolution:
        with parameter_context("side_bets"):
            if bet.trigger is not None:
                raise InputError(
                    f"{bet.name} has a trigger, and the count is not modelled by the "
                    "solver; remove the trigger and tags, or simulate it"
                )
            model = create_model(rules, bet.kind)
            card_facts = [name for name in model.card_facts if name in bet.kind.facts]
            weights = _tabulate_bet(bet.kind, card_facts, model, shoe)
        scores = bet.list_scores()
        nets = {category: score.won / bet.stake for category, score in scores.items()}

        def compute_probabilities(counts: Composition) -> dict[str, float]:
            if sum(pips * n for pips, n in enumerate(counts, 1)) < model.min_pips:
                raise ShoeTooSmallError.from_composition(counts)
            count_draws, size = get_draw_counter(counts), sum(counts)
            totals = {
                category: fsum(
                    weight * ways / perm(size, len(pips))
                    for pips, weight in weights[category].items()
                    if (ways := count_draws(pips))
                )
                for category in nets
            }
            # The rest is the probability that the shoe runs out.
            if fsum(totals.values()) < 1 - 1e-12:
                raise ShoeTooSmallError.from_composition(counts)
            return totals

        def compute_mean(probabilities: Mapping[str, float]) -> float:
            return fsum(probabilities[category] * nets[category] for category in nets)

        with shoe_context(shoe.removed):
            probabilities = compute_probabilities(shoe.composition)
        mean, effects = compute_mean(probabilities), None
        variance = fsum(probabilities[c] * (net - mean) ** 2 for c, net in nets.items())
        if effects_of_removal:
            # Removing a random card of some pips leaves every share unchanged.
            effects = compute_removal_effects(
                shoe.composition,
                lambda counts: compute_mean(compute_probabilities((*counts,))) - mean,
            )
        unknown = shoe.unknown if card_facts else ""
        return SideBetSolution(
            bet, mean, sqrt(variance), probabilities, effects, unknown
        )

    return tuple(map(solve_bet, resolve_side_bets(rules, sources)))


def _tabulate_bet(
    kind: SideBetKind, card_facts: Sequence[str], model: FactModel, shoe: CardShoe
) -> Mapping[str, Mapping[Multiset, float]]:
    """Return the expected number of each multiset's orderings in each category."""
    if len(card_facts) > MAX_CARD_FACTS:
        raise InputError(
            f"{kind.name} reads {len(card_facts)} cards, and the solver's limit is "
            f"{MAX_CARD_FACTS}; simulate it"
        )
    if card_facts and not shoe.fits_decks:
        raise InputError(
            f"{kind.name} reads ranks and suits, which are unknown because "
            f"`composition` has more of a card than `decks` {shoe.decks} allows"
        )
    draws: dict[tuple[int, ...], list[tuple[Sequence[Card], float]]] = defaultdict(list)
    for cards in combinations_with_replacement(FULL_DECK, len(card_facts)):
        if share := shoe.compute_share(cards):
            for ordering in dict.fromkeys(permutations(cards)):
                draws[tuple([card.pips for card in ordering])].append((ordering, share))

    weights: dict[str, dict[Multiset, float]] = defaultdict(lambda: defaultdict(float))
    for pips, orderings in draws.items():
        for values, further_cards in model.list_outcomes(dict(zip(card_facts, pips))):
            facts, shares = dict(values), defaultdict[str, float](float)
            for card_values, share in orderings:
                facts.update(zip(card_facts, card_values))
                shares[kind.get_category(facts)] += share
            for category, share in shares.items():
                for further_pips, count in further_cards.items():
                    multiset = tuple(sorted(pips + further_pips))
                    weights[category][multiset] += share * count
    return weights
