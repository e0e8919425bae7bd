from collections import Counter
from itertools import permutations

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.bac.solver import _enumerate_deals
from upcard.protocol.errors import InputError


def count_bac_wins(pips):
    """Deal every order of six of the cards `pips` by the punto banco tableau."""
    banker_draws_on = {3: set(range(10)) - {8}, 4: range(2, 8), 5: range(4, 8)}
    banker_draws_on |= {6: (6, 7), 7: ()}
    wins = Counter()
    for deal in permutations([value % 10 for value in pips], 6):
        player, banker = sum(deal[0:4:2]) % 10, sum(deal[1:4:2]) % 10
        if max(player, banker) < 8:
            if player <= 5:
                player = (player + deal[4]) % 10
                if banker <= 2 or deal[4] in banker_draws_on[banker]:
                    banker = (banker + deal[5]) % 10
            elif banker <= 5:
                banker = (banker + deal[4]) % 10
        wins[["tie", "player", "banker"][(player > banker) - (player < banker)]] += 1
    return wins


def test_bac_small_shoe_matches_brute_force():
    solution = bac.solve(
        bac.rules("punto-banco"), composition=(2, 0, 1, 1, 0, 1, 0, 1, 0, 2)
    )
    assert solution.ways == count_bac_wins([1, 1, 3, 4, 6, 8, 10, 10])


def test_bac_effects_of_removal_match_enumeration():
    # Tie pays 1:1. From A A 2 2 3 the hands tie in 16 + 16 of 120 deals: A2 v A2, and
    # A3 v 22. Without the 3 they tie in 16 of 24.
    composition = (2, 2, 1, 0, 0, 0, 0, 0, 0, 0)
    solution = bac.solve(bac.rules(), composition=composition, effects_of_removal=True)
    assert solution.effects_of_removal["3"]["tie"] == pytest.approx(
        2 * (16 / 24 - (16 + 16) / 120), abs=1e-10
    )
    assert solution.effects_of_removal["4"] is None


@pytest.mark.parametrize(
    "preset, edges",
    [
        ("ez", (0.997753, 1.016093, 1.018301)),
        ("super-6", (1.427821, 1.454808, 1.458104)),
    ],
)
def test_banker_exception_matches_reference_edges(preset, edges):
    for decks, edge in zip((2, 6, 8), edges):
        solution = bac.solve(bac.rules(preset, decks=decks))
        assert -100 * solution.mean["banker"] == pytest.approx(edge, abs=5e-7)


@pytest.mark.parametrize("preset", ["ez", "super-6"])
def test_effects_of_removal_apply_banker_exception(preset):
    rules = bac.rules(preset)
    solution = bac.solve(rules, effects_of_removal=True)
    change = bac.solve(rules, removed="6").mean["banker"] - solution.mean["banker"]
    assert solution.effects_of_removal["6"]["banker"] == pytest.approx(change)


def test_even_money_banker_bet_warns_only_without_exception():
    rules = bac.rules("punto-banco", banker_pays="1:1")
    assert bac.solve(rules).mean["banker"] > 0
    [warning] = rules.list_warnings()
    assert "ez or super-6" in warning
    for preset in ("punto-banco", "ez", "super-6"):
        assert bac.rules(preset).list_warnings() == []


def test_solve_rejects_rules_of_another_game():
    with pytest.raises(InputError, match="rules: must be Bac rules"):
        bac.solve(blackjack.rules())


def test_sweep_of_payouts_and_decks_enumerates_the_deals_once():
    bac.solve(bac.rules("punto-banco"))
    miss_count = _enumerate_deals.cache_info().misses
    solution = bac.solve(bac.rules("ez", decks=6, tie_pays="9:1"))
    assert _enumerate_deals.cache_info().misses == miss_count
    assert solution.mean["tie"] == pytest.approx(10 * solution.probability["tie"] - 1)
