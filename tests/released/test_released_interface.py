"""The interface of each release, which later releases may extend but not change.

Each `VERSION.json` was recorded from that release. The files in `format-1/` were
written by 0.1.0, and those in `0.2.0/` were written or shipped by 0.2.0. Never
regenerate or edit them.
"""
import gzip
import inspect
import json
import runpy
import shlex
import shutil
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import click
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.bot import Bot
from upcard.actors.environment import BlackjackEnv
from upcard.actors.floor import (
    Contender,
    Crew,
    compare,
    find_ramp,
    replay,
    sessions,
    simulate,
)
from upcard.actors.game.definition import DEFINED_GAMES
from upcard.actors.play import play
from upcard.actors.records import tools
from upcard.actors.records.reader import open_trace
from upcard.actors.strategy.indices import generate_indices
from upcard.actors.strategy.solver import evaluate_shoe, solve, solver
from upcard.actors.testing import Drop, Solo, examine, rehearse, scripted, stacked
from upcard.cli import exercises
from upcard.cli.main import build_root_command
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Decision
from upcard.protocol.cards import Card, parse_cards
from upcard.protocol.errors import ProtocolError
from upcard.protocol.terms import Terms

DIRECTORY = Path(__file__).parent
RELEASES = {
    path.stem: json.loads(path.read_text("utf-8"))
    for path in sorted(DIRECTORY.glob("*.json"))
}
TRACE_DIRECTORIES = {"0.1.0": "format-1", "0.2.0": "0.2.0/traces"}
CASINO = blackjack.rules("casino")
PYTHON = Path(sys.executable).as_posix()


def parametrize_section(section, key_name):
    """Run a test for each entry of `section` in each release, given as `expected`."""
    cases = [
        pytest.param(key, expected, id=f"{version}-{key}")
        for version, release in RELEASES.items()
        for key, expected in release.get(section, {}).items()
    ]
    assert cases, f"no release has the section {section!r}"
    return pytest.mark.parametrize([key_name, "expected"], cases)


def unload_plugin():
    DEFINED_GAMES.pop("red-dog", None)
    sys.modules.pop("red_dog", None)


@pytest.fixture
def input_files(monkeypatch):
    """Copy 0.2.0's input files to the working directory, and install Red Dog."""
    shutil.copytree(DIRECTORY / "0.2.0/inputs", ".", dirs_exist_ok=True)
    metadata = Path("site/red_dog-1.0.dist-info")
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: red-dog\nVersion: 1.0\n")
    entry_points = "[upcard.games]\nred-dog = red_dog:GAME\n"
    (metadata / "entry_points.txt").write_text(entry_points)
    shutil.move("red_dog.py", "site")
    monkeypatch.syspath_prepend(Path("site").absolute())
    unload_plugin()
    yield
    unload_plugin()


@pytest.fixture
def run_command(upcard, input_files):
    """Return `upcard`, with the placeholders DIRECTORY and PYTHON expanded."""

    def expand_and_run(command, *input_lines):
        arguments = [
            argument.replace("PYTHON", shlex.quote(PYTHON)).replace(
                "DIRECTORY", str(DIRECTORY)
            )
            for argument in shlex.split(command)
        ]
        return upcard(shlex.join(arguments), *input_lines)

    return expand_and_run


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
    header, *lines, end = read_json_lines(path)
    paths = collect_key_paths({"header": header, "end": end})
    for line in lines:
        message = line.pop("message")
        paths |= collect_key_paths({"line": line, message["type"]: message})
    return paths


