"""The Dealer actor, whatever the game: takes the bets, and validates every answer."""

from collections.abc import Generator, Iterable, Sequence
from typing import Any, ClassVar, Generic, Optional, TypeVar

from upcard.actors.actor import Actor, HandlerResult
from upcard.actors.side_bet_tracker import SideBetTracker
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import (
    DEALER,
    DECK,
    TABLE,
    Answer,
    Bet,
    BetRequest,
    Close,
    Draw,
    Left,
    Message,
    OpenRound,
    Question,
    Refilled,
    Refused,
    Reshuffled,
    SeatMessage,
    Send,
    SitOut,
    Timeout,
    get_player_roles,
)
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms

RulesT = TypeVar("RulesT", bound=Rules)
T = TypeVar("T")

#: A generator that suspends at each `yield` until the next message arrives.
DealerGenerator = Generator[None, Any, T]

#: Each seat's balance in cents, or None where it is unlimited.
Funds = tuple[Optional[int], ...]

DRAW, NEW_SHOE = Draw(), Reshuffled(False)


def discard_message(message: Message) -> None:
    """The send function of an empty seat."""


class BaseDealer(Actor, Generic[RulesT]):
    """A subclass implements `play_round`, or `play_rounds`, in the order of play:

        drawn = yield self.deck(DRAW)
        answer = yield self.send_question(seat_index, question)

    The Dealer's task is `Actor.run`, and its handlers resume that generator. Messages
    from the Table and the Deck do so directly. A Player's message does so only if it
    is a valid answer from the seat that was asked.
    """

    __slots__ = """terms rules deck table players player_roles _seats question_number
        question seat_index _refusal_counts out_of_turn_count _generator resume
        on_open_round on_dealt on_drawn _seat_routes _open_questions _answers
        side_bet_tracker _idle_position _betting_seats""".split()

    #: The game that this class deals, if it declares one.
    game_name: ClassVar[Optional[str]] = None
    #: The most seats that it can deal to, if that is fewer than the game allows.
    max_shared_seats: ClassVar[Optional[int]] = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        has_own_loop = cls.play_rounds is not BaseDealer.play_rounds
        if has_own_loop and cls.play_round is not BaseDealer.play_round:
            raise TypeError("play_round() would not be called; override play_rounds()")

    def __init__(
        self, terms: Terms, deck: Send, table: Send, players: Sequence[Send]
    ) -> None:
        self.terms, self.deck, self.table = terms, deck, table
        #: Messages to an empty seat are discarded.
        self.players, self._seat_routes = [*players], players
        self.rules: RulesT = terms.rules  # type: ignore[assignment]
        self.player_roles = get_player_roles(len(players))
        self._seats = seats = terms.seats
        #: The indices of the seats that must be asked for their bets.
        self._betting_seats = (
            *(i for i, s in enumerate(seats) if not s.has_fixed_bet),
        )
        self.side_bet_tracker = SideBetTracker(terms) if terms.side_bets else None
        self.question_number = 1  # of the pending or next question
        self.question: Optional[Question] = None
        self.seat_index = self.out_of_turn_count = 0
        self._refusal_counts: dict[int, int] = {}  # by question number
        #: By role, the unanswered questions of `ask_at_once`.
        self._open_questions: Optional[dict[str, Question]] = None
        self._generator = self.play_rounds()
        self.resume = self._generator.send
        self.on_open_round = self.on_dealt = self.on_drawn = self.resume
        self.resume(None)
        #: Where the generator waits between rounds.
        self._idle_position: int = self._generator.gi_frame.f_lasti

    def play_rounds(self) -> DealerGenerator[None]:
        """Wait for each `OpenRound`, and play that round.

        Upcard's own Dealers override this with a loop that contains the round, because
        a new generator for each round would take a twentieth of their time.
        """
        while True:
            opening = yield
            self.apply_open_round(opening)
            yield from self.play_round(opening.funds)

    def apply_open_round(self, opening: OpenRound) -> None:
        """Apply any change of seats, and announce a new shoe."""
        if opening.seats is not None:
            self.players[:] = [
                send if number in opening.seats else discard_message
                for number, send in enumerate(self._seat_routes, 1)
            ]
        if opening.new_shoe:
            self.broadcast(NEW_SHOE)
            if self.side_bet_tracker:
                self.side_bet_tracker.start_shoe()

    def play_round(self, funds: Funds) -> DealerGenerator[None]:
        """Play one round, ending with `Settled` or `Left` to the Table."""
        raise NotImplementedError

    def take_bets(
        self, funds: Funds, seat_indices: Iterable[int]
    ) -> DealerGenerator[Optional[dict[int, Any]]]:
        """Ask each of `seat_indices` for its bet, and return the bets by index.

        A seat that is empty or sits out has none. If there is no round to play, tell
        the Table and return None.
        """
        bets = {}
        if self.terms.is_shared:
            answers = yield from self.ask_at_once(funds, seat_indices)
            bets = {i: a for i, a in sorted(answers.items()) if isinstance(a, Bet)}
        else:
            for index in seat_indices:
                if self.players[index] is not discard_message:
                    request = self.create_bet_request(index, funds[index])
                    answer = yield self.send_question(index, request)
                    if isinstance(answer, Bet):
                        bets[index] = answer
                    elif not isinstance(answer, SitOut):
                        self.table(Left(answer.new_shoe))
                        return None
        if not bets:
            self.table(Left())
        elif self.side_bet_tracker:
            self.side_bet_tracker.place_bets(bets, funds)
        return bets or None

    def ask_at_once(
        self, funds: Funds, seat_indices: Iterable[int]
    ) -> DealerGenerator[dict[int, Any]]:
        """Request all bets together. Returns the answers by index, as they arrived."""
        questions: dict[str, Question] = {}
        self._open_questions = questions
        self._answers: dict[int, Answer] = {}
        for index in seat_indices:
            if self.players[index] is not discard_message:
                request = self.create_bet_request(index, funds[index])
                questions[self.player_roles[index]] = request
                self.question_number += 1
                self.players[index](request)
        if questions:
            yield
        return self._answers

    def send_question(self, seat_index: int, question: Question) -> Any:
        """Send `question` to the Player at the 0-based `seat_index`."""
        self.question, self.seat_index = question, seat_index
        self.players[seat_index](question)

    def create_bet_request(self, seat_index: int, funds: Optional[int]) -> BetRequest:
        """Return a request for a bet within the seat's limits and its `funds`.

        A seat that cannot cover its minimum is dealt in for a bet of 0.
        """
        seat = self._seats[seat_index]
        minimum, maximum = seat.min_bet, seat.max_bet
        if funds is not None and funds < maximum:
            minimum, maximum = (minimum, funds) if funds >= minimum else (0, 0)
        if not self.side_bet_tracker:
            return BetRequest(self.question_number, minimum, maximum, funds)
        offers = [
            (e.name, e.stake) for e in self.side_bet_tracker.list_offers(seat_index)
        ]
        return BetRequest(self.question_number, minimum, maximum, funds, tuple(offers))

    def broadcast(self, message: Message) -> None:
        """Send `message` to every Player."""
        for send in self.players:
            send(message)

    def on_seat_message(self, envelope: SeatMessage) -> HandlerResult:
        result: HandlerResult = self.on_answer(envelope.message, envelope.sender)
        return result

    def on_answer(self, answer: Any, sender: str) -> Any:
        """Handle any message from the Player whose role is `sender`."""
        question, number = self.question, self.question_number
        if (
            question is None
            or not isinstance(answer, question.answer_types)
            or answer.number != number
            or sender != self.player_roles[self.seat_index]
            or question.find_answer_error(answer)
        ):
            return self._handle_other_answer(answer, sender)
        self.question = None
        self.question_number = number + 1
        self.resume(answer)

    def list_open_questions(self) -> dict[str, Question]:
        """Return the unanswered questions, by the role that was asked."""
        if self.question:
            return {self.player_roles[self.seat_index]: self.question}
        return self._open_questions or {}

    def _handle_other_answer(self, answer: Any, sender: str) -> None:
        """Handle a timeout, one of several bets, or an answer that is refused."""
        question = self.list_open_questions().get(sender)
        index = self.player_roles.index(sender)
        if not isinstance(answer, (Answer, Timeout)):
            question = None
        elif question and answer.number == question.number:
            if isinstance(answer, Timeout):
                return self._accept_answer(index, question.create_default_answer())
            if reason := question.find_answer_error(answer):
                return self._refuse_answer(index, question, answer, reason)
            return self._accept_answer(index, answer)
        elif self.terms.is_shared:  # where an answer can race with its timeout
            if isinstance(answer, Answer):
                self.players[index](Refused(f"question {answer.number} is closed", 0))
            return
        if not (self.question and isinstance(answer, Answer)):
            name = type(answer).__name__
            raise ProtocolError(f"received an unexpected {name} from {sender}")
        if question:
            reason = f"that answers question {answer.number}, not {question.number}"
            return self._refuse_answer(index, question, answer, reason)
        self.out_of_turn_count += 1
        reason = f"the open question is for {self.player_roles[self.seat_index]}"
        self.players[index](Refused(reason, self.out_of_turn_count))

    def _accept_answer(self, seat_index: int, answer: Answer) -> None:
        if self.question:
            self.question, self.question_number = None, self.question_number + 1
            self.resume(answer)
        elif self._open_questions:
            del self._open_questions[self.player_roles[seat_index]]
            self._answers[seat_index] = answer
            if not self._open_questions:
                self.resume(None)

    def _refuse_answer(
        self, seat_index: int, question: Question, answer: Answer, reason: str
    ) -> None:
        """Send `Refused` with `reason`, and repeat `question`."""
        if not isinstance(answer, question.answer_types):
            # The conversation has no transition for this type, so no retry is possible.
            problem = question.find_answer_error(answer)
            raise ProtocolError(f"received an invalid response: {problem}")
        count = self._refusal_counts.get(question.number, 0) + 1
        self._refusal_counts[question.number] = count
        self.players[seat_index](Refused(reason, count))
        self.players[seat_index](question)

    def on_refilled(self, message: Refilled) -> None:
        self.broadcast(Reshuffled(True))

    def on_close(self, message: Close) -> None:
        self.broadcast(message)

    def release_generator(self) -> None:
        """Break the reference cycle through the generator, after the last message."""
        del (
            self._generator,
            self.resume,
            self.on_open_round,
            self.on_dealt,
            self.on_drawn,
        )

    def format_wait(self) -> str:
        """Return who waits for whom, given that a round has been opened."""
        for role, question in self.list_open_questions().items():
            return f"{DEALER} waits for {role} to answer {type(question).__name__}"
        if self._generator.gi_frame.f_lasti == self._idle_position:
            return f"{TABLE} waits for {DEALER} to send Settled"
        return f"{DEALER} waits for {DECK} to send Dealt or Drawn"
