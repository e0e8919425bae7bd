import pytest

from upcard.actors import blackjack
from upcard.actors.blackjack.illegal_moves import explain_illegal_move
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Turn
from upcard.protocol.cards import parse_cards


@pytest.mark.parametrize(
    "notation, cards, hand_count, move, expected",
    [
        ("classroom", "9 9 5", 1, "split", "these rules have no splitting"),
        ("classroom", "6 5 5", 1, "double", "these rules have no doubling"),
        ("casino", "T 6 T", 1, "surrender", "these rules have no surrender"),
        ("casino", "T 6 T", 1, "split", "only two cards of equal value"),
        ("casino", "2 3 6 5", 1, "double", "only on your first two cards"),
        ("casino", "8 8 5", 4, "split", "at most 4 hands"),
        ("HSA", "A A 5", 2, "split", "no resplitting of aces"),
        ("RSA", "A A 5", 2, "hit", "a split ace gets only one card"),
        ("RSA", "A A 5", 2, "double", "a split ace gets only one card"),
        ("NDAS", "8 3 5", 2, "double", "no doubling after a split"),
        ("LS", "8 8 T", 2, "surrender", "no surrender after a split"),
        ("D10", "A 6 5", 1, "double", "only on hard 10-11"),
        ("ES", "T 6 T", 1, "surrender", "you have declined early surrender"),
        ("ES10", "T 6 A", 1, "surrender", "no surrender against an ace"),
    ],
)
def test_illegal_move_has_its_reason(notation, cards, hand_count, move, expected):
    rules = blackjack.rules(notation)
    *hand_cards, upcard = seen = parse_cards(cards)
    hand = Hand.of(*hand_cards)
    moves = rules.get_legal_moves(hand, upcard, hand_count)
    turn = Turn(1, hand, upcard, moves, seen, 1, hand_count)
    assert move not in moves
    assert explain_illegal_move(rules, turn, move).endswith(expected)
