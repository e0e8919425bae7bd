"""The result of a search for a card counter's best bets."""

from dataclasses import dataclass
from math import inf
from typing import Literal, Optional

from upcard.actors.floor.result import Result
from upcard.actors.results.advantage import Advantage
from upcard.actors.results.bet_sizing import BetLimits
from upcard.actors.results.intervals import interval_to_json
from upcard.actors.results.reportable import (
    Reportable,
    TableRow,
    Tables,
    build_estimate_columns,
    format_repr,
    format_repr_estimate,
)
from upcard.actors.results.tally import Tally
from upcard.actors.strategy.counting.ramp import Ramp
from upcard.protocol.money import DOLLAR

Status = Literal[
    "meets_target",
    "exceeds_target",
    "target_unreachable",
    "no_winning_ramp",
    "inconclusive",
]


@dataclass(frozen=True)
class RampAdvice(Reportable):
    """A ramp fitted to `sample`, and its `measurement` on other shoes.

    Both are None if no ramp was shown to win. If none meets `target_risk`, `ramp` has
    the lowest risk. `fit_status` is what the fit alone predicts. Money is in cents.
    """

    seed: int
    bankroll: int
    limits: BetLimits
    target_risk: float
    hands_per_hour: int
    sample: Result
    fit_status: Status = "inconclusive"
    ramp: Optional[Ramp] = None
    measurement: Optional[Result] = None

    @property
    def complete(self) -> bool:
        return (self.measurement or self.sample).complete

    @property
    def spots(self) -> int:
        """The number of hands on which each bet of `ramp` is placed."""
        counting = self.sample.config.player.counting
        return counting.spots if counting else 1

    @property
    def progress(self) -> int:
        return self.sample.hands + (self.measurement.hands if self.measurement else 0)

    @property
    def advantage(self) -> Advantage:
        """The measured statistics. Estimates are None without enough data."""
        tally = self.measurement.tally if self.measurement else Tally()
        return Advantage(tally, self.limits.lowest_bet)

    @property
    def risk_of_ruin(self) -> Optional[float]:
        return self.advantage.risk_of_ruin(self.bankroll)

    @property
    def required_bankroll(self) -> Optional[int]:
        """The bankroll at which `ramp` has `target_risk`, or None if it loses."""
        return self.advantage.compute_required_bankroll(self.target_risk)

    @property
    def status(self) -> Status:
        if not self.ramp:
            return self.fit_status
        if self.risk_of_ruin is None or not self.advantage.is_winning:
            return "inconclusive"
        if self.risk_of_ruin <= self.target_risk:
            return "meets_target"
        was_expected_to_meet = self.fit_status == "meets_target"
        return "exceeds_target" if was_expected_to_meet else self.fit_status

    def as_dict(self) -> dict[str, object]:
        """Return the object that `--json` prints."""
        advantage, measurement = self.advantage, self.measurement
        return {
            "game": self.sample.rules.game,
            "rules": self.sample.rules,
            "player": self.sample.config.name,
            "spots": self.spots,
            "seed": self.seed,
            "engine": self.sample.engine,
            "partial": not self.complete,
            "fit_hands": self.sample.hands,
            "hands": advantage.tally.hands,
            "seconds": self.sample.seconds
            + (measurement.seconds if measurement else 0),
            "bankroll_cents": self.bankroll,
            "min_bet_cents": self.limits.minimum,
            "max_bet_cents": self.limits.maximum,
            "chip_cents": self.limits.chip,
            "target_risk": self.target_risk,
            "status": self.status,
            "ramp": str(self.ramp) if self.ramp else None,
            **advantage.hourly_to_json(self.hands_per_hour),
            **advantage.score_to_json(),
            **advantage.risk_to_json(self.bankroll),
            "required_bankroll_cents": self.required_bankroll,
            "required_bankroll_interval": interval_to_json(
                advantage.compute_required_bankroll_interval(self.target_risk)
            ),
            "by_true_count": [row.as_dict() for row in advantage.by_true_count()],
        }

    def get_tables(self) -> Tables:
        """Return the rows of each table, by its name."""
        advantage = self.advantage
        hourly = advantage.compute_hourly(self.hands_per_hour)
        summary: TableRow = {
            "status": self.status,
            "ramp": str(self.ramp or ""),
            "hands": advantage.tally.hands,
            **advantage.build_columns(),
            **build_estimate_columns(
                "hourly_win_cents",
                hourly.win if hourly else None,
                hourly.win_interval if hourly else None,
            ),
            **build_estimate_columns(
                "risk_of_ruin",
                self.risk_of_ruin,
                advantage.risk_of_ruin_interval(self.bankroll),
            ),
            **build_estimate_columns(
                "required_bankroll_cents",
                self.required_bankroll or inf,
                advantage.compute_required_bankroll_interval(self.target_risk),
            ),
        }
        source = (self.measurement or self.sample).advantage
        count_rows = source.by_true_count() if source else []
        rows = [row.build_row() for row in count_rows]
        if self.ramp:
            for row, count_row in zip(rows, count_rows):
                row["bet_cents"] = self.ramp.get_bet(count_row.true_count, DOLLAR)[0]
        return {"summary": [summary], "by_true_count": rows}

    def __repr__(self) -> str:
        parts: list[str] = [self.status]
        if self.ramp:
            interval = self.advantage.risk_of_ruin_interval(self.bankroll)
            risk = format_repr_estimate("risk", self.risk_of_ruin, interval, ".1%")
            parts += [f"ramp {str(self.ramp)!r}", risk]
        return format_repr(self, *parts, is_complete=self.complete)
