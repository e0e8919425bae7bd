"""Players' notation for blackjack rules, such as `6D H17 DAS RSA LS 4.5/6`."""

import re
from collections.abc import Mapping
from typing import Optional

from upcard.protocol.blackjack.rules import CHARLIE_CARD_COUNTS
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.parsing import parse_decks_dealt
from upcard.protocol.rules import COMMON_FRACTIONS

DECKS_PATTERN = re.compile(r"\d+D")

#: The setting and the value of each word. Output uses the first of any synonyms.
WORDS: dict[str, tuple[str, object]] = {
    "S17": ("soft-17", "stand"),
    "H17": ("soft-17", "hit"),
    "DA2": ("double", "any"),
    "DOA": ("double", "any"),
    "D9": ("double", "9-11"),
    "D10": ("double", "10-11"),
    "DAS": ("double-after-split", True),
    "NDAS": ("double-after-split", False),
    **{f"SP{count}": ("split-hands", count) for count in range(1, 5)},
    "RSA": ("resplit-aces", True),
    "NRSA": ("resplit-aces", False),
    "HSA": ("hit-split-aces", True),
    "NHSA": ("hit-split-aces", False),
    "NS": ("surrender", "none"),
    "LS": ("surrender", "late"),
    "ES": ("surrender", "early"),
    "ES10": ("surrender", "early-ten"),
    "PEEK": ("hole-card", "peek"),
    "PEEKA": ("hole-card", "peek-ace"),
    "ENHC": ("hole-card", "none"),
    "OBO": ("natural-takes", "original"),
    **{f"{count}CC": ("charlie", count) for count in CHARLIE_CARD_COUNTS},
    "CSM": ("penetration", 0),
}


def _parse_word(word: str, has_decks: bool = False) -> dict[str, object]:
    """Return the unvalidated settings of `word`, or none if it is unknown.

    If another word states the decks (`has_decks`), 3/4 is only a share of the shoe.
    """
    if word in WORDS:
        return dict([WORDS[word]])
    if DECKS_PATTERN.fullmatch(word):
        return {"decks": word[:-1]}
    if re.fullmatch(r"\d+:\d+", word):
        return {"blackjack-pays": word}
    if decks_dealt := parse_decks_dealt(word):
        if has_decks and decks_dealt in COMMON_FRACTIONS:
            return {"penetration": word}
        return {"penetration": word, "decks": str(decks_dealt[1])}
    return {"penetration": word} if word.endswith("%") else {}


def parse_notation(text: str) -> Optional[dict[str, object]]:
    """Return the settings that `text` states, or None if no word of it is known.

    Raises `InputError` for an unknown, repeated or contradictory word.
    """
    words = text.upper().replace(",", " ").split()
    if not any(map(_parse_word, words)):
        return None
    settings: dict[str, object] = {}
    word_by_setting: dict[str, str] = {}
    has_decks = any(map(DECKS_PATTERN.fullmatch, words))
    for word in words:
        if not (word_settings := _parse_word(word, has_decks)):
            raise InputError(
                f"unknown word {quote_value(word)}; use {', '.join(WORDS)}, "
                "decks as in 6D, a payout as in 6:5, or decks dealt as in 4.5/6"
            )
        if words.count(word) > 1:
            raise InputError(f"{quote_value(word)} is repeated")
        for name, value in word_settings.items():
            previous_word = word_by_setting.setdefault(name, word)
            # 6D and 4.5/6 both state the decks.
            is_consistent = name == "decks" and settings.get(name) == value
            if previous_word != word and not is_consistent:
                both = f"{quote_value(previous_word)} and {quote_value(word)}"
                raise InputError(f"{both} both set {name}")
            settings[name] = value
    return settings


def format_notation(settings: Mapping[str, object]) -> str:
    """Return the words for the rules of play and the payout in `settings`."""
    word_by_setting: dict[str, str] = {}
    for word, (name, value) in WORDS.items():
        if settings.get(name) == value:
            word_by_setting.setdefault(name, word)
    return " ".join([*word_by_setting.values(), str(settings["blackjack-pays"])])
