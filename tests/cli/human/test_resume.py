import csv
import os
import signal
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


SPREADSHEET_HEADER = (
    "round,money,bet,won,total_won,bet_on,player_cards,banker_cards,player_value,"
    "banker_value,winner,name"
)
FIRST_ROW = "1,1010.50,10.50,10.50,10.50,player,9S KS,2S KH,9,2,player,Zoë"
SECOND_ROW = "2,1021.00,10.50,10.50,21.00,player,9S KS,2S KH,9,2,player,Zoë"


@pytest.mark.parametrize(
    "convert, encoding",
    [
        (lambda row: row.replace(",", ";") + "\n", "utf-8"),
        (lambda row: row.replace(",", ";").replace(".", ",") + "\r\n", "cp1252"),
        (lambda row: row.replace(",", "\t") + "\r\n", "utf-16"),
        (lambda row: row.replace("round", "Round") + "\n", "utf-8-sig"),
        (lambda row: row + (",notes\n" if "round" in row else ",\n"), "utf-8"),
        (lambda row: ("notes," if "round" in row else ",") + row + "\n", "utf-8"),
    ],
)
def test_log_saved_by_a_spreadsheet_is_extended_in_its_format(
    upcard, write, convert, encoding
):
    rows = [convert(row) for row in (SPREADSHEET_HEADER, FIRST_ROW, SECOND_ROW)]
    write("saved.csv", "".join(rows[:2]).encode(encoding))
    result = upcard("play bac --bet 10.50 --cards '9 2 K K' --resume saved.csv", "p")
    assert (result.status, result.err) == (0, "")
    assert Path("saved.csv").read_bytes() == "".join(rows).encode(encoding)


@pytest.mark.parametrize(
    "text",
    ["{}\n{}", "{}\n \n{}\n \n", " {}\n {}\n"],
    ids=["no final newline", "blank lines", "spaces"],
)
def test_typed_log_resumes(upcard, write, text):
    write("game.csv", text.format(SPREADSHEET_HEADER, FIRST_ROW))
    upcard("play bac --bet 10.50 --cards '9 2 K K' --resume game.csv", "p")
    assert Path("game.csv").read_text().endswith(f"\n{SECOND_ROW}\n")


def test_missing_column_is_named(upcard, write):
    write("game.csv", SPREADSHEET_HEADER.replace("total_won", "total"))
    result = upcard("play bac --resume game.csv")
    assert result.status == 2 and "has no column total_won" in result.err


@pytest.mark.parametrize("option", ["--log", "--trace"])
def test_repeated_command_offers_resume_first(upcard, option):
    upcard(f"play blackjack {option} game", "s", "q")
    error = upcard(f"play blackjack {option} game").err
    assert "use --resume game to continue it, or --overwrite" in error


def start_bad_hand(start, option):
    """Return a game that waits for a move on 16 against a ten, with $50 bet."""
    process = start(f"play blackjack --rules casino --cards T,T,6,T,5 {option} game")
    print("50", file=process.stdin, flush=True)
    output = ""
    while not output.endswith("ouble?"):
        output += process.stdout.read(1) or pytest.fail(output)
    return process


@pytest.mark.parametrize("option", ["--log", "--trace"])
def test_interrupt_at_a_move_settles_the_bet(upcard, start, option):
    process = start_bad_hand(start, option)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130 and "You lose $50.00" in process.stdout.read()
    assert "You leave with $50.00" in upcard("play blackjack --resume game", "q").out


def test_file_has_one_writer_and_killed_game_resumes_at_its_move(upcard, start):
    process = start_bad_hand(start, "--trace")
    contents = Path("game").read_bytes()
    for command in [
        "play blackjack --resume game",
        "play blackjack --trace game --overwrite",
        "simulate blackjack --hands 1 --log game --overwrite",
    ]:
        result = upcard(command, "s", "q")
        assert result.status == 2 and "game is in use" in result.err
    process.kill()
    process.wait()
    result = upcard("play blackjack --resume game", "h", "q")
    assert "You win $50.00" in result.out and "You leave with $150.00" in result.out
    assert Path("game").read_bytes().startswith(contents)
    assert upcard("trace check game").status == 0
    assert os.listdir() == ["game"]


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
