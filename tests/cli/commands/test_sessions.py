import base64
import re

import pytest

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
        ("sessions blackjack --sessions 0", "--sessions"),
    ],
)
def test_sessions_rejects_contradictory_options(upcard, command, message):
    assert message in upcard(command).err
