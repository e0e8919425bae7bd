"""Turns the names and files that users give into a run's side bets."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Optional, Union

from upcard.actors.files.input import file_context, read_toml
from upcard.actors.runtime.config import RunConfig
from upcard.actors.strategy.counting.count_file import parse_tags
from upcard.protocol.errors import InputError, quote_value, suggest_choice
from upcard.protocol.money import DOLLAR, parse_money
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.side_bets import (
    KINDS,
    MAX_SIDE_BETS,
    MAX_TRIGGER,
    SideBet,
    get_kind,
    parse_side_payout,
)
from upcard.protocol.terms import Terms

#: `NAME` or `FILE`, optionally followed by `=DOLLARS`.
AnySideBet = Union[str, "os.PathLike[str]", SideBet]

FILE_KEYS = ("bet", "trigger", "pays", "tags")


def resolve_side_bets(
    rules: Rules, sources: Sequence[AnySideBet]
) -> tuple[SideBet, ...]:
    """Raises `InputError` for `side_bets` unless all `sources` are valid together."""
    with parameter_context("side_bets"):
        if isinstance(sources, str) or not isinstance(sources, Sequence):
            raise InputError(
                'must be a list of names or files, such as ["21+3=5"], '
                f"not {quote_value(sources)}"
            )
        if len(sources) > MAX_SIDE_BETS:
            raise InputError(f"can be given at most {MAX_SIDE_BETS} times")
        side_bets = tuple(_load_side_bet(rules, source) for source in sources)
    Terms(rules, 0, side_bets=side_bets).validate()
    return side_bets


def add_side_bets(config: RunConfig, sources: Sequence[AnySideBet]) -> RunConfig:
    """Return `config` with the side bets of `sources` on offer."""
    side_bets = resolve_side_bets(config.rules, sources)
    for player in config.players if side_bets else ():
        if (counting := player.counting) and counting.ramp.max_hand_count > 1:
            raise InputError(
                "cannot be used by a counter with several hands", "side_bets"
            )
    return replace(config, terms=config.terms.replace(side_bets=side_bets))


def _load_side_bet(rules: Rules, source: AnySideBet) -> SideBet:
    if isinstance(source, SideBet):
        return source
    if not isinstance(source, (str, os.PathLike)):
        raise InputError(f"{quote_value(source)} is not a name or a file")
    text, stake = str(source), DOLLAR
    if "=" in text and not os.path.exists(text):
        text, _, amount = text.rpartition("=")
        stake = parse_money(amount)
    is_path = os.path.isfile(text) or text.lower().endswith(".toml")
    if not is_path or _normalize_name(text) in KINDS.get(rules.game, ()):
        return _create_side_bet(rules, stake, {"bet": text})
    with file_context(text):
        data = _normalize_keys(read_toml(text), FILE_KEYS)
        if "bet" not in data:
            raise InputError('names no side bet; add a line such as bet = "21+3"')
        return _create_side_bet(rules, stake, data)


def _create_side_bet(rules: Rules, stake: int, data: Mapping[str, Any]) -> SideBet:
    kind = get_kind(rules.game, _normalize_name(data["bet"]))
    # A default payout may name a setting of the rules.
    pays = {key: getattr(rules, str(v), v) for key, v in kind.pays.items()}
    with parameter_context("[pays]"):
        pays |= _normalize_keys(data.get("pays", {}), list(kind.pays))
    for category, value in pays.items():
        with parameter_context(f"[pays] {category}"):
            pays[category] = parse_side_payout(value)
    trigger: Optional[int] = None
    half_tags: tuple[int, ...] = ()
    if ("trigger" in data) != ("tags" in data):
        raise InputError("must have both a trigger and [tags], or neither")
    if "trigger" in data:
        with parameter_context("trigger"):
            trigger = parse_integer(data["trigger"], -MAX_TRIGGER, MAX_TRIGGER)
        if not isinstance(data["tags"], dict):
            raise InputError("tags must be a table, under the heading [tags]")
        tags, red_seven_tag = parse_tags(data["tags"])
        if red_seven_tag is not None:
            raise InputError("[tags] of a side bet cannot have red-7")
        half_tags = tuple(int(2 * tags[pips]) for pips in range(1, 11))
    return SideBet(
        rules.game, kind.name, stake, tuple(pays.items()), trigger, half_tags
    )


def _normalize_name(name: object) -> str:
    return "-".join(str(name).lower().replace("_", " ").split())


def _normalize_keys(table: object, valid_keys: Sequence[str]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError("must be a table")
    normalized = {}
    for key, value in table.items():
        if (name := _normalize_name(key)) not in valid_keys:
            hint = suggest_choice(name, valid_keys)
            raise InputError(f"has the unknown key {quote_value(key)}; {hint}")
        if name in normalized:
            raise InputError(f"has {name} twice")
        normalized[name] = value
    return normalized
