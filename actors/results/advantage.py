"""A card counter's win rate, hourly figures, risk of ruin and Kelly bets."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from math import ceil, exp, fsum, inf, lcm, log, sqrt
from typing import Optional

from upcard.actors.results.bet_sizing import (
    BetLimits,
    compute_growth,
    fit_edge_model,
    maximize_growth,
)
from upcard.actors.results.intervals import Interval, compute_interval, interval_to_json
from upcard.actors.results.reportable import (
    TableRow,
    build_estimate_columns,
    format_repr,
    format_repr_estimate,
)
from upcard.actors.results.tally import HANDS, MIN_SHOES, NET, WAGERED, Z_95, Tally
from upcard.protocol.messages import MAX_TRUE_COUNT, Score
from upcard.protocol.money import DOLLAR
from upcard.protocol.terms import MAX_SEATS

DEFAULT_HANDS_PER_HOUR = 100

#: Extreme true counts with a lower frequency than this are pooled.
MIN_FREQUENCY = 0.005

#: With fewer rounds than this at a true count, its edge has no standard error.
MIN_ROUNDS_PER_COUNT = 100

#: Divisible by any number of hands, so that sums of results per hand stay integers.
HAND_COUNT_MULTIPLE = lcm(*range(1, MAX_SEATS + 1))

#: SCORE times N0: a $10,000 bankroll times 100 rounds.
SCORE_SCALE = 1e6


@dataclass(frozen=True)
class HourlyFigures:
    """The mean and the standard deviation of an hour's net result, in cents."""

    win: float
    win_interval: Interval
    std_dev: float
    std_dev_interval: Interval


@dataclass(frozen=True)
class CountRow:
    """The rounds, played or watched, that start at one count. `hands` is their number.

    `edge` and `variance` are of a round's net result per $1 per hand, as if every round
    had the same bet. `units` is the mean total bet of a round.
    """

    true_count: int
    hands: int
    frequency: float
    units: float
    edge: float
    edge_std_error: Optional[float]
    variance: float

    def as_dict(self) -> dict[str, object]:
        return asdict(self)

    @property
    def edge_interval(self) -> Optional[Interval]:
        return compute_interval(self.edge, self.edge_std_error)

    def build_row(self) -> TableRow:
        return {
            "true_count": self.true_count,
            "hands": self.hands,
            "frequency": self.frequency,
            "units": self.units,
            **build_estimate_columns("edge", self.edge, self.edge_interval),
            "variance": self.variance,
        }

    def __repr__(self) -> str:
        edge = format_repr_estimate("edge", self.edge, self.edge_interval)
        return format_repr(
            self, f"count {self.true_count:+}", f"hands {self.hands:,}", edge
        )


