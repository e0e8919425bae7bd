from fractions import Fraction

import numpy as np
import pytest
from published import PUBLISHED_COUNT_FILE

from upcard.actors import blackjack
from upcard.actors.floor import compare
from upcard.actors.strategy.counting.count_file import load_counting_system
from upcard.actors.strategy.counting.index import Index, format_cell_key
from upcard.actors.strategy.counting.system import TRUE_COUNTS, CountMethod
from upcard.actors.strategy.indices.analysis import (
    compute_betting_correlation,
    compute_insurance_correlation,
)
from upcard.actors.strategy.indices.cache import load_plays
from upcard.actors.strategy.indices.generator import find_best_index, find_crossings
from upcard.actors.strategy.indices.shoes import ShoeModel, convert_counts

RAMP = "0:1,1:2,2:4,3:8,4:12"
HI_LO_TAGS = (-1, 1, 1, 1, 1, 1, 0, 0, 0, -1)
CASINO = blackjack.rules("casino")
EUROPEAN = blackjack.rules("european")
ONE_DECK = blackjack.rules("casino", decks=1)
EARLY_SURRENDER = blackjack.rules("casino", surrender="early")
COUNTS = np.array(TRUE_COUNTS)


def get_plays(rules, tags=HI_LO_TAGS, method=CountMethod()):
    """Return the generated plays by a name such as `stand 16 v 10`."""
    return {
        f"{play.move} {format_cell_key(play.key)}" if play.key else play.move: play
        for play in load_plays(rules, tags, method)
    }


def assert_index_within_one(play, expected):
    assert play.index in [Index((expected + error,)) for error in (-1, 0, 1)], play


@pytest.mark.parametrize("move", ["stand", "double", "split", "surrender"])
def test_hi_lo_indices_are_within_one_of_published(move):
    rules = blackjack.rules(
        "casino", surrender="late" if move == "surrender" else "none"
    )
    plays = get_plays(rules)
    for key, index in load_counting_system(PUBLISHED_COUNT_FILE).indices[move].items():
        play = plays[f"{move} {format_cell_key(key)}"]
        assert_index_within_one(play, *index.boundaries)


@pytest.mark.parametrize("rules, expected", [(CASINO, 3.0), (ONE_DECK, 1.4)])
def test_insurance_crossing_matches_published(rules, expected):
    assert get_plays(rules)["insure"].crossings == pytest.approx([expected], abs=0.15)


def test_indices_follow_dealer_hitting_soft_17():
    plays = get_plays(blackjack.rules("casino", soft_17="hit"))
    published = {"double 11 v A": -1, "stand 12 v 6": -3, "stand 16 v A": 3}
    for name, expected in published.items():
        assert_index_within_one(plays[name], expected)


def test_indices_follow_missing_hole_card():
    plays = get_plays(EUROPEAN)
    assert not {"double 11 v A", "double 10 v A", "double 10 v 10"} & set(plays)
    assert_index_within_one(plays["double 11 v 10"], 4)


def test_early_surrender_has_indices_for_totals_and_pairs():
    plays = get_plays(EARLY_SURRENDER)
    assert plays["surrender 14 v 10"].index.includes_count(0)
    assert plays["surrender 8,8 v 10"].index.includes_count(0)
    assert not plays["surrender 8,8 v 10"].index.includes_count(-6)


def test_classroom_has_standing_indices_only():
    assert {play.move for play in get_plays(blackjack.rules()).values()} == {"stand"}


def test_unbalanced_running_count_matches_published_ko_indices():
    ko_tags = (-1, 1, 1, 1, 1, 1, 1, 0, 0, -1)
    plays = get_plays(CASINO, ko_tags, CountMethod(initial_count=-20))
    # At KO's pivot of +4, the true count is about +4 at every depth.
    for name in ("stand 15 v 10", "double 10 v 10", "double 10 v A"):
        assert abs(plays[name].index.boundaries[0] - 4) <= 2
    assert plays["insure"].index.boundaries[0] in range(0, 4)


def test_initial_count_shifts_every_running_count_index():
    ko_tags = (-1, 1, 1, 1, 1, 1, 1, 0, 0, -1)
    plays, shifted_plays = (
        get_plays(blackjack.rules(), ko_tags, CountMethod(initial_count=count))
        for count in (-4, 6)
    )
    assert plays.keys() == shifted_plays.keys()
    for name, play in plays.items():
        assert shifted_plays[name].index.boundaries[0] == play.index.boundaries[0] + 10


