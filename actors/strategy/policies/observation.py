"""The observations and actions of a policy function. See docs/reference/learning.md."""

from collections.abc import Callable
from functools import cache
from operator import index
from typing import Any, NamedTuple, Union

from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Offer, Turn
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, STAND, SURRENDER, Rules
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError, quote_value

PlayQuestion = Union[Turn, Offer]

#: The move for each action number.
ACTIONS = (STAND, HIT, DOUBLE, SPLIT, SURRENDER)


class Observation(NamedTuple):
    """A hand as a policy sees it. All fields but `total` and `upcard` are 0 or 1.

    `upcard` is 1 for an ace. `pair` is 1 only if the rules allow the hand to be split.
    """

    total: int
    soft: int
    pair: int
    upcard: int
    can_hit: int
    can_double: int
    can_surrender: int

    @property
    def legal_actions(self) -> tuple[int, ...]:
        """The legal action numbers, in ascending order."""
        is_offer = self.can_surrender and not self.can_hit
        can_split = self.pair and not is_offer
        mask = 1, self.can_hit, self.can_double, can_split, self.can_surrender
        return tuple(action for action, is_legal in enumerate(mask) if is_legal)


class CharlieObservation(NamedTuple):
    """An `Observation` and the hand's number of cards, for rules with a Charlie."""

    total: int
    soft: int
    pair: int
    upcard: int
    can_hit: int
    can_double: int
    can_surrender: int
    card_count: int

    @property
    def legal_actions(self) -> tuple[int, ...]:
        return Observation(*self[:-1]).legal_actions


AnyObservation = Union[Observation, CharlieObservation]

#: Takes an observation, and returns an action number or the name of a move.
Policy = Callable[[Any], Union[int, str]]


@cache
def _create_observation(
    total: int, soft: bool, upcard_pips: int, moves: tuple[str, ...]
) -> Observation:
    pair, *flags = (int(move in moves) for move in (SPLIT, HIT, DOUBLE, SURRENDER))
    return Observation(total, int(soft), pair, upcard_pips, *flags)


def observe_hand(
    rules: Rules, hand: Hand, upcard: Card, moves: tuple[str, ...] = ()
) -> AnyObservation:
    """Return the observation of `hand`. Without `moves`, only stand is legal."""
    observation = _create_observation(hand.total, hand.soft, upcard.pips, moves)
    if rules.charlie:
        return CharlieObservation(*observation, len(hand.cards))
    return observation


def observe_question(rules: Rules, question: PlayQuestion) -> AnyObservation:
    """Return the observation of a `Turn`, or of an `Offer` of early surrender."""
    hand, upcard = question.hand, question.upcard
    if isinstance(question, Turn):
        return observe_hand(rules, hand, upcard, question.moves)
    is_pair = SPLIT in rules.get_legal_moves(hand, upcard)
    return observe_hand(
        rules, hand, upcard, (SPLIT, SURRENDER) if is_pair else (SURRENDER,)
    )


def parse_action(action: Any) -> int:
    """Return the number of `action`: an integer of any type, or the name of a move."""
    try:
        number = ACTIONS.index(action) if isinstance(action, str) else index(action)
    except (TypeError, ValueError):
        number = -1
    if not 0 <= number < len(ACTIONS):
        problem = f"must be an integer from 0 to 4 or a move, not {quote_value(action)}"
        raise InputError(problem, "action")
    return number
