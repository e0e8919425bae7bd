from dataclasses import replace
from math import exp

import pytest
from published import PUBLISHED_COUNT_FILE

from upcard.actors import blackjack
from upcard.actors.floor import simulate
from upcard.actors.strategy.counting.counter import FLOOR, compute_count
from upcard.actors.testing import rehearse
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Bet, Decision, Reply, Settled
from upcard.protocol.cards import parse_cards
from upcard.protocol.messages import Refilled
from upcard.protocol.terms import Terms

RAMP = "0:1,1:2,2:4,3:8,4:12"
CASINO = blackjack.rules("casino")
LIBERAL_RULES = blackjack.rules("casino", surrender="late", resplit_aces=True)


def create_counter(rules, ramp=RAMP):
    return blackjack.strategy(rules, count=PUBLISHED_COUNT_FILE, ramp=ramp)


@pytest.mark.parametrize(
    "running_count, cards_seen, expected",
    [(2, 26, 4), (-1, 1, -2), (1, 0, 1), (0, 51, 0), (0, 52, 0)],
)
def test_true_count_is_floored_per_unseen_deck(running_count, cards_seen, expected):
    assert compute_count(running_count, cards_seen, 52, 1, 1, FLOOR) == expected


HI_LO_INDICES = """
    T 6 T stand 0;  T 5 T stand 4;  T 6 9 stand 5;  T 2 2 stand 3;  T 2 3 stand 2;
    T 2 4 stand 0;  T 2 5 stand -2; T 2 6 stand -1; T 3 2 stand -1; T 3 3 stand -2;
    6 5 A double 1; 6 4 T double 4; 6 4 A double 4; 5 4 2 double 1; 5 4 7 double 3;
    T T 5 split 5;  T T 6 split 4;  5 5 T double 4; T 4 T surrender 3;
    7 7 T surrender 3; T 5 T surrender 0; T 5 9 surrender 2; T 5 A surrender 1
"""


@pytest.mark.parametrize("entry", HI_LO_INDICES.split(";"), ids=str.strip)
def test_move_changes_at_each_index(entry):
    *cards, move, index = entry.split()
    *hand_cards, upcard = parse_cards(" ".join(cards))
    rules, hand = LIBERAL_RULES if move == "surrender" else CASINO, Hand.of(*hand_cards)
    charts, moves = create_counter(rules).charts, rules.get_legal_moves(hand, upcard)
    assert charts[int(index)].select_move(hand, upcard, moves) == move
    move_below_index = "stand" if move == "split" else "hit"
    assert charts[int(index) - 1].select_move(hand, upcard, moves) == move_below_index


def test_counter_surrenders_16_and_splits_eights_at_any_count():
    ten, six, eight = parse_cards("T 6 8")
    for chart in create_counter(LIBERAL_RULES).charts.values():
        for cards, move in [((ten, six), "surrender"), ((eight, eight), "split")]:
            hand = Hand.of(*cards)
            assert (
                chart.select_move(hand, ten, LIBERAL_RULES.get_legal_moves(hand, ten))
                == move
            )


def play_rounds(cards, rounds, **overrides):
    rules = blackjack.rules("casino", decks=1, **overrides)
    terms = Terms(
        rules, 1, cards=parse_cards(cards), min_bet=0, max_bet=1200, rounds=rounds
    )
    return rehearse(terms, create_counter(rules))


def test_bet_depends_only_on_previous_rounds():
    # 5 and 6 double to 15 against 2, 3, 4, 5, 6: eight low cards, 44 unseen.
    bets = play_rounds("5 2 6 3 4 4 5 6 T T T T", rounds=2).messages(Bet)
    assert [(bet.true_count, bet.amount) for bet in bets] == [(0, 100), (9, 1200)]


@pytest.mark.parametrize("hole_card", ["7", "K", "2"])
def test_count_includes_visible_cards_but_not_hole_card(hole_card):
    # 16 v 10 has index 0. The running count is +1 with 9, 2, 5 and -1 with 9, 7.
    decisions = play_rounds(f"9 T 2 {hole_card} 5", rounds=1, double="none").messages(
        Decision
    )
    assert [decision.move for decision in decisions] == ["hit", "stand"]
    assert (
        play_rounds(f"9 T 7 {hole_card}", rounds=1).messages(Decision)[0].move == "hit"
    )


