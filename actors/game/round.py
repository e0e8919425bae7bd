"""The state of a round, as anyone at the table can derive it."""

from typing import Any

from upcard.actors.game.registry import get_game
from upcard.actors.game.seat_tracker import CardGroup
from upcard.protocol.messages import (
    DEALER,
    PLAYER,
    Answer,
    BetRequest,
    Message,
    OpenRound,
    Question,
    Settled,
    get_player_roles,
    get_role_kind,
)
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


def is_public(line: Line) -> bool:
    """Return whether `line` is an `OpenRound`, or between the Dealer and a Player."""
    kinds = {get_role_kind(line.sender), get_role_kind(line.receiver)}
    return kinds == {DEALER, PLAYER} or isinstance(line.message, OpenRound)


class Round:
    """The current round of any game. It ignores every line that is not public.

    Its mappings are by seat number, from 1. Several seats may have an open question.
    """

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._tracker_class = get_game(terms.rules.game).seat_tracker_class
        roles = get_player_roles(terms.rules.seats)
        self._seat_numbers = {role: seat for seat, role in enumerate(roles, 1)}
        self._reset()

    def apply_line(self, line: Line) -> None:
        if not is_public(line):
            return
        if isinstance(line.message, OpenRound):
            self._reset()
        elif line.sender == DEALER:
            self._apply_dealer_message(self._seat_numbers[line.receiver], line.message)
        elif isinstance(line.message, Answer):
            self._apply_answer(self._seat_numbers[line.sender], line.message)

    def _reset(self) -> None:
        #: The game's `SeatTracker`s. The Dealer need not ask for a fixed bet.
        self.seats: dict[int, Any] = {
            number: self._tracker_class(seat.min_bet if seat.has_fixed_bet else None)
            for number, seat in enumerate(self._terms.seats, 1)
        }
        self.open_questions: dict[int, Question] = {}
        #: The cards that each seat knew at its last question.
        self.card_groups: dict[int, tuple[CardGroup, ...]] = {}

    def _apply_dealer_message(self, seat: int, message: Message) -> None:
        self.open_questions.pop(seat, None)
        if isinstance(message, Settled):
            for number, tracker in self.seats.items():
                tracker.apply_result(message, number - 1)
        elif isinstance(message, Question):
            self.open_questions[seat] = message
            if not isinstance(message, BetRequest):
                self._tracker_class.deal_cards([*self.seats.values()], message)
                if groups := tuple(self.seats[seat].apply_question(message)):
                    self.card_groups[seat] = groups

    def _apply_answer(self, seat: int, answer: Answer) -> None:
        question = self.open_questions.pop(seat, None)
        if question and answer.number == question.number:
            if not question.find_answer_error(answer):
                self.seats[seat].apply_answer(question, answer)
