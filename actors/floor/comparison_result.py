"""The result of a comparison, and the paired difference between two contenders."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from math import comb, inf, isclose, nan
from typing import Any, Optional

from upcard.actors.floor.contenders import Contender
from upcard.actors.floor.engines.comparison_job import ComparisonBatch
from upcard.actors.floor.result import RUN_KEYS, Result
from upcard.actors.results.advantage import SCORE_SCALE, compute_signed_score
from upcard.actors.results.intervals import (
    Estimate,
    History,
    Interval,
    append_estimate,
    compute_critical_value,
    compute_interval,
)
from upcard.actors.results.reportable import (
    Reportable,
    TableRow,
    Tables,
    build_estimate_columns,
    format_repr,
    format_repr_estimate,
)
from upcard.actors.results.tally import (
    HANDS,
    MIN_SHOES,
    NET,
    WAGERED,
    Moments,
    Ratio,
    Tally,
)
from upcard.protocol.terms import MAX_HANDS


@dataclass(frozen=True)
class Difference:
    """The difference `first` minus `second`: in return (`mean`), and in `score` if any
    contender of the comparison counts cards.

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
        return asdict(self) | {"better": self.better, "verdict": self.verdict}

    def build_row(self) -> TableRow:
        return {
            "first": self.first,
            "second": self.second,
            **build_estimate_columns("mean", self.mean, self.interval),
            **build_estimate_columns("score", self.score, self.score_interval),
            "verdict": self.verdict,
        }

    def format_pair(self) -> str:
        """Return the names, and the estimate on which the verdict is based."""
        estimate = format_repr_estimate("mean", self.mean, self.interval)
        if self.score_interval:
            estimate = format_repr_estimate(
                "SCORE", self.score, self.score_interval, "+.1f"
            )
        return f"{self.first!r} minus {self.second!r}, {estimate}"

    def __repr__(self) -> str:
        return format_repr(self, self.format_pair())


def _get_return_rows(contender_index: int) -> Ratio:
    """Return the joint moments' rows of a return. Each contender has three rows."""
    return 3 * contender_index + NET, 3 * contender_index + WAGERED


