"""A long run bypasses a custom Dealer's misuse checks only where that loses nothing."""
import runpy
from pathlib import Path

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import Crew, simulate
from upcard.actors.floor.engines import actor_engine
from upcard.actors.game.dealer_misuse import find_untracked_methods
from upcard.protocol.errors import RunError

SOURCE = (Path(__file__).parents[3] / "docs/examples/dealer.py").read_text()
CASINO = blackjack.rules("casino")


@pytest.fixture(autouse=True)
def trust_the_dealer_from_the_first_shoe(monkeypatch):
    monkeypatch.setattr(actor_engine, "LIVE_AUDIT_HANDS", 0)


def load_dealer(old="", new="", suffix=""):
    assert old in SOURCE
    Path("mine.py").write_text(SOURCE.replace(old, new) + suffix)
    return runpy.run_path("mine.py")["Dealer"]


def simulate_dealer(dealer):
    return simulate(CASINO, hands=2000, seed=1, dealer=dealer, crew=Crew("actors"))


def test_correct_dealer_runs_untracked_and_matches_the_reference():
    constructor = "def __init__(self):\n        self.count = 0\n"
    dealer = load_dealer("def peeks", f"{constructor}    def peeks")
    assert find_untracked_methods(dealer).keys() >= {"play", "play_seat", "draw"}
    assert simulate_dealer(dealer).tally == simulate_dealer(None).tally


@pytest.mark.parametrize(
    "old, new, suffix, problem",
    [
        (
            "yield from self.make_offers(seats)",
            "self.make_offers(seats)",
            "",
            r"called make_offers\(\) without `yield from`",
        ),
        (
            "yield from self.ask_move(",
            "ask(self, ",
            "def ask(dealer, *arguments):\n    return dealer.ask_move(*arguments)\n",
            r"called ask_move\(\) without `yield from`",
        ),
        (
            "",
            "",
            "class Dealer(Dealer):\n"
            "    def make_offers(self, seats):\n"
            "        super().make_offers(seats)\n"
            "        yield from ()\n",
            r"called make_offers\(\) without `yield from`",
        ),
        (
            "upcard = self.upcard\n",
            "upcard = self.upcard\n        if upcard.pips == 5: self.terms = None\n",
            "",
            "sets self.terms",
        ),
    ],
)
def test_suspect_dealer_stays_checked(old, new, suffix, problem):
    with pytest.raises(RunError, match=problem):
        simulate_dealer(load_dealer(old, new, suffix))


@pytest.mark.parametrize("name", ["play_round", "prepare_round"])
def test_helper_may_have_a_natural_name(name):
    dealer = load_dealer("play_seat", name)
    assert simulate_dealer(dealer).tally == simulate_dealer(None).tally


@pytest.mark.parametrize("game", [blackjack, bac])
def test_reference_dealer_refuses_a_play_round_that_it_would_not_call(game):
    class Logging:
        def play_round(self, funds):
            yield from super().play_round(funds)

    with pytest.raises(TypeError, match=r"override play_rounds\(\)"):
        type("Dealer", (Logging, game.Dealer), {})
