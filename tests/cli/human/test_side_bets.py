"""Side bets in people's games, and in the logs and traces of every command."""
import csv
import json
import signal
from pathlib import Path

import pytest

from upcard.actors import blackjack
from upcard.actors.play import play
from upcard.protocol.cards import parse_cards
from upcard.protocol.errors import InputError
from upcard.protocol.terms import Terms

#: A perfect pair of tens and a flush, against a dealer's 17.
WINNING_CARDS = "TS 7S TS TD"
#: No pair and no flush: 19 against 20.
LOSING_CARDS = "TS KH 9D QC"
OFFERS = "--side-bet 21+3 --side-bet perfect-pairs=2"
BLACKJACK = f"play blackjack {OFFERS} --cards '{WINNING_CARDS} {LOSING_CARDS}'"
#: Banker wins with a three-card 7 against 6.
DRAGON_CARDS = "KS 2H 6D 2C 3S"


def read_columns(path, *names):
    rows = csv.DictReader(Path(path).read_text().splitlines())
    return [tuple(row[name] for name in names) for row in rows]


def list_placed_names(path):
    lines = map(json.loads, Path(path).read_text().splitlines())
    messages = [line.get("message", {}) for line in lines]
    return [each["side_bets"] for each in messages if each.get("type") == "Bet"]


def test_enter_repeats_the_choice_and_every_total_includes_it(upcard):
    line = f"{BLACKJACK} --decks 6 --log log.csv --trace t"
    result = upcard(line, "all", "s", "", "s", "q")
    assert "Side bet perfect-pairs: perfect, +$50." in result.out
    assert "You win $56.00 in total. Bankroll: $156.00" in result.out
    assert "You lose $4.00 in total. Bankroll: $152.00" in result.out
    assert "Side bet 21+3: 2 bets, 1 won, +$4.00." in result.out
    assert "You leave with $152.00" in result.out
    assert read_columns("log.csv", "money", "won", "21+3_category", "21+3_won") == [
        ("156.00", "56.00", "flush", "5.00"),
        ("152.00", "-4.00", "loss", "-1.00"),
    ]
    assert "for a net of $0.00 on the main bets" in upcard("trace check t").out
    transcript = upcard("trace show t").out
    assert "offers 21+3 $1.00, perfect-pairs $2.00" in transcript
    assert "$1.00 with 21+3, perfect-pairs" in transcript
    assert "(21+3 flush +$5.00, perfect-pairs perfect +$50.00)" in transcript


@pytest.mark.parametrize(
    "text, expected",
    [
        ("", []),
        ("n", []),
        ("2", ["perfect-pairs"]),
        ("21+3", ["21+3"]),
        ("21", ["21+3", "perfect-pairs"]),
        ("Perfect-Pairs, 1 1", ["21+3", "perfect-pairs"]),
    ],
)
def test_a_bet_names_its_side_bets(upcard, text, expected):
    result = upcard(f"{BLACKJACK} --decks 6 --hands 1 --trace t", "3", "?", text, "s")
    assert "'3' is not on offer; type 1, 2, all or none" in result.out
    assert "2 perfect-pairs: perfect 25:1" in result.out
    assert list_placed_names("t") == [expected]


def test_side_bets_are_limited_to_the_funds(upcard):
    line = f"play blackjack {OFFERS} --cards '{LOSING_CARDS}' --bankroll 3 --hands 2"
    result = upcard(f"{line} --trace t", "all", "1", "s", "", "q")
    assert "the bets come to $4.00, more than you have" in result.out
    assert "Bankroll: $1.00" in result.out and "Enter deals again" in result.out
    assert list_placed_names("t") == [["21+3"], []]


def test_a_counted_side_bet_is_offered_from_its_trigger(upcard):
    tags = "".join(f"{rank} = {int(rank == 'T')}\n" for rank in "A23456789T")
    Path("bet.toml").write_text(f'bet = "21+3"\ntrigger = 1\n[tags]\n{tags}')
    line = f"play blackjack --side-bet bet.toml --cards '{LOSING_CARDS}' --hands 2"
    result = upcard(f"{line} --trace t", "s", "1", "s")
    assert result.out.count("Side bets [1] 21+3") == 1, result.err
    assert list_placed_names("t") == [[], ["21+3"]]


def test_a_side_bet_reaches_the_target(upcard):
    result = upcard(f"{BLACKJACK} --decks 6 --stop-at 150", "2", "s")
    assert "Game over: you have reached $150.00." in result.out


def test_a_resumed_trace_equals_an_uninterrupted_game(upcard):
    line = f"{BLACKJACK} --decks 6 --seed 1 --hands 2"
    whole = upcard(f"{line} --log whole.csv", "2", "s", "", "s")
    upcard(f"{line} --log parts.csv --trace t", "2", "s", "q")
    refused = upcard("play blackjack --resume t --side-bet buster")
    assert "--side-bet" in refused.err and "records it" in refused.err
    resumed = upcard("play blackjack --resume t --log parts.csv", "", "s")
    assert resumed.out.split("Game over")[1] == whole.out.split("Game over")[1]
    assert Path("parts.csv").read_text() == Path("whole.csv").read_text()
    assert upcard("trace check t").status == 0


