"""Selects the indices that a counting system plays under given rules."""


from upcard.actors.files.input import FilePath
from upcard.actors.strategy.counting.built_in import find_built_in_system
from upcard.actors.strategy.counting.configuration import configure_counting_system
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.actors.strategy.indices.plays import IndexSelection, build_system
from upcard.actors.strategy.indices.selection import select_plays
from upcard.protocol.blackjack.rules import Rules

DEFAULT_INDEX_COUNT = 25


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
