"""Renders the result of `upcard solve bac`."""

from upcard.actors.bac.solver import Solution
from upcard.cli.views.document import Document, Table
from upcard.cli.views.formatting import (
    build_rule_notes,
    format_bet_clause,
    format_percent,
    format_return_sentence,
    format_rules,
)
from upcard.cli.views.solutions.shoe import build_effects_table, describe_composition


def render_solution(solution: Solution) -> Document:
    best_mean = max(solution.mean.values())
    best_sides = " or ".join(
        side.title() for side, mean in solution.mean.items() if mean == best_mean
    )
    rows = [
        (
            side.title(),
            f"{deal_count:,}",
            f"{solution.probability[side]:.9f}",
            format_percent(solution.mean[side], 7),
        )
        for side, deal_count in solution.ways.items()
    ]
    tables = [Table(("Side", "Deals won", "Probability", "Return"), rows)]
    if solution.effects_of_removal:
        effects = {
            label: list(effect.values()) if effect else None
            for label, effect in solution.effects_of_removal.items()
        }
        tables.append(build_effects_table([*map(str.title, solution.mean)], effects))
    shoe = describe_composition(solution.composition)
    return Document(
        f"The best bet is {best_sides}. {format_return_sentence(best_mean)}",
        [
            *solution.rules.list_warnings(),
            f"Figures are exact, over all {solution.deals:,} deals from "
            f"{'a fresh shoe' if solution.is_full_shoe else shoe}"
            f"{format_bet_clause(solution.bet)}.",
            *build_rule_notes(solution.rules, solution.bet).values(),
        ],
        tables,
        {"Rules": format_rules(solution.rules)},
    )
