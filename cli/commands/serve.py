"""`upcard serve`: runs shared tables for people and programs on other terminals."""

import logging
from contextlib import ExitStack, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from upcard.actors.game.definition import Game
from upcard.cli import terminal
from upcard.cli.options.declaration import (
    GAME,
    Keywords,
    declare_integer,
    declare_keywords,
    declare_money,
    declare_option,
    is_option_given,
)
from upcard.cli.options.output import JSON_OPTION, RECORDING_OPTIONS
from upcard.cli.options.players import SEAT_OPTION, load_seat
from upcard.cli.options.rules import (
    RULE_OPTIONS,
    SIDE_BET_OPTIONS,
    declare_shared_seats,
)
from upcard.cli.options.shuffling import CARDS_OPTION
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.signals import install_signal_handler
from upcard.protocol.parsing import validate_timeout
from upcard.protocol.rules import Rules
from upcard.protocol.terms import MAX_SEED

if TYPE_CHECKING:
    from upcard.actors.network import ServerResult
    from upcard.actors.network.server import Server

REFRESH_SECONDS = 0.5

app = create_command_group("serve", "upcard serve blackjack --rules casino")

SERVER_OPTIONS = declare_keywords(
    "Server",
    host=declare_option(
        "127.0.0.1", "--host", "ADDRESS", "Address to listen on; 0.0.0.0 is every one."
    ),
    port=declare_integer("2121", "--port", "0 picks a free port.", 0, 2**16 - 1),
    seats=declare_shared_seats("Seats at each table.  [default: all]"),
    tables=declare_option(
        "200", "--tables", "N", "The most tables. They open as needed."
    ),
    min_players=declare_option(
        "1", "--min-players", "N", "Wait for this many to join."
    ),
    turn_timeout=declare_option(
        30.0, "--turn-timeout", "SECONDS", "For each question, to house players too."
    ),
) | declare_keywords(
    "Game",
    hands=declare_option(
        None, "--hands", "N", "Rounds at each table.  [default: until Ctrl-C]"
    ),
    bankroll=declare_money("1000", "--bankroll", "Each player's initial bankroll."),
    min_bet=declare_money("1", "--min-bet", "Table minimum."),
    max_bet=declare_money(None, "--max-bet", "Table limit.  [default: 100 minimums]"),
    seed=declare_integer(
        None,
        "--seed",
        "Predicts every card.  [default: random, and secret]",
        0,
        MAX_SEED,
    ),
    cards=CARDS_OPTION,
)


@register_game_command(
    app,
    blackjack="--rules casino --host 0.0.0.0",
    bac="--rules punto-banco --min-players 20 --hands 1000",
    plugin="--hands 100",
)
def serve_tables(
    game: Game[Any] = GAME,
    keywords: Keywords = SERVER_OPTIONS | SIDE_BET_OPTIONS | RECORDING_OPTIONS,
    json: bool = JSON_OPTION,
    seat_values: list[str] = SEAT_OPTION,
    rules: Rules = RULE_OPTIONS,
) -> None:
    """Serve {game} tables, and print the invitation that upcard join takes.

    Each --seat puts a house player at every table. Ctrl-C pays the open bets, and
    prints the standings.
    """
    import trio

    from upcard.cli.views.printing import print_document, print_json
    from upcard.cli.views.standings import render_server_result

    if is_option_given("seats"):
        keywords.setdefault("seats", rules.seats)
    timeout = validate_timeout("turn_timeout", keywords["turn_timeout"])
    players = [load_seat(each, game, rules, timeout) for each in seat_values]
    _raise_open_file_limit()
    # trio logs a traceback for each retry of `accept`, ten times a second.
    logging.getLogger("trio.serve_listeners").addFilter(lambda _: _warn_of_file_limit())
    with terminal.redirect_user_output():
        result = trio.run(_run_server, rules, keywords | {"house_players": players})
    if json:
        print_json(result.as_dict())
    else:
        print_document(render_server_result(result))
    if not result.complete:
        raise KeyboardInterrupt


def _raise_open_file_limit() -> None:
    """Each client is a file, and the usual soft limit is 256 or 1,024."""
    with suppress(ImportError, ValueError):
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        limit = 10_000 if hard_limit < 0 else min(10_000, hard_limit)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft_limit, limit), hard_limit))


@cache
def _warn_of_file_limit() -> bool:
    """Print the warning once. Returns False, which discards a log record."""
    terminal.print_status(
        "Warning: out of file descriptors or memory, so new connections wait until "
        "others close. Raise the hard limit of ulimit -n."
    )
    return False


async def _run_server(rules: Rules, keywords: Keywords) -> "ServerResult":
    import trio

    from upcard.actors.network import serve_async
    from upcard.actors.runtime.tasks import open_nursery

    token = trio.lowlevel.current_trio_token()

    def announce_server(server: "Server") -> None:
        stack.enter_context(
            install_signal_handler(
                ["SIGINT", "SIGTERM", "SIGHUP"],
                lambda _: token.run_sync_soon(server.stop),
            )
        )
        terminal.print_status(f"To play: upcard join {server.invitation}")
        if terminal.get_console(stderr=True).is_terminal:
            nursery.start_soon(_show_standings, server)

    with ExitStack() as stack:
        async with open_nursery() as nursery:
            result = await serve_async(rules, on_start=announce_server, **keywords)
            nursery.cancel_scope.cancel()
    return result


async def _show_standings(server: "Server") -> None:
    import trio
    from rich.live import Live

    from upcard.cli.views.standings import render_live_standings

    console = terminal.get_console(stderr=True)
    with Live(console=console, auto_refresh=False, transient=True) as live:
        while True:
            live.update(render_live_standings(server, console.height - 6), refresh=True)
            await trio.sleep(REFRESH_SECONDS)
