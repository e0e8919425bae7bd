import shlex
import sys
from pathlib import Path

import pytest

COMPARE = "compare blackjack --seed 1"


def test_compare_plays_every_combination(upcard):
    data = upcard(
        f"{COMPARE} --rules casino --rules european --count hi-lo --count none "
        "--ramp 0:1,2:4 --ramp 0:1,2:8 --indices none --vary decks=2,6 "
        "--vary true-count=floor,round --hands 100 --json"
    ).json
    contenders = data["contenders"]
    # Two rule sets, two deck counts, and four counters plus basic strategy.
    assert len({each["player"] for each in contenders}) == len(contenders) == 20
    assert sum("score" in each for each in contenders) == 16
    assert sorted(each["rank"] for each in contenders) == list(range(1, 21))
    for each in contenders:
        assert each["rules"]["decks"] == int(each["labels"]["decks"])
        is_european = each["labels"]["rules"] == "european"
        assert (each["rules"]["hole_card"] == "none") == is_european


def test_compare_fits_ramp_within_each_spread(upcard):
    command = (
        f"{COMPARE} --rules casino --count hi-lo --indices none --vary spread=4,16"
    )
    data = upcard(f"{command} --hands 10M --json").json
    ramps = [each["ramp"] for each in data["contenders"]]
    assert [ramp.rsplit(":", 1)[1] for ramp in ramps] == ["4", "16"]
    assert data["ranked_by"] == "score"
    assert data["differences"][0]["better"].endswith("spread 16")


def test_compare_ranks_many_contenders_and_plots_sweep(upcard, tmp_path):
    report = tmp_path / "sweep.html"
    output = upcard(
        f"{COMPARE} --strategy mimic --strategy basic --vary decks=1,2,4 "
        f"--hands 100k --engine compiled --report {report}"
    ).out
    assert "1. basic, decks" in output and "6. mimic, decks" in output
    assert " minus " not in output
    assert "Return by decks" in report.read_text("utf-8")


@pytest.mark.parametrize(
    "options, message",
    [
        ("--vary decks=1,2 --decks 6", "which --decks also sets"),
        ("--vary decks=1,2 --vary decks=4,6", "decks is swept twice"),
        ("--vary decks=1", "two or more values"),
        ("--vary decks=1,1", "repeats a value"),
        ("--vary decks=1,9", "--vary: in 'decks=9'"),
        ("--vary deks=1,2", "decks"),
        ("--vary count=hi-lo,ko", "repeat --count"),
        ("--vary wong-in=1,2", "wong-in requires --count"),
        ("--vary resplit-aces=yes,no", "requires --split-hands"),
        ("--vary penetration=50%,60% --reshuffle-below 20", "--reshuffle-below"),
        ("--vary decks=1,2 --spread 8", "--spread requires --count"),
        ("--vary decks=1,2 --wong-in 1", "--wong-in requires --count"),
        ("--ramp 0:1 --ramp 0:2", "--ramp requires --count"),
        ("--count ko --ramp 0:1 --ramp 0:2 --spread 8", "cannot be used with --ramp"),
        ("--count ko --ramp 0:1 --vary spread=4,8", "cannot be used with --ramp"),
        ("--strategy basic --count ko", "add --count none"),
        (
            "--vary decks=1,2,3,4,5,6,7 --vary seats=1,2,3,4,5,6",
            "36 contenders, not 42",
        ),
    ],
)
def test_compare_rejects_contradictory_options(upcard, options, message):
    assert message in upcard(f"{COMPARE} {options}").err


def test_report_gives_tables_of_long_names_the_full_width(upcard):
    line = "compare blackjack --hands 500 --seed 1 --strategy basic --strategy mimic"
    upcard(f"{line} --report short.html")
    upcard(f"{line} --vary blackjack-pays=3:2,6:5 --report long.html")
    wide_table = '<section class="wide">\n<table'
    assert wide_table not in Path("short.html").read_text("utf-8")
    assert wide_table in Path("long.html").read_text("utf-8")


