"""`upcard replay`."""

import re

PRINTING_PLAYER = """
from upcard.actors import blackjack


class Player(blackjack.Player):
    def on_settled(self, result):
        print("settled")

    def decide(self, turn):
        return "stand"
"""


def test_report_of_later_round_plays_shoe_once(upcard, write):
    write("printing.py", PRINTING_PLAYER)
    line = "replay blackjack --seed 1 --shoe 1 --player printing.py:Player"
    round_count = upcard(line).out.count("OpenRound")
    result = upcard(f"{line} --round 3 --report page.html")
    assert result.err == "settled\n" * round_count + "Wrote page.html\n"
    assert re.findall(r"── .* round (\d+)", result.out) == ["3"]


def test_diagram_has_lifeline_for_each_other_player(upcard):
    options = "--rules casino --count hi-lo --other-players 2 --round 1 --mermaid"
    output = upcard(f"replay blackjack --seed 1 --shoe 1 {options}").out
    assert re.findall(r"participant player(\d)", output) == ["1", "2", "3"]
