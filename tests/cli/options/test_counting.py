import json
from pathlib import Path

import pytest

from upcard.actors.records.tools import check_trace
from upcard.actors.strategy.counting.count_file import load_counting_system

SIMULATE = "simulate blackjack --rules casino --engine actors --seed 1"
HI_LO = "--count hi-lo --indices none"
KO_TAGS = "[tags]\nA = -1\n10 = -1\n8 = 0\n9 = 0\n" + "".join(
    f"{pips} = 1\n" for pips in range(2, 8)
)


def record_rounds(upcard, options, hands=400):
    """Return the result, and the audited trace's lines by shoe and round."""
    result = upcard(f"{SIMULATE} --hands {hands} {options} --trace t.jsonl --json").json
    assert check_trace("t.jsonl").problem is None
    rounds = {}
    for line in map(json.loads, Path("t.jsonl").read_text().splitlines()[1:-1]):
        rounds.setdefault((line["shoe"], line["round"]), []).append(line)
    return result, rounds


def list_messages(lines, message_type):
    return [
        line["message"] for line in lines if line["message"]["type"] == message_type
    ]


def list_counter_bets(rounds):
    """Return the shoe and the message for each bet that has a count."""
    return [
        (shoe, bet)
        for (shoe, _), lines in rounds.items()
        for bet in list_messages(lines, "Bet")
        if "true_count" in bet
    ]


def test_wong_in_watches_until_count_is_reached_then_stays(upcard):
    _, rounds = record_rounds(upcard, f"{HI_LO} --wong-in 1")
    entered_shoes, cases = set(), set()
    for shoe, bet in list_counter_bets(rounds):
        if bet["true_count"] >= 1:
            entered_shoes.add(shoe)
        assert bet["amount"] == (100 if shoe in entered_shoes else 0)
        cases.add((bet["true_count"] >= 1, bet["amount"]))
    assert cases == {(False, 0), (True, 100), (False, 100)}


def test_wong_out_leaves_shoe_before_betting_at_count(upcard):
    _, rounds = record_rounds(upcard, f"{HI_LO} --wong-out=-2")
    assert min(bet["true_count"] for _, bet in list_counter_bets(rounds)) == -1
    exits = [key for key, lines in rounds.items() if list_messages(lines, "Leave")]
    assert exits and not any((shoe, number + 1) in rounds for shoe, number in exits)


def test_other_players_money_is_in_no_figure(upcard):
    # Seat 1 loses with 17, and the counter wins with 20, against 19.
    options = f"{HI_LO} --other-players 1 --cards 'T T T 7 T 9'"
    result, _ = record_rounds(upcard, options, hands=1)
    assert [result[key] for key in ("hands", "wagered_cents", "net_cents")] == [
        1,
        100,
        100,
    ]


def test_counter_counts_other_players_cards(upcard):
    # Both seats stand on 13 against a 6, and the dealer draws to 17: six low cards.
    options = "--count ko --indices none --other-players 1 --cards '7 8 6 6 5 6 5'"
    _, rounds = record_rounds(upcard, options, hands=2)
    assert [bet["true_count"] for _, bet in list_counter_bets(rounds)] == [-20, -14]


def test_several_hands_are_one_round(upcard):
    options = f"{HI_LO} --ramp '0:2x$25' --cards 'T T T T T 9'"
    result, _ = record_rounds(upcard, options, hands=1)
    assert result["hands"] == 1
    assert result["wagered_cents"] == result["net_cents"] == 5000


def test_trace_with_every_option_passes_audit_and_states_method(upcard):
    result, rounds = record_rounds(
        upcard,
        "--count hi-opt-2 --indices none --side-count aces --true-count round "
        "--deck-estimate half --ramp 0:1,2:2x4 --wong-in 1 --wong-out=-3 "
        "--other-players 2",
    )
    assert {bet.get("hand_count", 1) for _, bet in list_counter_bets(rounds)} == {1, 2}
    assert "(true count round, half-deck estimate, ace side count)" in result["player"]
    header = Path("t.jsonl").read_text().splitlines()[0].replace(" ", "")
    assert '"true_count":"round","deck_estimate":"half","side_count":"aces"' in header


@pytest.mark.parametrize(
    "options, expected",
    [
        (
            "--ramp 0:2x3 --other-players 1 --cards 'T T T T 7 9 K 8'",
            "(hard 20): win +$6.00",
        ),
        ("--wong-in 5 --round 1", "#1 $0.00 at count +0"),
        ("--wong-out=-1 --cards 'T T T T'", "player1 → dealer   Leave"),
    ],
)
def test_replay_shows_counter(upcard, options, expected):
    result = upcard(
        f"replay blackjack --rules casino --seed 1 --shoe 1 {HI_LO} {options}"
    )
    assert expected in result.out, result.out


