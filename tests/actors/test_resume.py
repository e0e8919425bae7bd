"""A resumed game loses no round, and continues as if it had not stopped."""
import csv
import sys
from pathlib import Path

import pytest

from upcard.actors import blackjack
from upcard.actors.bot import Bot
from upcard.actors.play import play
from upcard.actors.records.reader import open_trace
from upcard.actors.records.tools import check_trace, first_difference
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.messages import Leave
from upcard.protocol.terms import Terms

TERMS = Terms(blackjack.rules("casino", decks=1), 1, bankroll=10_000, rounds=30)
BOT = Bot(f"{sys.executable} {Path(__file__).parents[2] / 'docs/examples/bot.py'}")


def create_player(round_count=30, crashes=False):
    class StoppingPlayer(blackjack.Player):
        settled_count = 0

        def decide(self, turn):
            if crashes and self.settled_count >= round_count:
                raise SystemExit
            return "hit" if turn.hand.total < 15 else "stand"

        def on_bet_request(self, request):
            if self.settled_count >= round_count and not crashes:
                return self.send_answer(Leave(request.number))
            super().on_bet_request(request)

        def on_settled(self, result):
            self.settled_count += 1

    return StoppingPlayer


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize("crashes", [False, True])
@pytest.mark.parametrize("other_seats", [[], ["basic", BOT]])
def test_resumed_trace_equals_an_uninterrupted_game(crashes, other_seats):
    def play_game(player, **options):
        return play(TERMS, seats=[player, *other_seats], **options)

    expected = play_game(create_player(), trace="whole.gz", log="whole.csv")
    try:
        play_game(create_player(12, crashes), trace="game.gz", log="game.csv")
    except RunError:
        assert crashes
    assert 12 <= check_trace("game.gz").hands < 30
    assert play_game(create_player(), resume="game.gz", log="game.csv") == expected
    assert read_rows("game.csv") == read_rows("whole.csv")
    assert check_trace("game.gz").ok
    with open_trace("game.gz") as resumed, open_trace("whole.gz") as whole:
        assert first_difference(resumed, whole) is None


def test_resumed_log_keeps_its_rows_and_totals():
    play(TERMS, create_player(12), log="log", name="=Ann")
    old_text = Path("log").read_text()
    Path("log").write_bytes(old_text.replace("\n", "\r\n").encode("utf-8-sig"))
    finish = play(TERMS.replace(seed=2), create_player(), resume="log")
    rows = read_rows("log")
    assert Path("log").read_text().startswith(old_text)
    assert [row["round"] for row in rows] == [str(n) for n in range(1, 31)]
    assert {row["name"] for row in rows} == {"'=Ann"}
    total_won = sum(float(row["won"]) for row in rows)
    assert float(rows[-1]["total_won"]) == total_won == finish.money / 100 - 100


@pytest.mark.parametrize(
    "options, problem",
    [
        ({"resume": "finished"}, r"the game is over \(rounds\)"),
        ({"resume": "trace", "log": "other"}, "other exists; use `overwrite`"),
        ({"resume": "trace", "trace": "new"}, "cannot be used with `resume`"),
        ({"resume": "trace", "terms": TERMS.replace(seed=2)}, "on other terms"),
        ({"resume": "edited"}, "row 3: money does not follow from won"),
        ({"resume": __file__}, "is not the log or the trace of a game"),
    ],
)
def test_resume_refuses_without_changing_a_file(options, problem):
    play(TERMS, create_player(), trace="finished")
    play(TERMS.replace(seed=5), create_player(3), log="other")
    play(TERMS, create_player(5), trace="trace", log="edited")
    lines = Path("edited").read_text().splitlines(keepends=True)
    Path("edited").write_text("".join([*lines[:2], "2,7" + lines[2][2:], *lines[3:]]))
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError, match=problem):
        play(**{"terms": TERMS, "player": create_player()} | options)
    assert {path: path.read_bytes() for path in Path().iterdir()} == contents
