"""Parsers for the values of flags, files and keyword arguments.

Each accepts text or the equivalent Python value. For an invalid value it raises an
`InputError` that describes the valid ones.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from numbers import Real
from typing import Optional

from upcard.protocol.errors import InputError, quote_value, suggest_choice

Parser = Callable[[object], object]

MAX_NAME_LENGTH = 100
MAX_RATIO_TERM = 999
MAX_TIMEOUT_SECONDS = 86_400

SUFFIX_MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "t": 10**12}
DECIMAL_PATTERN = r"(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(?:e[+-]?\d{1,2})?"


@contextmanager
def parameter_context(parameter: str) -> Iterator[None]:
    """Set `parameter` on any `InputError` from the block that does not have one."""
    try:
        yield
    except InputError as error:
        raise InputError(error.problem, error.parameter or parameter) from None


def parse_integer(value: object, minimum: int, maximum: int) -> int:
    """Parse an integer from `minimum` to `maximum` inclusive.

    Accepted forms are `1000000`, `1,000,000`, `1_000_000`, `1e6` and `1M`.
    """
    text = str(value).strip().lower()
    if re.fullmatch(r"[1-9]\d{0,2}([,_]\d{3})+[kmbt]?", text):
        text = re.sub("[,_]", "", text)
    if match := re.fullmatch(rf"([+-]?)({DECIMAL_PATTERN})([kmbt]?)", text, re.ASCII):
        number = Fraction(match[1] + match[2]) * SUFFIX_MULTIPLIERS[match[4]]
        if number.denominator == 1 and minimum <= number <= maximum:
            return int(number)
    raise InputError(
        f"must be an integer from {minimum:,} to {maximum:,}, "
        f"not {quote_value(value)}"
    )


def validate_timeout(parameter: str, seconds: float) -> float:
    """Return `seconds` if it is in range, or raise `InputError` for `parameter`."""
    if not (isinstance(seconds, Real) and 0 < seconds <= MAX_TIMEOUT_SECONDS):
        problem = f"must be above 0 and at most {MAX_TIMEOUT_SECONDS:,} seconds"
        raise InputError(f"{problem}, not {seconds!r}", parameter)
    return float(seconds)


def parse_fraction(value: object) -> Fraction:
    """Parse an exact fraction from 0 to 1, such as `0.75` or `75%`."""
    text = str(value).strip()
    if match := re.fullmatch(rf"({DECIMAL_PATTERN}) ?(%?)", text, re.ASCII):
        number = Fraction(match[1]) / (100 if match[3] else 1)
        if number <= 1:
            return number
    raise InputError(
        f"must be a fraction from 0 to 1, such as 0.75 or 75%, not {quote_value(value)}"
    )


def parse_decks_dealt(value: object) -> Optional[tuple[Fraction, int]]:
    """Return the decks dealt and the decks in `4.5/6`, or None for any other form."""
    match = re.fullmatch(
        rf"({DECIMAL_PATTERN}) ?/ ?([1-9]\d?)", str(value).strip(), re.ASCII
    )
    return (Fraction(match[1]), int(match[3])) if match else None


def parse_penetration(value: object) -> Fraction:
    """Parse the share of a shoe that is dealt: `0.75`, `75%` or `4.5/6`."""
    if not (decks_dealt := parse_decks_dealt(value)):
        return parse_fraction(value)
    dealt, decks = decks_dealt
    if dealt > decks:
        raise InputError(
            f"{quote_value(value)} deals more than its {decks} decks; "
            "write decks dealt as 4.5/6, and a payout as 6:5"
        )
    return dealt / decks


def parse_ratio(value: object) -> str:
    """Parse a payout into `a:b` in lowest terms.

    Accepted forms are `3:2`, `6/5`, `8 to 1`, and the winnings per unit bet: `0.95`.
    """
    number = r"(\d{1,3}(?:\.\d{1,6})?|\.\d{1,6})"
    match = re.fullmatch(
        rf"{number}(?: ?(?::|/|to) ?{number})?", str(value).strip(), re.ASCII | re.I
    )
    winnings, stake = map(Fraction, match.groups("1") if match else "00")
    if winnings and stake:
        numerator, denominator = (winnings / stake).as_integer_ratio()
        if max(numerator, denominator) <= MAX_RATIO_TERM:
            return f"{numerator}:{denominator}"
    raise InputError(
        f"must be a ratio such as 3:2 or 6:5, with terms up to {MAX_RATIO_TERM}, "
        f"or the winnings per $1, such as 0.95, not {quote_value(value)}"
    )


def parse_choice(value: object, *choices: str) -> str:
    """Return the member of `choices` that matches `value`, ignoring case."""
    choice = re.sub("[_ –]", "-", str(value).strip().lower())
    if choice not in choices:
        raise InputError(
            f"cannot be {quote_value(value)}; {suggest_choice(choice, choices)}"
        )
    return choice


def parse_name(value: object) -> str:
    """Parse the name of a person who plays."""
    if len(name := str(value)) > MAX_NAME_LENGTH:
        raise InputError(f"must be at most {MAX_NAME_LENGTH} characters")
    return name


def parse_boolean(value: object) -> bool:
    """Parse `yes`, `no`, `true` or `false`."""
    return parse_choice(value, "yes", "no", "true", "false") in ("yes", "true")
