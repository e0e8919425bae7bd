"""Shared tables on in-memory streams and a mock clock, with seeded faulty clients."""
import csv
import json
import re
import shlex
import sys
from collections import Counter
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from random import Random

import pytest
import trio
import trio.testing

from upcard.actors import bac, blackjack
from upcard.actors.bot import Bot
from upcard.actors.network import lobby, serve_async
from upcard.actors.network.client import Client
from upcard.actors.records.tools import check_trace
from upcard.protocol.errors import InputError, ProtocolError, RunError
from upcard.protocol.wire import Invitation

CASINO = blackjack.rules("casino", decks=1, surrender="early", penetration=1)
STREAM_ERRORS = trio.BrokenResourceError, trio.ClosedResourceError


class Harness:
    """A running server, whose connections are in memory."""

    def __init__(self, nursery):
        self.nursery, self.started, self.finished = nursery, trio.Event(), trio.Event()

    async def run(self, rules, **options):
        def record_server(server):
            self.server = server
            self.started.set()

        options = {"turn_timeout": 1, "seed": 1, "trace": "trace"} | options
        self.result = await serve_async(
            rules, port=0, on_start=record_server, **options
        )
        self.finished.set()

    async def open_stream(self, create_pair=trio.testing.memory_stream_pair):
        self.last_stream, server_stream = create_pair()
        self.nursery.start_soon(self.server.lobby.serve_connection, server_stream)
        return self.last_stream

    async def connect(self, name="Ann", create_pair=None, **fields):
        arguments = [create_pair] if create_pair else []
        client = RawClient(await self.open_stream(*arguments))
        handshake = {"version": 1, "code": self.server.lobby.code, "name": name}
        await client.send("Handshake", **handshake | fields)
        client.welcome = await client.receive()
        return client

    async def play(self, player=None, name="Bob"):
        return await Client(self.server.invitation, name, self.open_stream).play(player)

    async def stop(self):
        self.server.stop()
        await self.finished.wait()
        return {each.name: each for each in self.result.players}


@asynccontextmanager
async def open_server(rules=CASINO, **options):
    async with trio.open_nursery() as nursery:
        harness = Harness(nursery)
        nursery.start_soon(lambda: harness.run(rules, **options))
        await harness.started.wait()
        yield harness
        await harness.stop()
        nursery.cancel_scope.cancel()
    assert (result := check_trace("trace")).ok, result.problem


class RawClient:
    """Knows only the documented JSON lines."""

    def __init__(self, stream):
        self.stream, self.buffer, self.received = stream, b"", []

    async def send(self, type, **fields):
        line = json.dumps({"address": "", "message": {"type": type, **fields}})
        await self.stream.send_all(line.encode() + b"\n")

    async def receive(self):
        while b"\n" not in self.buffer:
            if not (data := await self.stream.receive_some()):
                return None
            self.buffer += data
        line, self.buffer = self.buffer.split(b"\n", 1)
        self.received.append(json.loads(line)["message"])
        return self.received[-1]

    async def expect(self, type):
        while (message := await self.receive())["type"] != type:
            pass
        return message

    async def answer(self, question, random=Random(0)):
        fields = {"number": question["number"]}
        if question["type"] == "BetRequest":
            amount = min(question["maximum"], random.choice([100, 333, 2000]))
            side = random.choice(["player", "banker", "tie"])
            await self.send("Bet", amount=amount, side=side, **fields)
        elif question["type"] == "Offer":
            await self.send("Reply", accept=random.random() < 0.3, **fields)
        else:
            await self.send("Decision", move=random.choice(question["moves"]), **fields)


