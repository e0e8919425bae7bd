"""Scripted blackjack rounds. The deal order is player, upcard, player, hole card."""
import pytest
from generators import blackjack_rules, charts, seeds
from hypothesis import given, settings

from upcard.actors.blackjack import Strategy, rules
from upcard.actors.testing import rehearse, scripted, stacked
from upcard.protocol.blackjack.messages import Decision, Offer, Reply, Settled, Turn
from upcard.protocol.cards import format_cards
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import Refused
from upcard.protocol.terms import Terms

NO_PEEK, EUROPEAN = {"hole_card": "no-peek"}, {"hole_card": "none"}
PEEK_ACE = {"hole_card": "peek-ace"}
LATE, EARLY = {"surrender": "late"}, {"surrender": "early"}

#: Test ID -> (rule changes, cards, answers, net dollars for a $10 bet).
CASINO_CASES = {
    "two aces in a hand": ({}, "5 9 A 8 A 5 9", "hit hit hit", 10),
    "the dealer's drawn ace counts 11": ({}, "T 2 9 3 A 4", "stand", -10),
    "a natural is paid without a turn": ({}, "A 7 K 4", "", 15),
    "both have naturals": ({}, "A K Q A", "", 0),
    "a peeked natural ends the round": ({}, "7 T 4 A", "", -10),
    "21 after a split is not a natural": ({}, "A 9 A T K 9", "split", 20),
    "21 after a split pushes a drawn 21": ({}, "A 9 A 2 K Q T", "split", 0),
    "split hands settle separately": ({}, "8 9 8 T 7 K A", "split hit stand", -10),
    "no split after a hit": ({}, "4 T 4 8 K", "hit split stand", 0),
    "insurance pays 2:1": ({}, "T A 9 K", "yes", 0),
    "insurance is lost": ({}, "T A 9 7", "yes stand", 5),
    "even money with a dealer natural": ({}, "A A K K", "yes", 10),
    "even money without a dealer natural": ({}, "A A K 5", "yes", 10),
    "the dealer stands on soft 17": ({}, "T A 7 6", "no stand", 0),
    "the dealer hits soft 17": ({"soft_17": "hit"}, "T A 7 6 4", "no stand", -10),
    "the dealer stands on hard 17": ({"soft_17": "hit"}, "T T 8 7", "stand", 10),
    "a natural pays 6:5": ({"blackjack_pays": "6:5"}, "A 9 K 8", "", 12),
    "a double gets one card": ({}, "5 6 4 T 2 K", "double", 20),
    "a doubled bust": ({}, "T 6 2 T K", "double", -20),
    "a double after a split": ({}, "8 6 8 T 3 9 T 2", "split double stand", 20),
    "splits are limited to four hands": (
        {},
        "8 7 8 T 8 8 8 T T T",
        "split split split stand stand stand stand",
        20,
    ),
    "split aces get one card": ({}, "A 7 A T A 2", "split", -20),
    "aces resplit": ({"resplit_aces": True}, "A 7 A T A 9 9 9", "split split", 30),
    "split aces hit": (
        {"hit_split_aces": True},
        "A 7 A T 2 5 T",
        "split hit stand",
        20,
    ),
    "late surrender": (LATE, "T T 6 9", "surrender", -5),
    "late surrender comes after the peek": (LATE, "T T 6 A", "", -10),
    "late surrender loses the full bet to a natural": (
        LATE | NO_PEEK,
        "T T 6 A",
        "surrender",
        -10,
    ),
    "early surrender loses half to a natural": (EARLY, "T A 6 K", "yes", -5),
    "early surrender, then insurance": (EARLY, "T A 6 K", "no yes", 0),
    "no peek: a natural wins a doubled bet": (NO_PEEK, "6 T 5 A T", "double", -20),
    "peek-ace: a natural under an ace ends the round": (PEEK_ACE, "6 A 5 T", "no", -10),
    "peek-ace: a ten is not checked": (PEEK_ACE, "6 T 5 A T", "double", -20),
    "a Charlie beats 20": ({"charlie": 5}, "2 T 3 T 2 3 2", "hit hit hit", 10),
    "a bust is not a Charlie": ({"charlie": 5}, "2 T 3 T 4 5 T", "hit hit hit", -10),
    "a Charlie beats an unpeeked natural": (
        PEEK_ACE | {"charlie": 5},
        "2 T 3 A 2 3 2",
        "hit hit hit",
        10,
    ),
    "a Charlie after a split": (
        {"charlie": 5},
        "2 T 2 T 3 2 3 2 T",
        "split hit hit hit stand",
        0,
    ),
    "no hole card: a natural wins split bets": (
        EUROPEAN,
        "8 T 8 T T A",
        "split stand stand",
        -20,
    ),
    "the dealer always draws a second card": (EUROPEAN, "T 5 6 K 2", "hit", -10),
    "no hole card: naturals push": (EUROPEAN, "A T K A", "", 0),
    "seats are dealt in turn": ({"seats": 2}, "T 9 7 K 7 T", "stand stand", 0),
}

