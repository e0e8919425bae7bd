"""Draws rows of playing cards, in several sizes."""

from collections.abc import Sequence
from typing import NamedTuple, Optional

from upcard.cli.human.screen.canvas import Canvas, Region
from upcard.cli.terminal import FACE_DOWN_STYLE, get_card_style
from upcard.protocol.cards import SUIT_SYMBOLS, Card


class CardSize(NamedTuple):
    """A card's cells. `min_offset` is the narrowest strip that identifies a card."""

    width: int
    height: int
    min_offset: int

    def measure_row(self, card_count: int) -> int:
        return self.width + self.min_offset * (card_count - 1)


HUGE, LARGE, MEDIUM = CardSize(13, 9, 4), CardSize(7, 5, 3), CardSize(5, 4, 3)
SMALL, RANK_AND_SUIT, RANK_ONLY = (
    CardSize(5, 3, 4),
    CardSize(2, 1, 2),
    CardSize(1, 1, 1),
)
CARD_SIZES = (HUGE, LARGE, MEDIUM, SMALL, RANK_AND_SUIT, RANK_ONLY)

#: The suit symbols in each of the five middle rows of a `HUGE` card, by rank.
PIP_ROWS = {
    "2": "10001",
    "3": "10101",
    "4": "20002",
    "5": "20102",
    "6": "20202",
    "7": "21202",
    "8": "21212",
    "9": "22122",
    "T": "22222",
}


def select_card_size(region: Region, card_count: int) -> CardSize:
    """Return the largest size at which `card_count` cards fit `region`."""
    for size in CARD_SIZES:
        if (
            size.height <= region.height
            and size.measure_row(card_count) <= region.width
        ):
            return size
    return RANK_ONLY


def draw_cards(
    canvas: Canvas, region: Region, cards: Sequence[Optional[Card]], size: CardSize
) -> Region:
    """Draw `cards` at the top center of `region`, and return the region that they use.

    None is a face-down card. If not even the ranks fit, the first cards are omitted.
    """
    cards = cards[-region.width :]
    gap_count = max(len(cards) - 1, 1)
    offset = min(size.width + 1, (region.width - size.width) // gap_count)
    used = region.split_top(size.height)[0].center(
        size.width + offset * (len(cards) - 1), size.height
    )
    for index, card in enumerate(cards):
        card_region = used.split_left(index * offset)[1]
        style = get_card_style(card) if card else FACE_DOWN_STYLE
        for row, text in enumerate(_build_card_rows(card, size)):
            canvas.write(card_region.get_row(row), (text, style))
    return used


def _build_card_rows(card: Optional[Card], size: CardSize) -> list[str]:
    if size.height == 1:
        label = card.rank + SUIT_SYMBOLS[card.suit] if card else "░░"
        return [label[: size.width]]
    width = size.width - 2
    rows = ["░" * width] * (size.height - 2)
    if card:
        rank, suit = card.rank.replace("T", "10"), SUIT_SYMBOLS[card.suit]
        pip_counts = map(int, PIP_ROWS.get(card.rank, "00100"))
        pips = ["   ".join(suit * count).center(width) for count in pip_counts]
        rows = {
            HUGE: [rank + suit, *pips, (rank + suit).rjust(width)],
            LARGE: [rank, f"{suit}   {suit}", rank.rjust(width)],
            MEDIUM: [rank, suit],
            SMALL: [rank + suit],
        }[size]
    edge = "─" * width
    return [f"╭{edge}╮", *(f"│{row:<{width}}│" for row in rows), f"╰{edge}╯"]