async def run_faulty_client(harness, name, random, transcripts):
    """At any message, it may be killed, stop, be late, repeat itself or talk junk."""
    token = None
    while not harness.finished.is_set():
        await trio.sleep(random.choice([0.01, 0.3, 4]))
        with suppress(*STREAM_ERRORS):
            client = await harness.connect(name, token=token)
            transcripts.append(client.received)
            token = client.welcome.get("token")
            while token and (message := await client.receive()):
                if "number" in message:
                    await trio.sleep(random.choice([0, 0, 0, 0.01, 0.5, 1, 1.5]))
                    for _ in range(random.choice([1, 1, 1, 1, 1, 2, 0])):
                        await client.answer(message, random)
                if random.random() > 0.02:
                    continue
                number = random.randint(0, 200)
                fault = random.choice("kill stop junk long guess invalid quit".split())
                if fault == "kill":
                    break
                elif fault == "stop":
                    await trio.sleep(5)
                elif fault in ("junk", "long"):
                    junk = b"\xff{\n" if fault == "junk" else b"x" * 5000
                    await client.stream.send_all(junk)
                elif fault == "guess":
                    await client.send("Decision", number=number, move="hit")
                elif fault == "invalid":
                    fields = {"amount": 100, "side": "tie", "hand_count": 3}
                    await client.send("Bet", number=message.get("number", 0), **fields)
                else:
                    await client.send("Quit")
                    token = None
            await client.stream.aclose()


def assert_nothing_leaks(transcripts, trace_lines, seed):
    """Every card in a message is face up by then, or its round has been settled."""
    face_up, question_cards = {}, {}
    for line in trace_lines:
        message, key = line["message"], (line["table"], line["round"])
        cards = face_up.setdefault(key, Counter())
        if message["type"] == "Dealt":
            cards.update(message["cards"][:-1])
        elif message["type"] == "Drawn":
            cards[message["card"]] += 1
        elif message["type"] in ("Turn", "Offer"):
            question_cards[line["table"], message["number"]] = Counter(cards)
    results = [each["message"] for each in trace_lines if "scores" in each["message"]]
    for welcome, *messages in transcripts:
        assert str(seed) not in json.dumps([welcome, messages])
        assert not welcome.get("terms", {}).get("cards")
        for message in messages:
            message = message["line"]["message"] if "line" in message else message
            cards = re.findall(r'"([2-9TJQKA][CDHS])"', json.dumps(message))
            if message["type"] in ("Turn", "Offer"):
                visible = question_cards[welcome["table"], message["number"]]
                assert Counter(message["seen"]) == visible and set(cards) <= {*visible}
            else:
                assert not cards or message in results


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rules", [CASINO, bac.rules("punto-banco")], ids=["21", "bac"])
async def test_money_adds_up_whatever_clients_do(autojump_clock, rules, seed):
    transcripts, shoe_seed = [], 987_654_321_000 + seed
    options = {
        "seats": 3,
        "hands": 25,
        "log": "log",
        "bankroll": 5000,
        "seed": shoe_seed,
    }
    async with open_server(
        rules, house_players=[None] * (seed % 2), **options
    ) as harness:
        for index in range(5):
            arguments = harness, f"p{index}", Random(f"{seed} {index}"), transcripts
            harness.nursery.start_soon(run_faulty_client, *arguments)
        await trio.sleep(40 + seed * 1.37)  # the stop interrupts a round
    header, *lines, end = map(json.loads, Path("trace").read_text().splitlines())
    types = Counter(line["message"]["type"] for line in lines)
    assert min(types[name] for name in ("Timeout", "Refused", "Depart", "Join")) > 0
    assert_nothing_leaks(transcripts, lines, shoe_seed)

    # A bet is settled once: it is on time, and so is the first response to its request.
    responses = {}
    for line in lines:
        if line["message"]["type"] in ("Bet", "Timeout"):
            responses.setdefault(
                (line["table"], line["message"]["number"]), line["message"]
            )
    rows = list(csv.DictReader(Path("log").read_text().splitlines()))
    bets = [each["amount"] for each in responses.values() if each["type"] == "Bet"]
    assert sorted(bets) == sorted(round(100 * float(row["bet"])) for row in rows)
    for standing in harness.result.players:
        own_rows = [row for row in rows if row["name"] == standing.name]
        won = sum(round(100 * float(row["won"])) for row in own_rows)
        assert (len(own_rows), won) == (standing.rounds, standing.net_cents)
        assert all(float(row["money"]) >= 0 for row in own_rows)
    assert end["net_cents"] == sum(each.net_cents for each in harness.result.players)
    assert end["hands"] == len(rows) == check_trace("trace").hands > 20


