"""The invariants of a shared table that need no reference actor."""

from typing import Any, Optional

from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import (
    ABSENT,
    DEALER,
    DECK,
    Answer,
    Bet,
    Join,
    Left,
    Message,
    OpenRound,
    Question,
    Refused,
    Settled,
    Timeout,
    get_player_roles,
    list_cards,
)
from upcard.protocol.money import format_dollars
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


class Ledger:
    """Accounts for each question, bet, cent and card.

    The auditor compares messages with those of the reference actors, so it would
    miss a mistake in those. Takes lines in order of delivery.
    """

    def __init__(self, terms: Terms) -> None:
        self._roles = get_player_roles(terms.rules.seats)
        self._funds = dict.fromkeys(self._roles, 0)
        self._questions: dict[str, Question] = {}
        self._bets: dict[str, int] = {}
        self._card_count = 0
        self._result: Optional[Message] = None
        #: The Player whose answer to a closed question must be refused next.
        self._late_role: Optional[str] = None

    def check_line(self, line: Line) -> bool:
        """Return whether `line` is an answer to a closed question, or its refusal."""
        message, sender = line.message, line.sender
        if self._late_role:
            role, self._late_role = self._late_role, None
            is_refusal = isinstance(message, Refused) and not message.times
            if is_refusal and line.receiver == role:
                return True
            raise ProtocolError(
                f"dealer did not refuse the answer of {role} to a closed question"
            )
        if sender == DEALER:
            if isinstance(message, Question):
                self._questions[line.receiver] = message
            elif isinstance(message, (Settled, Left)) and message != self._result:
                self._settle_bets(message)
        elif sender == DECK:
            self._card_count += len(list_cards(message))
        elif isinstance(message, (Answer, Timeout)):
            question = self._questions.get(sender)
            if not question or question.number != message.number:
                self._late_role = sender
                return True
            del self._questions[sender]
            if isinstance(message, Bet) and not question.find_answer_error(message):
                self._bets[sender] = message.amount
        elif isinstance(message, Join):
            self._funds[sender] = message.funds or 0
        elif isinstance(message, OpenRound):
            self._result = None
            for seat in message.seats or ():
                self._check_funds(self._roles[seat - 1], message.funds[seat - 1])
        return False

    def _check_funds(self, role: str, funds: Any) -> None:
        if funds != self._funds[role]:
            raise ProtocolError(
                f"table gives {role} {format_dollars(funds)}, but its bankroll and "
                f"results come to {format_dollars(self._funds[role])}"
            )

    def _settle_bets(self, result: Any) -> None:
        self._result = result
        for role, question in self._questions.items():
            name = type(question).__name__
            raise ProtocolError(f"dealer ended the round before {role} answered {name}")
        is_played = not isinstance(result, Left)
        scores = result.scores if is_played else [ABSENT] * len(self._roles)
        for role, score in zip(self._roles, scores):
            bet = self._bets.pop(role, 0)
            if score.bet != bet:
                raise ProtocolError(
                    f"{role} bet {format_dollars(bet)}, but dealer settled a bet of "
                    f"{format_dollars(score.bet)} for it"
                )
            self._funds[role] += score.net
        if isinstance(result, Settled) and result.cards_used != self._card_count:
            raise ProtocolError(
                f"deck dealt {self._card_count} cards, but dealer accounts for "
                f"{result.cards_used}"
            )
        self._card_count = 0
