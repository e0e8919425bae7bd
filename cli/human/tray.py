"""The discard tray, from which a person estimates the decks that are left."""

from typing import Optional

from upcard.protocol.messages import Message, OpenRound, Settled
from upcard.protocol.rules import Rules

DECK_SIZE = 52


class DiscardTray:
    """`card_count` is None while it is unknown, as after joining in mid-shoe."""

    def __init__(self, rules: Rules) -> None:
        self.decks = rules.decks
        self.card_count: Optional[int] = None

    def apply_message(self, message: Message) -> None:
        """Apply a message between the Table and the Dealer."""
        if isinstance(message, OpenRound) and message.new_shoe:
            self.card_count = 0
        elif isinstance(message, Settled) and self.card_count is not None:
            shoe_size = self.decks * DECK_SIZE  # which a refill can exceed
            self.card_count = min(self.card_count + message.cards_used, shoe_size)

    @property
    def estimated_decks(self) -> float:
        """The decks in the tray, to a half, or to a quarter of one or two decks."""
        step = 0.5 if self.decks > 2 else 0.25
        decks = round((self.card_count or 0) / DECK_SIZE / step) * step
        return min(decks, self.decks - step)

    def format_estimate(self) -> str:
        return f"{self.estimated_decks:g} of {self.decks} deck{'s' * (self.decks > 1)}"
