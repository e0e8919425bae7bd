"""Test kit support for blackjack: rare deals, and a scripted Player."""

from typing import Union

from upcard.actors.blackjack.classroom_dealer import select_reference
from upcard.actors.blackjack.grading_rounds import generate_rounds
from upcard.actors.blackjack.players import Player
from upcard.actors.blackjack.violations import find_violation, list_rule_names
from upcard.actors.game.dealer_support import DealerSupport
from upcard.actors.game.definition import AnswerSource, Scenario, ScriptSupport
from upcard.protocol.blackjack.messages import Offer, Turn
from upcard.protocol.blackjack.rulebook import RULEBOOK
from upcard.protocol.blackjack.rules import MOVES, STAND
from upcard.protocol.errors import ProtocolError

OFFER_ANSWERS = ("yes", "no")

_ALL_OPTIONS_RULES = RULEBOOK.build_rules(
    "casino", {"surrender": "early", "resplit-aces": True, "hole-card": "none"}
)
_SEVEN_SEAT_RULES = RULEBOOK.build_rules("casino", {"seats": 7, "surrender": "late"})

_VARIANT_SETTINGS: dict[str, dict[str, object]] = {
    "hit soft 17": {"soft-17": "hit", "blackjack-pays": "6:5", "double": "9-11"},
    "late surrender": {"surrender": "late", "hole-card": "no-peek", "double": "10-11"},
    "early surrender": {"surrender": "early", "double-after-split": False},
    "no hole card": {"hole-card": "none", "surrender": "late", "resplit-aces": True},
    "European options": {
        "hole-card": "none",
        "surrender": "early-ten",
        "natural-takes": "original",
    },
    "hit split aces": {"hit-split-aces": True, "split-hands": 2, "insurance": False},
    "peek under an ace": {"hole-card": "peek-ace"},
    "Charlie": {"charlie": 5, "hole-card": "no-peek"},
    "three seats": {"seats": 3, "surrender": "early", "resplit-aces": True},
}
RULE_VARIANTS = {
    name: RULEBOOK.build_rules("casino", settings)
    for name, settings in _VARIANT_SETTINGS.items()
}

SCENARIOS = (
    Scenario("insurance and early surrender", _ALL_OPTIONS_RULES, "T A 6"),
    Scenario("resplitting aces", _ALL_OPTIONS_RULES, "A 6 A A A A A"),
    Scenario("resplitting eights", _ALL_OPTIONS_RULES, "8 6 8 8 8 8 8"),
    Scenario("a hand of many cards", _ALL_OPTIONS_RULES, "2 T 3 A 2 A 2 A 2 A"),
    Scenario("a natural against an ace", _ALL_OPTIONS_RULES, "A A K K"),
    Scenario("seven seats, with late surrender", _SEVEN_SEAT_RULES, shoe_count=5),
)


class ScriptedPlayer(Player):
    def __init__(self, get_answer: AnswerSource) -> None:
        self.get_answer = get_answer

    def decide(self, turn: Turn) -> str:
        return self.get_answer(turn)

    def accept(self, offer: Offer) -> bool:
        answer = self.get_answer(offer)
        if answer not in OFFER_ANSWERS:
            raise ProtocolError(f"needs 'yes' or 'no', not {answer!r}, for {offer}")
        return answer == "yes"


def _list_legal_answers(question: Union[Turn, Offer]) -> list[str]:
    if isinstance(question, Offer):
        return sorted(OFFER_ANSWERS)
    return sorted(question.moves, key=lambda move: move != STAND)


DEALER_SUPPORT = DealerSupport(
    list_rule_names, generate_rounds, find_violation, select_reference
)
SCRIPT_SUPPORT = ScriptSupport(
    (*MOVES, *OFFER_ANSWERS), ScriptedPlayer, _list_legal_answers
)
