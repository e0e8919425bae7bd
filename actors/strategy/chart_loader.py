"""Loads charts by name or path, and imports the solver only for basic strategy."""

import os
from collections.abc import Sequence
from functools import lru_cache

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


@lru_cache  # a chart is far smaller than the solver that is cached for its rules
def create_built_in_chart(rules: Rules, name: str) -> Chart:
    """Return the chart for `name`, which is one of `BUILT_IN_CHARTS`.

    `mimic` follows the dealer's rule. `never-bust` stands from hard 12 and soft 18.
    """
    if rules != (normalized_rules := rules.normalize_table()):
        return create_built_in_chart(normalized_rules, name)
    if name == "basic":
        from upcard.actors.strategy.solver.exact import solver  # numpy is slow to load

        return solver(rules).best_chart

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


def load_chart(rules: Rules, sources: Sequence[FilePath]) -> Chart:
    """Return the chart for `sources`: one built-in name, or one or more paths."""
    parts = [part for source in sources for part in _split_source(source)]
    for part in parts:
        name = part.lower()
        if name in BUILT_IN_CHARTS:
            if len(parts) > 1:
                raise InputError(f"{part} is a complete chart and cannot be combined")
            return create_built_in_chart(rules, name)
        if not (os.path.exists(part) or os.path.splitext(part)[1]):
            hint = suggest_choice(part, BUILT_IN_CHARTS)
            raise InputError(
                f"{quote_value(part)} is not a built-in strategy or a file; {hint}"
            )
    chart = read_chart(parts, rules.double_after_split)
    chart.validate_card_counts(rules)
    return chart
