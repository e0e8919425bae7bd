"""People at a shared table, as real processes over the loopback address."""
import json
import re
import signal
import socket
import threading
from contextlib import ExitStack, suppress

import pytest

from upcard.actors import bac
from upcard.actors.strategy.side_bets import resolve_side_bets
from upcard.protocol import messages, wire
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.messages import Settled
from upcard.protocol.cards import parse_cards
from upcard.protocol.side_bets import SideScore
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


@pytest.fixture
def serve(start):
    def start_server(options):
        server = start(f"serve {options} --port 0 --json")
        return server, wire.Invitation.parse(server.stderr.readline().split()[-1])

    return start_server


@pytest.fixture
def connect():
    """Return a function that takes a seat, and returns the socket."""
    with ExitStack() as stack:

        def connect_client(invitation, name):
            address = invitation.host, invitation.port
            client = stack.enter_context(socket.create_connection(address))
            handshake = wire.Handshake(1, invitation.code, name)
            client.sendall(wire.encode_envelope(handshake) + b"\n")
            assert b'"Welcome"' in client.recv(100)
            return client

        yield connect_client


def test_two_people_see_each_other_and_one_reclaims_a_seat(serve, open_terminal):
    options = "blackjack --rules casino --min-players 2 --cards T,9,7,9,2,T,T"
    server, invitation = serve(options)
    ann = open_terminal(f"join {invitation} --name Ann")
    ann.wait_for_text("Waiting for more players")
    bob = open_terminal(f"join {invitation} --name [b]Bob")
    ann.wait_for_text("[b]Bob joins the table.")
    ann.wait_for_text("Your bet"), ann.send_keys("10\r")
    bob.wait_for_text("bets $10"), bob.send_keys("5\r")
    text = bob.wait_for_text("Waiting for Ann to play")
    assert "▶ hard 19" in text and re.search(r"\d+ s left", text)
    bob.process.kill()
    ann.wait_for_text("[b]Bob is disconnected.")
    bob = open_terminal("join " + re.search(r"upcard://\S+", bob.output)[0])
    bob.wait_for_text("Waiting for Ann to play")
    ann.send_keys("q")
    ann.wait_for_text("You leave when this round is settled.")
    bob.wait_for_text("Your move on hard 11"), bob.send_keys("d")
    assert ann.wait_for_exit() == 0
    summary = ann.assert_restored()
    assert "You leave with $1,010.00" in summary
    assert re.search(r"\[b\]Bob +1 +\+\$10\.00", summary)
    bob.wait_for_text("You win $10.00. Ann leaves the table.")
    server.send_signal(signal.SIGINT)
    bob.wait_for_text("Game over: the server has stopped."), bob.send_keys("\r")
    assert bob.wait_for_exit() == 0


def test_seven_wide_names_fit_and_a_dealt_out_person_resumes(
    serve, connect, open_terminal
):
    _, invitation = serve("bac --min-players 7 --turn-timeout 0.5")
    for number in range(6):
        connect(invitation, f"{number}" + "名" * 39)
    terminal = open_terminal(f"join {invitation} --name Ann")
    # The seats time out in any order, so Ann's prompt can precede another's status.
    terminal.wait_until(lambda: terminal.get_text().count("dealt out") == 8)
    text = terminal.wait_for_text("Press Enter to play again.")
    assert re.search(r"( *\d名{4}…){6} +You", text)
    assert text.count("dealt out") == 8 and "0 won, 0 lost, 0 pushed" in text
    terminal.send_keys("\r")
    terminal.wait_until(lambda: terminal.output.count("from the next round"))
    terminal.wait_until(lambda: "betting" in terminal.output.split("next round", 1)[1])
    terminal.send_keys("q")
    assert terminal.wait_for_exit() == 0
    assert "0 rounds" in terminal.assert_restored()


