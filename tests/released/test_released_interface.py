"""The interface of release 0.1.0, which later releases may extend but not change.

`0.1.0.json` and the traces in `format-1/` were written by that release. Never
regenerate them.
"""
import inspect
import json
import shlex
import sys
from importlib import import_module
from pathlib import Path

import click
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.bot import Bot
from upcard.actors.floor import compare, replay, sessions, simulate
from upcard.actors.play import play
from upcard.actors.records import tools
from upcard.actors.records.reader import open_trace
from upcard.actors.strategy.solver import solve, solver
from upcard.actors.testing import Solo, examine, rehearse, scripted, stacked
from upcard.cli import exercises
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import Card, parse_cards
from upcard.protocol.terms import Terms

DIRECTORY = Path(__file__).parent
RELEASED = json.loads((DIRECTORY / "0.1.0.json").read_text("utf-8"))
CASINO = blackjack.rules("casino")


def resolve_name(qualified_name):
    module_name, _, path = qualified_name.partition(":")
    value = import_module(f"upcard.{module_name}")
    for attribute in path.split("."):
        value = getattr(value, attribute)
    return value


def collect_key_paths(value, prefix=""):
    """Return the path of every key in a JSON value, such as `rules.decks`."""
    if isinstance(value, list):
        return {path for item in value for path in collect_key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    paths = {prefix + key for key in value}
    return paths.union(
        *(collect_key_paths(v, f"{prefix}{k}.") for k, v in value.items())
    )


def collect_trace_key_paths(path):
    """Return the key paths of a trace, with each message's under its type."""
    header, *lines, end = map(json.loads, Path(path).read_text("utf-8").splitlines())
    paths = collect_key_paths({"header": header, "end": end})
    for line in lines:
        message = line.pop("message")
        paths |= collect_key_paths({"line": line, message["type"]: message})
    return paths


def create_counter_result():
    counter = blackjack.strategy(CASINO, count="hi-lo", ramp="0:1,2:4")
    return simulate(CASINO, counter, hands=3000, seed=1)


def create_comparison():
    return compare(CASINO, ["basic", "mimic"], hands=50, seed=1)


class StandingPlayer(blackjack.Player):
    def decide(self, turn):
        return "stand"


OBJECT_FACTORIES = {
    "result": create_counter_result,
    "advantage": lambda: create_counter_result().advantage,
    "comparison": create_comparison,
    "difference": lambda: create_comparison().differences[0],
    "sessions": lambda: sessions(bac.rules(), count=5, seed=1),
    "line": lambda: replay(seed=1, shoe=1)[0],
    "finish": lambda: play(Terms(CASINO, 1, bankroll=500, rounds=2), StandingPlayer),
    "analysis": lambda: solve(blackjack.rules(), "mimic"),
    "mistake": lambda: solve(blackjack.rules(), "mimic").mistakes[0],
    "solver": lambda: solver(blackjack.rules()),
    "bac solution": lambda: bac.solve(bac.rules()),
    "verdict": lambda: tools.check_trace(DIRECTORY / "format-1/bac.jsonl"),
    "stats": lambda: tools.trace_stats(DIRECTORY / "format-1/bac.jsonl"),
    "rehearsal": lambda: rehearse(stacked(CASINO, "T 7 T T"), scripted("stand")),
    "finding": lambda: next(iter(examine(StandingPlayer, blackjack.GAME))),
    "solo": lambda: Solo("deck", stacked(CASINO)),
    "player": lambda: Solo("player1", stacked(CASINO), StandingPlayer).actor,
    "hand": lambda: Hand.of(*parse_cards("T 6")),
    "card": lambda: Card["TS"],
    "rules": lambda: CASINO,
    "deviates": lambda: exercises.measure_neighbours(1, 10),
    "statics": exercises.run_statics,
}


@pytest.mark.parametrize("command", RELEASED["options"])
def test_command_keeps_its_options(upcard, command):
    help_text = upcard(f"{command} --help").out
    words = set(click.unstyle(help_text).replace(",", " ").split())
    assert set(RELEASED["options"][command]) <= words


@pytest.mark.parametrize("command", RELEASED["json_keys"])
def test_command_keeps_its_json_keys(upcard, command):
    arguments = command.replace("DIRECTORY", shlex.quote(str(DIRECTORY)))
    key_paths = collect_key_paths(upcard(f"{arguments} --json").json)
    assert set(RELEASED["json_keys"][command]) <= key_paths


@pytest.mark.parametrize("command", RELEASED["json_values"])
def test_seed_keeps_its_result(upcard, command):
    expected = RELEASED["json_values"][command]
    actual = upcard(f"{command} --json").json
    assert {key: actual[key] for key in expected} == expected


@pytest.mark.parametrize("command", RELEASED["logs"])
def test_log_keeps_its_columns_and_rows(upcard, command):
    expected = RELEASED["logs"][command]
    assert upcard(f"{command} --log log.csv", *expected["input"]).status == 0
    rows = Path("log.csv").read_text("utf-8").splitlines()
    assert len(rows) == len(expected["rows"])
    for row, expected_row in zip(rows, expected["rows"]):
        assert f"{row},".startswith(f"{expected_row},")


@pytest.mark.parametrize("command", RELEASED["trace_keys"])
def test_trace_keeps_its_fields(upcard, command):
    expected = RELEASED["trace_keys"][command]
    assert upcard(f"{command} --trace trace.jsonl", *expected["input"]).status == 0
    assert set(expected["paths"]) <= collect_trace_key_paths("trace.jsonl")


@pytest.mark.parametrize("name", RELEASED["traces"])
def test_stored_trace_opens_and_passes_the_audit(upcard, name):
    path = DIRECTORY / "format-1" / name
    verdict = tools.check_trace(path)
    assert verdict.ok, verdict.problem
    totals = [verdict.messages, verdict.hands, verdict.net_cents]
    assert totals == RELEASED["traces"][name]
    with open_trace(path) as trace:
        assert len(list(trace)) == verdict.messages
    for tool in ("show", "stats", "diagram"):
        assert upcard(f"trace {tool} {shlex.quote(str(path))}").status == 0


@pytest.mark.parametrize("name", RELEASED["struct_fields"])
def test_struct_keeps_its_fields_in_order(name):
    expected = RELEASED["struct_fields"][name]
    assert list(resolve_name(name).__struct_fields__[: len(expected)]) == expected


@pytest.mark.parametrize("name", RELEASED["parameters"])
def test_callable_keeps_its_parameters(name):
    parameters = inspect.signature(resolve_name(name)).parameters
    positional, keyword_only = RELEASED["parameters"][name]
    assert list(parameters)[: len(positional)] == positional
    assert set(keyword_only) <= set(parameters)


@pytest.mark.parametrize("name", RELEASED["classes"])
def test_class_keeps_its_name(name):
    assert resolve_name(name).__name__ == name.partition(":")[2]


@pytest.mark.parametrize("kind", OBJECT_FACTORIES)
def test_object_keeps_its_attributes(kind):
    value = OBJECT_FACTORIES[kind]()
    assert [n for n in RELEASED["attributes"][kind] if not hasattr(value, n)] == []


def test_bot_receives_the_lines_of_protocol_1():
    Path("bot.py").write_text(RELEASED["bot"]["source"])
    bot = Bot(shlex.join([Path(sys.executable).as_posix(), "bot.py"]))
    simulate(CASINO, bot, hands=2, seed=1, max_bet=500, cards="T A 6 7")
    lines = Path("received.jsonl").read_text().splitlines()
    assert len(lines) == len(RELEASED["bot"]["lines"])
    for line, expected in zip(map(json.loads, lines), RELEASED["bot"]["lines"]):
        if line["message"]["type"] == "Hello":  # later releases may add rules
            rules = line["message"]["rules"]
            line["message"]["rules"] = {
                k: rules[k] for k in expected["message"]["rules"]
            }
        assert line == expected
