from statistics import mean, stdev

import pytest
import trio

from upcard.actors import bac, blackjack
from upcard.actors.floor import Comparison, Contender, Crew, Result, compare, simulate
from upcard.actors.floor.engines.comparison_job import ComparisonJob
from upcard.actors.floor.workers.job import ShoeRange
from upcard.actors.results.advantage import Advantage
from upcard.actors.results.tally import Tally
from upcard.actors.runtime.config import create_run_config
from upcard.protocol.errors import InputError

CASINO = blackjack.rules("casino")
COMPILED = Crew("compiled")


def create_counter(ramp=None, **options):
    return blackjack.strategy(CASINO, count="hi-lo", ramp=ramp, indices=0, **options)


def list_names(comparison):
    return [result.config.name for result in comparison.results]


@pytest.mark.parametrize("crew", [Crew("actors", 2), COMPILED, Crew("compiled", 3)])
def test_contenders_with_different_shoe_lengths_each_play_requested_hands(crew):
    games = [blackjack.rules(decks=decks) for decks in (6, 1, 2)]
    contenders = [Contender("basic", rules) for rules in games]
    comparison = compare(games[0], contenders, hands=3000, seed=1, crew=crew)
    assert list_names(comparison) == [f"basic, decks {n}" for n in (6, 1, 2)]
    for rules, result in zip(games, comparison.results):
        shoe_count = simulate(rules, hands=3000, seed=1, crew=COMPILED).tally.shoes
        assert result.tally.shoes == shoe_count
        expected = simulate(rules, hands=result.hands, seed=1, crew=COMPILED)
        assert result.tally == expected.tally


def test_counter_that_wongs_out_plays_requested_hands():
    counters = [create_counter("0:1"), create_counter("0:1", wong_out=-1)]
    comparison = compare(CASINO, counters, hands=3000, seed=1)
    assert all(3000 <= result.hands < 3060 for result in comparison.results)
    assert list_names(comparison)[1].endswith("out at -1")


def test_ramp_that_rarely_bets_has_higher_return_but_ranks_lower():
    counters = [create_counter("0:0,9:1"), create_counter("0:0,1:1,2:2,3:3,4:4")]
    comparison = compare(CASINO, counters, hands=30_000_000, seed=1)
    [difference] = comparison.differences
    rare, frequent = (result.advantage.score for result in comparison.results)
    assert difference.interval[0] > 0
    assert difference.score == pytest.approx(rare - frequent)
    assert comparison.ranking == [1, 0]
    assert difference.better == "basic, counting Hi-Lo, ramp 0:0,1:1,2:2,3:3,4:4"


def test_proportional_ramps_have_equal_score():
    counters = [create_counter("0:1,2:4"), create_counter("0:3,2:12")]
    [difference] = compare(CASINO, counters, hands=10**5, crew=COMPILED).differences
    assert (difference.score, difference.verdict) == (0, "too close to call")


async def play_unequal_comparisons(configs, run_count):
    """In each run, only the second contender plays the last quarter of the shoes."""
    job = ComparisonJob([COMPILED.create_job(c, "compiled", True) for c in configs])
    empty = Comparison([Result(config, "compiled") for config in configs])
    comparisons = []
    async with job.open() as play_range:
        for first in range(1, 2000 * run_count, 2000):
            shared = await play_range(ShoeRange(first, 1500))
            extra = await play_range(ShoeRange(first + 1500, 500, finished_indices={0}))
            comparisons.append(empty.merge_batch(shared, 0).merge_batch(extra, 0))
    return comparisons


# At 3:2 the edges are within noise of zero; at 3:1 the first-order term dominates.
@pytest.mark.parametrize("payout", ["3:2", "3:1"])
def test_score_interval_covers_difference_of_pooled_runs(payout):
    games = [
        blackjack.rules("casino", blackjack_pays=payout, penetration=penetration)
        for penetration in (0.8, 0.6)
    ]
    counter = create_counter("0:1,2:4")
    configs = [create_run_config(rules, counter, 1, 100) for rules in games]
    comparisons = trio.run(play_unequal_comparisons, configs, 200)
    first, second = (
        Advantage(sum((each.results[i].tally for each in comparisons), Tally()), 100)
        for i in (0, 1)
    )
    expected = (first.score or 0) - (second.score or 0)
    differences = [comparison.differences[0] for comparison in comparisons]
    intervals = [difference.score_interval for difference in differences]
    assert mean(low <= expected <= high for low, high in intervals) >= 0.9
    if payout == "3:1":
        margin = mean((high - low) / 2 for low, high in intervals)
        std_dev = stdev(difference.score for difference in differences)
        assert margin == pytest.approx(1.96 * std_dev, rel=0.25)


@pytest.mark.parametrize(
    "contender, message",
    [
        (Contender("basic", spread=8), "requires `count`"),
        (Contender(create_counter("0:1,2:4"), spread=8), "cannot be used with `ramp`"),
        (Contender(None, bac.rules()), "same game"),
    ],
)
def test_compare_rejects_contradictory_contender(contender, message):
    with pytest.raises(InputError, match=message):
        compare(CASINO, ["basic", contender], hands=10)


def test_long_shoes_do_not_multiply_the_ranges_of_a_short_one():
    def count_ranges(*deck_counts):
        rules = [blackjack.rules(decks=count) for count in deck_counts]
        contenders = [Contender("mimic", each) for each in rules]
        updates, crew = [], Crew("compiled", workers=1)
        compare(rules[0], contenders, crew=crew, seed=1, on_progress=updates.append)
        return len(updates)

    assert count_ranges(1, 8) <= count_ranges(1, 1) + count_ranges(8, 8)
