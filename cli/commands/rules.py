"""`upcard rules`: lists each game's presets and their settings."""

from typing import Any, Optional

from upcard.actors import BUILT_IN_GAMES, GAME_ALIASES, find_plugins
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game, list_game_names, load_plugin
from upcard.cli.options.declaration import declare_argument
from upcard.cli.options.output import JSON_OPTION
from upcard.cli.registration import create_command_group, register_command
from upcard.cli.terminal import print_output, print_status, redirect_user_output
from upcard.cli.views.document import TextTable
from upcard.cli.views.formatting import format_setting
from upcard.cli.views.printing import print_json, print_table
from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parse_choice

EXAMPLE = "upcard rules blackjack"

app = create_command_group("rules", EXAMPLE)


@register_command(app, "rules", EXAMPLE)
def list_rules(
    game: Optional[str] = declare_argument(
        None, "game", "blackjack, bac or an installed game.  [default: all]"
    ),
    json: bool = JSON_OPTION,
) -> None:
    """List the presets that --rules accepts, and their settings."""
    with redirect_user_output():
        games = [_find_game(game)] if game else _load_all_games()
    presets_by_game = {each.name: _get_preset_settings(each) for each in games}
    if json:
        print_json(presets_by_game)
        return
    for game_name, presets in presets_by_game.items():
        rows = [
            (rule, *(format_setting(settings[rule]) for settings in presets.values()))
            for rule in presets["classroom"]
        ]
        print_table(TextTable((game_name, *presets), rows))
        print_output()
    print_output("Each rule is a flag (--decks 8), and a key in a --rules FILE.toml.")
    if game:
        print_output(f"The default preset is {games[0].default_preset}.")


def _find_game(text: str) -> Game[Any]:
    try:
        name = parse_choice(text, *list_game_names(), *GAME_ALIASES)
    except InputError as error:
        raise InputError(f"GAME: {error}") from None
    return get_game(name)


def _load_all_games() -> list[Game[Any]]:
    """Return the usable games, and print the error of each unusable plug-in."""
    games = [get_game(name) for name in BUILT_IN_GAMES]
    for name in find_plugins():
        try:
            games.append(load_plugin(name))
        except InputError as error:
            print_status(str(error))
    return games


def _get_preset_settings(game: Game[Any]) -> dict[str, dict[str, Any]]:
    """Each value is as a flag or a TOML file takes it, and TOML has no null."""
    rulebook, presets = game.rulebook, {}
    for preset in rulebook.presets:
        settings = rulebook.get_settings(rulebook.build_rules(preset))
        presets[preset] = {k: "none" if v is None else v for k, v in settings.items()}
    return presets
