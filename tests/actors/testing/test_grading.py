"""Grading accepts correct Dealers and Decks, and rejects students' mistakes."""
import json
import shlex
from pathlib import Path

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.deck import BaseDeck
from upcard.actors.runtime.actor_classes import create_actor_classes
from upcard.actors.testing import (
    check_dealer,
    check_deck,
    examine_dealer,
    rehearse,
    stacked,
)
from upcard.actors.testing.dealer_checks import run_case
from upcard.cli.main import run
from upcard.protocol.errors import InputError, ProtocolError

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
SWAP_INDEX = "self.random.randrange(index, len(cards))"


def load_example(name, old="", new=""):
    source, namespace = (EXAMPLES / f"{name}.py").read_text(), {}
    assert old in source
    exec(source.replace(old, new), namespace)
    return namespace["Deck" if name == "deck" else "Dealer"]


@pytest.mark.parametrize("name", ["dealer", "bac_dealer"])
def test_example_dealer_passes(name):
    check_dealer(load_example(name))


def test_example_deck_passes():
    check_deck(load_example("deck"))


@pytest.mark.parametrize(
    "name, old, new",
    [
        ("dealer", '"push", 0', '"push", -stake'),
        ("dealer", "total < 17", "total <= 17"),
        ("dealer", "total < 17", "total < 16"),
        ("dealer", '"win", stake', '"win", 2 * stake'),
        ("dealer", "hand.total > self", "hand.total >= self"),
        ("dealer", "self.hand.bust or ", ""),
        ("dealer", "total >= 21", "total > 21"),
        ("dealer", "face_down=True", ""),
        ("dealer", "bets=2", "bets=1"),
        ("dealer", "2 * cost", "cost"),
        ("dealer", "// int(den", "/ int(den"),
        ("dealer", "yield from self.play_seat", "self.play_seat"),
        ("dealer", "self.upcard", "self.deck"),
        ("dealer", "self.settle(seats, self.hand)", "pass"),
        ("dealer", "len(seat.finished_hands) == 1 and seat", "seat.finished_hands[0]"),
        ("bac_dealer", "!= 8", "!= 9"),
        ("bac_dealer", "pips % 10", "pips + 1"),
        ("bac_dealer", "player.value <= 5", "player.value < 5"),
        ("bac_dealer", "deal(4)", "deal(6)"),
        ("bac_dealer", "rules.banker_pays", "rules.player_pays"),
    ],
)
def test_faulty_dealer_fails_with_repeatable_case(name, old, new):
    dealer = load_example(name, old, new)
    game = blackjack.GAME if name == "dealer" else bac.GAME
    failure = next(each for each in examine_dealer(dealer, game) if each.problem)
    assert (
        run_case(create_actor_classes(game, dealer), failure.case).problem
        == failure.problem
    )


@pytest.mark.parametrize(
    "old, new, problem",
    [
        (SWAP_INDEX, "self.random.randrange(len(cards))", "biased"),
        (SWAP_INDEX, "self.random.randrange(index + 1, len(cards))", "biased"),
        ("len(cards) - 1", "len(cards) // 2", "biased"),
        ("self.random.r", "__import__('random').r", "repeatability"),
        (SWAP_INDEX, "index", "same order"),
        ("cards.pop()", "cards[0]", "repeated"),
        ("= cards[other], cards[index]", "= cards[other], cards[other]", "lost"),
    ],
)
def test_faulty_deck_fails(old, new, problem):
    with pytest.raises(AssertionError, match=problem):
        check_deck(load_example("deck", old, new))


def test_rehearse_rejects_dealer_that_keeps_bet_on_push():
    dealer = load_example("dealer", '"push", 0', '"push", -stake')
    with pytest.raises(ProtocolError, match='"won":-100'):
        rehearse(stacked(blackjack.rules(), "T T T T"), dealer=dealer)


def test_create_house_rejects_dealer_of_other_game():
    with pytest.raises(InputError, match="Dealer of bac, not blackjack"):
        create_actor_classes(blackjack.GAME, bac.Dealer)


def test_deck_with_own_constructor_and_cursor_passes():
    class CursorDeck(BaseDeck):
        def __init__(self):
            super().__init__()
            self.table = self.deck = None

        def shuffle(self):
            self.deck = iter(sorted(self.cards, key=lambda _: self.random.random()))

        def deal(self):
            return next(self.deck)

    check_deck(CursorDeck)


def test_printed_command_repeats_failure(tmp_path, capsys):
    path = tmp_path / "faulty.py"
    path.write_text((EXAMPLES / "dealer.py").read_text().replace("bets=2", "bets=1"))
    assert run(["check", "blackjack", "--dealer", f"{path}:Dealer", "--json"]) == 1
    checks = json.loads(capsys.readouterr().out)["submissions"][0]["checks"]
    assert [check["passed"] for check in checks[:3]] == [True, True, False]
    assert run([*shlex.split(checks[-1]["command"])[1:], "--json"]) == 1
    repeated = json.loads(capsys.readouterr().out)["submissions"][0]["checks"][-1]
    assert repeated["problem"] == checks[-1]["problem"]
