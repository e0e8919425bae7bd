"""Fits a card counter's bet ramp, on shoes that the run itself does not use."""

from collections.abc import Callable
from dataclasses import replace
from typing import Optional, TypeVar

import numpy as np

from upcard.actors.floor.crew import Crew
from upcard.actors.floor.result import Result
from upcard.actors.floor.simulation import simulate_async
from upcard.actors.game.player_specs import Strategy
from upcard.actors.results.bet_sizing import BetLimits, maximize_score
from upcard.actors.results.edge_model import EdgeModel, fit_edge_model
from upcard.actors.strategy.counting.ramp import FLAT_RAMP, MAX_BET_UNITS, Ramp, Step
from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.terms import MAX_SEED, resolve_seed

S = TypeVar("S", bound=Strategy)

#: SCORE is flat near its maximum, so noise in the edges costs little of it.
SPREAD_FIT_ROUNDS = 30_000_000

#: A shorter run gets a fit this many times as long, but not below the minimum.
SPREAD_FIT_FACTOR, MIN_SPREAD_FIT_ROUNDS = 10, 3_000_000


def compute_fit_rounds(run_rounds: int) -> int:
    """Return the length of a fit whose noise is small beside that of the run."""
    rounds = max(MIN_SPREAD_FIT_ROUNDS, SPREAD_FIT_FACTOR * run_rounds)
    return min(SPREAD_FIT_ROUNDS, rounds)


def derive_fit_seed(seed: int) -> int:
    """Return the seed of the shoes that fit the ramp for a run with `seed`."""
    return seed ^ (MAX_SEED + 1) // 2


def replace_ramp(counter: S, ramp: Ramp) -> S:
    if not (isinstance(counter, Strategy) and counter.counting):
        raise InputError("must be a built-in strategy with a `count`", "counter")
    return replace(counter, ramp=ramp)


async def sample_edges(
    rules: Rules,
    counter: Strategy,
    hands: int,
    seed: int,
    crew: Crew,
    on_progress: Optional[Callable[[Result], None]] = None,
) -> Result:
    """Play `counter` with flat bets. The size of a bet does not change the cards."""
    return await simulate_async(
        rules,
        replace_ramp(counter, FLAT_RAMP),
        hands=hands,
        seed=derive_fit_seed(seed),
        crew=crew,
        on_progress=on_progress,
    )


def build_ramp(model: EdgeModel, bets: np.ndarray, is_in_dollars: bool) -> Ramp:
    """Return the shortest ramp that makes `bets` at the counts of `model`."""
    changes = (np.flatnonzero(np.diff(bets)) + 1).tolist()
    if not changes:
        return Ramp((Step(0, int(bets[0])),), is_in_dollars)
    indices = [changes[0] - 1, *changes]
    steps = (Step(int(model.counts[index]), int(bets[index])) for index in indices)
    return Ramp(tuple(steps), is_in_dollars)


async def fit_spread_ramp(
    rules: Rules,
    counter: Strategy,
    spread: int,
    *,
    seed: int,
    crew: Crew = Crew(),
    hands: int = SPREAD_FIT_ROUNDS,
) -> Ramp:
    """Return the ramp in whole units from 1 to `spread` that has the highest SCORE.

    It is fitted to `hands` rounds that a run with `seed` does not use. If every ramp
    loses, this is the one that loses least per standard deviation.
    """
    with parameter_context("spread"):
        limits = BetLimits(1, parse_integer(spread, 1, MAX_BET_UNITS))
    sample = await sample_edges(rules, counter, hands, resolve_seed(seed), crew)
    if not (model := fit_edge_model(sample.tally)):
        return FLAT_RAMP
    return build_ramp(model, maximize_score(model, limits), is_in_dollars=False)
