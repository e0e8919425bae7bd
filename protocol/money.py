"""Parsing and formatting of money, which is always an integer number of cents."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from upcard.protocol.errors import InputError, quote_value

DOLLAR = 100
MAX_BET = 1_000_000 * DOLLAR
MAX_MONEY = 1_000_000_000 * DOLLAR


def parse_money(text: str) -> int:
    """Parse a dollar amount such as `10`, `$7.50` or `1,000`, and return cents."""
    match = re.fullmatch(
        r"\$? ?((\d{1,15}|[1-9]\d{0,2}(,\d{3}){1,4})(\.\d{0,2})?|\.\d{1,2})",
        text.strip(),
        re.ASCII,
    )
    if not match:
        raise InputError(
            f"{quote_value(text)} is not an amount; "
            "expected dollars, such as 10, $7.50 or 1,000"
        )
    return int(Decimal(match[1].replace(",", "")) * DOLLAR)


def format_decimal(cents: int) -> str:
    """Format `cents` for data files, such as `-12.50`."""
    dollars, remainder = divmod(abs(cents), DOLLAR)
    return f"{'-' if cents < 0 else ''}{dollars}.{remainder:02}"


def format_dollars(cents: int, signed: bool = False) -> str:
    """Format `cents` for display, such as `$1,012.50`. `signed` adds `+` to gains."""
    dollars, remainder = divmod(abs(cents), DOLLAR)
    sign = "-" if cents < 0 else "+" if signed and cents else ""
    return f"{sign}${dollars:,}.{remainder:02}"


@lru_cache(maxsize=1024)
def compute_payout(stake: int, ratio: str) -> int:
    """Return the winnings of `stake` at a `ratio` such as `3:2`, rounded down."""
    numerator, denominator = ratio.split(":")
    return stake * int(numerator) // int(denominator)


def compute_exact_payout(stake: int, ratio: str) -> Fraction:
    """Return the winnings of `stake` at `ratio`, before rounding to the cent."""
    return stake * Fraction(ratio.replace(":", "/"))