def read_json_lines(path):
    open_file = gzip.open if str(path).endswith(".gz") else open
    with open_file(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def get_json_value(value, key_path):
    """Return the value at `key_path`. A list on the path gives one value per item."""
    if isinstance(value, list):
        return [get_json_value(item, key_path) for item in value]
    key, _, remainder = key_path.partition(".")
    return get_json_value(value[key], remainder) if remainder else value[key]


def approximate_floats(value):
    """Return a JSON value whose floats tolerate another order of summation."""
    if isinstance(value, list):
        return [approximate_floats(item) for item in value]
    if isinstance(value, dict):
        return {key: approximate_floats(item) for key, item in value.items()}
    return pytest.approx(value, rel=1e-9) if isinstance(value, float) else value


def assert_log_rows(path, expected_rows):
    """Compare a log with `expected_rows`. Later releases may append columns."""
    rows = Path(path).read_text("utf-8").splitlines()
    assert len(rows) == len(expected_rows)
    for row, expected_row in zip(rows, expected_rows):
        assert f"{row},".startswith(f"{expected_row},")


@cache
def create_counter_result():
    counter = blackjack.strategy(CASINO, count="hi-lo", ramp="0:1,2:4")
    return simulate(CASINO, counter, hands=3000, seed=1)


def create_comparison():
    return compare(CASINO, ["basic", "mimic"], hands=50, seed=1)


@cache
def create_counter_comparison():
    contenders = [
        Contender(
            blackjack.strategy(CASINO, count="hi-lo", ramp=ramp),
            CASINO,
            labels={"ramp": ramp},
        )
        for ramp in ("0:1,2:4", "0:1,1:8")
    ]
    return compare(CASINO, contenders, hands=2000, seed=1)


@cache
def create_ramp_advice():
    rules = blackjack.rules("casino", blackjack_pays="2:1")  # wins in a short run
    counter = blackjack.strategy(rules, count="hi-lo", indices="none")
    options = {"bankroll": 2_000_000, "min_bet": 1000, "hands": 10_000, "seed": 1}
    return find_ramp(rules, counter, **options, crew=Crew("actors"))


@cache
def create_index_analysis():
    return generate_indices(CASINO, "hi-lo", indices=10)


def capture_deadlock_error():
    with pytest.raises(ProtocolError) as caught:
        rehearse(stacked(CASINO, "T 7 6 T"), StandingPlayer, faults=[Drop(Decision)])
    return caught.value


def load_example(file_name, class_name):
    return runpy.run_path(str(DIRECTORY / "0.2.0/inputs" / file_name))[class_name]


def select_action(observation):
    return 1 if observation.can_hit and observation.total < 17 else 0


def play_episodes():
    """Return the observations, action masks and rewards of five seeded episodes."""
    environment, steps = BlackjackEnv(CASINO), []
    for seed in (1, None, None, None, None):
        observation, info = environment.reset(seed=seed, return_info=True)
        done = False
        while not done:
            mask = [int(is_legal) for is_legal in info["action_mask"]]
            step = [list(observation), list(observation.legal_actions), mask]
            action = select_action(observation)
            observation, reward, done, info = environment.step(action)
            steps.append([*step, reward])
    return steps


def simulate_advised_ramp():
    advice = create_ramp_advice()
    counter = blackjack.strategy(CASINO, count="hi-lo", ramp=advice.ramp)
    result = simulate(CASINO, counter, hands=400, seed=1)
    return [advice.status, advice.risk_of_ruin, result.net_cents]


def play_example_session():
    terms = Terms(CASINO, seed=1, bankroll=2000, rounds=20)
    finish = play(terms, load_example("careful.py", "Careful"))
    return [finish.ending, finish.rounds, finish.money]


def rehearse_red_dog():
    rules = import_module("red_dog").GAME.rules(trips_pay=20)
    return [score.won for score in rehearse(stacked(rules, "7 7 7", bet=100)).scores]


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
    "seated result": lambda: simulate(CASINO, seats=["basic", "mimic"], hands=50),
    "counter comparison": create_counter_comparison,
    "counter difference": lambda: create_counter_comparison().differences[0],
    "ramp advice": create_ramp_advice,
    "ramp advantage": lambda: create_ramp_advice().advantage,
    "index analysis": create_index_analysis,
    "removal analysis": lambda: solve(blackjack.rules(), effects_of_removal=True),
    "bac removal solution": lambda: bac.solve(bac.rules(), effects_of_removal=True),
    "bac hand": lambda: bac.Hand.from_two_cards(*parse_cards("T 6")),
    "bac rules": bac.rules,
    "finished hand": lambda: blackjack.FinishedHand(Hand.of(*parse_cards("T 6"))),
    "observation": lambda: BlackjackEnv(CASINO).reset(seed=1),
    "deadlock error": capture_deadlock_error,
}

