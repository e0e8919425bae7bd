from fractions import Fraction
from math import floor, trunc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from upcard.actors import blackjack
from upcard.actors.strategy.counting.counter import (
    CardCounter,
    build_count_tables,
    compute_count,
)
from upcard.actors.strategy.counting.system import CountMethod
from upcard.actors.strategy.indices.selection import configure_counting_system
from upcard.actors.strategy.indices.shoes import convert_counts
from upcard.protocol.cards import FULL_DECK, parse_cards


def create_counter(count, decks=6, cards="", **options):
    rules = blackjack.rules("casino", decks=decks)
    system = configure_counting_system(count, rules, **options)
    counter = CardCounter(build_count_tables(system, decks))
    counter.add_cards(parse_cards(cards) if cards else ())
    return counter


@given(
    st.integers(-60, 60),
    st.integers(0, 311),
    st.sampled_from([1, 2]),
    st.sampled_from([("exact", 1), ("half", 26), ("full", 52)]),
    st.sampled_from(list(enumerate(["floor", "truncate", "round"]))),
)
def test_player_and_index_model_match_definition_of_true_count(
    total, cards_seen, scale, estimate, rounding
):
    (estimate_name, unit), (rounding_code, rounding_name) = estimate, rounding
    unseen_count = 312 - cards_seen
    multiples = range(312, 0, -unit)  # descending, so that a tie rounds up
    estimated_count = min(multiples, key=lambda count: abs(count - unseen_count))
    exact = Fraction(total, scale) / Fraction(estimated_count, 52)
    rounded = [floor(exact), trunc(exact), floor(exact + Fraction(1, 2))][rounding_code]
    expected = max(-50, min(50, rounded))
    assert compute_count(total, cards_seen, 312, scale, unit, rounding_code) == expected
    method = CountMethod(rounding_name, estimate_name)
    arrays = np.array(total / scale), np.array(unseen_count)
    assert convert_counts(method, *arrays) == expected


@pytest.mark.parametrize(
    "cards_seen, deck_unit, expected",
    [(26, 52, 6), (27, 52, 12), (13, 26, 6), (14, 26, 8), (100, 26, 24)],
)
def test_deck_estimate_rounds_ties_up_and_is_never_zero(
    cards_seen, deck_unit, expected
):
    assert compute_count(12, cards_seen, 104, 1, deck_unit, 0) == expected


@pytest.mark.parametrize(
    "count, decks, options, initial_count, final_count",
    [
        ("ko", 1, {}, 0, 4),
        ("KO", 6, {}, -20, 4),
        ("ko", 6, {"initial_count": 0}, 0, 24),
        ("red7", 2, {}, -4, 0),
        ("red-7", 8, {}, -16, 0),
    ],
)
def test_unbalanced_count_runs_from_initial_count_to_pivot(
    count, decks, options, initial_count, final_count
):
    counter = create_counter(count, decks, **options)
    assert counter.get_betting_count() == initial_count
    counter.add_cards(FULL_DECK * decks)
    assert counter.get_betting_count() == counter.get_true_count() == final_count


def test_red_seven_counts_only_hearts_and_diamonds():
    assert create_counter("red-7", cards="7H 7D").get_running_count() == -10
    assert create_counter("red-7", cards="7S 7C").get_running_count() == -12


def test_halves_keeps_half_points_until_division():
    counter = create_counter("halves", decks=1, cards="2 5 5 7 9 8 8 8")
    assert (counter.get_running_count(), counter.get_true_count()) == (3.5, 4)


@pytest.mark.parametrize(
    "count, cards, expected",
    [
        # Thirteen cards with a running count of 0 leave 3/4 of a deck, and 3 aces
        # on average. Four aces are one extra, and none are three short.
        ("hi-opt-1", "2 2 2 2 7 7 7 7 8 8 8 8 9", 1),
        ("hi-opt-1", "A A A A 7 7 7 7 8 8 8 8 9", -4),
        ("hi-opt-2", "A A A A 8 8 8 8 9 9 9 3 3", -6),  # (2 - 2 * 3) / 0.75
    ],
)
def test_side_count_adjusts_bets_but_not_plays(count, cards, expected):
    counter = create_counter(count, 1, cards, side_count="aces")
    assert counter.get_betting_count() == expected
    assert counter.get_true_count() == create_counter(count, 1, cards).get_true_count()
