"""Fits a card counter's bet ramp, and measures it on shoes that the fit did not use."""

from collections.abc import Callable
from dataclasses import replace
from typing import Optional

import numpy as np

from upcard.actors.floor.crew import Crew
from upcard.actors.floor.ramp_advice import RampAdvice
from upcard.actors.floor.result import Result
from upcard.actors.floor.simulation import simulate_async
from upcard.actors.game.player_specs import PlayerSpec
from upcard.actors.game.registry import resolve_rules
from upcard.actors.results import bet_sizing
from upcard.actors.results.advantage import DEFAULT_HANDS_PER_HOUR
from upcard.actors.results.bet_sizing import (
    BetLimits,
    EdgeModel,
    fit_edge_model,
    maximize_score,
)
from upcard.actors.runtime.tasks import make_blocking
from upcard.actors.strategy.counting.ramp import (
    FLAT_RAMP,
    MAX_BET_UNITS,
    Ramp,
    RampStep,
)
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR, MAX_BET, MAX_MONEY, format_dollars
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.terms import (
    MAX_HANDS_PER_HOUR,
    MAX_SEED,
    resolve_seed,
    validate_amount,
)

DEFAULT_RISK = 0.05
DEFAULT_MIN_BET = 10 * DOLLAR
DEFAULT_SPREAD = 12

#: The default length of the fit and of the measurement, in hands including the
#: dealer's and other players', so that a full table takes no longer.
DEFAULT_DEALT_HANDS = 500_000_000

#: SCORE is flat near its maximum, so noise in the edges costs little of it.
SPREAD_FIT_ROUNDS = 30_000_000

#: A shorter run gets a fit this many times as long, but not below the minimum.
SPREAD_FIT_FACTOR, MIN_SPREAD_FIT_ROUNDS = 10, 3_000_000


def _create_limits(
    min_bet: int, max_bet: Optional[int], chip: Optional[int]
) -> BetLimits:
    validate_amount("min_bet", min_bet, DOLLAR, MAX_BET)
    if max_bet is None:
        max_bet = min(MAX_BET, DEFAULT_SPREAD * min_bet)
    if validate_amount("max_bet", max_bet, DOLLAR, MAX_BET) < min_bet:
        problem = f"must be at least `min_bet`, which is {format_dollars(min_bet)}"
        raise InputError(problem, "max_bet")
    chip = min_bet if chip is None else validate_amount("chip", chip, 1, MAX_BET)
    limits = BetLimits(min_bet, max_bet, chip)
    if limits.lowest_bet > limits.highest_bet:
        problem = (
            f"no multiple of {format_dollars(chip)} is from `min_bet` to `max_bet`"
        )
        raise InputError(problem, "chip")
    return limits


def _fit_ramp(advice: RampAdvice) -> RampAdvice:
    """Return `advice` with the `ramp` and `fit_status` that its sample supports."""
    tally, limits = advice.sample.tally, advice.limits
    if not (tally.has_enough_data and (model := fit_edge_model(tally))):
        return advice
    if not bet_sizing.has_winning_ramp(model, limits):
        can_win = bet_sizing.has_winning_ramp(model, limits, -bet_sizing.SAFETY_MARGIN)
        return advice if can_win else replace(advice, fit_status="no_winning_ramp")
    bets = bet_sizing.maximize_win(model, limits, advice.bankroll, advice.target_risk)
    is_safe = bet_sizing.meets_target(model, bets, advice.bankroll, advice.target_risk)
    return replace(
        advice,
        fit_status="meets_target" if is_safe else "target_unreachable",
        ramp=_build_ramp(model, bets, is_in_dollars=True),
    )


