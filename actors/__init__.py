"""The actors, and the library that runs and analyses them. It never prints."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

#: The subpackages that define a `GAME`. The first is the default game.
BUILT_IN_GAMES = ("blackjack", "bac")

#: Other names of the built-in games: the game, and its default preset under that name.
GAME_ALIASES = {"baccarat": ("bac", "punto-banco")}

ENTRY_POINT_GROUP = "upcard.games"


def find_plugins() -> dict[str, list["EntryPoint"]]:
    """Return the installed entry points by game name. No plug-in is imported."""
    from importlib.metadata import entry_points  # the built-in games never need it

    plugins: dict[str, list["EntryPoint"]] = {}
    for entry_point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=repr):
        plugins.setdefault(entry_point.name, []).append(entry_point)
    return plugins


def find_plugin_packages() -> set[str]:
    """Return the top-level packages of the installed plug-ins."""
    groups = find_plugins().values()
    return {each.module.partition(".")[0] for group in groups for each in group}
