"""The rules of blackjack as lookup tables, for the solver and the compiled engine.

This module defines no rule: it computes each entry with the methods of `Rules`.
"""

from collections.abc import Callable, Sequence

import numpy as np

from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import OUTCOMES, FinishedHand, Rules
from upcard.protocol.cards import CARD_BY_PIPS

#: Finish types. A hand's finish type and state are all that settlement needs.
UNSPLIT, AFTER_SPLIT, SURRENDERED = FINISH_TYPES = range(3)


class HandStates:
    """One state for each value of `Rules.get_state_key`. State 0 is the empty hand.

    `hands[state]` represents a state, and `transitions[state][pips]` is the next one.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules, self.hands = rules, [Hand()]
        self.transitions: list[list[int]] = []
        state_by_key = {rules.get_state_key(Hand()): 0}
        for hand in self.hands:
            row = [0]  # pips start at 1
            for next_hand in map(hand.add, CARD_BY_PIPS.values()):
                key = rules.get_state_key(next_hand)
                row.append(state_by_key.setdefault(key, len(self.hands)))
                if row[-1] == len(self.hands):
                    self.hands.append(next_hand)
            self.transitions.append(row)

    def tabulate_finished_hands(
        self, function: Callable[[FinishedHand, bool], object]
    ) -> np.ndarray:
        """Return `function(finished_hand, is_split)` by `[finish type, state]`."""
        values = [
            [
                function(
                    FinishedHand(hand, 1, finish_type == SURRENDERED),
                    finish_type == AFTER_SPLIT,
                )
                for hand in self.hands
            ]
            for finish_type in FINISH_TYPES
        ]
        return np.array(values, np.uint8)

    def tabulate_outcomes(self, dealer_hands: Sequence[Hand]) -> np.ndarray:
        """Return `OUTCOMES` indices by `[finish type, state, dealer hand]`."""
        return self.tabulate_finished_hands(
            lambda finished, is_split: [
                OUTCOMES.index(self.rules.determine_outcome(finished, is_split, dealer))
                for dealer in dealer_hands
            ]
        )