async def test_tournament_starts_together_and_opens_more_tables(autojump_clock):
    results = []

    async def play(name):
        results.append(await harness.play("mimic", name))

    async with open_server(seats=2, min_players=3, hands=200) as harness:
        for name in "AAB":
            harness.nursery.start_soon(play, name)
            await trio.sleep(5)
        await harness.finished.wait()
    assert harness.result.complete and harness.result.tables == 2
    standings = sorted((each.standing for each in results), key=lambda each: each.name)
    assert [(s.name, s.rounds) for s in standings] == [
        ("A", 200),
        ("A #2", 200),
        ("B", 200),
    ]
    assert {*standings} == {*harness.result.players}
    assert all(s.interval[0] < s.net_cents / 20_000 < s.interval[1] for s in standings)


@pytest.mark.parametrize("min_players", [1, 2])
async def test_client_that_never_plays_leaves_no_standing_and_ends_no_game(
    autojump_clock, min_players
):
    async with open_server(min_players=min_players, hands=5, max_bet=100) as harness:
        client = await harness.connect("Ann")
        await trio.sleep(0.5)
        await client.send("Quit")
        await trio.sleep(60)
        assert not harness.finished.is_set()
        for name in ["Ann", "Bob"][:min_players]:
            harness.nursery.start_soon(harness.play, "mimic", name)
        await harness.finished.wait()
    rounds = {each.name: each.rounds for each in harness.result.players}
    assert rounds == dict.fromkeys(["Ann", "Bob"][:min_players], 5)


class UnconstructiblePlayer(blackjack.Player):
    def __init__(self):
        raise KeyError(self.rules.decks)


@pytest.mark.parametrize(
    "player, problem",
    [
        ("missing.csv", "missing.csv"),
        ("banker", "is not a built-in strategy"),
        (bac.Player, "does not play blackjack"),
        (UnconstructiblePlayer, "the player crashed.*KeyError: 1"),
        (lambda: None, "must be a Player"),
        (Bot("missing-program"), "cannot find a program"),
        (Bot("false"), "the bot exited with status 1"),
    ],
)
async def test_player_that_cannot_be_created_takes_no_seat(player, problem):
    async with open_server(min_players=2, seats=1) as harness:
        await harness.connect("Ann")
        with pytest.raises((InputError, RunError), match=problem):
            await harness.play(player)
        assert len(harness.server.lobby.tables) == 1 and not harness.server.has_started


async def test_preview_has_the_public_terms_and_takes_no_seat(autojump_clock):
    async with open_server(cards="T 9 7 T") as harness:
        client = await harness.connect(preview=True)
        assert await client.receive() is None and not harness.server.lobby.members
        terms = (await harness.connect()).welcome["terms"]
    assert client.welcome == {"type": "Preview", "terms": terms}
    assert not (terms["seed"] or terms.get("cards"))


async def test_connections_before_the_start_queue_no_messages(autojump_clock):
    async with open_server(min_players=3, bankroll=700) as harness:
        observer, dropped = await harness.connect("A"), await harness.connect("B")
        await dropped.stream.aclose()
        for _ in range(20):
            await trio.sleep(0.1)
            await (await harness.connect("Quitter")).send("Quit")
        await trio.sleep(1)
        assert '"Join"' not in Path("trace").read_text()
        for name in "CD":
            await harness.connect(name)
        await observer.expect("BetRequest")
        events = [
            each["line"]["message"] for each in observer.received if "line" in each
        ]
        names = [each["name"] for each in events if each["type"] == "Join"]
        assert names == ["A", "B", *["Quitter"] * 20, "C", "D"]
        reconnected = await harness.connect("B", token=dropped.welcome["token"])
        assert (await reconnected.expect("BetRequest"))["funds"] == 700


