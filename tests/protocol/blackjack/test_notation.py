import pytest

from upcard.actors.blackjack import rules
from upcard.protocol.errors import InputError


@pytest.mark.parametrize(
    "text, changes",
    [
        ("6D S17 DA2 DAS SP4 NRSA NHSA NS PEEK 3:2 4.5/6", {}),
        ("2d, h17,ndas", {"decks": 2, "soft_17": "hit", "double_after_split": False}),
        ("D9 SP2 LS", {"double": "9-11", "split_hands": 2, "surrender": "late"}),
        ("D10 ES", {"double": "10-11", "surrender": "early"}),
        ("RSA HSA", {"resplit_aces": True, "hit_split_aces": True}),
        ("ENHC ES10", {"hole_card": "none", "surrender": "early-ten"}),
        ("ENHC OBO", {"hole_card": "none", "natural_takes": "original"}),
        ("PEEKA OBO", {"hole_card": "peek-ace", "natural_takes": "original"}),
        ("CSM 6:5", {"reshuffle_below": 312, "blackjack_pays": "6:5"}),
        ("6.5/8", {"decks": 8, "reshuffle_below": 79}),
        ("3/4 8D", {"decks": 8, "reshuffle_below": 105}),
        ("1D 1/2", {"decks": 1, "reshuffle_below": 27}),
        ("H17 1/2", {"decks": 2, "soft_17": "hit", "reshuffle_below": 53}),
        ("1D 50%", {"decks": 1, "reshuffle_below": 27}),
    ],
)
def test_notation_changes_casino_rules(write, text, changes):
    expected = rules("casino", **changes)
    assert rules(text) == rules(write("t.toml", f'preset = "{text}"')) == expected


def test_arguments_override_notation_and_keep_its_share_dealt():
    assert rules("6D H17 3/6", decks=2) == rules("2D H17 1/2")


@pytest.mark.parametrize(
    "text, problem",
    [
        ("6D H18", "unknown word 'H18'"),
        ("H18", "is not a preset or a file.*notation such as"),
        ("DAS das", "'DAS' is repeated"),
        ("H17 S17", "'H17' and 'S17' both set soft-17"),
        ("8D 4.5/6", "both set decks"),
        ("CSM 4.5/6", "both set penetration"),
        ("RSA SP2", "resplit-aces requires split-hands 3"),
        ("DAS SP1", "double-after-split requires splitting"),
        ("PEEK OBO", "natural-takes requires hole-card peek-ace, no-peek or none"),
        ("OBO", "natural-takes requires hole-card"),
        ("9D", "decks must be an integer from 1 to 8"),
        ("H17 6/5", "a payout as 6:5"),
    ],
)
def test_invalid_notation_error_names_the_cause(text, problem):
    with pytest.raises(InputError, match=problem):
        rules(text)
