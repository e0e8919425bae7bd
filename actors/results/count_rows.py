"""A card counter's frequency, bet and edge at each count."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from math import lcm, sqrt
from typing import Optional

from upcard.actors.results.intervals import Interval, compute_interval
from upcard.actors.results.reportable import (
    TableRow,
    build_estimate_columns,
    format_repr,
    format_repr_estimate,
)
from upcard.actors.results.tally import MIN_SHOES, Tally
from upcard.protocol.money import DOLLAR
from upcard.protocol.terms import MAX_SEATS

#: With fewer rounds than this at a true count, its edge has no standard error.
MIN_ROUNDS_PER_COUNT = 100

#: Divisible by any number of hands, so that sums of results per hand stay integers.
HAND_COUNT_MULTIPLE = lcm(*range(1, MAX_SEATS + 1))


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


def build_count_rows(
    tally: Tally, unit: int, seat_count: int, low: int, high: int
) -> list[CountRow]:
    """Return one row per true count, with counts clamped to `low` and `high`.

    `unit` is in cents, and `seat_count` is the number of seats that `tally` covers.
    """
    totals_by_count: dict[int, Counter[str]] = defaultdict(Counter)
    for score, hands in tally.scores.items():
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
        frequency = hands / tally.hands
        units = totals["bet"] / hands / unit
        std_error = _compute_edge_std_error(tally, seat_count, variance, hands)
        rows.append(
            CountRow(true_count, hands, frequency, units, edge, std_error, variance)
        )
    return rows


def _compute_edge_std_error(
    tally: Tally, seat_count: int, variance: float, hands: int
) -> Optional[float]:
    """Return the standard error of an edge, or None without enough data.

    Seats share the dealer's hand, which multiplies the variance of an edge by about
    the same factor at every true count: the run's design effect.
    """
    if tally.shoes < MIN_SHOES or not variance:
        return None
    if hands < MIN_ROUNDS_PER_COUNT * seat_count:
        return None
    if seat_count > 1 and not tally.has_enough_data:
        return None
    design_effect = max(1, min(seat_count, tally.design_effect))
    return sqrt(design_effect * variance / hands)
