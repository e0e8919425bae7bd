"""The settings and presets of blackjack."""

from typing import Optional

from upcard.protocol.blackjack.notation import format_notation, parse_notation
from upcard.protocol.blackjack.rules import CHARLIE_CARD_COUNTS, Rules
from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parse_choice, parse_integer, parse_ratio
from upcard.protocol.rules import SHOE_SETTINGS, Notation, Rulebook, Setting
from upcard.protocol.terms import MAX_SEATS


def _parse_natural_payout(value: object) -> str:
    if (text := str(value).strip()) in ("3.2", "6.5", "7.5"):
        ratio = text.replace(".", ":")
        raise InputError(f"{text} is ambiguous; write {ratio}, or {text}:1")
    return parse_ratio(value)


_CHARLIE_CHOICES = ("none", *map(str, CHARLIE_CARD_COUNTS))


def _parse_charlie(value: object) -> Optional[int]:
    choice = parse_choice(value, *_CHARLIE_CHOICES)
    return None if choice == "none" else int(choice)


SETTINGS = SHOE_SETTINGS | {
    "seats": Setting(
        lambda value: parse_integer(value, 1, MAX_SEATS),
        "1-7",
        "Number of players at the table.",
    ),
    "soft-17": Setting.from_choices("stand|hit", "The dealer's move on soft 17."),
    "blackjack-pays": Setting(
        _parse_natural_payout, "RATIO", "Payout of a natural: 3:2, 6:5, 1:1."
    ),
    "hole-card": Setting.from_choices(
        "peek|peek-ace|no-peek|none",
        "Check the hole card before play, only under an ace, or never; or deal none.",
    ),
    "natural-beats-21": Setting.from_boolean("A dealer's natural beats a drawn 21."),
    "natural-takes": Setting.from_choices(
        "all|original", "The bets that a natural wins if it was not peeked at."
    ),
    "double": Setting.from_choices(
        "none|any|9-11|10-11", "Two-card hands that may double."
    ),
    "double-after-split": Setting.from_boolean("A split hand may double."),
    "split-hands": Setting(
        lambda value: parse_integer(value, 1, 4),
        "1-4",
        "Maximum hands per seat; 1 disables splitting.",
    ),
    "resplit-aces": Setting.from_boolean("Aces may be split again."),
    "hit-split-aces": Setting.from_boolean("A split ace may take more than one card."),
    "surrender": Setting.from_choices(
        "none|late|early|early-ten",
        "Late loses the full bet to a natural; early-ten excludes an ace.",
    ),
    "insurance": Setting.from_boolean(
        "Offered against an ace; costs half the bet, pays 2:1."
    ),
    "charlie": Setting(
        _parse_charlie,
        "|".join(_CHARLIE_CHOICES),
        "A hand of this many cards that has not bust wins 1:1 at once.",
    ),
}

CLASSROOM = {
    "decks": 2,
    "reshuffle-below": 15,
    "seats": 1,
    "soft-17": "stand",
    "blackjack-pays": "3:2",
    "hole-card": "no-peek",
    "natural-beats-21": False,
    "natural-takes": "all",
    "double": "none",
    "double-after-split": False,
    "split-hands": 1,
    "resplit-aces": False,
    "hit-split-aces": False,
    "surrender": "none",
    "insurance": False,
    "charlie": None,
}

CASINO = {
    "decks": 6,
    "penetration": "75%",
    "hole-card": "peek",
    "natural-beats-21": True,
    "double": "any",
    "double-after-split": True,
    "split-hands": 4,
    "insurance": True,
}

RULEBOOK = Rulebook(
    Rules,
    SETTINGS,
    {
        "classroom": CLASSROOM,
        "casino": CASINO,
        "atlantic-city": CASINO | {"decks": 8, "surrender": "late"},
        "european": CASINO | {"hole-card": "none", "double": "9-11", "split-hands": 2},
        "single-deck-6-5": CASINO
        | {"decks": 1, "penetration": "50%", "soft-17": "hit", "blackjack-pays": "6:5"},
    },
    Notation("casino", "6D H17 DAS LS 4.5/6", parse_notation, format_notation),
    max_shared_seats=MAX_SEATS,
)
