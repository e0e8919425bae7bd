from collections import Counter
from itertools import permutations

import pytest

from upcard.actors import bac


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
