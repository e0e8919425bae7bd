"""Finds the index of each play, and its gain over basic strategy."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Optional

import numpy as np

from upcard.actors.strategy.charts.chart import CellKey, Chart, find_first_legal
from upcard.actors.strategy.counting.index import (
    INDEXED_MOVES,
    INSURE,
    Index,
    IndexPlay,
    IndexTables,
    apply_indices,
)
from upcard.actors.strategy.counting.system import TRUE_COUNTS, CountMethod, Tags
from upcard.actors.strategy.indices.values import (
    BY_COUNT,
    BY_TRUE_COUNT,
    ClassValues,
    compute_class_values,
)
from upcard.actors.strategy.solver import solver
from upcard.protocol.blackjack.rules import SPLIT, SURRENDER, Rules

#: In units per 100 rounds. A play, or its second boundary, must gain at least this.
MIN_GAIN = 1e-4
#: Rounding to these digits keeps floating-point error from deciding a tie.
GAIN_DIGITS = 9

ALWAYS, NEVER = Index((), True), Index((), False)


def generate_plays(rules: Rules, tags: Tags, method: CountMethod) -> list[IndexPlay]:
    """Return each index that improves on basic strategy, by descending gain."""
    chart = solver(rules).best_chart
    values_by_key: dict[Optional[CellKey], ClassValues] = defaultdict(dict)
    for hand_class, values in compute_class_values(rules, chart, tags, method).items():
        values_by_key[hand_class.total_key][hand_class] = values
    plays: list[IndexPlay] = []
    for key, class_values in values_by_key.items():
        if key:
            plays += _iterate_cell_plays(chart, class_values)
        else:
            plays += _iterate_insurance_plays(class_values)
    return sorted(plays, key=lambda play: -play.gain)


def find_best_index(advantages: np.ndarray) -> Index:
    """Return the index that includes the greatest sum of `advantages`.

    `advantages` has the gain from making a move at each of `TRUE_COUNTS`. Every index
    with one or two boundaries is tried, because the gain need not be monotonic.
    """
    sums_from = advantages[::-1].cumsum()[::-1].round(GAIN_DIGITS)
    sums_between = np.triu(sums_from[:, None] - sums_from)
    candidates: list[tuple[float, Index]] = []
    for sums, penalty in ((sums_from, 0.0), (sums_between, MIN_GAIN)):
        for applies_below, gains in ((False, sums), (True, sums_from[0] - sums)):
            positions = np.unravel_index(gains.argmax(), gains.shape)
            boundaries = tuple(TRUE_COUNTS[position] for position in positions)
            index = Index(boundaries, applies_below)
            candidates.append((gains.max() - penalty, index))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def find_crossings(advantages: np.ndarray) -> tuple[float, ...]:
    """Return the true counts at which the interpolated `advantages` change sign."""
    pairs = zip(TRUE_COUNTS, advantages.tolist(), advantages[1:].tolist())
    return tuple(
        round(true_count + value / (value - next_value), 2)
        for true_count, value, next_value in pairs
        if value and next_value and (value > 0) != (next_value > 0)
    )


def _iterate_insurance_plays(class_values: ClassValues) -> Iterator[IndexPlay]:
    """Yield the insurance play, which has a minimum count only, if it has a gain."""
    [(advantages, _)] = class_values.values()
    gains = advantages[BY_COUNT, ::-1].cumsum()[::-1].round(GAIN_DIGITS)
    if gains.max() >= MIN_GAIN:
        index = Index((TRUE_COUNTS[gains.argmax()],))
        crossings = find_crossings(advantages[BY_TRUE_COUNT])
        yield IndexPlay(INSURE, None, index, float(gains.max()), crossings)


def _iterate_cell_plays(chart: Chart, class_values: ClassValues) -> Iterator[IndexPlay]:
    """Yield the plays for one total, and its pair, against one upcard.

    These plays compete for the same hands. They are selected greedily, so that each
    gain is in addition to the gains before it.
    """
    candidates: dict[tuple[str, CellKey], None] = {}
    for total_key, pair_key, moves in class_values:
        for move in filter(moves.__contains__, INDEXED_MOVES):
            if total_key and move != SPLIT:
                candidates[move, total_key] = None
            if pair_key and move in (SPLIT, SURRENDER):
                candidates[move, pair_key] = None
    indices: IndexTables = {}

    def add_index(move: str, key: CellKey, index: Index) -> IndexTables:
        return {**indices, move: {**indices.get(move, {}), key: index}}

    def create_play(move: str, key: CellKey) -> IndexPlay:
        with_move, without_move = (
            _compute_values(chart, add_index(move, key, index), class_values)
            for index in (ALWAYS, NEVER)
        )
        advantages = with_move - without_move
        index = find_best_index(advantages[BY_COUNT])
        values = _compute_values(chart, add_index(move, key, index), class_values)
        gain = round(float((values - current_values)[BY_COUNT].sum()), GAIN_DIGITS)
        crossings = find_crossings(advantages[BY_TRUE_COUNT])
        return IndexPlay(move, key, index, gain, crossings)

    while candidates:
        current_values = _compute_values(chart, indices, class_values)
        plays = {candidate: create_play(*candidate) for candidate in candidates}
        (move, key), play = max(plays.items(), key=lambda item: item[1].gain)
        if play.gain < MIN_GAIN:
            return
        yield play
        indices = add_index(move, key, play.index)
        del candidates[move, key]


def _compute_values(
    chart: Chart, indices: IndexTables, class_values: ClassValues
) -> np.ndarray:
    """Return the sum of the values of the moves that `chart` makes with `indices`."""
    boundaries = {TRUE_COUNTS.start, TRUE_COUNTS.stop}
    for table in indices.values():
        boundaries.update(*(index.boundaries for index in table.values()))
    counts = sorted(boundaries)
    totals = np.zeros((2, len(TRUE_COUNTS)))
    for start, stop in zip(counts, counts[1:]):
        segment = slice(start - TRUE_COUNTS.start, stop - TRUE_COUNTS.start)
        for (total_key, pair_key, moves), values in class_values.items():
            keys = filter(None, (pair_key, total_key))
            cell = sum((apply_indices(chart, indices, key, start) for key in keys), ())
            move_index = moves.index(find_first_legal(cell, moves))
            totals[:, segment] += values[move_index, :, segment]
    return totals
