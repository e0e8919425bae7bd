"""A policy as a table of answers, keyed by all that the solver can distinguish."""

from typing import NamedTuple, Union

from upcard.actors.strategy.policies.questions import PlayQuestion
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Offer, Turn
from upcard.protocol.blackjack.rules import SPLIT
from upcard.protocol.cards import Card, format_cards
from upcard.protocol.errors import InputError

#: A move, or whether an offer is accepted.
Response = Union[str, bool]

#: The legal moves of a `Turn`, or the name of an `Offer`.
Choice = Union[tuple[str, ...], str]


class Situation(NamedTuple):
    """`pips` is sorted for a two-card hand, and empty for a longer one."""

    total: int
    soft: bool
    pips: tuple[int, ...]
    upcard: int
    choice: Choice


def create_situation(hand: Hand, upcard: Card, choice: Choice) -> Situation:
    pips = sorted(card.pips for card in hand.cards) if len(hand.cards) == 2 else []
    return Situation(hand.total, hand.soft, tuple(pips), upcard.pips, choice)


def describe_question(question: PlayQuestion) -> str:
    text = f"{question.hand} against {question.upcard}"
    if isinstance(question, Offer):
        return f"an offer of {question.offer} on {text}"
    if question.hands > 1:
        text += f" as split hand {question.position} of {question.hands}"
    if len(question.seen) > len(question.hand.cards) + 1:
        text += f", having seen {format_cards(question.seen)}"
    return text


class AnswerTable:
    """Each situation's response, and the first question that got that response."""

    def __init__(self) -> None:
        self.responses: dict[Situation, Response] = {}
        self.questions: dict[Situation, PlayQuestion] = {}

    def record_response(
        self, question: PlayQuestion, response: Response, context: str = ""
    ) -> None:
        """Raise `InputError` if an equivalent question got a different response."""
        choice = question.moves if isinstance(question, Turn) else question.offer
        situation = create_situation(question.hand, question.upcard, choice)
        self.questions.setdefault(situation, question)
        if self.responses.setdefault(situation, response) != response:
            raise self._create_conflict_error(
                situation,
                f"{response!r} to {describe_question(question)}{context}",
                "A move may depend only on the upcard, the legal moves, and the pips "
                "of two cards or the total of more",
            )

    def validate_resplits(self) -> None:
        """Raise `InputError` if a pair is split, but not resplit when it may be."""
        splits = {
            (situation.pips, situation.upcard): situation
            for situation, question in self.questions.items()
            if self.responses[situation] == SPLIT and getattr(question, "hands") == 1
        }
        for situation, question in self.questions.items():
            split = splits.get((situation.pips, situation.upcard))
            response = self.responses[situation]
            if split and SPLIT in situation.choice and response != SPLIT:
                raise self._create_conflict_error(
                    split,
                    f"{response!r} to {describe_question(question)}",
                    "A pair that is split must be resplit whenever that is legal",
                )

    def _create_conflict_error(
        self, situation: Situation, other_answer: str, requirement: str
    ) -> InputError:
        return InputError(
            f"cannot be solved exactly: it answered {self.responses[situation]!r} to "
            f"{describe_question(self.questions[situation])}, but {other_answer}. "
            f"{requirement}; simulate it instead"
        )
