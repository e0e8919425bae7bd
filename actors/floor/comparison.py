"""Compares players on the same shoes, which cancels much of the variance."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Optional, Union

from upcard.actors.floor.comparison_result import Comparison
from upcard.actors.floor.contenders import (
    MAX_CONTENDERS,
    Contender,
    assign_names,
    find_leader_indices,
)
from upcard.actors.floor.crew import Crew
from upcard.actors.floor.engines.comparison_job import ComparisonJob
from upcard.actors.floor.ramp_search import compute_fit_rounds, fit_spread_ramp
from upcard.actors.floor.result import Result
from upcard.actors.floor.simulation import select_default_hands
from upcard.actors.floor.workers.run_loop import run_job
from upcard.actors.floor.workers.scheduler import Scheduler
from upcard.actors.game.player_specs import PlayerSpec
from upcard.actors.runtime.config import AnyPlayer, create_run_config
from upcard.actors.runtime.tasks import make_blocking
from upcard.actors.strategy.counting.ramp import FLAT_RAMP
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.money import DOLLAR
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.terms import MAX_HANDS, Rng, resolve_seed


def _validate_spread(player: AnyPlayer) -> PlayerSpec:
    if not (isinstance(player, PlayerSpec) and player.counting):
        raise InputError("requires `count`", "spread")
    if player.counting.ramp != FLAT_RAMP:
        raise InputError("cannot be used with `ramp`", "spread")
    return player


async def compare_async(
    rules: Rules,
    players: Sequence[Union[AnyPlayer, Contender]],
    *,
    hands: Optional[int] = None,
    seed: Optional[int] = None,
    rng: Rng = "splitmix",
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    audit: bool = True,
    crew: Crew = Crew(),
    on_progress: Optional[Callable[[Comparison], None]] = None,
) -> Comparison:
    """Deal all `players` the same whole shoes, until the first has played `hands`.

    A `Contender` can have its own rules. One whose shoes differ in length from the
    first player's is dealt more or fewer of them, so that it also plays about `hands`.
    By default that is a million, or 100 million for counters on the compiled engine.
    """
    run_seed = resolve_seed(seed)
    if isinstance(players, str):
        raise InputError(f"must be a list, not {quote_value(players)}", "players")
    if not 2 <= len(players) <= MAX_CONTENDERS:
        problem = f"needs 2 to {MAX_CONTENDERS} contenders, not {len(players)}"
        raise InputError(problem, "players")
    contenders = [p if isinstance(p, Contender) else Contender(p) for p in players]
    create_config = partial(
        create_run_config, rng=rng, dealer=dealer, deck=deck, audit=audit
    )
    configs = [
        create_config(each.rules or rules, each.player, run_seed, DOLLAR)
        for each in contenders
    ]
    if len({config.rules.game for config in configs}) > 1:
        raise InputError("must all play the same game", "players")
    features = [f for config in configs for f in config.list_actor_only_features()]
    if hands is None:
        hands = select_default_hands(configs, features, crew)
    with parameter_context("hands"):
        hands = parse_integer(hands, 1, MAX_HANDS)
    total_hands = hands * len(players)
    engine = crew.select_engine(total_hands, features)

    for index, contender in enumerate(contenders):
        if contender.spread is not None:
            counter = _validate_spread(contender.player)
            ramp = await fit_spread_ramp(
                configs[index].rules,
                counter,
                contender.spread,
                seed=run_seed,
                crew=crew,
                hands=compute_fit_rounds(hands),
            )
            player = replace(counter, ramp=ramp)
            configs[index] = create_config(
                configs[index].rules, player, run_seed, DOLLAR
            )
    configs = assign_names(configs, contenders)

    job = ComparisonJob(
        [crew.create_job(config, engine, keep_shoe_totals=True) for config in configs]
    )
    max_hands_per_shoe = max(config.max_hands_per_shoe for config in configs)
    scheduler = Scheduler(
        hands, max_hands_per_shoe, job.max_range_size, whole_shoes=True
    )
    if job.releases_gil:  # a short range is mostly Python, which threads cannot share
        scheduler.min_divided_size = job.max_range_size

    def record_progress(comparison: Comparison) -> None:
        # No range is in flight when a leader reaches the target, so the shoe at which
        # each contender stops does not depend on the number of workers.
        scheduler.finished_indices = comparison.finished_indices
        scheduler.max_hands_per_shoe = comparison.next_leader.config.max_hands_per_shoe
        if on_progress:
            on_progress(comparison)

    return await run_job(
        crew.open_workers(job, total_hands, configs),
        scheduler,
        Comparison(
            [Result(config, engine) for config in configs],
            contenders=contenders,
            target_hands=hands,
            leader_indices=find_leader_indices(configs),
        ),
        on_progress=record_progress,
    )


compare = make_blocking(compare_async)