#: Calls from the manual, each of which returns a JSON value.
PYTHON_CALLS = {
    "evaluate_shoe": lambda: evaluate_shoe(
        CASINO, [14, 9, 10, 9, 8, 10, 12, 12, 13, 59]
    ),
    "solve a policy": lambda: solve(blackjack.rules(), select_action).regret,
    "generate_indices": lambda: create_index_analysis().insurance,
    "find_ramp": simulate_advised_ramp,
    "compare": lambda: list(create_counter_comparison().ranking),
    "BlackjackEnv": play_episodes,
    "play": play_example_session,
    "rehearse a plug-in": rehearse_red_dog,
}


@parametrize_section("options", "command")
def test_command_keeps_its_options(input_files, command, expected):
    click_command = build_root_command()
    for name in command.split():
        click_command = click_command.get_command(click.Context(click_command), name)
    names = set(getattr(click_command, "commands", ()))
    for parameter in click_command.params:
        names.update(parameter.opts, parameter.secondary_opts)
    assert set(expected) - names == set()


@parametrize_section("exit_statuses", "command")
def test_command_keeps_its_exit_status(run_command, command, expected):
    result = run_command(command)
    assert result.status == expected, result.err


@parametrize_section("json_keys", "command")
def test_command_keeps_its_json_keys(run_command, command, expected):
    key_paths = collect_key_paths(run_command(f"{command} --json").json)
    assert set(expected) - key_paths == set()


@parametrize_section("json_values", "command")
def test_seed_keeps_its_result(run_command, command, expected):
    output = run_command(f"{command} --json").json
    actual = {key_path: get_json_value(output, key_path) for key_path in expected}
    assert actual == approximate_floats(expected)


@parametrize_section("failed_checks", "command")
def test_failed_check_keeps_its_json_keys(run_command, command, expected):
    result = run_command(f"{command} --json")
    assert result.status == 1, result.err
    assert set(expected) - collect_key_paths(json.loads(result.out)) == set()


@parametrize_section("logs", "command")
def test_log_keeps_its_columns_and_rows(run_command, command, expected):
    assert run_command(f"{command} --log log.csv", *expected["input"]).status == 0
    assert_log_rows("log.csv", expected["rows"])


@parametrize_section("trace_keys", "command")
def test_trace_keeps_its_fields(run_command, command, expected):
    result = run_command(f"{command} --trace trace.jsonl", *expected["input"])
    assert result.status == expected.get("status", 0), result.err
    assert set(expected["paths"]) - collect_trace_key_paths("trace.jsonl") == set()


@pytest.mark.parametrize(
    "version, name",
    [(version, name) for version in RELEASES for name in RELEASES[version]["traces"]],
)
def test_stored_trace_opens_and_passes_the_audit(run_command, version, name):
    path = DIRECTORY / TRACE_DIRECTORIES[version] / name
    message_count, *expected_totals = RELEASES[version]["traces"][name]
    expected_error = read_json_lines(path)[-1].get("error")
    expected_status = 1 if expected_error else 0
    argument = shlex.quote(str(path))

    result = run_command(f"trace check {argument} --json")
    verdict = json.loads(result.out)
    assert (verdict["problem"], verdict["error"]) == (None, expected_error)
    assert (result.status, verdict["ok"]) == (expected_status, not expected_error)
    assert verdict["messages"] == message_count
    assert [verdict["hands"], verdict["net_cents"]] == expected_totals
    with open_trace(path) as trace:
        assert len(list(trace)) == message_count
    for tool in ("show", "stats", "diagram", "view --output page.html"):
        assert run_command(f"trace {tool} {argument}").status == 0
    assert "</html>" in Path("page.html").read_text("utf-8")


