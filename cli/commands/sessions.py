"""`upcard sessions`: simulates many sessions, each with its own bankroll."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Optional

from upcard.actors import bac, blackjack
from upcard.actors.game.player_specs import Strategy
from upcard.cli.options.actor_classes import (
    ACTOR_CLASS_OPTIONS,
    AUDIT_OPTION,
    ActorClassOptions,
)
from upcard.cli.options.counting import COUNTING_OPTIONS, CountingOptions
from upcard.cli.options.declaration import (
    declare_group,
    declare_option,
    is_option_given,
)
from upcard.cli.options.execution import EXECUTION_OPTIONS
from upcard.cli.options.hourly import HANDS_PER_HOUR_OPTION
from upcard.cli.options.output import OUTPUT_OPTIONS, OutputOptions
from upcard.cli.options.players import (
    BET_ON_OPTION,
    COUNT_OPTION,
    RAMP_OPTION,
    STRATEGY_OPTION,
)
from upcard.cli.options.rules import BAC_RULE_OPTIONS, BLACKJACK_RULE_OPTIONS
from upcard.cli.options.shuffling import SHUFFLE_OPTIONS, ShuffleOptions
from upcard.cli.options.values import parse_integer_option, parse_money_option
from upcard.cli.progress import run_with_progress
from upcard.cli.registration import create_command_group, register_command
from upcard.cli.results import write_result
from upcard.protocol.money import MAX_MONEY
from upcard.protocol.rules import Rules

if TYPE_CHECKING:
    from upcard.actors.floor import Crew

app = create_command_group("sessions", "upcard sessions bac")


@dataclass(frozen=True)
class SessionOptions:
    """The options that both games share. Amounts are in cents."""

    session_count: int
    bankroll: int
    bet: Optional[int]
    progression: str
    max_bet: int
    stop_at: Optional[int]
    max_rounds: Optional[int]
    hours: Optional[str]
    hands_per_hour: int
    classes: ActorClassOptions
    audit: bool
    shuffle: ShuffleOptions
    output: OutputOptions
    crew: "Crew"


def _parse_session_options(
    sessions: str = declare_option("10,000", "--sessions", "N", "Number of sessions."),
    bankroll: str = declare_option(
        "1000", "--bankroll", "DOLLARS", "Initial bankroll of each session."
    ),
    bet: Optional[str] = declare_option(
        None,
        "--bet",
        "DOLLARS",
        "Minimum bet, and the unit of a progression or ramp.  "
        "[default: 100, or a ramp's smallest bet]",
    ),
    stakes: str = declare_option(
        "flat",
        "--stakes",
        "flat|martingale|paroli",
        "Martingale doubles after a loss; Paroli after a win, at most twice.",
    ),
    max_bet: Optional[str] = declare_option(
        None, "--max-bet", "DOLLARS", "Table limit.  [default: none]"
    ),
    stop_at: Optional[str] = declare_option(
        None,
        "--stop-at",
        "DOLLARS",
        "Target bankroll.  [default: double; none for a counter]",
    ),
    hands: Optional[str] = declare_option(
        None, "--hands", "N", "Maximum rounds per session, up to 1M.  [default: 50]"
    ),
    hours: Optional[str] = declare_option(
        None, "--hours", "N", "Maximum hours per session, instead of --hands."
    ),
    hands_per_hour: int = HANDS_PER_HOUR_OPTION,
    classes: ActorClassOptions = ACTOR_CLASS_OPTIONS,
    audit: bool = AUDIT_OPTION,
    shuffle: ShuffleOptions = SHUFFLE_OPTIONS,
    output: OutputOptions = OUTPUT_OPTIONS,
    crew: "Crew" = EXECUTION_OPTIONS,
) -> SessionOptions:
    from upcard.actors.floor.bankroll_sessions import MAX_SESSIONS
    from upcard.actors.floor.engines.session_job import MAX_ROUNDS

    max_rounds = None
    if hands is not None:
        max_rounds = parse_integer_option("hands", hands, maximum=MAX_ROUNDS)
    return SessionOptions(
        session_count=parse_integer_option("sessions", sessions, maximum=MAX_SESSIONS),
        bankroll=parse_money_option("bankroll", bankroll),
        bet=None if bet is None else parse_money_option("bet", bet),
        progression=stakes,
        max_bet=(
            MAX_MONEY if max_bet is None else parse_money_option("max_bet", max_bet)
        ),
        stop_at=None if stop_at is None else parse_money_option("stop_at", stop_at),
        max_rounds=max_rounds,
        hours=hours,
        hands_per_hour=hands_per_hour,
        classes=classes,
        audit=audit,
        shuffle=shuffle,
        output=output,
        crew=crew,
    )


SESSION_OPTIONS = declare_group(_parse_session_options, "Sessions")


@register_command(
    app, "blackjack", "upcard sessions blackjack --rules casino --bet 25 --hands 400"
)
def run_blackjack_sessions(
    options: SessionOptions = SESSION_OPTIONS,
    charts: list[str] = STRATEGY_OPTION,
    count: Optional[str] = COUNT_OPTION,
    ramp: Optional[str] = RAMP_OPTION,
    counting: CountingOptions = COUNTING_OPTIONS,
    rules: Any = BLACKJACK_RULE_OPTIONS,
) -> None:
    """Simulate many blackjack sessions, and report how they end."""
    keywords = counting.as_keywords()
    strategy = blackjack.strategy(rules, charts or "basic", count, ramp, **keywords)
    run_sessions(rules, strategy, options)


@register_command(
    app, "bac", "upcard sessions bac --stakes martingale --bet 10 --max-bet 500"
)
def run_bac_sessions(
    options: SessionOptions = SESSION_OPTIONS,
    side: Optional[str] = BET_ON_OPTION,
    rules: Any = BAC_RULE_OPTIONS,
) -> None:
    """Simulate many Bac sessions, and report how they end."""
    run_sessions(rules, None if side is None else bac.strategy(rules, side), options)


def run_sessions(
    rules: Rules, strategy: Optional[Strategy], options: SessionOptions
) -> None:
    from upcard.actors.floor import Sessions, sessions
    from upcard.cli.views.sessions import render_sessions

    def describe_progress(result: Sessions) -> tuple[float, str]:
        return (
            result.count / options.session_count,
            f"{result.endings['broke']:.1%} broke so far",
        )

    def show_result(result: Sessions) -> None:
        repeat_options = {"--seed": options.shuffle.seed, "--sessions": result.count}
        if is_option_given("hands_per_hour"):  # even if it equals the default
            result = replace(result, is_in_hours=True)
        document = render_sessions(result)
        write_result(options.output, result, document, result.as_dict(), repeat_options)

    run_job = partial(
        sessions,
        rules,
        strategy,
        count=options.session_count,
        bankroll=options.bankroll,
        bet=options.bet,
        stakes=options.progression,
        max_bet=options.max_bet,
        stop_at=options.stop_at,
        rounds=options.max_rounds,
        hours=options.hours,
        hands_per_hour=options.hands_per_hour,
        seed=options.shuffle.seed,
        rng=options.shuffle.rng,
        dealer=options.classes.dealer,
        deck=options.classes.deck,
        audit=options.audit,
        crew=options.crew,
    )
    run_with_progress(run_job, describe_progress, show_result)
