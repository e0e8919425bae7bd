"""A policy as a table of answers, keyed by all that the solver can distinguish."""

from typing import NamedTuple, Union

from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Offer, Turn
from upcard.protocol.blackjack.rules import SPLIT, Rules
from upcard.protocol.cards import Card, format_cards
from upcard.protocol.errors import InputError

#: A move, or whether an offer is accepted.
Response = Union[str, bool]

#: The legal moves of a `Turn`, or the name of an `Offer`.
Choice = Union[tuple[str, ...], str]


class QuestionKey(NamedTuple):
    """All that the solver can distinguish about a question.

    `pips` is sorted for a two-card hand, and empty for a longer one. `card_count` is 0
    unless the rules have a Charlie.
    """

    total: int
    soft: bool
    pips: tuple[int, ...]
    upcard: int
    choice: Choice
    card_count: int


def create_question_key(
    rules: Rules, hand: Hand, upcard: Card, choice: Choice
) -> QuestionKey:
    pips = sorted(card.pips for card in hand.cards) if len(hand.cards) == 2 else []
    card_count = len(hand.cards) if rules.charlie else 0
    return QuestionKey(
        hand.total, hand.soft, tuple(pips), upcard.pips, choice, card_count
    )


def format_question(question: PlayQuestion) -> str:
    text = f"{question.hand} against {question.upcard}"
    if isinstance(question, Offer):
        return f"an offer of {question.offer} on {text}"
    if question.hands > 1:
        text += f" as split hand {question.position} of {question.hands}"
    if len(question.seen) > len(question.hand.cards) + 1:
        text += f", having seen {format_cards(question.seen)}"
    return text


class AnswerTable:
    """Each question key's response, and the first question that got that response."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.responses: dict[QuestionKey, Response] = {}
        self.questions: dict[QuestionKey, PlayQuestion] = {}

    def record_response(
        self, question: PlayQuestion, response: Response, context: str = ""
    ) -> None:
        """Raise `InputError` if an equivalent question got a different response."""
        choice = question.moves if isinstance(question, Turn) else question.offer
        key = create_question_key(self.rules, question.hand, question.upcard, choice)
        self.questions.setdefault(key, question)
        if self.responses.setdefault(key, response) != response:
            raise self._create_conflict_error(
                key,
                f"{response!r} to {format_question(question)}{context}",
                "A move may depend only on the upcard, the legal moves, and the pips "
                "of two cards or the total of more"
                + (", with their number" if self.rules.charlie else ""),
            )

    def validate_resplits(self) -> None:
        """Raise `InputError` if a pair is split, but not resplit when it may be."""
        splits = {
            (key.pips, key.upcard): key
            for key, question in self.questions.items()
            if self.responses[key] == SPLIT and getattr(question, "hands") == 1
        }
        for key, question in self.questions.items():
            split = splits.get((key.pips, key.upcard))
            response = self.responses[key]
            if split and SPLIT in key.choice and response != SPLIT:
                raise self._create_conflict_error(
                    split,
                    f"{response!r} to {format_question(question)}",
                    "A pair that is split must be resplit whenever that is legal",
                )

    def _create_conflict_error(
        self, key: QuestionKey, other_answer: str, requirement: str
    ) -> InputError:
        return InputError(
            f"cannot be solved exactly: it answered {self.responses[key]!r} to "
            f"{format_question(self.questions[key])}, but {other_answer}. "
            f"{requirement}; simulate it instead"
        )
