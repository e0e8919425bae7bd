"""A resumed game loses no round, and continues as if it had not stopped."""
import csv
import os
import random
import sys
from pathlib import Path

import pytest

from upcard.actors import blackjack
from upcard.actors.bot import Bot
from upcard.actors.deck import BaseDeck
from upcard.actors.play import play
from upcard.actors.records.reader import open_trace
from upcard.actors.records.tools import check_trace, first_difference
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.messages import Leave
from upcard.protocol.terms import Terms

TERMS = Terms(blackjack.rules("casino", decks=1), 1, bankroll=10_000, rounds=30)
BOT = Bot(f"{sys.executable} {Path(__file__).parents[3] / 'docs/examples/bot.py'}")


def create_player(round_count=30, crashes=False, after_round=None):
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
            if after_round:
                after_round(self.settled_count)

    return StoppingPlayer


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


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
    old_bytes = Path("log").read_text().replace("\n", "\r\n").encode("utf-8-sig")
    Path("log").write_bytes(old_bytes)
    finish = play(TERMS.replace(seed=2), create_player(), resume="log")
    rows = read_rows("log")
    assert Path("log").read_bytes().startswith(old_bytes)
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


def read_directory():
    return {path: path.read_bytes() for path in Path().iterdir()}


class SeededDeck(BaseDeck):
    def shuffle(self):
        self.random.shuffle(self.cards)


class EditedDeck(BaseDeck):
    def shuffle(self):
        self.random.shuffle(self.cards)
        self.cards[40:] = reversed(self.cards[40:])
        self.cards[20:40] = reversed(self.cards[20:40])


class UnseededDeck(BaseDeck):
    def shuffle(self):
        random.shuffle(self.cards)


@pytest.mark.parametrize(
    "original, changed, problem",
    [
        ({"deck": SeededDeck}, {"deck": EditedDeck}, r"line \d\d does not .* `deck`"),
        ({"deck": UnseededDeck}, {"deck": UnseededDeck}, "line 9 does not repeat"),
        ({"other": "basic"}, {"other": "mimic"}, "in seat 2; give 'basic'"),
    ],
)
def test_resume_stops_at_the_first_difference(original, changed, problem):
    def play_game(round_count, other=None, **options):
        seats = [create_player(round_count), other] if other else None
        player = None if other else create_player(round_count)
        play(TERMS, player, seats=seats, log="log", **options)

    play_game(10, trace="trace", **original)
    contents = read_directory()
    with pytest.raises(InputError, match=problem):
        play_game(30, resume="trace", **changed)
    assert read_directory() == contents


def test_resume_keeps_the_bytes_of_earlier_rounds():
    play(TERMS, create_player(10), trace="trace", log="log")
    old_trace, old_log = Path("trace").read_bytes(), Path("log").read_bytes()
    old_inode = os.stat("log").st_ino
    play(TERMS, create_player(), resume="trace", log="log")
    *rounds, leave, left, _, _, end = old_trace.splitlines(keepends=True)
    assert b'"Leave"' in leave and b'"Left"' in left and b'"complete"' in end
    assert Path("trace").read_bytes().startswith(b"".join(rounds))
    assert Path("log").read_bytes().startswith(old_log)
    assert os.stat("log").st_ino == old_inode


def test_long_game_resumes():
    terms = Terms(blackjack.rules("casino"), 1, bankroll=10**6, rounds=1500)
    others = ["basic"] * 6
    play(terms, seats=[create_player(1400), *others], trace="trace")
    assert os.path.getsize("trace") > 20_000_000
    finish = play(terms, seats=[create_player(1500), *others], resume="trace")
    assert (finish.ending, finish.rounds) == ("rounds", 1500)


def test_resumed_log_is_dealt_an_unused_shoe():
    play(TERMS, create_player(5), log="log")
    for _ in range(2):
        play(TERMS, create_player(5), resume="log")
    hands = [row["player_cards"] + row["dealer_cards"] for row in read_rows("log")]
    assert len(hands) == len(set(hands)) == 15


def replace_file(path, data):
    Path("new").write_bytes(data)
    os.replace("new", path)


@pytest.mark.parametrize("save", [replace_file, Path.write_bytes])
@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("save_round", [9, 30])
def test_no_round_is_lost_when_an_editor_saves(save, is_edited, save_round, caplog):
    play(TERMS, create_player(), trace="whole.jsonl", log="whole.csv")
    paths, buffers = [Path("game.jsonl"), Path("game.csv")], []

    def edit_files(round_count):
        if round_count == 4:
            buffers.extend(p.read_bytes() + b"note\n" * is_edited for p in paths)
        if round_count == save_round:
            for path, data in zip(paths, buffers):
                save(path, data)

    play(TERMS, create_player(after_round=edit_files), trace=paths[0], log=paths[1])
    for path in paths:
        assert path.read_bytes() == path.with_stem("whole").read_bytes()
    edited = {path: path.read_bytes() for path in Path().glob("edited-*")}
    assert sorted(edited.values()) == sorted(buffers * is_edited)
    assert all(str(path) in caplog.text for path in edited)


def test_log_of_several_seats_resumes_each_bankroll():
    play(TERMS, seats=[create_player(10), "mimic"], log="log")
    result = play(TERMS, seats=[create_player(), "mimic"], resume="log", trace="trace")
    rows = read_rows("log")
    assert [row["round"] for row in rows] == [str(n // 2) for n in range(2, 62)]
    for seat, own_rows in zip(result.seats, [rows[::2], rows[1::2]]):
        total_won = sum(float(row["won"]) for row in own_rows)
        assert seat.money / 100 == float(own_rows[-1]["money"]) == 100 + total_won
    assert check_trace("trace").ok
