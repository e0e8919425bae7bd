"""95% confidence intervals, and the history of an estimate during a run."""

from collections import Counter
from dataclasses import dataclass
from math import inf, sqrt
from statistics import NormalDist
from typing import Optional

from upcard.actors.results.reportable import TableRow, build_estimate_columns
from upcard.actors.results.tally import CONFIDENCE, Z_95

Interval = tuple[float, float]

#: The minimum ratio of hands between retained estimates.
MIN_SPACING = 1.05


def compute_critical_value(interval_count: int) -> float:
    """Return the z at which `interval_count` intervals all hold with `CONFIDENCE`.

    Šidák's correction is valid for normal estimates with any correlation.
    """
    return NormalDist().inv_cdf((1 + CONFIDENCE ** (1 / interval_count)) / 2)


def compute_interval(
    mean: float, std_error: Optional[float], critical_value: float = Z_95
) -> Optional[Interval]:
    """Return the normal confidence interval, or None without a `std_error`."""
    if std_error is None:
        return None
    return mean - critical_value * std_error, mean + critical_value * std_error


def compute_proportion_interval(count: int, sample_size: int) -> Interval:
    """Return the Wilson score interval, which remains valid near 0 and 1."""

    def compute_lower_limit(successes: int) -> float:
        variance = successes * (sample_size - successes) / sample_size
        margin = Z_95 * sqrt(variance + Z_95**2 / 4)
        limit = (successes + Z_95**2 / 2 - margin) / (sample_size + Z_95**2)
        return limit if successes else 0.0

    return compute_lower_limit(count), 1 - compute_lower_limit(sample_size - count)


def compute_skewed_mean_interval(counts: Counter[int], low: int, high: int) -> Interval:
    """Return an interval for the mean of a population between `low` and `high`.

    A sample can lack the rare extreme values that determine such a mean, so each limit
    is computed with one more observation at that bound.
    """
    return (
        max(low, _compute_bootstrap_quantile(counts + Counter([low]), -Z_95)),
        min(high, _compute_bootstrap_quantile(counts + Counter([high]), Z_95)),
    )


def _compute_bootstrap_quantile(counts: Counter[int], z_score: float) -> float:
    """Return a quantile of the mean of `counts` under uniform Dirichlet weights.

    It is approximated by the gamma distribution with the same first three moments.
    """
    size = counts.total()
    mean = sum(value * count for value, count in counts.items()) / size
    second_moment, third_moment = (
        sum((value - mean) ** power * count for value, count in counts.items()) / size
        for power in (2, 3)
    )
    if not second_moment:
        return mean
    std_dev = sqrt(second_moment / (size + 1))
    skewness = 2 * third_moment / ((size + 1) * (size + 2) * std_dev**3)
    # The Wilson-Hilferty transformation, expanded so that `skewness` may be zero.
    shifted = z_score - skewness / 6
    step = skewness * shifted / 6
    return mean + std_dev * shifted * (1 + step + step**2 / 3)


def interval_to_json(interval: Optional[Interval]) -> Optional[list[Optional[float]]]:
    """Return `interval` for JSON, which has no infinity: an unbounded end is None."""
    if interval is None:
        return None
    return [None if abs(limit) == inf else limit for limit in interval]


@dataclass(frozen=True)
class Estimate:
    """The mean and its standard error after `hands` hands."""

    hands: int
    mean: float
    std_error: Optional[float]

    def build_row(self) -> TableRow:
        interval = compute_interval(self.mean, self.std_error)
        return {
            "hands": self.hands,
            **build_estimate_columns("mean", self.mean, interval),
        }


History = tuple[Estimate, ...]


def append_estimate(history: History, estimate: Estimate) -> History:
    """Return `history` ending in `estimate`, thinned to a few hundred entries."""
    if len(history) > 1 and history[-1].hands < MIN_SPACING * history[-2].hands:
        history = history[:-1]
    return (*history, estimate)
