import re
from pathlib import Path

import pytest

DRILL = "play blackjack --drill"


def test_drill_reports_decisions_and_no_winnings(upcard):
    line = f"{DRILL} --rules casino --hands 8 --seed 1"
    text, result = upcard(line, *"sn" * 8).out, upcard(f"{line} --json", *"sn" * 8)
    assert set(result.json) == {
        *"rules seed hands correct mistakes missed_cells assessments".split()
    }
    assert f"{result.json['correct']} of 8 decisions were correct" in text
    assert "Hand 8 of 8" in result.err
    assert not re.search(r"Bankroll|You (win|lose|leave)|return|\$", text)


def test_drill_shows_costs_and_offers_without_money(upcard):
    game = "play blackjack --rules casino --bet 10 --cards '9 A 9 7  9 5 9 T T'"
    upcard(f"{game} --trace t.jsonl", "y", "s", "", "s", "q")
    text = upcard(f"{DRILL} t.jsonl", "?", "s", "y", "q").out
    assert "better to split, by 19.39% of the bet on average." in text
    assert "Insurance? (y/n)" in text and "end the drill" in text
    assert "19.39%  9,9 against 5: split, not stand" in text and "$" not in text


def test_drill_says_that_trace_has_no_mistakes(upcard):
    upcard("play blackjack --cards T,6,T,T,5 --trace t.jsonl", "s", "q")
    assert "You made no mistakes" in upcard(f"{DRILL} t.jsonl", "q").out


@pytest.mark.parametrize(
    "options, input_lines, expected",
    [
        ("--cards 2,T,3,T", ["q"], "You made no mistakes"),
        ("--cards 2,T,3,T", [], "You made no mistakes"),
        ("--cards T,T,6,T --surrender early", ["q"], "You made no mistakes"),
        ("--cards 8,6,8,T,2,3", ["p", "q"], "You made no mistakes"),
        ("--cards 2,T,3,T", ["s", "q"], "starts with 1 mistake"),
    ],
)
def test_drill_omits_answers_forced_by_quitting(upcard, options, input_lines, expected):
    command = f"play blackjack --rules casino --bet 1 {options} --trace t.jsonl"
    result = upcard(command, *input_lines)
    assert result.status == 0 and "Time is up" not in result.out
    assert expected in upcard(f"{DRILL} t.jsonl", "q").out
    assert upcard("play blackjack --resume t.jsonl", "q").status == 0


def test_drill_starts_from_costliest_mistake_of_people_in_trace(upcard):
    # The first seat mimics the dealer, and so hits its 16 against a 5 or a 6.
    cards = "T 9 5 6 9 T 5 T  T T 6 6 3 T 5 2 5 T"
    game = "play blackjack --rules casino --bet 1 --seat mimic --seat human:Ann"
    upcard(f"{game} --cards '{cards}' --trace t.jsonl", "s", "", "h", "h", "s", "q")
    saved_bytes = Path("t.jsonl").read_bytes()
    result = upcard(f"{DRILL} t.jsonl --json", "s", "p", "s", "q")
    assert "starts with 3 mistakes" in result.err
    assert [each["cell"] for each in result.json["assessments"]] == [
        "hard 15 against 6",
        "9,9 against 5",
        "hard 13 against 6",
    ]
    assert result.json["correct"] == 3 and Path("t.jsonl").read_bytes() == saved_bytes


@pytest.mark.parametrize(
    "arguments, expected_error",
    [
        *(
            (f"--drill {option}", f"{option.split()[0]} cannot be used with --drill")
            for option in (
                "--bet 5",
                "--bankroll 50",
                "--min-bet 5",
                "--cards A",
                "--seats 2",
                "--seat human",
                "--other-players 1",
                "--side-bet buster",
                "--log log.csv",
                "--trace t.jsonl",
                "--resume t.jsonl",
                "--hide-count --count hi-lo",
                "--ramp 0:1 --count hi-lo",
            )
        ),
        ("--drill t.jsonl --decks 2", "--decks cannot be used with t.jsonl"),
        ("--drill missing.jsonl", "missing.jsonl"),
        ("--json", "--json requires --drill"),
        ("t.jsonl", "a trace goes with --drill or --resume"),
    ],
)
def test_option_without_meaning_is_rejected(upcard, arguments, expected_error):
    result = upcard(f"play blackjack {arguments}")
    assert (result.status, result.out) == (2, "") and expected_error in result.err


@pytest.mark.parametrize(
    "command", ["simulate blackjack --hands 5", "play bac --name A"]
)
def test_drill_rejects_trace_of_anything_else(upcard, command):
    upcard(f"{command} --trace t.jsonl", "p 1")
    assert "is not a trace of upcard play blackjack" in upcard(f"{DRILL} t.jsonl").err
