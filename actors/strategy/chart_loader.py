"""Loads charts by name or path, and imports the solver only for basic strategy."""

from collections.abc import Sequence
from functools import lru_cache

from upcard.actors.files.input import FilePath
from upcard.actors.strategy.charts.chart import Chart
from upcard.actors.strategy.charts.sources import create_threshold_chart, resolve_chart
from upcard.protocol.blackjack.rules import Rules


def create_built_in_chart(rules: Rules, name: str) -> Chart:
    """Return the chart named `basic`, `mimic` or `never-bust` for `rules`."""
    if name == "basic":
        return _solve_basic_strategy(rules)
    return create_threshold_chart(rules, name)


def load_chart(rules: Rules, sources: Sequence[FilePath]) -> Chart:
    """Return the chart for `sources`: one built-in name, or one or more paths."""
    return resolve_chart(rules, sources, _solve_basic_strategy)


@lru_cache  # a chart is far smaller than the solver that is cached for its rules
def _solve_basic_strategy(rules: Rules) -> Chart:
    from upcard.actors.strategy.solver import solver  # numpy is slow to import

    return solver(rules).best_chart
