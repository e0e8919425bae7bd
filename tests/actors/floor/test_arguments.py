"""An argument of the wrong type is an `InputError` that names its parameter."""
import numpy as np
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import compare, sessions, simulate
from upcard.actors.game.registry import get_game
from upcard.actors.strategy.solver import solve
from upcard.actors.testing import check_dealer, check_deck
from upcard.protocol.errors import InputError
from upcard.protocol.messages import Bet, BetRequest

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


def test_sessions_reports_bet_above_bankroll_under_its_own_parameter():
    with pytest.raises(InputError, match=r"^bet: \$100.00 is more than the bankroll"):
        sessions(RULES, bankroll=5000)


def test_error_names_the_type_of_a_numpy_scalar():
    with pytest.raises(InputError, match=r"cents, not numpy.int64\(100000\)"):
        sessions(RULES, bankroll=np.int64(100_000))
    problem = BetRequest(1, 100, 500, None).find_answer_error(Bet(1, np.int64(100)))
    assert problem.endswith("not numpy.int64(100)")
