"""A seat that crashes or hangs is stood and paid, and the others play on."""
import sys
import threading
from pathlib import Path

import pytest
import trio

from upcard.actors import bac, blackjack
from upcard.actors.bot import Bot
from upcard.actors.floor import simulate
from upcard.actors.play import play
from upcard.actors.records.tools import check_trace
from upcard.protocol.cards import parse_cards
from upcard.protocol.errors import RunError
from upcard.protocol.messages import Leave
from upcard.protocol.terms import Terms

#: Both seats have 20 against 17 in the first round.
TERMS = Terms(
    blackjack.rules(), 1, cards=parse_cards("T T 7 T T T"), bankroll=1000, rounds=5
)
EXAMPLE_DEALER = Path(__file__).parents[3] / "docs/examples/dealer.py"

HANGING_BOT = """import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["message"]["type"] == "BetRequest":
        bet = {"type": "Bet", "number": request["message"]["number"], "amount": 100}
        print(json.dumps(request | {"message": bet}), flush=True)
"""


class Crashing(blackjack.Player):
    def decide(self, turn):
        raise KeyError("mine")


class Blocking(blackjack.Player):
    def decide(self, turn):
        threading.Event().wait(5)


class Sleeping(blackjack.Player):
    async def decide(self, turn):
        await trio.sleep_forever()


class Stubborn(blackjack.Player):
    def decide(self, turn):
        return "split"


@pytest.mark.parametrize(
    "player, problem",
    [
        (Crashing, "crashed in test_supervisor.py, line"),
        (Blocking, "gave no answer in 0.3 s"),
        (Sleeping, "gave no answer in 0.3 s"),
        (Stubborn, "was refused 3 times in a row"),
        (Bot(f"{sys.executable} bot.py", 1), "(the bot) timed out"),
    ],
)
def test_lost_seat_is_stood_and_paid(write, player, problem):
    write("bot.py", HANGING_BOT)
    result = play(TERMS, seats=["basic", player], turn_timeout=0.3, trace="trace")
    assert (result.ending, result.rounds) == ("rounds", 5)
    assert result.seats[1].money == 1100 and result.seats[1].problem.startswith(problem)
    assert check_trace("trace").ok
    text = Path("trace").read_text()
    assert text.count('"Timeout"') == text.count('"Depart"') == 1


def test_custom_dealer_deals_around_an_empty_seat():
    namespace = {}
    exec(EXAMPLE_DEALER.read_text(), namespace)
    seats = ["basic", Crashing, "mimic"]
    expected = play(TERMS, seats=seats)
    assert play(TERMS, seats=seats, dealer=namespace["Dealer"], trace="t") == expected
    assert check_trace("t").ok


def test_bac_seat_that_crashes_sits_out():
    terms = Terms(bac.rules(), 1, cards=parse_cards("9 2 K K"), bankroll=1000, rounds=1)
    result = play(terms, seats=["player", bac.Player, "banker"], log="log", trace="t")
    assert [seat.money for seat in result.seats] == [1100, 1000, 900]
    assert check_trace("t").ok
    sides = [row.split(",")[5] for row in Path("log").read_text().splitlines()]
    assert sides == ["bet_on", "player", "", "banker"]


def test_game_with_a_lost_seat_resumes():
    class Quitting(blackjack.Player):
        def decide(self, turn):
            return "stand"

        def on_bet_request(self, request):
            if request.number > 6 and not Path("resumed").exists():
                return self.send_answer(Leave(request.number))
            super().on_bet_request(request)

    assert play(TERMS, seats=[Quitting, Crashing], trace="t").ending == "quit"
    Path("resumed").touch()
    expected = play(TERMS, seats=[Quitting, Crashing])
    assert play(TERMS, seats=[Quitting, Crashing], resume="t") == expected


def test_simulation_still_fails():
    with pytest.raises(RunError, match="player2 crashed"):
        simulate(seats=["basic", Crashing], hands=10)
