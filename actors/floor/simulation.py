"""Estimates the return of a bet by playing many hands."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Optional

from upcard.actors.bot.connection import BotStartupError
from upcard.actors.files.input import FilePath
from upcard.actors.floor.crew import MAX_ACTOR_HANDS, MAX_PLAIN_ACTOR_HANDS, Crew
from upcard.actors.floor.engines.actor_engine import LOCATION_COLUMNS, ActorEngine
from upcard.actors.floor.engines.batch import ShoeBatch
from upcard.actors.floor.result import Result
from upcard.actors.floor.workers.run_loop import run_job
from upcard.actors.floor.workers.scheduler import Scheduler
from upcard.actors.records.run_files import RunFiles
from upcard.actors.records.writer import is_gzip_path
from upcard.actors.results.tally import Z_95
from upcard.actors.runtime.config import AnyPlayer, RunConfig, create_run_config
from upcard.actors.runtime.tasks import make_blocking
from upcard.actors.strategy.side_bets import AnySideBet, add_side_bets
from upcard.protocol.errors import InputError, RunError, quote_value
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.terms import MAX_HANDS, Rng, resolve_seed

DEFAULT_HANDS = 1_000_000
#: A counter's edge is small beside its variance, so it needs many more hands.
DEFAULT_COUNTING_HANDS = 100_000_000
MIN_PRECISION = 1e-7


def select_default_hands(
    configs: Sequence[RunConfig], actor_only_features: Sequence[str], crew: Crew
) -> int:
    """Return the length of a run for which the caller gave none."""
    can_compile = not actor_only_features and crew.engine != "actors"
    if can_compile and any(config.player.counting for config in configs):
        return DEFAULT_COUNTING_HANDS
    return DEFAULT_HANDS


def estimate_hand_count(precision: float) -> int:
    """Return the approximate number of hands needed to reach `precision`."""
    if not isinstance(precision, Real):
        raise InputError(f"must be a number, not {quote_value(precision)}", "precision")
    if not MIN_PRECISION <= precision <= 1:
        raise InputError("must be from 0.00001% to 100%", "precision")
    return int((Z_95 / precision) ** 2)


async def simulate_async(
    rules: Optional[Rules] = None,
    player: AnyPlayer = None,
    *,
    hands: Optional[int] = None,
    precision: Optional[float] = None,
    seed: Optional[int] = None,
    bet: Optional[int] = None,
    max_bet: Optional[int] = None,
    rng: Rng = "splitmix",
    cards: Optional[str] = None,
    seats: Optional[Sequence[AnyPlayer]] = None,
    side_bets: Sequence[AnySideBet] = (),
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    audit: bool = True,
    log: Optional[FilePath] = None,
    trace: Optional[FilePath] = None,
    overwrite: bool = False,
    crew: Crew = Crew(),
    on_progress: Optional[Callable[[Result], None]] = None,
) -> Result:
    """Play exactly `hands` hands, or until the half-width of the mean's 95% interval
    is at most `precision`. The default is a million hands, or 100 million for a
    counter that the compiled engine can play.

    `seats` lists a player for each seat, in place of `player`. Each of `side_bets` is
    a name or a file, with an optional `=DOLLARS`. `dealer` and `deck` are
    classes that replace the reference ones. Unless `audit` is false, a `dealer` that
    deviates from the rules in the first rounds fails the run.

    `bet` and `max_bet` are in cents. `bet` defaults to $1, or to the smallest bet of a
    ramp in dollars. With `max_bet`, a custom player is asked for its
    bets. `on_progress` receives each partial result, which `log` and `trace` always
    match. Cancellation leaves those files valid, and no process running.
    """
    if hands is not None and precision is not None:
        raise InputError("cannot be used with `hands`", "precision")
    config = create_run_config(
        rules,
        player,
        resolve_seed(seed),
        bet,
        max_bet,
        rng,
        cards,
        seats=seats,
        dealer=dealer,
        deck=deck,
        audit=audit,
    )
    config = add_side_bets(config, side_bets)
    files = RunFiles(config, log, trace, overwrite)
    features = config.list_actor_only_features()
    features += ["write a trace"] * bool(trace) + ["write a log"] * bool(log)
    if hands is None and precision is None:
        hands = select_default_hands([config], features, crew)
    with parameter_context("hands"):
        hands = parse_integer(MAX_HANDS if hands is None else hands, 1, MAX_HANDS)
    expected_hands = hands if precision is None else estimate_hand_count(precision)

    is_plain = not (config.player.counting or config.terms.side_bets)
    max_actor_hands = MAX_PLAIN_ACTOR_HANDS if is_plain else MAX_ACTOR_HANDS
    engine = crew.select_engine(expected_hands, features, max_actor_hands)
    result = Result(config, engine, planned_hands=expected_hands)
    job = crew.create_job(config, engine)
    if isinstance(job, ActorEngine):
        job = replace(
            job,
            record_log=bool(log),
            record_trace=bool(trace),
            compress_trace=is_gzip_path(trace or ""),
        )
    scheduler = Scheduler(
        hands,
        config.max_hands_per_shoe,
        job.max_range_size,
        use_checkpoints=precision is not None,
    )

    def is_precise(result: Result) -> bool:
        std_error = result.std_error
        return bool(
            precision and std_error is not None and Z_95 * std_error <= precision
        )

    def write_records(batch: ShoeBatch) -> None:
        if log_writer and batch.log_entries:
            log_writer.write_entries(batch.log_entries)
        if trace_writer and batch.trace_data:
            trace_writer.write_encoded(batch.trace_data)

    with files:
        log_writer = files.open_log([*LOCATION_COLUMNS, *["player"] * bool(seats)])
        header_hands = None if precision else hands
        trace_writer = files.open_trace(header_hands, config.player.to_json())
        if on_progress:
            on_progress(result)
        try:
            result = await run_job(
                crew.open_workers(job, expected_hands, [config]),
                scheduler,
                result,
                on_batch=write_records,
                on_progress=on_progress,
                stop_condition=is_precise,
            )
        except RunError as error:
            # A bot that cannot start leaves nothing worth replacing a file with.
            keeps_old_files = files.would_replace and isinstance(error, BotStartupError)
            if error.partial_batch and not keeps_old_files:
                write_records(error.partial_batch)
                if trace_writer:  # even if no message was sent
                    trace_writer.write_lines([])
            if trace_writer:
                trace_writer.write_failure(error)
            raise
        if trace_writer:
            seat_net_cents = [seat.net_cents for seat in result.seats]
            trace_writer.write_end(result.hands, result.net_cents, seat_net_cents)
    return result


simulate = make_blocking(simulate_async)
