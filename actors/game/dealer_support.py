"""What a game supplies so that users' Dealers are audited and graded in its terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Optional, Union

from upcard.protocol.cards import Card, format_cards
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import Score, Settled
from upcard.protocol.money import DOLLAR, MAX_BET, format_dollars
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

#: The names of the rules that every game has.
DEALING, HAND_TOTALS, PAYOUTS = "dealing", "hand totals", "payouts"

#: Bets that leave every remainder of a payout ratio, and those that floats get wrong.
ODD_BETS = (*range(DOLLAR, DOLLAR + 40), 333, 999, 2500, 10_001, MAX_BET - 1, MAX_BET)


@dataclass(frozen=True)
class RuleViolation:
    """A `problem` in the game's terms, and the name of the `rule` that it breaks."""

    rule: str
    problem: str
    #: The circumstances. A violation whose features include all of another's is taken
    #: to be the same mistake: a wrong push explains a wrong doubled push.
    features: frozenset[str] = frozenset()
    #: Whether the cards and the course of the round are still right.
    is_isolated: bool = False


class RuleError(ProtocolError):
    """A user's Dealer broke a rule of the game."""

    violation: RuleViolation


@dataclass(frozen=True)
class Discrepancy:
    """A question or a result from a user's Dealer that the auditor rejected."""

    actual: Line
    #: The `reference` Dealer's question or result, or None if it needs another card.
    expected: Optional[Line]
    reference: Any
    #: The round's earlier lines.
    history: Sequence[Line]
    #: The cards that were taken, and that `reference` has not used.
    unused_cards: Sequence[Card]


@dataclass(frozen=True)
class ScriptedRound:
    """One round to grade a Dealer on. Amounts are in cents."""

    #: In the order of dealing: a card, the pips of any card, or None for any card.
    cards: Sequence[Union[Card, int, None]]
    answers: Sequence[str] = ()
    #: None for any bet.
    bet: Optional[int] = None
    bankroll: Optional[int] = None


#: Plays a round with the Dealer under test, and returns its result if that is valid.
RoundPlayer = Callable[[ScriptedRound], Optional[Settled]]


@dataclass(frozen=True)
class DealerSupport:
    #: Takes the rules, and returns the names of those that apply.
    list_rule_names: Callable[[Any], Sequence[str]]
    #: Takes the rules, and returns rounds that cover the states of each, by its name.
    generate_rounds: Callable[[Any, RoundPlayer], Mapping[str, Sequence[ScriptedRound]]]
    find_violation: Callable[[Discrepancy], Optional[RuleViolation]]
    #: Returns a reference class that follows a Dealer's choices, if the terms leave it
    #: any. Instead of asking for cards, it has `observe(cards, message)`, which is
    #: called before each question or result that it has not yet sent itself.
    select_reference: Callable[[Terms], Optional[type]] = lambda terms: None


def find_unused_cards(cards: Sequence[Card]) -> Optional[RuleViolation]:
    problem = f"the dealer took {format_cards(cards)}, which the round does not use"
    return RuleViolation(DEALING, problem) if cards else None


def format_wrong_score(actual: Score, expected: Score) -> Optional[str]:
    """Return a verb phrase for a wrong amount or outcome, or None if both are right."""
    if actual.won != expected.won:
        amounts = _format_net(actual.won), _format_net(expected.won)
        return "was settled as {}; these rules give {}".format(*amounts)
    if actual.outcome != expected.outcome:
        return f"had the outcome {actual.outcome}; it is {expected.outcome}"
    return None


def _format_net(cents: int) -> str:
    """Return `cents` as a phrase, such as `a loss of $1.00`."""
    if not cents:
        return "no change"
    return f"a {'gain' if cents > 0 else 'loss'} of {format_dollars(abs(cents))}"
