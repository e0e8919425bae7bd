"""`upcard join`: takes a seat at a server's table, as a person or as a program."""

import getpass
from contextlib import suppress
from typing import Any, Optional

from upcard.actors.bot import Bot
from upcard.actors.player import BasePlayer
from upcard.cli import terminal
from upcard.cli.options.actor_classes import load_actor_class
from upcard.cli.options.declaration import (
    declare_argument,
    declare_option,
    is_option_given,
    reject_options,
)
from upcard.cli.options.output import JSON_OPTION
from upcard.cli.options.play import PACE_OPTION, PLAIN_OPTION
from upcard.cli.options.players import BOT_TIMEOUT_OPTION
from upcard.cli.options.training import COACH_OPTION
from upcard.cli.registration import create_command_group, register_command
from upcard.protocol.errors import InputError

EXAMPLE = "upcard join upcard://127.0.0.1:2121/CODE --name Ann"

app = create_command_group("join", EXAMPLE)


@register_command(app, "join", EXAMPLE)
def join_table(
    invitation: str = declare_argument(..., "invitation", "As upcard serve prints it."),
    name: Optional[str] = declare_option(
        None, "--name", "NAME", "Shown to the others.  [default: your user name]"
    ),
    player: Optional[str] = declare_option(
        None, "--player", "FILE.py:Class", "Let a Python Player class play."
    ),
    bot: Optional[str] = declare_option(
        None, "--bot", "COMMAND", "Let a program that exchanges JSON lines play."
    ),
    bot_timeout: float = BOT_TIMEOUT_OPTION,
    strategy: Optional[str] = declare_option(
        None, "--strategy", "NAME|FILE", "Let a built-in strategy or a chart play."
    ),
    plain: bool = PLAIN_OPTION,
    pace: Optional[float] = PACE_OPTION,
    coach: bool = COACH_OPTION,
    json: bool = JSON_OPTION,
) -> None:
    """Join a table of upcard serve.

    You play yourself, unless you give a class, a bot or a strategy, which then runs on
    your machine.
    """
    from upcard.actors.network import join
    from upcard.actors.network.client import report_invalid_messages
    from upcard.cli.views.printing import print_document, print_json
    from upcard.cli.views.standings import render_client_result

    sources = list(filter(is_option_given, ["player", "bot", "strategy"]))
    name = _get_user_name() if name is None else name
    if not sources:
        from upcard.cli.human.shared import play_shared_game

        if json:
            raise InputError("requires `player`, `bot` or `strategy`", "json")
        return play_shared_game(invitation, name, plain, coach, pace)
    reject_options(sources[0], "plain", "pace", "coach")
    if len(sources) > 1:
        raise InputError(f"cannot be used with `{sources[1]}`", sources[0])
    program: Any = strategy
    if player is not None:
        program = load_actor_class(player, BasePlayer, "player")
    elif bot is not None:
        program = Bot(bot, bot_timeout)
    with terminal.redirect_user_output():
        result = join(invitation, program, name=name)
    if json:
        print_json(result.as_dict())
    else:
        with report_invalid_messages():
            print_document(render_client_result(result))


def _get_user_name() -> str:
    with suppress(KeyError, ImportError):
        return getpass.getuser()
    return "Guest"
