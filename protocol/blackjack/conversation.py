"""The blackjack Dealer-Player transitions, and checks for hole card visibility."""

from typing import Optional

from upcard.protocol.blackjack.messages import (
    Bet,
    Decision,
    Offer,
    Reply,
    Settled,
    Turn,
)
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.cards import Card
from upcard.protocol.conversation import build_conversations
from upcard.protocol.messages import DEALER, PLAYER, Dealt, Message, Refused, Reshuffled

CONVERSATIONS = build_conversations(
    Bet,
    Settled,
    ("staked", DEALER, Offer, "offered"),
    ("offered", PLAYER, Reply, "replied"),
    ("replied", DEALER, Refused, "staked"),
    ("replied", DEALER, Offer, "offered"),
    ("replied", DEALER, Turn, "deciding"),
    ("replied", DEALER, Reshuffled, "playing"),
    ("replied", DEALER, Settled, "idle"),
    ("staked", DEALER, Turn, "deciding"),
    ("deciding", PLAYER, Decision, "playing"),
    ("playing", DEALER, Refused, "playing"),
    ("playing", DEALER, Turn, "deciding"),
    ("playing", DEALER, Reshuffled, "playing"),
    ("playing", DEALER, Settled, "idle"),
    # When only one bet amount is possible, the Dealer sends no BetRequest.
    ("idle", DEALER, Offer, "offered"),
    ("idle", DEALER, Turn, "deciding"),
)


def get_hole_card(rules: Rules, deal: Dealt) -> Optional[Card]:
    """Return the card of `deal` that is hidden until settlement, or None."""
    return deal.cards[-1] if deal.cards and rules.hole_card != "none" else None


def count_visible_copies(card: Card, message: Message) -> int:
    """Return how many copies of `card` a mid-round `message` shows to a Player."""
    if not isinstance(message, (Turn, Offer)):
        return 0
    copies = message.hand.cards.count(card) + (message.upcard is card)
    return max(copies, message.seen.count(card))
