"""Selects a counting system's method and indices, for given rules."""

from dataclasses import replace
from typing import Optional, Union

from upcard.actors.files.input import FilePath
from upcard.actors.strategy.counting.count_file import load_counting_system
from upcard.actors.strategy.counting.index import IndexPlay
from upcard.actors.strategy.counting.system import (
    CountingSystem,
    apply_method_options,
    find_built_in_system,
)
from upcard.actors.strategy.indices.cache import load_plays
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import MAX_TRUE_COUNT
from upcard.protocol.parsing import parameter_context, parse_integer

DEFAULT_INDEX_COUNT = 25
MAX_INDEX_COUNT = 1000

#: A number of generated indices, `all`, `none`, or None for the default.
IndexSelection = Union[None, int, str]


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
    index_count, tags = parse_index_count(indices), system.mean_tags
    if index_count == 0:
        return []
    if len(set(tags)) == 1:
        raise InputError("cannot generate indices, because all tags are equal", "count")
    # A side count affects only bets, so it is not part of the cache key.
    method = replace(system.method, counts_aces=False)
    if not system.is_balanced:
        method = replace(method, initial_count=system.get_initial_count(rules.decks))
    return load_plays(rules, tags, method)[:index_count]


def configure_counting_system(
    source: FilePath,
    rules: Rules,
    indices: IndexSelection = None,
    **method_options: object,
) -> CountingSystem:
    """Return the system for `source` with `method_options`, and generate no indices.

    An unbalanced system gets an explicit initial count. If `indices` is None, a count
    file keeps its own, so `method_options` must not contradict the file's method.
    """
    with parameter_context("count"):
        loaded_system = load_counting_system(source)
    system = apply_method_options(loaded_system, method_options)
    if indices is None and system.index_count:
        for option in system.file_options:
            file_value = loaded_system.get_method_options()[option]
            if system.get_method_options()[option] != file_value:
                raise InputError(
                    f"the indices in the `count` file assume {file_value}; "
                    "add `indices` to generate others",
                    option,
                )
    if system.is_balanced:
        return system
    initial_count = system.get_initial_count(rules.decks)
    pivot = system.compute_pivot(rules.decks)
    if abs(pivot) > MAX_TRUE_COUNT:
        raise InputError(
            f"an initial count of {initial_count} ends the shoe at {pivot}, but counts "
            f"are limited to {-MAX_TRUE_COUNT} to {MAX_TRUE_COUNT}",
            "count" if method_options.get("initial_count") is None else "initial_count",
        )
    return replace(system, method=replace(system.method, initial_count=initial_count))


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
    return system.replace_indices(select_plays(rules, system, indices))
