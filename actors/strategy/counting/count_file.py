"""Reads and writes counting systems as TOML. See docs/reference/counts.md."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Optional

from upcard.actors.files.input import FilePath, file_context, read_toml
from upcard.actors.strategy.charts.chart import UPCARDS, CellKey, format_pips
from upcard.actors.strategy.charts.grammar import parse_label, parse_rank
from upcard.actors.strategy.counting.index import (
    BOUNDARY_KEYS,
    INDEXED_MOVES,
    Index,
    format_cell_key,
)
from upcard.actors.strategy.counting.system import (
    BUILT_IN_SYSTEMS,
    METHOD_OPTIONS,
    RED_SEVEN_KEY,
    CountingSystem,
    apply_method_options,
    find_built_in_system,
)
from upcard.protocol.blackjack.rules import SPLIT, STAND, SURRENDER
from upcard.protocol.errors import InputError, quote_value, suggest_choice
from upcard.protocol.messages import MAX_TRUE_COUNT
from upcard.protocol.parsing import parameter_context, parse_integer

TABLE_KEYS = ("tags", *INDEXED_MOVES)
OPTION_BY_KEY = {option.replace("_", "-"): option for option in METHOD_OPTIONS}
SETTING_KEYS = ("name", "insurance", *OPTION_BY_KEY)
TOP_LEVEL_KEYS = (*SETTING_KEYS, *TABLE_KEYS)
MAX_TAG = 20
SYNTAX_HINT = (
    "A counting system is a TOML file, not a CSV file or a chart: it has lines such as "
    '2 = 1 under [tags], and "16 v 10" = 0 under [stand]'
)


def load_counting_system(source: FilePath) -> CountingSystem:
    """Return the built-in system, with no indices, or the count file for `source`."""
    if system := find_built_in_system(source):
        return system
    if not (os.path.exists(source) or os.path.splitext(source)[1]):
        hint = suggest_choice(str(source), list(BUILT_IN_SYSTEMS))
        raise InputError(
            f"{quote_value(source)} is neither a built-in count nor a TOML file; {hint}"
        )
    with file_context(source):
        data = read_toml(source, SYNTAX_HINT)
        for key, value in data.items():
            if key not in TOP_LEVEL_KEYS:
                hint = suggest_choice(key, TOP_LEVEL_KEYS)
                raise InputError(f"unknown key {quote_value(key)}; {hint}")
            if key in TABLE_KEYS and not isinstance(value, dict):
                raise InputError(f"{key} must be a table with the header [{key}]")
            for setting in SETTING_KEYS if key in TABLE_KEYS else ():
                if setting in value:
                    raise InputError(
                        f"{setting} is under [{key}]; move it above the first [table]"
                    )
        with parameter_context("insurance"):
            insurance = _parse_count(data["insurance"]) if "insurance" in data else None
        tags, red_seven_tag = parse_tags(data.get("tags", {}))
        indices = {
            move: _parse_indices(move, data[move])
            for move in INDEXED_MOVES
            if move in data
        }
        name = str(data.get("name", Path(source).stem))
        options = {
            OPTION_BY_KEY[key]: data[key] for key in data if key in OPTION_BY_KEY
        }
        system = CountingSystem(
            name,
            tags,
            indices,
            insurance,
            red_seven_tag=red_seven_tag,
            file_options=tuple(options),
        )
        try:
            return apply_method_options(system, options)
        except InputError as error:
            key = str(error.parameter).replace("_", "-")
            raise InputError(error.problem, key) from None


def _parse_count(value: object) -> int:
    return parse_integer(value, -MAX_TRUE_COUNT, MAX_TRUE_COUNT)


def _parse_index(value: object) -> Index:
    """Parse a minimum count, or a table of boundaries such as `{ below = 2 }`."""
    table = value if isinstance(value, dict) else {"from": value}
    for applies_below, keys in BOUNDARY_KEYS.items():
        if table and set(table) == set(keys[: len(table)]):
            boundaries = tuple(_parse_count(table[key]) for key in keys if key in table)
            if len(boundaries) == 2 and boundaries[0] >= boundaries[1]:
                raise InputError(f"{keys[0]} must be less than {keys[1]}")
            return Index(boundaries, applies_below)
    raise InputError(
        "must be an integer, or a table such as { below = 2 }, "
        "{ from = -1, below = 2 } or { below = -1, or-from = 2 }"
    )


def _parse_tag(value: object) -> float:
    with suppress(InputError):
        return parse_integer(value, -MAX_TAG, MAX_TAG)
    text = str(value).strip()
    if re.fullmatch(r"[+-]?\d*\.50*", text) and abs(float(text)) <= MAX_TAG:
        return float(text)
    raise InputError(
        f"must be an integer or a half, such as 1.5, from {-MAX_TAG} to {MAX_TAG}, "
        f"not {quote_value(value)}"
    )


def parse_tags(table: dict[str, Any]) -> tuple[dict[int, float], Optional[float]]:
    """Return the tags in `table` by pips, and any separate tag for a red seven."""
    tags: dict[int, float] = {}
    red_seven_tag = None
    for key, value in table.items():
        with parameter_context(f"[tags] {quote_value(key)}"):
            pips, tag = parse_rank(key), _parse_tag(value)
            if key == RED_SEVEN_KEY:
                red_seven_tag = tag
            elif pips is None:
                raise InputError(f"is not a rank; use 2 to 10, A or {RED_SEVEN_KEY}")
            elif tags.setdefault(pips, tag) != tag:
                raise InputError(f"conflicts with another tag for {format_pips(pips)}")
    if missing_ranks := [format_pips(pips) for pips in UPCARDS if pips not in tags]:
        raise InputError(f"[tags] has no tag for {', '.join(missing_ranks)}")
    return tags, red_seven_tag


def _parse_indices(move: str, table: dict[str, Any]) -> dict[CellKey, Index]:
    """Return the indices for `move` by cell. `table` has keys such as `16 v 10`."""
    indices: dict[CellKey, Index] = {}
    for key, value in table.items():
        with parameter_context(f"[{move}] {quote_value(key)}"):
            label, *remainder = re.split(r"vs?\.?", key.lower(), maxsplit=1)
            rows = parse_label(label)
            upcard = parse_rank(remainder[0]) if remainder else None
            if not rows or upcard is None:
                raise InputError('is not a hand and an upcard, such as "16 v 10"')
            index = _parse_index(value)
            for row in rows:
                if move != SURRENDER and (row.kind == "pair") != (move == SPLIT):
                    raise InputError(
                        "pairs belong in [split] or [surrender], and totals in any "
                        "table except [split]"
                    )
                if row.card_count and move != STAND:
                    raise InputError(f"{row} can only hit or stand; use [stand]")
                if indices.setdefault((row, upcard), index) != index:
                    raise InputError("conflicts with an earlier index")
    return indices


def format_count_file(system: CountingSystem) -> str:
    """Return TOML text that `load_counting_system` parses to an equal system."""
    # A JSON string is a TOML string, except that TOML also escapes DEL.
    name = json.dumps(system.name, ensure_ascii=False).replace("\x7f", r"\u007f")
    lines = [f"name = {name}"]
    if system.insurance is not None:
        lines.append(f"insurance = {system.insurance}")
    for option, value in system.get_method_options().items():
        lines.append(f"{option.replace('_', '-')} = {json.dumps(value)}")
    lines += ["", "[tags]"]
    lines += [f"{key} = {tag}" for key, tag in system.get_tags_by_key().items()]
    for move in INDEXED_MOVES:
        if table := system.indices.get(move):
            lines += ["", f"[{move}]"]
            lines += [
                f'"{format_cell_key(key)}" = {_format_index(index)}'
                for key, index in table.items()
            ]
    return "\n".join(lines) + "\n"


def _format_index(index: Index) -> str:
    value = index.to_toml_value()
    if isinstance(value, int):
        return str(value)
    return "{ " + ", ".join(f"{key} = {count}" for key, count in value.items()) + " }"
