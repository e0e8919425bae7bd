import pytest
from generators import add_card_count_rows, blackjack_rules, charts, seeds
from hypothesis import given, settings
from hypothesis import strategies as st
from published import (
    CASINO_RETURNS,
    CLASSROOM_FRESH_SHOE_RETURN,
    SIX_DECKS,
    create_chart,
)

from upcard.actors.blackjack import GAME, Strategy, rules
from upcard.actors.floor import Crew, simulate
from upcard.actors.strategy.chart_loader import create_built_in_chart
from upcard.actors.strategy.charts.chart import (
    CELL_BY_CODE,
    Chart,
    Row,
    iterate_cell_keys,
)
from upcard.actors.strategy.solver import solve, solver
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import CARD_BY_PIPS, parse_cards


def approx_exact(value):
    return pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize(
    "name, expected_mean",
    [
        ("basic", CLASSROOM_FRESH_SHOE_RETURN),
        ("mimic", -0.0532198723),
        ("never-bust", -0.0574606409),
    ],
)
def test_classroom_returns_match_reference(name, expected_mean):
    analysis = solve(rules(), create_built_in_chart(rules(), name))
    assert analysis.mean == approx_exact(expected_mean)
    assert analysis.composition_mean == approx_exact(-0.0181530679)


def test_classroom_returns_match_reference_when_natural_beats_21():
    analysis = solve(rules(natural_beats_21=True))
    assert analysis.mean == approx_exact(-0.0219830914)
    assert analysis.composition_mean == approx_exact(-0.0218343695)


@pytest.mark.parametrize(
    "decks, natural_beats_21", [(1, 0), (2, 0), (8, 0), (2, 1), (3, 1)]
)
def test_classroom_basic_strategy_matches_reference(decks, natural_beats_21):
    def should_stand(row, upcard):
        if row.kind == "soft":
            stands_on_ace = upcard == 1 and natural_beats_21 and decks <= 2
            return row.number >= 19 or (
                row.number == 18 and (2 <= upcard <= 8 or stands_on_ace)
            )
        return row.number >= (
            12 if 4 <= upcard <= 6 else 13 if upcard in (2, 3) else 17
        )

    chart = solver(
        rules(decks=decks, natural_beats_21=bool(natural_beats_21))
    ).best_chart
    for row, upcard in iterate_cell_keys():
        if row.kind != "pair":
            assert (
                chart.cells[row, upcard]
                == CELL_BY_CODE["S" if should_stand(row, upcard) else "H"]
            )


@pytest.mark.parametrize(
    "upcard, expected",
    [
        (2, [0.139367, 0.133348, 0.130743, 0.123997, 0.119254, 0, 0.353291]),
        (6, [0.166224, 0.106170, 0.106749, 0.101217, 0.097508, 0, 0.422132]),
        (10, [0.112904, 0.112156, 0.113008, 0.335608, 0.035463, 0.077670, 0.213191]),
        (1, [0.128467, 0.130890, 0.130179, 0.131159, 0.052754, 0.310680, 0.115872]),
    ],
)
def test_dealer_outcome_probabilities_match_reference(upcard, expected):
    probabilities = solver(rules()).dealer_outcomes[upcard]
    assert list(probabilities.values()) == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize(
    "overrides, composition_percent, rows, chart_percent", CASINO_RETURNS
)
def test_casino_returns_match_reference(
    overrides, composition_percent, rows, chart_percent
):
    rules_solver = solver(rules("casino", **overrides))
    assert rules_solver.composition_mean == approx_exact(composition_percent / 100)
    if rows:
        assert rules_solver.compute_mean(create_chart(rows)) == approx_exact(
            chart_percent / 100
        )
        assert (
            chart_percent / 100 - 1e-9
            < rules_solver.compute_mean(rules_solver.best_chart)
            < composition_percent / 100
        )


@pytest.mark.parametrize(
    "rule_change, expected_percent",
    [  # from github.com/hhoppe/blackjack, accurate to about 0.01
        ({"hole_card": "none"}, -0.106),
        ({"double": "9-11"}, -0.106),
        ({"double": "10-11"}, -0.201),
        ({"resplit_aces": True}, 0.068),
        ({"hit_split_aces": True}, 0.18),
    ],
)
def test_rule_effect_matches_reference(rule_change, expected_percent):
    base = {"soft_17": "hit", "surrender": "late"}
    before, after = (
        solve(rules("casino", **base, **overrides)).mean
        for overrides in ({}, rule_change)
    )
    assert 100 * (after - before) == pytest.approx(expected_percent, abs=0.012)


