"""Follows the cards in a conversation, without trusting the Deck or the Dealer."""

from collections import Counter
from collections.abc import Iterator
from typing import Optional

from upcard.actors.game.registry import get_game
from upcard.actors.runtime.driver import Driver
from upcard.protocol.cards import Card, format_cards
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import (
    DEALER,
    DECK,
    TABLE,
    Deal,
    Dealt,
    Drawn,
    Message,
    Settled,
    Shuffled,
    list_cards,
)
from upcard.protocol.rules import Rules
from upcard.protocol.trace import Line

#: A Dealer that takes this many unneeded cards is stopped before it settles.
MAX_UNUSED_CARDS = 20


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


class CardBuffer:
    """Holds the cards that a custom Dealer takes, until the reference one asks."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.cards: list[Card] = []
        #: The reference Dealer's unanswered `Deal` or `Draw`.
        self.request: Optional[Message] = None

    def convert_line(self, line: Line, driver: Driver) -> Iterator[Line]:
        """Yield what the reference actors receive for `line`. Deliver each at once."""
        message = line.message
        if isinstance(message, Deal) and not 0 < message.count <= self.rules.shoe_size:
            raise ProtocolError(f"dealer requested {message.count} cards")
        if isinstance(message, Settled) and line.receiver == TABLE and self.cards:
            raise self._create_unused_cards_error()
        if isinstance(message, (Dealt, Drawn)):
            self.cards += list_cards(message)
        elif line.receiver in (TABLE, DECK, DEALER):
            yield line
        while request := self.request or self._take_request(driver):
            count = request.count if isinstance(request, Deal) else 1
            if len(self.cards) < count:
                return
            cards = tuple(self.cards[:count])
            self.request, self.cards = None, self.cards[count:]
            reply = Dealt(cards) if isinstance(request, Deal) else Drawn(cards[0])
            yield Line(line.table, line.shoe, line.round, DECK, DEALER, reply)
        if len(self.cards) > MAX_UNUSED_CARDS:
            raise self._create_unused_cards_error()

    def _take_request(self, driver: Driver) -> Optional[Message]:
        envelope = driver.take_envelope((DEALER, DECK))
        self.request = envelope[2] if envelope else None
        return self.request

    def _create_unused_cards_error(self) -> ProtocolError:
        cards = format_cards(self.cards)
        return ProtocolError(f"dealer took {cards}; expected no more cards this round")
