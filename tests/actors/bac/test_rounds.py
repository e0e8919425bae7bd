"""Scripted Bac rounds and exact odds. Cards alternate Player, Banker."""
from itertools import product

import pytest

from upcard.actors.bac import rules, solve
from upcard.actors.testing import rehearse, scripted, stacked
from upcard.protocol.bac.messages import Settled
from upcard.protocol.messages import Refused

RANK_BY_VALUE = "TA23456789"

#: Indexed by Banker value, then Player third-card value. `D` means draw.
TABLEAU = """
    DDDDDDDDDD
    DDDDDDDDDD
    DDDDDDDDDD
    DDDDDDDD-D
    --DDDDDD--
    ----DDDD--
    ------DD--
    ----------
""".split()


def play_round(table_rules, cards, *sides):
    rehearsal = rehearse(
        stacked(table_rules, cards, bet=1000), scripted(*sides or ["player"])
    )
    return rehearsal.messages(Settled)[0]


@pytest.mark.parametrize("banker, third_value", product(range(8), range(10)))
def test_banker_draws_by_tableau_after_player_draws(banker, third_value):
    cards = f"K Q 5 {RANK_BY_VALUE[banker]} {RANK_BY_VALUE[third_value]} 2"
    result = play_round(rules("punto-banco"), cards)
    assert len(result.player.cards) == 3
    assert len(result.banker.cards) == (3 if TABLEAU[banker][third_value] == "D" else 2)


@pytest.mark.parametrize("player, banker", product(range(10), range(10)))
def test_two_card_values_determine_draws(player, banker):
    cards = f"K Q {RANK_BY_VALUE[player]} {RANK_BY_VALUE[banker]}"
    result = play_round(rules("punto-banco"), cards)
    has_natural = player >= 8 or banker >= 8
    assert len(result.player.cards) == (3 if player <= 5 and not has_natural else 2)
    if has_natural or player > 5:
        assert len(result.banker.cards) == (3 if banker <= 5 and not has_natural else 2)


@pytest.mark.parametrize(
    "preset, cards, side, values, expected_net",
    [
        ("classroom", "9 7 7 5", "player", (6, 2), 1000),
        ("classroom", "9 7 7 5", "banker", (6, 2), -1000),
        ("classroom", "6 A 4 K", "banker", (0, 1), 1000),
        ("classroom", "J 5 Q 5", "tie", (0, 0), 1000),
        ("classroom", "J 5 Q 5", "player", (0, 0), -1000),
        ("punto-banco", "2 K 3 4 Q 5", "player", (5, 4), 1000),
        ("punto-banco", "2 K 3 9", "banker", (5, 9), 950),
        ("punto-banco", "8 K K 8", "banker", (8, 8), 0),
        ("punto-banco", "8 K K 8", "tie", (8, 8), 8000),
    ],
)
def test_round_has_expected_values_and_net(preset, cards, side, values, expected_net):
    result = play_round(rules(preset), cards, side)
    assert (result.player.value, result.banker.value) == values
    assert result.scores[0].won == expected_net


def test_dealer_refuses_bet_on_unknown_side():
    rehearsal = rehearse(stacked(rules()), scripted("dragon", "tie"))
    assert "not 'dragon'" in rehearsal.messages(Refused)[0].reason
    assert rehearsal.messages(Settled)[0].bet_on == "tie"


def test_solver_matches_classroom_reference():
    solution = solve(rules())
    assert solution.ways == {"player": 2_927_104, "banker": 2_927_104, "tie": 643_192}
    expected = {"player": -0.098992212, "banker": -0.098992212, "tie": -0.802015575}
    assert solution.mean == pytest.approx(expected, abs=1e-9)
    assert solve(rules(on_tie="push")).mean["player"] == 0


@pytest.mark.parametrize(
    "decks, ways, return_percentages",
    [
        (
            8,
            [2_292_252_566_437_888, 2_230_518_282_592_256, 475_627_426_473_216],
            [-1.0579, -1.2351, -14.3596],
        ),
        (
            1,
            [6_737_232_640, 6_548_674_432, 1_372_227_328],
            [-1.0117, -1.2864, -15.7461],
        ),
    ],
)
def test_solver_matches_punto_banco_reference(decks, ways, return_percentages):
    solution, sides = solve(rules("punto-banco", decks=decks)), [
        "banker",
        "player",
        "tie",
    ]
    assert [solution.ways[side] for side in sides] == ways
    assert [round(100 * solution.mean[side], 4) for side in sides] == return_percentages
