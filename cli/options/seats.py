"""The `--seat` option, which puts a different player in each seat."""

import os
import re
import shutil
from collections.abc import Callable
from typing import Any, List, Optional

from upcard.actors.bot import Bot
from upcard.actors.game.definition import Game
from upcard.actors.strategy.chart_loader import split_chart_paths
from upcard.actors.user_code.loader import load_class
from upcard.cli.options.declaration import declare_group, declare_option
from upcard.cli.terminal import redirect_user_output
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.rules import Rules

HUMAN, PLAYER_PREFIX, BOT_PREFIX = "human", "player:", "bot:"


def _get_seat_values(
    seat: List[str] = declare_option(
        [],
        "--seat",
        "WHO",
        "Repeat for each seat: a strategy, a chart file, player:module:Class, "
        "bot:COMMAND or, in play, human.",
    )
) -> list[str]:
    return list(seat)


SEAT_OPTION = declare_group(_get_seat_values, "Player")


def load_seat(
    value: str,
    game: Game[Any],
    rules: Rules,
    bot_timeout: float,
    create_human: Optional[Callable[[], Any]] = None,
) -> Any:
    """Return the player that one `--seat` value names."""
    try:
        if value.lower() == HUMAN:
            if create_human is None:
                raise InputError("human is only for upcard play")
            return create_human()
        if value.startswith(BOT_PREFIX):
            bot = Bot(value.removeprefix(BOT_PREFIX), bot_timeout)
            bot.parse_arguments()
            return bot
        if value.startswith(PLAYER_PREFIX):
            reference = value.removeprefix(PLAYER_PREFIX)
            with redirect_user_output():
                return load_class(reference, game.player_class, "seat")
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


def select_seat_values(values: list[str], prefix: str) -> list[str]:
    """Return the rest of each of `values` that starts with `prefix`."""
    return [value.removeprefix(prefix) for value in values if value.startswith(prefix)]