async def find_ramp_async(
    rules: Rules,
    counter: PlayerSpec,
    *,
    bankroll: int,
    min_bet: int = DEFAULT_MIN_BET,
    max_bet: Optional[int] = None,
    chip: Optional[int] = None,
    risk: float = DEFAULT_RISK,
    hands: Optional[int] = None,
    hands_per_hour: int = DEFAULT_HANDS_PER_HOUR,
    seed: Optional[int] = None,
    crew: Crew = Crew(),
    on_progress: Optional[Callable[[RampAdvice], None]] = None,
) -> RampAdvice:
    """Find the ramp with the highest win whose lifetime risk is at most `risk`.

    `counter` is a built-in strategy with a count and no ramp. Money is in cents. Each
    hand's bet is a multiple of `chip` (by default `min_bet`), from `min_bet` to
    `max_bet` (by default 12 times `min_bet`). The ramp is fitted to `hands` rounds, and
    measured on the `hands` other rounds that `simulate` plays with `seed`.
    """
    rules, run_seed = resolve_rules(rules), resolve_seed(seed)
    if not (isinstance(counter, PlayerSpec) and (counting := counter.counting)):
        raise InputError("must be a built-in strategy with a `count`", "counter")
    if counting.ramp != FLAT_RAMP:
        raise InputError("must not have a `ramp` of its own", "counter")
    limits = _create_limits(min_bet, max_bet, chip)
    lowest_total = limits.lowest_bet * counting.spots
    if validate_amount("bankroll", bankroll, DOLLAR, MAX_MONEY) < lowest_total:
        problem = f"must cover a round at `min_bet`: {format_dollars(lowest_total)}"
        raise InputError(problem, "bankroll")
    if not (isinstance(risk, (int, float)) and 0 < risk < 1):
        raise InputError("must be above 0% and below 100%", "risk")
    with parameter_context("hands_per_hour"):
        hands_per_hour = parse_integer(hands_per_hour, 1, MAX_HANDS_PER_HOUR)
    if hands is None:
        hands = DEFAULT_DEALT_HANDS // (1 + counting.spots + counting.other_players)

    def create_advice(sample: Result) -> RampAdvice:
        return RampAdvice(run_seed, bankroll, limits, risk, hands_per_hour, sample)

    report = on_progress or (lambda advice: None)
    sample = await _sample_edges(
        rules, counter, hands, run_seed, crew, lambda part: report(create_advice(part))
    )
    advice = _fit_ramp(create_advice(sample))
    if not advice.ramp:
        return advice
    measurement = await simulate_async(
        rules,
        replace(counter, ramp=advice.ramp),
        hands=hands,
        seed=run_seed,
        bet=limits.lowest_bet,
        crew=crew,
        on_progress=lambda part: report(replace(advice, measurement=part)),
    )
    return replace(advice, measurement=measurement)


find_ramp = make_blocking(find_ramp_async)


def compute_fit_rounds(run_rounds: int) -> int:
    """Return the length of a fit whose noise is small beside that of the run."""
    rounds = max(MIN_SPREAD_FIT_ROUNDS, SPREAD_FIT_FACTOR * run_rounds)
    return min(SPREAD_FIT_ROUNDS, rounds)


async def _sample_edges(
    rules: Rules,
    counter: PlayerSpec,
    hands: int,
    seed: int,
    crew: Crew,
    on_progress: Optional[Callable[[Result], None]] = None,
) -> Result:
    """Play `counter`, which has no ramp, on shoes that a run with `seed` does not use.

    The size of a bet does not change the cards.
    """
    fit_seed = seed ^ (MAX_SEED + 1) // 2
    return await simulate_async(
        rules, counter, hands=hands, seed=fit_seed, crew=crew, on_progress=on_progress
    )


def _build_ramp(model: EdgeModel, bets: np.ndarray, is_in_dollars: bool) -> Ramp:
    """Return the shortest ramp that makes `bets` at the counts of `model`."""
    changes = (np.flatnonzero(np.diff(bets)) + 1).tolist()
    if not changes:
        return Ramp((RampStep(0, int(bets[0])),), is_in_dollars)
    indices = [changes[0] - 1, *changes]
    steps = (RampStep(int(model.counts[index]), int(bets[index])) for index in indices)
    return Ramp(tuple(steps), is_in_dollars)


async def fit_spread_ramp(
    rules: Rules,
    counter: PlayerSpec,
    spread: int,
    *,
    seed: int,
    crew: Crew = Crew(),
    hands: int = SPREAD_FIT_ROUNDS,
) -> Ramp:
    """Return the ramp in whole units from 1 to `spread` that has the highest SCORE.

    It is fitted to `hands` rounds of `counter`, which has no ramp, that a run with
    `seed` does not use. If every ramp loses, it loses least per standard deviation.
    """
    with parameter_context("spread"):
        limits = BetLimits(1, parse_integer(spread, 1, MAX_BET_UNITS))
    sample = await _sample_edges(rules, counter, hands, resolve_seed(seed), crew)
    if not (model := fit_edge_model(sample.tally)):
        return FLAT_RAMP
    return _build_ramp(model, maximize_score(model, limits), is_in_dollars=False)
