import csv
from pathlib import Path
from unittest.mock import Mock

import pytest

from upcard.actors.records import saved_game


def read_column(path, name):
    return [row[name] for row in csv.DictReader(Path(path).read_text().splitlines())]


def test_resumed_trace_equals_an_uninterrupted_game(upcard):
    line = "play bac --name Ann --seed 4 --bet 10 --hands 4"
    upcard(f"{line} --log whole.csv", "p", "b", "t", "p")
    upcard(f"{line} --log parts.csv --trace game.jsonl", "p", "b", "q")
    result = upcard("play bac --resume game.jsonl --log parts.csv", "t", "p")
    assert (result.status, result.err) == (0, "")
    assert "You resume after 2 rounds" in result.out and "Round 3" in result.out
    assert "4 rounds: " in result.out and "Thank you, Ann" in result.out
    assert Path("parts.csv").read_text() == Path("whole.csv").read_text()
    assert upcard("trace check game.jsonl").status == 0


def test_resumed_log_keeps_its_rows_and_bankroll(upcard):
    line = "play bac --bet 10 --cards '9 2 K K'"
    upcard(f"{line} --name Ann --bankroll 50 --log game.csv", "p", "q")
    result = upcard(f"{line} --resume game.csv", "p", "q")
    assert "Round 2" in result.out and "You leave with $70.00 (+$20.00)" in result.out
    assert read_column("game.csv", "money") == ["60.00", "70.00"]
    assert read_column("game.csv", "round") == ["1", "2"]
    assert [path.name for path in Path().iterdir()] == ["game.csv"]


@pytest.mark.parametrize("option", ["--log", "--trace"])
def test_blackjack_resumes(upcard, option):
    cards = "--cards 'T T T 9  T T T 9'"
    upcard(f"play blackjack {cards} {option} game", "s", "q")
    options = cards if option == "--log" else ""
    result = upcard(f"play blackjack --resume game {options}", "", "s", "q")
    assert "2 rounds: 2 won" in result.out and "You leave with $102.00" in result.out


@pytest.mark.parametrize(
    "options", ["--rules casino", "--decks 4", "--seed 1", "--bankroll 5", "--hands 3"]
)
def test_recorded_option_is_refused(upcard, options):
    upcard("play blackjack --cards 'T T T 9' --trace game", "s", "q")
    before = Path("game").read_bytes()
    result = upcard(f"play blackjack --resume game {options}")
    assert result.status == 2 and options.split()[0] in result.err
    assert Path("game").read_bytes() == before


def test_unrelated_log_is_not_replaced(upcard, write):
    upcard("play blackjack --cards 'T T T 9' --trace game", "s", "q")
    result = upcard(f"play blackjack --resume game --log {write('notes', 'old')}", "q")
    assert result.status == 2 and Path("notes").read_text() == "old"


@pytest.mark.parametrize(
    "old, new",
    [(",", ";"), (",", "\t"), (",", ", "), ("round", "Round"), ("\n", "\n \n")],
)
def test_log_saved_by_a_spreadsheet_resumes(upcard, old, new):
    line = "play bac --bet 10 --cards '9 2 K K' --name Ann"
    upcard(f"{line} --log clean.csv", "p", "q")
    Path("saved.csv").write_text(Path("clean.csv").read_text().replace(old, new))
    for name in "clean.csv", "saved.csv":
        assert upcard(f"{line} --resume {name}", "p", "q").status == 0
    assert Path("saved.csv").read_text() == Path("clean.csv").read_text()


def test_unknown_winner_is_refused(upcard):
    upcard("play bac --bet 10 --cards '9 2 K K' --name Ann --log game", "p", "q")
    Path("game").write_text(Path("game").read_text().replace("player,Ann", "me,Ann"))
    result = upcard("play bac --resume game")
    assert result.status == 2 and "row 2: 'me' is not a winner" in result.err


def test_resumed_trace_is_audited_once(upcard, monkeypatch):
    upcard("play blackjack --cards 'T T T 9' --trace game", "s", "q")
    check_trace = Mock(wraps=saved_game.check_trace)
    monkeypatch.setattr(saved_game, "check_trace", check_trace)
    assert upcard("play blackjack --resume game", "q").status == 0
    assert check_trace.call_count == 1
