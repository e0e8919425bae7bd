"""`upcard serve` and `upcard join` as real processes, over the loopback address."""
import json
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from child_processes import wait_until

from upcard.actors.records.tools import check_trace

EXAMPLES = Path(__file__).parents[3] / "docs/examples"


def start_server(start, options):
    server = start(f"serve {options} --port 0 --json --trace trace")
    return server, server.stderr.readline().split()[-1]


def count_in_trace(text):
    return Path("trace").read_text().count(text)


def read_players(server, expected_status):
    output, errors = server.communicate()
    assert (server.returncode, errors) == (expected_status, "")
    players = {each["name"]: each for each in json.loads(output)["players"]}
    audit = check_trace("trace")
    assert audit.ok, audit.problem
    assert audit.hands == sum(each["rounds"] for each in players.values())
    assert audit.net_cents == sum(each["net_cents"] for each in players.values())
    return players


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
@pytest.mark.parametrize(
    "game, strategy", [("blackjack", "mimic"), ("baccarat", "tie")]
)
def test_tournament_of_a_strategy_a_bot_and_a_node_client(start, game, strategy):
    options = f"{game} --min-players 3 --hands 60 --seats 3 --seat {strategy}"
    server, invitation = start_server(start, options)
    shutil.copy(EXAMPLES / "bot.js", "bot")
    Path("bot").write_text("#!/usr/bin/env node\n" + Path("bot").read_text())
    Path("bot").chmod(0o755)
    clients = [
        start(f"join {invitation} --json --name Strategy --strategy {strategy}"),
        start(f"join {invitation} --json --name Bot --bot ./bot"),
    ]
    node = subprocess.check_output(["node", EXAMPLES / "client.js", invitation, "Node"])
    standings = [json.loads(each.communicate()[0])["standing"] for each in clients]
    players = read_players(server, 0)
    assert len(players) == 5 and {each["rounds"] for each in players.values()} == {60}
    for standing in [*standings, json.loads(node)]:
        assert players[standing["name"]] == standing


def test_killed_and_stopped_clients_stop_no_one(start):
    options = (
        "blackjack --rules casino --min-players 3 --turn-timeout 0.5 --bankroll 9000"
    )
    server, invitation = start_server(start, options)
    killed, stopped, survivor = (
        start(f"join {invitation} --strategy basic --json --name {name}")
        for name in ("Killed", "Stopped", "Survivor")
    )
    wait_until(lambda: Path("trace").exists() and count_in_trace('"OpenRound"') > 5)
    killed.kill(), stopped.suspend()
    wait_until(lambda: count_in_trace('"Depart"') >= 2)
    round_count = count_in_trace('"OpenRound"')
    wait_until(lambda: count_in_trace('"OpenRound"') > round_count + 20)
    server.send_signal(signal.SIGINT)
    players = read_players(server, 130)
    assert players["Stopped"]["timeouts"] >= 2
    assert players["Survivor"]["rounds"] > players["Killed"]["rounds"] + 19
    assert json.loads(survivor.communicate()[0])["standing"] == players["Survivor"]


def test_client_reports_a_wrong_code_a_crash_and_a_missing_server(start, upcard, write):
    server, invitation = start_server(start, "bac")
    result = upcard(f"join {invitation}0 --strategy tie")
    assert result.status == 1 and "the access code is wrong" in result.err
    write("mine.py", "from upcard.actors.bac import Player\nclass P(Player): pass")
    result = upcard(f"join {invitation} --player mine:P --name Ann")
    assert result.status == 1 and "must implement choose" in result.err
    port = invitation.split(":")[2].split("/")[0]
    assert "--port: cannot listen" in upcard(f"serve bac --port {port}").err
    server.terminate()
    assert read_players(server, 130) == {}  # Ann never answered
    assert "no Upcard server" in upcard(f"join {invitation} --strategy tie").err
    assert upcard("join example --strategy tie").status == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it needs prlimit")
def test_server_without_file_descriptors_warns_once_and_recovers(start, upcard):
    server, invitation = start_server(start, "bac --hands 3")
    server.rlimit(psutil.RLIMIT_NOFILE, (40, 40))
    address = "127.0.0.1", int(invitation.split(":")[2].split("/")[0])
    with ExitStack() as stack:
        for _ in range(50):
            stack.enter_context(socket.create_connection(address))
        assert "out of file descriptors" in server.stderr.readline()
        time.sleep(0.3)  # the server retries every 0.1 s
    assert upcard(f"join {invitation} --strategy tie --name Ann").status == 0
    assert read_players(server, 0)["Ann"]["rounds"] == 3
