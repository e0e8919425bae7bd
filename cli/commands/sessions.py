"""`upcard sessions`: simulates many sessions, each with its own bankroll."""

from dataclasses import replace
from functools import partial

from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS, AUDIT_OPTIONS
from upcard.cli.options.declaration import (
    Keywords,
    declare_help,
    declare_keywords,
    declare_money,
    declare_option,
    declare_target,
    is_option_given,
)
from upcard.cli.options.execution import EXECUTION_OPTIONS
from upcard.cli.options.output import OUTPUT_OPTIONS, OutputOptions
from upcard.cli.options.players import SINGLE_PLAYER_OPTIONS
from upcard.cli.options.risk import HANDS_PER_HOUR_OPTION
from upcard.cli.options.rules import SIDE_BET_OPTIONS
from upcard.cli.options.shuffling import SHUFFLE_OPTIONS
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.results import run_with_progress, write_result
from upcard.protocol.parsing import parse_integer

app = create_command_group("sessions", "upcard sessions bac")


def _parse_session_count(text: str) -> int:
    from upcard.actors.floor.bankroll_sessions import MAX_SESSIONS

    return parse_integer(text, 1, MAX_SESSIONS)


def _parse_round_count(text: str) -> int:
    from upcard.actors.floor.engines.session_job import MAX_ROUNDS

    return parse_integer(text, 1, MAX_ROUNDS)


SESSION_OPTIONS = declare_keywords(
    "Sessions",
    count=declare_option(
        "10,000", "--sessions", "N", "Number of sessions.", _parse_session_count
    ),
    bankroll=declare_money("1000", "--bankroll", "Initial bankroll of each session."),
    bet=declare_money(
        None,
        "--bet --min-bet",
        declare_help(
            "Minimum bet, and the unit of a progression.  [default: 100]",
            blackjack="Minimum bet, and the unit of a progression or ramp.  "
            "[default: 100, or a ramp's smallest bet]",
        ),
    ),
    stakes=declare_option(
        "flat",
        "--stakes",
        "flat|martingale|paroli",
        "Martingale doubles after a loss; Paroli after a win, at most twice.",
    ),
    max_bet=declare_money(None, "--max-bet", "Table limit.  [default: none]"),
    stop_at=declare_target(
        declare_help(
            "Target bankroll.  [default: double; none with --hours]",
            blackjack="Target bankroll.  "
            "[default: double; none with --hours or --count]",
        )
    ),
    rounds=declare_option(
        None,
        "--hands",
        "N",
        "Maximum rounds per session, up to 1M.  [default: 50]",
        _parse_round_count,
    ),
    hours=declare_option(
        None, "--hours", "N", "Maximum hours per session, instead of --hands."
    ),
    hands_per_hour=HANDS_PER_HOUR_OPTION,
)


@register_game_command(
    app,
    blackjack="--rules casino --bet 25 --hands 400",
    bac="--stakes martingale --bet 10 --max-bet 500",
    plugin="--bet 25",
)
def run_sessions(
    keywords: Keywords = SESSION_OPTIONS | SIDE_BET_OPTIONS | SHUFFLE_OPTIONS,
    output: OutputOptions = OUTPUT_OPTIONS,
    execution: Keywords = ACTOR_CLASS_OPTIONS | AUDIT_OPTIONS | EXECUTION_OPTIONS,
    player: Keywords = SINGLE_PLAYER_OPTIONS,
) -> None:
    """Simulate many {game} sessions, and report how they end."""
    from upcard.actors.floor import Sessions, sessions
    from upcard.cli.views.sessions import render_sessions

    def compute_progress(result: Sessions) -> tuple[float, str]:
        return (
            result.count / keywords["count"],
            f"{result.endings['broke']:.1%} broke so far",
        )

    def show_result(result: Sessions) -> None:
        repeat_options = {"--seed": keywords["seed"], "--sessions": result.count}
        if is_option_given("hands_per_hour"):  # even if it equals the default
            result = replace(result, is_in_hours=True)
        document = render_sessions(result)
        write_result(output, result, document, result.as_dict(), repeat_options)

    run_job = partial(sessions, **player, **keywords, **execution)
    run_with_progress(run_job, compute_progress, show_result)
