"""Renders a card counter's statistics: win rate, edge by count, and risk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, Optional

from upcard.actors.floor import Result
from upcard.actors.results.advantage import DEFAULT_HANDS_PER_HOUR, Advantage, CountRow
from upcard.actors.results.intervals import Interval
from upcard.actors.results.tally import Z_95
from upcard.cli.views.document import TextTable
from upcard.cli.views.formatting import WITHHELD, format_interval, format_percent
from upcard.protocol.money import format_dollars

LOSING_NOTE = (
    "This counter loses money: it has no SCORE or N0, and any bankroll runs out."
)
INCONCLUSIVE_NOTE = (
    "This counter may not win. If it does not, SCORE is 0 and N0 is infinite."
)


@dataclass(frozen=True)
class CountingSettings:
    """What to report for a counter, beyond the run's own statistics."""

    hands_per_hour: int = DEFAULT_HANDS_PER_HOUR
    #: In cents. None omits the risk of ruin and the Kelly bets.
    bankroll: Optional[int] = None
    #: The ratio of the maximum Kelly bet to the minimum.
    spread: float = 1


class Figure(NamedTuple):
    label: str
    value: float
    interval: Optional[Interval]
    format_value: Callable[[float], str]


def is_losing(advantage: Advantage) -> bool:
    """Return whether the whole interval of the win rate is at most zero."""
    return advantage.score_interval == (0, 0)


def get_count_name(result: Result) -> str:
    """Return the name of the count that sets the bets of `result`."""
    counting = result.config.player.counting
    name: str = counting.system.count_name if counting else "true count"
    return name.capitalize()


def build_counting_json(
    advantage: Advantage, settings: CountingSettings
) -> dict[str, object]:
    """Return the JSON entries that `settings` add to a simulation's result."""
    data = advantage.hourly_to_json(settings.hands_per_hour)
    bankroll, spread = settings.bankroll, settings.spread
    if bankroll is None:
        return data
    kelly_ramp = advantage.compute_kelly_ramp(bankroll, spread)
    kelly_steps = kelly_ramp and [
        {"true_count": true_count, "bet_cents": bet_cents}
        for true_count, bet_cents in kelly_ramp.items()
    ]
    data |= advantage.risk_to_json(bankroll)
    data |= {"bankroll_cents": bankroll, "spread": spread, "kelly_ramp": kelly_steps}
    return data


def build_counting_tables(
    result: Result, advantage: Advantage, settings: CountingSettings
) -> list[TextTable]:
    units, units_interval = advantage.units_per_100, advantage.units_per_100_interval
    figures = [
        Figure("Units per 100 rounds", units, units_interval, "{:+.3f}".format),
        Figure("Advantage on money bet", result.mean, result.interval, format_percent),
        *list_hourly_figures(advantage, settings.hands_per_hour),
    ]
    risk_figures = list_risk_figures(advantage, settings.bankroll)
    heading = "Counting, per seat" if advantage.seat_count > 1 else "Counting"
    return [
        build_figure_table(heading, advantage, figures, risk_figures),
        _build_count_table(advantage, get_count_name(result), settings),
    ]


def list_hourly_figures(advantage: Advantage, hands_per_hour: int) -> list[Figure]:
    if not (hourly := advantage.compute_hourly(hands_per_hour)):
        return []
    return [
        Figure(
            f"Win per hour of {hands_per_hour:,} rounds",
            hourly.win,
            hourly.win_interval,
            lambda cents: format_dollars(round(cents), signed=True),
        ),
        Figure(
            "Standard deviation per hour",
            hourly.std_dev,
            hourly.std_dev_interval,
            lambda cents: format_dollars(round(cents)),
        ),
    ]


def list_risk_figures(advantage: Advantage, bankroll: Optional[int]) -> list[Figure]:
    """Return SCORE and N0, and the risk of ruin if there is a `bankroll`."""
    score, n0 = advantage.score or 0, advantage.n0 or inf
    figures = [
        Figure("SCORE", score, advantage.score_interval, "{:.1f}".format),
        Figure("N0, rounds", n0, advantage.n0_interval, _format_n0),
    ]
    if bankroll is None:
        return figures
    risk = Figure(
        f"Risk of ruin with {format_dollars(bankroll)}",
        advantage.risk_of_ruin(bankroll) or 0,
        advantage.risk_of_ruin_interval(bankroll),
        "{:.2%}".format,
    )
    return [*figures, risk]


def build_figure_table(
    heading: str,
    advantage: Advantage,
    win_figures: Sequence[Figure],
    risk_figures: Sequence[Figure],
) -> TextTable:
    """Return a row for each figure. A losing counter's `risk_figures` are omitted."""
    figures, note = [*win_figures, *risk_figures], ""
    if is_losing(advantage):
        figures, note = [*win_figures], LOSING_NOTE
    elif advantage.score_interval and not advantage.is_winning:
        note = INCONCLUSIVE_NOTE
    rows = [
        (label, format_value(value), format_interval(interval, format_value))
        for label, value, interval, format_value in figures
    ]
    return TextTable((heading, "Estimate", "95% interval"), rows, note=note)


def _format_n0(rounds: float) -> str:
    return "infinite" if rounds == inf else f"{rounds:,.0f}"


def format_count_rows(rows: Sequence[CountRow]) -> list[list[str]]:
    """Return the count, frequency and edge of `rows`, whose ends are pooled."""
    cells = []
    for row in rows:
        bound = "≤" if row is rows[0] else "≥" if row is rows[-1] else " "
        label = f"{bound} {row.true_count:+}" if len(rows) > 1 else "any"
        edge = WITHHELD
        if row.edge_std_error:
            edge = f"{format_percent(row.edge, 2)} ± {Z_95 * row.edge_std_error:.2%}"
        cells.append([label, f"{row.frequency:.2%}", edge])
    return cells


def _build_count_table(
    advantage: Advantage, count_name: str, settings: CountingSettings
) -> TextTable:
    header = [count_name, "Rounds seen", "Edge (95%)", "Units bet"]
    count_rows = advantage.list_pooled_rows()
    rows = [
        [*cells, f"{row.units:.3g}"]
        for cells, row in zip(format_count_rows(count_rows), count_rows)
    ]
    bankroll, spread = settings.bankroll, settings.spread
    if bankroll is None:
        return TextTable(header, rows)
    if not advantage.is_winning:
        note = "Kelly bets are withheld: this run does not show that the ramp wins."
        return TextTable(header, rows, note=note)
    kelly_ramp = advantage.compute_kelly_ramp(bankroll, spread)
    minimum = format_dollars(advantage.unit)
    if not kelly_ramp:
        note = (
            f"No ramp from {minimum} with a spread of {spread:g} makes this "
            "bankroll grow."
        )
        return TextTable(header, rows, note=note)
    for cells, bet_cents in zip(rows, kelly_ramp.values()):
        cells.append(format_dollars(bet_cents) if bet_cents else "watch")
    note = (
        f"Kelly bets are per hand, from the table minimum (--bet) of {minimum} to "
        f"{spread:g} times that (--spread), on the rounds that this run played. "
        "They are fitted to these edges; upcard ramp measures its bets on other shoes."
    )
    return TextTable([*header, "Kelly bet"], rows, note=note)