@pytest.mark.parametrize(
    "options, expected_flags",
    [
        *(
            (f"{flag}={value}", [flag, "--count"])
            for flag, value in {
                "--initial-count": 0,
                "--side-count": "aces",
                "--true-count": "floor",
                "--deck-estimate": "half",
                "--wong-in": 0,
                "--wong-out": -1,
                "--other-players": 0,
            }.items()
        ),
        ("--count ko --true-count floor", ["--true-count", "unbalanced --count"]),
        ("--count red-7 --deck-estimate half", ["--deck-estimate", "--count"]),
        ("--count zen --initial-count 0", ["--initial-count", "a balanced --count"]),
        ("--count ko --initial-count 27", ["--initial-count", "ends the shoe at 51"]),
        ("--count hi-lo --side-count aces", ["--side-count", "--count"]),
        ("--count zen --side-count tens", ["--side-count", "aces"]),
        ("--count zen --true-count ceil", ["--true-count", "truncate"]),
        ("--count zen --deck-estimate quarter", ["--deck-estimate", "half"]),
        (f"{HI_LO} --wong-in 1.5", ["--wong-in", "integer"]),
        (f"{HI_LO} --wong-in=-2 --wong-out=-2", ["--wong-in", "--wong-out"]),
        (f"{HI_LO} --wong-in 1 --penetration 0", ["--wong-in", "--penetration"]),
        ("--count ko --indices none --wong-out=-2", ["--wong-out", "-20"]),
        (f"{HI_LO} --other-players 7", ["--other-players", "0 to 6"]),
        (f"{HI_LO} --other-players 6 --ramp 0:2x1", ["--other-players", "7 seats"]),
        (f"{HI_LO} --ramp 0:2x1 --spots 2", ["--spots", "--ramp"]),
        (f"{HI_LO} --ramp 0:$5 --bet 10", ["--ramp", "--bet"]),
        ("--seat basic --wong-in 0", ["--seat", "--wong-in"]),
    ],
)
def test_invalid_combination_names_options(upcard, options, expected_flags):
    result = upcard(f"{SIMULATE} --hands 10 {options}")
    assert result.status == 2
    assert all(flag in result.err for flag in expected_flags), result.err


def test_unbalanced_file_states_its_default_initial_count(upcard, write):
    result = upcard(f"{SIMULATE} --hands 10 --count {write('typo.toml', KO_TAGS)}")
    assert "counting typo (unbalanced, starting at -24)" in " ".join(result.out.split())


@pytest.mark.parametrize(
    "line, expected_error",
    [
        ('true-count = "floor"', "true-count: cannot be used with an unbalanced"),
        ("initial-count = 1.5", "initial-count: must be an integer"),
        ("initial_count = 1", "did you mean initial-count?"),
    ],
)
def test_invalid_method_key_names_file_and_key(upcard, write, line, expected_error):
    write("mine.toml", f"{line}\n{KO_TAGS}")
    error = upcard(f"{SIMULATE} --count mine.toml").err
    assert "mine.toml" in error and expected_error in error


@pytest.mark.parametrize("text, expected", [("-1.5", -1.5), ('"+.5"', 0.5), ("2.0", 2)])
def test_count_file_accepts_half_point_tags(write, text, expected):
    path = write("mine.toml", KO_TAGS.replace("9 = 0", f"9 = {text}"))
    assert load_counting_system(path).tags[9] == expected


def test_option_cannot_contradict_method_of_file_indices(upcard, write):
    write("mine.toml", f"initial-count = -20\ninsurance = 3\n{KO_TAGS}")
    command = f"{SIMULATE} --hands 10 --count mine.toml --json --initial-count"
    error = upcard(f"{command} 0").err
    assert "--initial-count" in error and "assume -20; add --indices" in error
    assert "starting at 0" in upcard(f"{command} 0 --indices none").json["player"]
    assert "starting at -20" in upcard(f"{command}=-20").json["player"]


@pytest.mark.parametrize(
    "options, expected_method",
    [
        ("--count red-7 --initial-count 3", {"initial_count": 3}),
        (
            "--count halves --true-count truncate --deck-estimate full",
            {"true_count": "truncate", "deck_estimate": "full"},
        ),
    ],
)
def test_saved_count_file_plays_like_its_options(upcard, options, expected_method):
    analysis = upcard(f"indices blackjack {options} --indices 25 --save c.toml --json")
    assert analysis.json["method"] == expected_method
    assert load_counting_system("c.toml").get_method_options() == expected_method
    command = "simulate blackjack --engine actors --seed 1 --hands 2000 --json"
    built_in, saved = (
        upcard(f"{command} --ramp 0:1,2:2,6:5 {count}").json
        for count in (options, "--count c.toml")
    )
    for key in ("player", "net_cents", "wagered_cents", "outcomes"):
        assert saved[key] == built_in[key]


def test_play_shows_and_coaches_running_count_of_unbalanced_system(upcard, write):
    write("mine.toml", f'initial-count = 0\n{KO_TAGS}[double]\n"9 v 2" = 3\n')
    command = "play blackjack --rules casino --decks 1 --coach --bet 1"
    result = upcard(f"{command} --count mine.toml --cards '5 2 4 T 3 T'", "h", "q")
    assert "Running count +3\n" in result.out and "true count" not in result.out
    assert "better to double at a running count of +3" in result.out


def test_play_rejects_method_without_count(upcard):
    assert (
        "--true-count requires --count"
        in upcard("play blackjack --true-count round").err
    )
