"""The side bets of blackjack. Only the first category that matches is paid."""

from functools import partial
from typing import Optional

from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import FULL_DECK, RANKS, Card
from upcard.protocol.side_bets import FactDomains, define_side_bet

#: The dealer finishes the hand while a bet that reads one of these is placed.
FINAL_HAND_FACTS = ("dealer_bust", "dealer_card_count")
#: A seat's initial two cards, and the dealer's face-up one.
CARD_FACTS = ("first", "second", "upcard")

#: `dealer_card_count` is at most this.
MAX_DEALER_CARD_COUNT = 8

FACTS: FactDomains = {
    **dict.fromkeys(CARD_FACTS, FULL_DECK),
    **dict.fromkeys(("dealer_natural", "dealer_bust"), (False, True)),
    "dealer_card_count": range(2, MAX_DEALER_CARD_COUNT + 1),
}

side_bet = partial(define_side_bet, "blackjack", FACTS)

STRAIGHTS = {frozenset((RANKS + "A")[index : index + 3]) for index in range(12)}


def get_dealer_facts(dealer: Hand) -> dict[str, object]:
    return {
        "upcard": dealer.cards[0],
        "dealer_natural": dealer.natural,
        "dealer_bust": dealer.bust,
        "dealer_card_count": min(len(dealer.cards), MAX_DEALER_CARD_COUNT),
    }


@side_bet(
    "21+3",
    {
        "suited-trips": 100,
        "straight-flush": 40,
        "trips": 30,
        "straight": 10,
        "flush": 5,
    },
)
def categorize_three_cards(first: Card, second: Card, upcard: Card) -> Optional[str]:
    is_flush = first.suit == second.suit == upcard.suit
    ranks = {first.rank, second.rank, upcard.rank}
    if len(ranks) == 1:
        return "suited-trips" if is_flush else "trips"
    if ranks in STRAIGHTS:
        return "straight-flush" if is_flush else "straight"
    return "flush" if is_flush else None


@side_bet("perfect-pairs", {"perfect": 25, "coloured": 12, "mixed": 6})
def categorize_pair(first: Card, second: Card) -> Optional[str]:
    if first.rank != second.rank:
        return None
    if first.suit == second.suit:
        return "perfect"
    return "coloured" if (first.suit in "DH") == (second.suit in "DH") else "mixed"


@side_bet(
    "lucky-ladies",
    {"queens-with-natural": 1000, "queens": 125, "matched": 19, "suited": 9, "any": 4},
)
def categorize_twenty(first: Card, second: Card, dealer_natural: bool) -> Optional[str]:
    if {first.pips, second.pips} not in ({10}, {1, 9}):
        return None
    if first is second is Card["QH"]:
        return "queens-with-natural" if dealer_natural else "queens"
    if first.suit == second.suit:
        return "matched" if first is second else "suited"
    return "any"


@side_bet("royal-match", {"royal": 25, "suited": "5:2"})
def categorize_suited_cards(first: Card, second: Card) -> Optional[str]:
    if first.suit != second.suit:
        return None
    return "royal" if {first.rank, second.rank} == {"K", "Q"} else "suited"


@side_bet("buster", {"3": 2, "4": 2, "5": 4, "6": 12, "7": 50, "8": 250})
def categorize_bust(dealer_bust: bool, dealer_card_count: int) -> Optional[str]:
    return str(dealer_card_count) if dealer_bust and dealer_card_count > 2 else None
