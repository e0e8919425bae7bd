import json
import re
from html import unescape
from pathlib import Path

import pytest
from published import SIX_DECKS, create_chart

PLAYER_SOURCE = """from upcard.actors.blackjack import Player
class StandingPlayer(Player):
    def decide(self, turn):
        return "stand"
class CrashingPlayer(Player):
    def decide(self, turn):
        return "stand" if turn.hand.total > 4 else [][0]
"""


def test_simulate_prints_return_interval_and_outcomes(upcard):
    line = "simulate blackjack --hands 5,000 --seed 1"
    data, out = upcard(f"{line} --json").json, upcard(line).out
    assert f"A $1 bet returns ${1 + data['mean']:.4f} on average" in out
    assert f"95% interval of {100 * data['interval'][0]:+.3f}% to" in out
    for word in "Wins Naturals Pushes Losses busts classroom Seed actors".split():
        assert word in out
    assert data["mean"] == data["net_cents"] / 100 / 5000 and "\x1b" not in out


@pytest.mark.parametrize(
    "line, keys",
    [
        (
            "simulate bac --hands 1",
            "game rules seed engine hands net_cents mean std_error std_dev seconds",
        ),
        (
            "simulate blackjack --hands 2k --count hi-lo --ramp 0:1,2:4 --bankroll 900",
            "units_per_100 units_per_100_std_error score n0 by_true_count std_dev "
            "risk_of_ruin kelly_ramp",
        ),
        ("solve blackjack", "rules mean composition_mean"),
        ("solve bac", "rules probability mean"),
        (
            "compare blackjack --strategy basic --strategy mimic --hands 1",
            "differences",
        ),
        ("sessions bac --sessions 1", "endings rounds final_cents"),
        ("exercise deviates", "seed count predicted observed std_error first"),
        ("exercise statics", "trials same_code"),
        ("exercise complex", "a b"),
        ("rules", "blackjack bac"),
    ],
)
def test_json_output_has_documented_keys(upcard, line, keys):
    result = upcard(f"{line} --json")
    assert set(keys.split()) <= result.json.keys() and result.err == ""
    assert "NaN" not in result.out and "Infinity" not in result.out
    assert upcard(line).status == 0


def test_printed_random_seed_reproduces_result(upcard):
    first = upcard("simulate bac --hands 500 --json").json
    repeated = upcard(f"simulate bac --hands 500 --json --seed {first['seed']}").json
    assert first["outcomes"] == repeated["outcomes"]


def test_flags_and_toml_keys_reproduce_every_preset(upcard, write):
    for game, presets in upcard("rules --json").json.items():
        for preset, settings in presets.items():
            flags = [
                f"--{'no-' * (not value)}{key}"
                if isinstance(value, bool)
                else f"--{key} {value}"
                for key, value in settings.items()
            ]
            write(
                "t.toml", "\n".join(f"{k}={json.dumps(v)}" for k, v in settings.items())
            )
            line = f"simulate {game} --hands 1 --json"
            if game == "blackjack":
                line += " --strategy mimic"
            variants = f"--rules {preset}", "--rules t.toml", " ".join(flags)
            first, *others = (
                upcard(f"{line} {variant}").json["rules"] for variant in variants
            )
            assert others == [first, first]


