"""A result never rests on a rule that the user would not have guessed."""
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import simulate
from upcard.actors.game.registry import get_game

TABLE_FLAGS = (
    "--decks 6 --soft-17 hit --double any --split-hands 4 --double-after-split "
    "--resplit-aces --surrender late"
)
COUNTER = "blackjack --rules casino --count hi-lo --indices none"


@pytest.mark.parametrize(
    "command",
    [
        f"solve blackjack {TABLE_FLAGS}",
        "simulate blackjack --insurance",
        "sessions blackjack --double 10-11",
        "replay blackjack --seed 1 --shoe 1 --split-hands 2",
        "indices blackjack --surrender late --hole-card peek --natural-beats-21",
        "ramp blackjack --bankroll 1000 --double any --penetration 75%",
        "play blackjack --double any",
        "check blackjack --dealer dealer.py:Dealer --double any",
        "compare blackjack --vary surrender=none,late",
    ],
)
def test_casino_flags_without_preset_are_refused(upcard, command):
    result = upcard(command)
    assert (result.status, result.out) == (2, "")
    assert "--rules casino" in result.err and "--rules classroom" in result.err
    for flag in ("--hole-card", "--natural-beats-21", "--penetration"):
        assert (flag in result.err) == (flag not in command)


@pytest.mark.parametrize(
    "options",
    [
        "--rules '6D H17 DAS RSA LS 4.5/6'",
        f"{TABLE_FLAGS} --hole-card peek --natural-beats-21 --penetration 4.5/6",
        f"{TABLE_FLAGS} --rules t.toml --reshuffle-below 79",
    ],
)
def test_solve_accepts_fully_stated_table(upcard, write, options):
    write("t.toml", 'hole-card = "peek"\nnatural-beats-21 = true')
    mean = upcard(f"solve blackjack {options} --json").json["mean"]
    assert mean == pytest.approx(-0.00460, abs=5e-6)


def test_result_states_rules_that_notation_leaves_unsaid(upcard):
    out = upcard("simulate blackjack --rules 6D,H17 --strategy mimic --hands 10").out
    assert "reshuffled below 79 cards" in out
    assert "(H17 DA2 DAS SP4 NRSA NHSA NS PEEK 3:2)" in out


def test_baccarat_defaults_to_punto_banco(upcard, write):
    mean = upcard("solve baccarat --json").json["mean"]["banker"]
    assert mean == pytest.approx(-0.010579, abs=1e-6)
    write("t.toml", "decks = 6")
    for options, expected in [
        ("baccarat --rules t.toml", "punto-banco bac, 6 decks"),
        ("baccarat --rules classroom", "classroom bac, 1 deck"),
        ("bac", "classroom bac, 1 deck"),
    ]:
        assert expected in upcard(f"simulate {options} --hands 10").out
    assert "punto-banco bac" in upcard("sessions baccarat --sessions 2 --hands 2").out
    assert "punto-banco bac" in upcard("play baccarat --name Ann", "q").out
    assert "default preset is punto-banco" in upcard("rules baccarat").out


def test_baccarat_defaults_to_punto_banco_in_python():
    assert get_game("baccarat").rules(decks=6) == bac.rules("punto-banco", decks=6)
    assert get_game("bac").rules() == bac.rules("classroom")


@pytest.mark.parametrize(
    "command",
    [
        f"simulate {COUNTER} --seats 4",
        f"simulate {COUNTER} --seats 4 --dealer upcard.actors.blackjack:Dealer",
        f"sessions {COUNTER} --seats 4",
        f"replay {COUNTER} --seats 4 --seed 1 --shoe 1",
        f"ramp {COUNTER} --seats 4 --bankroll 1000",
        f"compare {COUNTER} --vary seats=1,4",
    ],
)
def test_counter_with_seats_is_refused(upcard, command):
    result = upcard(command)
    assert (result.status, result.out) == (2, "")
    assert "--spots" in result.err and "--other-players" in result.err


def test_counter_plays_its_spots_as_one_round():
    rules = blackjack.rules("casino")
    counter = blackjack.strategy(rules, count="hi-lo", indices="none", spots=2)
    result = simulate(rules, counter, hands=1, cards="T T T T T 9")  # 20 twice v 19
    assert (result.hands, result.net_cents) == (1, 200)


def test_solve_reads_hand_without_separators(upcard):
    result = upcard("solve blackjack --hand A7 --upcard 9")
    assert result.out.startswith("With soft 18 against 9, hit.")
