"""The value of every move as a function of the count, from exact solutions."""

from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple, Optional

import numpy as np

from upcard.actors.strategy.charts.chart import CellKey, Chart, Row
from upcard.actors.strategy.counting.method import CountMethod
from upcard.actors.strategy.counting.system import TRUE_COUNTS
from upcard.actors.strategy.indices.plays import Tags
from upcard.actors.strategy.indices.shoes import SOLVED_TRUE_COUNTS, ShoeModel
from upcard.actors.strategy.indices.situations import (
    INSURANCE_MOVES,
    Situation,
    iterate_situations,
)
from upcard.actors.strategy.solver import Solver
from upcard.protocol.blackjack.rules import SPLIT, Rules
from upcard.protocol.structs import replace_fields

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
    situations = (*iterate_situations(rules, chart, model.full_composition.tolist()),)
    # These settings do not affect a move's value, so they stay out of the cache key.
    move_rules = replace_fields(Rules, rules, seats=1, reshuffle_below=0)
    values_by_shoe = [
        _evaluate_situations(move_rules, (*composition,), situations)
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
    for situation, *shoe_values in zip(situations, *values_by_shoe):
        # A shoe that lacks the situation's cards takes the nearest shoe's values.
        valid_shoes = [index for index, values in enumerate(shoe_values) if values]
        first, last = valid_shoes[0], valid_shoes[-1]
        values = [
            shoe_values[min(max(index, first), last)]
            for index in range(len(shoe_values))
        ]
        all_pips = situation.list_pips()
        tag_sum = float(sum(tags[pips - 1] for pips in all_pips))
        weighted_values = get_weights(tag_sum, len(all_pips)) @ np.array(values)
        class_values[_classify_situation(situation)] += (
            100 * situation.probability * weighted_values.transpose(2, 0, 1)
        )
    return dict(class_values)


# A sweep of the penetration, the seats or the method solves the same shoes.
@lru_cache(maxsize=4 * len(SOLVED_TRUE_COUNTS))
def _evaluate_situations(
    rules: Rules, composition: tuple[float, ...], situations: tuple[Situation, ...]
) -> list[list[float]]:
    """Return each situation's move values, or no values if it cannot be dealt."""
    shoe_solver = Solver(rules, composition)

    def evaluate_situation(situation: Situation) -> list[float]:
        all_pips = situation.list_pips()
        if any(all_pips.count(pips) > composition[pips - 1] for pips in all_pips):
            return []
        if situation.moves == INSURANCE_MOVES:
            return [shoe_solver.compute_insurance_value(situation.hand), 0.0]
        values = shoe_solver.move_values(situation.hand, situation.upcard)
        return [values[move] for move in situation.moves]

    return list(map(evaluate_situation, situations))


def _classify_situation(situation: Situation) -> HandClass:
    hand, upcard, moves, _ = situation
    if moves == INSURANCE_MOVES:
        return HandClass(None, None, moves)
    pair_key = Row("pair", hand.cards[0].pips), upcard.pips
    total_key = Row.from_hand(hand), upcard.pips
    return HandClass(total_key, pair_key if SPLIT in moves else None, moves)
