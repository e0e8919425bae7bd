"""Playing cards, with their parser and formatter."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum

from upcard.protocol.errors import InputError, quote_value

RANKS = "A23456789TJQK"
RANK_PATTERN = "(?:10|[2-9ATJQK])"
SUITS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
RANK_NAMES = {"A": "ace", "T": "10", "J": "jack", "Q": "queen", "K": "king"}
SUIT_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}


class Card(Enum):
    """One of the 52 cards, named as in a trace: `Card["QC"]`, `Card["TS"]`."""

    _ignore_ = ["_rank", "_suit"]
    for _suit in SUITS:
        for _rank in RANKS:
            vars()[_rank + _suit] = (_rank, _suit)

    def __init__(self, rank: str, suit: str) -> None:
        self.rank, self.suit = rank, suit
        #: 1 for an ace, 10 for a face card. Each game derives its values from this.
        self.pips = min(RANKS.index(rank) + 1, 10)

    __hash__ = object.__hash__  # Enum.__hash__ is Python code and five times slower

    def __repr__(self) -> str:
        return self.name

    __str__ = __repr__

    @property
    def full_name(self) -> str:
        """The full name, such as `2 of spades` or `queen of clubs`."""
        return f"{RANK_NAMES.get(self.rank, self.rank)} of {SUITS[self.suit]}"


#: The 52 cards of an unshuffled deck.
FULL_DECK = tuple(Card)

#: One card per `pips` value, for code that ignores suits and face ranks.
CARD_BY_PIPS = {card.pips: card for card in FULL_DECK[:10]}


def format_cards(cards: Iterable[Card]) -> str:
    """Return the card names separated by spaces, such as `AS 9H TD`."""
    return " ".join(card.name for card in cards)


def parse_cards(text: str, decks: int = 8) -> tuple[Card, ...]:
    """Parse cards such as `AS 9h, 10D K`.

    A card without a suit gets the least used suit of its rank. Raises `InputError` if a
    shoe of `decks` decks does not contain all the cards.
    """
    for suit, symbol in SUIT_SYMBOLS.items():
        text = text.replace(symbol, suit)
    tokens = text.replace(",", " ").split()
    if not 0 < len(tokens) <= 52 * decks:
        raise InputError(f"expected 1 to {52 * decks} cards, such as 'AS 9H 10D K'")
    names = []
    for token in tokens:
        if not re.fullmatch(f"{RANK_PATTERN}[CDHS]?", token, re.I | re.A):
            raise InputError(
                f"{quote_value(token)} is not a card; expected a rank "
                "(A, 2-10, J, Q, K) and an optional suit (C, D, H, S)"
            )
        names.append(token.upper().replace("10", "T"))

    rank_counts = Counter(name[0] for name in names)
    card_counts = Counter(name for name in names if name[1:])
    for name, count in (rank_counts + card_counts).items():
        available = decks if name[1:] else 4 * decks
        if count > available:
            raise InputError(
                f"{name} appears {count} times, but the shoe has {available}"
            )
    cards = []
    for name in names:
        if not name[1:]:
            name = min((name + suit for suit in "SHDC"), key=card_counts.__getitem__)
            card_counts[name] += 1
        cards.append(Card[name])
    return tuple(cards)


def parse_hand(text: str, decks: int = 8) -> tuple[Card, ...]:
    """Parse a hand as players write it: `A7`, `10-6`, `A♠7♥`, `soft 18`, `pair of 8s`.

    Raises `InputError` for any other total, which does not determine the cards.
    """
    hand = text.strip().upper().replace("ACE", "A").replace("TEN", "T")
    if match := re.fullmatch(r"S(?:OFT)? ?(1[2-9]|20)", hand):
        hand = "A A" if match[1] == "12" else f"A {int(match[1]) - 11}"
    elif match := re.fullmatch(rf"PAIR(?: OF)? ({RANK_PATTERN})'?S?", hand):
        hand = f"{match[1]} {match[1]}"
    elif re.fullmatch(r"(H|HARD|S|SOFT) ?\d+|1\d|2[01]|\d", hand):
        raise InputError(
            f"{quote_value(text)} is a total, and the best move can depend on the "
            "cards; list them, such as T6 or 9,4,3"
        )
    spaced_hand = re.sub(RANK_PATTERN, r" \g<0>", re.sub("[-–+/]", " ", hand))
    if re.fullmatch(rf"( |,|{RANK_PATTERN}|[CDHS♣♦♥♠])*", spaced_hand):
        text = spaced_hand
    return parse_cards(text, decks)
