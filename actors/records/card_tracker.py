"""Checks the cards in a conversation, without trusting the Deck or the Dealer."""

from collections import Counter
from typing import Optional

from upcard.actors.registry import get_game
from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import Dealt, Drawn, Message, Settled, Shuffled
from upcard.protocol.rules import Rules


class CardTracker:
    """Raises `ProtocolError` for a card dealt too often, or revealed too early."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.hidden_card = rules, get_game(rules.game).hidden_card
        self.dealt_counts: dict[Card, int] = {}
        self.cards_on_table: list[Card] = []
        self.face_down_card: Optional[Card] = None

    def check_deck_message(self, message: Message) -> None:
        if isinstance(message, Drawn):
            self._count_cards((message.card,))
        elif isinstance(message, Dealt):
            self._count_cards(message.cards)
        elif isinstance(message, Shuffled):
            self.dealt_counts = {}
        else:  # Refilled: the discards are back in the shoe
            self.dealt_counts = Counter(self.cards_on_table)

    def record_face_down_card(self, deal: Dealt) -> None:
        """`deal` is a round's first cards, as the reference Dealer batches them."""
        if self.hidden_card:
            self.face_down_card = self.hidden_card.get_card(self.rules, deal)

    def check_message_to_player(self, receiver: str, message: Message) -> None:
        if isinstance(message, Settled):
            self.cards_on_table, self.face_down_card = [], None
        elif self.hidden_card and (card := self.face_down_card):
            visible_count = self.hidden_card.count_visible_copies(card, message)
            if visible_count and visible_count >= self.cards_on_table.count(card):
                raise ProtocolError(f"the hole card, {card}, reaches {receiver} early")

    def _count_cards(self, cards: tuple[Card, ...]) -> None:
        rules, dealt_counts = self.rules, self.dealt_counts
        self.cards_on_table += cards
        for card in cards:
            dealt_counts[card] = count = dealt_counts.get(card, 0) + 1
            # With more than a whole shoe on the table, a new deck has been opened.
            if count > rules.decks and len(self.cards_on_table) <= rules.shoe_size:
                raise ProtocolError(
                    f"{card} is dealt {count} times from a shoe that holds "
                    f"{rules.decks}"
                )