def test_a_resumed_log_keeps_its_side_bet_totals(upcard):
    line = f"{BLACKJACK} --decks 6"
    upcard(f"{line} --log log.csv", "1", "s", "q")
    refused = upcard(f"{line} --side-bet buster --resume log.csv", "q")
    assert refused.status and "no columns for the side bet buster" in refused.err
    result = upcard(f"{line} --resume log.csv", "1", "s", "q")
    assert "Side bet 21+3: 2 bets, 2 won, +$10.00." in result.out
    columns = read_columns("log.csv", "money", "perfect-pairs_bet")
    assert columns == [("106.00", ""), ("112.00", "")]


def test_a_simulation_logs_its_side_bets(upcard):
    line = f"simulate blackjack {OFFERS} --decks 6 --cards '{WINNING_CARDS}' --hands 1"
    assert upcard(f"{line} --log log.csv --trace t").status == 0
    columns = read_columns("log.csv", "money", "bet", "perfect-pairs_won")
    assert columns == [("56.00", "1.00", "50.00")]
    assert upcard("trace check t").status == 0


def test_the_play_function_takes_side_bets():
    cards = parse_cards(WINNING_CARDS)
    terms = Terms(blackjack.rules(decks=6), 1, cards=cards, bankroll=10_000, rounds=1)
    assert play(terms, "basic", side_bets=["21+3=2"]).money == 11_100
    with pytest.raises(InputError, match="not a side bet of blackjack"):
        play(terms, "basic", side_bets=["dragon-7"])


@pytest.mark.parametrize(
    "rules, cards, text, won",
    [
        ("ez", DRAGON_CARDS, "three-card 7: its bets push. You keep your", "0.00"),
        ("ez", "KS KH 6D 7C", "Banker wins. You win $10.00.", "10.00"),
        ("super-6", "KS KH 5D 6C KD", "a 6, which pays 1:2. You win $5.00.", "5.00"),
    ],
)
def test_banker_exceptions_are_explained(upcard, rules, cards, text, won):
    line = f"play bac --name Ann --rules {rules} --cards '{cards}' --log log.csv"
    assert text in upcard(line, "b 10", "q").out
    assert read_columns("log.csv", "winner", "won") == [("banker", won)]


def test_the_full_screen_shows_offers_and_results(open_terminal):
    cards = WINNING_CARDS.replace(" ", ",")
    terminal = open_terminal(f"play blackjack {OFFERS} --decks 6 --cards {cards}")
    text = terminal.wait_for_text("Side bets (1, 2): [none]")
    assert "[1] 21+3 $1  [2] perfect-pairs $2" in text
    terminal.send_keys("2\r")
    terminal.wait_for_text("perfect-pairs $2: placed"), terminal.send_keys("s")
    text = terminal.wait_for_text("Side bets (1, 2): [2]")
    assert "perfect-pairs $2: perfect, +$50" in text and "$151.00" in text


def test_win_that_pays_for_lost_side_bet_is_not_a_push(upcard):
    line = "play baccarat --name A --side-bet dragon-7 --cards 9,2,K,3"
    assert "0 won, 0 lost, 1 even." in upcard(line, "p 1", "1").out


def test_a_shared_table_pays_logs_and_ranks_side_bets(upcard, start, open_terminal):
    options = f"--rules ez --side-bet dragon-7 --cards {DRAGON_CARDS.replace(' ', ',')}"
    server = start(
        f"serve bac {options} --port 0 --min-players 2 --json --log log.csv --trace t"
    )
    invitation = server.stderr.readline().split()[-1]
    ann = open_terminal(f"join {invitation} --name Ann")
    ann.wait_for_text("Waiting for more players")
    bob = open_terminal(f"join {invitation} --name Bob --plain")
    ann.wait_for_text("Which hand"), ann.send_keys("b10\r")
    ann.wait_for_text("Side bets (1)"), ann.send_keys("1\r")
    bob.wait_for_text("Bet on"), bob.send_keys("p 5\r")
    bob.wait_for_text("Side bets [1] dragon-7"), bob.send_keys("\r")
    bob.wait_for_text("$10 on Banker: push; dragon-7: win, +$40")
    assert "$1,040.00" in ann.wait_for_text("dragon-7 $1: win, +$40")
    server.send_signal(signal.SIGINT)
    players = json.loads(server.communicate()[0])["players"]
    assert [each["net_cents"] for each in players] == [4000, -500]
    assert read_columns("log.csv", "name", "money", "dragon-7_won") == [
        ("Ann", "1040.00", "40.00"),
        ("Bob", "995.00", ""),
    ]
    assert upcard("trace check t").status == 0
