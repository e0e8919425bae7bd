"""The subcommands of installed games. Each is built only when it is invoked."""

from collections.abc import Callable
from typing import Any, Optional

import typer

from upcard.actors.game.definition import Game
from upcard.actors.game.player_specs import Strategy
from upcard.cli.commands import check, replay, sessions, simulate
from upcard.cli.options.declaration import OptionGroup, declare_group, declare_option
from upcard.cli.options.players import ACTOR_OPTIONS, HEADING, ActorOptions, GameSetup
from upcard.cli.options.rules import declare_rule_options
from upcard.cli.registration import register_command
from upcard.protocol.errors import InputError, join_alternatives, quote_value


def _declare_rule_options(game: Game[Any]) -> Any:
    """Raises `InputError` if a rule's flag would replace an option of a command."""

    def list_shared_options(
        simulation: object = simulate.SIMULATION_OPTIONS,
        session: object = sessions.SESSION_OPTIONS,
        shoe_replay: object = replay.REPLAY_OPTIONS,
        player: object = ACTOR_OPTIONS,
    ) -> None:
        """Only its signature is used."""

    reserved = {"help", "preset", "rules", "strategy", "seat"}
    reserved |= {"dealer", "deck", "answers", "rounds", "check-timeout"}  # of `check`
    for parameter in OptionGroup(list_shared_options, "").collect_parameters():
        flags = (flag.lstrip("-") for flag in parameter.default.param_decls)
        reserved |= {parameter.name.replace("_", "-"), *flags}
    if clashes := sorted(reserved & game.rulebook.settings.keys()):
        raise InputError(
            f"cannot load the game {quote_value(game.name)}: its rule {clashes[0]} "
            "has the name of a command's option"
        )
    return declare_rule_options(game)


def _declare_strategy_option(game: Game[Any]) -> Any:
    names, help = list(game.strategies), "A strategy of the game."
    if names:
        help = f"{join_alternatives(names)}.  [default: {names[0]}]"
    return declare_option(None, "--strategy", "NAME", help)


def _create_strategy(
    game: Game[Any], rules: Any, name: Optional[str]
) -> Optional[Strategy]:
    return None if name is None else game.create_strategy(rules, name)


def _declare_setup_options(game: Game[Any]) -> GameSetup:
    """Declare an option group that selects the rules and the player of `game`."""
    strategy_option = _declare_strategy_option(game)
    rule_options = _declare_rule_options(game)

    def build_setup(
        strategy: Optional[str] = strategy_option,
        actors: ActorOptions = ACTOR_OPTIONS,
        rules: Any = rule_options,
    ) -> GameSetup:
        return actors.build_setup(
            game,
            rules,
            {"strategy": strategy},
            lambda: _create_strategy(game, rules, strategy),
        )

    return declare_group(build_setup, HEADING)


def _register_simulate(app: typer.Typer, game: Game[Any]) -> None:
    setup_options = _declare_setup_options(game)

    @register_command(app, game.name, f"upcard simulate {game.name} --hands 100,000")
    def simulate_game(
        options: simulate.SimulationOptions = simulate.SIMULATION_OPTIONS,
        setup: GameSetup = setup_options,
    ) -> None:
        """Simulate many hands, and report the return of a $1 bet."""
        simulate.run_simulation(setup, options)


def _register_sessions(app: typer.Typer, game: Game[Any]) -> None:
    strategy_option = _declare_strategy_option(game)
    rule_options = _declare_rule_options(game)

    @register_command(app, game.name, f"upcard sessions {game.name} --bet 25")
    def run_game_sessions(
        options: sessions.SessionOptions = sessions.SESSION_OPTIONS,
        strategy: Optional[str] = strategy_option,
        rules: Any = rule_options,
    ) -> None:
        """Simulate many sessions, and report how they end."""
        sessions.run_sessions(rules, _create_strategy(game, rules, strategy), options)


def _register_replay(app: typer.Typer, game: Game[Any]) -> None:
    setup_options = _declare_setup_options(game)

    @register_command(app, game.name, f"upcard replay {game.name} --seed 7 --shoe 2")
    def replay_game(
        options: replay.ReplayOptions = replay.REPLAY_OPTIONS,
        setup: GameSetup = setup_options,
    ) -> None:
        """Replay one shoe. Use the rules and player of the original run."""
        replay.replay_shoe(setup, options)


#: For each of `PLUGIN_COMMANDS`, the function that adds a game's subcommand to it.
REGISTRARS: dict[str, Callable[[typer.Typer, Game[Any]], None]] = {
    "simulate": _register_simulate,
    "sessions": _register_sessions,
    "replay": _register_replay,
    "check": check.register_check_command,
}