def test_halving_tags_halves_solved_true_counts_but_not_shoes():
    halves = tuple(Fraction(tag, 2) for tag in HI_LO_TAGS)
    whole, half = (ShoeModel(CASINO, t, CountMethod()) for t in (HI_LO_TAGS, halves))
    assert half.compositions == pytest.approx(whole.compositions)
    assert half.compute_true_counts(0.5, 3) == pytest.approx(
        whole.compute_true_counts(1, 3) / 2
    )
    assert half.compute_weights(0.5, 3).sum() == pytest.approx(
        whole.compute_weights(1, 3).sum()
    )


@pytest.mark.parametrize(
    "method, expected",
    [
        (CountMethod("floor"), [-2, -1, 0, 1]),
        (CountMethod("truncate"), [-1, 0, 0, 1]),
        (CountMethod("round"), [-2, 0, 0, 2]),
        (CountMethod(initial_count=-20), [-27, -21, -19, -13]),
    ],
)
def test_convert_counts_applies_method(method, expected):
    tag_sums, four_decks = np.array([-7, -1, 1, 7]), np.array(208)
    assert convert_counts(method, tag_sums, four_decks).tolist() == expected


@pytest.mark.parametrize(
    "advantages, expected_index, expected_crossings",
    [
        (COUNTS - 2.5, Index((3,)), (2.5,)),
        (2.5 - COUNTS, Index((3,), True), (2.5,)),
        (2.5 - abs(COUNTS), Index((-2, 3)), (-2.5, 2.5)),
        (abs(COUNTS) - 2.5, Index((-2, 3), True), (-2.5, 2.5)),
    ],
)
def test_best_index_covers_positive_advantages(
    advantages, expected_index, expected_crossings
):
    assert find_best_index(advantages) == expected_index
    assert find_crossings(advantages) == expected_crossings


@pytest.mark.parametrize(
    "name, betting, insurance",
    [
        ("hi-lo", 0.97, 0.76),
        ("hi-opt-1", 0.88, 0.85),
        ("hi-opt-2", 0.91, 0.91),
        ("omega-2", 0.92, 0.85),
        ("zen", 0.96, 0.85),
        ("ko", 0.98, 0.78),
        ("red-7", 0.97, 0.77),
        ("halves", 0.99, 0.72),
    ],
)
def test_correlations_match_published(name, betting, insurance):
    system = load_counting_system(name)
    assert compute_insurance_correlation(system) == pytest.approx(insurance, abs=0.005)
    assert compute_betting_correlation(CASINO, system) == pytest.approx(
        betting, abs=0.02
    )


def compare_with_default(rules, hands, **options):
    """Return the default Hi-Lo counter's lead, in standard errors."""
    players = [
        blackjack.strategy(rules, ramp=RAMP, **{"count": "hi-lo", **overrides})
        for overrides in ({}, options)
    ]
    [difference] = compare(rules, players, hands=hands, seed=1).differences
    return difference.mean / difference.std_error


# Each hand count makes the expected lead about eight standard errors.
@pytest.mark.parametrize(
    "rules, hands",
    [(CASINO, 24_000_000), (ONE_DECK, 1_000_000), (blackjack.rules(), 4_000_000)],
    ids=["casino", "one deck", "classroom"],
)
def test_generated_indices_beat_no_indices(rules, hands):
    assert compare_with_default(rules, hands, indices="none") > 4


@pytest.mark.parametrize(
    "count, method",
    [("red-7", {}), ("halves", {"true_count": "round", "deck_estimate": "half"})],
)
def test_generated_indices_beat_no_indices_for_other_methods(count, method):
    players = [
        blackjack.strategy(ONE_DECK, count=count, indices=indices, **method)
        for indices in (None, "none")
    ]
    [difference] = compare(ONE_DECK, players, hands=2_000_000, seed=1).differences
    assert difference.mean > 4 * difference.std_error


def test_generated_indices_beat_published_list_without_hole_card():
    assert compare_with_default(EUROPEAN, 14_000_000, count=PUBLISHED_COUNT_FILE) > 4
