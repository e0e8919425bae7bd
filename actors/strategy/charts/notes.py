"""Distinguishes titles and notes from plays that belong in a table."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Optional

from upcard.actors.strategy.charts.grammar import (
    find_spreadsheet_error,
    is_code,
    is_label,
    is_row_code,
    normalize_code,
    normalize_text,
    parse_heading,
    parse_label,
)
from upcard.protocol.errors import InputError, quote_value

#: The number of codes that identifies a row of plays, even without a valid label.
MIN_ROW_CODES = 5
#: The length up to which an unknown field is presumed to be a private code.
MAX_SYMBOL_LENGTH = 3
#: One or two words that occur six times in succession.
REPETITION_PATTERN = r"( \S+(?: \S+)?)\1{5} "
MOVE_NAMES = ("hit", "stand", "double", "split", "surrender")
RULE_PATTERN = (
    r"\b(decks?|das|dealer|pays?|peek|rules?|game|chart|strategy|insurance"
    r"|cards?|includes?|means)\b"
)


def join_fields(fields: Iterable[str]) -> str:
    """Join the non-empty `fields`, without the repetitions of a merged cell."""
    return " ".join(text for text, _ in groupby(filter(None, fields)))


def find_heading(fields: Iterable[str]) -> Optional[str]:
    return parse_heading(join_fields(fields))


def find_title_heading(fields: list[str]) -> Optional[str]:
    """Return the heading in a title row, which may also caption the upcard columns."""
    return find_heading(text for text in fields if not _is_upcard_caption(text))


def _is_upcard_caption(text: str) -> bool:
    return text.lower().startswith("dealer")


def is_separator(fields: list[str]) -> bool:
    """Return whether `fields` is empty or a horizontal rule, as in a Markdown table."""
    return not "".join(fields).strip("-–—:=+_|*~ ")


def is_legend(fields: list[str]) -> bool:
    """Return whether `fields` alternates between distinct codes and their meanings."""
    texts = list(filter(None, fields))
    codes, meanings = texts[::2], texts[1::2]
    return 0 < len(set(codes)) == len(codes) == len(meanings) and all(
        len(code) <= MAX_SYMBOL_LENGTH <= len(meaning)
        and not is_label(code)
        and (is_code(code) or not is_row_code(meaning))
        for code, meaning in zip(codes, meanings)
    )


def mentions_rules(text: str) -> bool:
    """Return whether `text` is about the game, as `6 decks` and `H17 DAS` are."""
    return bool(re.search(RULE_PATTERN, normalize_text(text)))


def contains_plays(fields: list[str]) -> bool:
    """Return whether `fields` contains a row of plays, even an invalid one."""
    texts = list(filter(None, fields))
    if not texts or is_legend(texts) or find_heading(texts):
        return False
    if all(map(_is_upcard_caption, texts)) and len(texts) > 1:
        return False
    if len(texts) > MIN_ROW_CODES and len(set(texts)) <= len(texts) // 2:
        return True
    if sum(map(_resembles_code, texts)) > max(MIN_ROW_CODES, len(texts) // 2):
        return True
    if len(texts) > 1 and is_label(texts[0]) and all(map(is_code, texts[1:])):
        return True
    # A wrong delimiter or an unclosed quote leaves a whole row in one field.
    words = re.findall(r'[^\s,;|"]+', " ".join(texts))
    if re.search(REPETITION_PATTERN, f" {' '.join(words)} "):
        return True
    return is_row_code(" ".join(words[-2:])) or any(
        are_codes and len(run := list(group)) >= MIN_ROW_CODES and _is_repetitive(run)
        for are_codes, group in groupby(words, is_code)
    )


def _resembles_code(text: str) -> bool:
    return len(text) <= MAX_SYMBOL_LENGTH or bool(find_spreadsheet_error(text))


def _is_repetitive(codes: list[str]) -> bool:
    """A row of plays repeats its codes, and a list of the moves does not."""
    return len(set(codes)) < len(codes) - 1


def check_legend(fields: list[str]) -> None:
    """Raise `InputError` if a legend redefines a code, as `S = split` does."""
    text = join_fields(fields)
    separator = " " if is_legend(fields) else " ?[=:-] ?"
    pattern = rf"(?<![\w/'])([hsdpr]){separator}({'|'.join(MOVE_NAMES)})\b"
    for code, move in re.findall(pattern, normalize_text(text)):
        if normalize_code(move) != code:
            raise InputError(
                f"the legend defines {code.upper()} as {move}; use H for hit, S for "
                "stand, D for double, P for split and R for surrender"
            )


def parse_instruction(text: str) -> list[tuple[str, str]]:
    """Return the label and code of each hand in `Always split aces and 8s`."""
    pattern = rf"always ({'|'.join(MOVE_NAMES)})(?: on| with)? (.+?)[.!]?"
    match = re.fullmatch(pattern, normalize_text(text))
    if not match:
        return []
    labels = [match[2]] if parse_label(match[2]) else re.split(" and | & |, ", match[2])
    is_valid = all(
        (rows := parse_label(label)) and (match[1] != "split" or rows[0].kind == "pair")
        for label in labels
    )
    return [(label, match[1]) for label in labels] if is_valid else []


def check_note(fields: list[str]) -> None:
    """Raise `InputError` unless `fields`, which no table has read, is a note."""
    if contains_plays(fields):
        texts = list(filter(None, fields))
        for text in texts:
            if cause := find_spreadsheet_error(text):
                raise InputError(f"{quote_value(text)} {cause}")
        raise InputError(
            f"{quote_value(' '.join(texts), 40)} has no header of upcards above it, or "
            "is not split into its columns; a chart requires labels for its columns "
            "(2 to 10 and A) and rows (16, A7, 88)"
        )
    check_legend(fields)
