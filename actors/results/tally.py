"""Integer tallies, whose sum is exact and independent of the order of addition."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import zip_longest
from math import fsum, sqrt
from operator import add
from statistics import NormalDist
from typing import Optional

import numpy as np

from upcard.actors.results.reportable import format_repr
from upcard.protocol.messages import Score

#: The row indices of a `shoe_totals` array, which has one column per shoe.
NET, WAGERED, HANDS = range(3)

#: With fewer effective shoes than this, a standard error is unreliable.
MIN_SHOES = 30

#: With fewer independent wins or losses than this, the variance is unreliable.
MIN_WINS_AND_LOSSES = 5

#: From this many effective shoes, wins and losses are not required, so that a run
#: with a target precision ends even if the player can never win.
SUFFICIENT_SHOES = 10_000

#: The outcome of a round with no bet, whatever its cards.
WATCHED = "watched"

CONFIDENCE = 0.95
Z_95 = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)

#: The row indices of a numerator and a denominator.
Ratio = tuple[int, int]


def _add_rows(first: Sequence[int], second: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(add, first, second))


@dataclass(frozen=True)
class Moments:
    """Sums over shoes: the `totals` of each row, and the `products` of each pair."""

    shoes: int = 0
    totals: tuple[int, ...] = ()
    products: tuple[tuple[int, ...], ...] = ()

    @staticmethod
    def from_rows(rows: np.ndarray, counts: Optional[np.ndarray] = None) -> "Moments":
        """Sum the columns of `rows`: each is one shoe, or as many as in `counts`."""
        shoe_count = rows.shape[1] if counts is None else int(counts.sum())
        # Use the fastest type that is exact. No sum exceeds the largest sum of squares.
        values = rows.astype(float)
        bound = np.einsum("ij,ij->i", values, values).max()
        bound *= 1 if counts is None else shoe_count
        if bound >= 2**52:
            values = rows if bound < 2**62 else rows.astype(object)
        weighted = values if counts is None else values * counts
        sums = np.vstack([weighted.sum(axis=1), weighted.dot(values.T)])
        totals, *products = (
            sums.astype(np.int64) if bound < 2**62 else sums
        ).tolist()
        return Moments(shoe_count, tuple(totals), tuple(map(tuple, products)))

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.totals and other.totals):
            return self if self.totals else other
        return Moments(
            self.shoes + other.shoes,
            _add_rows(self.totals, other.totals),
            tuple(map(_add_rows, self.products, other.products)),
        )

    def get_total(self, row: int) -> int:
        return self.totals[row] if self.totals else 0

    def compute_ratio(self, ratio: Ratio) -> float:
        numerator, denominator = map(self.get_total, ratio)
        return numerator / denominator if denominator else 0.0

    def compute_effective_shoes(self, row: int) -> float:
        """Return Kish's effective sample size, with shoes weighted by `row`.

        It is `shoes` for equal weights, and at most the number of non-zero weights.
        """
        total = self.get_total(row)
        return total and total**2 / self.products[row][row]

    def compute_std_error(
        self, ratio: Ratio, minus: Optional[Ratio] = None
    ) -> Optional[float]:
        """Return the standard error of `ratio`, or of its difference from `minus`.

        Rounds within a shoe are correlated but shoes are independent, so this uses
        each shoe's residual: (net - ratio * wagered) / total wagered.
        """
        weights: dict[int, Fraction] = {}
        signed_ratios = [(1, ratio), *([(-1, minus)] if minus else [])]
        for sign, (numerator_row, denominator_row) in signed_ratios:
            denominator = self.get_total(denominator_row)
            if self.shoes < MIN_SHOES or not denominator:
                return None
            weights[numerator_row] = Fraction(sign, denominator)
            weights[denominator_row] = Fraction(
                -sign * self.get_total(numerator_row), denominator**2
            )
        return self.compute_combined_std_error(weights)

    def compute_combined_std_error(self, weights: Mapping[int, Fraction]) -> float:
        """Return the standard error of the sum of each row's total times its weight.

        That sum must be zero, as it is for residuals.
        """
        variance = sum(
            weights[i] * weights[j] * self.products[i][j]
            for i in weights
            for j in weights
        )
        return sqrt(variance * Fraction(self.shoes, self.shoes - 1))


@dataclass(frozen=True)
class Tally:
    """The count of each Score, and the moments of `NET`, `WAGERED` and `HANDS`."""

    scores: Counter[Score] = field(default_factory=Counter)
    moments: Moments = Moments()

    def __add__(self, other: "Tally") -> "Tally":
        scores = self.scores.copy()
        scores.update(other.scores)
        return Tally(scores, self.moments + other.moments)

    @property
    def shoes(self) -> int:
        return self.moments.shoes

    @property
    def hands(self) -> int:
        return self.moments.get_total(HANDS)

    @property
    def net(self) -> int:
        return self.moments.get_total(NET)

    @property
    def wagered(self) -> int:
        return self.moments.get_total(WAGERED)

    @property
    def mean(self) -> float:
        """Net winnings per $1 of initial bet."""
        return self.moments.compute_ratio((NET, WAGERED))

    @cached_property
    def design_effect(self) -> float:
        """The variance of `mean`, divided by its variance if hands were independent."""
        mean, std_error = self.mean, self.moments.compute_std_error((NET, WAGERED))
        squares = fsum(
            (score.won - mean * score.bet) ** 2 * count
            for score, count in self.scores.items()
        )
        return (std_error * self.wagered) ** 2 / squares if std_error and squares else 1

    @cached_property
    def has_enough_data(self) -> bool:
        """Whether a normal interval for `mean` has about its nominal coverage."""
        effective_shoes = self.moments.compute_effective_shoes(WAGERED)
        if not MIN_SHOES <= effective_shoes < SUFFICIENT_SHOES:
            return effective_shoes >= SUFFICIENT_SHOES
        wins = sum(count for score, count in self.scores.items() if score.won > 0)
        losses = sum(count for score, count in self.scores.items() if score.won < 0)
        # Rounded, because the design effect approximates a number of identical hands.
        cluster_size = max(1, round(self.design_effect))
        return min(wins, losses) >= MIN_WINS_AND_LOSSES * cluster_size

    def compute_std_error(self, ratio: Ratio) -> Optional[float]:
        """Return the standard error of `ratio`, or None without enough data."""
        return self.moments.compute_std_error(ratio) if self.has_enough_data else None

    @property
    def std_error(self) -> Optional[float]:
        """The standard error of `mean`."""
        return self.compute_std_error((NET, WAGERED))

    @cached_property
    def sum_of_squares(self) -> int:
        """The sum of each hand's squared net winnings, in cents squared."""
        return sum(score.won**2 * count for score, count in self.scores.items())

    @property
    def std_dev(self) -> float:
        """The standard deviation of one hand's net winnings, in cents."""
        squares, hands = self.sum_of_squares, self.hands
        return sqrt((squares * hands - self.net**2) / max(1, hands * (hands - 1)))

    @property
    def sharpe_ratio(self) -> float:
        """The mean of one hand's net winnings divided by `std_dev`, or else 0."""
        return self.net / self.hands / self.std_dev if self.std_dev else 0.0

    def count_outcomes(self, outcomes: Sequence[str]) -> dict[str, int]:
        """Count each of `outcomes`, and any other outcome that occurred."""
        counts = dict.fromkeys(outcomes, 0)
        for score, count in self.scores.items():
            outcome = score.outcome if score.bet else WATCHED
            counts[outcome] = counts.get(outcome, 0) + count
        return counts

    def __repr__(self) -> str:
        return format_repr(self, f"hands {self.hands:,}", f"shoes {self.shoes:,}")


def add_tallies(old: Sequence[Tally], new: Sequence[Tally]) -> tuple[Tally, ...]:
    return tuple(a + b for a, b in zip_longest(old, new, fillvalue=Tally()))
