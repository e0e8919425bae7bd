import csv
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest
from published import CLASSROOM_FRESH_SHOE_RETURN

from upcard.actors import bac, blackjack
from upcard.actors.floor import Crew, replay, simulate
from upcard.actors.records.reader import open_trace
from upcard.protocol.blackjack.messages import Settled
from upcard.protocol.errors import InputError

CLASSROOM_RULES = blackjack.rules()
SEVEN_SEAT_RULES = blackjack.rules("casino", seats=7)
COMPILED_CREW = Crew("compiled")


def assert_mean_close(result, expected_mean, reference_std_error=0):
    combined_std_error = (result.std_error**2 + reference_std_error**2) ** 0.5
    assert abs(result.mean - expected_mean) < 4 * combined_std_error


def test_simulate_default_game_matches_published_return():
    result = simulate(seed=1, hands=1_000_003, crew=COMPILED_CREW)
    assert result.hands == 1_000_003
    assert_mean_close(result, -0.018634)
    assert result.std_dev == pytest.approx(0.98335, abs=0.001)
    # tests/test_docs.py runs the README's million hands, on the actors, to this net.
    assert simulate(seed=1, crew=COMPILED_CREW).net_cents == -1_869_200


def test_simulate_on_actors_matches_compiled_engine_over_several_ranges():
    result = simulate(seed=1, hands=200_003)
    assert (result.hands, result.engine) == (200_003, "actors")
    assert result.tally == simulate(seed=1, hands=200_003, crew=COMPILED_CREW).tally


def test_simulate_defaults_to_one_million_hands():
    assert simulate(crew=COMPILED_CREW).hands == 1_000_000


@pytest.mark.parametrize(
    "strategy_name, mean, std_error, std_dev",
    [
        ("basic", -0.018634, 0.000016, 0.98335),
        ("mimic", -0.053278, 0.000031, 0.97675),
        ("never-bust", -0.058292, 0.000031, 0.99391),
    ],
)
def test_classroom_strategy_matches_published_return(
    strategy_name, mean, std_error, std_dev
):
    result = simulate(CLASSROOM_RULES, strategy_name, hands=50_000_000, seed=2)
    assert result.engine == "compiled"
    assert_mean_close(result, mean, std_error)
    assert result.std_dev == pytest.approx(std_dev, abs=0.0002)


def test_classroom_outcome_frequencies_match_published_values():
    result = simulate(hands=50_000_000, seed=3)
    frequencies = {name: n / result.hands for name, n in result.outcomes.items()}
    actual = [frequencies["win"], frequencies["natural"], frequencies["push"]]
    assert actual == pytest.approx([0.38873, 0.04566, 0.08976], abs=0.0003)
    assert result.hands / result.tally.shoes == pytest.approx(16.851, abs=0.003)


def test_casino_rules_match_published_return():
    result = simulate(blackjack.rules("casino"), hands=100_000_000, seed=4)
    assert_mean_close(result, -0.00426)
    assert result.std_dev == pytest.approx(1.154, abs=0.001)


@pytest.mark.parametrize("side", ["player", "banker", "tie"])
@pytest.mark.parametrize("preset", ["classroom", "punto-banco"])
def test_simulated_bac_return_matches_exact_solution(preset, side):
    rules = bac.rules(preset)
    result = simulate(rules, side, hands=10_000_000, seed=5)
    assert_mean_close(result, bac.solve(rules).mean[side])


def test_confidence_interval_has_95_percent_coverage():
    rules, run_count = blackjack.rules(penetration=0), 200
    intervals = [
        simulate(rules, hands=300, seed=seed).interval for seed in range(run_count)
    ]
    covered_count = sum(
        low <= CLASSROOM_FRESH_SHOE_RETURN <= high for low, high in intervals
    )
    assert abs(covered_count / run_count - 0.95) < 3 * (0.95 * 0.05 / run_count) ** 0.5


