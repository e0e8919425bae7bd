"""Renders the results of `upcard solve`: returns, charts and mistakes."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Optional, Union

from upcard.actors.bac.solver import Solution
from upcard.actors.strategy.charts.chart import (
    CODE_BY_CELL,
    UPCARDS,
    CellKey,
    Chart,
    format_pips,
    list_rows,
)
from upcard.actors.strategy.side_bet_solver import SideBetSolution
from upcard.cli.views.document import ChartCell, Document, TextTable
from upcard.cli.views.formatting import (
    build_rule_notes,
    format_count,
    format_percent,
    format_return_sentence,
    format_rules,
)
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.cards import Card
from upcard.protocol.composition import COMPOSITION_LABELS, build_full_composition
from upcard.protocol.money import DOLLAR, format_dollars
from upcard.protocol.side_bets import PUSH_RATIO

if TYPE_CHECKING:  # the blackjack solver imports numpy, which Bac does not need
    from upcard.actors.strategy.solver import Analysis

CODE_DESCRIPTIONS = {
    "H": "hit",
    "S": "stand",
    "Dh": "double, else hit",
    "Ds": "double, else stand",
    "P": "split",
    "Rh": "surrender, else hit",
    "Rs": "surrender, else stand",
    "Rp": "surrender, else split",
    "N": "play the total",
}

#: Replaces the negative cost of a cell whose correction alone lowers the return.
NO_GAIN = "no gain alone"


def render_analysis(
    analysis: "Analysis", chart_name: str, hands_per_hour: int
) -> Document:
    """Render basic strategy, and the chart or Player `chart_name` unless it is ''."""
    rules, mistakes, bet_cents = analysis.rules, analysis.mistakes, analysis.bet
    sentences = [
        f"Figures are exact, for the first round of {_format_shoe(analysis)}"
        f"{_format_bet_clause(bet_cents)}.",
        *build_rule_notes(rules, bet_cents).values(),
    ]
    tables = [
        _build_return_table(analysis, chart_name, hands_per_hour),
        build_chart_table("Basic strategy", analysis.best_chart, rules),
    ]
    if chart_name:
        sentences.append(_format_mistakes(analysis, chart_name))
    if analysis.insurance_mean:
        effect = "cost" if analysis.insurance_mean < 0 else "gain"
        amount = _format_cost(abs(analysis.insurance_mean), bet_cents)
        sentences.append(f"Its insurance bets {effect} {amount} per 100 hands.")
    if analysis.chart:
        sentences += analysis.chart.list_warnings(rules)
        mistake_keys = {(mistake.row, mistake.upcard) for mistake in mistakes}
        tables.append(
            build_chart_table(chart_name, analysis.chart, rules, mistake_keys)
        )
    if mistakes:
        tables.append(_build_mistake_table(analysis))
    tables.append(_build_dealer_table(analysis))
    tables[1:1] = _build_effects_tables(analysis) + _build_side_bet_tables(analysis)
    headline = format_return_sentence(analysis.mean)
    return Document(headline, sentences, tables, {"Rules": format_rules(rules)})


def render_move_values(
    analysis: "Analysis", hand: Hand, upcard: Card, move_values: dict[str, float]
) -> Document:
    """Render the value of each move. `move_values` has the best move first."""
    rules, best_move = analysis.rules, next(iter(move_values))
    rows = [(move, f"{value:+.6f}") for move, value in move_values.items()]
    return Document(
        f"With {hand.total_text} against {format_pips(upcard.pips)}, {best_move}.",
        [
            f"Values are exact, for {_format_shoe(analysis)} with these cards removed"
            f"{_format_bet_clause(analysis.bet)}.",
            *build_rule_notes(rules, analysis.bet).values(),
        ],
        [TextTable(("Move", "Net per $1"), rows), *_build_effects_tables(analysis)],
        {"Rules": format_rules(rules)},
    )


def build_chart_table(
    title: str, chart: Chart, rules: Rules, mistake_keys: Collection[CellKey] = ()
) -> TextTable:
    """Return `chart` as a table. Consecutive totals with equal cells share one row."""

    def create_cell(key: CellKey) -> ChartCell:
        moves = chart.get_cell(key)
        first_move = moves[0] if moves else ""
        return ChartCell(CODE_BY_CELL[moves], first_move, key in mistake_keys)

    shown_rows = {*chart.rows, *(row for row, _ in mistake_keys)}
    rows = list_rows(rules)
    cells_by_row = {
        row: [create_cell((row, upcard)) for upcard in UPCARDS]
        for row in rows
        if row in shown_rows and (row.kind != "pair" or rules.split_hands > 1)
    }
    # Each pair has a key of its own, so that pairs are never merged. The offset is
    # constant over consecutive totals.
    offsets = {row: row.number - index for index, row in enumerate(cells_by_row)}
    row_groups = groupby(
        cells_by_row,
        lambda row: row
        if row.kind == "pair"
        else (row.kind, offsets[row], cells_by_row[row]),
    )
    table_rows: list[list[Union[str, ChartCell]]] = []
    for _, (first, *merged) in row_groups:
        label = f"{first}-{merged[-1].number} " if merged else f"{first} "
        table_rows.append([label, *cells_by_row[first]])
    legend = list_legend_entries(table_rows)
    if any(row.card_count for row in cells_by_row):
        legend.append("a row for a number of cards overrides the row of its total")
    if mistake_keys:
        legend.append("* a mistake")
    header = ("", *map(format_pips, UPCARDS))
    return TextTable(header, table_rows, title, note="; ".join(legend))


def list_legend_entries(rows: list[list[Union[str, ChartCell]]]) -> list[str]:
    """Return each basic-strategy code in `rows`, followed by its meaning."""
    codes = {cell.code for row in rows for cell in row if isinstance(cell, ChartCell)}
    return [
        f"{code} {text}" for code, text in CODE_DESCRIPTIONS.items() if code in codes
    ]


def _format_shoe(solution: Union["Analysis", Solution]) -> str:
    """Return a phrase such as `a shoe of 20 cards (A: 2, 2: 0, ...)`."""
    if solution.composition == build_full_composition(solution.rules.decks):
        return "a fresh shoe"
    counts = map("{}: {}".format, COMPOSITION_LABELS, solution.composition)
    return f"a shoe of {sum(solution.composition):,} cards ({', '.join(counts)})"


def _build_effects_tables(analysis: "Analysis") -> list[TextTable]:
    return _tabulate_effects(
        {"Composition-dependent return": analysis.effects_of_removal}
    )


def _build_side_bet_tables(solution: Union["Analysis", Solution]) -> list[TextTable]:
    """Return a summary of the side bets, then their categories and their effects."""
    if not (side_bets := solution.side_bets):
        return []
    rows = [
        (
            each.name,
            format_dollars(each.bet.stake),
            format_percent(each.mean, 6),
            f"{each.std_dev:.4f}",
        )
        for each in side_bets
    ]
    note = "Figures are per $1 of the side bet, and are not in the main bet's return."
    if averaged := [each for each in side_bets if each.averaged_over]:
        note += (
            f" Those of {', '.join(each.name for each in averaged)} are averages over "
            f"the unknown {averaged[0].averaged_over} of the cards that left the "
            f"{solution.rules.decks}-deck shoe."
        )
    header = ("Side bet", "Stake", "Return", "Std dev")
    tables = [TextTable(header, rows, title="Side bets", note=note)]
    tables += map(_build_category_table, side_bets)
    for each in side_bets:
        tables += _tabulate_effects({each.name: each.effects_of_removal})
    return tables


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


def _format_cost(cost_per_dollar: float, bet_cents: int) -> str:
    """Return the cost of 100 hands of `bet_cents`, to the cent."""
    cents = 100 * cost_per_dollar * bet_cents
    return format_dollars(round(cents)) if round(cents) else "under $0.01"


def _format_mistakes(analysis: "Analysis", chart_name: str) -> str:
    if not analysis.mistakes:
        scope = " in its moves" if analysis.insurance_mean else ""
        return f"{chart_name} has no mistakes{scope}."
    # A Player that uses the hand's composition can beat basic strategy.
    effect = "gains" if analysis.regret < 0 else "costs"
    amount = _format_cost(abs(analysis.regret), analysis.bet)
    return (
        f"{chart_name} has {format_count(len(analysis.mistakes), 'mistake')}. "
        f"Compared with basic strategy it {effect} {amount} per 100 hands of "
        f"{format_dollars(analysis.bet)}."
    )


def _build_return_table(
    analysis: "Analysis", chart_name: str, hands_per_hour: int
) -> TextTable:
    means = [
        ("Basic strategy", analysis.best_mean),
        ("Composition-dependent", analysis.composition_mean),
    ]
    if chart_name:
        means.insert(0, (chart_name, analysis.mean))
    rows = [
        (
            name,
            format_percent(mean, 6),
            format_dollars(round(mean * analysis.bet * hands_per_hour), signed=True),
        )
        for name, mean in means
    ]
    hourly_heading = (
        f"Per hour: {hands_per_hour} hands of {format_dollars(analysis.bet)}"
    )
    return TextTable(("Strategy", "Return", hourly_heading), rows)


def _build_mistake_table(analysis: "Analysis") -> TextTable:
    rows = [
        (
            f"{mistake.row} v {format_pips(mistake.upcard)}",
            mistake.played,
            mistake.best,
            _format_cost(mistake.cost, analysis.bet) if mistake.cost > 0 else NO_GAIN,
        )
        for mistake in analysis.mistakes
    ]
    note = "Each cost is the gain from fixing only that cell."
    if any(mistake.cost < 0 for mistake in analysis.mistakes):
        note += (
            f' "{NO_GAIN}" marks a move that gains only if later hands, such as '
            "those after a split, are played as in basic strategy."
        )
    cost_heading = f"Cost per 100 hands of {format_dollars(analysis.bet)}"
    return TextTable(
        ("Cell", "Plays", "Best", cost_heading),
        rows,
        title="Mistakes, costliest first",
        note=note,
    )


def _build_dealer_table(analysis: "Analysis") -> TextTable:
    rows = [
        (format_pips(upcard), *(f"{value:.6f}" for value in probabilities.values()))
        for upcard, probabilities in analysis.dealer_outcomes.items()
    ]
    outcomes = next(iter(analysis.dealer_outcomes.values()))
    header = ("Up", *map(str.title, outcomes))
    return TextTable(header, rows, title="The dealer's final hand")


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
    tables = [TextTable(("Side", "Deals won", "Probability", "Return"), rows)]
    effects = (solution.effects_of_removal or {}).items()
    tables += _tabulate_effects(
        {
            side.title(): {label: row[side] if row else None for label, row in effects}
            for side in solution.mean
        }
    )
    tables += _build_side_bet_tables(solution)
    return Document(
        f"The best bet is {best_sides}. {format_return_sentence(best_mean)}",
        [
            *solution.rules.list_warnings(),
            f"Figures are exact, over all {solution.deals:,} deals from "
            f"{_format_shoe(solution)}{_format_bet_clause(solution.bet)}.",
            *build_rule_notes(solution.rules, solution.bet).values(),
        ],
        tables,
        {"Rules": format_rules(solution.rules)},
    )


def _tabulate_effects(
    columns: Mapping[str, Optional[Mapping[str, Optional[float]]]]
) -> list[TextTable]:
    """Return a table of each heading's effects of removal by card, if it has any."""
    cells_by_label = defaultdict(list)
    for effects in filter(None, columns.values()):
        for label, effect in effects.items():
            # The sign of a zero effect would otherwise be rounding error.
            cell = "-" if effect is None else format_percent(round(effect, 12) + 0.0, 6)
            cells_by_label[label].append(cell)
    rows = [(label, *cells) for label, cells in cells_by_label.items()]
    note = "Each effect is the change in return from removing one such card."
    if any("-" in row for row in rows):
        note += " A dash means that the shoe has none, or would become too small."
    title = "Effects of removal"
    return [TextTable(("Card", *columns), rows, title, note)] if rows else []


def _format_bet_clause(bet: int) -> str:
    """Return a clause that states a bet of `bet` cents, or nothing for a $1 bet."""
    return "" if bet == DOLLAR else f", per dollar of a {format_dollars(bet)} bet"
