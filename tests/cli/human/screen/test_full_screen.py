"""The full-screen table, through a pseudo-terminal and a terminal emulator."""
import re
import signal
from pathlib import Path

import psutil
import pytest
from pseudo_terminal import ENTER_SCREEN

from upcard.protocol.side_bets import KINDS

PLAY_CASINO = "play blackjack --rules casino"


def test_blackjack_plays_split_and_double_with_single_keys(open_terminal):
    terminal = open_terminal(f"{PLAY_CASINO} --cards 8,7,8,T,3,9,T")
    terminal.wait_for_text("Your bet")
    terminal.send_keys("19\x7f0\rpd")
    text = terminal.wait_for_text("Hand 2 of 2")
    assert re.search(r"hard 20, doubled +▶ hard 18", text)
    terminal.send_keys("\x1b[Ds")  # the D of the left arrow is not a double
    assert "$130.00" in terminal.wait_for_text("You win $30.00")
    terminal.send_keys("q")
    assert terminal.wait_for_exit() == 0
    assert "You leave with $130.00" in terminal.assert_restored()


def test_message_panel_masks_hole_card_until_settlement(open_terminal):
    terminal = open_terminal("play blackjack --cards TS,9H,5D,KC,4S", size=(120, 40))
    terminal.wait_for_text("Your move")
    terminal.send_keys("mh")
    text = terminal.wait_for_text("hard 19?")
    assert re.search(r"Dealt +TS 9H 5D ░░", text) and re.search(r"Drawn +4S", text)
    assert "KC" not in terminal.output and "K♣" not in terminal.output
    terminal.send_keys("s" + "\x1b[A" * 50)
    terminal.wait_for_text("TS 9H 5D KC")


def test_seven_seats_with_four_hands_fit_minimum_size(open_terminal):
    # Each seat splits eights three times, and draws a ten to each. The dealer has 17.
    cards = "8," * 7 + "6," + "8," * 7 + "T," + "8,8,K,Q,J,T," * 7 + "A"
    seats = "--seat basic " * 6 + "--seat human --pace 0"
    terminal = open_terminal(f"{PLAY_CASINO} --decks 8 --bet 5 {seats} --cards {cards}")
    terminal.wait_for_text("Your move")
    terminal.send_keys("pppssss")
    text = terminal.wait_for_text("You win $20.00")
    assert text.count("18 win") == 28
    assert len(re.findall("8[♠♥♦♣] [KQJT][♠♥♦♣]", text)) == 28


def test_two_people_take_turns(open_terminal):
    line = "play blackjack --seat human --seat human --cards 2,T,Q,5,T,9,3"
    terminal = open_terminal(line)
    terminal.wait_for_text("Seat 1: Your move on hard 7")
    terminal.send_keys("hs")
    assert "hard 10" in terminal.wait_for_text("Seat 2: Your move on hard 20")
    terminal.send_keys("s")
    assert re.search(
        r"Seat 1 \(\$99\) +Seat 2 \(\$101\)", terminal.wait_for_text("Deal again")
    )


def test_bac_shows_scoreboard_and_last_round(open_terminal):
    terminal = open_terminal("play bac --name [/b] --hands 2 --cards 9,2,K,K,2,9,K,K")
    assert "Welcome to Bac, [/b]." in terminal.wait_for_text("played 2 rounds")
    terminal.send_keys("t")
    terminal.wait_for_text("Your bet on Tie")
    terminal.send_keys("\x1b")  # with a letter directly after it, this is an Alt chord
    terminal.wait_for_text("Which hand will win?")
    terminal.send_keys("p10\rba\r")
    text = terminal.wait_for_text("Game over: you have doubled your money")
    assert "P:1 B:1 T:0" in text and "P B · " in text and "$2,020.00" in text
    terminal.send_keys("\r")
    assert terminal.wait_for_exit() == 0
    assert "Thank you, [/b]." in terminal.assert_restored()


def test_screen_follows_resize_and_ignores_moves_while_too_small(open_terminal):
    terminal = open_terminal("play blackjack --cards T,9,5,K")
    terminal.wait_for_text("Your move")
    terminal.resize(50, 10)
    terminal.wait_for_text("Terminal too small")
    output_length = len(terminal.raw_output)
    terminal.send_keys("s")
    terminal.wait_until(lambda: len(terminal.raw_output) > output_length)
    terminal.resize(120, 40)
    terminal.wait_until(lambda: "Your move" in terminal.screen.display[38])
    assert terminal.screen.display[0].endswith("Round 1 ")


