"""The compiled engine must match the actor engine, which is the reference.

tests/benchmarks/engines.py runs the property tests with many more examples.
"""
import os
from dataclasses import replace
from fractions import Fraction
from math import sqrt
from statistics import mean, stdev

import numba
import pytest
from generators import (
    RandomSystem,
    add_card_count_rows,
    bac_rules,
    blackjack_rules,
    charts,
    counters,
    create_random_chart,
    create_random_system,
    seeds,
    side_bets,
)
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from upcard.actors import bac, blackjack
from upcard.actors.blackjack import strategies
from upcard.actors.blackjack.kernels import merged_rounds
from upcard.actors.floor import Crew, sessions, simulate
from upcard.actors.floor.crew import MAX_PLAIN_ACTOR_HANDS
from upcard.actors.game.progression import PROGRESSIONS
from upcard.actors.strategy.chart_loader import create_built_in_chart
from upcard.actors.strategy.charts.chart import CELL_BY_CODE, Chart, iterate_cell_keys
from upcard.actors.strategy.counting.system import TRUE_COUNTS, CountMethod
from upcard.protocol.bac.rules import SIDES
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR

bets = st.sampled_from([100, 101, 735, 10**8])
property_settings = settings(max_examples=int(os.getenv("UPCARD_TEST_EXAMPLES", 25)))


@pytest.fixture(autouse=True)
def replace_built_in_charts(monkeypatch):
    """Give other players a random chart: solving each rule set is the slowest step."""
    chart = create_random_chart(3)
    monkeypatch.setattr(strategies, "create_built_in_chart", lambda *_: chart)


def assert_engines_match(rules, player, **options):
    actors, compiled = (
        simulate(rules, player, crew=Crew(engine, workers=1), **options)
        for engine in ("actors", "compiled")
    )
    assert (actors.engine, compiled.engine) == ("actors", "compiled")
    assert actors.tally == compiled.tally
    assert actors.side_bet_tallies == compiled.side_bet_tallies
    assert len(compiled.side_bet_tallies) == len(options.get("side_bets", ()))


def compute_hand_count(rules):
    """Return a hand count that spans dozens of shoes, to exercise interleaving."""
    return min(2500, 40 * rules.max_hands_per_shoe) + 3


def test_numba_bounds_checking_is_enabled():
    assert numba.config.BOUNDSCHECK


@pytest.mark.parametrize("seats", [st.just(1), st.integers(2, 7)], ids=["one", "many"])
@given(data=st.data(), chart=charts, seed=seeds, bet=bets)
@property_settings
def test_engines_match_for_random_blackjack_rules(seats, data, chart, seed, bet):
    rules = data.draw(blackjack_rules(seats))
    player = blackjack.Strategy("", chart=add_card_count_rows(chart, rules, seed))
    assert_engines_match(
        rules, player, hands=compute_hand_count(rules), seed=seed, bet=bet
    )


