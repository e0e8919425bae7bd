"""`surrender early-ten` and `natural-takes original`, on stacked deals."""
import pytest

from upcard.actors import blackjack
from upcard.actors.testing import rehearse, scripted, stacked
from upcard.protocol.blackjack.messages import Offer, Turn
from upcard.protocol.errors import InputError


def play_round(cards, answers, **settings):
    rules = blackjack.rules("casino", hole_card="none", insurance=False, **settings)
    return rehearse(stacked(rules, cards, bet=1000), scripted(*answers.split()))


@pytest.mark.parametrize(
    "cards, answers, net_if_all, net_if_original",
    [
        ("6 T 5 T A", "double", -2000, -1000),
        ("8 T 8 3 9 T A", "split double stand", -3000, -1000),
        ("8 T 8 7 T 7 T A", "split hit hit", -2000, -1000),  # both hands bust
        ("6 T 5 2 K", "double", -2000, -2000),  # the dealer has no natural
        ("A T K A", "", 0, 0),
    ],
)
def test_natural_takes(cards, answers, net_if_all, net_if_original):
    assert play_round(cards, answers).net == net_if_all
    assert play_round(cards, answers, natural_takes="original").net == net_if_original


def test_early_ten_surrender_keeps_half_against_a_natural():
    assert play_round("T K 6 A", "yes", surrender="early-ten").net == -500
    assert play_round("T 9 6", "surrender", surrender="early-ten").net == -500


def test_early_ten_surrender_is_unavailable_against_an_ace():
    rehearsal = play_round("T A 6 9", "stand", surrender="early-ten")
    assert rehearsal.messages(Offer) == []
    assert rehearsal.messages(Turn)[0].moves == ("hit", "stand", "double")


def test_natural_takes_original_requires_natural_beats_21():
    with pytest.raises(InputError, match="requires `natural-beats-21`"):
        blackjack.rules(natural_takes="original")
