"""The recent messages between the actors, with face-down cards masked."""

from collections import deque
from dataclasses import dataclass, field

from upcard.cli.human.prompts import StyledText
from upcard.cli.views.summaries import summarize_message
from upcard.cli.views.transcript import ROLE_COLORS
from upcard.protocol.blackjack.messages import Offer, Turn
from upcard.protocol.cards import Card
from upcard.protocol.messages import Settled, get_role_kind, list_cards
from upcard.protocol.trace import Line

MAX_LINE_COUNT = 1000


@dataclass
class _Entry:
    line: Line
    #: The indices of the message's cards that no Player has seen.
    masked_indices: set[int] = field(default_factory=set)


class MessageLog:
    """A card is masked until a question lists it as seen, or its round is settled."""

    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque(maxlen=MAX_LINE_COUNT)
        self._round_deals: list[_Entry] = []
        self._new_cards: list[tuple[_Entry, int, Card]] = []  # since the last question
        self._seen_count = 0

    def __len__(self) -> int:
        return len(self._entries)

    def add_line(self, line: Line) -> None:
        message, cards = line.message, list_cards(line.message)
        entry = _Entry(line, set(range(len(cards))))
        self._entries.append(entry)
        if cards:
            self._round_deals.append(entry)
            self._new_cards += [(entry, *each) for each in enumerate(cards)]
        elif isinstance(message, (Turn, Offer)):
            face_up_cards = deque(message.seen[self._seen_count :])
            for deal, index, card in self._new_cards:
                if face_up_cards and card is face_up_cards[0]:
                    deal.masked_indices.remove(index)
                    face_up_cards.popleft()
            self._new_cards, self._seen_count = [], len(message.seen)
        elif isinstance(message, Settled):
            for deal in self._round_deals:
                deal.masked_indices.clear()
            self._round_deals, self._new_cards, self._seen_count = [], [], 0

    def format_entry(self, index: int) -> list[StyledText]:
        entry = self._entries[index]
        line = entry.line
        if entry.masked_indices:
            summary = " ".join(
                "░░" if card_index in entry.masked_indices else card.name
                for card_index, card in enumerate(list_cards(line.message))
            )
        else:
            summary = summarize_message(line.message)
        return [
            (line.sender.rjust(7), ROLE_COLORS[get_role_kind(line.sender)]),
            (" → ", "dim"),
            (line.receiver.ljust(8), ROLE_COLORS[get_role_kind(line.receiver)]),
            (type(line.message).__name__.ljust(11), "bold"),
            (summary, ""),
        ]