@pytest.mark.parametrize("spots", [st.just(1), st.integers(2, 7)], ids=["one", "many"])
@given(data=st.data(), seed=seeds)
@property_settings
def test_engines_match_for_random_counters(spots, data, seed):
    rules = data.draw(blackjack_rules(st.just(1)))
    counter = data.draw(counters(rules, spots))
    assert_engines_match(rules, counter, hands=600 // counter.spots, seed=seed, bet=101)


def test_engines_match_with_generated_indices(monkeypatch):
    monkeypatch.setattr(strategies, "create_built_in_chart", create_built_in_chart)
    rules = blackjack.rules("casino")
    counter = blackjack.strategy(rules, count="hi-lo", ramp="0:1,1:2,4:12")
    assert_engines_match(rules, counter, hands=10_000, seed=1)


def test_engines_match_when_merged_round_table_fills(monkeypatch):
    monkeypatch.setattr(merged_rounds, "CAPACITY", 64)
    rules = blackjack.rules("casino")
    counter = blackjack.strategy(rules, count="hi-lo", indices="none", spots=7)
    assert_engines_match(rules, counter, hands=2000, seed=1)


@given(bac_rules, st.sampled_from(["player", "banker", "tie"]), seeds, bets)
@property_settings
def test_engines_match_for_random_bac_rules(rules, side, seed, bet):
    assert_engines_match(
        rules, side, hands=compute_hand_count(rules), seed=seed, bet=bet
    )


def assert_sessions_match(rules, player, **options):
    actors, compiled = (
        sessions(rules, player, crew=Crew(engine, workers=1), **options)
        for engine in ("actors", "compiled")
    )
    assert (actors.engine, compiled.engine) == ("actors", "compiled")
    assert actors.totals == compiled.totals


#: Small bankrolls, so that many bets, doubles, splits and insurances are unaffordable.
session_options = st.fixed_dictionaries(
    {
        "seed": seeds,
        "count": st.just(20),
        "bet": st.just(101),
        "bankroll": st.sampled_from([150, 777, 2500]),
        "max_bet": st.sampled_from([10**6, 333]),
        "stop_at": st.sampled_from([None, 4000]),
        "rounds": st.sampled_from([60, 7, 130]),
    }
)
progressions = st.sampled_from(PROGRESSIONS)


@given(blackjack_rules(st.integers(1, 3)), charts, progressions, session_options)
@property_settings
def test_sessions_match_for_random_blackjack_rules(rules, chart, stakes, options):
    player = blackjack.Strategy("", chart=chart)
    assert_sessions_match(rules, player, stakes=stakes, **options)


@given(st.data(), blackjack_rules(st.just(1)), session_options)
@property_settings
def test_sessions_match_for_random_counters(data, rules, options):
    counter = data.draw(counters(rules, spots=st.sampled_from([1, 1, 3])))
    assert_sessions_match(rules, counter, **options)


@given(bac_rules, st.sampled_from(SIDES), progressions, session_options)
@property_settings
def test_sessions_match_for_random_bac_rules(rules, side, stakes, options):
    assert_sessions_match(rules, side, stakes=stakes, **options)


@st.composite
def side_bet_runs(draw, kind):
    """Generate the rules, the player and the side bets of a run."""
    if kind == "bac":
        rules, player = draw(bac_rules), draw(st.sampled_from(SIDES))
    elif kind == "chart":
        rules = draw(blackjack_rules(st.just(1) | st.integers(2, 7)))
        player = blackjack.Strategy("", chart=draw(charts))
    else:
        rules = draw(blackjack_rules(st.just(1)))
        player = draw(counters(rules, st.just(1)))
        assume(player.ramp.max_hand_count == 1)
    return rules, player, draw(side_bets(rules))


@pytest.mark.parametrize("kind", ["bac", "chart", "counter"])
@given(data=st.data(), seed=seeds)
@property_settings
def test_engines_match_for_random_side_bets(kind, data, seed):
    rules, player, offers = data.draw(side_bet_runs(kind))
    hands = min(1003, compute_hand_count(rules))
    assert_engines_match(
        rules, player, hands=hands, seed=seed, bet=101, side_bets=offers
    )


@pytest.mark.parametrize("kind", ["bac", "chart", "counter"])
@given(data=st.data(), options=session_options)
@property_settings
def test_sessions_match_for_random_side_bets(kind, data, options):
    rules, player, offers = data.draw(side_bet_runs(kind))
    stakes = "flat" if kind == "counter" else data.draw(progressions)
    assert_sessions_match(rules, player, stakes=stakes, side_bets=offers, **options)


def test_dragon_7_count_reproduces_published_figures(tmp_path):
    path = tmp_path / "dragon.toml"
    tags = "A=0 2=0 3=0 4=-1 5=-1 6=-1 7=-1 8=2 9=2 10=0".replace(" ", "\n")
    path.write_text(f'bet = "dragon-7"\ntrigger = 4\n[tags]\n{tags}\n')
    rules = bac.rules("ez", decks=8, reshuffle_below=14)
    options = {"side_bets": [path], "crew": Crew("compiled", workers=1)}
    # Equal batches are independent, so their spread gives each standard error.
    batches = []
    for seed in range(40):
        result = simulate(rules, "banker", hands=10**6, seed=seed, **options)
        (tally,) = result.side_bet_tallies
        units_per_100 = 100 * tally.net / DOLLAR / result.tally.hands
        batches.append((tally.hands / result.tally.hands, tally.mean, units_per_100))
    for values, expected in zip(zip(*batches), (0.09305, 0.0825, 0.768)):
        std_error = stdev(values) / sqrt(len(values))
        assert std_error < expected / 10
        assert mean(values) == pytest.approx(expected, abs=4 * std_error)


@pytest.fixture
def define_bac_bet():
    """Return a decorator that defines the side bet `custom`, for one test."""
    return bac.side_bet("custom", {"win": 5})


def test_side_bet_may_fail_for_impossible_facts(define_bac_bet):
    @define_bac_bet
    def categorize_natural(player, banker, player_card_count, banker_card_count):
        is_natural = player >= 8 and player_card_count == 2
        assert not (is_natural and banker_card_count == 3)
        return "win" if is_natural and player > banker else None

    options = {"hands": 1000, "seed": 1, "side_bets": ["custom"]}
    assert_engines_match(bac.rules("ez"), "banker", **options)


@pytest.mark.parametrize("run", [simulate, sessions])
def test_side_bet_failure_in_played_round_is_raised(run, define_bac_bet):
    define_bac_bet(lambda player: "nine" if player == 9 else None)
    with pytest.raises(InputError, match="custom returned .nine., which has no payout"):
        run(
            bac.rules("ez"),
            "banker",
            side_bets=["custom"],
            crew=Crew("compiled", workers=1),
        )


def test_side_bet_with_large_table_requires_actor_engine(define_bac_bet):
    @define_bac_bet
    def categorize_cards(player_first, player_second, banker_first, banker_second):
        return None

    options = {"rules": bac.rules("ez"), "side_bets": ["custom"]}
    with pytest.raises(InputError, match="cannot tabulate the side bet custom"):
        simulate(crew=Crew("compiled"), **options)
    assert get_selected_engine(hands=10**9, **options) == "actors"


@pytest.mark.parametrize("preset", ["ez", "super-6"])
def test_engines_match_for_banker_exceptions(preset):
    rules, options = bac.rules(preset), {"seed": 1, "bet": 101}
    assert_engines_match(rules, "banker", hands=2000, **options)
    assert_sessions_match(rules, "banker", count=20, rounds=100, **options)


@pytest.mark.parametrize("count, rounds", [(1200, 3), (3, 2500)])
def test_sessions_match_beyond_recording_limits(count, rounds):
    options = {"count": count, "rounds": rounds, "bet": 100, "seed": 1}
    assert_sessions_match(blackjack.rules("casino"), "basic", **options)


def create_splitting_chart(soft_move):
    """Return a chart that uses many cards: it splits pairs and hits hard totals."""
    moves = {"pair": "P", "hard": "H", "soft": soft_move}
    return Chart({key: CELL_BY_CODE[moves[key[0].kind]] for key in iterate_cell_keys()})


def build_alternating_charts(_system, base_chart):
    """Stand on soft totals at odd counts, so that an error in the count is visible."""
    cycle = [base_chart, create_splitting_chart(soft_move="S")]
    return {count: cycle[count % 2] for count in TRUE_COUNTS}


@pytest.mark.parametrize("is_counting", [False, True])
@pytest.mark.parametrize("seats", [1, 7])
@pytest.mark.parametrize("penetration", [0, 1])
def test_engines_match_when_shoe_runs_out(penetration, seats, is_counting, monkeypatch):
    shoe_settings = {"decks": 1, "penetration": penetration}
    shoe_settings["seats"] = 1 if is_counting else seats
    rules = blackjack.rules(
        "casino", resplit_aces=True, hit_split_aces=True, **shoe_settings
    )
    player = blackjack.Strategy("", chart=create_splitting_chart(soft_move="H"))
    if is_counting:
        system = create_random_system(1, True, Fraction(1), 1, CountMethod())
        player = replace(player, system=system, decks=1, spots=seats)
        monkeypatch.setattr(RandomSystem, "build_charts", build_alternating_charts)
    assert_engines_match(rules, player, hands=2500, seed=1)
    if not (is_counting and seats > 1):  # a counter of several hands has no side bets
        offers = ["buster", "lucky-ladies"]
        assert_engines_match(rules, player, hands=2500, seed=1, side_bets=offers)


@pytest.mark.parametrize(
    "options, feature",
    [
        ({"trace": "t"}, "write a trace"),
        ({"log": "l"}, "write a log"),
        ({"rng": "ran2"}, "shuffle with ran2"),
        ({"cards": "A"}, "stack the shoe"),
        ({"player": blackjack.Player}, "run a custom player or bot"),
    ],
)
def test_unsupported_feature_requires_actor_engine(options, feature):
    with pytest.raises(InputError, match=f"the compiled engine cannot {feature}"):
        simulate(crew=Crew("compiled"), **options)
    assert get_selected_engine(hands=10**9, **options) == "actors"


def test_auto_selects_compiled_engine_above_hand_threshold():
    assert get_selected_engine(hands=MAX_PLAIN_ACTOR_HANDS) == "actors"
    assert get_selected_engine(hands=MAX_PLAIN_ACTOR_HANDS + 1) == "compiled"


def get_selected_engine(**options):
    class EngineSelected(Exception):
        pass

    def raise_engine_name(result):
        raise EngineSelected(result.engine)

    with pytest.raises(EngineSelected) as raised:
        simulate(on_progress=raise_engine_name, **options)
    return str(raised.value)