@dataclass(frozen=True)
class Advantage:
    """Figures for a `tally` whose scores carry true counts. `unit` is in cents.

    `seat_count` is the number of seats that `tally` covers. Intervals are at 95%.
    They, and the figures derived from the win rate, are None unless
    `tally.has_enough_data`.
    """

    tally: Tally
    unit: int
    seat_count: int = 1

    @property
    def win(self) -> float:
        """The mean net result of a round, in cents."""
        return self.tally.moments.compute_ratio((NET, HANDS))

    @property
    def units_per_100(self) -> float:
        return 100 * self.win / self.unit

    @property
    def units_per_100_std_error(self) -> Optional[float]:
        std_error = self.tally.compute_std_error((NET, HANDS))
        return None if std_error is None else 100 * std_error / self.unit

    @property
    def units_per_100_interval(self) -> Optional[Interval]:
        return compute_interval(self.units_per_100, self.units_per_100_std_error)

    @property
    def is_winning(self) -> bool:
        """Whether the whole interval of the win rate is above zero."""
        interval = self._sharpe_ratio_interval
        return interval is not None and interval[0] > 0

    @property
    def _sharpe_ratio(self) -> Optional[float]:
        """`tally.sharpe_ratio`, or None without enough data."""
        if not (self.tally.has_enough_data and self.tally.std_dev):
            return None
        return self.tally.sharpe_ratio

    @property
    def _sharpe_ratio_interval(self) -> Optional[Interval]:
        """The interval from the mean's error, which dwarfs the deviation's."""
        ratio = self._sharpe_ratio
        std_error = self.tally.compute_std_error((NET, HANDS))
        if ratio is None or std_error is None:
            return None
        return compute_interval(ratio, std_error / self.tally.std_dev)

    def _transform_interval(
        self, function: Callable[[float], float]
    ) -> Optional[Interval]:
        """Return the interval of a monotonic `function` of the Sharpe ratio."""
        if not (interval := self._sharpe_ratio_interval):
            return None
        low, high = sorted(map(function, interval))
        return low, high

    @property
    def n0(self) -> Optional[float]:
        """Rounds until the expected win is one standard deviation. None if losing."""
        ratio = self._sharpe_ratio
        return _compute_n0(ratio) if ratio and ratio > 0 else None

    @property
    def n0_interval(self) -> Optional[Interval]:
        """The interval of `n0`. A limit is infinite where the win is not positive."""
        return self._transform_interval(_compute_n0)

    @property
    def score(self) -> Optional[float]:
        """Dollars per 100 rounds on a $10,000 bankroll, bet at full Kelly."""
        return SCORE_SCALE / self.n0 if self.n0 else None

    @property
    def score_interval(self) -> Optional[Interval]:
        """The interval of `score`. A limit is 0 where the win is not positive."""
        return self._transform_interval(lambda ratio: SCORE_SCALE / _compute_n0(ratio))

    @property
    def signed_score_interval(self) -> Optional[Interval]:
        """The interval of `score`, with a negative limit where the win is negative."""
        return self._transform_interval(compute_signed_score)

    def risk_of_ruin(self, bankroll: int) -> Optional[float]:
        """Return the probability of ever losing `bankroll` cents with a fixed unit."""
        ratio = self._sharpe_ratio
        return None if ratio is None else self._compute_risk(bankroll, ratio)

    def risk_of_ruin_interval(self, bankroll: int) -> Optional[Interval]:
        return self._transform_interval(partial(self._compute_risk, bankroll))

    def _compute_risk(self, bankroll: int, sharpe_ratio: float) -> float:
        return exp(-2 * bankroll * max(0, sharpe_ratio) / self.tally.std_dev)

    def compute_required_bankroll(self, risk: float) -> Optional[int]:
        """Return the cents, in whole dollars, whose risk of ruin is at most `risk`."""
        cents = self._compute_bankroll(risk, self._sharpe_ratio or 0)
        return None if cents == inf else ceil(cents / DOLLAR) * DOLLAR

    def compute_required_bankroll_interval(self, risk: float) -> Optional[Interval]:
        """Return the interval. A limit is infinite without a positive win."""
        return self._transform_interval(partial(self._compute_bankroll, risk))

    def _compute_bankroll(self, risk: float, sharpe_ratio: float) -> float:
        if sharpe_ratio <= 0:
            return inf
        return -log(risk) * self.tally.std_dev / (2 * sharpe_ratio)

    def compute_hourly(self, hands_per_hour: int) -> Optional[HourlyFigures]:
        """Return the figures for `hands_per_hour` rounds, including watched ones."""
        tally = self.tally
        win_error = tally.compute_std_error((NET, HANDS))
        if win_error is None or not tally.std_dev:
            return None
        win = hands_per_hour * self.win
        scale = sqrt(hands_per_hour)
        std_dev = scale * tally.std_dev
        win_margin = Z_95 * hands_per_hour * win_error
        std_dev_margin = Z_95 * scale * _compute_std_dev_error(tally)
        return HourlyFigures(
            win,
            (win - win_margin, win + win_margin),
            std_dev,
            (max(0, std_dev - std_dev_margin), std_dev + std_dev_margin),
        )

    def hourly_to_json(self, hands_per_hour: int) -> dict[str, object]:
        """Return the JSON entries for the hourly figures."""
        hourly = self.compute_hourly(hands_per_hour)
        return {
            "hands_per_hour": hands_per_hour,
            "hourly_win_cents": hourly and hourly.win,
            "hourly_win_interval": hourly and hourly.win_interval,
            "hourly_std_dev_cents": hourly and hourly.std_dev,
            "hourly_std_dev_interval": hourly and hourly.std_dev_interval,
        }

    def score_to_json(self) -> dict[str, object]:
        """Return the JSON entries for SCORE and N0."""
        return {
            "score": self.score,
            "score_interval": self.score_interval,
            "n0": self.n0,
            "n0_interval": interval_to_json(self.n0_interval),
        }

    def risk_to_json(self, bankroll: int) -> dict[str, object]:
        """Return the JSON entries for the risk of losing `bankroll` cents."""
        return {
            "risk_of_ruin": self.risk_of_ruin(bankroll),
            "risk_of_ruin_interval": self.risk_of_ruin_interval(bankroll),
        }

    def by_true_count(
        self, low: int = -MAX_TRUE_COUNT, high: int = MAX_TRUE_COUNT
    ) -> list[CountRow]:
        """Return one row per true count, with counts clamped to `low` and `high`."""
        totals_by_count: dict[int, Counter[str]] = defaultdict(Counter)
        for score, hands in self.tally.scores.items():
            if score.true_count is not None and score.per_dollar is not None:
                per_hand = score.per_dollar * HAND_COUNT_MULTIPLE // score.hand_count
                totals_by_count[max(low, min(high, score.true_count))].update(
                    hands=hands,
                    bet=hands * score.bet,
                    won=hands * per_hand,
                    square=hands * per_hand**2,
                )
        rows, scale = [], DOLLAR * HAND_COUNT_MULTIPLE
        for true_count, totals in sorted(totals_by_count.items()):
            hands = totals["hands"]
            edge = totals["won"] / (hands * scale)
            variance = max(0, totals["square"] / (hands * scale**2) - edge**2)
            frequency = hands / self.tally.hands
            units = totals["bet"] / hands / self.unit
            std_error = self._compute_edge_std_error(variance, hands)
            rows.append(
                CountRow(true_count, hands, frequency, units, edge, std_error, variance)
            )
        return rows

    def _compute_edge_std_error(self, variance: float, hands: int) -> Optional[float]:
        """Return the standard error of an edge, or None without enough data.

        Seats share the dealer's hand, which multiplies the variance of an edge by about
        the same factor at every true count: the run's design effect.
        """
        tally, seat_count = self.tally, self.seat_count
        if tally.shoes < MIN_SHOES or not variance:
            return None
        if hands < MIN_ROUNDS_PER_COUNT * seat_count:
            return None
        if seat_count > 1 and not tally.has_enough_data:
            return None
        design_effect = max(1, min(seat_count, tally.design_effect))
        return sqrt(design_effect * variance / hands)

    def list_pooled_rows(self) -> list[CountRow]:
        """Return `by_true_count`, with the rare counts at each end pooled."""
        rows = self.by_true_count()
        common = [row.true_count for row in rows if row.frequency >= MIN_FREQUENCY]
        return self.by_true_count(common[0], common[-1]) if common else rows

    def compute_kelly_ramp(
        self, bankroll: int, spread: float
    ) -> Optional[dict[int, int]]:
        """Return the cents per hand, by count, that grow `bankroll` fastest.

        Bets range from `unit`, the table minimum, to `spread` times that. A count that
        was only watched has a bet of 0. Returns None if no such ramp has positive
        growth, or unless the simulated ramp `is_winning`: bets fitted to noisy edges
        appear to grow even in a losing game.
        """
        if not self.is_winning:
            return None
        rows = self.list_pooled_rows()
        low, high = rows[0].true_count, rows[-1].true_count
        if not (model := fit_edge_model(self.tally, (low, high))):
            return None
        limits = BetLimits(self.unit, round(spread * self.unit))
        bets = maximize_growth(model, bankroll, limits) * (model.frequencies > 0)
        by_count = {row.true_count: int(bets[row.true_count - low]) for row in rows}
        return by_count if compute_growth(model, bets, bankroll) > 0 else None

    def build_columns(self) -> TableRow:
        """Return the win rate, SCORE and N0, which for a loss are 0 and infinite."""
        units = self.units_per_100, self.units_per_100_interval
        return {
            **build_estimate_columns("units_per_100", *units),
            **build_estimate_columns("score", self.score or 0.0, self.score_interval),
            **build_estimate_columns("n0", self.n0 or inf, self.n0_interval),
        }

    def __repr__(self) -> str:
        units = self.units_per_100, self.units_per_100_interval
        win_rate = format_repr_estimate("units per 100", *units, "+.3f")
        return format_repr(self, f"hands {self.tally.hands:,}", win_rate)


