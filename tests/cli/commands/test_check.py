"""`upcard check` with several submissions."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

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


def test_table_has_column_per_rule_set(capsys):
    no_third_cards = write_dealer("a", "self.rules.third_cards", "False")
    syntax_error = write_dealer("b", "def play", "play")
    assert run(["check", "bac", no_third_cards, syntax_error]) == 1
    header, first, second = capsys.readouterr().out.splitlines()[-3:]
    assert header.startswith("Dealer       Result  classroom  punto-banco  ")
    assert first.startswith("a.py:Dealer  FAIL    ok         X  ")
    assert second.startswith("b.py:Dealer  FAIL    -          -  ")


def test_table_numbers_columns_that_exceed_console_width(capsys):
    Path("a.py").write_text("syntax error")
    assert run(["check", "blackjack", "--dealer=a.py:Dealer"]) == 1
    output = capsys.readouterr().out
    assert "Dealer       Result  1   2   3 " in output
    assert "\n  1  classroom\n  2  casino\n" in output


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
