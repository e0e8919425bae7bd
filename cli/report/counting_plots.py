"""Plots a card counter's edges and bets by count."""

from collections.abc import Sequence

from upcard.actors.floor import RampAdvice
from upcard.actors.results.count_rows import CountRow
from upcard.actors.results.tally import Z_95
from upcard.cli.report.figures import Plot, format_number_tick, plot_bars
from upcard.cli.views.counting import get_count_name
from upcard.cli.views.ramp import list_ramp_rows
from upcard.protocol.money import DOLLAR

POOLING_NOTE = " (the ends include all beyond)"


def plot_edges(rows: Sequence[CountRow], count_name: str) -> list[Plot]:
    """Return a plot of the edges that have an interval, if any has."""
    if not (rows := [row for row in rows if row.edge_std_error]):
        return []
    edges = {row.true_count: row.edge for row in rows}
    margins = [Z_95 * (row.edge_std_error or 0) for row in rows]
    title = f"Edge by {count_name.lower()}, with 95% intervals"
    return [plot_bars(title, count_name + POOLING_NOTE, "Edge", edges, margins)]


def plot_ramp_advice(advice: RampAdvice) -> list[Plot]:
    """Plot the ramp and the measured edges, or without a ramp the sample's edges."""
    count_name = get_count_name(advice.sample)
    ramp, rows = advice.ramp, list_ramp_rows(advice)
    if not (ramp and rows):
        return plot_edges(rows, count_name)
    counts = [row.true_count for row in rows]
    dollars = {count: ramp.get_bet(count, DOLLAR)[0] / DOLLAR for count in counts}
    bet_plot = plot_bars(
        f"Bet by {count_name.lower()}",
        count_name + POOLING_NOTE,
        "Bet per hand, dollars",
        dollars,
        format_y=format_number_tick,
    )
    return [bet_plot, *plot_edges(rows, count_name)]
