"""Keeps the count at a blackjack table, and reviews bets, moves and counts."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, Optional

from upcard.actors.strategy.bet_coach import BetCoach
from upcard.actors.strategy.coach import (
    Assessment,
    Coach,
    DecisionContext,
    group_mistakes,
)
from upcard.actors.strategy.counting.counter import CardCounter, build_count_tables
from upcard.actors.strategy.counting.ramp import Ramp
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.cli.human.prompts import HelpLines, Page, StyledText, build_help
from upcard.cli.human.tray import DECK_SIZE, DiscardTray
from upcard.protocol.blackjack.messages import Settled
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import BetRequest, Message, Reshuffled
from upcard.protocol.money import DOLLAR, format_dollars
from upcard.protocol.terms import Terms

#: The minimum and maximum number of rounds between questions on a hidden count.
QUIZ_INTERVAL = (2, 5)

#: A true count is accepted within this distance of the unrounded quotient.
TRUE_COUNT_TOLERANCE = 0.25

#: The inputs that select each move, besides its name. The first is its shortcut key.
MOVE_ALIASES = {
    "hit": ("h",),
    "stand": ("s", "stick", "stay"),
    "double": ("d",),
    "split": ("p",),
    "surrender": ("r",),
}
CHOICE_DESCRIPTIONS = {
    "hit": "take a card",
    "stand": "take no more cards",
    "double": "double the bet, for exactly one more card",
    "split": "play the pair as two hands, each for the bet",
    "surrender": "give up, and keep half the bet",
    "yes": "accept the offer",
    "no": "decline the offer",
}


class Review(NamedTuple):
    text: str
    is_correct: bool
    names_index: bool = False


class TableCount:
    """The count, the `discards` since the last shuffle, and the quiz on the count."""

    def __init__(self, system: CountingSystem, decks: int, is_hidden: bool) -> None:
        self.system, self.is_hidden = system, is_hidden
        self.counter = CardCounter(build_count_tables(system, decks))
        self.discards: list[Card] = []
        self.initial_count = system.get_initial_count(decks)
        #: By seat and name of the count, whether each answer to the quiz was correct.
        self.quiz_results: dict[tuple[int, str], list[bool]] = defaultdict(list)
        self._rounds_since_question = 0

    def apply_message(self, message: Message) -> None:
        if isinstance(message, Reshuffled):
            self.set_discards(())
        elif isinstance(message, Settled):
            self.counter.add_cards(message.cards)
            self.discards += message.cards
            self._rounds_since_question += 1

    def set_discards(self, cards: Sequence[Card]) -> None:
        self.discards = list(cards)
        self.counter.reset()
        self.counter.add_cards(cards)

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
            "The true count is the running count over the decks not in the tray.",
        )

    def list_quiz_names(self) -> list[str]:
        """Return the counts for which the quiz asks, in order."""
        return ["running count", "true count"][: 1 + self.system.is_balanced]

    def review_count(
        self, seat: int, name: str, answer: float, tray: DiscardTray
    ) -> Review:
        """A true count may come from the exact decks or from the tray's estimate."""
        running_count = expected = self.counter.get_running_count()
        is_correct, reason = answer == expected, ""
        if name == "true count":
            tables, decks_left = self.counter.tables, tray.decks - tray.estimated_decks
            expected = tables.convert_count(
                round(running_count * tables.scale),
                round(tray.estimated_decks * DECK_SIZE),
            )
            low, high = sorted([expected, self.counter.get_true_count()])
            quotient = running_count / decks_left
            error = abs(answer - quotient)
            is_correct = low <= answer <= high or error <= TRUE_COUNT_TOLERANCE
            expected = answer if is_correct else expected
            reason = f": {running_count:+g} over {decks_left:g} decks left"
            reason += f" is {quotient:+.1f}"
            if not is_correct and self.system.method.rounding == "floor":
                reason += ", rounded down"
        self.quiz_results[seat, name].append(is_correct)
        suffix = ", as you said" if is_correct else f", not {answer:+g}"
        return Review(f"the {name} is {expected:+g}{suffix}{reason}.", is_correct)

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
    generate. With a `ramp`, bets are reviewed. A drill has no bets, so it gives each
    cost as a percentage of the bet.
    """

    reviews_moves: bool = False
    count: Optional[TableCount] = None
    resolve_system: Optional[Callable[[], CountingSystem]] = None
    ramp: Optional[Ramp] = None
    is_drill: bool = False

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
        hint = "At a move, c shows the chart, and ? the value of each choice."
        if not self.reviews_moves:
            hint += " Start with --coach to have every move reviewed."
        if self.count and self.count.is_hidden:
            hint += " The count is hidden: keep it yourself."
        return hint


class SeatCoach:
    """Reviews one person's bets and moves, and keeps their scores.

    Its help, chart and review are about the person's most recent question.
    """

    def __init__(self, training: Training, rules: Rules) -> None:
        self.training, self.count, self.rules = training, training.count, rules
        self.bet_coach = BetCoach(training.ramp) if training.ramp else None
        self.chart_page = Page("chart", self._render_chart)
        self._assessments: list[Assessment] = []
        self.move_coach = Coach(rules, training.resolve_system)
        self._context: Optional[DecisionContext] = None

    def set_question(self, request: PlayQuestion, has_funds: bool) -> None:
        """`has_funds` is whether the bankroll covers a second bet."""
        count = self.count
        discards = tuple(count.discards) if count else None
        true_count = count.counter.get_true_count(request.seen) if count else 0
        self._context = DecisionContext(request, has_funds, discards, true_count)

    @property
    def context(self) -> DecisionContext:
        assert self._context
        return self._context

    def list_scores(self, seat: int) -> list[str]:
        """Return the summary of the moves, bets and counts reviewed."""
        lines = self._list_decision_scores()
        if self.bet_coach and (total := self.bet_coach.bet_count):
            lines.append(_format_score(self.bet_coach.correct_count, total, "bets"))
        for name in self.count.list_quiz_names() if self.count else ():
            if results := self.count and self.count.quiz_results[seat, name]:
                lines.append(_format_score(sum(results), len(results), f"{name}s"))
        return lines

    def _list_decision_scores(self) -> list[str]:
        """Return the score of the decisions, and a line for each distinct mistake."""
        if not (assessments := self._assessments):
            return []
        correct_count = sum(each.is_correct for each in assessments)
        score = _format_score(correct_count, len(assessments), "decisions")
        if not (mistakes := group_mistakes(assessments)):
            return [score]
        total = self._format_cost(sum(each.cost_cents for each in mistakes))
        total += " of one bet" * self.training.is_drill
        lines = [
            f"{score} The expected cost of the mistakes was {total}.",
            "Mistakes, costliest first:",
        ]
        for each in mistakes:
            text = f"{each.cell}: {_format_action(each, each.correct_response)}"
            text += "" if each.offer else f", not {each.response}"
            text += f" (index {each.index.count:+})" if each.index else ""
            text += f", {each.times} times" * (each.times > 1)
            lines.append(f"{self._format_cost(each.cost_cents):>10}  {text}")
        return lines

    def _format_cost(self, cents: float) -> str:
        """Return `cents` as dollars, or in a drill as a percentage of its $1 bet."""
        if self.training.is_drill:
            return f"{cents / DOLLAR:.2%}"
        decimals = 4 if 0 < cents < 10 else 2
        return f"${cents / DOLLAR:,.{decimals}f}"

    def build_help(self) -> HelpLines:
        source = "the unseen cards" if self.count else "a fresh shoe"
        unit, quit_effect = "$1", "stand, settle and leave"
        if self.training.is_drill:
            unit, quit_effect = "unit", "end the drill"
        heading = f"Exact value of each choice per {unit} bet, from {source}:"
        lines = [[(heading, "dim")]]
        values = self.move_coach.compute_response_values(self.context)
        for choice, value in values.items():
            key = MOVE_ALIASES[choice][0] if choice in MOVE_ALIASES else choice[0]
            description = CHOICE_DESCRIPTIONS[choice], "dim"
            lines.append([(f"{key}  {choice:<10}{value:+.4f}  ", ""), description])
        quit_parts = (f"q  {'quit':<19}", ""), (quit_effect, "dim")
        return [*lines, [*quit_parts, ("     c  chart", "")]]

    def _render_chart(self, width: int) -> HelpLines:
        from upcard.cli.human.chart import MARK, render_chart  # imports the solver

        coach, keys, true_count, caption = self.move_coach, [], 0, ""
        if context := self._context:
            keys, true_count = coach.list_cell_keys(context), context.true_count
            caption = f"{MARK} Your hand: {coach.format_cell(context)}. " * bool(keys)
            if not keys:
                caption = f"Insurance: {coach.get_chart_response(context)}. "
        elif self.count:
            true_count = self.count.counter.get_true_count()
        condition = self.count.format_condition(true_count) if self.count else ""
        caption += f"The chart{condition}." if condition else "Basic strategy."
        chart = coach.get_chart(true_count)
        return render_chart(chart, self.rules, keys, caption, width)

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

    def review_choice(self, choice: str, bet_cents: int) -> Review:
        assessment = self.move_coach.assess_decision(self.context, choice, bet_cents)
        return self.record_assessment(assessment, bet_cents)

    def record_assessment(self, assessment: Assessment, bet_cents: int) -> Review:
        """Add `assessment` to the scores, and return its review."""
        self._assessments.append(assessment)
        action = _format_action(assessment, assessment.correct_response)
        cell = "" if assessment.offer == "insurance" else f"on {assessment.cell} "
        if self.count and (assessment.index or not assessment.is_correct):
            action += self.count.format_condition(self.context.true_count)
        if assessment.is_correct:
            text = f"{cell}it was correct to {action}."
        elif cents := assessment.cost_cents:
            unit_cost = f" ({cents / bet_cents:.4f} per $1)" * (bet_cents != DOLLAR)
            cost = self._format_cost(cents) + " of the bet" * self.training.is_drill
            text = f"{cell}it was better to {action}, by {cost} on average{unit_cost}."
        else:
            text = f"{cell}the play is to {action}, though it is close."
        if index := assessment.index:
            above = _format_action(assessment, index.at_or_above)
            text += f" The index is {index.count:+}: {above} at {index.count:+} or more"
            text += "." if assessment.offer else f", else {index.below}."
        return Review(text, assessment.is_correct, bool(index))


def _format_action(assessment: Assessment, response: str) -> str:
    if not assessment.offer:
        return response
    return f"{'take' if response == 'yes' else 'decline'} {assessment.offer}"


def parse_count(text: str) -> float:
    if not re.fullmatch(r"[+-]?(\d{1,4}(\.\d)?|\.\d)", text, re.ASCII):
        raise InputError(
            f"{quote_value(text)} is not a count; expected a number, such as 3 or -1.5"
        )
    return float(text)


def _format_score(correct_count: int, total: int, noun: str) -> str:
    percentage = f"{correct_count / total:.0%}"
    return f"Coach: {correct_count} of {total} {noun} were correct ({percentage})."