def _compute_score_difference(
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


@dataclass(frozen=True)
class Comparison(Reportable):
    """The result of `compare`, with one of `results` for each of `contenders`.

    `history` tracks the difference in return between the first two.
    """

    results: list[Result]
    joint_moments: Moments = Moments()
    history: History = ()
    differing_shoes: Any = field(default=0, compare=False)  # as in `ComparisonBatch`
    contenders: Sequence[Contender] = ()
    target_hands: int = MAX_HANDS
    #: Each contender stops when the contender at its index here has `target_hands`.
    leader_indices: Sequence[int] = (0,)

    @property
    def critical_value(self) -> float:
        """The half-width of each difference's interval, in standard errors."""
        return compute_critical_value(comb(len(self.results), 2))

    @property
    def hands(self) -> int:
        """The number of hands that the first contender has played."""
        return self.results[0].hands

    @property
    def is_ranked_by_score(self) -> bool:
        """Whether any contender counts. Return would favour a ramp that rarely bets."""
        return any(result.config.player.counting for result in self.results)

    @cached_property
    def exact_means(self) -> dict[int, float]:
        """The exact return of a fresh shoe's first round, by index of `results`.

        It omits user code, and is empty if the comparison `is_ranked_by_score`.
        """
        if self.is_ranked_by_score:
            return {}
        configs = enumerate(result.config for result in self.results)
        return {
            index: mean
            # Equal rules are adjacent, so that each is solved once.
            for index, config in sorted(
                configs, key=lambda item: repr(item[1].rules.normalize_table())
            )
            if not config.is_user_code
            if (mean := config.player.compute_exact_mean(config.rules)) is not None
        }

    @property
    def ranking(self) -> list[int]:
        """The indices of `results`, best first. Those with too little data are last."""
        by_score = self.is_ranked_by_score

        def get_sort_key(index: int) -> tuple[bool, float]:
            tally = self.results[index].tally
            value = tally.sharpe_ratio if by_score else tally.mean
            return not tally.has_enough_data, -value

        return sorted(range(len(self.results)), key=get_sort_key)

    @cached_property
    def differences(self) -> list[Difference]:
        pairs = combinations(range(len(self.results)), 2)
        return [self.compute_difference(*pair) for pair in pairs]

    def compute_difference(self, first_index: int, second_index: int) -> Difference:
        first, second = self.results[first_index], self.results[second_index]
        mean = first.mean - second.mean
        std_error = score = score_interval = None
        if self._has_enough_data(*sorted((first_index, second_index))):
            std_error = self.joint_moments.compute_std_error(
                _get_return_rows(first_index), _get_return_rows(second_index)
            )
            if self.is_ranked_by_score:
                score, score_interval = _compute_score_difference(
                    self.joint_moments,
                    (first_index, first.tally),
                    (second_index, second.tally),
                    self.critical_value,
                )
        names = first.config.name, second.config.name
        interval = compute_interval(mean, std_error, self.critical_value)
        return Difference(*names, mean, std_error, interval, score, score_interval)

    def _has_enough_data(self, first_index: int, second_index: int) -> bool:
        """Return whether two players differ in enough shoes, or cannot differ."""
        first, second = self.results[first_index], self.results[second_index]
        if not (first.tally.has_enough_data and second.tally.has_enough_data):
            return False
        if shoe_count := self.differing_shoes[first_index, second_index]:
            return bool(shoe_count >= MIN_SHOES)
        is_same_player = first.config.player == second.config.player
        return is_same_player and first.rules == second.rules

    @property
    def finished_indices(self) -> frozenset[int]:
        """The indices of the contenders that need no more shoes."""
        return frozenset(
            index
            for index, leader_index in enumerate(self.leader_indices)
            if self.results[leader_index].hands >= self.target_hands
        )

    @property
    def next_leader(self) -> Result:
        """The leader that could reach `target_hands` in the fewest further shoes."""

        def count_safe_shoes(leader: Result) -> float:
            remaining_hands = self.target_hands - leader.hands
            if remaining_hands <= 0:
                return inf
            return remaining_hands / leader.config.max_hands_per_shoe

        leaders = (self.results[index] for index in self.leader_indices)
        return min(leaders, key=count_safe_shoes)

    @property
    def progress(self) -> int:
        return min(self.next_leader.hands, self.target_hands)

    def merge_batch(self, batch: ComparisonBatch, seconds: float) -> "Comparison":
        merged = replace(
            self,
            results=[
                replace(result, tally=result.tally + tally, seconds=seconds)
                for result, tally in zip(self.results, batch.tallies)
            ],
            joint_moments=self.joint_moments + batch.joint_moments,
            differing_shoes=self.differing_shoes + batch.differing_shoes,
        )
        difference = merged.compute_difference(0, 1)
        hands = min(result.hands for result in merged.results[:2])
        estimate = Estimate(hands, difference.mean, difference.std_error)
        return replace(merged, history=append_estimate(self.history, estimate))

    def mark_complete(self, seconds: float) -> "Comparison":
        results = [result.mark_complete(seconds) for result in self.results]
        return replace(self, results=results)

    def as_dict(self) -> dict[str, object]:
        """Return the object that `--json` prints."""
        first = self.results[0].as_dict()
        run_keys = set(RUN_KEYS) - {"tables", "messages"}  # which are not measured here
        return {key: value for key, value in first.items() if key in run_keys} | {
            "ranked_by": "score" if self.is_ranked_by_score else "mean",
            "contenders": list(map(self._contender_to_json, range(len(self.results)))),
            "differences": [difference.as_dict() for difference in self.differences],
        }

    def _contender_to_json(self, index: int) -> dict[str, object]:
        result = self.results[index]
        data = result.player_to_json("rules", "shoes")
        data["rank"] = self.ranking.index(index) + 1
        data["exact_mean"] = self.exact_means.get(index)
        data["labels"] = dict(self.contenders[index].labels)
        if counting := result.config.player.counting:
            data["ramp"] = str(counting.ramp)
        return data

    def get_tables(self) -> Tables:
        """Return the rows of each table, by its name."""
        indices = range(len(self.results))
        return {
            "contenders": list(map(self._build_contender_row, indices)),
            "differences": [difference.build_row() for difference in self.differences],
        }

    def _build_contender_row(self, index: int) -> TableRow:
        labels = self.contenders[index].labels
        return {
            "rank": self.ranking.index(index) + 1,
            **self.results[index].build_summary_row(),
            "exact_mean": self.exact_means.get(index, nan),
            # The prefix prevents a collision with another column, such as `player`.
            **{f"label_{name}": text for name, text in labels.items()},
        }

    def __repr__(self) -> str:
        return format_repr(
            self,
            f"contenders {len(self.results)}",
            self.compute_difference(*self.ranking[:2]).format_pair(),
            is_complete=self.results[0].complete,
        )
