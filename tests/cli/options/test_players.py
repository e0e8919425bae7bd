"""A different player in each seat."""
import csv
import json
import shlex
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from upcard.actors import blackjack
from upcard.actors.floor import simulate
from upcard.actors.play import play
from upcard.actors.records.tools import check_trace
from upcard.protocol.cards import parse_cards
from upcard.protocol.terms import Terms

CASINO_RULES = blackjack.rules("casino")
BOT_SEAT = f"--seat 'bot:{sys.executable} bot.py --token s3cret'"


@pytest.fixture(autouse=True)
def copy_examples(isolate_working_directory):
    for name in ("bot.py", "careful.py"):
        shutil.copy(Path(__file__).parents[3] / "docs/examples" / name, name)


def read_log():
    return list(csv.DictReader(Path("log").read_text().splitlines()))


@pytest.mark.parametrize("workers", [1, 2])
def test_each_seat_has_its_own_result_log_rows_and_trace_entry(upcard, workers):
    seats = f"--seat basic --seat player:careful:Careful {BOT_SEAT}"
    line = f"simulate blackjack --rules casino {seats} --hands 9000 --seed 1 --json"
    result = upcard(
        f"{line} --log log --trace trace --report r --workers {workers}"
    ).json
    names = ["basic", "Careful", f"{sys.executable} bot.py"]
    assert [seat["player"] for seat in result["seats"]] == names
    assert sum(seat["net_cents"] for seat in result["seats"]) == result["net_cents"]
    for seat, row in zip(result["seats"], read_log()[-3:]):
        assert (seat["hands"], row["round"]) == (3000, "3000")
        assert seat["player"] == row["player"]
        assert seat["net_cents"] == 100 * Decimal(row["total_won"])
    header, *_, end = map(json.loads, Path("trace").read_text().splitlines())
    assert header["seats"][1] == {"player": "Careful"}
    assert end["seat_net_cents"] == [seat["net_cents"] for seat in result["seats"]]
    assert check_trace("trace").ok
    assert "s3cret" not in Path("r").read_text() + json.dumps(header)


def test_identical_seats_match_the_seats_rule():
    mixed = simulate(CASINO_RULES, seats=["mimic"] * 3, hands=2000, seed=2)
    uniform = simulate(blackjack.rules("casino", seats=3), "mimic", hands=2000, seed=2)
    assert mixed.tally == uniform.tally
    assert [seat.hands for seat in mixed.seats] == [667, 667, 666]


def test_flat_seat_keeps_its_bet_beside_a_counter():
    counter = blackjack.strategy(CASINO_RULES, count="hi-lo", ramp="0:0,1:5")
    result = simulate(
        CASINO_RULES, seats=["basic", counter], hands=4000, seed=3, trace="t"
    )
    bets = [{score.bet for score in seat.tally.scores} for seat in result.seats]
    assert bets == [{100}, {0, 500}]
    assert result.advantage is None and result.seats[1].advantage
    assert check_trace("t").ok


def test_two_people_share_a_table_with_their_own_bankrolls(upcard):
    line = "play blackjack --seat human --seat human --seat basic --bet 10"
    cards = "--cards 'T T T 9 T 6 9 T' --log log --trace trace"
    result = upcard(f"{line} {cards}", "s", "s", "q")
    assert result.status == 0, result.err
    rows = [(row["seat"], row["player"], row["money"]) for row in read_log()]
    assert rows == [
        ("1", "human", "110.00"),
        ("2", "human", "90.00"),
        ("3", "basic", "100.00"),
    ]
    assert "Seat 2: [h]it or [s]tand?" in result.out
    assert check_trace("trace").ok


def test_person_can_leave_after_an_earlier_seat_has_bet(upcard):
    line = "play blackjack --rules casino --seat basic --seat human --trace trace"
    assert upcard(line, "q").status == 0
    assert check_trace("trace").ok


def test_broke_seat_bets_nothing_while_the_others_continue():
    cards = parse_cards("T T 9 7 T T")
    terms = Terms(blackjack.rules(), 1, cards=cards, bankroll=100, rounds=2)
    finish = play(terms, seats=["basic", "basic"], log="log", trace="trace")
    assert [row["bet"] for row in read_log()] == ["1.00", "1.00", "0.00", "1.00"]
    assert (finish.rounds, finish.seats[0].money) == (2, 0)
    assert check_trace("trace").ok


@pytest.mark.parametrize(
    "line, problem",
    [
        ("simulate blackjack --seat human", "only for upcard play"),
        ("simulate blackjack --seat basic --strategy mimic", "cannot be used with"),
        ("simulate blackjack --seat basic --seat basic --seats 3", "have 3 seats"),
        ("simulate blackjack" + " --seat basic" * 8, "the limit is 7"),
        ("simulate blackjack --seat careful.py:Careful", "player:careful.py:Careful"),
        ("simulate bac" + " --seat tie" * 8, "the limit is 7"),
        ("play blackjack --seat basic", "needs at least one human"),
        (f"simulate blackjack {BOT_SEAT} --log bot.py --overwrite", "is an input"),
    ],
)
def test_invalid_seats_are_refused(upcard, line, problem):
    result = upcard(line)
    assert result.status == 2 and problem in result.err


def test_seat_suggests_bot_prefix_for_command(upcard):
    result = upcard("simulate blackjack --seat 'python3 bot.py' --seat basic")
    assert result.status == 2
    assert "start a bot's command with bot:" in result.err


def test_seat_reads_chart_whose_name_starts_with_program_name(upcard):
    path = shlex.quote("python3 chart.csv")
    assert upcard(f"solve blackjack --save {path}").status == 0
    assert upcard(f"simulate blackjack --seat {path} --hands 10").status == 0
