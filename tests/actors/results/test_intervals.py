from collections import Counter

import pytest

from upcard.actors.results.distribution import Distribution
from upcard.actors.results.intervals import (
    compute_critical_value,
    compute_proportion_interval,
    compute_skewed_mean_interval,
)


@pytest.mark.parametrize("interval_count, expected", [(1, 1.960), (28, 3.116)])
def test_critical_value_grows_with_interval_count(interval_count, expected):
    assert compute_critical_value(interval_count) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "count, sample_size, expected",
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (20, 20, (0.8389, 1))],
)
def test_proportion_interval_matches_wilson_values(count, sample_size, expected):
    interval = compute_proportion_interval(count, sample_size)
    assert interval == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "count, expected",
    [(0, (0, 0.0362)), (10, (0.0490, 0.1762)), (50, (0.3983, 0.6017))],
)
def test_skewed_mean_interval_matches_clopper_pearson_for_binary_data(count, expected):
    counts = Counter([1] * count + [0] * (100 - count))
    interval = compute_skewed_mean_interval(counts, 0, 1)
    assert interval == pytest.approx(expected, abs=1e-3)


def test_median_interval_uses_binomial_ranks():
    distribution = Distribution.from_counts(Counter(range(1, 101)), 1, 100)
    assert distribution.percentile_intervals[50] == (40, 61)


def test_distribution_withholds_intervals_for_small_sample():
    distribution = Distribution.from_counts(Counter(range(20)), 0, 20)
    assert distribution.mean_interval is None
    assert distribution.percentile_intervals[5] is None
    assert distribution.percentile_intervals[95] is None
