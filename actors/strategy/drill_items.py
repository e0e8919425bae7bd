"""What a drill asks: the cells worth practising, and an earlier game's mistakes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import exp, sqrt
from typing import Optional

from upcard.actors.records.reader import Trace
from upcard.actors.strategy.coach import NO, YES, Coach, DecisionContext
from upcard.actors.strategy.counting.counter import CardCounter
from upcard.actors.strategy.counting.system import TRUE_COUNTS
from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import (
    Bet,
    Decision,
    Offer,
    Reply,
    Settled,
    Turn,
)
from upcard.protocol.blackjack.rules import HIT
from upcard.protocol.cards import CARD_BY_PIPS, Card
from upcard.protocol.composition import build_full_composition
from upcard.protocol.messages import TABLE, BetRequest, Reshuffled, get_player_role

#: A mistake is assumed to be e times less likely for each such cost, per $1. Otherwise
#: the costliest mistakes, such as hitting 20, would fill the drill.
OBVIOUSNESS_COST = 0.15
#: The number of counts on each side of an index at which it is asked.
COUNTS_PER_SIDE = 3
#: Rarer hands are not drawn to.
MIN_PROBABILITY = 1e-5

#: The sorted pips of a hand.
Pips = tuple[int, ...]
#: Requests, each with its probability per round.
Requests = Sequence[tuple[PlayQuestion, float]]


@dataclass(eq=False)
class DrillItem:
    """One cell and its correct response. It is asked as any of `requests`.

    With a counting system, it is asked at any of `counts`.
    """

    requests: Requests
    weight: float
    counts: Sequence[int] = ()


def list_basic_items(coach: Coach) -> list[DrillItem]:
    """Return each cell, weighted by its frequency and the cost of its likeliest error.

    It omits the hands whose cards make the chart's response wrong.
    """
    items = []
    for requests in _group_requests(coach):
        kept_requests, weight = [], 0.0
        for request, probability in requests:
            context = DecisionContext(request, True)
            values = coach.compute_response_values(context)
            value = values.pop(coach.get_chart_response(context))
            if (cost := value - max(values.values())) > 0:
                kept_requests.append((request, probability))
                weight += probability * cost * exp(-cost / OBVIOUSNESS_COST)
        if kept_requests:
            items.append(DrillItem(kept_requests, weight))
    return items


def list_index_items(coach: Coach) -> list[DrillItem]:
    """Return both sides of each index, weighted by the root of its cell's frequency.

    By frequency itself, insurance and 15 and 16 against 10 would be a third of a drill.
    """
    items = []
    for requests in _group_requests(coach):
        context = DecisionContext(requests[0][0], True)
        weight = sqrt(sum(probability for _, probability in requests))
        for index in coach.list_indices(context):
            for count in (index.count - 1, index.count):
                counts = _list_similar_counts(coach, replace(context, true_count=count))
                items.append(DrillItem(requests, weight, counts))
    return items


def _list_similar_counts(coach: Coach, context: DecisionContext) -> list[int]:
    """Return the counts near that of `context` that have the same response."""
    response = coach.get_chart_response(context)
    return [
        count
        for count in TRUE_COUNTS
        if abs(count - context.true_count) < COUNTS_PER_SIDE
        and coach.get_chart_response(replace(context, true_count=count)) == response
    ]


def _group_requests(coach: Coach) -> list[Requests]:
    """Return the requests of unsplit hands, grouped by cell and legal responses."""
    groups = defaultdict(list)
    for upcard in CARD_BY_PIPS.values():
        for request, probability in _iterate_requests(coach, upcard):
            choices = request.moves if isinstance(request, Turn) else request.offer
            cell = coach.format_cell(DecisionContext(request, True))
            groups[cell, choices].append((request, probability))
    return list(groups.values())


def _iterate_requests(
    coach: Coach, upcard: Card
) -> Iterator[tuple[PlayQuestion, float]]:
    """Yield what a fresh shoe asks of basic strategy, if the dealer has no natural."""
    rules = coach.rules
    composition = build_full_composition(rules.decks)
    # One order in which each hand is drawn, and the probability of all its orders.
    hands: dict[Pips, Hand] = {(): Hand()}
    level: dict[Pips, float] = {(): composition[upcard.pips - 1] / rules.shoe_size}
    while level:
        next_level: dict[Pips, float] = defaultdict(float)
        for pips, probability in level.items():
            hand, draws = hands[pips], len(pips) < 2
            seen = (upcard, *hand.cards)
            if moves := () if draws else rules.get_legal_moves(hand, upcard):
                if len(pips) == 2 and rules.offers_early_surrender(upcard):
                    yield Offer(0, "surrender", hand, upcard, seen), probability
                if len(pips) == 2 and rules.offers_insurance(upcard):
                    yield Offer(0, "insurance", hand, upcard, seen), probability
                yield Turn(0, hand, upcard, moves, seen, 1, 1), probability
                is_hit = coach.basic_chart.select_move(hand, upcard, moves) == HIT
                draws = is_hit and probability > MIN_PROBABILITY
            for card in CARD_BY_PIPS.values() if draws else ():
                copies = composition[card.pips - 1] - seen.count(card)
                if copies > 0:
                    key = tuple(sorted((*pips, card.pips)))
                    hands.setdefault(key, hand.add(card))
                    next_level[key] += (
                        probability * copies / (rules.shoe_size - len(seen))
                    )
        level = next_level


def list_mistake_items(
    coach: Coach, trace: Trace, counter: Optional[CardCounter]
) -> list[DrillItem]:
    """Return the cells in which the people of `trace` erred, by descending cost."""
    requests: dict[object, list[tuple[PlayQuestion, float]]] = defaultdict(list)
    costs: dict[object, float] = defaultdict(float)
    counts = {}
    for context, response, bet_cents in _iterate_decisions(trace, counter):
        if response == coach.get_chart_response(context):
            continue
        assessment = coach.assess_decision(context, response, bet_cents)
        if not assessment.is_correct:
            key: object = assessment.cell, assessment.correct_response
            requests[key].append((context.request, 1.0))
            costs[key] += assessment.cost_cents
            counts[key] = _list_similar_counts(coach, context) if counter else []
    keys = sorted(costs, key=lambda key: -costs[key])
    return [DrillItem(requests[key], 0, counts[key]) for key in keys]


def _iterate_decisions(
    trace: Trace, counter: Optional[CardCounter]
) -> Iterator[tuple[DecisionContext, str, int]]:
    """Yield each decision of a person who had a bet, its response and that bet."""
    labels = [str(seat.get("player")) for seat in trace.header.seats]
    seats = [n for n, label in enumerate(labels, 1) if label.split(":")[0] == "human"]
    roles = {*map(get_player_role, seats or [1])}
    requests: dict[str, PlayQuestion] = {}
    funds: dict[str, int] = {}
    bets: dict[str, int] = {}
    discards: list[Card] = []
    for line in trace:
        message = line.message
        if isinstance(message, Reshuffled) and counter:
            counter.reset()
            discards = []
        elif isinstance(message, Settled) and line.receiver == TABLE and counter:
            counter.add_cards(message.cards)
            discards = [*discards, *message.cards]
        elif isinstance(message, BetRequest):
            funds[line.receiver] = message.funds or 0
        elif isinstance(message, Bet):
            bets[line.sender] = message.amount
        elif isinstance(message, (Turn, Offer)) and line.receiver in roles:
            requests[line.receiver] = message
        elif isinstance(message, (Decision, Reply)) and line.sender in requests:
            request, bet_cents = requests.pop(line.sender), bets.get(line.sender, 0)
            if request.find_answer_error(message) or not bet_cents:
                continue
            context = DecisionContext(request, funds[line.sender] >= 2 * bet_cents)
            if counter:
                true_count = counter.get_true_count(request.seen)
                context = replace(context, discards=discards, true_count=true_count)
            if isinstance(message, Decision):
                yield context, message.move, bet_cents
            else:
                yield context, YES if message.accept else NO, bet_cents
