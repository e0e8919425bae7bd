"""The base class of blackjack Players, and the built-in Players."""

from functools import cached_property

from upcard.actors.actor import HandlerResult
from upcard.actors.player import BasePlayer
from upcard.actors.strategy.chart_loader import create_built_in_chart
from upcard.actors.strategy.charts.chart import Chart
from upcard.protocol.blackjack.messages import Bet, Decision, Offer, Reply, Turn
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.messages import BetRequest


class Player(BasePlayer[Rules]):
    """Subclasses implement `decide`, and may override `bet`, `accept`, `on_settled`.

    Each may be a coroutine.
    """

    __slots__ = ()

    def decide(self, turn: Turn) -> str:
        """Return one of `turn.moves`."""
        raise NotImplementedError("a Player must implement decide(self, turn)")

    def accept(self, offer: Offer) -> bool:
        """Return whether to accept insurance or early surrender."""
        return False

    def on_bet_request(self, request: BetRequest) -> HandlerResult:
        return self.send_bet(Bet, request, self.bet(request))

    def on_offer(self, offer: Offer) -> HandlerResult:
        return self.send_decision(Reply, offer.number, self.accept(offer))

    def on_turn(self, turn: Turn) -> HandlerResult:
        return self.send_decision(Decision, turn.number, self.decide(turn))


class ChartPlayer(Player):
    """Plays the moves in `chart`, and never takes insurance."""

    __slots__ = ["chart"]

    def __init__(self, chart: Chart) -> None:
        self.chart = chart

    def on_turn(self, turn: Turn) -> None:
        move = self.chart.select_move(turn.hand, turn.upcard, turn.moves)
        self.send_answer(Decision(turn.number, move))

    def accept(self, offer: Offer) -> bool:
        if offer.offer == "insurance":
            return False
        return self.chart.surrenders_early(self.rules, offer.hand, offer.upcard)


class BasicPlayer(ChartPlayer):
    """Plays basic strategy for the table's rules, computed on first use."""

    def __init__(self) -> None:
        pass

    @cached_property
    def chart(self) -> Chart:  # type: ignore[override]
        return create_built_in_chart(self.rules, "basic")
