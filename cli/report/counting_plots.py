"""Plots a card counter's edges and bets by count."""

from collections.abc import Sequence

from matplotlib.ticker import MaxNLocator

from upcard.actors.floor import RampAdvice
from upcard.actors.statistics.count_rows import CountRow
from upcard.actors.statistics.tally import Z_95
from upcard.cli.report.figures import GREEN, Plot, create_axes, export_plot, plot_bars
from upcard.cli.views.counting import get_count_name
from upcard.protocol.money import DOLLAR


def plot_edges(rows: Sequence[CountRow], count_name: str) -> list[Plot]:
    """Return a plot of the edges that have an interval, if any has."""
    if not (rows := [row for row in rows if row.edge_std_error]):
        return []
    edges = {row.true_count: row.edge for row in rows}
    margins = [Z_95 * (row.edge_std_error or 0) for row in rows]
    title = f"Edge by {count_name.lower()}, with 95% intervals"
    return [
        plot_bars(
            title, f"{count_name} (the ends include all beyond)", "Edge", edges, margins
        )
    ]


def plot_ramp_advice(advice: RampAdvice) -> list[Plot]:
    """Plot the ramp and the measured edges, or without a ramp the sample's edges."""
    count_name = get_count_name(advice.sample)
    advantage = (advice.measurement or advice.sample).advantage
    rows = advantage.list_pooled_rows() if advantage else []
    if not (advice.ramp and rows):
        return plot_edges(rows, count_name)
    last_count = max(rows[-1].true_count, advice.ramp.steps[-1].true_count)
    counts = range(rows[0].true_count, last_count + 1)
    dollars = [advice.ramp.get_bet(count, DOLLAR)[0] / DOLLAR for count in counts]
    axes = create_axes(count_name, "Bet per hand, dollars", is_percentage=False)
    axes.bar(counts, dollars, color=GREEN)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    bet_plot = export_plot(f"Bet by {count_name.lower()}", axes)
    return [bet_plot, *plot_edges(rows, count_name)]
