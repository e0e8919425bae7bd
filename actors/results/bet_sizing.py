"""Models a counter's edge at each count, and chooses the bets from that model.

For a given variance, the highest win comes from bets proportional to the Kelly
fractions, clamped to the limits. Each objective searches that family of ramps.
"""

from dataclasses import dataclass
from math import log, sqrt
from statistics import NormalDist
from typing import Optional

import numpy as np

from upcard.actors.results.tally import Tally
from upcard.protocol.messages import MAX_TRUE_COUNT
from upcard.protocol.money import DOLLAR

COUNTS = np.arange(-MAX_TRUE_COUNT, MAX_TRUE_COUNT + 1, dtype=np.int64)

#: The counts at each end are pooled until they have this fraction of the played rounds.
MIN_TAIL_FRACTION = 0.002

#: The prior standard deviation of the edge's second difference, over its mean slope.
RELATIVE_CURVATURE = 0.15

#: The weight, in rounds, of the overall mean square in that of each count.
PRIOR_ROUNDS = 1000

#: The number of scales that a search tries.
GRID_SIZE = 4000

#: Standard errors by which a fitted win is lowered. The factor √2 adds the error of an
#: equally long measurement, which then exceeds the target risk in about 5% of runs.
SAFETY_MARGIN = NormalDist().inv_cdf(0.95) * sqrt(2)


@dataclass(frozen=True, eq=False)
class EdgeModel:
    """The played rounds at consecutive `counts`. Each end includes all beyond it.

    `means` and `mean_squares` are of a round's net result with 1 bet on each hand.
    `frequencies` are fractions of all `round_count` rounds, including watched ones.
    A `bets` argument has one column per count and one row per ramp, or is one row.
    """

    counts: np.ndarray
    frequencies: np.ndarray
    means: np.ndarray
    mean_squares: np.ndarray
    round_count: int

    @property
    def kelly_fractions(self) -> np.ndarray:
        """The non-decreasing fraction of a bankroll to bet on each hand."""
        weights = self.frequencies * self.mean_squares
        return fit_isotonic(self.means / self.mean_squares, weights)

    def compute_win(self, bets: np.ndarray) -> np.ndarray:
        """Return the expected win per round."""
        return np.asarray(bets @ (self.frequencies * self.means))

    def compute_variance(self, bets: np.ndarray) -> np.ndarray:
        """Return the variance per round."""
        mean_square = np.square(bets, dtype=float) @ (
            self.frequencies * self.mean_squares
        )
        return np.asarray(mean_square - self.compute_win(bets) ** 2)


def fit_edge_model(
    tally: Tally, count_range: Optional[tuple[int, int]] = None
) -> Optional[EdgeModel]:
    """Return the model of the rounds that had a bet, or None if none won or lost.

    Counts are clamped to `count_range`, which by default pools only the rarest.
    """
    totals = np.zeros((3, len(COUNTS)))
    for score, round_count in tally.scores.items():
        if score.bet and score.true_count is not None and score.per_dollar is not None:
            net = score.per_dollar / DOLLAR
            column = score.true_count + MAX_TRUE_COUNT
            totals[:, column] += round_count * net ** np.arange(3.0)
    rounds, sums, squares = totals
    if not squares.any():
        return None
    overall_mean_square = squares.sum() / rounds.sum()
    smoothed_sums = rounds * _smooth_means(rounds, sums, overall_mean_square)
    low, high = count_range or _find_common_range(rounds)
    bin_indices = np.clip(COUNTS, low, high) - low
    rounds, sums, squares = (
        np.bincount(bin_indices, row) for row in (rounds, smoothed_sums, squares)
    )
    return EdgeModel(
        np.arange(low, high + 1, dtype=np.int64),
        rounds / tally.hands,
        sums / np.maximum(rounds, 1),
        (squares + PRIOR_ROUNDS * overall_mean_square) / (rounds + PRIOR_ROUNDS),
        tally.hands,
    )


def _find_common_range(rounds: np.ndarray) -> tuple[int, int]:
    quantiles = np.array([MIN_TAIL_FRACTION, 1 - MIN_TAIL_FRACTION]) * rounds.sum()
    low, high = COUNTS[np.searchsorted(rounds.cumsum(), quantiles)].tolist()
    return low, high


def _smooth_means(rounds: np.ndarray, sums: np.ndarray, variance: float) -> np.ndarray:
    """Return the mean at each count, by least squares with a penalty on curvature.

    A common count keeps its own mean, and a rare one follows the trend of the others.
    """
    deviations = COUNTS - np.average(COUNTS, weights=rounds)
    if np.count_nonzero(rounds) < 3 or not deviations @ sums:
        return np.asarray(sums / np.maximum(rounds, 1))
    sum_of_squares = rounds @ deviations**2
    slope = deviations @ sums / sum_of_squares
    # The slope's own variance keeps the penalty finite for a count that has no effect.
    mean_square_slope = slope**2 + variance / sum_of_squares
    penalty = variance / (RELATIVE_CURVATURE**2 * mean_square_slope)
    differences = np.diff(np.eye(len(COUNTS)), 2, axis=0)
    matrix = np.diag(rounds) + penalty * differences.T @ differences
    return np.linalg.solve(matrix, sums)


def fit_isotonic(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the non-decreasing weighted least-squares fit to `values`.

    An entry with no weight takes the value of the preceding entry, or else the minimum.
    """
    blocks: list[tuple[int, float, float]] = []  # first index, mean, weight
    for index in np.flatnonzero(weights).tolist():
        mean, weight = values[index], weights[index]
        while blocks and blocks[-1][1] > mean:
            index, previous_mean, previous_weight = blocks.pop()
            total = mean * weight + previous_mean * previous_weight
            weight += previous_weight
            mean = total / weight
        blocks.append((index, mean, weight))
    fitted = np.full(len(values), blocks[0][1])
    for index, mean, _ in blocks:
        fitted[index:] = mean
    return fitted


@dataclass(frozen=True)
class BetLimits:
    """The allowed bets: multiples of `chip`, from `minimum` to `maximum` inclusive."""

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
