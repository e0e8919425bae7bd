"""The exact solver. Returns and values are net amounts per $1 of initial bet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Optional

import numpy as np

from upcard.actors.strategy.charts.chart import (
    CODE_BY_CELL,
    UPCARDS,
    Cell,
    CellKey,
    Chart,
    Row,
    iterate_cell_keys,
    list_rows,
    list_valid_cells,
)
from upcard.actors.strategy.solver.layout import build_layout
from upcard.actors.strategy.solver.multisets import DEALER_OUTCOMES, NATURAL_INDEX
from upcard.actors.strategy.solver.values import (
    HandModel,
    MarginalValues,
    StrategyValues,
)
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import (
    SPLIT,
    STAND,
    Rules,
    compute_insurance_winnings,
)
from upcard.protocol.cards import Card
from upcard.protocol.composition import (
    ShoeTooSmallError,
    build_full_composition,
    compute_removal_effects,
    resolve_composition,
)
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR
from upcard.protocol.terms import validate_bet

#: A smaller difference between returns is floating-point rounding error.
TOLERANCE = 1e-13


@dataclass(frozen=True)
class Mistake:
    """A chart cell with the code `played`, where basic strategy has the code `best`.

    `cost` is the gain in expected return from correcting only this cell.
    """

    row: Row
    upcard: int
    played: str
    best: str
    cost: float


class Solver:
    """Computes exact returns and basic strategy for `rules` and `bet` cents.

    `composition` has the counts of A, 2 to 9 and T before the deal, which may be
    fractional. It defaults to the full shoe. Raises `ShoeTooSmallError` if a round
    could use it up.
    """

    def __init__(
        self,
        rules: Rules,
        composition: Optional[Sequence[float]] = None,
        bet: int = DOLLAR,
    ) -> None:
        if composition is None:
            composition = build_full_composition(rules.decks)
        self.rules, self.composition = rules, tuple(composition)
        self.rows = list_rows(rules)
        layout = build_layout(rules)
        if not layout.can_finish_round(composition):
            raise ShoeTooSmallError.from_composition(composition)
        self._model = HandModel(layout, composition, validate_bet(bet))
        self._composition_values = StrategyValues(self._model, None)

    @property
    def composition_mean(self) -> float:
        """The expected return of composition-dependent strategy."""
        return self._composition_values.mean

    def compute_effects_of_removal(self) -> dict[str, Optional[float]]:
        """Return the change in `composition_mean` from removing one card, by label."""
        return compute_removal_effects(
            self.composition,
            lambda counts: Solver(self.rules, counts, self._model.bet).composition_mean
            - self.composition_mean,
        )

    def compute_mean(self, chart: Chart) -> float:
        """Return the expected return of `chart`."""
        return StrategyValues(self._model, chart).mean

    @cached_property
    def best_chart(self) -> Chart:
        """Basic strategy: a chart that no single-cell change improves."""
        # Start from the best average play over each cell's hands. This also assigns a
        # reasonable move to cells that optimal play never reaches.
        cells: dict[CellKey, Cell] = dict.fromkeys(iterate_cell_keys(self.rows), ())
        marginals = MarginalValues(self._composition_values, cells, uniform_reach=True)
        is_full_shoe = self.composition == build_full_composition(self.rules.decks)
        for key in cells:
            if is_full_shoe or marginals.is_possible(key):
                cells[key] = _find_best_cell(marginals, key)
            else:  # every move ties, so keep the familiar one
                cells[key] = solver(self.rules, self._model.bet).best_chart.get_cell(
                    key
                )

        # Upcards are independent, so each iteration applies one change per upcard.
        while True:
            marginals = MarginalValues(StrategyValues(self._model, Chart(cells)), cells)
            change_by_upcard: dict[int, tuple[float, CellKey, Cell]] = {}
            for key in cells:
                cell = _find_best_cell(marginals, key)
                gain = marginals.compute_gain(key, cell)
                if gain > change_by_upcard.get(key[1], (TOLERANCE,))[0]:
                    change_by_upcard[key[1]] = gain, key, cell
            if not change_by_upcard:
                break
            cells.update(change[1:] for change in change_by_upcard.values())

        # An unsplit pair takes the code of its total if that plays equally well.
        for row, upcard in cells:
            if SPLIT not in cells[row, upcard]:
                total_cell = cells[row.total_row, upcard]
                if marginals.compute_gain((row, upcard), total_cell) > -TOLERANCE:
                    cells[row, upcard] = total_cell
        return Chart(cells).remove_redundant_rows()

    def find_mistakes(self, chart: Chart) -> list[Mistake]:
        """Return the deviations of `chart` from basic strategy, by descending cost."""
        cells = chart.get_cells(self.rows)
        best_cells = self.best_chart.get_cells(self.rows)
        marginals = MarginalValues(StrategyValues(self._model, chart), cells)
        mistakes = []
        for row, upcard in cells:
            cell, best_cell = cells[row, upcard], best_cells[row, upcard]
            if not cell and best_cell == best_cells[row.total_row, upcard]:
                continue  # the pair correctly falls through to its total
            cost = marginals.compute_gain((row, upcard), best_cell)
            if abs(cost) > TOLERANCE:
                code, best_code = CODE_BY_CELL[cell], CODE_BY_CELL[best_cell]
                mistakes.append(Mistake(row, upcard, code, best_code, cost))
        return sorted(mistakes, key=lambda mistake: -mistake.cost)

    @property
    def dealer_outcomes(self) -> dict[int, dict[str, float]]:
        """Each dealer outcome's probability by upcard, with only the upcard removed.

        Upcards that the shoe does not contain are omitted.
        """
        # The bust probability is a remainder, so rounding can take it below 0.
        joint = self._model.probabilities[0].clip(0)
        return {
            upcard: dict(zip(DEALER_OUTCOMES, (row / row.sum()).tolist()))
            for upcard in UPCARDS
            if (row := joint[upcard - 1]).any()
        }

    def move_values(
        self, hand: Hand, upcard: Card, early: bool = True
    ) -> dict[str, float]:
        """Return the expected value of each legal move, in descending order.

        Later moves follow composition-dependent strategy. `early` is whether early
        surrender, if the rules offer it, is still available. If the dealer peeks under
        `upcard`, values are conditional on no dealer natural, unless early surrender is
        available or `hand` is a natural.
        """
        if hand.bust or len(hand.cards) < 2:
            raise InputError("must have at least 2 cards and must not be bust", "hand")
        if self.rules.charlie and len(hand.cards) > self.rules.charlie:
            raise InputError("has more cards than `charlie` allows", "hand")
        model, strategy_values = self._model, self._composition_values
        hand_index, upcard_index = model.hands.get_index(hand), upcard.pips - 1
        probability = self._get_joint_probabilities(hand, upcard.pips).sum()
        early = early and len(hand.cards) == 2
        early = early and self.rules.offers_early_surrender(upcard)
        moves = self.rules.get_legal_moves(hand, upcard)
        if early:
            moves = self.rules.get_available_moves(hand, upcard)
        [weighted_values] = strategy_values.compute_move_values([hand_index], [0])
        if SPLIT in moves:
            weighted_values = next(
                strategy_values.move_values[start]
                for start in model.starting_hands
                if start.hand_index == hand_index
            )
        if upcard.pips in self.rules.peek_pips and not (early or hand.natural):
            no_natural = model.get_bet_weights(hand_index)[upcard_index]
            if not no_natural > TOLERANCE * probability:
                raise InputError(
                    "is never played, because the dealer is certain to have a natural",
                    "hand",
                )
            probability = no_natural
        values = {
            move: float(weighted_values[move][upcard_index] / probability) - 1
            for move in moves or [STAND]
        }
        return dict(sorted(values.items(), key=lambda item: -item[1]))

    def compute_insurance_value(self, hand: Hand) -> float:
        """Return the expected value of insuring `hand`, per $1 of its bet."""
        probabilities = self._get_joint_probabilities(hand, 1)
        win_probability = float(probabilities[NATURAL_INDEX] / probabilities.sum())
        bet = self._model.bet
        win = compute_insurance_winnings(bet, True)
        loss = compute_insurance_winnings(bet, False)
        return (win_probability * win + (1 - win_probability) * loss) / bet

    def _get_joint_probabilities(self, hand: Hand, upcard_pips: int) -> np.ndarray:
        """Return the probability of `hand` and the upcard with each dealer outcome."""
        hand_index = self._model.hands.get_index(hand)
        joint: np.ndarray = self._model.probabilities[hand_index, upcard_pips - 1]
        if not joint.sum() > 0:
            raise InputError("the shoe does not contain all of these cards", "hand")
        return joint


def _find_best_cell(marginals: MarginalValues, key: CellKey) -> Cell:
    """Return the cell with the highest value at `key`.

    Ties prefer a cell with no fallback move, and then the better fallback move.
    """
    candidates = list_valid_cells(key[0])
    values = {cell: marginals.compute_value(key, cell) for cell in candidates}
    return max(
        candidates,
        key=lambda cell: (values[cell], len(cell) == 1, values.get(cell[1:], 0)),
    )


_get_cached_solver = lru_cache(maxsize=2)(Solver)


def solver(
    rules: Rules, bet: int = DOLLAR, composition: Optional[Sequence[float]] = None
) -> Solver:
    """Return a cached `Solver` for `rules`, a bet of `bet` cents and `composition`.

    Rules that differ only in their seats or cut card share one.
    """
    if composition is None:
        composition = build_full_composition(rules.decks)
    return _get_cached_solver(rules.normalize_table(), tuple(composition), bet)


def evaluate_shoe(rules: Rules, composition: Iterable[int], bet: int = DOLLAR) -> float:
    """Return `composition_mean` for the counts of A, 2 to 9 and T before the deal.

    It searches for no chart, and reuses all that does not depend on the shoe.
    """
    counts = resolve_composition(rules.decks, composition)
    return Solver(rules, counts, bet).composition_mean
