"""Chooses the bet at each count: the source of all advice on bets.

For a given variance, the highest win comes from bets proportional to the Kelly
fractions, clamped to the limits. Each objective searches that family of ramps.
"""

from dataclasses import dataclass
from math import log, sqrt
from statistics import NormalDist

import numpy as np

from upcard.actors.results.edge_model import EdgeModel

#: The number of scales that a search tries.
GRID_SIZE = 4000

#: Standard errors by which a fitted win is lowered. The factor √2 adds the error of an
#: equally long measurement, which then exceeds the target risk in about 5% of runs.
SAFETY_MARGIN = NormalDist().inv_cdf(0.95) * sqrt(2)


@dataclass(frozen=True)
class BetLimits:
    """Each bet is a multiple of `chip`, from `minimum` to `maximum` inclusive."""

    minimum: int
    maximum: int
    chip: int = 1

    @property
    def lowest_bet(self) -> int:
        return -(-self.minimum // self.chip) * self.chip

    @property
    def highest_bet(self) -> int:
        return self.maximum // self.chip * self.chip

    def round_bets(self, bets: np.ndarray) -> np.ndarray:
        """Return the nearest allowed bet to each of `bets`."""
        bets = np.rint(bets / self.chip) * self.chip
        return np.clip(bets, self.lowest_bet, self.highest_bet).astype(np.int64)


def list_candidates(model: EdgeModel, limits: BetLimits) -> np.ndarray:
    """Return one ramp per row, from flat minimum bets up to the highest win."""
    fractions = model.kelly_fractions
    scales = np.zeros(1)
    if (positive := fractions[fractions > 0]).size:
        bounds = limits.lowest_bet / positive[-1], limits.highest_bet / positive[0]
        scales = np.geomspace(*bounds, GRID_SIZE)
    return limits.round_bets(np.outer(scales, fractions))


def maximize_score(model: EdgeModel, limits: BetLimits) -> np.ndarray:
    """Return the bets with the highest ratio of win to standard deviation."""
    candidates = list_candidates(model, limits)
    ratios = model.compute_win(candidates) / np.sqrt(model.compute_variance(candidates))
    return np.asarray(candidates[ratios.argmax()])


def maximize_growth(model: EdgeModel, bankroll: int, limits: BetLimits) -> np.ndarray:
    """Return the cents within `limits` that maximize the log growth of `bankroll`."""
    return limits.round_bets(bankroll * model.kelly_fractions)


def compute_growth(model: EdgeModel, bets: np.ndarray, bankroll: int) -> np.ndarray:
    """Return the expected log growth of `bankroll` per round, to second order."""
    fractions = bets / bankroll
    growth = model.compute_win(fractions) - model.compute_variance(fractions) / 2
    return np.asarray(growth)


def compute_decay_rate(
    model: EdgeModel, bets: np.ndarray, margin: float = SAFETY_MARGIN
) -> np.ndarray:
    """Return −log(risk of ruin) / bankroll, for a win lowered by `margin` errors.

    `margin` is in standard errors. The rate is positive only if the lowered win is.
    """
    variance = model.compute_variance(bets)
    win = model.compute_win(bets) - margin * np.sqrt(variance / model.round_count)
    return np.asarray(2 * win / variance)


def has_winning_ramp(
    model: EdgeModel, limits: BetLimits, margin: float = SAFETY_MARGIN
) -> bool:
    """Return whether any ramp's win is over `margin` standard errors above zero."""
    rates = compute_decay_rate(model, list_candidates(model, limits), margin)
    return bool(rates.max() > 0)


def meets_target(
    model: EdgeModel, bets: np.ndarray, bankroll: int, risk: float
) -> np.ndarray:
    """Return whether the risk of ruin is at most `risk`, allowing for noise."""
    return np.asarray(compute_decay_rate(model, bets) * bankroll >= -log(risk))


def maximize_win(
    model: EdgeModel, limits: BetLimits, bankroll: int, risk: float
) -> np.ndarray:
    """Return the bets with the highest win that meet `risk`, or else the safest."""
    candidates = list_candidates(model, limits)
    bets = candidates[compute_decay_rate(model, candidates).argmax()]
    chip_steps = limits.chip * np.eye(len(model.counts), dtype=np.int64)
    # Large chips leave gaps between the candidates, which single chips then fill.
    for _ in range(len(model.counts)):
        candidates = candidates[
            meets_target(model, candidates, bankroll, risk)
            & (np.diff(candidates) >= 0).all(axis=1)
            & (candidates[:, -1] <= limits.highest_bet)
        ]
        candidates = np.vstack([bets, candidates])
        bets = candidates[model.compute_win(candidates).argmax()]
        candidates = bets + chip_steps
    return np.asarray(bets)