@pytest.mark.parametrize(
    "number, expected_status",
    [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGHUP, -1)],
)
def test_signal_restores_terminal(open_terminal, number, expected_status):
    terminal = open_terminal(PLAY_CASINO)
    terminal.wait_for_text("Your bet")
    terminal.process.send_signal(number)
    assert terminal.wait_for_exit() == expected_status
    assert "this result is partial" in terminal.assert_restored()


def test_suspend_restores_terminal_until_process_continues(open_terminal):
    terminal = open_terminal(PLAY_CASINO)
    terminal.wait_for_text("Your bet")
    terminal.process.send_signal(signal.SIGTSTP)
    terminal.wait_until(lambda: terminal.process.status() == psutil.STATUS_STOPPED)
    terminal.assert_restored()
    terminal.screen.reset()
    terminal.process.send_signal(signal.SIGCONT)
    terminal.wait_for_text("Your bet")
    terminal.send_keys("q")
    assert terminal.wait_for_exit() == 0


def test_crash_restores_terminal_before_error_is_printed(open_terminal):
    Path("faulty.py").write_text(
        "from upcard.actors.blackjack import Dealer\n"
        "class Faulty(Dealer):\n"
        "    def on_answer(self, answer, sender):\n"
        "        if hasattr(answer, 'move'):\n"
        "            raise ValueError('faulty move')\n"
        "        super().on_answer(answer, sender)\n"
    )
    terminal = open_terminal("play blackjack --dealer faulty.py:Faulty --cards T,9,5,K")
    terminal.wait_for_text("Your move")
    terminal.send_keys("s")
    assert terminal.wait_for_exit() == 1
    assert "faulty move" in terminal.assert_restored()


@pytest.mark.parametrize(
    "flags, options",
    [("--plain", {}), ("", {"TERM": "dumb"}), ("", {"size": (79, 24)})],
)
def test_play_falls_back_to_lines(open_terminal, flags, options):
    terminal = open_terminal(f"{PLAY_CASINO} {flags}", **options)
    terminal.wait_for_text("Your bet, or q to quit")
    assert ENTER_SCREEN not in terminal.output


def test_screen_has_no_styles_with_no_color(open_terminal):
    terminal = open_terminal("play blackjack --cards T,9,5,K", NO_COLOR="1")
    terminal.wait_for_text("▶ hard 15")
    assert not re.search(r"\x1b\[[\d;]*m", terminal.output)


def test_first_screen_does_not_wait_for_slow_imports(open_terminal):
    line = f"{PLAY_CASINO} --coach --count hi-lo"
    terminal = open_terminal(line, PYTHONPROFILEIMPORTTIME="1")
    terminal.wait_until(lambda: "Your bet" in terminal.output)
    assert "rich.live" in terminal.output and "numpy" not in terminal.output
    assert "prompt_toolkit" not in terminal.output.partition("Your bet")[0]


def test_big_road_marks_opening_tie_and_restarts_with_each_shoe(open_terminal):
    options = "--reshuffle-below 41 --cards 8,8,K,K,7,9,Q,Q"  # three rounds in a shoe
    terminal = open_terminal(f"play bac --name A --bet 1 {options}")
    terminal.wait_for_text("Which hand will win?")
    terminal.send_keys("pp0")  # a key that is typed ahead skips the animation
    assert "B/· " in terminal.wait_for_text("P:0 B:1 T:1")
    terminal.send_keys("p0")
    assert "B/" not in terminal.wait_for_text("P:0 B:0 T:0")


def test_bac_draws_seven_seats_and_marks_a_lost_one(open_terminal, write):
    write("mine.py", "from upcard.actors.bac import Player\nclass P(Player): pass")
    seats = "--seat human --seat player:mine:P" + " --seat banker" * 5
    terminal = open_terminal(f"play bac --name Ann {seats} --cards 9,2,K,3")
    terminal.wait_for_text("Which hand"), terminal.send_keys("p10\r")
    text = terminal.wait_for_text("1 won")
    assert "Seat 2 is out of the game" in text
    assert re.search(r"Player \$10( +Banker \$1){5}", text)
    assert re.search(r"\+\$10( +-\$1){5} *\n +absent", text)