#: Test ID -> (cards, answers, net dollars for a $1 bet).
CLASSROOM_CASES = {
    "a drawn 21 pushes a natural": ("7 T 4 A T", "hit", 0),
    "20 loses to a natural": ("T A T K", "stand", -1),
    "a natural is paid $2.50 for $1": ("A 5 Q 6", "", 1.5),
    "a bust loses, and the dealer does not draw": ("T 6 6 T K", "hit", -1),
    "the dealer draws to 16": ("T 6 2 T K", "stand", 1),
    "21 stands automatically": ("5 7 6 K K", "hit", 1),
}


def play_round(table_rules, cards, answers, bet, **terms):
    """Play one scripted round, and assert that it uses all `cards` and `answers`."""
    rehearsal = rehearse(
        stacked(table_rules, cards, bet=bet, **terms), scripted(*answers.split())
    )
    assert rehearsal.messages(Settled)[0].cards_used == len(cards.split())
    assert len(rehearsal.messages(Decision) + rehearsal.messages(Reply)) == len(
        answers.split()
    )
    return rehearsal


@pytest.mark.parametrize(
    "changes, cards, answers, expected_net", CASINO_CASES.values(), ids=CASINO_CASES
)
def test_casino_round_has_expected_net(changes, cards, answers, expected_net):
    assert (
        play_round(rules("casino", **changes), cards, answers, 1000).net
        == 100 * expected_net
    )


@pytest.mark.parametrize(
    "cards, answers, expected_net", CLASSROOM_CASES.values(), ids=CLASSROOM_CASES
)
def test_classroom_round_has_expected_net(cards, answers, expected_net):
    assert play_round(rules(), cards, answers, 100).net == 100 * expected_net


@pytest.mark.parametrize(
    "bet, cards, answers, expected_net",
    [
        (500, "A 9 K 8", "", 750),
        (101, "A 9 K 8", "", 151),
        (101, "T 9 6 8", "surrender", -51),
        (101, "T A 6 K", "yes", -1),
    ],
)
def test_winnings_round_down_to_the_cent(bet, cards, answers, expected_net):
    assert play_round(rules("casino", **LATE), cards, answers, bet).net == expected_net


def test_first_split_hand_finishes_before_second_gets_a_card():
    rehearsal = play_round(
        rules("casino"), "8S 9S 8H TS 7S KS AS", "split hit stand", 100
    )
    hands = [
        format_cards(each.hand.cards)
        for each in rehearsal.messages(Settled)[0].hands[0]
    ]
    assert hands == ["8S 7S KS", "8H AS"]


def test_dealer_refuses_illegal_move_and_repeats_turn():
    rehearsal = play_round(rules(), "T 7 9 T", "double stand", 100)
    assert rehearsal.messages(Refused) == [
        Refused("you may hit or stand now, not 'double'", 1)
    ]
    first, repeated = rehearsal.messages(Turn)
    assert first == repeated


def test_three_consecutive_refusals_raise_protocol_error():
    with pytest.raises(ProtocolError, match="player1 was refused 3 times.*round 1"):
        play_round(rules(), "T 7 9 T", "a b c", 100)


def test_dealer_omits_moves_and_offers_that_exceed_bankroll():
    rehearsal = play_round(rules("casino"), "8 A 8 6", "stand", 1000, bankroll=1499)
    assert not rehearsal.messages(Offer)
    assert rehearsal.messages(Turn)[0].moves == ("hit", "stand")


@pytest.mark.parametrize(
    "cards, answers, bankroll",
    [
        ("6 A 5 6", "yes stand", 2000),
        ("8 7 8 T 3 2", "split stand stand", 2000),
        ("8 7 8 T 3 T 2", "split double stand", 3000),
    ],
)
def test_earlier_bets_reduce_funds_available_for_doubling(cards, answers, bankroll):
    def get_last_moves(bankroll):
        rehearsal = play_round(rules("casino"), cards, answers, 1000, bankroll=bankroll)
        return rehearsal.messages(Turn)[-1].moves

    assert "double" not in get_last_moves(bankroll)
    assert "double" in get_last_moves(bankroll + 1000)


@given(blackjack_rules(), charts, seeds)
@settings(max_examples=40)
def test_bankroll_is_never_negative(table_rules, chart, seed):
    terms = Terms(table_rules, seed, "splitmix", (), 100, 100, 350, None, 30)
    balance = 350
    for result in rehearse(terms, Strategy("", chart=chart)).messages(Settled, "table"):
        balance += result.scores[0].won
        assert balance >= 0


@pytest.mark.parametrize("preset", ["classroom", "casino"])
def test_player_messages_are_independent_of_hole_card_until_settled(preset):
    def get_messages_before_settlement(hole_card):
        terms = stacked(rules(preset), f"5S TS 4S {hole_card} 3S 5D")
        lines = rehearse(terms, scripted("hit", "hit", "stand")).lines
        received = [line.message for line in lines if line.receiver == "player1"]
        return received[: [type(message) for message in received].index(Settled)]

    assert (
        get_messages_before_settlement("2H") == get_messages_before_settlement("KH")
        and len(get_messages_before_settlement("2H")) == 4
    )
