"""Properties of the help and the option names of every command, for every game."""
import re
import shlex
import sys
from collections import defaultdict
from pathlib import Path

import click
import pytest

from upcard.actors.game.definition import DEFINED_GAMES
from upcard.cli.help import COMMON_OPTIONS
from upcard.cli.main import build_root_command

PLUGIN_DIRECTORY = Path(__file__).parents[2] / "docs/examples/red-dog/src"
PLUGIN_COMMANDS = "play serve simulate compare sessions replay check explore".split()

BLACKJACK_TERMS = (
    r"\b[Cc]ount(s|er|ers|ing)?\b(?!: A,2)|chart|split(?!mix)|ramp|SCORE|indices"
    r"|insurance|surrender|hole.card|wong|Kelly|[Bb]lackjack|coach|mimic|drill"
)
BAC_TERMS = r"\b[Bb]ac\b|[Bb]accarat|[Bb]anker|punto"
FOREIGN_TERMS = {
    "blackjack": BAC_TERMS,
    "bac": BLACKJACK_TERMS,
    "red-dog": f"{BLACKJACK_TERMS}|{BAC_TERMS}|side.bet|full-screen|selects compiled",
}


def list_command_paths(command, path=""):
    yield path
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from list_command_paths(subcommand, f"{path} {name}".strip())


PATHS = [
    *list_command_paths(build_root_command()),
    *(f"{name} red-dog" for name in PLUGIN_COMMANDS),
]


@pytest.fixture(autouse=True)
def install_plugin(tmp_path, monkeypatch):
    metadata = tmp_path / "site/red_dog-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: red-dog\nVersion: 1\n")
    entry_points = "[upcard.games]\nred-dog = red_dog:GAME\n"
    (metadata / "entry_points.txt").write_text(entry_points)
    monkeypatch.syspath_prepend(metadata.parent)
    monkeypatch.syspath_prepend(PLUGIN_DIRECTORY)
    monkeypatch.setenv("COLUMNS", "80")
    sys.modules.pop("red_dog", None)
    yield
    DEFINED_GAMES.pop("red-dog", None)
    sys.modules.pop("red_dog", None)


def find_command(path):
    command = build_root_command()
    for name in path.split():
        command = command.get_command(click.Context(command), name)
    return command


def list_options(path):
    return [p for p in find_command(path).params if isinstance(p, click.Option)]


def list_flags(path):
    return [flag for option in list_options(path) for flag in option.opts]


def list_shown_flags(help_text):
    """Return the first flag of each option's row."""
    return re.findall(r"(?m)^  (--[\w-]+)", help_text)


@pytest.mark.parametrize("path", PATHS)
def test_help_fits_45_lines_and_has_valid_examples(upcard, path):
    result = upcard(f"{path} --help")
    lines = result.out.splitlines()
    assert result.status == 0 and len(lines) <= 45 and max(map(len, lines)) <= 80
    assert upcard(f"{path} -h") == result
    examples = re.split(r"\nExamples?:\n", result.out)[1].splitlines()
    assert examples
    for example in examples:
        assert example.startswith(f"  upcard {path}")
        command, arguments = build_root_command(), shlex.split(example)[1:]
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), arguments.pop(0))
        command.make_context("example", arguments)


@pytest.mark.parametrize("path", PATHS)
def test_help_all_shows_each_option_once(upcard, path):
    short_help, full_help = upcard(f"{path} --help"), upcard(f"{path} --help-all")
    options = list_options(path)
    assert full_help.status == 0
    assert sorted(list_shown_flags(full_help.out)) == sorted(o.opts[0] for o in options)
    assert max(map(len, full_help.out.splitlines())) <= 80
    assert not re.search(r"\w-\n|[\u2011\u00a0]|\.\.\.\n *\w", full_help.out)
    assert short_help == full_help or "--help-all" in short_help.out
    required_flags = {option.opts[0] for option in options if option.required}
    assert required_flags <= set(list_shown_flags(short_help.out))


def test_help_lists_most_useful_options_first(upcard):
    flags = list_shown_flags(upcard("play blackjack --help").out)
    assert flags[:2] == ["--rules", "--coach"]
    assert not {"--rng", "--deck"} & set(flags)


@pytest.mark.parametrize("name", COMMON_OPTIONS)
def test_each_common_option_exists_for_some_game(name):
    paths = [path for path in PATHS if path.partition(" ")[0] == name]
    flags = {option.opts[0] for path in paths for option in list_options(path)}
    assert {f"--{each}" for each in COMMON_OPTIONS[name].split()} - flags == set()


@pytest.mark.parametrize(
    "path", [path for path in PATHS if path.partition(" ")[2] in FOREIGN_TERMS]
)
def test_help_mentions_nothing_that_game_lacks(upcard, path):
    text = " ".join(upcard(f"{path} --help-all").out.split())
    assert [m[0] for m in re.finditer(FOREIGN_TERMS[path.split()[1]], text)] == []


@pytest.mark.parametrize("path", PATHS)
def test_seat_help_offers_human_only_in_play(upcard, path):
    if "--seat" in list_flags(path):
        has_human = "human" in upcard(f"{path} --help-all").out
        assert has_human == path.startswith("play")


@pytest.mark.parametrize(
    "flag, shared_flag",
    [("--max-bet", "--min-bet"), ("--rounds", "--hands"), ("--output", "--report")],
)
def test_shared_name_works_wherever_its_idea_does(flag, shared_flag):
    flag_lists = [flags for flags in map(list_flags, PATHS) if flag in flags]
    assert flag_lists and all(shared_flag in flags for flags in flag_lists)


def test_each_flag_takes_one_kind_of_value():
    metavars = defaultdict(set)
    for path in PATHS:
        for option in list_options(path):
            for flag in option.opts:
                metavars[flag].add(option.metavar)
    assert {flag: kinds for flag, kinds in metavars.items() if len(kinds) > 1} == {
        "--count": {
            "NAME|FILE",
            "N",
        },  # N is for `exercise deviates`, which has no game
        "--round": {"N", "N[-M]"},
        "--save": {"FILE.csv", "FILE.toml"},
        "--seats": {"N", "1-7"},
        "--shoe": {"N", "N[-M]"},
        "--strategy": {"NAME", "NAME|FILE"},
    }


@pytest.mark.parametrize(
    "command_line, flag, shared_flag",
    [
        ("simulate bac --hands 20 --seed 1 --json {} 25", "--bet", "--min-bet"),
        ("sessions bac --sessions 5 --seed 1 --json {} 25", "--bet", "--min-bet"),
        ("explore bac --seats 1 --max-faults 0 --json {} 2", "--rounds", "--hands"),
    ],
)
def test_both_flags_of_option_give_one_result(upcard, command_line, flag, shared_flag):
    results = [upcard(command_line.format(each)).json for each in (flag, shared_flag)]
    assert results[0] | {"seconds": 0} == results[1] | {"seconds": 0}


@pytest.mark.parametrize("arguments", ["--bet 0", "--min-bet 0", "--min-bet=0"])
def test_error_names_flag_that_was_given(upcard, arguments):
    result = upcard(f"simulate bac {arguments}")
    assert result.status == 2 and result.err.startswith(f"upcard: {arguments[:-2]}:")


def test_ramp_spread_sets_maximum_bet(upcard):
    line = "ramp blackjack --bankroll 9000 --min-bet 25 --spread 8 --indices none"
    line += " --hands 100 --engine actors"
    assert upcard(f"{line} --json").json["max_bet_cents"] == 20_000
    expected_error = "--spread cannot be used with --max-bet"
    assert expected_error in upcard(f"{line} --max-bet 500").err
