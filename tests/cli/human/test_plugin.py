"""`upcard play` on games that have no interactive code of their own."""
import csv
import sys
from enum import Enum
from pathlib import Path
from typing import Literal, Optional

import pytest

from upcard.actors.game.definition import DEFINED_GAMES
from upcard.cli.human.plugin import parse_field
from upcard.protocol.cards import Card, parse_cards
from upcard.protocol.errors import InputError

SOURCE = (
    Path(__file__).parents[3] / "docs/examples/red-dog/src/red_dog.py"
).read_text()
Color = Enum("Color", "RED BLACK")

#: Adds a field to the bet, and a second answer without fields.
VARIANT_SOURCE = SOURCE.replace(
    "class RaiseOffer(",
    """class Bet(upcard.Bet):
    lucky_number: int

    def find_field_error(self):
        return None if self.lucky_number > 0 else "the number must be positive"

class Call(upcard.Answer):
    raises = False

class RaiseOffer(""",
)
for old, new in {
    "(RaiseReply,)": "(RaiseReply, Call)",
    "(answer, RaiseReply)": "(answer, (RaiseReply, Call))",
    "[RaiseOffer, ": "[Bet, RaiseOffer, ",
}.items():
    VARIANT_SOURCE = VARIANT_SOURCE.replace(old, new)


@pytest.fixture
def install_game(write, monkeypatch):
    def remove_game():
        DEFINED_GAMES.pop("red-dog", None)
        sys.modules.pop("red_dog", None)

    def write_distribution(source):
        Path("red_dog-1.dist-info").mkdir()
        write("red_dog-1.dist-info/METADATA", "Name: red-dog\nVersion: 1\n")
        entry_points = "[upcard.games]\nred-dog = red_dog:GAME\n"
        write("red_dog-1.dist-info/entry_points.txt", entry_points)
        write("red_dog.py", source)
        monkeypatch.syspath_prepend(Path.cwd())

    remove_game()
    yield write_distribution
    remove_game()


def read_winnings(path):
    return [row["won"] for row in csv.DictReader(Path(path).read_text().splitlines())]


def test_red_dog_shows_fields_and_reads_answer(upcard, install_game):
    install_game(SOURCE)
    line = "play red-dog --cards '2S AS 9S' --log log.csv --trace t"
    result = upcard(line, "500", "5", "?", "maybe", "y", "q")
    assert (result.status, result.err) == (0, "")
    for expected in [
        "Sorry, the most you may bet is $100.00.",
        "RaiseOffer\n  Cards   [2♠] [A♠] \n  Spread  11\nRaises (y/n)? ?",
        "Offers to double the bet.",
        "Sorry, 'maybe' is not a valid choice",
        "Cards   [2♠] [A♠] [9♠] \n  Raised  yes\n  Win. You win $10.00.",
        "You leave with $110.00 (+$10.00).",
    ]:
        assert expected in result.out
    assert read_winnings("log.csv") == ["10.00"]
    assert upcard("trace check t").status == 0


@pytest.mark.parametrize("option", ["--log", "--trace"])
def test_red_dog_settles_after_quit_and_resumes(upcard, install_game, option):
    install_game(SOURCE)
    options = "--rules casino --bet 5 --cards '2S 6S 4S 2H 6H 4H'"
    assert "You win $10.00" in upcard(f"play red-dog {options} {option} game", "q").out
    options = options if option == "--log" else ""
    result = upcard(f"play red-dog --resume game {options}", "", "y", "q")
    assert result.out.count("RaiseOffer") == 1 and "Round 2" in result.out
    assert "2 rounds: 2 won" in result.out and "You leave with $130.00" in result.out


def test_quitting_takes_the_default_answer(upcard, install_game):
    install_game(SOURCE.replace("        return False", "        return True"))
    result = upcard("play red-dog --bet 5 --cards '2S AS 9S'", "q")
    assert "Raised  no\n  Win. You win $5.00." in result.out


def test_person_joins_a_served_plugin(upcard, install_game, start):
    install_game(SOURCE)
    server = start("serve red-dog --port 0 --hands 1 --cards 2S,AS,9S")
    result = upcard(f"join {server.stderr.readline().split()[-1]}", "5", "y")
    assert result.status == 0 and "Spread  11\n" in result.out
    assert "Raised  yes\n  Win. You win $10.00." in result.out


@pytest.mark.parametrize("lucky_number, status", [(7, 0), (0, 1)])
def test_check_validates_bet_fields(upcard, install_game, write, lucky_number, status):
    install_game(VARIANT_SOURCE)
    source = f"""import red_dog
class Lucky(red_dog.Player):
    def on_bet_request(self, request):
        self.send_answer(red_dog.Bet(request.number, request.minimum, {lucky_number}))
"""
    result = upcard(
        f"check red-dog --rules casino --player {write('p.py', source)}:Lucky"
    )
    assert result.status == status, result.out + result.err
    assert ("the number must be positive" in result.out) == bool(status)


def test_bet_fields_and_answer_type_are_read_and_validated(upcard, install_game):
    install_game(VARIANT_SOURCE)
    line = "play red-dog --bet 5 --cards '2S AS 9S' --log log.csv"
    result = upcard(line, "x", "0", "7", "call", "", "q")
    assert "Sorry, 'x' is not an integer." in result.out
    assert "Sorry, the number must be positive." in result.out
    assert "Answer (raisereply or call)? call" in result.out
    assert read_winnings("log.csv") == ["5.00"] and result.status == 0


@pytest.mark.parametrize(
    "hint, text, expected",
    [
        (bool, "No", False),
        (int, "-3", -3),
        (float, "2.5", 2.5),
        (str, "Fold", "Fold"),
        (Literal["high", "low"], "LOW", "low"),
        (Color, "red", Color.RED),
        (Card, "10h", parse_cards("TH")[0]),
        (tuple[Card, ...], "AS 2D", parse_cards("AS 2D")),
        (Optional[int], "", None),
        (int | None, "0", 0),
        (tuple[int, ...], "[1, 2]", (1, 2)),
    ],
)
def test_parse_field_returns_value_of_type(hint, text, expected):
    assert parse_field(text, hint) == expected


@pytest.mark.parametrize(
    "hint, text", [(int, "1.5"), (int, ""), (Card, "AS 2D"), (Color, "blue")]
)
def test_parse_field_rejects_other_text(hint, text):
    with pytest.raises(InputError):
        parse_field(text, hint)
