"""The example game as an installed package, as a user's module and as a script."""
import csv
import os
import shutil
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement
from pathlib import Path

import pytest

from upcard.actors.game.definition import DEFINED_GAMES
from upcard.actors.game.registry import get_game
from upcard.actors.testing import check_player, grading, rehearse, scripted, stacked

PACKAGE = Path(__file__).parents[2] / "docs/examples/red-dog"
SOURCE = (PACKAGE / "src/red_dog.py").read_text()

#: The return of one deck with raises from a spread of 7: a house edge of 3.155%.
EXACT_RETURN = -0.03155

PLAYER_SOURCE = """import red_dog
class Mine(red_dog.Player):
    def should_raise(self, offer):
        return offer.spread > 6
"""

BOT_SOURCE = """import json, sys
for line in sys.stdin:
    request = json.loads(line)
    message = request["message"]
    if message["type"] == "BetRequest":
        answer = {"type": "Bet", "amount": message["minimum"]}
    elif message["type"] == "RaiseOffer":
        answer = {"type": "RaiseReply", "raises": message["spread"] > 6}
    else:
        continue
    answer["number"] = message["number"]
    print(json.dumps({"address": request["address"], "message": answer}), flush=True)
"""


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    flags = "-q --no-deps --no-index --no-build-isolation --no-compile".split()
    command = [sys.executable, "-m", "pip", "install", *flags, "--target", target]
    subprocess.run([*command, PACKAGE], check=True)
    return target


def uninstall_example():
    DEFINED_GAMES.pop("red-dog", None)
    sys.modules.pop("red_dog", None)


@pytest.fixture
def installed(site_directory, monkeypatch):
    uninstall_example()  # the documentation's test defines it too
    monkeypatch.syspath_prepend(site_directory)
    yield
    uninstall_example()


@pytest.fixture
def add_entry_point(monkeypatch):
    def write_distribution(distribution, entry_point, source=""):
        metadata = Path(f"site/{distribution}-1.dist-info")
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text(f"Name: {distribution}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[upcard.games]\n{entry_point}\n")
        Path(f"site/{distribution}.py").write_text(source)
        monkeypatch.syspath_prepend(Path("site").absolute())

    yield write_distribution
    sys.modules.pop("faulty", None)
    DEFINED_GAMES.pop("faulty", None)


def test_example_dealer_pays_the_exact_return(installed):
    game, total = get_game("red-dog"), Fraction(0)
    rules, ranks = game.rules(), "23456789TJQKA"
    for first, second in combinations_with_replacement(ranks, 2):
        pair_count = 4 * 3 if first == second else 2 * 4 * 4
        for third in ranks:
            terms = stacked(rules, f"{first} {second} {third}", bet=100)
            [score] = rehearse(terms).scores
            deal_count = pair_count * (4 - (first + second).count(third))
            total += Fraction(score.won * deal_count, 100 * 52 * 51 * 50)
    assert float(total) == pytest.approx(EXACT_RETURN, abs=5e-6)


def test_simulate_plugin_gives_one_result_with_any_worker_count(installed, upcard):
    command = "simulate red-dog --hands 20000 --seed 1 --json"
    single = upcard(f"{command} --workers 1 --log log.csv --report report.html").json
    parallel = upcard(f"{command} --workers 2").json
    assert single["net_cents"] == parallel["net_cents"]
    assert abs(single["mean"] - EXACT_RETURN) < 4 * single["std_error"]
    rows = csv.DictReader(Path("log.csv").read_text().splitlines())
    assert Counter(row["outcome"] for row in rows) == single["outcomes"]
    assert "red-dog" in Path("report.html").read_text()


@pytest.mark.parametrize(
    "options, net_cents",
    [
        ("--cards '7 7 7'", 1100),
        ("--cards '7 7 7' --trips-pay 20", 2000),
        ("--cards '2 A 9'", 200),
        ("--cards '2 A 9' --strategy never-raise", 100),
    ],
)
def test_simulate_plugin_applies_options(installed, upcard, options, net_cents):
    result = upcard(f"simulate red-dog --hands 1 --json {options}")
    assert result.json["net_cents"] == net_cents


