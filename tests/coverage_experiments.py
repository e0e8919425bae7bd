"""Seeded experiments that measure how often an interval contains the true value.

Runs use disjoint ranges of shoes, so they are independent. The true value is that of
all the runs pooled, whose error is negligible beside the error of one run.
"""
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from math import exp, inf

import numpy as np
import trio

from upcard.actors.floor import Comparison, Result
from upcard.actors.floor.engines.comparison_job import ComparisonJob
from upcard.actors.floor.engines.compiled_engine import CompiledEngine
from upcard.actors.floor.workers.job import ShoeRange
from upcard.actors.results.intervals import compute_interval
from upcard.actors.results.tally import NET, WAGERED, Tally
from upcard.actors.runtime.config import create_run_config

SEED, BET, BANKROLL = 1, 100, 100_000


@dataclass(frozen=True)
class Coverage:
    trial_count: int
    reported_count: int
    miss_count: int

    @staticmethod
    def from_trials(trials):
        """Each trial is an interval (None if withheld) and the true value."""
        trials = list(trials)
        hits = [limits[0] <= value <= limits[1] for limits, value in trials if limits]
        return Coverage(len(trials), len(hits), hits.count(False))

    @property
    def rate(self):
        """The fraction of reported intervals that contain the true value."""
        return 1 - self.miss_count / self.reported_count


def play_batches(job, shoe_count, run_count):
    async def play_ranges():
        async with job.open() as worker:
            first_shoes = range(1, shoe_count * run_count + 1, shoe_count)
            return [await worker(ShoeRange(first, shoe_count)) for first in first_shoes]

    return trio.run(play_ranges)


def simulate_runs(rules, player, shoe_count, run_count):
    """Return the result of each run, and their pooled result."""
    config = create_run_config(rules, player, SEED, BET)
    job = CompiledEngine(config.terms, config.players)
    tallies = [batch.tally for batch in play_batches(job, shoe_count, run_count)]
    results = [Result(config, "compiled", tally) for tally in tallies]
    return results, Result(config, "compiled", sum(tallies, Tally()))


def measure_return_coverage(results, pooled):
    return Coverage.from_trials((result.interval, pooled.mean) for result in results)


def measure_unfiltered_coverage(results, pooled):
    """Return the coverage that the return would have with no minimum amount of data."""
    std_errors = [r.tally.moments.compute_std_error((NET, WAGERED)) for r in results]
    return Coverage.from_trials(
        (compute_interval(result.mean, std_error), pooled.mean)
        for result, std_error in zip(results, std_errors)
    )


def measure_edge_coverage(results, pooled, true_counts=range(-4, 5)):
    edges = {row.true_count: row.edge for row in pooled.advantage.by_true_count()}
    return Coverage.from_trials(
        (compute_interval(row.edge, row.edge_std_error), edges[row.true_count])
        for result in results
        for row in result.advantage.by_true_count()
        if row.true_count in true_counts
    )


def measure_risk_coverage(results, pooled):
    """Return the coverage of SCORE, N0 and the risk of ruin, by name."""
    mean, variance = pooled.net_cents / pooled.hands, pooled.tally.std_dev**2
    n0 = variance / mean**2 if mean > 0 else inf
    risk = min(1, exp(-2 * BANKROLL * mean / variance))
    advantages = [result.advantage for result in results]
    trials = {
        "SCORE": [(advantage.score_interval, 1e6 / n0) for advantage in advantages],
        "N0": [(advantage.n0_interval, n0) for advantage in advantages],
        "risk of ruin": [
            (advantage.risk_of_ruin_interval(BANKROLL), risk)
            for advantage in advantages
        ],
    }
    return {name: Coverage.from_trials(pairs) for name, pairs in trials.items()}


def measure_comparison_coverage(rules, players, shoe_count, run_count):
    """A comparison is a miss if any interval of a difference is."""
    configs = [create_run_config(rules, player, SEED, BET) for player in players]
    jobs = [CompiledEngine(c.terms, c.players, keep_shoe_totals=True) for c in configs]
    batches = play_batches(ComparisonJob(jobs), shoe_count, run_count)
    tallies_by_player = zip(*(batch.tallies for batch in batches))
    means = [sum(tallies, Tally()).mean for tallies in tallies_by_player]
    expected = [first - second for first, second in combinations(means, 2)]
    empty = Comparison([Result(config, "compiled") for config in configs])
    coverages = []
    for batch in batches:
        differences = empty.merge_batch(batch, 0).differences
        intervals = [difference.interval for difference in differences]
        coverages.append(Coverage.from_trials(zip(intervals, expected)))
    return Coverage(
        run_count,
        sum(coverage.reported_count > 0 for coverage in coverages),
        sum(coverage.miss_count > 0 for coverage in coverages),
    )


def measure_session_coverage(population, session_count, run_count):
    """Return coverage by statistic, for samples from the sessions in `population`."""
    generator = np.random.default_rng(SEED)

    def resample_counts(counts):
        weights = np.array(list(counts.values())) / counts.total()
        sample = generator.multinomial(session_count, weights).tolist()
        return +Counter(dict(zip(counts, sample)))

    samples = []
    for _ in range(run_count):
        counts = {
            name: resample_counts(getattr(population.totals, name))
            for name in ("endings", "rounds", "final_cents")
        }
        samples.append(replace(population, totals=replace(population.totals, **counts)))
    money, rounds = population.money, population.rounds
    ahead, broke = population.ahead, population.endings["broke"]
    sample_money = [sample.money for sample in samples]
    trials = {
        "ahead": [(sample.ahead_interval, ahead) for sample in samples],
        "broke": [(sample.ending_intervals["broke"], broke) for sample in samples],
        "mean bankroll": [
            (sample.mean_interval, money.mean) for sample in sample_money
        ],
        "mean rounds": [
            (sample.rounds.mean_interval, rounds.mean) for sample in samples
        ],
        "percentiles": [
            (sample.percentile_intervals[percent], value)
            for sample in sample_money
            for percent, value in money.percentiles.items()
        ],
    }
    return {name: Coverage.from_trials(pairs) for name, pairs in trials.items()}
