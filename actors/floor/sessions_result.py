"""The result of a set of bankroll sessions."""

from dataclasses import dataclass, replace
from math import ceil, sqrt

from upcard.actors.floor.engines.session_job import (
    MAX_ROUNDS,
    SessionBatch,
    compute_percentiles,
)
from upcard.actors.game.player_specs import PlayerSpec
from upcard.actors.results.advantage import DEFAULT_HANDS_PER_HOUR
from upcard.actors.results.distribution import Distribution
from upcard.actors.results.intervals import Interval, compute_proportion_interval
from upcard.actors.results.reportable import (
    Reportable,
    Tables,
    build_estimate_columns,
    format_repr,
    format_repr_estimate,
)
from upcard.protocol.money import MAX_MONEY
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms

ENDINGS = ("broke", "target", "rounds")

#: A random walk seldom ends more than this many standard deviations from its start.
PLAUSIBLE_STD_DEVS = 4


@dataclass(frozen=True)
class Sessions(Reportable):
    """The result of the first `count` sessions, or of all of them once `complete`."""

    terms: Terms
    strategy: PlayerSpec
    #: As the user gave them; seating a counter can change those in `terms`.
    rules: Rules
    engine: str = "actors"
    hands_per_hour: int = DEFAULT_HANDS_PER_HOUR
    totals: SessionBatch = SessionBatch()
    seconds: float = 0.0
    complete: bool = False
    #: Whether the report measures sessions in hours rather than in rounds.
    is_in_hours: bool = False

    @property
    def count(self) -> int:
        return self.totals.endings.total()

    @property
    def hands(self) -> int:
        return sum(rounds * count for rounds, count in self.totals.rounds.items())

    @property
    def hours(self) -> float:
        """The round limit, in hours of `hands_per_hour` rounds."""
        return (self.terms.rounds or 0) / self.hands_per_hour

    @property
    def bankroll_percentiles(self) -> dict[int, dict[int, int]]:
        """The bankroll in cents, by round and then by percentile: 5, 25, 50, 75, 95.

        It covers the sessions in `totals.bankroll_samples`, which are the first 1,000,
        at up to 102 rounds from 0 to the end of the longest. A session that has ended
        keeps its final bankroll.
        """
        return compute_percentiles(self.totals.bankroll_samples)

    @property
    def endings(self) -> dict[str, float]:
        """The fraction of sessions with each ending, `quit` only for custom players."""
        names = ENDINGS if self.strategy.is_strategy else (*ENDINGS, "quit")
        return {name: self.totals.endings[name] / self.count for name in names}

    @property
    def ending_intervals(self) -> dict[str, Interval]:
        """The 95% interval of each of `endings`."""
        return {
            name: compute_proportion_interval(self.totals.endings[name], self.count)
            for name in self.endings
        }

    @property
    def wagered_cents(self) -> int:
        """The sum of the initial bets of all sessions."""
        return self.totals.wagered_cents

    @property
    def rounds(self) -> Distribution:
        """The distribution of session lengths."""
        terms = self.terms
        # A random walk crosses a range of n bets in about n² rounds.
        crossing_rounds = ((terms.stop_at or MAX_MONEY) // terms.min_bet) ** 2
        longest = min(terms.rounds or MAX_ROUNDS, crossing_rounds)
        return Distribution.from_counts(self.totals.rounds, 1, longest)

    @property
    def money(self) -> Distribution:
        """The distribution of final bankrolls, in cents."""
        return Distribution.from_counts(
            self.totals.final_cents, *self._estimate_bankroll_extremes()
        )

    def _estimate_bankroll_extremes(self) -> tuple[int, int]:
        """Return the lowest and the highest plausible final bankroll, in cents."""
        terms, strategy = self.terms, self.strategy
        bankroll, rounds = terms.bankroll or 0, terms.rounds or MAX_ROUNDS
        max_bet_count = PLAUSIBLE_STD_DEVS * sqrt(rounds)
        is_martingale = strategy.progression == "martingale"
        step = terms.min_bet
        if is_martingale or strategy.counting or not strategy.is_strategy:
            step = terms.seats[terms.scored_seats[0]].max_bet
        max_change = ceil(max_bet_count * step)
        # Without a target or a table limit, `max_change` would allow any gain.
        if terms.stop_at:
            max_gain = terms.stop_at - bankroll
        elif is_martingale:  # a unit in each round, and one extra payout of a large bet
            max_gain = rounds * terms.min_bet + bankroll
        elif not strategy.is_strategy:
            max_gain = ceil(max_bet_count * self.totals.largest_bet_cents)
        else:
            max_gain = MAX_MONEY - bankroll
        return max(0, bankroll - max_change), bankroll + min(max_change, max_gain)

    @property
    def ahead(self) -> float:
        """The fraction of sessions that ended above the initial bankroll."""
        return self._count_ahead() / self.count

    @property
    def ahead_interval(self) -> Interval:
        """The 95% interval of `ahead`."""
        return compute_proportion_interval(self._count_ahead(), self.count)

    def _count_ahead(self) -> int:
        counts, bankroll = self.totals.final_cents, self.terms.bankroll or 0
        return sum(counts[cents] for cents in counts if cents > bankroll)

    @property
    def progress(self) -> int:
        return self.count

    def merge_batch(self, batch: SessionBatch, seconds: float) -> "Sessions":
        return replace(self, totals=self.totals + batch, seconds=seconds)

    def mark_complete(self, seconds: float) -> "Sessions":
        return replace(self, complete=True, seconds=seconds)

    def as_dict(self) -> dict[str, object]:
        """Return the object that `--json` prints."""
        terms = self.terms
        side_bets = [{"name": e.name, "bet_cents": e.stake} for e in terms.side_bets]
        return {
            "game": terms.rules.game,
            "rules": self.rules,
            "player": self.strategy.name,
            "stakes": self.strategy.progression if self.strategy.is_strategy else None,
            "seed": terms.seed,
            "partial": not self.complete,
            "bankroll_cents": terms.bankroll,
            "bet_cents": terms.min_bet,
            **({"side_bets": side_bets} if side_bets else {}),
            "stop_at_cents": terms.stop_at,
            "most_rounds": terms.rounds,
            "hours": self.hours,
            "hands_per_hour": self.hands_per_hour,
            "sessions": self.count,
            "hands": self.hands,
            "wagered_cents": self.wagered_cents,
            "endings": self.endings,
            "ending_intervals": self.ending_intervals,
            "ahead": self.ahead,
            "ahead_interval": self.ahead_interval,
            "rounds": self.rounds.as_dict(),
            "final_cents": self.money.as_dict(),
            "engine": self.engine,
            "seconds": self.seconds,
        }

    def get_tables(self) -> Tables:
        """Return the rows of each table, by its name."""
        intervals = self.ending_intervals
        return {
            "summary": [
                {
                    "sessions": self.count,
                    "hands": self.hands,
                    "wagered_cents": self.wagered_cents,
                    **build_estimate_columns("ahead", self.ahead, self.ahead_interval),
                }
            ],
            "endings": [
                {
                    "ending": name,
                    "sessions": self.totals.endings[name],
                    **build_estimate_columns("fraction", fraction, intervals[name]),
                }
                for name, fraction in self.endings.items()
            ],
            "final_cents": self.money.build_rows(),
            "rounds": self.rounds.build_rows(),
            "bankroll_percentiles": [
                {
                    "round": round_number,
                    **{f"p{p}_cents": cents for p, cents in percentiles.items()},
                }
                for round_number, percentiles in self.bankroll_percentiles.items()
            ],
        }

    def __repr__(self) -> str:
        parts = [repr(self.strategy.name), f"count {self.count:,}"]
        if self.count:
            broke = self.endings["broke"], self.ending_intervals["broke"]
            parts.append(format_repr_estimate("broke", *broke, ".2%"))
        return format_repr(self, *parts, is_complete=self.complete)
