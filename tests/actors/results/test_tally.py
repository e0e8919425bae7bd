from collections import Counter

import numpy as np
import pytest

from upcard.actors.results.tally import Moments, Tally
from upcard.protocol.messages import Score


@pytest.mark.parametrize("large_value", [2**25 + 1, 2**27 + 1, 10**13 + 1])
def test_moments_stay_exact_when_squares_overflow_float_or_int64(large_value):
    moments = Moments.from_rows(np.array([[large_value, -large_value, 3]], np.int64))
    assert moments.products[0][0] == 2 * large_value**2 + 9


def test_tally_supports_ten_trillion_hands_at_maximum_bet():
    bet = 10**8
    shoe_totals = np.array([[bet, -bet], [bet, bet], [1, 1]], np.int64)
    scores = Counter([Score("win", bet, bet), Score("loss", bet, -bet)])
    tally = Tally(scores, Moments.from_rows(shoe_totals))
    for _ in range(43):
        tally += tally
    assert (tally.hands, tally.wagered, tally.net) == (2**44, 2**44 * bet, 0)
    assert tally.std_dev == pytest.approx(bet)
    assert tally.std_error == pytest.approx(2**-22)


@pytest.mark.parametrize("shoe_count, expected", [(100, None), (10_000, 0)])
def test_std_error_without_wins_is_withheld_until_run_is_long(shoe_count, expected):
    shoe_totals = np.array([[-100], [100], [1]], np.int64).repeat(shoe_count, axis=1)
    scores = Counter({Score("loss", 100, -100): shoe_count})
    assert Tally(scores, Moments.from_rows(shoe_totals)).std_error == expected


def test_moments_with_counts_equal_moments_of_repeated_columns():
    counts = np.array([3, 1, 500])
    for value in (7, 2**30):  # 500 squares of 2**30 overflow int64
        rows = np.array([[-5, 0, value], [1, 2, 3]], np.int64)
        expected = Moments.from_rows(np.repeat(rows, counts, axis=1))
        assert Moments.from_rows(rows, counts) == expected
