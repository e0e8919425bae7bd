"""Several faults on one message, and faults that could never apply."""
import pytest

from upcard.actors import blackjack
from upcard.actors.testing import Crash, Delay, Drop, rehearse, stacked
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.messages import Deal

TERMS = stacked(blackjack.rules())


def test_rehearse_applies_fault_that_is_listed_twice():
    with pytest.raises(RunError, match="an injected crash"):
        rehearse(TERMS, faults=[Crash(Deal), Crash(Deal)])


def test_rehearse_adds_delays_of_one_message():
    faults = [Delay(Deal, seconds=5), Delay(Deal, seconds=7)]
    assert rehearse(TERMS, faults=faults).seconds == 12


@pytest.mark.parametrize(
    "fault_class, parameter, value",
    [(Drop, "nth", 0), (Drop, "nth", 1.5), (Delay, "nth", -1), (Delay, "seconds", -1)],
)
def test_fault_rejects_invalid_argument(fault_class, parameter, value):
    with pytest.raises(InputError, match=f"{parameter}: must be"):
        fault_class(**{parameter: value})


def test_rehearse_rejects_zero_shoes():
    with pytest.raises(InputError, match="shoes: must be"):
        rehearse(TERMS, shoes=0)