@pytest.mark.parametrize(
    "option", ["--player mine:Mine", f"--bot '{sys.executable} bot.py'"]
)
def test_custom_player_matches_plugin_strategy(installed, upcard, write, option):
    write("mine.py", PLAYER_SOURCE), write("bot.py", BOT_SOURCE)
    command = "simulate red-dog --rules casino --hands 2000 --seed 1 --json"
    expected = upcard(command).json["net_cents"]
    assert upcard(f"{command} {option} --workers 2").json["net_cents"] == expected
    assert upcard(f"check red-dog {option}").status == 0


def test_sessions_plugin_gives_one_result_with_any_worker_count(installed, upcard):
    command = "sessions red-dog --sessions 100 --stakes martingale --seed 1 --json"
    results = [upcard(f"{command} --workers {count}").json for count in (1, 2)]
    assert results[0] | {"seconds": 0} == results[1] | {"seconds": 0}


def test_compare_plugin_plays_strategies_and_custom_player(installed, upcard, write):
    write("mine.py", PLAYER_SOURCE)
    players = "--strategy basic --strategy never-raise --player mine:Mine"
    command = f"compare red-dog {players} --hands 500 --seed 1 --report report.html"
    basic, never_raise, mine = upcard(f"{command} --json").json["contenders"]
    assert basic["net_cents"] == mine["net_cents"] != never_raise["net_cents"]
    assert "never-raise" in Path("report.html").read_text("utf-8")


def test_compare_plugin_varies_its_own_rule(installed, upcard):
    command = "compare red-dog --vary trips-pay=10,20 --hands 3000 --seed 1 --json"
    low, high = upcard(command).json["contenders"]
    assert high["labels"] == {"trips-pay": "20"}
    difference = high["net_cents"] - low["net_cents"]
    assert difference > 0 and difference % 1000 == 0  # $10 for each three of a kind


def test_replay_plugin_summarizes_its_messages(installed, upcard):
    result = upcard("replay red-dog --seed 1 --shoe 1 --cards '2S AS 9S'")
    assert "#2 cards=2S AS spread=11" in result.out
    assert "win +$2.00 cards=2S AS 9S raised=True" in result.out


def test_trace_tools_load_the_plugin(installed, upcard, site_directory):
    upcard("simulate red-dog --hands 50 --seed 1 --workers 2 --trace t.jsonl")
    for tool in (
        "check",
        "show",
        "stats",
        "diagram",
        "diff t.jsonl",
        "view --output p",
    ):
        uninstall_example()
        result = upcard(f"trace {tool} t.jsonl")
        assert result.status == 0, result.err
    uninstall_example()
    sys.path.remove(str(site_directory))
    result = upcard("trace check t.jsonl")
    assert "the game 'red-dog', which is not installed" in result.err


def test_rules_lists_plugin_presets(installed, upcard):
    assert upcard("rules --json").json["red-dog"]["casino"]["trips-pay"] == 11


def test_help_lists_plugin_without_importing_it(installed, upcard):
    assert "red-dog" in upcard("simulate --help").out
    assert upcard("simulate bac --hands 10").status == 0
    assert "red_dog" not in sys.modules


