import pytest

from upcard.actors.blackjack import rules
from upcard.protocol.errors import InputError


@pytest.mark.parametrize(
    "changes, expected",
    [
        ({}, 79),
        ({"decks": 2}, 27),
        ({"penetration": 0}, 312),
        ({"penetration": "100%"}, 1),
        ({"penetration": 0.7, "decks": 1}, 16),
        ({"penetration": "5/6"}, 53),
        ({"penetration": "1.5/2", "decks": 2}, 27),
        ({"penetration": "3/4"}, 79),
        ({"reshuffle_below": 52}, 52),
    ],
)
def test_penetration_converts_to_reshuffle_below(changes, expected):
    assert rules("casino", **changes).reshuffle_below == expected


def test_rules_file_extends_preset_and_arguments_override_it(write):
    write("t.toml", '\ufeffpreset = "casino"\r\nsoft-17 = "Hit"\r\ndecks = 8\r\n')
    assert rules("t.toml", decks=2) == rules("casino", soft_17="hit", decks=2)


@pytest.mark.parametrize(
    "text, problem",
    [
        ("dekcs = 6", "t.toml: unknown rule 'dekcs'; did you mean decks"),
        ('surrender = "lat"', "did you mean late"),
        ("decks = 9", "decks: must be an integer from 1 to 8"),
        ("decks = true", "decks: must be an integer"),
        ("blackjack-pays = 3:2", "not valid TOML.*quotes"),
        (
            "penetration = 0.5\nreshuffle-below = 9",
            "cannot be used with `reshuffle-below`",
        ),
        ("reshuffle-below = 105", "at most the 104 cards"),
        ('penetration = "4.5/6"', "is for 6 decks, not 2"),
        ("blackjack-pays = 6.5", "ambiguous; write 6:5"),
        ('double = "any"', 't.toml: .*Add the line preset = "casino".*"classroom"'),
        ("", "contains no rules"),
        ("#" * 20_000, "larger than the limit"),
    ],
    ids=range(12),
)
def test_invalid_rules_file_error_names_the_cause(write, text, problem):
    with pytest.raises(InputError, match=problem):
        rules(write("t.toml", text))


@pytest.mark.parametrize(
    "change",
    [{"double": "any"}, {"split_hands": 2}, {"surrender": "late"}, {"insurance": True}],
)
def test_casino_setting_requires_preset_or_remaining_rules(change):
    stated = {"hole_card": "no-peek", "natural_beats_21": False, "reshuffle_below": 15}
    assert rules(**change, **stated) == rules("classroom", **change)
    for omitted in stated:
        with pytest.raises(InputError, match="need a preset"):
            rules(**change, **{key: stated[key] for key in stated if key != omitted})


@pytest.mark.parametrize(
    "options, requirement",
    [
        ("--rules casino", "--hole-card peek-ace, no-peek or none"),
        ("--natural-beats-21", "doubling or splitting"),
    ],
)
def test_ineffective_natural_takes_flag_is_refused(upcard, options, requirement):
    result = upcard(f"simulate blackjack {options} --natural-takes original")
    assert result.status == 2
    assert f"--natural-takes requires {requirement}" in result.err


def test_files_with_ineffective_natural_takes_still_open(upcard, write):
    write("t.toml", 'preset = "casino"\nnatural-takes = "original"')
    command = "simulate blackjack --rules t.toml --strategy mimic --hands 5 --json"
    assert upcard(f"{command} --trace t").json["rules"]["natural_takes"] == "original"
    assert upcard("trace check t").status == 0
