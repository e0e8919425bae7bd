"""The state of a round, as anyone at the table can derive it."""

from typing import Any, Union

from upcard.actors.game.registry import get_game
from upcard.actors.game.seat_tracker import CardGroup
from upcard.protocol.messages import (
    DEALER,
    DECK,
    Answer,
    Bet,
    BetRequest,
    Left,
    Message,
    OpenRound,
    Question,
    Settled,
    Timeout,
    get_player_roles,
)
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


def is_public(line: Line) -> bool:
    """Return whether everyone may see `line`. The Deck's lines have hidden cards."""
    return DECK not in (line.sender, line.receiver)


class Round:
    """The current round of any game. It ignores every line that is not public.

    Its mappings are by seat number, from 1. Several seats may have an open question.
    """

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._tracker_class = get_game(terms.rules.game).seat_tracker_class
        roles = get_player_roles(terms.rules.seats)
        self._seat_numbers = {role: seat for seat, role in enumerate(roles, 1)}
        self.reset()

    def reset(self) -> None:
        #: The seats that are dealt in. There are none before an `OpenRound`.
        self.occupied_seats: tuple[int, ...] = ()
        self.timed_out_seats: set[int] = set()
        #: The game's `SeatTracker`s. The Dealer need not ask for a fixed bet.
        self.seats: dict[int, Any] = {
            number: self._tracker_class(seat.min_bet if seat.has_fixed_bet else None)
            for number, seat in enumerate(self._terms.seats, 1)
        }
        self.open_questions: dict[int, Question] = {}
        #: The cards that each seat knew at its last question.
        self.card_groups: dict[int, tuple[CardGroup, ...]] = {}

    def apply_line(self, line: Line) -> None:
        if not is_public(line):
            return
        message, seats = line.message, self._seat_numbers
        if isinstance(message, OpenRound):
            self.reset()
            self.occupied_seats = message.seats or tuple(self.seats)
        elif isinstance(message, (Settled, Left)):
            self._close_round(message)
        elif isinstance(message, Question) and line.sender == DEALER:
            self._apply_question(seats[line.receiver], message)
        elif isinstance(message, (Answer, Timeout)) and line.sender in seats:
            self._apply_answer(seats[line.sender], message)

    def _close_round(self, message: Message) -> None:
        self.open_questions.clear()
        if isinstance(message, Settled):
            for number, tracker in self.seats.items():
                tracker.apply_result(message, number - 1)

    def _apply_question(self, seat: int, question: Question) -> None:
        self.open_questions[seat] = question
        if not isinstance(question, BetRequest):
            self._tracker_class.deal_cards([*self.seats.values()], question)
            if groups := tuple(self.seats[seat].apply_question(question)):
                self.card_groups[seat] = groups

    def _apply_answer(self, seat: int, answer: Union[Answer, Timeout]) -> None:
        question = self.open_questions.get(seat)
        if question and answer.number == question.number:
            del self.open_questions[seat]
            if isinstance(answer, Timeout):
                self.timed_out_seats.add(seat)
                answer = question.create_default_answer()
            if not question.find_answer_error(answer):
                self.seats[seat].apply_answer(question, answer)
                if isinstance(question, BetRequest) and isinstance(answer, Bet):
                    self._place_side_bets(seat, question, answer)

    def _place_side_bets(self, seat: int, request: BetRequest, bet: Bet) -> None:
        if not bet.amount or (bet.side_bets is None and self._terms.is_shared):
            return
        stakes = self.seats[seat].side_stakes
        for name, stake in request.side_bets:
            cents = bet.amount + sum(stakes.values()) + stake
            is_covered = request.funds is None or cents <= request.funds
            if is_covered and (bet.side_bets is None or name in bet.side_bets):
                stakes[name] = stake
