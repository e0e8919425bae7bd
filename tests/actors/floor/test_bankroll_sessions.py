from functools import partial

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import Crew, sessions
from upcard.actors.floor.bankroll_sessions import DEFAULT_ROUNDS
from upcard.actors.floor.crew import MAX_ACTOR_HANDS
from upcard.protocol.errors import InputError

#: With a shuffle before every round, Player bets are independent Bernoulli trials.
FRESH_SHOE_RULES = bac.rules(penetration=0)
WIN_PROBABILITY = 2_927_104 / 6_497_400
LOSS_PROBABILITY = 1 - WIN_PROBABILITY


CASINO_RULES = blackjack.rules("casino")


def create_counter(ramp="0:1,1:2,2:4,3:8,4:12", **options):
    return blackjack.strategy(CASINO_RULES, "basic", "hi-lo", ramp, "none", **options)


def assert_proportion_close(actual, expected, sample_size):
    std_error = (expected * (1 - expected) / sample_size) ** 0.5
    assert abs(actual - expected) < 4 * std_error


def test_flat_betting_matches_gamblers_ruin_formula():
    result = sessions(
        FRESH_SHOE_RULES,
        "player",
        count=3000,
        bankroll=300,
        bet=100,
        stop_at=700,
        rounds=9999,
        seed=1,
    )
    odds = LOSS_PROBABILITY / WIN_PROBABILITY
    target_probability = (odds**3 - 1) / (odds**7 - 1)
    assert_proportion_close(result.endings["target"], target_probability, 3000)
    assert result.endings["rounds"] == 0
    assert set(result.totals.final_cents) == {0, 700}
    expected_rounds = (3 - 7 * target_probability) / (
        LOSS_PROBABILITY - WIN_PROBABILITY
    )
    assert result.rounds.mean == pytest.approx(expected_rounds, rel=0.07)


@pytest.mark.parametrize(
    "stakes, bankroll, stop_at, ending, probability",
    [
        ("martingale", 700, 800, "broke", LOSS_PROBABILITY**3),
        ("paroli", 100, 800, "target", WIN_PROBABILITY**3),
    ],
)
def test_progression_ends_session_after_streak_of_three(
    stakes, bankroll, stop_at, ending, probability
):
    options = {"bankroll": bankroll, "bet": 100, "stop_at": stop_at, "stakes": stakes}
    result = sessions(FRESH_SHOE_RULES, "player", count=3000, seed=2, **options)
    assert_proportion_close(result.endings[ending], probability, 3000)


def test_max_bet_caps_martingale_progression():
    options = {"count": 200, "bet": 1000, "stakes": "martingale", "seed": 3}
    result = sessions(FRESH_SHOE_RULES, max_bet=3000, **options)
    paths = [sample.balances for sample in result.totals.bankroll_samples]
    bet_sizes = {abs(b - a) for path in paths for a, b in zip(path, path[1:])}
    assert bet_sizes == {1000, 2000, 3000}


def test_sessions_default_to_assignment_stop_conditions():
    result = sessions(bac.rules(), count=500, seed=4)
    assert result.rounds.maximum == 50
    assert (result.money.minimum, result.money.maximum) == (0, 200_000)
    assert sum(result.endings.values()) == pytest.approx(1)


@pytest.mark.parametrize("engine", ["actors", "compiled"])
def test_sessions_result_is_independent_of_worker_count(engine):
    rules = blackjack.rules("casino", seats=2)
    serial_result, parallel_result = (
        sessions(rules, count=400, rounds=20, seed=5, crew=Crew(engine, n)).totals
        for n in (1, 2)
    )
    assert serial_result == parallel_result


def test_counter_risk_of_ruin_matches_independent_program():
    options = {"bankroll": 150_000, "bet": 1000, "hours": 10, "seed": 6}
    result = sessions(CASINO_RULES, create_counter(), count=40_000, **options)
    assert (result.terms.stop_at, result.terms.rounds) == (None, 1000)
    assert result.as_dict()["engine"] == "compiled"
    assert_proportion_close(result.endings["broke"], 0.1803, 40_000)


def test_max_bet_caps_each_hand_of_counter():
    counter = create_counter("0:2x9")
    options = {"bet": 100, "max_bet": 300, "rounds": 10, "seed": 7}
    result = sessions(CASINO_RULES, counter, count=5, **options)
    assert result.wagered_cents == 5 * 10 * 2 * 300


def test_watching_counter_keeps_bankroll_whatever_other_players_win():
    counter = create_counter(wong_in=50, other_players=2)
    result = sessions(CASINO_RULES, counter, count=5, rounds=10, seed=8)
    assert result.totals.final_cents == {100_000: 5}
    assert (result.hands, result.wagered_cents) == (50, 0)
    assert result.as_dict()["rules"] == CASINO_RULES


