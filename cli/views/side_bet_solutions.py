"""Renders the side bets of `upcard solve`."""

from collections.abc import Sequence

from upcard.actors.strategy.side_bet_solver import SideBetSolution
from upcard.cli.views.document import TextTable
from upcard.cli.views.formatting import format_percent
from upcard.protocol.money import format_dollars
from upcard.protocol.side_bets import PUSH_RATIO


def list_side_bet_tables(
    solutions: Sequence[SideBetSolution], decks: int
) -> list[TextTable]:
    """Return a summary of `solutions`, and the categories of each."""
    if not solutions:
        return []
    rows = [
        (
            each.name,
            format_dollars(each.bet.stake),
            format_percent(each.mean, 6),
            f"{each.std_dev:.4f}",
        )
        for each in solutions
    ]
    note = "Figures are per $1 of the side bet, and are not in the main bet's return."
    if averaged := [each for each in solutions if each.averaged_over]:
        note += (
            f" Those of {', '.join(each.name for each in averaged)} are averages over "
            f"the unknown {averaged[0].averaged_over} of the cards that left the "
            f"{decks}-deck shoe."
        )
    header = ("Side bet", "Stake", "Return", "Std dev")
    summary = TextTable(header, rows, title="Side bets", note=note)
    return [summary, *map(_build_category_table, solutions)]


def _build_category_table(solution: SideBetSolution) -> TextTable:
    ratios, rows = dict(solution.bet.pays), []
    for category, score in solution.bet.list_scores().items():
        ratio, probability = ratios.get(category, "-"), solution.probabilities[category]
        rows.append(
            (
                category,
                "push" if ratio == PUSH_RATIO else ratio,
                f"{probability:.9f}",
                format_percent(probability * score.won / score.bet, 6),
            )
        )
    header = ("Category", "Pays", "Probability", "Return")
    return TextTable(header, rows, title=solution.name)
