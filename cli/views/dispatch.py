"""Selects the view for each type of result."""

from functools import singledispatch

from upcard.actors.bac.solver import Solution
from upcard.actors.floor import Comparison, RampAdvice, Result, Sessions
from upcard.actors.results.hourly import DEFAULT_HANDS_PER_HOUR
from upcard.actors.strategy.indices import IndexAnalysis
from upcard.actors.strategy.solver import Analysis
from upcard.cli.views.comparison import render_comparison
from upcard.cli.views.document import Document
from upcard.cli.views.indices import render_indices
from upcard.cli.views.ramp import render_ramp_advice
from upcard.cli.views.sessions import render_sessions
from upcard.cli.views.simulation import render_simulation
from upcard.cli.views.solutions.bac import render_solution
from upcard.cli.views.solutions.blackjack import render_analysis


@singledispatch
def render_result(result: object) -> Document:
    """Render `result` as its command does with the default display options."""
    raise TypeError(f"no view is registered for {type(result).__name__}")


@render_result.register
def _render_blackjack_analysis(analysis: Analysis) -> Document:
    return render_analysis(analysis, analysis.chart_name, DEFAULT_HANDS_PER_HOUR)


render_result.register(Comparison, render_comparison)
render_result.register(IndexAnalysis, render_indices)
render_result.register(RampAdvice, render_ramp_advice)
render_result.register(Result, render_simulation)
render_result.register(Sessions, render_sessions)
render_result.register(Solution, render_solution)
