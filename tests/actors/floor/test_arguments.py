"""An argument of the wrong type is an `InputError` that names its parameter."""
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import compare, sessions, simulate
from upcard.actors.game.registry import get_game
from upcard.actors.strategy.solver import solve
from upcard.actors.testing import check_dealer, check_deck
from upcard.protocol.errors import InputError

RULES, GAME = blackjack.rules(), get_game("blackjack")


@pytest.mark.parametrize(
    "function, arguments, parameter, value",
    [
        (simulate, [RULES], "precision", "0.01"),
        (sessions, [RULES], "bankroll", None),
        (compare, [RULES], "players", "basic"),
        (solve, [], "rules", bac.rules()),
        (check_dealer, [GAME.dealer_class, GAME], "rules", bac.rules()),
        (check_deck, [None, GAME], "rules", bac.rules()),
    ],
)
def test_entry_point_rejects_wrong_type(function, arguments, parameter, value):
    with pytest.raises(InputError) as raised:
        function(*arguments, **{parameter: value})
    assert raised.value.parameter == parameter
