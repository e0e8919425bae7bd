"""`upcard check` with several submissions."""

import csv
import json
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pseudo_terminal import Terminal

from upcard.cli.main import run

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"
FIRST_STATEMENT = "cards = yield from self.deal(4)"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_dealer(name, old, new):
    source = (EXAMPLES / "bac_dealer.py").read_text()
    assert old in source
    Path(f"{name}.py").write_text(source.replace(old, new))
    return f"--dealer={name}.py:Dealer"


def test_table_has_column_per_rule(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    wrong_ties = write_dealer(
        "a", "-bet.amount", "0 if winner == 'tie' else -bet.amount"
    )
    syntax_error = write_dealer("b", "def play", "play")
    assert run(["check", "bac", wrong_ties, syntax_error]) == 1
    header, first, second = capsys.readouterr().out.splitlines()[-3:]
    assert header.startswith("Dealer       Result  own work  protocol  dealing  ")
    assert header.endswith("  hand totals  winner  ties  payouts")
    assert first.split() == "a.py:Dealer FAIL ok ok ok ok ok X ok".split()
    assert second.split() == "b.py:Dealer FAIL - - - - - - -".split()


def test_table_numbers_columns_that_exceed_console_width(capsys):
    Path("a.py").write_text("syntax error")
    assert run(["check", "blackjack", "--dealer=a.py:Dealer"]) == 1
    output = capsys.readouterr().out
    assert "Dealer       Result  1   2   3 " in output
    assert "\n  1  own work\n  2  protocol\n" in output


def test_dealer_output_is_printed_only_for_given_deal(capfd):
    dealer = write_dealer("a", FIRST_STATEMENT, f"print('debug'); {FIRST_STATEMENT}")
    assert run(["check", "bac", dealer, "--rules=classroom"]) == 0
    assert "debug" not in "".join(capfd.readouterr())
    assert run(["check", "bac", dealer, "--cards=AS"]) == 0
    assert capfd.readouterr().err == "debug\n"


def test_input_call_fails_check(capsys):
    dealer = write_dealer("a", FIRST_STATEMENT, f"input(); {FIRST_STATEMENT}")
    assert run(["check", "bac", dealer, "--cards=AS"]) == 1
    assert "a.py, line 11: EOFError: standard input is" in capsys.readouterr().out


def test_bots_are_graded_with_classes_without_their_arguments(capsys):
    shutil.copy(EXAMPLES / "bot.py", ".")
    Path("exits.py").write_text("")
    python = shlex.quote(sys.executable)
    bots = [f"--bot={python} bot.py", f"--bot={python} exits.py --key=secret"]
    assert run(["check", "blackjack", "--player=missing:Player", *bots, "--json"]) == 1
    output = capsys.readouterr().out
    results = [
        (row["role"], row["passed"]) for row in json.loads(output)["submissions"]
    ]
    assert results == [("player", False), ("bot", True), ("bot", False)]
    assert "secret" not in output


SUBMISSIONS = r"""
from upcard.actors.blackjack import Player
from upcard.actors.deck import BaseDeck

def fail(text):
    raise ValueError(text)

class CrashingDeck(BaseDeck):
    def shuffle(self):
        fail("<&>\0\x1b\uffff\ud800\r\n=1")

class CuttingDeck(BaseDeck):
    def shuffle(self):
        index = self.random.randrange(len(self.cards))
        self.cards = self.cards[index:] + self.cards[:index]

class CrashingPlayer(Player):
    def decide(self, turn):
        fail("no move")

class HitOrStandPlayer(Player):
    def decide(self, turn):
        return "stand" if turn.moves == ("hit", "stand") else "fold"

class Move:
    pass

class ObjectPlayer(Player):
    def decide(self, turn):
        return Move(), (each for each in turn.moves)

class DebuggedPlayer(Player):
    def decide(self, turn):
        breakpoint()
"""
CHECK_CLASSROOM = ["check", "blackjack", "--rules=classroom"]


@pytest.fixture
def submissions():
    Path("mine.py").write_text(SUBMISSIONS)


def read_first_failure(capsys):
    [row] = json.loads(capsys.readouterr().out)["submissions"]
    return next(check for check in row["checks"] if check["problem"])


@pytest.mark.parametrize(
    "option, method, last_message",
    [
        ("--deck=mine.py:CrashingDeck", "shuffle", "Shuffle"),
        ("--player=mine.py:CrashingPlayer", "decide", "Turn"),
    ],
)
def test_crash_shows_round_and_traceback(
    submissions, capsys, option, method, last_message
):
    assert run([*CHECK_CLASSROOM, option, "--json"]) == 1
    failure = read_first_failure(capsys)
    frames = [line for line in failure["traceback"].split("\n") if "File " in line]
    assert [frame.split()[-1] for frame in frames] == [method, "fail"]
    assert last_message in failure["messages"][-1]
    assert run([*CHECK_CLASSROOM, option]) == 1
    output = capsys.readouterr().out
    assert failure["messages"][-1] in output and "\x1b" not in output
    assert output.count("raise ValueError(text)") == 1


def test_answer_that_cannot_be_pickled_is_shown(submissions, capsys):
    assert run([*CHECK_CLASSROOM, "--player=mine.py:ObjectPlayer", "--json"]) == 1
    messages = read_first_failure(capsys)["messages"]
    assert "mine.Move object" in next(each for each in messages if "Decision" in each)


def test_rules_restrict_player_checks(submissions, capsys):
    assert run([*CHECK_CLASSROOM, "--player=mine.py:HitOrStandPlayer"]) == 0
    assert (
        run(
            [
                "check",
                "blackjack",
                "--rules=casino",
                "--player=mine.py:HitOrStandPlayer",
            ]
        )
        == 1
    )
    assert "FAIL the given rules: " in capsys.readouterr().out


def test_breakpoint_without_terminal_says_how_to_debug(submissions, capsys):
    assert run([*CHECK_CLASSROOM, "--player=mine.py:DebuggedPlayer", "--json"]) == 1
    assert "call check_dealer" in read_first_failure(capsys)["problem"]


def test_breakpoint_in_given_deal_starts_debugger():
    new = f"breakpoint()\n        {FIRST_STATEMENT}"
    dealer = write_dealer("a", FIRST_STATEMENT, new)
    command = [
        sys.executable,
        "-m",
        "upcard.cli",
        "check",
        "bac",
        dealer,
        "--cards=AS",
        "--bet=7",
        "--json",
    ]
    process = subprocess.run(
        command, input="p bet.amount\nc\n", capture_output=True, text=True
    )
    assert "(Pdb) 700" in process.stderr
    assert json.loads(process.stdout)["passed"]


def test_given_deal_shows_messages(capsys):
    dealer = f"--dealer={EXAMPLES}/bac_dealer.py:Dealer"
    assert run(["check", "bac", dealer, "--cards=AS 2S 3S 4S"]) == 0
    assert "deck → dealer   Dealt      AS 2S 3S 4S" in capsys.readouterr().out


def test_reference_dealer_scores_nothing(capsys):
    assert run(["check", "bac", "--dealer=upcard.actors.bac:Dealer", "--json"]) == 1
    [row] = json.loads(capsys.readouterr().out)["submissions"]
    assert row["score"] == 0 and row["checks"][-1]["passed"]


def test_dealer_crash_shows_round_and_traceback(capsys):
    dealer = write_dealer("a", FIRST_STATEMENT, f"{FIRST_STATEMENT}; cards[4]")
    assert run(["check", "bac", dealer]) == 1
    output = capsys.readouterr().out
    assert "deck → dealer   Dealt" in output
    assert output.count('  File "') == output.count('a.py", line 11, in play') == 1


def test_scores_rank_dealers_by_the_rules_that_hold(upcard):
    settle = "self.settle("
    dealers = [
        write_dealer("wrong_win", "bet.amount * int", "2 * bet.amount * int"),
        write_dealer("rare_crash", settle, f"assert bet.amount != 999; {settle}"),
        write_dealer("crash", settle, f"assert winner != 'tie'; {settle}"),
        write_dealer("constant_crash", settle, f"assert False; {settle}"),
    ]
    rows = json.loads(upcard(f"check bac {' '.join(dealers)} --json").out)
    scores = [row["score"] for row in rows["submissions"]]
    assert scores == sorted(set(scores), reverse=True)
    # Of six checks, a wrong payout costs one. A rare crash also costs `protocol`.
    assert (*scores[:2], scores[-1]) == (round(5 / 6, 4), round(4 / 6, 4), 0)


def test_player_that_crashes_on_every_turn_scores_nothing(submissions, upcard):
    result = upcard("check blackjack --player mine.py:CrashingPlayer --json")
    assert json.loads(result.out)["submissions"][0]["score"] == 0
    assert result.err == ""  # progress is shown only on a terminal


def test_terminal_shows_progress_and_then_finished_rows_on_sigint():
    Path("a.py").write_text("syntax error")
    Path("b.py").write_text("import time; time.sleep(60)")
    terminal = Terminal("check bac --deck=a.py:Deck --deck=b.py:Deck --csv=g.csv")
    terminal.wait_for_text("1 of 2 submissions graded")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.wait_for_exit() == 130
    text = terminal.get_text()
    assert "a.py:Deck  FAIL" in text and "b.py" not in text and "graded" not in text
    assert not Path("g.csv").exists()


def test_gradebook_has_partial_credit_and_keeps_text(submissions, capsys):
    shutil.copy("mine.py", "=sum.py")
    decks = ["mine.py:CuttingDeck", "=sum.py:CrashingDeck", "missing.py:Deck"]
    options = [f"--deck={each}" for each in decks] + ["--junit=g.xml", "--csv=g.csv"]
    assert run([*CHECK_CLASSROOM, *options]) == 1

    rows = list(csv.DictReader(Path("g.csv").read_text("utf-8").splitlines()))
    assert [
        (r["submission"], r["score"], r["repeatability"], r["bias"]) for r in rows
    ] == [
        ("mine.py:CuttingDeck", "0.75", "1", "0"),
        ("'=sum.py:CrashingDeck", "0.0", "0", "0"),
        ("missing.py:Deck", "0.0", "", ""),
    ]
    root = ElementTree.parse("g.xml").getroot()
    assert [suite.get("name") for suite in root] == decks
    assert [
        len(root.findall(f".//{tag}")) for tag in ("testcase", "failure", "skipped")
    ] == [15, 6, 4]
    assert [root.get(key) for key in ("tests", "failures", "skipped")] == [
        "15",
        "6",
        "4",
    ]
    failure = root[1].find("testcase/failure")
    assert r"<&>\x00\x1b\uffff\ud800\r\n=1" in failure.get("message")
    assert "in shuffle" in failure.text


@pytest.mark.parametrize("option", ["--junit", "--csv"])
def test_gradebook_replaces_only_on_request_and_never_an_input(submissions, option):
    command = [*CHECK_CLASSROOM, "--deck=mine.py:CrashingDeck"]
    Path("grades").write_text("old")
    assert run([*command, f"{option}=grades"]) == 2
    assert run([*command, f"{option}=mine.py", "--overwrite"]) == 2
    assert Path("grades").read_text() == "old"
    assert Path("mine.py").read_text() == SUBMISSIONS
    assert run([*command, f"{option}=grades", "--overwrite"]) == 1
    assert "CrashingDeck" in Path("grades").read_text("utf-8")


def test_dealer_is_graded_under_classroom_unless_all_rules_is_given():
    classroom_only = write_dealer("a", "self.rules.third_cards", "False")
    assert run(["check", "bac", classroom_only]) == 0
    assert run(["check", "bac", classroom_only, "--all-rules"]) == 1


def test_dealer_is_graded_under_the_default_preset_of_an_alias():
    classroom_only = write_dealer("a", "self.rules.third_cards", "False")
    assert run(["check", "baccarat", classroom_only]) == 1


def test_help_gives_the_default_rules_of_each_role(capsys):
    assert run(["check", "blackjack", "--help"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "[default: every preset, but for a Dealer classroom" in text
