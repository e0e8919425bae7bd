"""What two people at one blackjack table see."""

import io
import re
from functools import partial

import trio

from upcard.actors import blackjack
from upcard.actors.player import SeatAssignment
from upcard.cli.human.blackjack import HumanBlackjackPlayer
from upcard.cli.human.plain import PlainBlackjackView
from upcard.cli.main import run
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Bet, Decision, Turn
from upcard.protocol.cards import parse_cards
from upcard.protocol.messages import BetRequest, OpenRound
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


def test_play_groups_cards_by_seat_and_prints_every_outcome(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("h\ns\ns\nq\n"))
    arguments = ["play", "blackjack", "--seat=human", "--seat=human"]
    assert run([*arguments, "--cards=2S TS QH 5S 9S TH 3S"]) == 0
    output = re.sub(r"[][ ]+", " ", capsys.readouterr().out)
    assert " Seat 2 10♠ 9♠ \n Seat 1 2♠ 5♠ hard 7\n" in output
    assert " Seat 1 2♠ 5♠ \n Drawn 3♠ by earlier seats\n Seat 2 10♠ 9♠ " in output
    assert " Seat 1 2♠ 5♠ 3♠ hard 10: loss\n" in output


async def test_players_asked_at_once_at_table_with_names_and_empty_seat(
    monkeypatch, capsys
):
    monkeypatch.setattr("sys.stdin", io.StringIO("5\n5\ns\n"))
    terms = Terms(blackjack.rules("casino", seats=3), 0, max_bet=900, bankroll=100)
    view = PlainBlackjackView(terms, [1, 3], {1: "Ann", 3: "Bo"})
    channels = {seat: trio.open_memory_channel(1) for seat in (1, 3)}
    answers = []

    def send_question(seat, question):
        view.observe_line(Line(1, 1, 1, "dealer", f"player{seat}", question))
        channels[seat][0].send_nowait(question)

    def send_answer(seat, answer):
        view.observe_line(Line(1, 1, 1, f"player{seat}", "dealer", answer))
        answers.append((seat, answer))

    async with trio.open_nursery() as nursery:
        open_round = OpenRound(1, True, (900, None, 700))
        view.observe_line(Line(1, 1, 1, "table", "dealer", open_round))
        for seat, (_, inbox) in channels.items():
            player = HumanBlackjackPlayer(view)
            player.take_seat(SeatAssignment(terms, 1, seat, partial(send_answer, seat)))
            nursery.start_soon(player.run, inbox)
            send_question(seat, BetRequest(seat, 100, 700, 700))
        while len(answers) < 2:
            await trio.sleep(0.01)
        seen = parse_cards("2S TS QH 5S 9S")
        send_question(1, Turn(4, Hand.of(*seen[::3]), seen[2], ("stand",), seen, 1, 1))
        for outbox, _ in channels.values():
            outbox.close()
    assert dict(answers[:2]) == {1: Bet(1, 500), 3: Bet(3, 500)}
    assert answers[2:] == [(1, Decision(4, "stand"))]
    assert [account.bankroll for account in view.accounts.values()] == [900, 700]
    output = re.sub(r"[][ ]+", " ", capsys.readouterr().out)
    assert output.count("Round 1") == 1 and "Seat" not in output
    assert " Bo 10♠ 9♠ \n Ann 2♠ 5♠ hard 7\nAnn: " in output
