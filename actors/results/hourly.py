"""The win and the standard deviation of an hour of play."""

from collections.abc import Callable
from dataclasses import dataclass
from math import fsum, sqrt
from typing import Optional

from upcard.actors.results.intervals import Interval
from upcard.actors.results.tally import HANDS, NET, WAGERED, Z_95, Tally
from upcard.protocol.messages import Score

DEFAULT_HANDS_PER_HOUR = 100
MAX_HANDS_PER_HOUR = 10**6


@dataclass(frozen=True)
class HourlyFigures:
    """The mean and the standard deviation of an hour's net result, in cents."""

    win: float
    win_interval: Interval
    std_dev: float
    std_dev_interval: Interval


def compute_hourly_figures(
    tally: Tally, hands_per_hour: int
) -> Optional[HourlyFigures]:
    """Return the figures for `hands_per_hour` rounds, or None without enough data."""
    win_error = tally.compute_std_error((NET, HANDS))
    if win_error is None or not tally.std_dev:
        return None
    win = hands_per_hour * tally.moments.compute_ratio((NET, HANDS))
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


def _compute_std_dev_error(tally: Tally) -> float:
    """Large bets cluster within shoes, so the part of the squared result that the
    bet explains is given the design effect of the bets.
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
