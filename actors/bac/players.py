"""The base class of Bac Players, and the built-in Player."""

from dataclasses import dataclass

from upcard.actors.actor import HandlerResult
from upcard.actors.bac.solver import solve
from upcard.actors.game import player_specs as specs
from upcard.actors.player import BasePlayer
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
        amount, side = self.bet(request), self.choose(request)
        return self.send_bet(Bet, request, amount, side)


class FixedSidePlayer(Player):
    """Always bets on `side`."""

    def __init__(self, side: str = BANKER) -> None:
        self.side = side

    def on_bet_request(self, request: BetRequest) -> None:
        self.send_answer(Bet(request.number, request.minimum, self.side))


@dataclass(frozen=True)
class Strategy(specs.Strategy):
    """Always bets on the side given by `name`."""

    def create_player(self) -> Player:
        return FixedSidePlayer(self.name)

    def compute_exact_mean(self, rules: Rules) -> float:
        return solve(rules, self.unit).mean[self.name]


def strategy(rules: Rules, side: str = BANKER) -> Strategy:
    """Return the strategy that always bets on `side`."""
    with parameter_context("side"):
        return Strategy(parse_choice(side, *SIDES))
