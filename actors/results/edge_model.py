"""A smooth, monotonic model of a counter's return at each count."""

from dataclasses import dataclass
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
