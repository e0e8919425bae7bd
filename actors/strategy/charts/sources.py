"""Resolves a chart source, which is a built-in name or a file path, to a chart."""

import os
from collections.abc import Callable, Sequence

from upcard.actors.files.input import FilePath
from upcard.actors.strategy.charts.chart import (
    CELL_BY_CODE,
    Chart,
    Row,
    iterate_cell_keys,
)
from upcard.actors.strategy.charts.grids import split_sheet_name
from upcard.actors.strategy.charts.reader import read_chart
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.errors import InputError, quote_value, suggest_choice

BUILT_IN_CHARTS = ("basic", "mimic", "never-bust")


def create_threshold_chart(rules: Rules, name: str) -> Chart:
    """Return a chart that hits below a fixed total, and otherwise stands.

    `name` is `mimic`, which follows the dealer's rule, or `never-bust`, which stands
    from hard 12 and from soft 18.
    """

    def get_code(row: Row) -> str:
        if row.kind == "pair":
            return "N"
        is_soft = row.kind == "soft"
        if name == "mimic":
            return "H" if rules.dealer_hits(Hand((), row.number, is_soft)) else "S"
        return "H" if row.number < (18 if is_soft else 12) else "S"

    return Chart({key: CELL_BY_CODE[get_code(key[0])] for key in iterate_cell_keys()})


def _is_file(source: str) -> bool:
    return os.path.exists(split_sheet_name(source)[0])


def _split_source(source: FilePath) -> list[str]:
    """Split `source` at each `+`, unless that is part of a file or sheet name."""
    parts = str(source).split("+")
    is_one_sheet = _is_file(str(source)) and not any(map(_is_file, parts[1:]))
    return [str(source)] if os.path.exists(source) or is_one_sheet else parts


def split_chart_paths(source: FilePath) -> list[str]:
    """Return the path of each file in `source`, without its sheet name."""
    return [split_sheet_name(part)[0] for part in _split_source(source)]


def resolve_chart(
    rules: Rules,
    sources: Sequence[FilePath],
    solve_basic_strategy: Callable[[Rules], Chart],
) -> Chart:
    """Return the chart for `sources`: one built-in name, or one or more paths.

    `solve_basic_strategy` supplies the chart named `basic`. It is a parameter because
    the solver imports this module.
    """
    parts = [part for source in sources for part in _split_source(source)]
    for part in parts:
        name = part.lower()
        if name in BUILT_IN_CHARTS:
            if len(parts) > 1:
                raise InputError(f"{part} is a complete chart and cannot be combined")
            if name == "basic":
                return solve_basic_strategy(rules)
            return create_threshold_chart(rules, name)
        if not (os.path.exists(part) or os.path.splitext(part)[1]):
            hint = suggest_choice(part, BUILT_IN_CHARTS)
            raise InputError(
                f"{quote_value(part)} is not a built-in strategy or a file; {hint}"
            )
    return read_chart(parts, rules.double_after_split)
