"""Evaluates a person's decisions by their expected value, not by their outcome."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Optional

from upcard.actors.strategy.charts.chart import (
    CellKey,
    Chart,
    Row,
    find_total_row,
    format_pips,
)
from upcard.actors.strategy.counting.system import TRUE_COUNTS, CountingSystem
from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.protocol.blackjack.messages import Offer, Turn
from upcard.protocol.blackjack.rules import SPLIT, SURRENDER, Rules
from upcard.protocol.cards import FULL_DECK, Card
from upcard.protocol.errors import InputError

if TYPE_CHECKING:
    from upcard.actors.strategy.solver import Solver

YES, NO = "yes", "no"


@lru_cache(maxsize=1)  # `?` and the review share a shoe
def _load_solver(rules: Rules, counts: Optional[tuple[int, ...]] = None) -> "Solver":
    """Return the solver for `counts`, which default to those of a fresh shoe."""
    # Importing numpy would delay a game's first screen.
    from upcard.actors.strategy.solver import Solver, solver

    return solver(rules) if counts is None else Solver(rules, counts)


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
class CellIndex:
    """The chart's response is `at_or_above` from `count` up, and otherwise `below`."""

    count: int
    at_or_above: str
    below: str


@dataclass(frozen=True)
class Assessment:
    """A `response` in a chart's `cell`, such as `9,9 against 5`.

    `offer` is `insurance` or `surrender` if the responses are `yes` and `no`.
    `cost_cents` is the expected loss, summed over the `times` that it was made. There
    is an `index` if the count decides.
    """

    cell: str
    offer: Optional[str]
    response: str
    correct_response: str
    cost_cents: float = 0.0
    index: Optional[CellIndex] = None
    times: int = 1

    @property
    def is_correct(self) -> bool:
        return self.response == self.correct_response


def group_mistakes(assessments: Iterable[Assessment]) -> list[Assessment]:
    """Return each distinct mistake with its total cost, by descending cost."""
    costs: dict[Assessment, list[float]] = {}
    for each in assessments:
        if not each.is_correct:
            costs.setdefault(replace(each, cost_cents=0.0), []).append(each.cost_cents)
    totals = (replace(m, cost_cents=sum(c), times=len(c)) for m, c in costs.items())
    return sorted(totals, key=lambda mistake: -mistake.cost_cents)


class Coach:
    """Assesses decisions, and names the cell and the index of each.

    A decision is correct if it has the highest exact value, or matches the chart: basic
    strategy, with any indices of the system that `resolve_system` returns.
    """

    def __init__(
        self, rules: Rules, resolve_system: Optional[Callable[[], CountingSystem]]
    ) -> None:
        self.rules, self.resolve_system = rules, resolve_system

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

    def assess_decision(
        self,
        context: DecisionContext,
        response: str,
        bet_cents: int,
        requires_chart: bool = False,
    ) -> Assessment:
        """With `requires_chart`, only the chart's response is correct."""
        correct_response, cost = self.get_chart_response(context), 0.0
        if response != correct_response:
            values = self.compute_response_values(context)
            best_response = next(iter(values), response)
            if values:
                cost = max(0.0, values[correct_response] - values[response])
            # A counter should learn the index play, provided that it would have helped.
            if not (requires_chart or (self.resolve_system and cost)):
                cost = values[best_response] - values[response] if values else 0.0
                correct_response = best_response if cost else response
        indices = [
            index
            for index in self.list_indices(context)
            if correct_response
            == (index.below if context.true_count < index.count else index.at_or_above)
        ]
        indices.sort(key=lambda index: abs(index.count - context.true_count - 0.5))
        request = context.request
        return Assessment(
            self.format_cell(context),
            request.offer if isinstance(request, Offer) else None,
            response,
            correct_response,
            cost * bet_cents,
            indices[0] if indices else None,
        )

    def list_cell_keys(self, context: DecisionContext) -> list[CellKey]:
        """Return the cells that a reader of the chart consults, in that order.

        A pair that is not split leads to its total. Insurance has no cell.
        """
        request = context.request
        hand, upcard = request.hand, request.upcard
        if isinstance(request, Turn):
            moves = request.moves
        elif request.offer == "insurance":
            return []
        else:
            moves = self.rules.get_legal_moves(hand, upcard, 1, context.has_funds)
        chart, total_row = self.get_chart(context.true_count), Row.from_hand(hand)
        if (row := find_total_row(self.rules, hand)).card_count and row in chart.rows:
            total_row = row
        if SPLIT not in moves:
            return [(total_row, upcard.pips)]
        pair_key = Row("pair", hand.cards[0].pips), upcard.pips
        if chart.get_cell(pair_key):
            return [pair_key]
        return [pair_key, (total_row, upcard.pips)]

    def format_cell(self, context: DecisionContext) -> str:
        """Return a name such as `9,9 against 5`, `soft 18 against A` or `insurance`."""
        if not (keys := self.list_cell_keys(context)):
            return "insurance"
        row, upcard = keys[0]
        number = format_pips(row.number)
        label = f"{number},{number}" if row.kind == "pair" else str(row)
        return f"{label} against {format_pips(upcard)}"

    def list_indices(self, context: DecisionContext) -> list[CellIndex]:
        """Return each count at which the chart's response changes, ascending."""
        counts = TRUE_COUNTS if self.resolve_system else range(0)
        responses = [
            self.get_chart_response(replace(context, true_count=count))
            for count in counts
        ]
        return [
            CellIndex(count, above, below)
            for count, above, below in zip(counts[1:], responses[1:], responses)
            if above != below
        ]

    def get_chart(self, true_count: int) -> Chart:
        """Return basic strategy, with the indices that apply at `true_count`."""
        return self._charts_by_count[true_count]

    def _get_solver(self, context: DecisionContext) -> "Solver":
        """Return a solver for the unseen cards, plus this hand and the upcard."""
        if context.discards is None:
            return _load_solver(self.rules)
        request = context.request
        counts = Counter(card.pips for card in FULL_DECK * self.rules.decks)
        counts.update(card.pips for card in [*request.hand.cards, request.upcard])
        counts.subtract(card.pips for card in [*context.discards, *request.seen])
        return _load_solver(self.rules, tuple(counts[pips] for pips in range(1, 11)))

    @cached_property
    def _system(self) -> Optional[CountingSystem]:
        return self.resolve_system() if self.resolve_system else None

    @cached_property
    def basic_chart(self) -> Chart:
        return _load_solver(self.rules).best_chart

    @cached_property
    def _charts_by_count(self) -> dict[int, Chart]:
        basic_chart = self.basic_chart
        return (
            self._system.build_charts(basic_chart) if self._system else {0: basic_chart}
        )

    def get_chart_response(self, context: DecisionContext) -> str:
        request, chart = context.request, self.get_chart(context.true_count)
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