def test_side_bets_never_displace_scoreboards(open_terminal):
    side_bets = " ".join(f"--side-bet {name}" for name in KINDS["bac"])
    options = f"--other-players 2 {side_bets} --cards 9,2,K,3 --pace 0"
    terminal = open_terminal(f"play baccarat --name Ann {options}")
    terminal.wait_for_text("Which hand"), terminal.send_keys("p10\ra\r")
    text = terminal.wait_for_text("P:1 B:0 T:0")
    assert "Bead plate" in text and "value 9, wins" in text and "Player pays" in text
    assert all(f"{name} $1: " in text for name in KINDS["bac"])


def test_end_of_shoe_is_shown_until_next_round(open_terminal):
    cards = "9,2,K,3,8,2,Q,3"
    options = f"--decks 1 --reshuffle-below 46 --cards {cards} --bet 1 --pace 0"
    terminal = open_terminal(f"play baccarat --name Ann {options}")
    terminal.wait_for_text("Which hand"), terminal.send_keys("p")
    terminal.wait_for_text("P:1 B:0 T:0"), terminal.send_keys("p")
    text = terminal.wait_for_text("End of the shoe: 2 rounds, P:2 B:0 T:0.")
    assert "You win $1.00" in text and "value 8, wins" in text
    terminal.send_keys("p")
    assert "End of the shoe" not in terminal.wait_for_text("Player pays")


def test_coach_panel_omits_earlier_review_that_does_not_fit(open_terminal):
    options = "--coach --bet 10 --pace 0 --cards T,6,2,T,A,A,A,T"
    terminal = open_terminal(f"{PLAY_CASINO} {options}")
    terminal.wait_for_text("Your move"), terminal.send_keys("hhh")
    text = terminal.wait_for_text("On hard 14 against 6")
    assert text.count("it was better") == text.count("per $1).") == 2


def test_derived_roads_are_on_a_page_or_on_a_large_screen(open_terminal):
    terminal = open_terminal("play baccarat --name Ann")
    assert "Small road" not in terminal.wait_for_text("r roads")
    terminal.send_keys("r"), terminal.wait_for_text("Small road")
    terminal.send_keys("r"), terminal.wait_for_text("Bankroll")
    terminal.resize(160, 50)
    assert "Bankroll" in terminal.wait_for_text("Cockroach pig")


def test_keys_show_chart_and_explain_illegal_move(open_terminal):
    terminal = open_terminal("play blackjack --cards 9,5,9,T,T")
    terminal.wait_for_text("Your move"), terminal.send_keys("p")
    terminal.wait_for_text("these rules have no splitting")
    terminal.send_keys("c")
    assert "Your hand: hard 18 against 5" in terminal.wait_for_text("▶S")
    terminal.send_keys("s")
    assert "0 of 2 decks" in terminal.wait_for_text("You win")


def test_cards_are_dealt_in_turn_until_a_key_is_pressed(open_terminal):
    terminal = open_terminal("play blackjack --cards T,9,5,K --pace 5")
    assert "│9" not in terminal.wait_for_text("│10")
    terminal.send_keys("?")
    assert "hard 15" in terminal.wait_for_text("Exact value")


def test_drill_shows_review_of_last_hand(open_terminal, upcard):
    upcard("play blackjack --cards T,6,T,T,5 --trace t.jsonl", "h", "q")
    terminal = open_terminal("play blackjack --drill t.jsonl --hands 1")
    terminal.wait_for_text("Your move on hard 20"), terminal.send_keys("s")
    text = terminal.wait_for_text("That was the last hand.")
    assert "it was correct to stand" in text and "1 of 1 correct" in text
    terminal.send_keys("\r")
    assert terminal.wait_for_exit() == 0


def test_drill_waits_after_mistake_and_shows_no_money(open_terminal):
    game = open_terminal("play blackjack --cards T,6,T,T,5 --trace t.jsonl")
    game.wait_for_text("Your move"), game.send_keys("hq")
    assert game.wait_for_exit() == 0
    terminal = open_terminal("play blackjack --drill t.jsonl")
    terminal.wait_for_text("Your move on hard 20"), terminal.send_keys("h")
    text = terminal.wait_for_text("That hand will come back.")
    assert "Missed: hard 20 against 6" in text and "Bankroll" not in text
    terminal.send_keys("\r"), terminal.wait_for_text("Hand 2 of 50")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.wait_for_exit() == 130
    assert "Still to learn: hard 20 against 6." in terminal.assert_restored()
