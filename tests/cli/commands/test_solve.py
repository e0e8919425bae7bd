"""The table of mistakes and the side bets of `upcard solve`."""

import re
from pathlib import Path

import pytest


def test_correction_that_loses_by_itself_is_not_shown_as_cost(upcard):
    line = "solve blackjack --rules casino --strategy mimic"
    costs = [mistake["cost"] for mistake in upcard(f"{line} --json").json["mistakes"]]
    table = upcard(line).out.partition("Mistakes, costliest first")[2]
    marked_rows = re.findall(r"(?m)^(.* v \w+) .* no gain alone$", table)
    assert len(marked_rows) == sum(cost < 0 for cost in costs)
    assert "pair 4 v 5" in marked_rows and "-$" not in table


@pytest.mark.parametrize(
    "game, names",
    [
        ("blackjack", ["royal-match", "buster"]),
        ("bac --rules ez", ["player-pair", "dragon-7"]),
    ],
)
def test_side_bets_are_in_json_text_and_report(upcard, game, names):
    main_line = f"solve {game} --removed K --effects-of-removal"
    line = f"{main_line} --side-bet {names[0]} --side-bet {names[1]}=5"
    data = upcard(f"{line} --json").json
    side_bets = data.pop("side_bets")
    assert data == upcard(f"{main_line} --json").json
    assert [each["name"] for each in side_bets] == names
    assert [each["stake_cents"] for each in side_bets] == [100, 500]
    assert [each.get("averaged_over") for each in side_bets] == ["suits", None]
    text = upcard(f"{line} --report report.html").out
    for output in (text, Path("report.html").read_text("utf-8")):
        assert "averages over the unknown suits" in " ".join(output.split())
        for each in side_bets:
            assert f"{abs(each['mean']):.6%}" in output
            assert f"{abs(each['effects_of_removal']['8']):.6%}" in output
            assert f"{each['probabilities']['loss']:.9f}" in output


@pytest.mark.parametrize(
    "arguments, reason",
    [
        ("bac --side-bet counted.toml", "has a trigger"),
        ("blackjack --side-bet 21+3 --hand A7 --upcard 2", "before the deal"),
        ("bac --side-bet player-pair --composition 9,4,4,4,4,4,4,4,4,16", "unknown"),
        ("blackjack --side-bet buster --composition 0,0,0,0,0,0,0,0,5,0", "too small"),
    ],
)
def test_unsolvable_side_bet_is_refused(upcard, write, arguments, reason):
    tags = "".join(f"{card} = 0\n" for card in "A23456789T")
    write("counted.toml", f'bet = "dragon-7"\ntrigger = 4\n[tags]\n{tags}')
    result = upcard(f"solve {arguments}")
    assert reason in result.err and not result.out
