"""The part of the solver's model that depends on the rules and not on the shoe."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import comb
from typing import Optional

import numpy as np

from upcard.actors.strategy.charts.chart import Row
from upcard.actors.strategy.hand_states import HandStates
from upcard.actors.strategy.solver.multisets import (
    ALL_PIPS,
    NATURAL_INDEX,
    DealerHands,
    PlayerHands,
)
from upcard.actors.strategy.solver.probabilities import Branch, ProbabilityPlan
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import HIT, SPLIT, Rules
from upcard.protocol.cards import CARD_BY_PIPS
from upcard.protocol.structs import replace_fields

#: The highest hard totals at which the player and the dealer can draw.
MAX_PLAYER_DRAW_TOTAL, MAX_DEALER_DRAW_TOTAL = 20, 16


@dataclass(frozen=True, eq=False)
class StartingHand:
    """A two-card hand, with its legal moves by upcard pips.

    `split_pips` identifies the pair that it was split from, or is None if unsplit.
    """

    hand: Hand
    hand_index: int
    branch: int
    split_pips: Optional[int]
    legal_moves: dict[int, tuple[str, ...]]

    @property
    def order_count(self) -> int:
        """The number of orders in which the two cards can be dealt."""
        return 1 if self.split_pips or self.hand.pair else 2

    @cached_property
    def pair_row(self) -> Optional[Row]:
        """The hand's pair row, or None if it cannot be split."""
        can_split = SPLIT in self.legal_moves[1]
        return Row("pair", self.hand.cards[0].pips) if can_split else None


class Layout:
    """The hands, branches and outcomes under `rules`.

    Branch 0 is the unsplit hand. Each splittable pair adds two branches, with
    coefficients from `compute_split_terms`.
    """

    def __init__(self, rules: Rules) -> None:
        states = HandStates(rules)
        self.rules, self.state_hands = rules, states.hands
        self.hands = PlayerHands(states)
        #: By state: the legal moves of a hand of three or more cards, or else none.
        self.later_moves = [
            rules.get_legal_moves(hand, CARD_BY_PIPS[2]) if len(hand.cards) > 2 else ()
            for hand in states.hands
        ]
        self.starting_hands: list[StartingHand] = []
        self.branches = [Branch(1, {0: 1}, np.arange(len(self.hands.packed)))]
        #: By pips: the most hands that a pair can be split into.
        self._max_hands: dict[int, int] = {}
        for first_pips in ALL_PIPS:
            for second_pips in range(first_pips, 11):
                self._add_starting_hand(first_pips, second_pips, 0, 1)
        for pips in ALL_PIPS:
            self._add_split_branches(pips)
        dealer = DealerHands(states)
        self.plan = ProbabilityPlan(self.hands, dealer, self.branches)
        #: `OUTCOMES` indices by `[finish type, player state, dealer outcome]`.
        self.outcomes = states.tabulate_outcomes(dealer.final_hands)
        #: By upcard - 1: whether hands are played against a dealer's natural.
        self.plays_against_natural = ~np.isin(ALL_PIPS, rules.peek_pips)
        #: By upcard - 1: whether doubles and splits are at stake against a natural.
        self.risks_further_bets = self.plays_against_natural & (
            not rules.limits_loss(dealer.final_hands[NATURAL_INDEX])
        )

    def can_finish_round(self, composition: Sequence[float]) -> bool:
        """Return whether `composition` has too many pips for any round to use up."""
        hand_count = max(
            min(self._max_hands[pips], max(int(count), 1))
            for pips, count in zip(ALL_PIPS, composition)
        )
        highest_pips = [
            pips
            for pips in reversed(ALL_PIPS)
            for _ in range(min(int(composition[pips - 1]), hand_count + 1))
        ]
        # All hands but one bust. Then either that one has 21 and the dealer must draw,
        # or it must draw and the dealer holds the next two highest cards.
        bust_count = hand_count - 1
        bust_total = bust_count * MAX_PLAYER_DRAW_TOTAL + sum(highest_pips[:bust_count])
        last_total = max(
            21 + MAX_DEALER_DRAW_TOTAL,
            MAX_PLAYER_DRAW_TOTAL + sum(highest_pips[bust_count:][:2]),
        )
        shoe_total = sum(pips * count for pips, count in zip(ALL_PIPS, composition))
        return shoe_total > bust_total + last_total

    def _add_split_branches(self, pips: int) -> None:
        card, max_hands = CARD_BY_PIPS[pips], 1
        pair = Hand.of(card, card)
        while SPLIT in self.rules.get_legal_moves(pair, card, max_hands):
            max_hands += 1
        self._max_hands[pips] = max_hands
        if max_hands == 1:
            return
        for second_pips in ALL_PIPS:
            branch = len(self.branches) + (second_pips == pips)
            self._add_starting_hand(pips, second_pips, branch, max_hands)
        counts = self.hands.counts
        can_hit = HIT in self.rules.get_legal_moves(pair, card, max_hands)
        is_reachable = (counts.sum(1) == 2) | can_hit
        for held_count, terms in enumerate(compute_split_terms(max_hands), 1):
            in_branch = is_reachable & (counts[:, pips - 1] >= held_count)
            self.branches.append(Branch(pips, terms, in_branch.nonzero()[0]))

    def _add_starting_hand(
        self, first_pips: int, second_pips: int, branch: int, hand_count: int
    ) -> None:
        hand = Hand.of(CARD_BY_PIPS[first_pips], CARD_BY_PIPS[second_pips])
        legal_moves = {
            pips: self.rules.get_legal_moves(hand, upcard, hand_count)
            if branch
            else self.rules.get_available_moves(hand, upcard)
            for pips, upcard in CARD_BY_PIPS.items()
        }
        hand_index = self.hands.get_index(hand)
        split_pips = first_pips if branch else None
        self.starting_hands.append(
            StartingHand(hand, hand_index, branch, split_pips, legal_moves)
        )


