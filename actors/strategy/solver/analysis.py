"""The complete solver result for one set of rules and an optional policy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Optional, Union

from upcard.actors.files.input import FilePath
from upcard.actors.player import PlayerFactory
from upcard.actors.results.reportable import Reportable, TableRow, Tables, format_repr
from upcard.actors.strategy.chart_loader import load_chart
from upcard.actors.strategy.charts.chart import Chart, format_pips
from upcard.actors.strategy.policies.observation import Policy
from upcard.actors.strategy.side_bet_solver import (
    CardShoe,
    SideBetSolution,
    build_side_bet_tables,
    solve_side_bets,
)
from upcard.actors.strategy.side_bets import AnySideBet
from upcard.actors.strategy.solver.exact import Mistake, solver
from upcard.actors.strategy.solver.side_bet_facts import create_fact_model
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.cards import Card
from upcard.protocol.composition import Composition, shoe_context
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR
from upcard.protocol.parsing import parameter_context


@dataclass(frozen=True)
class Analysis(Reportable):
    """The result of `solve`. Means are expected net returns per $1 of initial bet.

    `best_chart` and `best_mean` are for basic strategy, and `composition_mean` is for
    composition-dependent strategy. `mean` is for the chart, Player or policy function
    that was given, or else equals `best_mean`. `chart` is None if none was given, or if
    no chart makes the same moves. `insurance_mean` is the part of `mean` that comes
    from insurance. `composition` is the shoe before the deal. `effects_of_removal` is
    None unless it was requested. `bet` is in cents. `chart_name` labels what was given
    in a report, and is empty if nothing was. `side_bets` are in the order given.
    """

    rules: Rules
    chart: Optional[Chart]
    mean: float
    mistakes: list[Mistake]
    best_chart: Chart
    best_mean: float
    composition_mean: float
    dealer_outcomes: dict[int, dict[str, float]]
    insurance_mean: float
    composition: Composition
    effects_of_removal: Optional[dict[str, Optional[float]]]
    bet: int
    chart_name: str
    side_bets: tuple[SideBetSolution, ...] = ()

    @property
    def regret(self) -> float:
        """The expected loss per $1 relative to basic strategy."""
        return self.best_mean - self.mean

    def as_dict(self) -> dict[str, object]:
        """Return the analysis under its public JSON keys."""
        data: dict[str, object] = {
            "game": self.rules.game,
            "rules": self.rules,
            "composition": list(self.composition),
            "mean": self.mean,
            "best_mean": self.best_mean,
            "composition_mean": self.composition_mean,
            "regret": self.regret,
            "insurance_mean": self.insurance_mean,
            "best_chart": self.best_chart.get_codes_by_row(),
            "mistakes": self._build_mistake_rows(),
            "dealer_outcomes": {
                format_pips(upcard): probabilities
                for upcard, probabilities in self.dealer_outcomes.items()
            },
        }
        if self.effects_of_removal is not None:
            data["effects_of_removal"] = self.effects_of_removal
        if self.side_bets:
            data["side_bets"] = [each.as_dict() for each in self.side_bets]
        return data

    def _build_mistake_rows(self) -> list[TableRow]:
        return [
            {
                "row": str(mistake.row),
                "upcard": format_pips(mistake.upcard),
                "played": mistake.played,
                "best": mistake.best,
                "cost": mistake.cost,
            }
            for mistake in self.mistakes
        ]

    def get_tables(self) -> Tables:
        """Return the rows of each table, by its name."""
        means = ("mean", "best_mean", "composition_mean", "regret", "insurance_mean")
        tables: Tables = {
            "summary": [{name: getattr(self, name) for name in means}],
            "best_chart": self.best_chart.build_rows(),
            "mistakes": self._build_mistake_rows(),
            "dealer_outcomes": [
                {"upcard": format_pips(upcard), **probabilities}
                for upcard, probabilities in self.dealer_outcomes.items()
            ],
        }
        if self.chart:
            tables["chart"] = self.chart.build_rows()
        if self.effects_of_removal:
            tables["effects_of_removal"] = [
                {"card": label, "effect": nan if effect is None else effect}
                for label, effect in self.effects_of_removal.items()
            ]
        return tables | build_side_bet_tables(self.side_bets)

    def __repr__(self) -> str:
        parts = [repr(self.chart_name or "basic"), f"exact mean {self.mean:+.4%}"]
        if self.chart_name:
            parts += [f"regret {self.regret:.4%}", f"mistakes {len(self.mistakes)}"]
        return format_repr(self, *parts)


def _get_chart_name(chart: object) -> str:
    if chart is None:
        return ""
    if isinstance(chart, (str, Path)):
        return str(chart)
    # A class or a function has `__name__`, and a built-in strategy has `name`.
    return str(getattr(chart, "__name__", getattr(chart, "name", "Your strategy")))


def solve(
    rules: Rules,
    chart: Union[None, FilePath, Chart, PlayerFactory, Policy] = None,
    bet: int = DOLLAR,
    *,
    composition: Union[None, str, Iterable[int]] = None,
    removed: Union[None, str, Iterable[Card]] = None,
    effects_of_removal: bool = False,
    side_bets: Sequence[AnySideBet] = (),
) -> Analysis:
    """Compute basic strategy for `rules`, and compare `chart` with it if given.

    `chart` is a `Chart`, the name of a built-in chart, the path of a chart file, a
    Player class, or a function from an `Observation` to an action. Raises `InputError`
    for a Player or function that cannot be solved exactly.
    `bet` is in cents, and determines how payouts are rounded.

    The shoe is `composition`, the counts of A, 2 to 9 and T, or else a full shoe minus
    the cards `removed`. The chart named `basic` is always that of the full shoe.
    `side_bets` are names or files, as for `--side-bet`.
    """
    if not isinstance(rules, Rules):
        raise InputError("must be blackjack rules", "rules")
    shoe = CardShoe(rules.decks, composition, removed)
    counts = shoe.composition
    side_solutions = solve_side_bets(
        rules, side_bets, create_fact_model, shoe, effects_of_removal
    )
    chart_name = _get_chart_name(chart)
    if isinstance(chart, (str, Path)):
        with parameter_context("chart"):
            chart = load_chart(rules, [chart])
    with shoe_context(removed):
        rules_solver = solver(rules, bet, counts)
    best_mean = rules_solver.compute_mean(rules_solver.best_chart)
    mean, mistakes, insurance_mean = best_mean, [], 0.0
    if isinstance(chart, Chart):
        mean = rules_solver.compute_mean(chart)
        mistakes = rules_solver.find_mistakes(chart)
    elif chart is not None:
        # Imported lazily, because charts do not need the actor runtime.
        from upcard.actors.strategy.policies.probing import tabulate_policy
        from upcard.actors.strategy.solver.policy_evaluation import PolicyEvaluator

        with parameter_context("chart"):
            table = tabulate_policy(rules, chart, bet)
        evaluator = PolicyEvaluator(rules_solver, table)
        chart, mean, mistakes = evaluator.evaluate_moves()
        insurance_mean = evaluator.compute_insurance_mean()
    return Analysis(
        rules,
        chart,
        mean + insurance_mean,
        mistakes,
        rules_solver.best_chart,
        best_mean,
        rules_solver.composition_mean,
        rules_solver.dealer_outcomes,
        insurance_mean,
        counts,
        rules_solver.compute_effects_of_removal() if effects_of_removal else None,
        bet,
        chart_name,
        side_solutions,
    )
