"""Selects the plots for each type of result, and creates those of a single game."""

from functools import singledispatch

from upcard.actors.bac.solver import Solution
from upcard.actors.floor import Comparison, RampAdvice, Result, Sessions
from upcard.actors.strategy.charts.chart import format_pips
from upcard.actors.strategy.solver import Analysis
from upcard.cli.report.comparison_plots import plot_comparison
from upcard.cli.report.counting_plots import plot_edges, plot_ramp_advice
from upcard.cli.report.figures import Plot, plot_bars, plot_convergence
from upcard.cli.report.session_plots import plot_sessions
from upcard.cli.views.counting import get_count_name
from upcard.cli.views.outcomes import (
    LOSS_SUBTYPES,
    count_displayed_outcomes,
    get_outcome_label,
)


@singledispatch
def create_plots(result: object) -> list[Plot]:
    """Return the plots for `result`. Each result type registers a function below."""
    return []


@create_plots.register
def _plot_simulation(result: Result) -> list[Plot]:
    plots = plot_convergence("Estimated return", "Return", result.history)
    rows = result.advantage.list_pooled_rows() if result.advantage else []
    if edge_plots := plot_edges(rows, get_count_name(result)):
        plots += edge_plots
    elif result.hands:
        fractions = {
            get_outcome_label(outcome): count / result.hands
            for outcome, count in count_displayed_outcomes(result.outcomes).items()
            if outcome not in LOSS_SUBTYPES
        }
        plots.append(plot_bars("Observed outcomes", "", "Fraction of hands", fractions))
    return plots


@create_plots.register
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


@create_plots.register
def _plot_bac_solution(solution: Solution) -> list[Plot]:
    return [plot_bars("Return of each bet", "", "Return", solution.mean)]


create_plots.register(Comparison, plot_comparison)
create_plots.register(RampAdvice, plot_ramp_advice)
create_plots.register(Sessions, plot_sessions)
