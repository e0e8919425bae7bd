"""The observed return of a side bet, whose rare payouts dominate its variance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Optional

from upcard.actors.results.intervals import Interval, compute_interval
from upcard.actors.results.reportable import TableRow, build_estimate_columns
from upcard.actors.results.tally import Tally
from upcard.protocol.side_bets import SideBet

#: An interval needs results whose squares sum to this many squares of the largest
#: payout. One more such payout, seen yet or not, then hardly changes its width.
MIN_TOP_PAYOUT_SQUARES = 20
#: It also needs stakes that sum to this many of that payout, so that a short run cannot
#: qualify by luck, which would bias the intervals that are shown.
MIN_TOP_PAYOUTS_WAGERED = 40


@dataclass(frozen=True)
class SideBetResult:
    """`tally` has a score for each bet placed, in a run of `hand_count` hands."""

    side_bet: SideBet
    tally: Tally
    hand_count: int

    @property
    def name(self) -> str:
        return self.side_bet.name

    @property
    def bet_count(self) -> int:
        return self.tally.hands

    @property
    def net_cents(self) -> int:
        return self.tally.net

    @property
    def mean(self) -> Optional[float]:
        """Observed net winnings per $1 bet, or None if it was never placed."""
        return self.tally.mean if self.bet_count else None

    @cached_property
    def std_error(self) -> Optional[float]:
        """The standard error of `mean`, or None if the run has too little data."""
        tally = self.tally
        top_payout = max(abs(s.won) for s in self.side_bet.list_scores().values())
        has_enough_data = (
            tally.sum_of_squares >= MIN_TOP_PAYOUT_SQUARES * top_payout**2
            and tally.wagered >= MIN_TOP_PAYOUTS_WAGERED * top_payout
        )
        return tally.std_error if has_enough_data else None

    @property
    def interval(self) -> Optional[Interval]:
        """The 95% confidence interval of `mean`."""
        return compute_interval(self.tally.mean, self.std_error)

    @property
    def units_per_100(self) -> tuple[float, Optional[float]]:
        """The stakes won in each 100 hands, and their standard error."""
        rate = 100 * self.bet_count / (self.hand_count or 1)
        return self.tally.mean * rate, self.std_error and self.std_error * rate

    @property
    def categories(self) -> dict[str, int]:
        """The number of bets that ended in each category, or in `loss`."""
        return self.tally.count_outcomes(list(self.side_bet.list_scores()))

    def as_dict(self) -> dict[str, object]:
        units, units_std_error = self.units_per_100
        return {
            "name": self.name,
            "mean": self.mean,
            "bets": self.bet_count,
            "net_cents": self.net_cents,
            "std_error": self.std_error,
            "interval": self.interval,
            "units_per_100": units,
            "units_per_100_std_error": units_std_error,
            "categories": self.categories,
        }

    def build_row(self) -> TableRow:
        return {
            "name": self.name,
            "bets": self.bet_count,
            "net_cents": self.net_cents,
            **build_estimate_columns("mean", self.tally.mean, self.interval),
        }
