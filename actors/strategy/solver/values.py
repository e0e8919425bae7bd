"""The value of standing on each hand, of each move, and of changing a chart cell.

A value is a gross payout, including the bet, weighted by the joint probability of the
hand and the upcard. A bust therefore has value 0, and the value of hitting is the sum
of the values of the resulting hands.

Arrays are indexed `[hand, branch, upcard - 1]`, with the branches of `Layout`.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Optional

import numpy as np

from upcard.actors.strategy.charts.chart import (
    Cell,
    CellKey,
    Chart,
    Row,
    find_first_legal,
    find_total_row,
)
from upcard.actors.strategy.hand_states import AFTER_SPLIT, SURRENDERED, UNSPLIT
from upcard.actors.strategy.solver.layout import Layout, StartingHand
from upcard.actors.strategy.solver.multisets import ALL_PIPS, BUST_INDEX, NATURAL_INDEX
from upcard.protocol.blackjack.rules import (
    DOUBLE,
    HIT,
    OUTCOMES,
    SPLIT,
    STAND,
    SURRENDER,
)
from upcard.protocol.cards import CARD_BY_PIPS


class HandModel:
    """The probabilities and values for `composition` that no strategy affects.

    Payouts are those of `bet` cents, rounded down to the cent.
    """

    def __init__(self, layout: Layout, composition: Sequence[float], bet: int) -> None:
        self.layout, self.rules, self.bet = layout, layout.rules, bet
        self.hands, self.starting_hands = layout.hands, layout.starting_hands
        rates = [self.rules.compute_winnings(name, bet) / bet + 1 for name in OUTCOMES]
        # Gross payouts by `[finish type, player state, dealer outcome]`.
        payouts, states = np.array(rates)[layout.outcomes], self.hands.states
        self.stand_values = np.zeros((len(states) + 1, len(layout.branches), 10))
        self._bet_weights: dict[int, np.ndarray] = {}
        refunds = payouts[SURRENDERED, states]
        # A natural that is peeked at takes one bet, unless the player has one too.
        is_paid = np.tile(layout.plays_against_natural, (*payouts.shape[:2], 1))
        is_paid[UNSPLIT, [hand.natural for hand in layout.state_hands]] = True
        natural_payouts = payouts[..., NATURAL_INDEX, None] * is_paid
        payouts[..., NATURAL_INDEX] = 0
        for branch, joint in layout.plan.compute_probabilities(composition):
            indices = layout.branches[branch].hand_indices
            finished = AFTER_SPLIT if branch else UNSPLIT, states[indices]
            naturals = joint[NATURAL_INDEX]
            values = np.einsum("ohu,ho->hu", joint, payouts[finished])
            values += naturals * natural_payouts[finished]
            self.stand_values[indices, branch] = values
            self._bet_weights[branch] = joint[:NATURAL_INDEX].sum(0) + joint[BUST_INDEX]
            self._bet_weights[branch] += naturals * layout.risks_further_bets
            if not branch:
                #: `[hand, upcard - 1, dealer outcome]`, for unsplit hands. A total that
                #: the hand beats is counted as a bust.
                self.probabilities = joint.transpose(1, 2, 0)
        self.surrender_values = np.einsum("huo,ho->hu", self.probabilities, refunds)

    def get_bet_weights(self, hand_index: int, branch: int = 0) -> np.ndarray:
        """Return the cost of one additional bet by upcard, weighted like a value."""
        position = self.layout.branches[branch].hand_indices.searchsorted(hand_index)
        weights: np.ndarray = self._bet_weights[branch][position]
        return weights


#: Each move's values, weighted as in `HandModel` and indexed by upcard pips minus 1.
MoveValues = dict[str, list[float]]


class StrategyValues:
    """Evaluates `chart`, or composition-dependent strategy if `chart` is None.

    Composition-dependent strategy selects the best move for each unsplit hand, and
    applies the same ranking of moves after a split.
    """

    def __init__(self, model: HandModel, chart: Optional[Chart]) -> None:
        if chart:
            chart.validate_card_counts(model.rules)
        self.model, self.chart = model, chart
        self._compute_hit_values()
        starts = model.starting_hands
        move_values = self.compute_move_values(
            [start.hand_index for start in starts], [start.branch for start in starts]
        )
        self.move_values = dict(zip(starts, move_values))
        self._unsplit_values = {
            start.hand_index: self.move_values[start]
            for start in starts
            if not start.branch
        }
        self.selected_moves: dict[StartingHand, list[str]] = {}
        self._split_values = {pips: np.zeros(10) for pips in ALL_PIPS}
        # The value of a split depends on the split hands, so they are evaluated first.
        for start in sorted(starts, key=lambda start: not start.branch):
            self._evaluate_starting_hand(start)
        payouts = (
            start.order_count * sum(self._get_selected_values(start))
            for start in self.selected_moves
            if not start.branch
        )
        self.mean = float(sum(payouts)) - 1

    def _compute_hit_values(self) -> None:
        """Set `hit_values` by backward induction from 21, and `should_hit` for hands
        of three or more cards.
        """
        model, chart = self.model, self.chart
        hits_by_state = [
            [
                HIT in moves
                and (not chart or chart.select_move(hand, upcard, moves) == HIT)
                for upcard in CARD_BY_PIPS.values()
            ]
            for hand, moves in zip(model.layout.state_hands, model.layout.later_moves)
        ]
        self.should_hit = np.array(hits_by_state)[model.hands.states]
        self.hit_values = np.zeros(model.stand_values.shape)
        values = model.stand_values.copy()
        for total, level in reversed(model.hands.levels.items()):
            children = model.hands.children[level, : 21 - total]  # the rest are busts
            hit_values = values.take(children.T, 0).sum(0, out=self.hit_values[level])
            if not chart:
                self.should_hit[level] &= hit_values[:, 0] > values[level, 0]
            np.copyto(values[level], hit_values, where=self.should_hit[level, None])

    def compute_move_values(
        self, hand_indices: Sequence[int], branches: Sequence[int]
    ) -> list[MoveValues]:
        """Return each hand's values of all moves except split, even illegal ones."""
        model = self.model
        children = model.hands.children[hand_indices].T
        weights = list(map(model.get_bet_weights, hand_indices, branches))
        arrays = {
            STAND: model.stand_values[hand_indices, branches],
            HIT: self.hit_values[hand_indices, branches],
            DOUBLE: 2 * model.stand_values[children, branches].sum(0) - weights,
            SURRENDER: model.surrender_values[hand_indices],
        }
        rows = zip(*(array.tolist() for array in arrays.values()))
        return [dict(zip(arrays, row)) for row in rows]

    def _evaluate_starting_hand(self, start: StartingHand) -> None:
        if start.pair_row:
            split_values = self._split_values[start.pair_row.number]
            bet_weights = self.model.get_bet_weights(start.hand_index, start.branch)
            self.move_values[start][SPLIT] = (split_values + bet_weights).tolist()
        if self.chart:
            self.selected_moves[start] = [
                self._select_chart_move(self.chart, start, pips) for pips in ALL_PIPS
            ]
        else:
            self.selected_moves[start] = self._select_best_moves(start)
        if start.split_pips:
            bet_weights = self.model.get_bet_weights(start.hand_index, start.branch)
            net_values = np.subtract(self._get_selected_values(start), bet_weights)
            self._split_values[start.split_pips] += net_values

    def _select_best_moves(self, start: StartingHand) -> list[str]:
        """Return the legal move for each upcard that is best for the unsplit cards."""
        values, selected_moves = self._unsplit_values[start.hand_index], []
        for index, moves in enumerate(start.legal_moves.values()):
            best_move = moves[0] if moves else STAND
            for move in moves[1:]:  # faster than `max` with a key
                if values[move][index] > values[best_move][index]:
                    best_move = move
            selected_moves.append(best_move)
        return selected_moves

    def _select_chart_move(
        self, chart: Chart, start: StartingHand, upcard_pips: int
    ) -> str:
        moves = start.legal_moves[upcard_pips]
        if not moves:
            return STAND
        rules, upcard = self.model.rules, CARD_BY_PIPS[upcard_pips]
        if not start.branch and rules.offers_early_surrender(upcard):
            if chart.surrenders_early(rules, start.hand, upcard):
                return SURRENDER
            moves = rules.get_legal_moves(start.hand, upcard)
        return chart.select_move(start.hand, upcard, moves)

    def _get_selected_values(self, start: StartingHand) -> list[float]:
        """Return the value of the selected move against each upcard."""
        values, moves = self.move_values[start], self.selected_moves[start]
        return [values[move][index] for index, move in enumerate(moves)]

    def compute_reach_counts(self) -> tuple[dict[StartingHand, list[int]], np.ndarray]:
        """Return the number of card orders in which the strategy reaches each hand.

        The dict covers starting hands, and the array hands of three or more cards.
        """
        model, start_counts = self.model, {}
        hit_counts = np.zeros(model.stand_values.shape)
        reach_counts = np.zeros(model.stand_values.shape)
        pair_moves = {
            start.pair_row.number: moves
            for start, moves in self.selected_moves.items()
            if start.pair_row
        }
        for start, moves in self.selected_moves.items():
            counts = [start.order_count] * 10
            if start.split_pips:
                counts = [move == SPLIT for move in pair_moves[start.split_pips]]
            start_counts[start] = counts
            is_hit = [move == HIT for move in moves]
            hit_counts[start.hand_index, start.branch] = np.multiply(counts, is_hit)
        for level in model.hands.levels.values():
            reach_counts[level] = hit_counts[model.hands.parents[level]].sum(1)
            hit_counts[level] += reach_counts[level] * self.should_hit[level, None]
        return start_counts, reach_counts


