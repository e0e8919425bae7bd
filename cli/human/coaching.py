"""Reviews a person's bets and moves at blackjack, and keeps their scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Optional

from upcard.actors.strategy.bet_coach import BetCoach
from upcard.actors.strategy.counting.ramp import Ramp
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.cli.human.counting import CountQuiz, TableCount
from upcard.cli.human.view import BlackjackView, DecisionRequest
from upcard.protocol.blackjack.messages import Offer
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.messages import BetRequest
from upcard.protocol.money import DOLLAR, format_dollars

if TYPE_CHECKING:
    from upcard.actors.strategy.coach import Coach, DecisionContext


@dataclass(frozen=True)
class Training:
    """The coaching and counting that everyone at the keyboard shares.

    `resolve_system` returns the counting system with its indices, which are slow to
    generate. With a `ramp`, bets are reviewed.
    """

    reviews_moves: bool
    count: Optional[TableCount] = None
    resolve_system: Optional[Callable[[], CountingSystem]] = None
    ramp: Optional[Ramp] = None


class SeatCoach:
    """Shows its advice for the person in `seat` in `view`."""

    def __init__(
        self, training: Training, rules: Rules, view: BlackjackView, seat: int
    ) -> None:
        self.training, self.count = training, training.count
        self.rules, self.view, self.seat = rules, view, seat
        self.bet_coach = BetCoach(training.ramp) if training.ramp else None
        self.quiz = CountQuiz(view)

    @cached_property
    def move_coach(self) -> "Coach":
        from upcard.actors.strategy.coach import Coach  # slow: imports the solver

        return Coach(self.rules, self.training.resolve_system)

    def list_scores(self) -> list[str]:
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
        if total := self.quiz.question_count:
            lines.append(_format_score(self.quiz.correct_count, total, "counts"))
        return lines

    def compute_values(
        self, request: DecisionRequest, has_funds: bool
    ) -> dict[str, float]:
        """Return each choice's expected value. `has_funds` covers a second bet."""
        return self.move_coach.compute_response_values(
            self._build_situation(request, has_funds)
        )

    def review_bet(self, request: BetRequest, cents: int) -> None:
        if not (self.bet_coach and self.count):
            return
        count = self.count.counter.get_betting_count()
        expected = self.bet_coach.review_bet(request, count, cents)
        if expected is None:
            text = f"{format_dollars(cents)} was the correct bet."
            return self.view.show_confirmation(self.seat, text)
        text = (
            f"the ramp bets {format_dollars(expected)}"
            f"{self.count.format_condition(count)}, not {format_dollars(cents)}."
        )
        self.view.show_advice(self.seat, text, is_correct=False)

    def review_choice(
        self, request: DecisionRequest, has_funds: bool, choice: str, bet_cents: int
    ) -> None:
        situation = self._build_situation(request, has_funds)
        advice = self.move_coach.review_decision(situation, choice, bet_cents)
        action = advice.correct_response if advice else choice
        if isinstance(request, Offer):
            action = f"{'take' if action == 'yes' else 'decline'} {request.offer}"
        if not advice:
            text = f"it was correct to {action} on {request.hand.total_text}."
            return self.view.show_confirmation(self.seat, text)
        if self.count:
            action += self.count.format_condition(situation.true_count)
        unit_cost = f"{advice.cost_cents / bet_cents:.4f} per $1"
        reason = f"by {_format_cost(advice.cost_cents)} on average ({unit_cost})"
        text = f"on {request.hand.total_text} it was better to {action}, {reason}."
        self.view.show_advice(self.seat, text, is_correct=False)

    def _build_situation(
        self, request: DecisionRequest, has_funds: bool
    ) -> "DecisionContext":
        from upcard.actors.strategy.coach import DecisionContext

        if not self.count:
            return DecisionContext(request, has_funds)
        true_count = self.count.counter.get_true_count(request.seen)
        return DecisionContext(request, has_funds, self.count.discards, true_count)


def _format_score(correct_count: int, total: int, noun: str) -> str:
    percentage = f"{correct_count / total:.0%}"
    return f"Coach: {correct_count} of {total} {noun} were correct ({percentage})."


def _format_cost(cents: float) -> str:
    """Return `cents` as dollars, with four decimals for amounts below 10 cents."""
    decimals = 4 if 0 < cents < 10 else 2
    return f"${cents / DOLLAR:,.{decimals}f}"