@pytest.mark.parametrize(
    "line, expected_error",
    [
        ("simulate blackjack --hands 0", "--hands: must be an integer"),
        ("simulate blackjack --hands -5", "--hands: must be an integer"),
        ("simulate blackjack --hands nan", "--hands: must be an integer"),
        ("simulate blackjack --decks 9", "--decks: must be an integer from 1 to 8"),
        ("simulate blackjack --reshuffle-below 105", "at most the 104 cards"),
        ("simulate blackjack --penetration nan", "--penetration: must be a fraction"),
        (
            "simulate blackjack --penetration 0 --reshuffle-below 9",
            "--penetration cannot be used with --reshuffle-below",
        ),
        ("simulate blackjack --seed 9007199254740992", "--seed: must be"),
        ("simulate blackjack --rules casnio", "did you mean casino"),
        ("simulate blackjack --rules none.toml", "none.toml: cannot be read"),
        ("simulate blackjack --strategy basci", "did you mean basic"),
        ("simulate blackjack --strategy .", "cannot be read"),
        ("simulate blackjack --ramp 0:1", "--ramp requires --count"),
        ("simulate blackjack --bankroll 100", "--bankroll requires --count"),
        ("simulate blackjack --precision 0", "--precision: must be from"),
        (
            "simulate blackjack --precision 1% --hands 9",
            "--precision cannot be used with --hands",
        ),
        ("simulate blackjack --workers 0", "--workers: must be"),
        ("simulate blackjack --engine compiled --log l", "cannot write a log"),
        ("simulate blackjack --log no/such/directory", "--log: cannot write"),
        ("simulate blackjack --log x --trace x", "is also used for --log"),
        ("simulate blackjack --player nobody:Here", "--player: cannot load"),
        ("simulate blackjack --player os:getcwd", "must be a subclass"),
        (
            "simulate blackjack --bot x --strategy mimic",
            "--bot cannot be used with --strategy",
        ),
        (
            "simulate bac --player a:B --bet-on tie",
            "--player cannot be used with --bet-on",
        ),
        ("check bac --bot python --check-timeout 3", "cannot be used with --bot alone"),
        ("check bac", "either --player or --bot is required"),
        ("simulate blackjack --hnads 5", "No such option: --hnads"),
        ("simulate bac --bet-on dealer", "--bet-on: cannot be 'dealer'"),
        ("play blackjack --cards 'A A A A A A A A A'", "--cards: A appears 9 times"),
        ("play blackjack --bet 101", "--bet: $101.00 is more than the bankroll"),
        ("play blackjack --bet 0.50", "--bet: must be from $1.00"),
        ("play bac --bankroll nan", "--bankroll: 'nan' is not an amount"),
        ("play bac --log no/such/directory", "--log: cannot write"),
        ("solve blackjack --hand 'T 6'", "--hand requires --upcard"),
        ("solve blackjack --upcard 5", "--upcard requires --hand"),
        ("solve blackjack --hand 'T 6 K' --upcard 5", "must not be bust"),
        ("compare blackjack --strategy basic", "needs 2 to 36"),
        ("replay blackjack --shoe 1", "Missing option '--seed'"),
        ("simulate --rules casino", "give blackjack or bac before the option --rules"),
        ("simulate roulette", "use blackjack or bac"),
        ("trace show nothing", "nothing: cannot be read"),
        ("exercise complex --a 1+", "is not a number"),
    ],
)
def test_invalid_input_prints_one_error_and_creates_no_file(
    upcard, line, expected_error
):
    result = upcard(line)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert expected_error in result.err
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "line",
    [
        "play blackjack --log",
        "play bac --trace",
        "simulate bac --hands 1 --log",
        "simulate bac --hands 1 --trace",
        "solve blackjack --save",
        "solve bac --report",
    ],
)
def test_existing_output_file_requires_overwrite(upcard, write, line):
    assert (
        "--overwrite to replace it"
        in upcard(f"{line} {write('existing', 'original')}").err
    )
    assert upcard(f"{line} existing --overwrite --decks 9").status == 2
    assert Path("existing").read_text() == "original"
    answers = ["Ann", "1", "p", "1"] if line.startswith("play bac") else ["s"]
    assert upcard(f"{line} existing --overwrite", *answers).status == 0
    assert Path("existing").read_text("utf-8") != "original"


@pytest.mark.parametrize("flag", ["--log", "--trace", "--report"])
def test_overwrite_never_replaces_input_file(upcard, write, flag):
    chart = write("c.csv", create_chart(SIX_DECKS).format_csv())
    result = upcard(
        f"simulate blackjack --strategy {chart} {flag} ./{chart} --overwrite"
    )
    assert (result.status, Path(chart).read_text()) == (
        2,
        create_chart(SIX_DECKS).format_csv(),
    )


