"""Test kit support for Bac: a scripted Player."""

from upcard.actors.bac.players import Player
from upcard.actors.bac.grading_rounds import generate_rounds
from upcard.actors.bac.violations import find_violation, list_rule_names
from upcard.actors.game.dealer_support import DealerSupport
from upcard.actors.game.definition import AnswerSource, ScriptSupport
from upcard.protocol.bac.rules import RULEBOOK, SIDES
from upcard.protocol.messages import BetRequest


class ScriptedPlayer(Player):
    def __init__(self, get_answer: AnswerSource) -> None:
        self.get_answer = get_answer

    def choose(self, request: BetRequest) -> str:
        return self.get_answer(request)


DEALER_SUPPORT = DealerSupport(list_rule_names, generate_rounds, find_violation)
SCRIPT_SUPPORT = ScriptSupport(SIDES, ScriptedPlayer, lambda request: SIDES)

RULE_VARIANTS = {
    "other payouts": RULEBOOK.build_rules(
        "classroom",
        {
            "player-pays": "6:5",
            "banker-pays": "1:2",
            "tie-pays": "9:1",
            "on-tie": "push",
        },
    ),
    "ties lose": RULEBOOK.build_rules("punto-banco", {"on-tie": "lose"}),
}
