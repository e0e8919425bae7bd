"""Keeps the count at a blackjack table, and reviews bets, moves and counts."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, NamedTuple, Optional, Union

from upcard.actors.strategy.bet_coach import BetCoach
from upcard.actors.strategy.counting.counter import CardCounter, build_count_tables
from upcard.actors.strategy.counting.ramp import Ramp
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.cli.human.prompts import HelpLines, Prompt, StyledText, build_help
from upcard.protocol.blackjack.messages import Offer, Settled, Turn
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import BetRequest, Message, Reshuffled
from upcard.protocol.money import DOLLAR, format_dollars
from upcard.protocol.terms import Terms

if TYPE_CHECKING:
    from upcard.actors.strategy.coach import Coach, DecisionContext

DecisionRequest = Union[Turn, Offer]

#: The minimum and maximum number of rounds between questions on a hidden count.
QUIZ_INTERVAL = (2, 5)

QUIZ_QUESTION = "What is the running count?"
QUIZ_PROMPT = Prompt(QUIZ_QUESTION, QUIZ_QUESTION, {}, accepts_number=True)


class Review(NamedTuple):
    text: str
    is_correct: bool


class TableCount:
    """The count, the `discards` since the last shuffle, and the quiz on the count."""

    def __init__(self, system: CountingSystem, decks: int, is_hidden: bool) -> None:
        self.system, self.is_hidden = system, is_hidden
        self.counter = CardCounter(build_count_tables(system, decks))
        self.discards: list[Card] = []
        self.initial_count = system.get_initial_count(decks)
        #: By seat, whether each answer to the quiz was correct.
        self.quiz_results: dict[int, list[bool]] = defaultdict(list)
        self._rounds_since_question = 0

    def apply_message(self, message: Message) -> None:
        if isinstance(message, Reshuffled):
            self.counter.reset()
            self.discards.clear()
        elif isinstance(message, Settled):
            self.counter.add_cards(message.cards)
            self.discards += message.cards
            self._rounds_since_question += 1

    def is_question_due(self, random: Random) -> bool:
        """Return whether to ask for the count now, and if so restart the interval."""
        if not (self.is_hidden and self.discards):
            return False
        if self._rounds_since_question < random.randint(*QUIZ_INTERVAL):
            return False
        self._rounds_since_question = 0
        return True

    def build_quiz_help(self) -> HelpLines:
        tags = self.system.get_tags_by_key()
        return build_help(
            f"Start at {self.initial_count} after a shuffle, and add each card's tag:",
            "  ".join(f"{key}:{tag:+g}" for key, tag in tags.items()),
        )

    def review_count(self, seat: int, answer: float) -> Review:
        expected = self.counter.get_running_count()
        self.quiz_results[seat].append(is_correct := answer == expected)
        suffix = ", as you said" if is_correct else f", not {answer:+g}"
        return Review(f"the running count is {expected:+g}{suffix}.", is_correct)

    def format_counts(self, seen_cards: tuple[Card, ...]) -> str:
        text = f"Running count {self.counter.get_running_count(seen_cards):+g}"
        if self.system.is_balanced:
            text += f", true count {self.counter.get_true_count(seen_cards):+}"
        if self.system.method.counts_aces and not seen_cards:
            text += f", adjusted for aces {self.counter.get_betting_count():+}"
        return text

    def format_condition(self, count: int) -> str:
        """Return a phrase that qualifies advice, and omits a hidden `count`."""
        if self.is_hidden:
            return " at this count"
        return f" at a {self.system.count_name} of {count:+}"


@dataclass(frozen=True)
class Training:
    """The coaching and counting that everyone at the keyboard shares.

    `resolve_system` returns the counting system with its indices, which are slow to
    generate. With a `ramp`, bets are reviewed.
    """

    reviews_moves: bool = False
    count: Optional[TableCount] = None
    resolve_system: Optional[Callable[[], CountingSystem]] = None
    ramp: Optional[Ramp] = None

    def list_introduction(self, terms: Terms) -> list[StyledText]:
        """Return the counting method, if it is not the default, and the ramp."""
        lines = []
        if self.count:
            system = self.count.system
            if phrases := system.list_method_phrases(terms.rules.decks):
                lines.append(f"Count: {', '.join([system.name, *phrases])}.")
            if ramp := self.ramp:
                unit = f", in units of {format_dollars(terms.min_bet)}"
                suffix = "" if ramp.is_in_dollars else unit
                lines.append(f"Ramp by {system.count_name}: {ramp}{suffix}.")
        return [(line, "dim") for line in lines]

    def format_hint(self) -> str:
        hint = "At a move, ? shows the value of each choice."
        if not self.reviews_moves:
            hint += " Start with --coach to have every move reviewed."
        if self.count and self.count.is_hidden:
            hint += " The count is hidden: keep it yourself."
        return hint


class SeatCoach:
    """Reviews one person's bets and moves, and keeps their scores."""

    def __init__(self, training: Training, rules: Rules) -> None:
        self.training, self.count, self.rules = training, training.count, rules
        self.bet_coach = BetCoach(training.ramp) if training.ramp else None

    @cached_property
    def move_coach(self) -> "Coach":
        from upcard.actors.strategy.coach import Coach  # slow: imports the solver

        return Coach(self.rules, self.training.resolve_system)

    def list_scores(self, seat: int) -> list[str]:
        """Return a summary line for each of the moves, bets and counts reviewed."""
        lines = []
        if self.training.reviews_moves and (total := self.move_coach.decision_count):
            score = _format_score(
                total - self.move_coach.mistake_count, total, "decisions"
            )
            cost = _format_cost(self.move_coach.total_cost_cents)
            lines.append(f"{score} The expected cost of the mistakes was {cost}.")
        if self.bet_coach and (total := self.bet_coach.bet_count):
            lines.append(_format_score(self.bet_coach.correct_count, total, "bets"))
        if self.count and (results := self.count.quiz_results[seat]):
            lines.append(_format_score(sum(results), len(results), "counts"))
        return lines

    def compute_values(
        self, request: DecisionRequest, has_funds: bool
    ) -> dict[str, float]:
        """Return each choice's expected value. `has_funds` covers a second bet."""
        return self.move_coach.compute_response_values(
            self._build_context(request, has_funds)
        )

    def review_bet(self, request: BetRequest, cents: int) -> Optional[Review]:
        if not (self.bet_coach and self.count):
            return None
        count = self.count.counter.get_betting_count()
        expected = self.bet_coach.review_bet(request, count, cents)
        if expected is None:
            return Review(f"{format_dollars(cents)} was the correct bet.", True)
        text = (
            f"the ramp bets {format_dollars(expected)}"
            f"{self.count.format_condition(count)}, not {format_dollars(cents)}."
        )
        return Review(text, False)

    def review_choice(
        self, request: DecisionRequest, has_funds: bool, choice: str, bet_cents: int
    ) -> Review:
        context = self._build_context(request, has_funds)
        advice = self.move_coach.review_decision(context, choice, bet_cents)
        action = advice.correct_response if advice else choice
        if isinstance(request, Offer):
            action = f"{'take' if action == 'yes' else 'decline'} {request.offer}"
        if not advice:
            text = f"it was correct to {action} on {request.hand.total_text}."
            return Review(text, True)
        if self.count:
            action += self.count.format_condition(context.true_count)
        unit_cost = f"{advice.cost_cents / bet_cents:.4f} per $1"
        reason = f"by {_format_cost(advice.cost_cents)} on average ({unit_cost})"
        text = f"on {request.hand.total_text} it was better to {action}, {reason}."
        return Review(text, False)

    def _build_context(
        self, request: DecisionRequest, has_funds: bool
    ) -> "DecisionContext":
        from upcard.actors.strategy.coach import DecisionContext

        if not self.count:
            return DecisionContext(request, has_funds)
        true_count = self.count.counter.get_true_count(request.seen)
        return DecisionContext(request, has_funds, self.count.discards, true_count)


def parse_count(text: str) -> float:
    if not re.fullmatch(r"[+-]?(\d{1,4}(\.\d)?|\.\d)", text, re.ASCII):
        raise InputError(
            f"{quote_value(text)} is not a count; expected a number, such as 3 or -1.5"
        )
    return float(text)


def _format_score(correct_count: int, total: int, noun: str) -> str:
    percentage = f"{correct_count / total:.0%}"
    return f"Coach: {correct_count} of {total} {noun} were correct ({percentage})."


def _format_cost(cents: float) -> str:
    """Return `cents` as dollars, with four decimals for amounts below 10 cents."""
    decimals = 4 if 0 < cents < 10 else 2
    return f"${cents / DOLLAR:,.{decimals}f}"
