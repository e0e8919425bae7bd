"""The decisions that basic strategy reaches, and their moves' values by count."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, Optional

import numpy as np

from upcard.actors.strategy.charts.chart import CellKey, Chart, Row
from upcard.actors.strategy.counting.index import INSURE
from upcard.actors.strategy.counting.system import TRUE_COUNTS, CountMethod, Tags
from upcard.actors.strategy.indices.shoes import SOLVED_TRUE_COUNTS, ShoeModel
from upcard.actors.strategy.solver import Solver
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import HIT, NATURAL_PIPS, SPLIT, Rules
from upcard.protocol.cards import CARD_BY_PIPS, Card
from upcard.protocol.structs import replace_fields

INSURANCE_MOVES = (INSURE, "decline")

#: Rarer hands take most of the time to evaluate, and have no effect on an index.
MIN_PROBABILITY = 4e-6

#: By `Hand.soft`: the totals at which a count can decide between hit and stand.
CLOSE_TOTALS = {False: range(12, 18), True: range(17, 20)}


class WeightedDecision(NamedTuple):
    """A choice among `moves`, which occurs with `probability` per round."""

    hand: Hand
    upcard: Card
    moves: tuple[str, ...]
    probability: float

    def list_pips(self) -> list[int]:
        return [card.pips for card in (*self.hand.cards, self.upcard)]


def iterate_decisions(
    rules: Rules, chart: Chart, composition: Sequence[int]
) -> Iterator[WeightedDecision]:
    """Yield the decisions on unsplit hands that `chart` plays from `composition`."""
    for upcard in CARD_BY_PIPS.values():
        #: The probability of each sorted tuple of pips in the player's hand.
        level: dict[tuple[int, ...], float]
        level = {(): composition[upcard.pips - 1] / sum(composition)}
        while level:
            next_level: dict[tuple[int, ...], float] = defaultdict(float)
            for hand_pips, probability in level.items():
                hand = Hand.of(*(CARD_BY_PIPS[pips] for pips in hand_pips))
                if hand.bust or probability < MIN_PROBABILITY:
                    continue
                remaining = list(composition)
                for pips in (*hand_pips, upcard.pips):
                    remaining[pips - 1] -= 1
                if len(hand_pips) >= 2:
                    decision = WeightedDecision(hand, upcard, (), probability)
                    yield from _iterate_choices(rules, chart, decision, remaining)
                    moves = rules.get_available_moves(hand, upcard)
                    if not moves or chart.select_move(hand, upcard, moves) != HIT:
                        continue
                for pips, card_count in enumerate(remaining, 1):
                    child = tuple(sorted((*hand_pips, pips)))
                    next_level[child] += probability * card_count / sum(remaining)
            level = next_level


def _iterate_choices(
    rules: Rules, chart: Chart, decision: WeightedDecision, remaining: Sequence[int]
) -> Iterator[WeightedDecision]:
    """Yield `decision` for the insurance offer and for the move, if they occur."""
    hand, upcard, _, probability = decision
    is_first_move = len(hand.cards) == 2
    moves = rules.get_available_moves(hand, upcard)
    has_early_offer = moves != rules.get_legal_moves(hand, upcard)
    if is_first_move and rules.offers_insurance(upcard):
        if not (has_early_offer and chart.surrenders_early(rules, hand, upcard)):
            yield decision._replace(moves=INSURANCE_MOVES)
    if moves and (is_first_move or hand.total in CLOSE_TOTALS[hand.soft]):
        if upcard.pips in rules.peek_pips and not has_early_offer:
            hole_pips = sum(NATURAL_PIPS) - upcard.pips
            probability *= 1 - remaining[hole_pips - 1] / sum(remaining)
        yield WeightedDecision(hand, upcard, moves, probability)


#: The rows of a value array: by the player's integer count, and by exact true count.
#: For an unbalanced system, the second row has mean values by running count.
BY_COUNT, BY_TRUE_COUNT = range(2)


class HandClass(NamedTuple):
    """Hands that every chart plays alike. `total_key` is None for insurance."""

    total_key: Optional[CellKey]
    pair_key: Optional[CellKey]
    moves: tuple[str, ...]


#: Arrays indexed `[move, BY_COUNT or BY_TRUE_COUNT, position in TRUE_COUNTS]`.
#: `BY_COUNT` values are contributions to the units won per 100 rounds.
ClassValues = dict[HandClass, np.ndarray]


def compute_class_values(
    rules: Rules, chart: Chart, tags: Tags, method: CountMethod
) -> ClassValues:
    """Return the values of the decisions that `chart` reaches, summed by class."""
    model = ShoeModel(rules, tags, method)
    decisions = (*iterate_decisions(rules, chart, model.full_composition.tolist()),)
    # These settings do not affect a move's value, so they stay out of the cache key.
    move_rules = replace_fields(Rules, rules, seats=1, reshuffle_below=0)
    values_by_shoe = [
        _evaluate_decisions(move_rules, (*composition,), decisions)
        for composition in model.compositions.tolist()
    ]

    @cache
    def get_weights(tag_sum: float, card_count: int) -> np.ndarray:
        """Return weights `[BY_COUNT or BY_TRUE_COUNT, count, solved shoe]`."""
        weights = model.compute_weights(tag_sum, card_count)
        if method.initial_count is not None:
            # A running count stands for a mixture of true counts, by depth.
            row_sums = weights.sum(1, keepdims=True)
            return np.array([weights, weights / np.maximum(row_sums, 1e-300)])
        true_counts = model.compute_true_counts(tag_sum, card_count)
        interpolation = [
            np.interp(TRUE_COUNTS, true_counts, row) for row in np.eye(len(true_counts))
        ]
        return np.array([weights, np.transpose(interpolation)])

    class_values: ClassValues = defaultdict(float)
    for decision, *shoe_values in zip(decisions, *values_by_shoe):
        # A shoe that lacks the decision's cards takes the nearest shoe's values.
        valid_shoes = [index for index, values in enumerate(shoe_values) if values]
        first, last = valid_shoes[0], valid_shoes[-1]
        values = [
            shoe_values[min(max(index, first), last)]
            for index in range(len(shoe_values))
        ]
        all_pips = decision.list_pips()
        tag_sum = float(sum(tags[pips - 1] for pips in all_pips))
        weighted_values = get_weights(tag_sum, len(all_pips)) @ np.array(values)
        class_values[_classify_decision(chart, decision)] += (
            100 * decision.probability * weighted_values.transpose(2, 0, 1)
        )
    return dict(class_values)


# A sweep of the penetration, the seats or the method solves the same shoes.
@lru_cache(maxsize=4 * len(SOLVED_TRUE_COUNTS))
def _evaluate_decisions(
    rules: Rules,
    composition: tuple[float, ...],
    decisions: tuple[WeightedDecision, ...],
) -> list[list[float]]:
    """Return each decision's move values, or no values if it cannot be dealt."""
    shoe_solver = Solver(rules, composition)

    def evaluate_decision(decision: WeightedDecision) -> list[float]:
        all_pips = decision.list_pips()
        if any(all_pips.count(pips) > composition[pips - 1] for pips in all_pips):
            return []
        if decision.moves == INSURANCE_MOVES:
            return [shoe_solver.compute_insurance_value(decision.hand), 0.0]
        values = shoe_solver.move_values(decision.hand, decision.upcard)
        return [values[move] for move in decision.moves]

    return list(map(evaluate_decision, decisions))


def _classify_decision(chart: Chart, decision: WeightedDecision) -> HandClass:
    hand, upcard, moves, _ = decision
    if moves == INSURANCE_MOVES:
        return HandClass(None, None, moves)
    pair_key = Row("pair", hand.cards[0].pips), upcard.pips
    total_row = Row.from_hand(hand)
    total_key = total_row.with_card_count(len(hand.cards)), upcard.pips
    if total_key not in chart.cells:
        total_key = total_row, upcard.pips
    return HandClass(total_key, pair_key if SPLIT in moves else None, moves)
