"""Selects the indices that a counting system plays under given rules."""

from dataclasses import replace
from typing import Optional, Union

from upcard.actors.files.input import FilePath
from upcard.actors.strategy.counting.configuration import configure_counting_system
from upcard.actors.strategy.counting.system import CountingSystem, find_built_in_system
from upcard.actors.strategy.indices.cache import load_plays
from upcard.actors.strategy.indices.plays import (
    IndexPlay,
    IndexSelection,
    build_system,
    list_tags,
)
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.parsing import parse_integer

DEFAULT_INDEX_COUNT = 25
MAX_INDEX_COUNT = 1000


def parse_index_count(indices: Union[int, str]) -> Optional[int]:
    """Return the maximum number of indices for `N`, `all` or `none`. None is all."""
    keyword = str(indices).strip().lower()
    if keyword in ("all", "none"):
        return None if keyword == "all" else 0
    try:
        return parse_integer(indices, 0, MAX_INDEX_COUNT)
    except InputError:
        expected = f"all, none or an integer from 0 to {MAX_INDEX_COUNT:,}"
        problem = f"must be {expected}, not {quote_value(indices)}"
        raise InputError(problem, "indices") from None


def select_plays(
    rules: Rules, system: CountingSystem, indices: Union[int, str]
) -> list[IndexPlay]:
    """Return the first `indices` plays for the tags of `system`, by descending gain."""
    index_count, tags = parse_index_count(indices), list_tags(system)
    if index_count == 0:
        return []
    if len(set(tags)) == 1:
        raise InputError("cannot generate indices, because all tags are equal", "count")
    # A side count affects only bets, so it is not part of the cache key.
    method = replace(system.method, counts_aces=False)
    if not system.is_balanced:
        method = replace(method, initial_count=system.get_initial_count(rules.decks))
    return load_plays(rules, tags, method)[:index_count]


def resolve_counting_system(
    source: FilePath,
    rules: Rules,
    indices: IndexSelection = None,
    **method_options: object,
) -> CountingSystem:
    """Return the system for `source`, with the indices that it plays under `rules`.

    `indices` is the number of generated indices, `all` or `none`. By default a built-in
    system has `DEFAULT_INDEX_COUNT`, and a count file keeps its own. Generation takes
    seconds unless the result is cached.
    """
    system = configure_counting_system(source, rules, indices, **method_options)
    if indices is None:
        if not find_built_in_system(source):
            return system
        indices = DEFAULT_INDEX_COUNT
    return build_system(system, select_plays(rules, system, indices))