def test_counter_insures_from_true_count_3():
    assert not play_rounds("2 A 3 9", rounds=1).messages(Reply)[0].accept
    assert play_rounds("2 2 A 3 3 9", rounds=1, seats=2).messages(Reply)[0].accept


def test_count_includes_all_cards_shown_since_shuffle():
    rules = blackjack.rules("casino", decks=2, seats=3)
    rehearsal = rehearse(
        Terms(rules, 5, min_bet=0, max_bet=1200), create_counter(rules)
    )
    assert not rehearsal.messages(Refilled)
    seen_cards, expected_counts = [], []
    for result in rehearsal.messages(Settled, "table"):
        pips_seen = [card.pips for card in seen_cards]
        running_count = sum((2 <= pips <= 6) - (pips in (1, 10)) for pips in pips_seen)
        expected_counts += [running_count * 52 // (104 - len(seen_cards))] * 3
        seen_cards += result.cards
    assert [bet.true_count for bet in rehearsal.messages(Bet)] == expected_counts


@pytest.mark.parametrize(
    "rules, expected_units, expected_std_dev",
    [(CASINO, 1.713, 3.908), (LIBERAL_RULES, 2.323, 3.844)],
)
def test_hi_lo_matches_reference_results(rules, expected_units, expected_std_dev):
    result = simulate(rules, create_counter(rules), hands=60_000_000, seed=1)
    advantage = result.advantage
    std_error = (advantage.units_per_100_std_error**2 + 0.016**2) ** 0.5
    assert abs(advantage.units_per_100 - expected_units) < 4 * std_error
    assert result.std_dev == pytest.approx(expected_std_dev, abs=0.01)

    mean, variance = advantage.units_per_100 / 100, result.std_dev**2
    assert advantage.n0 == pytest.approx(variance / mean**2)
    assert advantage.score == pytest.approx(1e6 / advantage.n0)
    assert advantage.risk_of_ruin(50_000) == pytest.approx(
        exp(-2 * 500 * mean / variance)
    )

    rows = {row.true_count: row for row in advantage.list_pooled_rows()}
    kelly_bets = replace(advantage, unit=1000).compute_kelly_ramp(1_000_000, 12)
    # Smoothing moves an edge by less than its standard error.
    smoothed_edge = kelly_bets[2] * rows[2].variance / 1e6
    assert smoothed_edge == pytest.approx(rows[2].edge, abs=rows[2].edge_std_error)
    assert (kelly_bets[-2], max(kelly_bets.values())) == (1000, 12_000)
    if rules is CASINO:
        percentages = [100 * rows[count].frequency for count in range(-2, 5)]
        expected = [12.38, 18.91, 26.67, 11.81, 6.50, 3.69, 2.10]
        assert percentages == pytest.approx(expected, abs=0.08)


def test_zero_unit_hand_is_played_and_counted():
    with_zero_bets, flat = (
        simulate(CASINO, create_counter(CASINO, ramp), hands=5000, seed=2).advantage
        for ramp in ("0:0,1:1", "0:1")
    )
    for row, flat_row in zip(with_zero_bets.by_true_count(), flat.by_true_count()):
        assert (row.hands, row.edge) == (flat_row.hands, flat_row.edge)
        assert row.units == (row.true_count >= 1)


def test_estimates_are_withheld_for_one_shoe():
    advantage = simulate(
        CASINO, create_counter(CASINO), hands=1, cards="T 9 T 8"
    ).advantage
    assert (
        advantage.n0
        is advantage.risk_of_ruin(10**4)
        is advantage.compute_kelly_ramp(10**4, 12)
        is None
    )
    assert advantage.by_true_count()[0].edge_std_error is None


def test_risk_of_ruin_is_withheld_without_bets():
    advantage = simulate(
        CASINO, create_counter(CASINO, "0:0,50:1"), hands=2000, seed=1
    ).advantage
    assert advantage.risk_of_ruin(10**4) is None
