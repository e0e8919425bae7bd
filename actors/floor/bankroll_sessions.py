"""Plays many bankrolls, each until ruin, a target or a round limit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Literal, Optional, Union

from upcard.actors.floor.crew import Crew
from upcard.actors.floor.engines.session_job import MAX_ROUNDS, estimate_session_rounds
from upcard.actors.floor.sessions_result import Sessions
from upcard.actors.floor.workers.run_loop import run_job
from upcard.actors.floor.workers.scheduler import Scheduler
from upcard.actors.game.player_specs import PlayerSpec
from upcard.actors.game.progression import PROGRESSIONS
from upcard.actors.results.advantage import DEFAULT_HANDS_PER_HOUR
from upcard.actors.runtime.config import (
    AnyPlayer,
    RunConfig,
    create_run_config,
    resolve_bet,
    resolve_player,
)
from upcard.actors.runtime.tasks import make_blocking
from upcard.actors.strategy.side_bets import AnySideBet, add_side_bets
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.money import DOLLAR, MAX_MONEY
from upcard.protocol.parsing import parameter_context, parse_choice, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.terms import (
    MAX_HANDS_PER_HOUR,
    Rng,
    Terms,
    resolve_seed,
    validate_amount,
)

MAX_SESSIONS = 10**9
DEFAULT_BET = 100 * DOLLAR
DEFAULT_ROUNDS = 50

#: In cents. The compiled engine's bankroll is an int64, which the main bet shares.
MAX_COMPILED_WINNINGS = 2**62


async def sessions_async(
    rules: Rules,
    player: AnyPlayer = None,
    *,
    count: int = 10_000,
    bankroll: int = 1000 * DOLLAR,
    bet: Optional[int] = None,
    stakes: str = "flat",
    max_bet: int = MAX_MONEY,
    stop_at: Union[None, int, Literal["none"]] = None,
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

    `hours`, at `hands_per_hour` rounds each, replaces `rounds`. `stop_at` defaults to
    double the bankroll, or to `"none"` with `hours` or for a counter.

    `stakes` is `flat`, `martingale` or `paroli`; a counter bets its ramp instead, with
    `bet` as the unit. A Player class or a Bot chooses its own bets, from `bet` up, and
    one instance plays all the shoes of a session. The bet on each hand is limited by
    `max_bet` and the bankroll. `bet` defaults to $100, or to the smallest bet of a ramp
    in dollars.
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
    if not strategy.is_strategy and stakes != "flat":
        problem = "must be flat for a custom player or bot, which chooses its own bets"
        raise InputError(problem, "stakes")
    if strategy.counting and stakes != "flat":
        raise InputError("must be flat for a counter, which bets its ramp", "stakes")
    validate_amount("bankroll", bankroll, DOLLAR, MAX_MONEY)
    if stop_at is None and hours is None and not strategy.counting:
        stop_at = 2 * bankroll
    elif stop_at == "none":
        stop_at = None
    terms = config.terms.replace(
        min_bet=bet, max_bet=max_bet, bankroll=bankroll, stop_at=stop_at, rounds=rounds
    )
    try:
        terms.validate()
    except InputError as error:
        parameter = "bet" if error.parameter == "min_bet" else error.parameter
        raise InputError(error.problem, parameter) from None
    if strategy.counting:
        # Each seat keeps its own minimum, which lets the counter watch for nothing.
        terms = terms.replace_seats(
            [
                seat.replace(min_bet=own.min_bet, max_bet=min(own.max_bet, max_bet))
                for seat, own in zip(terms.seats, config.terms.seats)
            ]
        )
    config = replace(config, terms=terms, players=_assign_players(config, stakes))
    strategy = config.player
    features = config.list_actor_only_features()
    if rounds * _compute_max_side_winnings(terms) > MAX_COMPILED_WINNINGS:
        features.append("hold the largest possible side bet winnings in 64 bits")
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


def _compute_max_side_winnings(terms: Terms) -> int:
    """Return the most cents that one seat's side bets can win in a round."""
    return sum(
        max(score.won for score in side_bet.list_scores().values())
        for side_bet in terms.side_bets
    )


def _assign_players(config: RunConfig, stakes: str) -> tuple[PlayerSpec, ...]:
    """Return each seat's player. Only the seat with the bankroll varies its bets."""

    def assign_player(index: int, player: PlayerSpec) -> PlayerSpec:
        has_bankroll = index == config.terms.scored_seats[0]
        if player.is_strategy:
            return replace(player, progression=stakes if has_bankroll else "flat")
        return player if has_bankroll else resolve_player(None, config.rules)

    return tuple(starmap(assign_player, enumerate(config.players)))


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