@pytest.mark.parametrize("command", ["solve blackjack", "simulate blackjack --hands 1"])
def test_chart_with_illegal_moves_prints_warning(upcard, write, command):
    line = (
        f"{command} --strategy {write('c.csv', create_chart(SIX_DECKS).format_csv())}"
    )
    assert "do not allow the chart to double or split" in upcard(line).out
    assert (
        "do not allow" not in upcard(f"{line} --rules casino").out + upcard(command).out
    )


def test_custom_player_sets_bet_and_prints_to_stderr(upcard, write):
    subclass = "class FixedBetPlayer(StandingPlayer):\n"
    subclass += " def bet(self, request): print('debug'); return 500"
    write("fixed.py", f"{PLAYER_SOURCE}print('loading')\n{subclass}")
    result = upcard("simulate blackjack --player fixed:FixedBetPlayer --hands 3 --json")
    assert (result.json["wagered_cents"], result.err) == (
        1500,
        "loading\n" + "debug\n" * 3,
    )
    for line in ("check blackjack", "replay blackjack --seed 1 --shoe 1"):
        assert "debug" not in upcard(f"{line} --player fixed:FixedBetPlayer").out


@pytest.mark.parametrize(
    "body, expected_error",
    [
        ("def __init__(self, name): pass", "player1 crashed: TypeError"),
        ("def decide(self, turn): random.choice([])", "crashed in p.py, line 10:"),
    ],
)
def test_player_crash_reports_location_in_user_code(
    upcard, write, body, expected_error
):
    write("p.py", f"{PLAYER_SOURCE}import random\nclass P(Player):\n {body}")
    assert expected_error in upcard("simulate blackjack --player p:P --hands 99").err


def test_saved_basic_strategy_has_no_mistakes(upcard):
    basic = upcard("solve blackjack --rules casino --save best.csv --json").json
    saved = upcard("solve blackjack --rules casino --strategy best.csv --json").json
    assert saved == basic and saved["mistakes"] == []


def test_solve_lists_mistakes_by_descending_cost(upcard, write):
    mistakes = {"hard 12": "S H S S S H H H H H", "hard 20": "S S S S S S S S H S"}
    write("[b]mine.csv", create_chart(SIX_DECKS | mistakes).format_csv())
    out = upcard("solve blackjack --rules casino --strategy [b]mine.csv").out
    assert "[b]mine.csv has 2 mistakes" in out
    assert re.findall(r"(hard \d+ v \d+) +(\w) +(\w)", out) == [
        ("hard 20 v 10", "H", "S"),
        ("hard 12 v 2", "S", "H"),
    ]


def test_run_error_includes_replay_command_that_reproduces_it(upcard, write):
    write("custom.py", PLAYER_SOURCE)
    result = upcard(
        "simulate blackjack --player custom:CrashingPlayer --decks 4 --hands 50k"
    )
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "player1 crashed in custom.py, line 7: IndexError" in result.err
    repeated = upcard(result.err.split("To reproduce: upcard ")[1])
    assert repeated.status == 1 and "(hard 4)" in repeated.out.splitlines()[-1]
    assert upcard("check blackjack --player custom:CrashingPlayer").status == 1
    assert upcard("check blackjack --player custom.py:StandingPlayer").status == 0


@pytest.mark.parametrize("name", ["test", "random", "my-player"])
def test_player_module_accepts_any_file_name(upcard, write, name):
    write(f"{name}.py", PLAYER_SOURCE)
    line = f"simulate blackjack --player {name}:StandingPlayer"
    line += " --hands 999 --workers 2 --json"
    assert upcard(line).json["outcomes"]["bust"] == 0


@pytest.fixture
def trace(upcard):
    """Record a short simulation in the trace file `t`."""
    upcard("simulate blackjack --hands 99 --seed 1 --tables 2 --trace t")


