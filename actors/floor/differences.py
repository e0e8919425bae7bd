"""The paired difference between two contenders, in return and in SCORE."""

from dataclasses import dataclass
from fractions import Fraction
from math import isclose
from typing import Optional

from upcard.actors.results.advantage import SCORE_SCALE, compute_signed_score
from upcard.actors.results.intervals import Interval
from upcard.actors.results.reportable import (
    TableRow,
    build_estimate_columns,
    describe_estimate,
    format_repr,
)
from upcard.actors.results.tally import HANDS, NET, WAGERED, Moments, Ratio, Tally


@dataclass(frozen=True)
class Difference:
    """`first` minus `second`: in return (`mean`), and in `score` if any contender of
    the comparison counts cards.

    The verdict is about `score` if there is a counter, and otherwise about `mean`. All
    the verdicts of a comparison, and their intervals, hold together at 95%. `better`
    names the better contender, or is None if the interval includes zero.
    """

    first: str
    second: str
    mean: float
    std_error: Optional[float]
    interval: Optional[Interval]
    score: Optional[float] = None
    score_interval: Optional[Interval] = None

    @property
    def better(self) -> Optional[str]:
        low, high = self.score_interval or self.interval or (0, 0)
        return self.first if low > 0 else self.second if high < 0 else None

    @property
    def verdict(self) -> str:
        if self.better:
            return f"{self.better} is better"
        return "too close to call" if self.interval else "too few shoes to call"

    def as_dict(self) -> dict[str, object]:
        return {
            "first": self.first,
            "second": self.second,
            "mean": self.mean,
            "std_error": self.std_error,
            "interval": self.interval,
            "score": self.score,
            "score_interval": self.score_interval,
            "better": self.better,
            "verdict": self.verdict,
        }

    def build_row(self) -> TableRow:
        return {
            "first": self.first,
            "second": self.second,
            **build_estimate_columns("mean", self.mean, self.interval),
            **build_estimate_columns("score", self.score, self.score_interval),
            "verdict": self.verdict,
        }

    def describe_pair(self) -> str:
        """Return the names, and the estimate on which the verdict is based."""
        estimate = describe_estimate("mean", self.mean, self.interval)
        if self.score_interval:
            estimate = describe_estimate(
                "SCORE", self.score, self.score_interval, "+.1f"
            )
        return f"{self.first!r} minus {self.second!r}, {estimate}"

    def __repr__(self) -> str:
        return format_repr(self, self.describe_pair())


def get_return_rows(contender_index: int) -> Ratio:
    """Each contender has three consecutive rows in the joint moments."""
    return 3 * contender_index + NET, 3 * contender_index + WAGERED


def compute_score_difference(
    joint_moments: Moments,
    first: tuple[int, Tally],
    second: tuple[int, Tally],
    critical_value: float,
) -> tuple[float, Interval]:
    """Return the difference in signed SCORE and its interval, by the delta method.

    `first` and `second` are each a contender's index and tally. The standard
    deviations' errors are negligible beside those of the means.
    """

    def compute_std_error(first_factor: float, second_factor: float) -> float:
        """Return the standard error of a linear combination of the Sharpe ratios."""
        weights = {}
        for factor, (index, tally) in (first_factor, first), (second_factor, second):
            weight = Fraction(factor / (tally.hands * (tally.std_dev or 1)))
            weights[3 * index + NET] = weight
            weights[3 * index + HANDS] = -weight * Fraction(tally.net, tally.hands)
        return joint_moments.compute_combined_std_error(weights)

    first_ratio, second_ratio = first[1].sharpe_ratio, second[1].sharpe_ratio
    # Proportional ramps have equal ratios, apart from floating-point error.
    difference = 0.0
    if not isclose(first_ratio, second_ratio):
        difference = compute_signed_score(first_ratio)
        difference -= compute_signed_score(second_ratio)
    linear_term = compute_std_error(2 * abs(first_ratio), -2 * abs(second_ratio))
    # The gradient vanishes at a ratio of zero, where this second-order term dominates.
    quadratic_term = compute_std_error(1, -1) * compute_std_error(1, 1)
    margin = SCORE_SCALE * critical_value
    margin *= linear_term + critical_value * quadratic_term
    return difference, (difference - margin, difference + margin)
