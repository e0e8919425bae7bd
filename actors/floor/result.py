"""The result of a simulation."""

from dataclasses import dataclass, replace
from typing import Optional

from upcard.actors.floor.engines.batch import Activity, ShoeBatch
from upcard.actors.results.advantage import Advantage
from upcard.actors.results.intervals import (
    Estimate,
    History,
    append_estimate,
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
from upcard.actors.results.side_bets import SideBetResult
from upcard.actors.results.tally import WATCHED, Tally, add_tallies
from upcard.actors.runtime.config import RunConfig
from upcard.protocol.rules import Rules

#: The JSON keys that describe a whole run, rather than one player's part in it.
RUN_KEYS = """game rules seed rng engine partial shoes seconds tables messages dealer deck
    seats side_bets""".split()


@dataclass(frozen=True)
class Result(Reportable):
    """The result of the first `hands` of a run, or of all of it once `complete`."""

    config: RunConfig
    engine: str
    tally: Tally = Tally()
    seconds: float = 0.0
    complete: bool = False
    history: History = ()
    #: The length of the whole run, which is approximate if it ends at a precision.
    planned_hands: int = 0
    #: One for each seat, if the run gave each seat its own player.
    seat_tallies: tuple[Tally, ...] = ()
    activity: Activity = Activity()
    side_bet_tallies: tuple[Tally, ...] = ()

    @property
    def rules(self) -> Rules:
        return self.config.rules

    @property
    def seed(self) -> int:
        return self.config.terms.seed

    @property
    def hands(self) -> int:
        return self.tally.hands

    @property
    def net_cents(self) -> int:
        return self.tally.net

    @property
    def mean(self) -> float:
        """Observed net winnings per $1 of initial bet."""
        return self.tally.mean

    @property
    def std_error(self) -> Optional[float]:
        """The standard error of `mean`, or None if the run has too little data."""
        return self.tally.std_error

    @property
    def interval(self) -> Optional[tuple[float, float]]:
        """The 95% confidence interval of `mean`."""
        return compute_interval(self.mean, self.std_error)

    @property
    def std_dev(self) -> float:
        """The standard deviation of a hand or a counter's round, in base bets."""
        return self.tally.std_dev / self.config.unit

    @property
    def outcomes(self) -> dict[str, int]:
        """The count of each outcome. A round with no bet is only `watched`."""
        outcomes = self.config.classes.game.outcomes
        return self.tally.count_outcomes([*outcomes, *[WATCHED] * bool(self.advantage)])

    @property
    def advantage(self) -> Optional[Advantage]:
        """Counting statistics, or None if no score has a `true_count`.

        With different players, each of `seats` has its own.
        """
        if len(self.config.listed_players) > 1:
            return None
        if any(score.true_count is not None for score in self.tally.scores):
            config = self.config
            return Advantage(
                self.tally,
                config.unit,
                1 if config.lists_seats else len(config.terms.scored_seats),
            )
        return None

    @property
    def seats(self) -> list["Result"]:
        """Each seat's own result, if the run gave each seat its own player."""
        config = replace(self.config, terms=self.config.terms.replace(side_bets=()))
        seat_configs = [
            replace(config, players=(player,), name=player.name)
            for player in config.listed_players
        ]
        return [
            Result(seat_config, self.engine, tally, self.seconds, self.complete)
            for seat_config, tally in zip(seat_configs, self.seat_tallies)
        ]

    @property
    def side_bets(self) -> list[SideBetResult]:
        """Each side bet's result, over all seats. No other attribute includes them."""
        side_bets = self.config.terms.side_bets
        tallies = self.side_bet_tallies or [Tally()] * len(side_bets)
        return [SideBetResult(*pair, self.hands) for pair in zip(side_bets, tallies)]

    @property
    def tables(self) -> Optional[int]:
        """The tables that ran concurrently, over all workers. None if compiled."""
        return self.activity.table_counts.total() if self.engine == "actors" else None

    @property
    def messages(self) -> Optional[int]:
        """The number of messages delivered. None if compiled."""
        return self.activity.message_count if self.engine == "actors" else None

    @property
    def progress(self) -> int:
        return self.hands

    def merge_batch(self, batch: ShoeBatch, seconds: float) -> "Result":
        tally = self.tally + batch.tally
        estimate = Estimate(tally.hands, tally.mean, tally.std_error)
        history = append_estimate(self.history, estimate)
        return replace(
            self,
            tally=tally,
            seconds=seconds,
            history=history,
            seat_tallies=add_tallies(self.seat_tallies, batch.seat_tallies),
            side_bet_tallies=add_tallies(self.side_bet_tallies, batch.side_bet_tallies),
            activity=self.activity + batch.activity,
        )

    def mark_complete(self, seconds: float) -> "Result":
        return replace(self, complete=True, seconds=seconds)

    def as_dict(self) -> dict[str, object]:
        """Return the object that `--json` prints."""
        data: dict[str, object] = {
            "game": self.rules.game,
            "rules": self.rules,
            "player": self.config.name,
            "seed": self.seed,
            "rng": self.config.terms.rng,
            "engine": self.engine,
            "partial": not self.complete,
            "hands": self.hands,
            "shoes": self.tally.shoes,
            "net_cents": self.net_cents,
            "wagered_cents": self.tally.wagered,
            "mean": self.mean if self.tally.wagered else None,
            "std_error": self.std_error,
            "interval": self.interval,
            "std_dev": self.std_dev,
            "outcomes": self.outcomes,
            "seconds": self.seconds,
            "tables": self.tables,
            "messages": self.messages,
            **self.config.classes.get_labels(),
        }
        if side_bets := self.side_bets:
            data["side_bets"] = [each.as_dict() for each in side_bets]
        if self.config.lists_seats:
            data["seats"] = [seat.player_to_json() for seat in self.seats]
        if advantage := self.advantage:
            data |= advantage.score_to_json()
            data |= {
                "units_per_100": advantage.units_per_100,
                "units_per_100_std_error": advantage.units_per_100_std_error,
                "by_true_count": [row.as_dict() for row in advantage.by_true_count()],
            }
        return data

    def player_to_json(self, *kept_run_keys: str) -> dict[str, object]:
        """Return `as_dict` without `RUN_KEYS`, except for `kept_run_keys`."""
        omitted_keys = set(RUN_KEYS) - set(kept_run_keys)
        return {k: v for k, v in self.as_dict().items() if k not in omitted_keys}

    def build_summary_row(self) -> TableRow:
        advantage = self.advantage
        return {
            "player": self.config.name,
            "hands": self.hands,
            "net_cents": self.net_cents,
            "wagered_cents": self.tally.wagered,
            **build_estimate_columns("mean", self.mean, self.interval),
            "std_dev": self.std_dev,
            **(advantage.build_columns() if advantage else {}),
        }

    def get_tables(self) -> Tables:
        """Return the rows of each table, by its name."""
        tables: Tables = {
            "summary": [self.build_summary_row()],
            "outcomes": [
                {"outcome": outcome, "count": count}
                for outcome, count in self.outcomes.items()
            ],
            "history": [estimate.build_row() for estimate in self.history],
        }
        if side_bets := self.side_bets:
            tables["side_bets"] = [each.build_row() for each in side_bets]
        if seats := self.seats:
            tables["seats"] = [
                {"seat": number, **seat.build_summary_row()}
                for number, seat in enumerate(seats, 1)
            ]
        if advantage := self.advantage:
            count_rows = advantage.by_true_count()
            tables["by_true_count"] = [row.build_row() for row in count_rows]
        return tables

    def __repr__(self) -> str:
        return format_repr(
            self,
            repr(self.config.name),
            f"hands {self.hands:,}",
            format_repr_estimate("mean", self.mean, self.interval),
            is_complete=self.complete,
        )
