"""The base class of Bac Players, and the built-in Player."""

from dataclasses import dataclass

from upcard.actors.player import base
from upcard.actors.player.base import BasePlayer, HandlerResult
from upcard.protocol.bac.messages import Bet
from upcard.protocol.bac.rules import BANKER, SIDES, Rules
from upcard.protocol.messages import BetRequest
from upcard.protocol.parsing import parameter_context, parse_choice


class Player(BasePlayer[Rules]):
    """Subclasses implement `choose`, and may override `bet` and `on_settled`."""

    def choose(self, request: BetRequest) -> str:
        """Return the side to bet on: `player`, `banker` or `tie`."""
        raise NotImplementedError("a Player must implement choose(self, request)")

    def on_bet_request(self, request: BetRequest) -> HandlerResult:
        return self.send_answer(
            Bet(request.number, self.bet(request), self.choose(request))
        )


class FixedSidePlayer(Player):
    """Always bets on `side`."""

    def __init__(self, side: str = BANKER) -> None:
        self.side = side

    def choose(self, request: BetRequest) -> str:
        return self.side


@dataclass(frozen=True)
class Strategy(base.Strategy):
    """Always bets on the side given by `name`."""

    def create_player(self) -> Player:
        return FixedSidePlayer(self.name)


def strategy(rules: Rules, side: str = BANKER) -> Strategy:
    """Return the strategy that always bets on `side`."""
    with parameter_context("side"):
        return Strategy(parse_choice(side, *SIDES))