def compute_signed_score(sharpe_ratio: float) -> float:
    """Return SCORE, negated for a negative `sharpe_ratio` so that it is monotonic."""
    return SCORE_SCALE * sharpe_ratio * abs(sharpe_ratio)


def _compute_n0(sharpe_ratio: float) -> float:
    return 1 / sharpe_ratio**2 if sharpe_ratio > 0 else inf


def _compute_std_dev_error(tally: Tally) -> float:
    """Return the standard error of `tally.std_dev`.

    Large bets cluster within shoes, so the part of the squared result that the bet
    explains is given the design effect of the bets.
    """

    def compute_moment(get_value: Callable[[Score], int]) -> float:
        terms = (get_value(score) * count for score, count in tally.scores.items())
        return fsum(terms) / tally.hands

    won_2 = compute_moment(lambda score: score.won**2)
    bet_2 = compute_moment(lambda score: score.bet**2)
    variance = compute_moment(lambda score: score.won**4) - won_2**2
    if (bet_variance := bet_2 - (tally.wagered / tally.hands) ** 2) > 0:
        bet_error = tally.compute_std_error((WAGERED, HANDS)) or 0
        design_effect = max(1, tally.hands * bet_error**2 / bet_variance)
        bet_4 = compute_moment(lambda score: score.bet**4)
        variance += (design_effect - 1) * won_2**2 * (bet_4 / bet_2**2 - 1)
    return sqrt(max(0, variance) / tally.hands) / (2 * tally.std_dev)