def test_std_error_is_clustered_by_shoe():
    result = simulate(SEVEN_SEAT_RULES, hands=5000, seed=6, log="log.csv")
    winnings_by_shoe = defaultdict(list)
    for row in csv.DictReader(Path("log.csv").read_text().splitlines()):
        winnings_by_shoe[row["shoe"]].append(float(row["won"]))
    shoes = list(winnings_by_shoe.values())
    mean = sum(map(sum, shoes)) / 5000
    sum_of_squares = sum((sum(shoe) - mean * len(shoe)) ** 2 for shoe in shoes)
    expected_std_error = (len(shoes) / (len(shoes) - 1) * sum_of_squares) ** 0.5 / 5000
    assert result.mean == pytest.approx(mean)
    assert result.std_error == pytest.approx(expected_std_error)


def test_std_error_is_none_below_30_shoes():
    rules = blackjack.rules(penetration=0)
    assert simulate(rules, hands=29).std_error is None
    assert simulate(rules, hands=30, seed=1).std_error > 0


@pytest.mark.parametrize("rng", ["splitmix", "ran2"])
def test_simulate_result_is_independent_of_table_and_worker_counts(rng):
    crews = [Crew(workers=1), Crew(workers=1, tables=50), Crew(workers=3, tables=4)]
    first, *others = (
        simulate(hands=20_011, seed=7, rng=rng, crew=crew) for crew in crews
    )
    assert first.hands == 20_011
    assert all(other.tally == first.tally for other in others)


def test_simulate_result_depends_on_seed_and_rng():
    option_sets = [{"seed": 1}, {"seed": 2}, {"seed": 1, "rng": "ran2"}, {}, {}]
    tallies = [simulate(hands=3000, **options).tally for options in option_sets]
    assert all(tallies.count(tally) == 1 for tally in tallies)


@pytest.mark.parametrize(
    "rules", [CLASSROOM_RULES, SEVEN_SEAT_RULES, bac.rules("punto-banco")]
)
def test_short_run_is_prefix_of_longer_run(rules):
    simulate(rules, hands=2000, seed=8, log="long.csv")
    long_log = Path("long.csv").read_text().splitlines()
    for hands in (1, 17, 503):
        result = simulate(rules, hands=hands, seed=8, log="short.csv", overwrite=True)
        assert Path("short.csv").read_text().splitlines() == long_log[: hands + 1]
        last_row = list(csv.DictReader(long_log))[hands - 1]
        assert result.hands == hands
        assert result.net_cents == 100 * Decimal(last_row["total_won"])


def test_player_receives_exactly_the_requested_hand_count():
    settlements = []

    class RecordingPlayer(blackjack.Player):
        def decide(self, turn):
            return "stand"

        def on_settled(self, result):
            settlements.append(result)

    simulate(
        CLASSROOM_RULES, RecordingPlayer, hands=12_345, crew=Crew(workers=1, tables=5)
    )
    assert len(settlements) == 12_345


def test_precision_run_is_reproducible_from_its_hand_count():
    results = [
        simulate(precision=0.001, seed=9, crew=Crew("compiled", workers))
        for workers in (1, 3)
    ]
    low, high = results[0].interval
    assert 0.00095 < (high - low) / 2 <= 0.001
    assert results[0].tally == results[1].tally
    assert simulate(hands=results[0].hands, seed=9).tally == results[0].tally


def test_replay_reproduces_traced_round():
    simulate(SEVEN_SEAT_RULES, hands=1500, seed=10, trace="run.jsonl")
    with open_trace("run.jsonl") as trace:
        traced = [line for line in trace if (line.shoe, line.round) == (9, 4)]
    replayed = replay(SEVEN_SEAT_RULES, seed=10, shoe=9, round=4)
    assert [line.message for line in replayed] == [line.message for line in traced]
    assert any(isinstance(line.message, Settled) for line in replayed)
    with pytest.raises(InputError, match=r"shoe 9 has only \d+ rounds"):
        replay(SEVEN_SEAT_RULES, seed=10, shoe=9, round=99)