class ScriptedServer:
    """Accepts a Bac client as seat 1 of two, and sends what the test tells it to."""

    def __init__(self, stack):
        self.stack, self.side_bet_names = stack, []
        self.listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.listener.settimeout(60)
        self.invitation = f"upcard://127.0.0.1:{self.listener.getsockname()[1]}/code"

    def accept_client(self, funds=10_000, rounds=0, side_scores=()):
        self.connection = self.stack.enter_context(self.listener.accept()[0])
        self.connection.settimeout(60)
        self.lines = self.stack.enter_context(self.connection.makefile())
        handshake = self.receive_message()
        rules = bac.rules()
        fields = {name: getattr(rules, name) for name in rules.__struct_fields__}
        rules = type(rules)(**fields | {"seats": 2})
        terms = Terms(rules, 0, max_bet=5000, bankroll=10_000, is_shared=True)
        terms = terms.replace(side_bets=resolve_side_bets(rules, self.side_bet_names))
        fields = 1, "token", "Ann", 1, 1, funds, 1, ("Ann", "Bo"), terms
        self.send(wire.Welcome(*fields, rounds, side_scores))
        return handshake

    def send(self, *messages):
        lines = [wire.encode_envelope(message) + b"\n" for message in messages]
        self.connection.sendall(b"".join(lines))

    def receive_message(self):
        return json.loads(self.lines.readline())["message"]

    def request_bet(self, number):
        open_round = messages.OpenRound(number, False, (10_000, 10_000), (1, 2))
        request = messages.BetRequest(number, 100, 5000, 10_000)
        self.send(
            create_event("table", "dealer", open_round, number),
            create_event("dealer", "player1", request),
            request,
        )


def create_event(sender, receiver, message, round_number=1):
    return wire.Event(Line(1, 1, round_number, sender, receiver, message), 30.0)


def create_result(*scores):
    hand = Hand.from_two_cards(*parse_cards("4S 5S"))
    return create_event("dealer", "table", Settled(scores, 4, "tie", hand, hand, "tie"))


@pytest.fixture
def scripted_server():
    with ExitStack() as stack:
        yield ScriptedServer(stack)


def test_plain_prompt_expires_and_survives_reconnection(scripted_server, open_terminal):
    server = scripted_server
    terminal = open_terminal(f"join {server.invitation} --plain")
    server.accept_client(), server.request_bet(41)
    assert "Round 41" in terminal.wait_for_text("Bet on")
    terminal.send_keys("t 4"), terminal.wait_for_text("t 4")
    server.send(create_event("player1", "dealer", messages.Timeout(41)))
    terminal.wait_for_text("Time is up, so you sit this round out.")
    server.send(create_result(messages.ABSENT, messages.Score("win", 100, 800)))
    terminal.wait_for_text("You had no bet.")
    terminal.send_keys("t 9\r"), terminal.wait_for_text("No question is open")
    server.request_bet(42)
    terminal.wait_until(lambda: terminal.output.count("Bet on") == 2)
    server.connection.shutdown(socket.SHUT_RDWR)
    terminal.wait_for_text("Reconnecting")
    assert server.accept_client()["token"] == "token"
    server.request_bet(42)
    terminal.wait_until(lambda: terminal.output.count("Bet on") == 3)
    terminal.send_keys("p 7\r")
    expected = {"type": "Bet", "number": 42, "amount": 700, "side": "player"}
    assert server.receive_message() == expected
    terminal.process.send_signal(signal.SIGINT)
    assert server.receive_message() == {"type": "Quit"}
    standing = wire.Standing("Ann", 0, 0, 1, 0.0, None, None)
    server.send(wire.Standings(standing, ()), messages.Close("quit"))
    assert terminal.wait_for_exit() == 130
    assert "0 won, 0 lost, 0 pushed" in terminal.output
    assert "Your last bet still stands" in terminal.output


