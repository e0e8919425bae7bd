from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from upcard.protocol.blackjack.hand import TWO_CARD_HANDS, Hand
from upcard.protocol.cards import FULL_DECK


@given(st.lists(st.sampled_from(FULL_DECK), max_size=12))
def test_hand_total_uses_best_ace_values(cards):
    card_values = [(1, 11) if card.rank == "A" else (card.pips,) for card in cards]
    totals = set(map(sum, product(*card_values)))
    best_total = max((total for total in totals if total <= 21), default=min(totals))
    hand = Hand.of(*cards)
    assert (hand.total, hand.soft, hand.bust) == (
        best_total,
        best_total > min(totals),
        best_total > 21,
    )


def test_two_card_hands_match_general_constructor():
    assert all(
        TWO_CARD_HANDS[cards[0]][cards[1]] == Hand.of(*cards)
        for cards in product(FULL_DECK, FULL_DECK)
    )
