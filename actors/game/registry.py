"""Looks up games by name, so that generic code imports none of them."""

from contextlib import suppress
from copy import copy
from importlib import import_module
from typing import Any, Optional

from upcard.actors import BUILT_IN_GAMES, GAME_ALIASES, find_plugins
from upcard.actors.game.definition import DEFINED_GAMES, Game
from upcard.protocol.errors import (
    InputError,
    format_exception,
    quote_value,
    suggest_choice,
)
from upcard.protocol.rules import Rules


class UnknownGameError(InputError):
    """No game with the name is built in, installed or defined in this process."""


def list_plugin_names() -> list[str]:
    """Return the names of the plug-ins, except any that a built-in game has."""
    return [n for n in find_plugins() if n not in (*BUILT_IN_GAMES, *GAME_ALIASES)]


def load_plugin(name: str) -> Game[Any]:
    """Import the installed game `name`. Raises `InputError` if it is unusable."""
    entry_points = find_plugins()[name]
    sources = " and ".join(entry_point.value for entry_point in entry_points)
    prefix = f"cannot load the game {quote_value(name)} from {sources}"
    if name in (*BUILT_IN_GAMES, *GAME_ALIASES):
        raise InputError(f"{prefix}: a built-in game has that name")
    if len(entry_points) > 1:
        raise InputError(f"{prefix}: the name is not unique; uninstall all but one")
    previous_names = set(DEFINED_GAMES)
    try:
        game = entry_points[0].load()
    except (Exception, SystemExit) as error:
        for new_name in DEFINED_GAMES.keys() - previous_names - set(BUILT_IN_GAMES):
            del DEFINED_GAMES[new_name]  # the import failed after defining it
        raise InputError(f"{prefix}: {format_exception(error)}") from None
    if not isinstance(game, Game):
        raise InputError(f"{prefix}: it must be a Game, not {quote_value(game)}")
    if game.name != name:
        raise InputError(f"{prefix}: the entry point must be named {game.name}")
    return game


def list_game_names() -> list[str]:
    """Return the names of the built-in games and then of the installed ones."""
    return [*BUILT_IN_GAMES, *list_plugin_names()]


def list_games() -> list[Game[Any]]:
    """Return every usable game, including those that this process has defined."""
    games = []
    for name in dict.fromkeys([*list_game_names(), *DEFINED_GAMES]):
        with suppress(InputError):  # a broken plug-in fails only when it is requested
            games.append(get_game(name))
    return games


def get_game(name: str = BUILT_IN_GAMES[0]) -> Game[Any]:
    """Return the game called `name`, importing it on first use.

    An alias returns a copy of its game, with the alias's default preset.
    """
    if name in GAME_ALIASES:
        game_name, default_preset = GAME_ALIASES[name]
        game = copy(get_game(game_name))  # `replace` would define the game again
        object.__setattr__(game, "default_preset", default_preset)
        return game
    if name in DEFINED_GAMES:
        return DEFINED_GAMES[name]
    if name in BUILT_IN_GAMES:
        import_module(f"upcard.actors.{name}")
        return DEFINED_GAMES[name]
    if name in find_plugins():
        return load_plugin(name)
    hint = suggest_choice(name, list_game_names())
    raise UnknownGameError(f"unknown game {quote_value(name)}; {hint}")


def is_installed(game: Game[Any]) -> bool:
    """Return whether `game` is built in or a plug-in, as opposed to user code."""
    return game.name in BUILT_IN_GAMES or any(
        entry_point.module.partition(".")[0] == game.module_name.partition(".")[0]
        for entry_point in find_plugins().get(game.name, [])
    )


def resolve_rules(rules: Optional[Rules]) -> Rules:
    """Return `rules` after validating them, or the default game's default rules."""
    resolved = get_game().rules() if rules is None else rules
    if not isinstance(resolved, Rules):
        example = f'{get_game().name}.rules("classroom")'
        raise InputError(f"must be a Rules object, such as {example}", "rules")
    rulebook = get_game(resolved.game).rulebook
    if not issubclass(type(resolved), rulebook.rules_type):
        problem = f"are from another definition of {resolved.game}; create them again"
        raise InputError(problem, "rules")
    rulebook.validate_rules(resolved)
    return resolved
