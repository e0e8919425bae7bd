"""Grading accepts correct Dealers and Decks, and rejects students' mistakes."""
from pathlib import Path

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.deck import BaseDeck
from upcard.actors.runtime.actor_classes import create_actor_classes
from upcard.actors.testing import check_deck, rehearse, stacked
from upcard.protocol.errors import InputError, ProtocolError

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
SWAP_INDEX = "self.random.randrange(index, len(cards))"


def load_example(name, old="", new=""):
    source, namespace = (EXAMPLES / f"{name}.py").read_text(), {}
    assert old in source
    exec(source.replace(old, new), namespace)
    return namespace["Deck" if name == "deck" else "Dealer"]


def test_example_deck_passes():
    check_deck(load_example("deck"))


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


def test_rules_given_twice_are_refused():
    with pytest.raises(InputError, match="in place of"):
        check_deck(load_example("deck"), bac.rules(), bac.rules("punto-banco"))


def test_rehearse_rejects_dealer_that_keeps_bet_on_push():
    dealer = load_example("dealer", '"push", 0', '"push", -stake')
    with pytest.raises(
        ProtocolError, match="a loss of .1.00; these rules give no change"
    ):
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
