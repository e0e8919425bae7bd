"""Evaluates a person's decisions by their expected value, not by their outcome."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Optional

from upcard.actors.strategy.charts.chart import Chart
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.actors.strategy.solver import Solver, solver
from upcard.protocol.blackjack.messages import Offer, Turn
from upcard.protocol.blackjack.rules import SURRENDER, Rules
from upcard.protocol.cards import FULL_DECK, Card
from upcard.protocol.errors import InputError

YES, NO = "yes", "no"

_create_solver = lru_cache(maxsize=1)(Solver)  # `?` and the review share a shoe


@dataclass(frozen=True)
class DecisionContext:
    """A decision, and what else its value depends on.

    `has_funds` is whether the seat can match its bet, which an Offer does not state.
    A counter also knows the `discards` since the shuffle, and the `true_count`.
    """

    request: PlayQuestion
    has_funds: bool
    discards: Optional[Sequence[Card]] = None
    true_count: int = 0


@dataclass(frozen=True)
class Advice:
    """A better response, and how many cents more it is expected to win."""

    correct_response: str
    cost_cents: float


class Coach:
    """Reviews decisions, and totals the mistakes and their cost.

    A decision is correct if it has the highest exact value, or matches the chart: basic
    strategy, with any indices of the system that `resolve_system` returns.
    """

    def __init__(
        self, rules: Rules, resolve_system: Optional[Callable[[], CountingSystem]]
    ) -> None:
        self.rules, self._resolve_system = rules, resolve_system
        self.decision_count = self.mistake_count = 0
        self.total_cost_cents = 0.0

    def compute_response_values(self, context: DecisionContext) -> dict[str, float]:
        """Return each response's expected value per $1 bet, in descending order.

        The result is empty if too few cards are unseen to finish the round.
        """
        request = context.request
        hand, upcard = request.hand, request.upcard
        try:
            shoe = self._get_solver(context)
            all_values = shoe.move_values(hand, upcard, isinstance(request, Offer))
        except InputError:
            return {}
        if isinstance(request, Turn):
            return {m: value for m, value in all_values.items() if m in request.moves}
        if request.offer == "insurance":
            values = {YES: shoe.compute_insurance_value(hand), NO: 0.0}
        else:
            moves = self.rules.get_legal_moves(hand, upcard, 1, context.has_funds)
            values = {YES: all_values[SURRENDER], NO: max(all_values[m] for m in moves)}
        return dict(sorted(values.items(), key=lambda item: -item[1]))

    def review_decision(
        self, context: DecisionContext, response: str, bet_cents: int
    ) -> Optional[Advice]:
        """Record `response`, and return advice if it was a mistake."""
        self.decision_count += 1
        chart_response = self._get_chart_response(context)
        if response == chart_response:
            return None
        values = self.compute_response_values(context)
        if not values or values[response] == max(values.values()):
            return None
        # A counter should learn the index play, provided that it would have helped.
        follows_chart = (
            self._resolve_system and values[chart_response] > values[response]
        )
        better_response = chart_response if follows_chart else next(iter(values))
        cost_cents = (values[better_response] - values[response]) * bet_cents
        self.mistake_count += 1
        self.total_cost_cents += cost_cents
        return Advice(better_response, cost_cents)

    def _get_solver(self, context: DecisionContext) -> Solver:
        """Return a solver for the unseen cards, plus this hand and the upcard."""
        if context.discards is None:
            return solver(self.rules)
        request = context.request
        counts = Counter(card.pips for card in FULL_DECK * self.rules.decks)
        counts.update(card.pips for card in [*request.hand.cards, request.upcard])
        counts.subtract(card.pips for card in [*context.discards, *request.seen])
        return _create_solver(self.rules, tuple(counts[pips] for pips in range(1, 11)))

    @cached_property
    def _system(self) -> Optional[CountingSystem]:
        return self._resolve_system() if self._resolve_system else None

    @cached_property
    def _charts_by_count(self) -> dict[int, Chart]:
        basic_chart = solver(self.rules).best_chart
        return (
            self._system.build_charts(basic_chart) if self._system else {0: basic_chart}
        )

    def _get_chart_response(self, context: DecisionContext) -> str:
        request, chart = context.request, self._charts_by_count[context.true_count]
        hand, upcard = request.hand, request.upcard
        if isinstance(request, Turn):
            return chart.select_move(hand, upcard, request.moves)
        if request.offer == "insurance":
            accepts = self._system and self._system.takes_insurance(context.true_count)
        else:
            accepts = chart.surrenders_early(
                self.rules, hand, upcard, context.has_funds
            )
        return YES if accepts else NO
