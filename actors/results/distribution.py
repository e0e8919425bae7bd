"""Summary statistics of independent integer observations."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from math import ceil, floor, sqrt
from typing import Optional

from upcard.actors.results.intervals import Interval, compute_skewed_mean_interval
from upcard.actors.results.reportable import (
    TableRow,
    build_estimate_columns,
    format_repr,
    format_repr_estimate,
)
from upcard.actors.results.tally import Z_95

PERCENTILES = (5, 25, 50, 75, 95)

#: With fewer observations than this, the mean has no interval.
MIN_OBSERVATIONS = 30


@dataclass(frozen=True)
class Distribution:
    """Sample statistics. Their 95% intervals are None if the sample is too small."""

    mean: float
    minimum: int
    maximum: int
    percentiles: dict[int, int]
    mean_interval: Optional[Interval]
    percentile_intervals: dict[int, Optional[tuple[int, int]]]

    @staticmethod
    def from_counts(counts: Counter[int], low: int, high: int) -> "Distribution":
        """Summarize `counts`. `low` and `high` are the plausible extremes."""
        values, total = sorted(counts), counts.total()
        cumulative_counts = list(accumulate(counts[value] for value in values))

        def get_value(rank: float) -> int:
            return values[bisect_left(cumulative_counts, rank)]

        def compute_percentile_interval(percent: int) -> Optional[tuple[int, int]]:
            """Return the two observations that enclose the population percentile."""
            center = total * percent / 100
            margin = Z_95 * sqrt(center * (1 - percent / 100))
            low_rank = floor(center + 0.5 - margin)
            high_rank = ceil(center + 0.5 + margin)
            if low_rank < 1 or high_rank > total:
                return None
            return get_value(low_rank), get_value(high_rank)

        mean_interval = compute_skewed_mean_interval(
            counts, min(low, values[0]), max(high, values[-1])
        )
        return Distribution(
            sum(value * counts[value] for value in values) / total,
            values[0],
            values[-1],
            {percent: get_value(percent * total / 100) for percent in PERCENTILES},
            mean_interval if total >= MIN_OBSERVATIONS else None,
            {percent: compute_percentile_interval(percent) for percent in PERCENTILES},
        )

    def as_dict(self) -> dict[str, object]:
        data = {"mean": self.mean, "mean_interval": self.mean_interval}
        percentiles: dict[str, object] = {}
        for percent, value in self.percentiles.items():
            percentiles[f"p{percent}"] = value
            percentiles[f"p{percent}_interval"] = self.percentile_intervals[percent]
        return {**data, "min": self.minimum, **percentiles, "max": self.maximum}

    def build_rows(self) -> list[TableRow]:
        """Return a row for the mean and for each percentile."""
        estimates = {"mean": (self.mean, self.mean_interval)}
        for percent, value in self.percentiles.items():
            estimates[f"p{percent}"] = value, self.percentile_intervals[percent]
        return [
            {"statistic": name, **build_estimate_columns("value", *estimate)}
            for name, estimate in estimates.items()
        ]

    def __repr__(self) -> str:
        mean = format_repr_estimate("mean", self.mean, self.mean_interval, ",.1f")
        return format_repr(self, mean, f"observed {self.minimum:,} to {self.maximum:,}")
