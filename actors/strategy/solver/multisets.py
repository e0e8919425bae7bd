"""Every hand that the player can hold and that the dealer can stand on.

All orders of the same cards are equally likely, so a hand is a multiset. It is packed
into an integer with a 5-bit count per card value, so that addition merges two hands.
"""

from itertools import filterfalse

import numpy as np

from upcard.actors.strategy.hand_states import HandStates
from upcard.protocol.blackjack.hand import Hand

ALL_PIPS = range(1, 11)
#: The packed multiset of a single card, by pips.
PACKED_CARD = {pips: 1 << 5 * (pips - 1) for pips in ALL_PIPS}
PACKED_CARDS = np.array(list(PACKED_CARD.values()), np.int64)

DEALER_OUTCOMES = ("17", "18", "19", "20", "21", "natural", "bust")
NATURAL_INDEX = DEALER_OUTCOMES.index("natural")
BUST_INDEX = DEALER_OUTCOMES.index("bust")


def count_cards(packed_hands: np.ndarray) -> np.ndarray:
    """Return the card counts of `packed_hands`, indexed `[hand, pips - 1]`."""
    counts: np.ndarray = packed_hands[:, None] // PACKED_CARDS % 32
    return counts


def get_outcome_index(hand: Hand) -> int:
    """Return the index in `DEALER_OUTCOMES` of the dealer's final `hand`."""
    name = "bust" if hand.bust else "natural" if hand.natural else str(hand.total)
    return DEALER_OUTCOMES.index(name)


class PlayerHands:
    """The multisets, indexed by ascending hard total. Index -1 represents a bust."""

    def __init__(self, hand_states: HandStates) -> None:
        state_hands, transitions = hand_states.hands, hand_states.transitions
        levels: list[dict[int, int]] = [{0: 0}] + [{} for _ in range(21)]
        for total, level in enumerate(levels):
            for packed_hand, state in level.items():
                for pips in ALL_PIPS[: 21 - total]:
                    child = packed_hand + PACKED_CARD[pips]
                    levels[total + pips][child] = transitions[state][pips]
        states = {hand: state for level in levels for hand, state in level.items()}
        self._index_by_hand = {hand: index for index, hand in enumerate(states)}
        self.packed = np.array(list(states), np.int64)
        self.counts = count_cards(self.packed)
        self.states = np.array(list(states.values()))
        self.sizes = self.counts.sum(1)
        self.totals = np.array([hand.total for hand in state_hands])[self.states]
        self._packed_order = self.packed.argsort()
        bounds = np.cumsum([len(level) for level in levels])
        #: The range of hand indices for each hard total from 1 to 21.
        self.levels = {
            total: slice(bounds[total - 1], bounds[total]) for total in range(1, 22)
        }
        #: `[hand, pips - 1]`: the hand index after adding or removing that card.
        self.children = self.find_indices(self.packed[:, None] + PACKED_CARDS)
        self.parents = self.find_indices(self.packed[:, None] - PACKED_CARDS)

    def get_index(self, hand: Hand) -> int:
        return self._index_by_hand[sum(PACKED_CARD[card.pips] for card in hand.cards)]

    def find_indices(self, packed_hands: np.ndarray) -> np.ndarray:
        """Return the index of each of `packed_hands`, or -1 if it is not a hand."""
        order = self._packed_order
        indices = order[np.searchsorted(self.packed[order], packed_hands) % len(order)]
        return np.where(self.packed[indices] == packed_hands, indices, -1)


class DealerHands:
    """The multisets on which the dealer stands, with the outcome of each.

    Busts are the remainder, so they are not enumerated. In their place `BUST_INDEX`
    labels the ten lone upcards, whose probability is that of all outcomes together.
    """

    def __init__(self, hand_states: HandStates) -> None:
        state_hands, transitions = hand_states.hands, hand_states.transitions
        hits = list(map(hand_states.rules.dealer_hits, state_hands))
        #: A hand for each of `DEALER_OUTCOMES`.
        self.final_hands = [Hand()] * len(DEALER_OUTCOMES)
        for hand in filterfalse(hand_states.rules.dealer_hits, state_hands):
            self.final_hands[get_outcome_index(hand)] = hand

        nodes = list(PACKED_CARD.values())
        states = {PACKED_CARD[pips]: transitions[0][pips] for pips in ALL_PIPS}
        order_counts = dict(zip(nodes, np.eye(10)))
        outcomes = dict.fromkeys(nodes, BUST_INDEX)
        for node in nodes:  # breadth first, so a node follows all of its parents
            if not hits[states[node]]:
                outcomes[node] = get_outcome_index(state_hands[states[node]])
                continue
            for pips in ALL_PIPS:
                child, state = node + PACKED_CARD[pips], transitions[states[node]][pips]
                if child in states:
                    order_counts[child] += order_counts[node]
                elif not state_hands[state].bust:
                    states[child] = state
                    order_counts[child] = order_counts[node].copy()
                    nodes.append(child)

        self.packed = np.array(list(outcomes), np.int64)
        self.counts = count_cards(self.packed)
        self.outcomes = np.array(list(outcomes.values()))
        #: `[hand, upcard - 1]`: the number of orders in which the dealer draws it.
        self.order_counts = np.array([order_counts[node] for node in outcomes])
