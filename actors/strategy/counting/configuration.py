"""Combines a counting system with a caller's method options, for given rules."""

from dataclasses import replace
from typing import Union

from upcard.actors.files.input import FilePath
from upcard.actors.strategy.counting.count_file import load_counting_system
from upcard.actors.strategy.counting.system import CountingSystem, apply_method_options
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.errors import InputError
from upcard.protocol.messages import MAX_TRUE_COUNT
from upcard.protocol.parsing import parameter_context


def configure_counting_system(
    source: FilePath,
    rules: Rules,
    indices: Union[None, int, str] = None,
    **method_options: object,
) -> CountingSystem:
    """Return the system for `source` with `method_options`, and generate no indices.

    An unbalanced system gets an explicit initial count. If `indices` is None, a count
    file keeps its own, so `method_options` must not contradict the file's method.
    """
    with parameter_context("count"):
        loaded_system = load_counting_system(source)
    system = apply_method_options(loaded_system, method_options)
    if indices is None and (system.indices or system.insurance is not None):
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