class MarginalValues:
    """Evaluates replacements for one of `cells`, with later play as in `values`.

    No hand visits a cell twice, so the return is linear in each cell: the gain is the
    difference in value, multiplied by the number of card orders that reach the cell.

    The caller may modify `cells` between calls. With `uniform_reach`, each unsplit
    hand counts once, whether or not the strategy reaches it.
    """

    def __init__(
        self,
        values: StrategyValues,
        cells: dict[CellKey, Cell],
        uniform_reach: bool = False,
    ) -> None:
        self.values, self.cells = values, cells
        model = values.model
        if uniform_reach:
            self.start_counts = {
                start: [int(not start.branch)] * 10 for start in model.starting_hands
            }
            reach_counts = np.zeros_like(model.stand_values)
            reach_counts[:, 0] = 1
        else:
            self.start_counts, reach_counts = values.compute_reach_counts()

        hit_advantages = values.hit_values - model.stand_values
        gains = np.einsum("hbu,hbu->hu", reach_counts, hit_advantages)[:-1]
        states_by_row = defaultdict(list)
        for state, hand in enumerate(model.layout.state_hands):
            if HIT in model.layout.later_moves[state]:
                states_by_row[find_total_row(model.rules, hand)].append(state)
        self.hit_gains = {
            row: gains[np.isin(model.hands.states, states)].sum(0).tolist()
            for row, states in states_by_row.items()
        }
        #: The starting hands that use each row, each with the row of its total.
        self.starts_by_row: dict[Row, list[tuple[StartingHand, Row]]]
        self.starts_by_row = defaultdict(list)
        for start in model.starting_hands:
            total_row = Row.from_hand(start.hand)
            for row in filter(None, (total_row, start.pair_row)):
                self.starts_by_row[row].append((start, total_row))

    def compute_value(self, key: CellKey, cell: Cell) -> float:
        """Return the expected return with `cell` at `key`, up to a constant."""
        (row, upcard), value = key, 0.0
        if row in self.hit_gains and find_first_legal(cell, (HIT, STAND)) == HIT:
            value = self.hit_gains[row][upcard - 1]
        for start, total_row in self.starts_by_row[row]:
            if reach_count := self.start_counts[start][upcard - 1]:
                if row != total_row:
                    preferred_moves = cell + self.cells[total_row, upcard]
                elif pair_row := start.pair_row:
                    preferred_moves = self.cells[pair_row, upcard] + cell
                else:
                    preferred_moves = cell
                move = find_first_legal(preferred_moves, start.legal_moves[upcard])
                value += reach_count * self.values.move_values[start][move][upcard - 1]
        return value

    def is_possible(self, key: CellKey) -> bool:
        """Return whether the shoe can deal a hand that uses the cell at `key`."""
        (row, upcard), model = key, self.values.model
        hand_indices = [start.hand_index for start, _ in self.starts_by_row[row]]
        return bool(
            model.probabilities[hand_indices, upcard - 1].any()
            or (row in self.hit_gains and self.hit_gains[row][upcard - 1])
        )

    def compute_gain(self, key: CellKey, cell: Cell) -> float:
        """Return the change in expected return from putting `cell` at `key`."""
        return self.compute_value(key, cell) - self.compute_value(key, self.cells[key])
