"""The solvers on part-dealt shoes, and on the European rules."""

import pytest
from brute_force import BruteForce
from published import (
    CASINO_REMOVAL_EFFECTS,
    PART_DEALT_RETURNS,
    SIX_DECKS,
    create_chart,
)

from upcard.actors.blackjack import Strategy, rules
from upcard.actors.floor import Crew, simulate
from upcard.actors.strategy.charts.chart import CELL_BY_CODE, Row
from upcard.actors.strategy.solver import Solver, evaluate_shoe, solve, solver
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import CARD_BY_PIPS, parse_cards
from upcard.protocol.errors import InputError

CASINO = rules("casino")
SMALL_SHOES = [
    ({"split_hands": 1}, (2, 1, 1, 1, 1, 1, 1, 1, 1, 3)),
    ({"split_hands": 2, "surrender": "late"}, (2, 0, 0, 1, 0, 2, 0, 2, 0, 5)),
    ({"split_hands": 2, "hit_split_aces": True}, (3, 0, 0, 0, 2, 0, 0, 0, 2, 5)),
    ({"split_hands": 3, "resplit_aces": True}, (4, 0, 0, 0, 0, 3, 0, 0, 0, 8)),
    ({"split_hands": 2, "charlie": 5}, (2, 4, 0, 0, 0, 0, 0, 0, 1, 6)),
    (
        {"split_hands": 2, "charlie": 5, "hole_card": "peek-ace"},
        (2, 4, 0, 0, 0, 0, 0, 0, 1, 6),
    ),
    (
        {
            "split_hands": 1,
            "charlie": 6,
            "hole_card": "none",
            "natural_takes": "original",
        },
        (3, 3, 2, 0, 0, 0, 0, 0, 0, 4),
    ),
    ({"soft_17": "hit"}, (1, 0, 0, 0, 0, 2, 0, 6, 0, 8)),
    ({"split_hands": 2, "hole_card": "peek-ace"}, (2, 0, 2, 0, 0, 0, 0, 3, 0, 5)),
    (
        {"split_hands": 2, "hole_card": "peek-ace", "natural_beats_21": False},
        (2, 0, 2, 0, 0, 0, 0, 3, 0, 5),
    ),
    ({"split_hands": 2, "hole_card": "none"}, (2, 0, 2, 0, 0, 0, 0, 3, 0, 5)),
    (
        {
            "split_hands": 2,
            "hole_card": "none",
            "natural_takes": "original",
            "surrender": "early-ten",
        },
        (2, 0, 2, 0, 0, 0, 0, 3, 0, 5),
    ),
]


def approx_exact(value):
    return pytest.approx(value, abs=1e-10)


def parse_hand(text):
    return Hand.of(*parse_cards(text))


@pytest.mark.parametrize("composition, split_once, resplit", PART_DEALT_RETURNS)
def test_evaluate_shoe_matches_reference(composition, split_once, resplit):
    two_hand_rules = rules("casino", split_hands=2)
    assert evaluate_shoe(two_hand_rules, composition) == approx_exact(split_once)
    assert evaluate_shoe(CASINO, composition) == approx_exact(resplit)


@pytest.mark.parametrize(
    "hand, upcard, move, expected",
    [
        ("T 6", 10, "stand", -0.5938767459),
        ("T 6", 10, "hit", -0.6547546101),
        ("6 5", 1, "double", 0.4421020579),
        ("T T", 6, "split", 1.0398648037),
    ],
)
def test_move_values_match_reference(hand, upcard, move, expected):
    shoe_solver = solver(CASINO, composition=PART_DEALT_RETURNS[0][0])
    values = shoe_solver.move_values(parse_hand(hand), CARD_BY_PIPS[upcard])
    assert values[move] == approx_exact(expected)


@pytest.mark.parametrize("overrides, composition", SMALL_SHOES)
def test_small_shoe_returns_match_brute_force(overrides, composition):
    table_rules, chart = rules("casino", **overrides), create_chart(SIX_DECKS)
    analysis = solve(table_rules, chart, composition=composition)
    assert analysis.mean == approx_exact(
        BruteForce(table_rules, composition, chart).compute_mean()
    )
    assert analysis.composition_mean == approx_exact(
        BruteForce(table_rules, composition).compute_mean()
    )


@pytest.mark.parametrize("overrides, composition", SMALL_SHOES[-2:])
@pytest.mark.parametrize("cards, pips", [("8 8", 10), ("8 3", 1), ("3 3 8", 10)])
def test_move_values_without_peek_match_brute_force(
    overrides, composition, cards, pips
):
    table_rules = rules("casino", **overrides)
    hand, upcard = parse_hand(cards), CARD_BY_PIPS[pips]
    brute_force = BruteForce(table_rules, composition)
    values = Solver(table_rules, composition).move_values(hand, upcard)
    assert values == approx_exact(
        {move: brute_force.compute_move_value(hand, upcard, move) for move in values}
    )