@parametrize_section("saved_games", "command")
def test_saved_game_resumes(run_command, command, expected):
    shutil.copytree(DIRECTORY / "0.2.0/saved-games", ".", dirs_exist_ok=True)
    result = run_command(command, *expected["input"])
    assert result.status == 0, result.err
    assert expected["logs"] or expected["traces"]
    for path, expected_rows in expected["logs"].items():
        assert_log_rows(path, expected_rows)
    for path, expected_totals in expected["traces"].items():
        verdict = tools.check_trace(path)
        assert verdict.ok, verdict.problem
        assert [verdict.hands, verdict.net_cents] == expected_totals


@parametrize_section("struct_fields", "name")
def test_struct_keeps_its_fields_in_order(name, expected):
    assert list(resolve_name(name).__struct_fields__[: len(expected)]) == expected


@parametrize_section("parameters", "name")
def test_callable_keeps_its_parameters(name, expected):
    """A null in `positional` is a parameter whose name the manual does not show."""
    signature = inspect.signature(resolve_name(name))
    positional, keywords = expected
    bound = signature.bind_partial(*positional)  # raises TypeError for too many
    for actual_name, expected_name in zip(signature.parameters, positional):
        assert expected_name in (None, actual_name)
    assert len(bound.args) == len(positional)
    assert set(keywords) - set(signature.parameters) == set()


@pytest.mark.parametrize(
    "name", [name for release in RELEASES.values() for name in release["classes"]]
)
def test_class_keeps_its_name(name):
    assert resolve_name(name).__name__ == name.partition(":")[2]


@parametrize_section("exports", "module_name")
def test_module_keeps_its_public_names(module_name, expected):
    module = import_module(f"upcard.{module_name}")
    assert [name for name in expected if not hasattr(module, name)] == []


@parametrize_section("base_classes", "name")
def test_class_keeps_its_base_class(name, expected):
    assert issubclass(resolve_name(name), resolve_name(expected))


@parametrize_section("attributes", "kind")
def test_object_keeps_its_attributes(kind, expected):
    value = OBJECT_FACTORIES[kind]()
    assert [name for name in expected if not hasattr(value, name)] == []


@parametrize_section("tables", "kind")
def test_result_keeps_its_tables_and_columns(kind, expected):
    tables = OBJECT_FACTORIES[kind]().get_tables()
    for name, expected_columns in expected.items():
        assert set(expected_columns) - tables[name][0].keys() == set(), name


@parametrize_section("python_values", "name")
def test_python_call_keeps_its_result(input_files, name, expected):
    assert PYTHON_CALLS[name]() == approximate_floats(expected)


@pytest.mark.parametrize("version", RELEASES)
def test_bot_receives_the_lines_of_protocol_1(version):
    recording = RELEASES[version]["bot"]
    Path("bot.py").write_text(recording["source"])
    bot = Bot(shlex.join([PYTHON, "bot.py"]))
    options = {"hands": 2, "seed": 1, "max_bet": 500, "cards": "T A 6 7"}
    if "seats" in recording:
        seats = [bot if seat == "bot" else seat for seat in recording["seats"]]
        simulate(CASINO, seats=seats, **options | recording["options"])
    else:
        simulate(CASINO, bot, **options)
    lines = read_json_lines("received.jsonl")
    assert len(lines) == len(recording["lines"])
    for line, expected in zip(lines, recording["lines"]):
        if line["message"]["type"] == "Hello":  # later releases may add rules
            rules = line["message"]["rules"]
            line["message"]["rules"] = {
                k: rules[k] for k in expected["message"]["rules"]
            }
        assert line == expected