def test_compare_shows_solvers_returns_without_counter(upcard):
    command = f"{COMPARE} --rules casino --rules european --hands 100"
    expected = [
        upcard(f"solve blackjack --rules {preset} --json").json["mean"]
        for preset in ("casino", "european")
    ]
    contenders = upcard(f"{command} --json").json["contenders"]
    assert [each["exact_mean"] for each in contenders] == pytest.approx(expected)
    output = upcard(f"{command} --report report.html").out
    for text in output, Path("report.html").read_text("utf-8"):
        assert all(f"{mean:.4%}" in text for mean in expected)
        assert f"european] by exactly {expected[0] - expected[1]:.4%}" in text


@pytest.mark.parametrize(
    "options",
    [
        "--count hi-lo --count none --ramp 0:1 --indices none",
        "--vary decks=1,2 --dealer custom.py:Dealer",
    ],
)
def test_compare_has_no_exact_return_with_counter_or_user_code(upcard, write, options):
    source = "from upcard.actors import blackjack\nclass Dealer(blackjack.Dealer): ..."
    write("custom.py", source)
    contenders = upcard(f"{COMPARE} {options} --hands 10 --json").json["contenders"]
    assert [each["exact_mean"] for each in contenders] == [None, None]


TIE_PLAYER = """from upcard.actors import bac
class Tie(bac.Player):
    def choose(self, request):
        return "tie"
"""

TIE_BOT = """import json, sys
for line in sys.stdin:
    request = json.loads(line)
    message = request["message"]
    if message["type"] == "BetRequest":
        bet = dict(type="Bet", number=message["number"], amount=100, side="tie")
        print(json.dumps({"address": request["address"], "message": bet}), flush=True)
"""


def test_compare_bac_shows_published_return_of_each_side(upcard):
    sides = "--bet-on player --bet-on banker --bet-on tie"
    command = f"compare bac --rules punto-banco {sides} --hands 200 --seed 1"
    contenders = upcard(f"{command} --json").json["contenders"]
    means = {each["player"]: each["exact_mean"] for each in contenders}
    expected = {"player": -0.012351, "banker": -0.010579, "tie": -0.143596}
    assert means == pytest.approx(expected, abs=1e-6)
    output = upcard(f"{command} --report report.html").out
    for text in output, Path("report.html").read_text("utf-8"):
        assert "banker is better than player by exactly 0.1772%" in text


def test_compare_bac_deals_same_shoes_to_side_class_and_bot(upcard, write):
    write("tie.py", TIE_PLAYER), write("bot.py", TIE_BOT)
    bot = shlex.quote(shlex.join([sys.executable, "bot.py"]))
    command = f"compare bac --bet-on tie --player tie.py:Tie --bot {bot} --hands 200"
    contenders = upcard(f"{command} --seed 1 --json").json["contenders"]
    assert len({each["net_cents"] for each in contenders}) == 1
    assert [each["exact_mean"] is None for each in contenders] == [False, True, True]


def test_compare_baccarat_varies_rules_of_its_default_preset(upcard):
    command = "--vary decks=1,8 --hands 100 --seed 1 --json"
    contenders = upcard(f"compare baccarat {command}").json["contenders"]
    assert [each["rules"]["decks"] for each in contenders] == [1, 8]
    expected = [-0.010117, -0.010579]  # the published returns of a Banker bet
    assert [c["exact_mean"] for c in contenders] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "options, message",
    [
        ("", "not 1: one for each combination of --bet-on, --rules and --vary\n"),
        ("--bet-on tie --bet-on dealer", "--bet-on: "),
        ("--vary bet-on=player,tie", "repeat --bet-on"),
        ("--vary spread=4,8", "cannot sweep 'spread'"),
        ("--vary decks=1,99", "--vary: in 'decks=99'"),
    ],
)
def test_compare_bac_rejects_invalid_contenders(upcard, options, message):
    result = upcard(f"compare bac {options}")
    assert result.status == 2 and message in result.err
