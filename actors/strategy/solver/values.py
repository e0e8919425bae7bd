"""What every move is worth, given how later ones will be made."""

from collections.abc import Callable
from typing import Optional

import numpy as np

from upcard.actors.strategy import hand_states
from upcard.actors.strategy.charts.chart import Chart
from upcard.actors.strategy.solver.probabilities import PIPS
from upcard.actors.strategy.solver.model import Model, Opening
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from upcard.protocol.cards import CARD_BY_PIPS

#: Each move's worth against each upcard (by pips, less one).
MoveValues = dict[str, list[float]]


class Values:
    """Play by `chart`; or, with none, the best play by exact cards.

    That play is decided on the hand as dealt, and kept after a split.
    """

    def __init__(self, model: Model, chart: Optional[Chart]) -> None:
        self.model, self.chart = model, chart
        self._work_back()
        self.worth: dict[Opening, MoveValues] = {}
        self.made: dict[Opening, list[str]] = {}
        # A split is worth its hands, so they come first.
        self._splits = {pips: np.zeros(10) for pips in PIPS}
        for opening in sorted(model.openings, key=lambda opening: not opening.branch):
            self._open(opening)
        dealt = (o.orders * self._result(o).sum() for o in self.made if not o.branch)
        self.mean = float(sum(dealt)) - 1

    def _work_back(self) -> None:
        """From 21 down, settle whether each hand of three or more cards hits."""
        model, hands = self.model, hand_states.build_hand_states()[0]
        moves = [model.rules.moves(hand, CARD_BY_PIPS[2]) for hand in hands]
        pick: Callable[..., str] = self.chart.move if self.chart else lambda *_: HIT
        by_state = [
            [
                bool(legal) and pick(hand, up, legal) == HIT
                for up in CARD_BY_PIPS.values()
            ]
            if len(hand.cards) > 2
            else [False] * 10
            for hand, legal in zip(hands, moves)
        ]
        self.hits = np.array(by_state)[model.state]
        self.hitting = np.zeros_like(model.standing)
        value = model.standing.copy()
        for level in reversed(model.levels):
            hitting = self.hitting[level] = value[model.children[level]].sum(1)
            if not self.chart:
                self.hits[level] &= hitting[:, 0] > value[level, 0]
            np.copyto(value[level], hitting, where=self.hits[level, None])

    def moves_worth(self, index: int, branch: int = 0) -> MoveValues:
        """Every move but a split, whether or not it is legal."""
        model = self.model
        doubled = 2 * model.standing[model.children[index], branch].sum(0)
        return {
            STAND: model.standing[index, branch].tolist(),
            HIT: self.hitting[index, branch].tolist(),
            DOUBLE: (doubled - model.stake[index, branch]).tolist(),
            SURRENDER: model.surrendering[index].tolist(),
        }

    def _open(self, opening: Opening) -> None:
        stake = self.model.stake[opening.index, opening.branch]
        worth = self.worth[opening] = self.moves_worth(opening.index, opening.branch)
        if opening.pair_row:
            worth[SPLIT] = (self._splits[opening.pair_row.number] + stake).tolist()
        judged = self.moves_worth(opening.index) if opening.branch else worth
        self.made[opening] = [
            self.chart.move(opening.hand, CARD_BY_PIPS[up], moves)
            if self.chart and moves
            else max(moves, key=lambda move: judged[move][up - 1], default=STAND)
            for up, moves in opening.moves.items()
        ]
        if opening.split:
            self._splits[opening.split] += self._result(opening) - stake

    def _result(self, opening: Opening) -> np.ndarray:
        worth = self.worth[opening]
        return np.array([worth[move][up] for up, move in enumerate(self.made[opening])])

    def reach(self) -> tuple[dict[Opening, list[int]], np.ndarray]:
        """In how many orders of cards this play comes to each opening, and to each
        hand of three or more cards.
        """
        model, openings = self.model, {}
        leaving, arriving = np.zeros_like(model.standing), np.zeros_like(model.standing)
        splits = {o.pair_row.number: self.made[o] for o in self.made if o.pair_row}
        for opening, made in self.made.items():
            times = [opening.orders] * 10
            if opening.split:
                times = [move == SPLIT for move in splits[opening.split]]
            openings[opening] = times
            hit = [move == HIT for move in made]
            leaving[opening.index, opening.branch] = np.multiply(times, hit)
        for level in model.levels:
            arriving[level] = leaving[model.parents[level]].sum(1)
            leaving[level] += arriving[level] * self.hits[level, None]
        return openings, arriving
