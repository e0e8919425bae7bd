"""Short versions of the experiments in tests/benchmarks/coverage.py."""
import coverage_experiments as experiments
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import sessions

CASINO = blackjack.rules("casino")
RUN_COUNT = 300


def compute_tolerance(coverage):
    """Return three standard errors of a measured coverage of 95%."""
    return 3 * (0.95 * 0.05 / coverage.reported_count) ** 0.5


def assert_nominal_coverage(coverage):
    assert coverage.reported_count > 0.9 * coverage.trial_count
    assert coverage.rate == pytest.approx(0.95, abs=compute_tolerance(coverage))


@pytest.mark.parametrize("spots", [1, 7])
def test_counter_intervals_have_nominal_coverage(spots):
    ramp = "0:1,1:2,2:4,3:8,4:12"
    counter = blackjack.strategy(CASINO, count="hi-lo", ramp=ramp, spots=spots)
    runs = experiments.simulate_runs(CASINO, counter, 600, RUN_COUNT)
    assert_nominal_coverage(experiments.measure_edge_coverage(*runs, range(-2, 3)))
    for coverage in experiments.measure_risk_coverage(*runs).values():
        assert_nominal_coverage(coverage)


def test_rare_ramp_interval_has_nominal_coverage():
    counter = blackjack.strategy(CASINO, count="hi-lo", ramp="0:0,8:1")
    runs = experiments.simulate_runs(CASINO, counter, 2000, RUN_COUNT)
    assert_nominal_coverage(experiments.measure_return_coverage(*runs))


@pytest.mark.parametrize("shoe_count", [30, 100, 300])
def test_tie_bet_interval_is_withheld_or_has_nominal_miss_rate(shoe_count):
    rules = bac.rules("punto-banco", decks=8, penetration=0)
    results, _ = experiments.simulate_runs(rules, "tie", shoe_count, RUN_COUNT)
    exact_return = -0.143596
    coverage = experiments.Coverage.from_trials(
        (result.interval, exact_return) for result in results
    )
    assert coverage.miss_count / RUN_COUNT < 0.05 + 3 * (0.0475 / RUN_COUNT) ** 0.5
    assert (coverage.reported_count == RUN_COUNT) == (shoe_count == 300)


def test_comparison_intervals_hold_together():
    players = ["basic", "mimic", "never-bust"] + [
        blackjack.strategy(CASINO, count="hi-lo", ramp=ramp)
        for ramp in ("0:1,1:4", "0:1,3:4")
    ]
    assert_nominal_coverage(
        experiments.measure_comparison_coverage(CASINO, players, 100, 200)
    )


def test_martingale_session_intervals_have_at_least_nominal_coverage():
    options = {"stakes": "martingale", "bet": 100, "bankroll": 25_500, "rounds": 20}
    population = sessions(bac.rules(), count=2000, seed=1, **options)
    coverages = experiments.measure_session_coverage(population, 50, RUN_COUNT)
    for name, coverage in coverages.items():
        assert coverage.rate > 0.95 - compute_tolerance(coverage), name
