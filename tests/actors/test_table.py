import pytest

from upcard.actors import bac
from upcard.actors.game.progression import Progression
from upcard.actors.testing import Sent, Solo
from upcard.protocol.messages import (
    Close,
    Depart,
    Join,
    Left,
    OpenRound,
    Score,
    Settled,
    Shuffle,
    Shuffled,
)
from upcard.protocol.terms import Terms


def start_table(**terms):
    solo = Solo("table", Terms(bac.rules(reshuffle_below=15), 1, **terms))
    assert solo.start() == [Sent("deck", Shuffle(1))]
    open_round = OpenRound(1, True, (terms.get("bankroll"),))
    assert solo.tell(Shuffled(52)) == [Sent("dealer", open_round)]
    return solo


@pytest.mark.parametrize(
    "terms, won, cards_used, expected",
    [
        ({}, 100, 37, OpenRound(2, False, (None,))),
        ({}, 100, 38, Close("shoe")),
        ({"rounds": 1}, 100, 4, Close("rounds")),
        ({"rounds": 1}, 100, 38, Close("shoe")),
        ({"bankroll": 200}, -100, 4, OpenRound(2, False, (100,))),
        ({"bankroll": 199}, -100, 4, Close("broke")),
        ({"bankroll": 200}, 100, 38, Shuffle(2)),
        ({"bankroll": 200, "stop_at": 300}, 100, 4, Close("target")),
        ({"bankroll": 200, "stop_at": 301}, 100, 4, OpenRound(2, False, (300,))),
        ({"bankroll": 100, "rounds": 1}, -100, 4, Close("broke")),
    ],
)
def test_table_sends_expected_message_after_settlement(
    terms, won, cards_used, expected
):
    [sent] = start_table(**terms).tell(Settled((Score("", 100, won),), cards_used))
    assert sent.message == expected


def test_table_closes_session_when_player_leaves():
    assert start_table(bankroll=100).tell(Left()) == [Sent("dealer", Close("quit"))]


def test_table_keeps_one_pending_change_for_each_seat():
    solo = Solo("table", Terms(bac.rules(), 1, bankroll=500, is_shared=True))
    solo.tell(Join("Ann", 700), "player1")
    for _ in range(100):
        solo.tell(Depart("disconnected"), "player1")
        solo.tell(Join("Ann", None), "player1")
    assert len(solo.actor.seat_changes) == 1
    assert solo.tell(Shuffled(52)) == [Sent("dealer", OpenRound(1, True, (700,), (1,)))]


@pytest.mark.parametrize(
    "progression, results, expected_bets",
    [
        ("martingale", [-1, -1, 0, -1, -1, 1], [2, 4, 4, 8, 10, 1]),
        ("paroli", [1, 0, 1, 1, 1, -1], [2, 2, 4, 1, 2, 1]),
    ],
)
def test_progression_updates_bet_up_to_maximum(progression, results, expected_bets):
    state, actual_bets = Progression(progression, 1), []
    for won in results:
        state.record_result(won)
        actual_bets.append(state.get_bet(10))
    assert actual_bets == expected_bets
