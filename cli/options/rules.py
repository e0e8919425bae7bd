"""Options that select a game's rules: `--rules`, and one flag for each setting."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Optional

import click

from upcard.actors import GAME_ALIASES
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game
from upcard.cli.options.declaration import (
    GAME,
    Keywords,
    declare_group,
    declare_integer,
    declare_keywords,
    declare_option,
    declare_per_game,
)
from upcard.protocol.errors import join_alternatives
from upcard.protocol.side_bets import KINDS

HEADING = "Rules (each flag overrides --rules; `upcard rules` shows the defaults)"


def _declare_preset(
    game: Game[Any], is_repeatable: bool = False, default_prefix: str = ""
) -> Any:
    notation = game.rulebook.notation
    examples = [f'"{notation.example}"'] if notation else []
    choices = join_alternatives([*game.rulebook.presets, *examples, "a TOML file"])
    help = f"The table's rules: {choices}" + "; repeatable" * is_repeatable
    defaults = game.default_preset + "".join(
        f"; {preset} for {alias}"
        for alias, (name, preset) in GAME_ALIASES.items()
        if name == game.name
    )
    help += f".  [default: {default_prefix}{defaults}]"
    default: object = [] if is_repeatable else None
    return declare_option(default, "--rules", "NAME|FILE", help, heading=HEADING)


def _declare_settings(game: Game[Any]) -> Keywords:
    options = {}
    for name, setting in game.rulebook.settings.items():
        is_boolean = setting.values == "yes|no"
        flag = f"--{name}/--no-{name}" if is_boolean else f"--{name}"
        metavar = None if is_boolean else setting.values
        option = declare_option(None, flag, metavar, setting.description)
        options[option.name] = option
    return declare_keywords(HEADING, **options)


PRESETS_OPTION: list[str] = declare_per_game(
    partial(_declare_preset, is_repeatable=True)
)
SETTING_OPTIONS = declare_per_game(_declare_settings)


def build_rules(
    game: Game[Any] = GAME,
    preset: Optional[str] = declare_per_game(_declare_preset),
    overrides: Mapping[str, object] = SETTING_OPTIONS,
) -> Any:
    """Return `preset` with `overrides`, each of which must be able to take effect."""
    name = str(click.get_current_context().info_name)
    if name in GAME_ALIASES:  # which has its own default preset
        game = get_game(name)
    rules = game.rules(preset, **overrides)
    game.rulebook.reject_ineffective_settings(rules, overrides)
    return rules


def declare_rules(default_prefix: str = "") -> Any:
    """Declare the rules. In the help, `default_prefix` precedes the default preset."""
    preset = declare_per_game(partial(_declare_preset, default_prefix=default_prefix))
    return declare_group(partial(build_rules, preset=preset), HEADING)


RULE_OPTIONS = declare_rules()


def declare_shared_seats(help: str) -> Any:
    """Declare `--seats` for each game whose rules do not already include it."""
    option = declare_integer(None, "--seats", help)
    return declare_per_game(
        lambda game: None if "seats" in game.rulebook.settings else option
    )


def _declare_side_bets(game: Game[Any]) -> Any:
    if not (names := KINDS.get(game.name)):
        return None
    help = f"Add a side bet, of $1 by default: {', '.join(names)} or a TOML file."
    return declare_option(
        [], "--side-bet", "NAME|FILE[=DOLLARS]", f"{help} Repeatable."
    )


SIDE_BET_OPTIONS = declare_keywords(
    "Side bets", side_bets=declare_per_game(_declare_side_bets)
)