async def test_bets_are_requested_at_once_and_a_timeout_stands(autojump_clock):
    async with open_server(min_players=2, cards="T 9 7 T 9 T") as harness:
        first, second = await harness.connect("A"), await harness.connect("B")
        requests = [await each.expect("BetRequest") for each in (first, second)]
        await second.send("Bet", number=requests[0]["number"], amount=900)
        assert "is closed" in (await second.expect("Refused"))["reason"]
        await second.send("Bet", number=requests[1]["number"], amount=200)
        await first.send("Bet", number=requests[0]["number"], amount=100)
        turn = await first.expect("Turn")
        await second.send(
            "Decision", number=(await second.expect("Turn"))["number"], move="stand"
        )
        await first.send("Decision", number=turn["number"], move="hit")
        assert (await first.expect("Refused"))["times"] == 0
        standings = await harness.stop()
    assert [(s.net_cents, s.timeouts) for s in map(standings.get, "AB")] == [
        (100, 1),
        (200, 0),
    ]


async def test_client_reconnects_to_its_seat_and_its_open_question(autojump_clock):
    class DroppingPlayer(blackjack.Player):
        async def decide(self, turn):
            await harness.last_stream.aclose()
            return "stand"

    async with open_server(hands=10) as harness:
        standing = (await harness.play(DroppingPlayer)).standing
    assert (standing.rounds, standing.timeouts) == (10, 0)
    assert Path("trace").read_text().count('"disconnected"') > 5


async def test_silent_client_is_dealt_out_until_it_resumes(autojump_clock):
    async with open_server(hands=50, min_players=2) as harness:
        silent = await harness.connect("Silent")
        start_time = trio.current_time()
        assert (await harness.play()).standing.rounds == 50
        assert trio.current_time() - start_time < 2.1
    async with open_server(overwrite=True) as harness:
        silent = await harness.connect("Silent")
        await trio.sleep(60)
        assert harness.server.lobby.members["silent"].timeout_count == 2
        await silent.send("Resume")
        for _ in range(3):
            assert await silent.expect("BetRequest")


async def test_client_that_never_reads_is_disconnected(autojump_clock, monkeypatch):
    monkeypatch.setattr(lobby, "MAX_UNSENT_BYTES", 20_000)
    async with open_server(hands=100, min_players=2) as harness:
        await harness.connect("Deaf", trio.testing.lockstep_stream_pair)
        assert (await harness.play()).standing.rounds == 100
        assert harness.server.lobby.members["deaf"].disconnect_time < 10


@pytest.mark.parametrize(
    "fields, reason",
    [
        ({"code": "wrong"}, "access code is wrong"),
        ({"code": "wrong", "preview": True}, "access code is wrong"),
        ({"code": "é"}, "access code is wrong"),
        ({"token": "guess"}, "token is wrong"),
        ({"version": 2}, "version 1"),
        ({"name": "\x1b[2J"}, "printable"),
        ({"name": "\u202eAnn"}, "printable"),
        ({"name": "x" * 41}, "1 to 40"),
        ({"name": 5}, "not a valid message"),
        ({"name": "x" * 5000}, "at most 4,096 bytes"),
        ({}, "every seat is taken"),
    ],
)
async def test_handshake_is_rejected(autojump_clock, fields, reason):
    async with open_server(seats=1, tables=1, min_players=1) as harness:
        seated = await harness.connect()
        client = await harness.connect(**fields)
        assert reason in client.welcome["reason"] and await client.receive() is None
        assert await seated.expect("BetRequest")
        for secret in seated.welcome["token"], harness.server.lobby.code:
            await trio.sleep(1)
            assert secret not in Path("trace").read_text()


