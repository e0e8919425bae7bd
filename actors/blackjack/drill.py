"""A drill: stacked hands, each played as a session of one round and one decision."""

import inspect
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from random import Random
from typing import Any, Optional, TypeVar, Union

from upcard.actors.blackjack.players import Player
from upcard.actors.files.input import FilePath
from upcard.actors.game.registry import get_game, resolve_rules
from upcard.actors.records.reader import open_trace
from upcard.actors.records.recorder import record_messages
from upcard.actors.records.tools import check_trace
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import SessionTasks
from upcard.actors.runtime.tasks import make_blocking, require_trio, run_in_thread
from upcard.actors.strategy.coach import (
    NO,
    YES,
    Assessment,
    Coach,
    DecisionContext,
    group_mistakes,
)
from upcard.actors.strategy.counting.counter import CardCounter, build_count_tables
from upcard.actors.strategy.drill_items import (
    DrillItem,
    list_basic_items,
    list_index_items,
    list_mistake_items,
)
from upcard.actors.strategy.indices.selection import (
    IndexSelection,
    resolve_counting_system,
)
from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.protocol.blackjack.messages import Decision, Offer, Reply, Turn
from upcard.protocol.blackjack.rules import HIT, Rules
from upcard.protocol.cards import FULL_DECK, Card
from upcard.protocol.errors import InputError, join_alternatives, quote_value
from upcard.protocol.money import DOLLAR
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.structs import replace_fields
from upcard.protocol.terms import MAX_HANDS, Terms, resolve_seed
from upcard.protocol.trace import Line

T = TypeVar("T")
MaybeAwaitable = Union[T, Awaitable[T]]

#: Returns a legal move, `yes` or `no` for an offer, or None to end the drill.
Responder = Callable[[DecisionContext], MaybeAwaitable[Optional[str]]]

DEFAULT_HANDS = 50
#: The minimum number of other hands before a missed one is dealt again.
REPEAT_INTERVAL = 2
#: Multiplies the weight of a cell after each correct response.
CORRECT_WEIGHT_FACTOR = 0.25
#: The number of shoe depths at which to look for a count before omitting its item.
MAX_DEPTH_ATTEMPTS = 10


@dataclass(frozen=True)
class DrillResult:
    """The `assessments` of a drill, in order. Costs are for a bet of $1.

    It has no winnings, because stacked hands say nothing about a return.
    """

    rules: Rules
    seed: int
    assessments: tuple[Assessment, ...]
    #: The missed cells that have not since been answered correctly.
    missed_cells: tuple[str, ...]

    @property
    def correct_count(self) -> int:
        return sum(each.is_correct for each in self.assessments)

    @property
    def mistakes(self) -> list[Assessment]:
        """Each distinct mistake, by descending total cost."""
        return group_mistakes(self.assessments)

    def as_dict(self) -> dict[str, object]:
        return {
            "rules": self.rules,
            "seed": self.seed,
            "hands": len(self.assessments),
            "correct": self.correct_count,
            "mistakes": [asdict(each) for each in self.mistakes],
            "missed_cells": list(self.missed_cells),
            "assessments": [asdict(each) for each in self.assessments],
        }


class DrillPlayer(Player):
    """Hits until it has the cards of `target`, and gives that one question to `ask`."""

    def __init__(
        self,
        target: PlayQuestion,
        ask: Callable[[PlayQuestion], Awaitable[Optional[str]]],
    ) -> None:
        self._target: Optional[PlayQuestion] = target
        self._ask = ask

    async def on_offer(self, offer: Offer) -> None:
        response = None
        if isinstance(self._target, Offer) and self._target.offer == offer.offer:
            self._target, response = None, await self._ask(offer)
        self.send_answer(Reply(offer.number, response == YES))

    async def on_turn(self, turn: Turn) -> None:
        move = None
        if self._target and len(turn.hand.cards) < len(self._target.hand.cards):
            move = HIT
        elif self._target:
            self._target, move = None, await self._ask(turn)
        answer = Decision(turn.number, move) if move else turn.create_default_answer()
        self.send_answer(answer)