def test_replay_ignores_crash_in_later_round(upcard, write):
    write("custom.py", PLAYER_SOURCE)
    line = "replay blackjack --seed 1 --shoe 1 --player custom:CrashingPlayer"
    line += " --cards 'T T T T 2 5 2 5'"
    assert [upcard(f"{line} --round {n}").status for n in (1, 2)] == [0, 1]


def test_trace_show_applies_filters_and_matches_replay(upcard, trace):
    transcript = upcard("trace show t --shoe 1 --round 3").out
    replayed = upcard("replay blackjack --seed 1 --shoe 1 --round 3").out
    assert re.sub(r"(?m)^ +\d+ ", "", transcript) == replayed
    for flags, expected in [("--actor player", "player1"), ("--type drawn", "Drawn")]:
        lines = upcard(f"trace show t {flags}").out.splitlines()
        message_lines = [line for line in lines if not line.startswith("──")]
        assert len(message_lines) == Path("t").read_text().count(f'"{expected}"')
        assert all(expected in line for line in message_lines)
    assert upcard("trace show t --table 7").err == "No message matches.\n"
    assert "did you mean Turn" in upcard("trace show t --type Trun").err


def test_trace_diagram_draws_every_message_of_round(upcard, trace):
    message_count = upcard("trace show t --shoe 1 --round 2").out.count("→")
    diagram = upcard("trace diagram t --round 2").out
    assert diagram.count("▶") + diagram.count("◀") == message_count
    assert upcard("trace diagram t --table 2").out.count("table 2, shoe") == 1
    mermaid = upcard("trace diagram t --round 2 --mermaid").out
    assert mermaid.count("->>") == message_count
    assert (
        mermaid == upcard("replay blackjack --seed 1 --shoe 1 --round 2 --mermaid").out
    )


def test_trace_commands_exit_1_for_invalid_different_or_truncated_trace(
    upcard, trace, write
):
    text = Path("t").read_text()
    write("invalid", text.replace('"won":100', '"won":101', 1))
    write("truncated", text[: len(text) // 2])
    lines = [
        "check t",
        "diff t t",
        "check invalid",
        "diff t invalid",
        "check truncated",
        "diff truncated truncated",
    ]
    assert [upcard(f"trace {line}").status for line in lines] == [0, 0, 1, 1, 1, 1]
    for subcommand in ("show", "stats"):
        assert "truncated is incomplete" in upcard(f"trace {subcommand} truncated").err


def test_trace_commands_escape_control_characters(upcard, trace, write):
    write("escapes", Path("t").read_text().replace('"hit"', r'"\u001b[2J"'))
    for line in ("show escapes", "check escapes", "diagram escapes", "diff t escapes"):
        out = upcard(f"trace {line}").out
        assert "[2J" in out and "\x1b" not in out


@pytest.mark.parametrize(
    "line, plot_count",
    [
        ("simulate blackjack --hands 2k --strategy '<i>&.csv'", 2),
        ("simulate blackjack --hands 1 --strategy '<i>&.csv' --count hi-lo", 1),
        ("solve blackjack --strategy '<i>&.csv'", 1),
        ("compare blackjack --hands 2k --strategy '<i>&.csv' --strategy mimic", 2),
        ("sessions blackjack --sessions 50 --strategy '<i>&.csv'", 2),
    ],
)
def test_report_is_self_contained_and_reproduces_run(upcard, write, line, plot_count):
    write("<i>&.csv", create_chart(SIX_DECKS).format_csv())
    headline = upcard(f"{line} --report r.html").out.splitlines()[0]
    page = Path("r.html").read_text("utf-8")
    assert unescape(re.search("<h1>(.*)</h1>", page)[1]) == headline
    assert "<i>" not in page and "&lt;i&gt;&amp;.csv" in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * plot_count
    repeat = unescape(re.search("<pre>upcard (.*)</pre>", page)[1])
    assert upcard(repeat).out.splitlines()[0] == headline
