"""Renders the result of `upcard indices`: the plays, and the indices on the chart."""

from typing import Union

from upcard.actors.strategy.chart_loader import create_built_in_chart
from upcard.actors.strategy.charts.chart import (
    CODE_BY_CELL,
    UPCARDS,
    CellKey,
    format_pips,
)
from upcard.actors.strategy.counting.index import Index, format_cell_key
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.actors.strategy.indices import IndexAnalysis, IndexPlay
from upcard.actors.strategy.indices.shoes import REFERENCE_RAMP
from upcard.cli.views.document import ChartCell, Document, TextTable
from upcard.cli.views.formatting import format_rules
from upcard.cli.views.solutions import list_legend_entries
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, STAND, SURRENDER

LETTER_BY_MOVE = {SURRENDER: "R", SPLIT: "P", DOUBLE: "D", STAND: "S", HIT: "H"}
PARTICIPLE_BY_ROUNDING = {
    "floor": "floored",
    "truncate": "truncated",
    "round": "rounded",
}
INDEX_LEGEND = (
    "In a cell with numbers, make the first move that applies and is allowed: "
    "R surrender; P split; D double; S stand; H hit. S2/H: stand at a {} of +2 or "
    "more, else hit. S<2/H: stand below +2, else hit. ~ marks a second boundary, which "
    "is in the list. The other cells are basic strategy"
)


def render_indices(analysis: IndexAnalysis) -> Document:
    system, plays = analysis.system, analysis.plays
    subject = "1 index gains" if len(plays) == 1 else f"{len(plays)} indices gain"
    headline = (
        f"{system.name}: {subject} about {analysis.gain:.2f} units per 100 rounds."
    )
    sentences = [
        f"Betting correlation {analysis.betting_correlation:.2f}, "
        f"insurance correlation {analysis.insurance_correlation:.2f}.",
        f"Gains are modelled, over basic strategy, with bets of {REFERENCE_RAMP} "
        "by Hi-Lo's scale of true counts.",
    ]
    if phrases := system.list_method_phrases(analysis.rules.decks):
        sentences.insert(1, f"Method: {', '.join(phrases)}.")
    tables = [_build_play_table(plays, system)] if plays else []
    tags = ", ".join(f"{key}: {tag}" for key, tag in system.get_tags_by_key().items())
    metadata = {"Tags": tags, "Rules": format_rules(analysis.rules)}
    return Document(
        headline, sentences, [*tables, _build_chart_table(analysis)], metadata
    )


def _format_index(index: Index) -> str:
    first, *others = index.boundaries
    if index.applies_below:
        return ", or ".join(
            [f"below {first:+}", *(f"from {count:+}" for count in others)]
        )
    return f"{first:+} to {others[0] - 1:+}" if others else f"{first:+} or more"


def _build_play_table(plays: list[IndexPlay], system: CountingSystem) -> TextTable:
    rows = [
        (
            f"{play.move} {format_cell_key(play.key)}" if play.key else play.move,
            _format_index(play.index),
            ", ".join(f"{crossing:+.1f}" for crossing in play.crossings),
            f"{play.gain:.4f}",
        )
        for play in plays
    ]
    note = f"At other {system.count_name}s the move is not made."
    if system.is_balanced:
        note += f" True counts are {PARTICIPLE_BY_ROUNDING[system.method.rounding]}."
    return TextTable(
        ("Play", system.count_name.capitalize(), "Breaks even", "Gain"),
        rows,
        title="Indices, best first",
        note=note,
    )


def _format_play(play: IndexPlay) -> str:
    """Return a chart's text for `play`, such as `S2`, `R<0` or `D1~`."""
    first, *others = play.index.boundaries
    comparison = "<" if play.index.applies_below else ""
    return f"{LETTER_BY_MOVE[play.move]}{comparison}{first}{'~' * bool(others)}"


def _build_chart_table(analysis: IndexAnalysis) -> TextTable:
    chart = create_built_in_chart(analysis.rules, "basic")
    plays = {(play.key, play.move): play for play in analysis.plays}

    def list_steps(key: CellKey, moves: tuple[str, ...]) -> list[tuple[str, str]]:
        """Return each of `moves` that the cell makes at some count, with its text."""
        return [
            (move, _format_play(play) if play else LETTER_BY_MOVE[move])
            for move in moves
            if (play := plays.get((key, move))) or move in chart.cells[key]
        ]

    def create_cell(key: CellKey) -> ChartCell:
        row, upcard = key
        steps = list_steps((row.total_row, upcard), (SURRENDER, DOUBLE, STAND))
        if row.kind == "pair":  # it plays its total unless it splits or surrenders
            pair_steps = list_steps(key, (SURRENDER, SPLIT))
            steps = pair_steps + [s for s in steps if s[0] not in dict(pair_steps)]
        texts, indexed_moves = [], []
        for move, text in [*steps, (HIT, "H")]:
            texts.append(text)
            if text != LETTER_BY_MOVE[move]:
                indexed_moves.append(move)
            elif move in (SPLIT, STAND):
                break
        if not indexed_moves:
            return ChartCell(CODE_BY_CELL[chart.cells[key]], "")
        return ChartCell("/".join(texts), indexed_moves[0])

    rows: list[list[Union[str, ChartCell]]] = [
        [f"{row} ", *(create_cell((row, upcard)) for upcard in UPCARDS)]
        for row in chart.rows
        if row.number < 21 and (row.kind != "pair" or analysis.rules.split_hands > 1)
    ]
    header = ("", *map(format_pips, UPCARDS))
    count_name = analysis.system.count_name
    note = INDEX_LEGEND.format(count_name)
    note += f": {'; '.join(list_legend_entries(rows))}."
    if analysis.insurance is not None:
        note = f"Insure at a {count_name} of {analysis.insurance:+} or more. {note}"
    elif analysis.rules.insurance:
        note = f"Never insure. {note}"
    return TextTable(header, rows, f"{analysis.system.name} indices on the chart", note)
