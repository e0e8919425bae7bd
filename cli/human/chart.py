"""Renders the strategy chart in columns, so that it fits the smallest screen."""

import re
from collections.abc import Sequence
from itertools import groupby
from textwrap import wrap
from typing import Any

from upcard.actors.strategy.charts.chart import UPCARDS, CellKey, Chart, format_pips
from upcard.cli.human.prompts import HelpLines, StyledText, join_columns
from upcard.cli.views.printing import MOVE_STYLES
from upcard.cli.views.solutions import build_chart_table, list_legend_entries
from upcard.protocol.blackjack.rules import Rules

LABEL_WIDTH, COLUMN_WIDTH = 6, 39
MARK, MARKED_STYLE = "▶", "bold bright_white on blue"


def render_chart(
    chart: Chart, rules: Rules, marked_keys: Sequence[CellKey], caption: str, width: int
) -> HelpLines:
    """Return a block for each kind of row, each in the shortest column so far.

    A block for a number of cards is shown only if it has one of `marked_keys`.
    """
    rows: Any = build_chart_table("", chart, rules, marked_keys).rows
    blocks = []
    for kind, group in groupby(rows, lambda row: str(row[0]).rsplit(maxsplit=1)[0]):
        lines = [_render_row(*row) for row in group]
        is_marked = any(style == MARKED_STYLE for line in lines for _, style in line)
        if is_marked or not kind[0].isdigit():
            upcards = "".join(f"{format_pips(p):>2} " for p in UPCARDS)
            title = re.sub(r"-card (.)\w+", r"c \1", kind).capitalize()
            blocks.append([[(title.ljust(LABEL_WIDTH) + upcards, "bold")], *lines])
    legend = "; ".join(list_legend_entries(rows))
    for text, style in (caption, "bold"), (legend, "dim"):
        blocks.append([[(line, style)] for line in wrap(text, COLUMN_WIDTH - 2)])
    columns: list[list[Any]] = [[] for _ in range(max(1, width // COLUMN_WIDTH))]
    for block in blocks:
        min(columns, key=len).extend(block)
    return join_columns(columns, COLUMN_WIDTH)


def _render_row(label: str, *cells: Any) -> list[StyledText]:
    *kind, number = label.split()
    label = f"{number},{number}" if kind == ["pair"] else number
    is_marked = any(cell.is_mistake for cell in cells)
    parts = [(label.ljust(LABEL_WIDTH), MARKED_STYLE if is_marked else "")]
    for cell in cells:
        if cell.is_mistake:
            parts.append((f"{MARK}{cell.code:<2}", MARKED_STYLE))
        else:
            parts.append((f" {cell.code:<2}", MOVE_STYLES.get(cell.move, "")))
    return parts
