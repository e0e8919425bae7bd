"""Options that select the player in each seat, and its bets."""

import os
import re
import shutil
from functools import partial
from typing import Any, Optional

from upcard.actors.bot import Bot
from upcard.actors.game.definition import Game
from upcard.actors.strategy.chart_loader import split_chart_paths
from upcard.cli.options.actor_classes import load_actor_class
from upcard.cli.options.declaration import (
    GAME,
    Keywords,
    declare_group,
    declare_help,
    declare_keywords,
    declare_money,
    declare_option,
    declare_per_game,
    get_option_values,
    is_option_given,
)
from upcard.cli.options.games import (
    PLAYER_HEADING,
    STRATEGY_OPTIONS,
    create_strategy,
    get_game_options,
)
from upcard.cli.options.rules import RULE_OPTIONS
from upcard.protocol.errors import InputError, join_alternatives, quote_value
from upcard.protocol.rules import Rules

HUMAN, PLAYER_PREFIX, BOT_PREFIX = "human", "player:", "bot:"


def declare_seats(*other_choices: str) -> Any:
    """Declare `--seat`. Its help lists `other_choices`, and then the game's own."""

    def format_help(game: Game[Any]) -> str:
        strategies = get_game_options(game).strategy_names
        programs = f"{PLAYER_PREFIX}FILE.py:Class", f"{BOT_PREFIX}COMMAND"
        choices = join_alternatives([*other_choices, *strategies, *programs])
        return f"Repeat for each seat: {choices}."

    help = declare_per_game(format_help)
    return declare_option([], "--seat", "WHO", help, heading=PLAYER_HEADING)


SEAT_OPTION = declare_seats()

BET_OPTIONS = declare_keywords(
    PLAYER_HEADING,
    bet=declare_money(
        None,
        "--bet --min-bet",
        declare_help(
            "Bet per round, and the table minimum.  [default: 1]",
            blackjack="Bet per round, the table minimum, and a counter's unit.  "
            "[default: 1, or a ramp's smallest bet]",
        ),
    ),
    max_bet=declare_money(
        None, "--max-bet", "Table limit. Without it, a bot bets flat."
    ),
)


def load_seat(
    value: str,
    game: Game[Any],
    rules: Rules,
    bot_timeout: float,
) -> Any:
    """Return the player that one `--seat` value names."""
    try:
        if value.lower() == HUMAN:
            raise InputError("human is only for upcard play")
        if value.startswith(BOT_PREFIX):
            bot = Bot(value.removeprefix(BOT_PREFIX), bot_timeout)
            bot.parse_arguments()
            return bot
        if value.startswith(PLAYER_PREFIX):
            reference = value.removeprefix(PLAYER_PREFIX)
            return load_actor_class(reference, game.player_class, "seat")
        is_file = all(map(os.path.exists, split_chart_paths(value)))
        if re.fullmatch(r".{2,}:\w+", value) and not is_file:
            raise InputError(f"write a Player class as {PLAYER_PREFIX}{value}")
        program, _, arguments = value.partition(" ")
        if arguments and shutil.which(program) and not is_file:
            raise InputError(
                f"{quote_value(value)} is not a chart file; "
                f"start a bot's command with {BOT_PREFIX}"
            )
        return game.create_strategy(rules, value)
    except InputError as error:
        parameter = "timeout" if error.parameter == "timeout" else "seat"
        raise InputError(error.problem, parameter) from None


def list_seat_values(prefix: str) -> list[str]:
    """Return the rest of each `--seat` value that starts with `prefix`."""
    values = get_option_values("seat")
    return [value.removeprefix(prefix) for value in values if value.startswith(prefix)]


def _validate_bot_timeout(
    bot_timeout: float = declare_option(
        float(Bot.timeout), "--bot-timeout", "SECONDS", "Timeout for a bot's response."
    )
) -> float:
    has_bot = is_option_given("bot") or list_seat_values(BOT_PREFIX)
    if is_option_given("bot_timeout") and not has_bot:
        raise InputError("requires `bot`", "bot_timeout")
    return bot_timeout


BOT_TIMEOUT_OPTION = declare_group(_validate_bot_timeout, PLAYER_HEADING)


def _load_players(
    game: Game[Any] = GAME,
    strategy_keywords: Keywords = STRATEGY_OPTIONS,
    player: Optional[str] = declare_option(
        None, "--player", "FILE.py:Class", "Use your own Player class."
    ),
    bot: Optional[str] = declare_option(
        None, "--bot", "COMMAND", "Use a program that exchanges JSON lines."
    ),
    bot_timeout: float = BOT_TIMEOUT_OPTION,
    seat_values: list[str] = SEAT_OPTION,
    rules: Rules = RULE_OPTIONS,
) -> Keywords:
    """Return the keyword arguments `rules`, `player` and, with `--seat`, `seats`."""
    sources = list(filter(is_option_given, ["seat", "player", "bot"]))
    if sources and (conflicts := [*sources[1:], *strategy_keywords]):
        raise InputError(f"cannot be used with `{conflicts[0]}`", sources[0])
    keywords: Keywords = {"rules": rules, "player": None}
    if seat_values:
        keywords["seats"] = [
            load_seat(v, game, rules, bot_timeout) for v in seat_values
        ]
    elif player is not None:
        keywords["player"] = load_actor_class(player, game.player_class, "player")
    elif bot is not None:
        keywords["player"] = Bot(bot, bot_timeout)
    else:
        keywords["player"] = create_strategy(game, rules, **strategy_keywords)
    return keywords


PLAYER_OPTIONS = declare_group(_load_players, PLAYER_HEADING)

#: The same without `--seat`.
SINGLE_PLAYER_OPTIONS = declare_group(
    partial(_load_players, seat_values=[]), PLAYER_HEADING
)
