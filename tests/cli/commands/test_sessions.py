import base64
import re
import shlex
import sys
from pathlib import Path

import pytest

EXAMPLES = (Path(__file__).parents[3] / "docs/examples").as_posix()
LEAVER_SOURCE = """
from upcard.actors.bac import Player
from upcard.protocol.messages import Leave

class Leaver(Player):
    def on_bet_request(self, request):
        self.send_answer(Leave(request.number))
"""
TRIP = "sessions blackjack --rules casino --count hi-lo --indices none --sessions 20"


@pytest.mark.parametrize(
    "options, expected_cents",
    [
        ("--ramp '0:$25,2:$100'", 2500),
        ("--ramp '0:$0,2:$200'", 20_000),
        ("--ramp '0:$25,2:$100' --bet 10", 1000),
        ("--ramp 0:1,2:4", 10_000),
    ],
)
def test_bet_defaults_to_smallest_step_of_dollar_ramp(upcard, options, expected_cents):
    assert upcard(f"{TRIP} {options} --json").json["bet_cents"] == expected_cents


def test_hours_set_round_limit(upcard):
    data = upcard(f"{TRIP} --hours 1.5 --hands-per-hour 60 --json").json
    assert (data["most_rounds"], data["stop_at_cents"]) == (90, None)


@pytest.mark.parametrize(
    "options, expected_cents",
    [
        ("--stop-at none", None),
        ("--stop-at None", None),
        ("--hours 1", None),
        ("--hours 1 --stop-at 1,500", 150_000),
    ],
)
def test_stop_at_sets_or_removes_target(upcard, options, expected_cents):
    data = upcard(f"sessions bac --sessions 5 {options} --json").json
    assert data["stop_at_cents"] == expected_cents


@pytest.mark.parametrize("game", ["blackjack", "bac"])
def test_player_class_has_same_result_in_worker_processes(upcard, game):
    player = f"{EXAMPLES}/labouchere.py:{game.title()}Labouchere"
    command = f"sessions {game} --player {player} --bet 10 --sessions 30 --seed 1"
    first, second = (upcard(f"{command} --workers {n} --json").json for n in (1, 2))
    assert first["final_cents"] == second["final_cents"]
    assert first["stakes"] is None and first["wagered_cents"] > 1000 * first["hands"]


@pytest.mark.parametrize("game", ["blackjack --strategy mimic", "bac"])
def test_flat_bot_matches_equivalent_strategy(upcard, game):
    bot = shlex.quote(shlex.join([sys.executable, f"{EXAMPLES}/bot.py"]))
    options = "--sessions 20 --bet 1 --hands 30 --seed 1 --json"
    data = upcard(f"sessions {game.split()[0]} --bot {bot} {options}").json
    assert (data["hands"], data["wagered_cents"]) == (600, 60_000)
    expected = upcard(f"sessions {game} {options}").json
    assert data["final_cents"]["mean"] == expected["final_cents"]["mean"]


def test_player_who_leaves_is_reported(upcard, tmp_path):
    (tmp_path / "leaver.py").write_text(LEAVER_SOURCE)
    report = tmp_path / "leaver.html"
    options = f"--player {tmp_path}/leaver.py:Leaver --sessions 40 --report {report}"
    output = upcard(f"sessions bac {options} --hours 1").out
    assert re.search(r"Left the table +40 +100.00%", output)
    assert "stakes" not in output and "Left the table" in report.read_text("utf-8")


def test_trip_without_target_is_reported_in_hours(upcard, tmp_path):
    report = tmp_path / "trip.html"
    output = upcard(f"{TRIP} --hours 2 --engine compiled --report {report}").out
    assert "ahead after 2 hours" in output and "Reached" not in output
    assert "(compiled engine)" in output
    encoded_plot = re.search(r'base64,([^"]+)', report.read_text("utf-8"))[1]
    assert b"Hours" in base64.b64decode(encoded_plot)


@pytest.mark.parametrize(
    "command, message",
    [
        (f"{TRIP} --hours 2 --hands 50", "--hours cannot be used with --hands"),
        (f"{TRIP} --stakes paroli", "--stakes: must be flat"),
        (f"{TRIP} --ramp '0:$25' --bet 50", "--ramp: has a step below --bet"),
        ("sessions blackjack --wong-in 1", "--wong-in requires --count"),
        ("sessions bac --bot bot --bet-on tie", "--bot cannot be used with --bet-on"),
        ("sessions bac --bot-timeout 1", "--bot-timeout requires --bot"),
        ("sessions bac --stop-at never", "--stop-at: 'never' is not an amount"),
        ("sessions blackjack --sessions 0", "--sessions"),
    ],
)
def test_sessions_rejects_contradictory_options(upcard, command, message):
    assert message in upcard(command).err
