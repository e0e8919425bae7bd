from fractions import Fraction

import pytest

from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parse_fraction, parse_integer, parse_ratio


@pytest.mark.parametrize(
    "text", ["1000000", "1,000,000", "1_000_000", "1e6", "1M", "1000k", "0.001B"]
)
def test_parse_integer_accepts_each_notation(text):
    assert parse_integer(text, 1, 10**9) == 1_000_000


@pytest.mark.parametrize("text", ["0", "-1", "nan", "inf", "1.5", "1,5", "1e99", True])
def test_parse_integer_rejects_invalid_values(text):
    with pytest.raises(InputError, match="integer from 1 to"):
        parse_integer(text, 1, 10**9)


@pytest.mark.parametrize("value", ["75%", "0.75", 0.75])
def test_parse_fraction_accepts_decimals_and_percentages(value):
    assert parse_fraction(value) == Fraction(3, 4)


def test_parse_fraction_rejects_values_above_one():
    with pytest.raises(InputError):
        parse_fraction("75")


@pytest.mark.parametrize("text", ["6:4", "3/2", "3 to 2"])
def test_parse_ratio_returns_lowest_terms(text):
    assert parse_ratio(text) == "3:2"


@pytest.mark.parametrize(
    "value, expected",
    [
        ("0.95", "19:20"),
        (0.95, "19:20"),
        (".95 to 1", "19:20"),
        (1.2, "6:5"),
        (8, "8:1"),
    ],
)
def test_parse_ratio_accepts_winnings_per_unit_bet(value, expected):
    assert parse_ratio(value) == expected


@pytest.mark.parametrize("value", ["0", "3:0", "0,95", "5%", "-1", "0.9999", True])
def test_parse_ratio_rejects_invalid_values(value):
    with pytest.raises(InputError, match="must be a ratio"):
        parse_ratio(value)