class Drill:
    """Chooses each hand from the responses so far. See `drill` for the arguments."""

    def __init__(
        self,
        rules: Optional[Rules] = None,
        *,
        hands: int = DEFAULT_HANDS,
        seed: Optional[int] = None,
        earlier_trace: Optional[FilePath] = None,
        count: Optional[FilePath] = None,
        indices: IndexSelection = None,
        **method_options: object,
    ) -> None:
        with parameter_context("hands"):
            self.hand_limit = parse_integer(hands, 1, MAX_HANDS)
        self.seed, self.rules = resolve_seed(seed), _resolve_rules(rules, earlier_trace)
        self.system, self._counter = None, None
        if count is not None:
            if self.rules.reshuffle_below == self.rules.shoe_size:
                raise InputError("needs rules that do not shuffle every round", "count")
            self.system = system = resolve_counting_system(
                count, self.rules, indices, **method_options
            )
            self._counter = CardCounter(build_count_tables(system, self.rules.decks))
            self.coach = Coach(self.rules, lambda: system)
            self._items = list_index_items(self.coach)
            if not self._items:
                raise InputError("has no indices to drill under these rules", "count")
        else:
            for name, value in (method_options | {"indices": indices}).items():
                if value is not None:
                    raise InputError("requires `count`", name)
            self.coach = Coach(self.rules, None)
            self._items = list_basic_items(self.coach)
        #: The items of the next hands. None stands for a weighted random choice.
        self._queue: deque[Optional[DrillItem]] = deque()
        #: The distinct mistakes in `earlier_trace`, or None if there is no trace.
        self.earlier_mistake_count: Optional[int] = None
        if earlier_trace is not None:
            with open_trace(earlier_trace) as trace:
                self._queue += list_mistake_items(self.coach, trace, self._counter)
            self.earlier_mistake_count = len(self._queue)
        self._random = Random(f"drill {self.seed}")
        self._assessments: list[Assessment] = []
        self._missed_cells: dict[DrillItem, str] = {}

    @property
    def result(self) -> DrillResult:
        """The result so far."""
        missed_cells = tuple(dict.fromkeys(self._missed_cells.values()))
        return DrillResult(
            self.rules, self.seed, tuple(self._assessments), missed_cells
        )

    async def run(
        self,
        respond: Responder,
        on_assessment: Optional[Callable[[Assessment], MaybeAwaitable[None]]] = None,
        on_line: Optional[Callable[[Line], None]] = None,
    ) -> DrillResult:
        """Deal hands until the limit, or until `respond` returns None.

        `on_assessment` is called before the Dealer gets the response.
        """
        is_open = True
        errors: list[Exception] = []

        async def ask(
            item: DrillItem, discards: Optional[list[Card]], request: PlayQuestion
        ) -> Optional[str]:
            nonlocal is_open
            true_count = self._get_count(discards or (), request.seen)
            context = DecisionContext(request, True, discards, true_count)
            try:
                response: Optional[str] = await _await_result(respond(context))
                if is_open := response is not None:
                    assessment = await self._record_response(item, context, response)
                    await _await_result(on_assessment and on_assessment(assessment))
            except Exception as error:  # the caller's own, so not an actor's crash
                errors.append(error)
                return None
            return response

        rules = replace_fields(Rules, self.rules, seats=1)
        while is_open and len(self._assessments) < self.hand_limit:
            if not (item := self._select_item()):
                break
            requests, probabilities = zip(*item.requests)
            [target] = self._random.choices(requests, probabilities)
            cards, seen = self._stack_cards(target)
            discards = self._select_discards(item, cards, seen) if item.counts else None
            if item.counts and discards is None:
                item.weight = 0
                continue
            session = Session(
                Terms(rules, self.seed, cards=cards, rounds=1),
                1,
                [partial(DrillPlayer, target, partial(ask, item, discards))],
                interceptor=record_messages(on_line) if on_line else None,
            )
            await SessionTasks(session).run_session()
            if errors:
                raise errors[0]
        return self.result

    def _select_item(self) -> Optional[DrillItem]:
        if self._queue and (item := self._queue.popleft()):
            return item
        items = [e for e in self._items if e.weight and e not in self._queue]
        if not items:
            return self._select_item() if self._queue else None
        return self._random.choices(items, [each.weight for each in items])[0]

    async def _record_response(
        self, item: DrillItem, context: DecisionContext, response: Any
    ) -> Assessment:
        request = context.request
        choices = request.moves if isinstance(request, Turn) else (YES, NO)
        if response not in choices:
            problem = f"must return {join_alternatives([*choices, 'None'])}"
            raise InputError(f"{problem}, not {quote_value(response)}", "respond")
        # The person knows only the count, so the exact shoe cannot excuse a response.
        assessment = await run_in_thread(
            self.coach.assess_decision, context, response, DOLLAR, bool(self.system)
        )
        self._assessments.append(assessment)
        if assessment.is_correct:
            self._missed_cells.pop(item, None)
            if item.weight > 1e-100:  # a weight of 0 would remove the item
                item.weight *= CORRECT_WEIGHT_FACTOR
        else:
            self._missed_cells[item] = assessment.cell
            # At least one new hand precedes each repeat, so misses cannot fill a drill.
            self._queue += [None] * max(1, REPEAT_INTERVAL - len(self._queue))
            self._queue.append(item)
        return assessment

    def _stack_cards(self, target: PlayQuestion) -> tuple[tuple[Card, ...], list[Card]]:
        """Return the top of a shoe that deals `target`, and its face-up cards."""
        shoe = self._random.sample(FULL_DECK * self.rules.decks, self.rules.shoe_size)
        first, *others = target.hand.cards
        seen = []
        for expected in (first, target.upcard, *others):
            seen.append(next(card for card in shoe if card.pips == expected.pips))
            shoe.remove(seen[-1])
        hole_cards = [card for card in shoe if 1 < card.pips < 10][:1]  # no natural
        if self.rules.hole_card == "none":
            hole_cards = []
        return (*seen[:3], *hole_cards, *seen[3:]), seen

    def _get_count(self, discards: Sequence[Card], seen: Sequence[Card]) -> int:
        if not self._counter:
            return 0
        self._counter.reset()
        return self._counter.get_true_count([*discards, *seen])

    def _select_discards(
        self, item: DrillItem, stacked_cards: Sequence[Card], seen: Sequence[Card]
    ) -> Optional[list[Card]]:
        """Return typical discards that give one of `item.counts`, if there are any."""
        assert self.system
        get_tag, size = self.system.get_tag, self.rules.shoe_size
        shoe = list(FULL_DECK * self.rules.decks)  # any slice has the ranks evenly
        for card in stacked_cards:
            shoe.remove(card)
        for _ in range(MAX_DEPTH_ATTEMPTS):
            depth = self._random.randint(size // 6, size // 2)
            discards, target = shoe[:depth], self._random.choice(item.counts)
            sign = 1 if target > self._get_count(discards, seen) else -1
            added = (card for card in shoe[depth:] if get_tag(card) * sign > 0)
            removed = (card for card in shoe[:depth] if get_tag(card) * sign < 0)
            for step, card in enumerate(chain.from_iterable(zip(added, removed))):
                if (target - self._get_count(discards, seen)) * sign <= 0:
                    break
                discards.remove(card) if step % 2 else discards.append(card)
            if self._get_count(discards, seen) in item.counts:
                return discards
        return None


async def _await_result(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def _resolve_rules(rules: Optional[Rules], earlier_trace: Optional[FilePath]) -> Rules:
    """Return the rules of `earlier_trace`, which must be a valid game, or `rules`."""
    resolved: Any = resolve_rules(rules or get_game("blackjack").rules())
    if earlier_trace is not None:
        if rules is not None:
            raise InputError("cannot be used with a trace, which records them", "rules")
        with open_trace(earlier_trace) as trace:
            terms = trace.header.terms
        if terms.rules.game != "blackjack" or terms.is_shared or not terms.bankroll:
            raise InputError(
                f"{earlier_trace}: is not a trace of upcard play blackjack"
            )
        if problem := check_trace(earlier_trace).problem:
            raise InputError(problem)
        resolved = terms.rules
    if not isinstance(resolved, Rules):
        raise InputError(f"must be those of blackjack, not {resolved.game}", "rules")
    return resolved


async def drill_async(
    respond: Responder,
    rules: Optional[Rules] = None,
    *,
    hands: int = DEFAULT_HANDS,
    seed: Optional[int] = None,
    earlier_trace: Optional[FilePath] = None,
    count: Optional[FilePath] = None,
    indices: IndexSelection = None,
    **method_options: object,
) -> DrillResult:
    """Deal `hands` that are worth practising, and ask `respond` one decision in each.

    A missed cell is dealt again until it is answered correctly. With `count`, the cells
    are those with an index, at counts on both sides of it. `indices` and
    `method_options` are those of `strategy`. `earlier_trace` is a trace of `play`: it
    supplies the rules, and its mistakes are dealt first, the costliest first.
    """
    require_trio()
    return await Drill(
        rules,
        hands=hands,
        seed=seed,
        earlier_trace=earlier_trace,
        count=count,
        indices=indices,
        **method_options,
    ).run(respond)


drill = make_blocking(drill_async)
