import pytest

from upcard.actors.blackjack import rules
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import Card, parse_cards


@pytest.mark.parametrize(
    "changes, cards, hand_count, expected",
    [
        ({}, "8 8", 1, "hit stand double split"),
        ({}, "K T", 1, "hit stand double split"),
        ({}, "8 8", 4, "hit stand double"),
        ({}, "4 4 2", 1, "hit stand"),
        ({}, "7 7 7", 1, ""),
        ({"double_after_split": False}, "8 3", 2, "hit stand"),
        ({"double": "9-11"}, "5 4", 1, "hit stand double"),
        ({"double": "9-11"}, "5 3", 1, "hit stand"),
        ({"double": "9-11"}, "A 8", 1, "hit stand"),
        ({"double": "10-11"}, "5 4", 1, "hit stand"),
        ({"double": "10-11"}, "5 6", 1, "hit stand double"),
        ({}, "A 5", 2, ""),
        ({}, "5 A", 2, "hit stand double"),
        ({}, "A A", 2, ""),
        ({"resplit_aces": True}, "A A", 2, "stand split"),
        ({"resplit_aces": True}, "A A", 4, ""),
        ({"hit_split_aces": True}, "A A", 2, "hit stand double"),
        ({"surrender": "late"}, "T 6", 1, "hit stand double surrender"),
        ({"surrender": "late"}, "T 6", 2, "hit stand double"),
        ({"surrender": "late"}, "T 2 4", 1, "hit stand"),
        ({"surrender": "early"}, "T 6", 1, "hit stand double surrender"),
    ],
)
def test_legal_moves_depend_on_rules_and_hand(changes, cards, hand_count, expected):
    hand = Hand.of(*parse_cards(cards))
    legal_moves = rules("casino", **changes).get_legal_moves(
        hand, Card["9C"], hand_count
    )
    assert legal_moves == tuple(expected.split())