_get_cached_layout = lru_cache(maxsize=2)(Layout)


def build_layout(rules: Rules) -> Layout:
    """Return a cached layout, which rules that differ only in their shoe share."""
    return _get_cached_layout(
        replace_fields(type(rules), rules.normalize_table(), decks=1)
    )


def compute_split_terms(max_hands: int) -> tuple[Counter[int], Counter[int]]:
    """Return the coefficients for a pair that is always resplit, up to `max_hands`.

    A split hand's play depends only on its own cards, so its value depends only on how
    many other second cards are known to be pair cards or non-pair cards. By
    inclusion-exclusion (non-pair = any - pair), every case reduces to one hand with
    some pair cards removed from the shoe.

    Each counter maps the number of pair cards removed, outside the hand, to the hand's
    coefficient. The first is for hands whose second card is not a pair card, and the
    second is for hands whose second card is one.
    """
    unpaired_terms: Counter[int] = Counter()
    paired_terms: Counter[int] = Counter()

    def add_terms(
        terms: Counter[int], multiplier: int, hand_count: int, non_pair_count: int
    ) -> None:
        for k in range(non_pair_count + 1):
            coefficient = multiplier * (-1) ** k * comb(non_pair_count, k)
            terms[hand_count - 1 + k] += coefficient

    def enumerate_deals(hand_count: int, dealt_count: int) -> None:
        """Recurse from `hand_count` hands, `dealt_count` with a non-pair card."""
        pending_count = hand_count - dealt_count
        if pending_count and hand_count < max_hands:
            enumerate_deals(hand_count + 1, dealt_count)
            enumerate_deals(hand_count, dealt_count + 1)
            return
        if dealt_count:
            add_terms(unpaired_terms, dealt_count, hand_count, dealt_count - 1)
        if pending_count:
            add_terms(unpaired_terms, pending_count, hand_count, dealt_count)
            add_terms(paired_terms, pending_count, hand_count, dealt_count)

    enumerate_deals(2, 0)
    return unpaired_terms, paired_terms