@pytest.mark.parametrize(
    "source, expected",
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("GAME = 3", "must be a Game, not 3"),
        ("from upcard.actors.bac import GAME", "must be named bac"),
        (SOURCE.replace('"red-dog"', '"faulty"') + "1 / 0", "ZeroDivisionError"),
    ],
    ids=["exception", "exit", "type", "name", "exception after definition"],
)
def test_broken_plugin_fails_only_its_game(
    add_entry_point, upcard, monkeypatch, source, expected
):
    # `check_player` must find the game. One round is enough to show that it did.
    situations = {"one round": [(stacked(get_game("bac").rules()), 1)]}
    monkeypatch.setattr(grading, "list_situations", lambda *_: situations)
    add_entry_point("faulty", "faulty = faulty:GAME", source)
    for command in ("simulate faulty", "rules faulty"):
        result = upcard(command)
        assert (result.status, result.err.count("\n")) == (2, 1)
        assert "faulty:GAME" in result.err and expected in result.err
    assert list(upcard("rules --json").json) == ["blackjack", "bac"]
    assert upcard("simulate bac --hands 10 --trace t.jsonl").status == 0
    assert upcard("trace check t.jsonl").status == 0
    check_player(get_game("bac").default_player)
    assert rehearse(stacked(get_game("bac").rules()), scripted("tie")).scores


def test_plugin_rule_cannot_replace_an_option(add_entry_point, upcard):
    source = SOURCE.replace('"red-dog"', '"faulty"')
    source = source.replace("trips-pay", "seed").replace("trips_pay", "seed")
    add_entry_point("faulty", "faulty = faulty:GAME", source)
    assert "its rule seed has the name" in upcard("simulate faulty").err


def test_plugin_rule_conflicts_only_with_command_that_has_its_flag(
    add_entry_point, upcard
):
    source = SOURCE.replace('"red-dog"', '"faulty"')
    source = source.replace("trips-pay", "vary").replace("trips_pay", "vary")
    add_entry_point("faulty", "faulty = faulty:GAME", source)
    assert "its rule vary has the name" in upcard("compare faulty").err
    result = upcard("simulate faulty --vary 20 --hands 1 --cards '7 7 7' --json")
    assert result.json["net_cents"] == 2000


def test_plugins_with_one_name_are_rejected(installed, add_entry_point, upcard):
    add_entry_point("faulty", "red-dog = faulty:GAME")
    assert "from faulty:GAME and red_dog:GAME" in upcard("simulate red-dog").err


def test_plugin_cannot_replace_a_built_in_game(add_entry_point, upcard):
    add_entry_point("faulty", "bac = faulty:GAME")
    assert upcard("simulate bac --hands 10 --json").json["game"] == "bac"
    assert "a built-in game has that name" in upcard("rules").err


@pytest.mark.parametrize(
    "command", ["rules {} --json", "solve {} --rules classroom --json"]
)
def test_baccarat_is_an_alias_of_bac(upcard, command):
    result = upcard(command.format("baccarat"))
    assert result.status == 0 and result == upcard(command.format("bac"))
    assert "baccarat" not in upcard("solve --help").out


RUN_SOURCE = """
from upcard.actors.floor import Crew, compare, sessions, simulate
from upcard.actors.records.tools import check_trace

def run_all(workers):
    rules, options = GAME.rules("casino"), dict(seed=1, crew=Crew(workers=workers))
    result = simulate(rules, hands=500, trace="trace", overwrite=True, **options)
    assert check_trace("trace").ok
    comparison = compare(rules, ["basic", "never-raise"], hands=500, **options)
    endings = sessions(rules, count=40, **options).endings
    return result.net_cents, comparison.compute_difference(0, 1), endings

assert run_all(1) == run_all(2)
print(simulate(GAME.rules(), hands=1, cards="2 4 3", crew=Crew(workers=2)).net_cents)
"""


@pytest.mark.parametrize(
    "script, expected",
    [
        ("from red_dog import GAME" + RUN_SOURCE, ["500"]),
        (SOURCE + RUN_SOURCE, ["500"]),
        (
            SOURCE + SOURCE.replace("{1: 5,", "{1: 7,") + RUN_SOURCE,
            ["700"],
        ),
    ],
    ids=["module", "script", "redefinition"],
)
def test_uninstalled_game_runs_with_workers(write, script, expected):
    shutil.copy(PACKAGE / "src/red_dog.py", os.curdir)
    command = [sys.executable, write("script.py", script)]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.stdout.split() == expected, process.stderr
