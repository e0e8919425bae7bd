import pytest

from upcard.actors.strategy.counting.ramp import Ramp, fit_bet
from upcard.protocol.errors import InputError


@pytest.mark.parametrize(
    "text, expected_bets",
    [
        ("0:1,1:2x4", [(500, 1), (2000, 2)]),
        ("0:$25,1:2x$200", [(2500, 1), (20_000, 2)]),
        ("0:$1,000,1:$2,500.50", [(100_000, 1), (250_050, 1)]),
        ("0: $ 25, 1: 3 × $100", [(2500, 1), (10_000, 3)]),
        ("0:0,1:$10", [(0, 1), (1000, 1)]),
        ("0:2x0,1:1", [(0, 1), (500, 1)]),
    ],
)
def test_ramp_gives_cents_and_hand_counts_and_round_trips(text, expected_bets):
    ramp = Ramp.parse(text)
    assert [ramp.get_bet(count, 500) for count in (0, 1)] == expected_bets
    assert Ramp.parse(str(ramp)) == ramp


@pytest.mark.parametrize(
    "text, expected_error",
    [
        ("0:$25,2:4", "'2:4', the bet must be in dollars"),
        ("0:$0.50", r"must be \$0, or from \$1"),
        ("0:$2,000,000", r"must be \$0, or from \$1"),
        ("0:0x4", "the number of hands must be"),
        ("0:8x4", "the number of hands must be"),
        ("0:x4", "the number of hands must be"),
        ("0:2x", "the bet in units must be"),
        ("", "must have 1 to 101"),
    ],
)
def test_ramp_rejects_invalid_step(text, expected_error):
    with pytest.raises(InputError, match=expected_error):
        Ramp.parse(text)


@pytest.mark.parametrize(
    "funds, expected", [(300, (100, 3)), (299, (100, 2)), (60, (60, 1))]
)
def test_fit_bet_drops_hands_before_lowering_amount(funds, expected):
    assert fit_bet(100, 3, funds) == expected


def test_ramp_extends_first_and_last_steps():
    ramp = Ramp.parse("+3: 8, -1:2")
    assert [ramp.get_bet(count, 1)[0] for count in (-9, -1, 2, 3, 9)] == [2, 2, 2, 8, 8]


@pytest.mark.parametrize(
    "text, expected_error",
    [
        ("1,2", "'1' is not count:units"),
        ("0:1,0:2", "0 has two steps"),
        ("0:-1", "the bet in units must be"),
        ("0.5:1", "the true count must be"),
        ("0:0", "must have a step that bets at least 1 unit"),
    ],
)
def test_ramp_parse_error_names_cause(text, expected_error):
    with pytest.raises(InputError, match=expected_error):
        Ramp.parse(text)
