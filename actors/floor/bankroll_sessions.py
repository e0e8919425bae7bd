"""Plays many bankrolls, each until ruin, a target or a round limit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Optional, Union

from upcard.actors.floor.crew import Crew
from upcard.actors.floor.engines.session_job import MAX_ROUNDS, estimate_session_rounds
from upcard.actors.floor.sessions_result import Sessions
from upcard.actors.floor.workers.run_loop import run_job
from upcard.actors.floor.workers.scheduler import Scheduler
from upcard.actors.game.player_specs import Strategy
from upcard.actors.game.progression import PROGRESSIONS
from upcard.actors.results.advantage import DEFAULT_HANDS_PER_HOUR, MAX_HANDS_PER_HOUR
from upcard.actors.runtime.config import create_run_config, resolve_bet
from upcard.actors.runtime.tasks import make_blocking
from upcard.actors.strategy.side_bets import AnySideBet, add_side_bets
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.money import DOLLAR, MAX_MONEY
from upcard.protocol.parsing import parameter_context, parse_choice, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Rng, resolve_seed, validate_amount

MAX_SESSIONS = 10**9
DEFAULT_BET = 100 * DOLLAR
DEFAULT_ROUNDS = 50


async def sessions_async(
    rules: Rules,
    player: Union[None, str, Strategy] = None,
    *,
    count: int = 10_000,
    bankroll: int = 1000 * DOLLAR,
    bet: Optional[int] = None,
    stakes: str = "flat",
    max_bet: int = MAX_MONEY,
    stop_at: Optional[int] = None,
    rounds: Optional[int] = None,
    hours: Union[None, float, str] = None,
    hands_per_hour: int = DEFAULT_HANDS_PER_HOUR,
    seed: Optional[int] = None,
    rng: Rng = "splitmix",
    side_bets: Sequence[AnySideBet] = (),
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    audit: bool = True,
    crew: Crew = Crew(),
    on_progress: Optional[Callable[[Sessions], None]] = None,
) -> Sessions:
    """Play `count` sessions, each until its `bankroll` cannot cover `bet`, reaches
    `stop_at` or has lasted `rounds` (50 by default). Amounts are in cents.

    `stop_at` defaults to double the bankroll, or to none for a counter. `hours`, at
    `hands_per_hour` rounds each, replaces `rounds`. `stakes` is `flat`, `martingale` or
    `paroli`; a counter bets its ramp instead, with `bet` as the unit. The bet on each
    hand is capped by `max_bet` and the bankroll. `bet` defaults to $100, or to the
    smallest bet of a ramp in dollars.
    """
    seed, bet = resolve_seed(seed), resolve_bet(player, bet, DEFAULT_BET)
    with parameter_context("count"):
        count = parse_integer(count, 1, MAX_SESSIONS)
    with parameter_context("hands_per_hour"):
        hands_per_hour = parse_integer(hands_per_hour, 1, MAX_HANDS_PER_HOUR)
    rounds = _resolve_rounds(rounds, hours, hands_per_hour)
    with parameter_context("stakes"):
        stakes = parse_choice(stakes, *PROGRESSIONS)
    config = create_run_config(
        rules, player, seed, bet, rng=rng, dealer=dealer, deck=deck, audit=audit
    )
    config = add_side_bets(config, side_bets)
    strategy = config.player
    if not strategy.is_strategy:
        raise InputError("must be a built-in strategy", "player")
    if strategy.counting and stakes != "flat":
        raise InputError("must be flat for a counter, which bets its ramp", "stakes")
    validate_amount("bankroll", bankroll, DOLLAR, MAX_MONEY)
    if stop_at is None and not strategy.counting:
        stop_at = 2 * bankroll
    terms = config.terms.replace(
        min_bet=bet, max_bet=max_bet, bankroll=bankroll, stop_at=stop_at, rounds=rounds
    )
    terms.validate()
    if strategy.counting:
        # Each seat keeps its own minimum, which lets the counter watch for nothing.
        terms = terms.replace_seats(
            [
                seat.replace(min_bet=own.min_bet, max_bet=min(own.max_bet, max_bet))
                for seat, own in zip(terms.seats, config.terms.seats)
            ]
        )
    players = [replace(each, progression="flat") for each in config.players]
    players[terms.scored_seats[0]] = strategy = replace(strategy, progression=stakes)
    config = replace(config, terms=terms, players=tuple(players))
    features = config.list_actor_only_features()
    expected_hands = count * estimate_session_rounds(terms, strategy)
    engine = crew.select_engine(expected_hands, features)
    job = crew.create_session_job(config, engine)
    return await run_job(
        crew.open_workers(job, expected_hands, [config]),
        Scheduler(count, 1, job.max_range_size),
        Sessions(
            terms,
            strategy,
            config.rules,
            engine,
            hands_per_hour,
            is_in_hours=hours is not None or hands_per_hour != DEFAULT_HANDS_PER_HOUR,
        ),
        on_progress=on_progress,
    )


def _resolve_rounds(
    rounds: Optional[int], hours: Union[None, float, str], hands_per_hour: int
) -> int:
    """Return the round limit from `rounds` or `hours`. Raises `InputError`."""
    if hours is None:
        with parameter_context("rounds"):
            rounds = DEFAULT_ROUNDS if rounds is None else rounds
            return parse_integer(rounds, 1, MAX_ROUNDS)
    if rounds is not None:
        raise InputError("cannot be used with `rounds`", "hours")
    try:
        rounds = round(float(str(hours)) * hands_per_hour)
    except (ValueError, OverflowError):
        raise InputError(
            f"must be a number, not {quote_value(hours)}", "hours"
        ) from None
    if not 1 <= rounds <= MAX_ROUNDS:
        problem = f"times `hands_per_hour` must be from 1 to {MAX_ROUNDS:,} rounds"
        raise InputError(problem, "hours")
    return rounds


sessions = make_blocking(sessions_async)