@pytest.mark.parametrize(
    "overrides, expected",
    [  # from an independent combinatorial program
        ({}, -0.010009458851),
        ({"hole_card": "peek-ace"}, -0.010813046368),
        ({"charlie": 5}, 0.006574928251),
        ({"charlie": 6}, -0.008271037677),
        ({"charlie": 7}, -0.009881930892),
        ({"hole_card": "peek-ace", "charlie": 6}, -0.008831454401),
    ],
)
def test_returns_without_splitting_match_reference(overrides, expected):
    table_rules = rules("casino", decks=8, split_hands=1, **overrides)
    assert solver(table_rules).composition_mean == pytest.approx(expected, abs=1e-10)


def test_early_surrender_effect_matches_reference():
    gain = solve(rules("casino", surrender="early")).mean - CASINO_RETURNS[0][3] / 100
    assert 100 * gain == pytest.approx(0.63, abs=0.01)


@given(blackjack_rules(st.just(1)), charts, seeds)
@settings(max_examples=10)
def test_solver_matches_compiled_engine(table_rules, chart, seed):
    settings = GAME.rulebook.get_settings(table_rules) | {
        "reshuffle-below": table_rules.shoe_size
    }
    chart = add_card_count_rows(chart, table_rules, seed)
    table_rules, player = rules(**settings), Strategy("", chart=chart)
    result = simulate(
        table_rules, player, hands=3_000_000, seed=seed, crew=Crew("compiled")
    )
    assert (
        abs(result.mean - solver(table_rules).compute_mean(chart))
        < 4 * result.std_error
    )


def test_mistake_cost_equals_gain_from_correcting_its_cell():
    rules_solver = solver(rules("casino"))
    rows_with_mistakes = SIX_DECKS | {
        "hard 12": "S H S S S H H H H H",
        "hard 16": "S S S S S S H H H H",
        "soft 18": "S Ds Ds Ds Ds S S H S H",
        "pair 8": "P P P P P P P P H P",
    }
    chart = create_chart(rows_with_mistakes)
    mistakes = rules_solver.find_mistakes(chart)
    keys = {f"{mistake.row} v {mistake.upcard}" for mistake in mistakes}
    assert keys == {"hard 12 v 2", "hard 16 v 7", "soft 18 v 10", "pair 8 v 10"}
    assert mistakes == sorted(mistakes, key=lambda mistake: -mistake.cost)
    for mistake in mistakes:
        corrected_chart = Chart(
            chart.cells | {(mistake.row, mistake.upcard): CELL_BY_CODE[mistake.best]}
        )
        assert mistake.cost == pytest.approx(
            rules_solver.compute_mean(corrected_chart)
            - rules_solver.compute_mean(chart)
        )


def test_no_single_cell_change_improves_basic_strategy():
    rules_solver = solver(rules("casino", decks=1, surrender="late"))
    best_mean = rules_solver.compute_mean(rules_solver.best_chart)
    close_cells = [("hard", 16, 10), ("hard", 12, 4), ("soft", 18, 1), ("pair", 7, 10)]
    for kind, number, upcard in close_cells:
        for code in ["H", "S", "Dh", "Ds", "Rh", "Rs"] + ["P"] * (kind == "pair"):
            changed_cells = rules_solver.best_chart.cells | {
                (Row(kind, number), upcard): CELL_BY_CODE[code]
            }
            assert rules_solver.compute_mean(Chart(changed_cells)) <= best_mean + 1e-13


def test_move_values_ranks_moves_for_16_against_10():
    values = solver(rules("casino", surrender="late")).move_values(
        Hand.of(*parse_cards("T 6")), CARD_BY_PIPS[10]
    )
    assert list(values) == ["surrender", "hit", "stand", "double"]
    assert values["surrender"] == approx_exact(-0.5)
    assert values["double"] == pytest.approx(2 * values["hit"], abs=1e-3)


def test_insurance_value_depends_on_remaining_cards():
    value = solver(rules("casino", decks=1)).compute_insurance_value(
        Hand.of(*parse_cards("9 2"))
    )
    assert value == approx_exact(16 / 49 * 1 - 33 / 49 * 0.5)
