"""The built-in Player that counts cards."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Optional

from upcard.actors.blackjack.players import ChartPlayer
from upcard.actors.strategy.charts.chart import UPCARDS, Chart
from upcard.actors.strategy.counting.counter import CardCounter, CountTables
from upcard.actors.strategy.counting.ramp import fit_bet
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.protocol.blackjack.messages import Bet, Decision, Offer, Settled, Turn
from upcard.protocol.messages import BetRequest, Leave, Reshuffled


@dataclass(frozen=True)
class CountingPlan:
    """All that a counter needs at one table, which its Players and the kernel share.

    `bets` has the cents on each hand and the number of hands, by count. The counter
    watches until the count is at least `wong_in`, and leaves at `wong_out` or less.
    """

    system: CountingSystem
    tables: CountTables
    charts: dict[int, Chart]
    bets: dict[int, tuple[int, int]]
    wong_in: Optional[int]
    wong_out: Optional[int]

    @cached_property
    def indexed_totals(self) -> dict[int, set[int]]:
        """By the upcard's pips, the totals for which a move depends on the count."""
        totals: dict[int, set[int]] = {upcard: set() for upcard in UPCARDS}
        changed_keys = {
            key
            for lower, higher in pairwise(self.charts.values())
            if lower is not higher
            for key, _ in lower.cells.items() - higher.cells.items()
        }
        for row, upcard in changed_keys:
            totals[upcard].add(row.total_row.number)
        return totals


class CountingPlayer(ChartPlayer):
    """Bets and plays by the count of the cards that it has seen."""

    __slots__ = "plan counter indexed_totals is_watching".split()

    def __init__(self, plan: CountingPlan) -> None:
        self.plan, self.counter = plan, CardCounter(plan.tables)
        self.chart, self.indexed_totals = plan.charts[0], plan.indexed_totals

    def on_reshuffled(self, message: Reshuffled) -> None:
        self.counter.reset()
        self.is_watching = self.plan.wong_in is not None

    def on_bet_request(self, request: BetRequest) -> None:
        plan, count = self.plan, self.counter.get_betting_count()
        if plan.wong_out is not None and count <= plan.wong_out:
            return self.send_answer(Leave(request.number, True))
        if plan.wong_in is not None and count >= plan.wong_in:
            self.is_watching = False
        amount, hand_count = (0, 1) if self.is_watching else plan.bets[count]
        if not request.minimum <= amount <= request.maximum:
            amount = max(request.minimum, min(amount, request.maximum))
        if request.funds is not None:
            amount, hand_count = fit_bet(amount, hand_count, request.funds)
        self.send_answer(Bet(request.number, amount, count, hand_count))

    def accept(self, offer: Offer) -> bool:
        count = self.counter.get_true_count(offer.seen)
        if offer.offer == "insurance":
            return self.plan.system.takes_insurance(count)
        self.chart = self.plan.charts[count]
        return super().accept(offer)

    def on_turn(self, turn: Turn) -> None:
        hand, upcard = turn.hand, turn.upcard
        if hand.total in self.indexed_totals[upcard.pips]:
            self.chart = self.plan.charts[self.counter.get_true_count(turn.seen)]
        move = self.chart.select_move(hand, upcard, turn.moves)
        self.send_answer(Decision(turn.number, move))

    def on_settled(self, result: Settled) -> None:
        self.counter.add_cards(result.cards)
