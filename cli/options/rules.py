"""Options that select a game's rules: `--rules`, and one flag for each setting."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, List, Optional, TypeVar

import click
import typer

from upcard.actors import GAME_ALIASES, bac, blackjack
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game
from upcard.cli.options.declaration import (
    declare_group,
    declare_option,
    is_option_given,
)
from upcard.protocol.errors import join_alternatives
from upcard.protocol.rules import Rules

R = TypeVar("R", bound=Rules)
T = TypeVar("T")

HEADING = "Rules (each flag overrides --rules; `upcard rules` shows the defaults)"


@dataclass(frozen=True)
class RuleChoices:
    """The values of a repeatable `--rules`, and the settings that flags override.

    Without `--rules`, the only preset is None.
    """

    presets: list[Optional[str]]
    overrides: dict[str, object]


def build_rules(
    game: Game[R], preset: Optional[str], overrides: Mapping[str, object]
) -> R:
    """Return `preset` with `overrides`, each of which must be able to take effect."""
    rules = game.rules(preset, **overrides)
    game.rulebook.reject_ineffective_settings(rules, overrides)
    return rules


def declare_rule_options(game: Game[R]) -> R:
    """Declare an option group that builds the rules of `game`."""

    def build_named_rules(preset: str, overrides: dict[str, object]) -> R:
        name = str(click.get_current_context().info_name)
        named_game: Game[R] = get_game(name) if name in GAME_ALIASES else game
        source = preset if is_option_given("preset") else None
        return build_rules(named_game, source, overrides)

    help = f"{_list_sources(game)}.  [default: {_list_defaults(game)}]"
    option = typer.Option(
        game.default_preset,
        "--rules",
        metavar="NAME|FILE",
        help=help,
        show_default=False,
    )
    preset_parameter = _create_parameter("preset", str, option)
    return _declare_settings(game, preset_parameter, build_named_rules)


def declare_rule_choices(game: Game[R]) -> RuleChoices:
    """Declare the rule options of `game`, with a repeatable `--rules`."""

    def collect_choices(
        presets: list[str], overrides: dict[str, object]
    ) -> RuleChoices:
        return RuleChoices([*presets] if presets else [None], overrides)

    help = f"{_list_sources(game)}; repeatable.  [default: {_list_defaults(game)}]"
    option = declare_option([], "--rules", "NAME|FILE", help)
    preset_parameter = _create_parameter("preset", List[str], option)
    return _declare_settings(game, preset_parameter, collect_choices)


def _list_sources(game: Game[R]) -> str:
    notation = game.rulebook.notation
    examples = [f'"{notation.example}"'] if notation else []
    return join_alternatives([*game.rulebook.presets, *examples, "a TOML file"])


def _list_defaults(game: Game[R]) -> str:
    return game.default_preset + "".join(
        f"; {preset} for {alias}"
        for alias, (name, preset) in GAME_ALIASES.items()
        if name == game.name
    )


def _declare_settings(
    game: Game[R],
    preset_parameter: inspect.Parameter,
    convert: Callable[[Any, dict[str, object]], T],
) -> T:
    """Declare a group that passes `--rules` and the given settings to `convert`."""

    def convert_values(preset: object, **settings: object) -> T:
        overrides = {
            name: value for name, value in settings.items() if value is not None
        }
        return convert(preset, overrides)

    parameters = [preset_parameter]
    for name, setting in game.rulebook.settings.items():
        parameters.append(_declare_setting(name, setting.values, setting.description))
    # The options depend on the rulebook, so the signature is built at run time.
    setattr(convert_values, "__signature__", inspect.Signature(parameters))
    return declare_group(convert_values, HEADING)


def _declare_setting(name: str, metavar: str, help: str) -> inspect.Parameter:
    """Return the parameter for a setting, which is None unless its flag is given."""
    if metavar == "yes|no":
        flags = f"--{name}/--no-{name}"
        option = typer.Option(None, flags, help=help, show_default=False)
        return _create_parameter(name, Optional[bool], option)
    option = declare_option(None, f"--{name}", metavar, help)
    return _create_parameter(name, Optional[str], option)


def _create_parameter(name: str, annotation: object, option: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name.replace("-", "_"),
        inspect.Parameter.KEYWORD_ONLY,
        default=option,
        annotation=annotation,
    )


BLACKJACK_RULE_OPTIONS = declare_rule_options(blackjack.GAME)
BLACKJACK_RULE_CHOICES = declare_rule_choices(blackjack.GAME)
BAC_RULE_OPTIONS = declare_rule_options(bac.GAME)
