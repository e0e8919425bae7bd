"""How blackjack deals the facts that side bets read.

The dealer's cards are drawn as if the player took no third card. That is exact, because
the player never acts on an unseen card, and the dealer finishes whatever was played.
"""

from collections import Counter, defaultdict
from functools import cache
from typing import Optional

from upcard.actors.strategy.side_bet_solver import FactModel, Outcomes
from upcard.actors.strategy.solver.layout import (
    MAX_DEALER_DRAW_TOTAL,
    MAX_PLAYER_DRAW_TOTAL,
)
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.blackjack.side_bets import (
    CARD_FACTS,
    FINAL_HAND_FACTS,
    get_dealer_facts,
)
from upcard.protocol.cards import CARD_BY_PIPS
from upcard.protocol.composition import Multiset
from upcard.protocol.side_bets import SideBetKind


def create_fact_model(rules: Rules, kind: SideBetKind) -> FactModel:
    if not (names := [name for name in kind.facts if name not in CARD_FACTS]):
        return FactModel(CARD_FACTS)
    must_finish = any(name in FINAL_HAND_FACTS for name in names)

    @cache
    def list_outcomes(upcard_pips: Optional[int]) -> Outcomes:
        """The multisets include the upcard only if `upcard_pips` is None."""
        start = Hand.of(CARD_BY_PIPS[upcard_pips]) if upcard_pips else Hand()
        outcomes: dict[tuple[object, ...], Counter[Multiset]] = defaultdict(Counter)
        level: dict[Multiset, int] = {(): 1}
        while level:
            next_level: Counter[Multiset] = Counter()
            for pips, orderings in level.items():
                hand = Hand.of(*start.cards, *[CARD_BY_PIPS[each] for each in pips])
                if len(hand.cards) < 2 or must_finish and rules.dealer_hits(hand):
                    for drawn in CARD_BY_PIPS:
                        next_level[tuple(sorted((*pips, drawn)))] += orderings
                else:
                    facts = get_dealer_facts(hand)
                    outcomes[tuple(facts[name] for name in names)][pips] += orderings
            level = next_level
        return [(dict(zip(names, key)), deals) for key, deals in outcomes.items()]

    max_bust_total = MAX_PLAYER_DRAW_TOTAL + 10
    longest_round_pips = max_bust_total * rules.split_hands + MAX_DEALER_DRAW_TOTAL
    return FactModel(
        CARD_FACTS,
        lambda pips: list_outcomes(pips.get("upcard")),
        longest_round_pips + 1 if must_finish else 0,
    )