def test_side_bet_during_disconnection_is_counted(scripted_server, open_terminal):
    server = scripted_server
    server.side_bet_names = ["player-pair"]
    terminal = open_terminal(f"join {server.invitation} --plain")
    server.accept_client(), server.request_bet(41)
    terminal.wait_for_text("Bet on")
    server.connection.shutdown(socket.SHUT_RDWR)
    server.accept_client(11_000, 1, (SideScore("player-pair", "win", 100, 1100),))
    terminal.wait_for_text("Your last bet was settled: +$10.00.")
    terminal.send_keys("q\r")
    assert terminal.wait_for_exit() == 0
    assert "Side bet player-pair: 1 bet, 1 won, +$11.00." in terminal.output


def test_only_new_shoe_ends_shoe(scripted_server, open_terminal):
    server = scripted_server
    terminal = open_terminal(f"join {server.invitation} --plain")
    server.accept_client()
    result = create_result(messages.ABSENT, messages.Score("win", 100, 800))
    for number, new_shoe in enumerate([False, False, False, True], 1):
        open_round = messages.OpenRound(number, new_shoe, (10_000, 10_000), (1, 2))
        server.send(create_event("table", "dealer", open_round, number), result)
        server.send(messages.Reshuffled(False))  # as after `Resume`
    terminal.wait_until(lambda: terminal.output.count("You had no bet") == 4)
    assert re.findall(r"End of the shoe: (\d+)", terminal.output) == ["3"]


def test_open_round_is_not_shown_as_lack_of_players(scripted_server, open_terminal):
    terminal = open_terminal(f"join {scripted_server.invitation} --plain")
    scripted_server.accept_client(), terminal.wait_for_text("The game ends")
    scripted_server.request_bet(41)
    assert "more players" not in terminal.wait_for_text("Bet on")


def test_push_during_disconnection_is_counted(scripted_server, open_terminal):
    server = scripted_server
    terminal = open_terminal(f"join {server.invitation} --plain")
    server.accept_client(rounds=7), server.request_bet(41)
    terminal.wait_for_text("Bet on"), terminal.send_keys("p 7\r")
    assert server.receive_message()["amount"] == 700
    server.connection.shutdown(socket.SHUT_RDWR)
    server.accept_client(rounds=8)
    terminal.wait_for_text("Your last bet was settled: push.")
    terminal.send_keys("q\r")
    assert terminal.wait_for_exit() == 0
    assert "1 round: 0 won, 0 lost, 1 pushed" in terminal.output


@pytest.mark.parametrize(
    "message",
    [
        create_result(),
        create_event("dealer", "table", messages.BetRequest(1, 1, 1, 1)),
        create_event("player2", "table", messages.Join("\x1b[2J", None)),
        wire.Standings(wire.Standing("Ann", 1, 0, 0, 0.0, None, (0.0, 1.0)), ()),
    ],
)
def test_invalid_server_message_is_reported(scripted_server, upcard, message):
    def run_server():
        scripted_server.accept_client()
        with suppress(OSError):
            scripted_server.send(message)

    thread = threading.Thread(target=run_server)
    thread.start()
    result = upcard(f"join {scripted_server.invitation}", "t 1")
    thread.join()
    assert result.status == 1 and "the server sent an invalid message" in result.err
    assert "\x1b" not in result.out + result.err


def test_piped_lines_wait_for_their_questions(serve, upcard):
    options = "blackjack --rules casino --hands 1 --seat basic --cards T,T,6,9,6,T,4,T"
    _, invitation = serve(options)
    result = upcard(f"join {invitation} --name Ann", "10", "h", "s")
    assert result.status == 0 and "You win $10.00. Bankroll: $1,010.00" in result.out
    assert (
        "basic (house): stand" in result.out and "basic (house) $1: +$1" in result.out
    )


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--json", "--json requires --player, --bot or --strategy"),
        ("--plain --strategy basic", "--plain cannot be used with --strategy"),
        ("--coach --bot true", "--coach cannot be used with --bot"),
    ],
)
def test_join_rejects_conflicting_options(scripted_server, upcard, options, expected):
    result = upcard(f"join {scripted_server.invitation} {options}")
    assert result.status == 2 and expected in result.err
