"""Selects the view and the plots of each type of result."""

from collections.abc import Callable, Sequence
from typing import Any

from upcard.actors.bac.solver import Solution
from upcard.actors.floor import Comparison, RampAdvice, Result, Sessions
from upcard.actors.results.advantage import DEFAULT_HANDS_PER_HOUR, CountRow
from upcard.actors.results.tally import Z_95
from upcard.actors.strategy.charts.chart import format_pips
from upcard.actors.strategy.indices import IndexAnalysis
from upcard.actors.strategy.solver import Analysis
from upcard.cli.report.comparison_plots import plot_comparison
from upcard.cli.report.figures import (
    Plot,
    format_number_tick,
    plot_bars,
    plot_convergence,
)
from upcard.cli.report.session_plots import plot_sessions
from upcard.cli.views.comparison import render_comparison
from upcard.cli.views.counting import get_count_name
from upcard.cli.views.document import Document
from upcard.cli.views.indices import render_indices
from upcard.cli.views.ramp import list_ramp_rows, render_ramp_advice
from upcard.cli.views.sessions import render_sessions
from upcard.cli.views.simulation import (
    LOSS_SUBTYPES,
    count_displayed_outcomes,
    get_outcome_label,
    render_simulation,
)
from upcard.cli.views.solutions import render_analysis, render_solution
from upcard.protocol.money import DOLLAR

POOLING_NOTE = " (the ends include all beyond)"


def _plot_simulation(result: Result) -> list[Plot]:
    plots = plot_convergence("Estimated return", "Return", result.history)
    rows = result.advantage.list_pooled_rows() if result.advantage else []
    if edge_plots := _plot_edges(rows, get_count_name(result)):
        plots += edge_plots
    elif result.hands:
        fractions = {
            get_outcome_label(outcome): count / result.hands
            for outcome, count in count_displayed_outcomes(result.outcomes).items()
            if outcome not in LOSS_SUBTYPES
        }
        plots.append(plot_bars("Observed outcomes", "", "Fraction of hands", fractions))
    return plots


def _plot_blackjack_analysis(analysis: Analysis) -> list[Plot]:
    probabilities = {
        format_pips(upcard): outcomes["bust"]
        for upcard, outcomes in analysis.dealer_outcomes.items()
    }
    plots = [plot_bars("Dealer busts", "Upcard", "Probability", probabilities)]
    effects = {
        label: effect
        for label, effect in (analysis.effects_of_removal or {}).items()
        if effect is not None
    }
    if effects:
        plots.append(plot_bars("Effects of removal", "Card", "Return", effects))
    return plots


def _plot_bac_solution(solution: Solution) -> list[Plot]:
    return [plot_bars("Return of each bet", "", "Return", solution.mean)]


def _plot_edges(rows: Sequence[CountRow], count_name: str) -> list[Plot]:
    """Return a plot of the edges that have an interval, if any has."""
    if not (rows := [row for row in rows if row.edge_std_error]):
        return []
    edges = {row.true_count: row.edge for row in rows}
    margins = [Z_95 * (row.edge_std_error or 0) for row in rows]
    title = f"Edge by {count_name.lower()}, with 95% intervals"
    return [plot_bars(title, count_name + POOLING_NOTE, "Edge", edges, margins)]


def _plot_ramp_advice(advice: RampAdvice) -> list[Plot]:
    """Plot the ramp and the measured edges, or without a ramp the sample's edges."""
    count_name = get_count_name(advice.sample)
    ramp, rows = advice.ramp, list_ramp_rows(advice)
    if not (ramp and rows):
        return _plot_edges(rows, count_name)
    counts = [row.true_count for row in rows]
    dollars = {count: ramp.get_bet(count, DOLLAR)[0] / DOLLAR for count in counts}
    bet_plot = plot_bars(
        f"Bet by {count_name.lower()}",
        count_name + POOLING_NOTE,
        "Bet per hand, dollars",
        dollars,
        format_y=format_number_tick,
    )
    return [bet_plot, *_plot_edges(rows, count_name)]


def _render_blackjack_analysis(analysis: Analysis) -> Document:
    return render_analysis(analysis, analysis.chart_name, DEFAULT_HANDS_PER_HOUR)


#: For each type of result, the functions that create its document and its plots.
VIEWS: dict[type, tuple[Callable[[Any], Document], Callable[[Any], list[Plot]]]] = {
    Analysis: (_render_blackjack_analysis, _plot_blackjack_analysis),
    Comparison: (render_comparison, plot_comparison),
    IndexAnalysis: (render_indices, lambda analysis: []),
    RampAdvice: (render_ramp_advice, _plot_ramp_advice),
    Result: (render_simulation, _plot_simulation),
    Sessions: (render_sessions, plot_sessions),
    Solution: (render_solution, _plot_bac_solution),
}


def render_result(result: object) -> Document:
    """Render `result` as its command does with the default display options."""
    return VIEWS[type(result)][0](result)


def create_plots(result: object) -> list[Plot]:
    """Return the plots of `result`. A type that is not in `VIEWS` has none."""
    return VIEWS[type(result)][1](result) if type(result) in VIEWS else []