def test_counter_rejects_progression():
    with pytest.raises(InputError, match="stakes: must be flat for a counter"):
        sessions(CASINO_RULES, create_counter(), stakes="paroli")


@pytest.mark.parametrize("engine", ["actors", "compiled"])
@pytest.mark.parametrize(
    "options, expected_cents",
    [
        ({"stop_at": "none"}, None),
        ({"hours": 0.5}, None),
        ({"hours": 0.5, "stop_at": 400}, 400),
        ({}, 600),
    ],
)
def test_target_defaults_to_double_unless_hours_are_given(
    engine, options, expected_cents
):
    options = {"bankroll": 300, "bet": 100, "crew": Crew(engine), **options}
    result = sessions(FRESH_SHOE_RULES, "player", count=100, seed=1, **options)
    assert result.terms.stop_at == expected_cents
    if expected_cents:
        assert result.money.maximum == expected_cents
    else:
        assert result.money.maximum > 600 and result.endings["target"] == 0


def test_martingale_without_target_or_limit_has_useful_mean_interval():
    options = {"bet": 1000, "stakes": "martingale", "stop_at": "none", "seed": 1}
    result = sessions(FRESH_SHOE_RULES, "player", count=500, **options)
    low, high = result.money.mean_interval
    # Each dollar wagered loses the house edge on average.
    expected_loss = (LOSS_PROBABILITY - WIN_PROBABILITY) * result.wagered_cents / 500
    assert low < 100_000 - expected_loss < high < low + 20_000


def test_hours_are_converted_at_hands_per_hour():
    result = sessions(FRESH_SHOE_RULES, count=1, hours=1.5, hands_per_hour=60)
    assert (result.terms.rounds, result.hours) == (90, 1.5)


@pytest.mark.parametrize("fraction, engine", [(0.02, "actors"), (2, "compiled")])
def test_auto_compiles_only_long_runs(fraction, engine):
    count = int(fraction * MAX_ACTOR_HANDS / DEFAULT_ROUNDS)
    assert sessions(FRESH_SHOE_RULES, count=count).engine == engine


@pytest.mark.parametrize("engine", ["actors", "compiled"])
def test_bankroll_percentiles_match_shorter_sessions(engine):
    play = partial(sessions, FRESH_SHOE_RULES, count=40, seed=9, bankroll=2500, bet=100)
    result = play(rounds=900, crew=Crew(engine))
    rounds = list(result.bankroll_percentiles)
    assert 50 < len(rounds) <= 102
    assert (rounds[0], rounds[-1]) == (0, result.rounds.maximum)
    for number, percentiles in result.bankroll_percentiles.items():
        balances = [2500] * 40
        if number:
            totals = play(rounds=number, crew=Crew("compiled", workers=1)).totals
            balances = sorted(totals.final_cents.elements())
        expected_ranks = {5: 2, 25: 10, 50: 20, 75: 30, 95: 38}
        assert percentiles == {p: balances[r - 1] for p, r in expected_ranks.items()}


@pytest.mark.parametrize(
    "options, error_pattern",
    [
        ({"stop_at": 100_000}, r"stop_at: must be from \$1,000.01"),
        ({"bet": 200_000}, "more than the bankroll"),
        ({"max_bet": 100}, r"max_bet: must be from \$100.00"),
        ({"stakes": "martingal"}, "did you mean martingale"),
        ({"rounds": 0}, "rounds: must be an integer"),
        ({"hours": 2, "rounds": 50}, "hours: cannot be used with"),
        ({"hours": "nan"}, "hours: must be a number"),
        ({"hours": 0.001}, "must be from 1 to 1,000,000 rounds"),
        ({"hours": 10_001}, "must be from 1 to 1,000,000 rounds"),
        ({"hands_per_hour": 0}, "hands_per_hour: must be an integer"),
        (
            {"player": bac.Player, "stakes": "paroli"},
            "stakes: must be flat for a custom",
        ),
        ({"player": bac.Player, "crew": Crew("compiled")}, "cannot run a custom"),
        ({"player": blackjack.Player}, "does not play bac"),
        ({"stop_at": "never"}, "stop_at: must be an integer"),
        ({"rng": "ran2", "crew": Crew("compiled")}, "cannot shuffle with ran2"),
    ],
)
def test_sessions_rejects_invalid_options(options, error_pattern):
    with pytest.raises(InputError, match=error_pattern):
        sessions(FRESH_SHOE_RULES, **options)
