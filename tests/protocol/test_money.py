import pytest
from hypothesis import given
from hypothesis import strategies as st

from upcard.protocol.errors import InputError
from upcard.protocol.money import (
    compute_payout,
    format_decimal,
    format_dollars,
    parse_money,
)


@pytest.mark.parametrize(
    "text, cents",
    [("10", 1000), ("$7.50", 750), ("1,000", 100_000), ("7.5", 750), (" .05 ", 5)],
)
def test_parse_money_converts_dollars_to_cents(text, cents):
    assert parse_money(text) == cents


@pytest.mark.parametrize("text", ["nan", "-5", "1.005", "7,50", "1e3", "", "0,500"])
def test_parse_money_rejects_malformed_amounts(text):
    with pytest.raises(InputError, match="not an amount"):
        parse_money(text)


@given(st.integers(0, 10**14))
def test_formatted_amounts_round_trip(cents):
    assert parse_money(format_dollars(cents)) == cents
    assert parse_money(format_decimal(cents)) == cents


def test_formatting_keeps_sign_below_one_dollar():
    assert format_decimal(-5) == "-0.05"
    assert format_dollars(-5) == "-$0.05"
    assert format_dollars(5, signed=True) == "+$0.05"


def test_compute_payout_rounds_down_to_the_cent():
    assert compute_payout(101, "3:2") == 151
    assert compute_payout(119, "19:20") == 113
    assert compute_payout(500, "6:5") == 600