async def test_idle_and_flooding_connections_are_closed(autojump_clock):
    async with open_server() as harness:
        idle = RawClient(await harness.open_stream())
        assert "no Handshake" in (await idle.receive())["reason"]
        flooding = await harness.connect()
        for _ in range(lobby.MAX_EXTRA_LINES + 1):
            await flooding.send("Resume")
        assert "too many" in (await flooding.expect("Rejected"))["reason"]


async def test_idle_connections_do_not_prevent_a_reconnection(autojump_clock):
    async with open_server() as harness:
        token = (await harness.connect()).welcome["token"]
        oldest = RawClient(await harness.open_stream())
        await trio.sleep(0.1)
        for _ in range(lobby.MAX_PENDING_HANDSHAKES - 1):
            await harness.open_stream()
        await trio.sleep(0.1)
        assert (await harness.connect(token=token)).welcome["type"] == "Welcome"
        with trio.fail_after(1):
            assert "no Handshake" in (await oldest.receive())["reason"]


async def test_seat_that_was_given_up_goes_to_a_new_bankroll(autojump_clock):
    async with open_server(seats=1, tables=1, cards="T T 6 T", bankroll=500) as harness:
        first = await harness.connect("A")
        request = await first.expect("BetRequest")
        await first.send("Bet", number=request["number"], amount=500)
        await first.expect("Turn")
        await first.send("Quit")
        await trio.sleep(1)
        second = await harness.connect("B")
        assert (await second.expect("BetRequest"))["funds"] == 500
        assert (await harness.stop())["A"].net_cents == -500


async def test_free_seats_are_assigned_during_a_round(autojump_clock):
    async with open_server(seats=3, tables=1, turn_timeout=60) as harness:
        for client in [await harness.connect(name) for name in "ABC"][1:]:
            await client.send("Quit")
        await trio.sleep(1)
        for name, seat in ("D", 2), ("E", 3):
            assert (await harness.connect(name)).welcome.get("seat") == seat
            await trio.sleep(1)


@pytest.mark.parametrize("delay, reply", [(5, "Welcome"), (31, "Rejected")])
async def test_last_table_waits_for_a_reconnection(autojump_clock, delay, reply):
    async with open_server(seats=1, hands=3) as harness:
        dropped = await harness.connect("A")
        await dropped.stream.aclose()
        assert (await harness.play()).standing.rounds == 3
        await trio.sleep(delay)
        client = await harness.connect("A", token=dropped.welcome["token"])
        assert client.welcome["type"] == reply


async def test_leaders_include_the_last_round(autojump_clock):
    async with open_server(hands=20) as harness:
        await (await harness.connect("Quitter")).send("Quit")
        result = await harness.play()
    assert result.standing.rounds == 20 and result.standing in result.leaders


async def test_resumed_client_is_told_to_reset_its_count(autojump_clock):
    async with open_server() as harness:
        silent = await harness.connect("Silent")
        await trio.sleep(5)
        await silent.expect("BetRequest"), await silent.expect("BetRequest")
        await silent.send("Resume")
        silent.received.clear()
        await silent.expect("BetRequest")
        assert {"type": "Reshuffled", "mid_round": False} in silent.received


async def test_table_that_cannot_open_does_not_stop_the_others(autojump_clock):
    class SingleTablePlayer(blackjack.Player):
        def __init__(self):
            assert self.shoe == 1

        async def decide(self, turn):
            return "stand"

    with pytest.raises(RunError, match="player1 crashed"):
        options = {"seats": 2, "house_players": [SingleTablePlayer]}
        async with open_server(**options) as harness:
            seated = await harness.connect("A")
            assert (await harness.connect("B")).welcome["type"] == "Rejected"
            await seated.answer(await seated.expect("BetRequest"))
            await seated.expect("Settled")
    assert seated.received[-1]["type"] == "Settled"


async def test_house_bot_has_the_turn_timeout():
    command = shlex.join([sys.executable, "-c", "import sys; sys.stdin.read()"])
    options = {"house_players": [Bot(command, 3600)], "turn_timeout": 0.5, "hands": 3}
    with trio.fail_after(30):
        async with open_server(**options) as harness:
            assert (await harness.play()).standing.rounds == 3
    assert "gave no answer in 0.5 s" in Path("trace").read_text()


