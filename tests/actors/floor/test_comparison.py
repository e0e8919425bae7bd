from statistics import mean, stdev

import pytest

from upcard.actors import blackjack
from upcard.actors.floor import Crew, compare, simulate

RULES = blackjack.rules()


def test_compare_reports_zero_difference_for_identical_strategies():
    [difference] = compare(RULES, ["basic", "basic"], hands=5000, seed=1).differences
    assert (difference.mean, difference.std_error) == (0, 0)
    assert difference.verdict == "too close to call"


def test_compare_matches_exact_difference_with_reduced_std_error():
    rules = blackjack.rules(penetration=0)
    comparison = compare(rules, ["mimic", "basic"], hands=2_000_000, seed=2)
    [difference] = comparison.differences
    assert difference.verdict == "basic is better"
    mimic_mean, basic_mean = -0.0532198723, -0.0182361924
    assert abs(difference.mean - (mimic_mean - basic_mean)) < 4 * difference.std_error
    assert difference.std_error < 0.7 * comparison.results[0].std_error


def test_compare_std_error_matches_std_dev_across_seeds():
    options = {"hands": 700, "crew": Crew("compiled", workers=1)}
    differences = [
        compare(RULES, ["basic", "mimic"], seed=seed, **options).differences[0]
        for seed in range(50)
    ]
    std_errors = [difference.std_error for difference in differences]
    observed_std_dev = stdev(difference.mean for difference in differences)
    assert observed_std_dev == pytest.approx(mean(std_errors), rel=0.4)


def test_compare_deals_same_shoes_to_all_players_on_both_engines():
    players = ["basic", "mimic", "never-bust"]
    actor_comparison, compiled_comparison = (
        compare(RULES, players, hands=9000, seed=3, crew=Crew(engine))
        for engine in ("actors", "compiled")
    )
    assert actor_comparison.differences == compiled_comparison.differences
    assert len({result.tally.shoes for result in actor_comparison.results}) == 1
    for name, result in zip(players, actor_comparison.results):
        assert result.tally == simulate(RULES, name, hands=result.hands, seed=3).tally