def test_solver_accepts_shoe_that_longest_round_just_empties():
    # Four split hands bust with three tens each, and the dealer holds two.
    assert evaluate_shoe(CASINO, [0] * 9 + [14]) == approx_exact(0)
    with pytest.raises(InputError, match="13-card shoe is too small"):
        evaluate_shoe(CASINO, [0] * 9 + [13])


def test_insurance_value_uses_fractional_counts():
    shoe_solver = Solver(CASINO, [10.25] * 9 + [50.5])
    probability = 50.5 / (9 * 10.25 + 50.5 - 3)
    assert shoe_solver.compute_insurance_value(parse_hand("9 2")) == approx_exact(
        probability - (1 - probability) / 2
    )


def test_missing_upcard_keeps_full_shoe_moves():
    analysis = solve(CASINO, composition=PART_DEALT_RETURNS[1][0])
    assert 5 not in analysis.dealer_outcomes
    assert analysis.best_chart.cells[Row("hard", 20), 5] == CELL_BY_CODE["S"]
    assert analysis.best_chart.cells[Row("hard", 11), 5] == CELL_BY_CODE["Dh"]


def test_solve_command_reports_reference_effects_of_removal(upcard):
    result = upcard("solve blackjack --rules casino --effects-of-removal --json")
    assert result.json["effects_of_removal"] == approx_exact(
        {label: percent / 100 for label, percent in CASINO_REMOVAL_EFFECTS.items()}
    )


def test_effect_of_removal_is_withheld_for_missing_card_and_small_shoe():
    analysis = solve(CASINO, composition=[1] + [0] * 8 + [13], effects_of_removal=True)
    assert set(analysis.effects_of_removal.values()) == {None}


@pytest.mark.parametrize("game", ["blackjack", "bac"])
def test_removed_cards_equal_their_composition(upcard, game):
    removed, composition = (
        upcard(f"solve {game} --decks 1 {option} --json").json
        for option in ("--removed '5 5 6 K'", "--composition 4,4,4,4,2,3,4,4,4,15")
    )
    assert removed == composition
    assert removed["composition"] == [4, 4, 4, 4, 2, 3, 4, 4, 4, 15]


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ("blackjack --composition 1,2,3", "--composition: must have 10 counts"),
        ("blackjack --composition 4,4,4,4,4,4,4,4,4,-1", "must be an integer"),
        ("blackjack --composition 4,4,4,4,4,4,4,4,4,1.5", "must be an integer"),
        ("blackjack --composition 0,0,0,0,0,0,0,0,0,0", "too small"),
        ("blackjack --composition 9,9,0,0,0,0,0,0,0,0", "too small"),
        ("bac --composition 1,1,1,0,0,0,0,0,0,0", "too small"),
        ("bac --decks 1 --composition 5,4,4,4,4,4,4,4,4,16", "more of a card"),
        ("bac --removed '5 5 5 5 5'", "--removed: 5 appears 5 times"),
        ("bac --removed 5 --composition 4,4,4,4,4,4,4,4,4,16", "cannot be used"),
        (
            "blackjack --decks 1 --removed '5 5 5' --hand 'T 5' --upcard 5",
            "does not contain",
        ),
        (
            "blackjack --rules casino --composition 1,0,0,0,0,0,0,0,0,20 "
            "--hand 'T T' --upcard A",
            "certain to have a natural",
        ),
    ],
)
def test_solve_command_rejects_invalid_shoe(upcard, arguments, expected):
    result = upcard(f"solve {arguments}")
    assert result.status == 2
    assert expected in " ".join(result.err.split())


@pytest.mark.parametrize("hole_card", ["none", "no-peek", "peek-ace"])
def test_natural_taking_original_bet_returns_same_as_peek(hole_card):
    analysis = solve(rules("casino", hole_card=hole_card, natural_takes="original"))
    assert analysis.composition_mean == approx_exact(-0.004028702361)
    assert analysis.best_mean == approx_exact(-0.004059224177)


def test_early_ten_surrender_is_not_offered_against_ace():
    shoe_solver = solver(rules("casino", surrender="early-ten"))
    hand = parse_hand("T 6")
    assert "surrender" not in shoe_solver.move_values(hand, CARD_BY_PIPS[1])
    values = shoe_solver.move_values(hand, CARD_BY_PIPS[10])
    assert values["surrender"] == approx_exact(-0.5)


@pytest.mark.parametrize(
    "overrides",
    [
        {"surrender": "early-ten"},
        {"hole_card": "none", "natural_takes": "original"},
        {"hole_card": "no-peek", "natural_takes": "original", "surrender": "early-ten"},
    ],
)
def test_european_rules_match_compiled_engine(overrides):
    table_rules = rules("casino", decks=1, penetration=0, **overrides)
    analysis = solve(table_rules)
    player = Strategy("", chart=analysis.best_chart)
    result = simulate(
        table_rules, player, hands=10_000_000, seed=1, crew=Crew("compiled")
    )
    assert abs(result.mean - analysis.mean) < 4 * result.std_error