async def test_server_fails_if_its_first_table_cannot_open(autojump_clock):
    with pytest.raises(RunError, match="ZeroDivisionError"):
        async with open_server(house_players=[lambda: 1 / 0]) as harness:
            await harness.connect()
            await trio.sleep(1)
            pytest.fail("the server is still running")


async def test_server_listens_on_loopback_with_a_long_seed(autojump_clock):
    seeds = []
    for _ in range(4):
        async with open_server(seed=None, overwrite=True) as harness:
            assert harness.server.invitation.host == "127.0.0.1"
        seeds.append(harness.result.seed)
    assert max(seeds) > 2**45


@pytest.mark.parametrize(
    "options, parameter",
    [
        ({"seats": 8}, "seats"),
        ({"seats": 2, "house_players": ["basic"] * 2}, "seat"),
        ({"seats": 2, "tables": 2, "min_players": 5}, "min_players"),
        ({"turn_timeout": float("nan")}, "turn_timeout"),
        ({"min_bet": 500, "max_bet": 100}, "max_bet"),
        ({"host": ""}, "host"),
    ],
)
async def test_invalid_argument_is_refused(options, parameter):
    with pytest.raises(InputError) as error:
        await serve_async(CASINO, port=0, on_start=pytest.fail, **options)
    assert error.value.parameter == parameter


@pytest.mark.parametrize(
    "corrupt, problem",
    [
        (lambda line: b"HTTP/1.1 400\n", "invalid message"),
        (lambda line: line.replace(b'"seat":1', b'"seat":9'), "invalid message"),
        (lambda line: line.replace(b'"Ann"', b'"\\u001b[2J"'), "invalid message"),
        (lambda line: line + b"x" * 300_000, "too long"),
        (lambda line: line + b'{"address":"","message":{"type":"Dealt"}}\n', "invalid"),
        (lambda line: line.replace(b"blackjack", b"unknown", 1), "not installed"),
    ],
)
async def test_client_distrusts_the_server(autojump_clock, corrupt, problem):
    async with open_server() as harness:
        welcome = (await harness.connect()).welcome
    preview_line, welcome_line = (
        json.dumps({"address": "", "message": each}, separators=",:").encode() + b"\n"
        for each in (welcome | {"type": "Preview"}, welcome)
    )
    responses = [preview_line, corrupt(welcome_line)]

    async def open_stream():
        stream, server_stream = trio.testing.memory_stream_pair()
        await server_stream.send_all(responses.pop(0))
        return stream

    with pytest.raises((ProtocolError, RunError), match=problem):
        await Client(Invitation("127.0.0.1", 1, "code"), "Ann", open_stream).play(None)


@pytest.mark.parametrize(
    "text", ["upcard://[::1]:2121/abc", "upcard://pc.lan:1/abc/def"]
)
def test_invitation_is_formatted_as_it_is_parsed(text):
    assert str(Invitation.parse(f" {text}/ ")) == text


async def test_player_that_was_dealt_out_while_busy_resumes(autojump_clock):
    class BusyPlayer(blackjack.GAME.default_player):
        is_busy = True

        async def on_settled(self, result):
            await trio.sleep(10 * self.is_busy)
            self.is_busy = False

    async with open_server(hands=5) as harness:
        with trio.fail_after(60):
            standing = (await harness.play(BusyPlayer)).standing
    assert (standing.rounds, standing.timeouts) == (5, 2)


async def test_client_of_a_hung_player_returns_when_the_game_ends(autojump_clock):
    class HungPlayer(blackjack.Player):
        async def decide(self, turn):
            await trio.sleep_forever()

    async with open_server(hands=1, cards="T 9 7 T") as harness:
        with trio.fail_after(60):
            assert (await harness.play(HungPlayer)).standing.timeouts == 1
