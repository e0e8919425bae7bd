"""The rules of blackjack as lookup tables, for the solver and the compiled engine.

This module defines no rule: it computes each entry with the protocol's functions.
"""

from functools import cache

import numpy as np

from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import OUTCOMES, FinishedHand, Rules
from upcard.protocol.cards import CARD_BY_PIPS

#: SessionResult types. A hand's finish type and state are all that settlement needs.
UNSPLIT, AFTER_SPLIT, SURRENDERED = range(3)


def _get_state_key(hand: Hand) -> tuple[object, ...]:
    """Return every property of `hand` that a rule or a chart depends on."""
    if hand.bust:
        return ("bust",)
    if len(hand.cards) > 2:
        return (hand.total, hand.soft)
    starts_with_ace = bool(hand.cards) and hand.cards[0].pips == 1
    return (hand.total, hand.soft, len(hand.cards), hand.pair, starts_with_ace)


@cache
def build_hand_states() -> tuple[list[Hand], np.ndarray]:
    """Return a representative hand for each state, and `transitions[state, pips]`.

    State 0 is the empty hand.
    """
    hands, state_by_key, transitions = [Hand()], {_get_state_key(Hand()): 0}, []
    for hand in hands:
        row = [0] * 16  # a power of two, so that the engine indexes by shifting
        for pips, card in CARD_BY_PIPS.items():
            next_hand = hand.add(card)
            row[pips] = state_by_key.setdefault(_get_state_key(next_hand), len(hands))
            if row[pips] == len(hands):
                hands.append(next_hand)
        transitions.append(row)
    return hands, np.array(transitions, np.uint8)


def create_finished_hand(finish_type: int, hand: Hand) -> FinishedHand:
    return FinishedHand(hand, 1, finish_type == SURRENDERED)


def tabulate_outcomes(rules: Rules) -> np.ndarray:
    """Return `OUTCOMES` indices by `[finish type, player state, dealer state]`."""
    hands, _ = build_hand_states()

    def list_outcome_indices(finish_type: int, hand: Hand) -> list[int]:
        finished_hand = create_finished_hand(finish_type, hand)
        is_split = finish_type == AFTER_SPLIT
        return [
            OUTCOMES.index(
                rules.determine_outcome(finished_hand, is_split, dealer_hand)
            )
            for dealer_hand in hands
        ]

    return np.array(
        [
            [list_outcome_indices(finish_type, hand) for hand in hands]
            for finish_type in (UNSPLIT, AFTER_SPLIT, SURRENDERED)
        ],
        np.uint8,
    )
