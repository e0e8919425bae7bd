"""One served table: the usual four actors, with a supervisor in each seat."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Optional

import trio

from upcard.actors.game.round import is_public
from upcard.actors.network.members import Member
from upcard.actors.player import MAX_REFUSALS, PlayerFactory
from upcard.actors.records.recorder import record_messages
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import SessionTasks
from upcard.actors.runtime.supervisor import Supervisor
from upcard.protocol.messages import (
    ABSENT,
    DEALER,
    PLAYER,
    TABLE,
    Answer,
    Close,
    Depart,
    Ending,
    Join,
    Leave,
    Left,
    Message,
    Question,
    Refused,
    Settled,
    Timeout,
    get_player_role,
    get_player_roles,
)
from upcard.protocol.terms import Terms, get_first_table_shoe
from upcard.protocol.trace import Line
from upcard.protocol.wire import STOPPED, TIMED_OUT, Event, encode_envelope

#: The seconds that a table waits in mid-round for a lost client to reconnect.
RECONNECT_GRACE_SECONDS = 3.0
#: The seconds for which a lost client's seat is kept from others.
RESERVATION_SECONDS = 600.0
#: After this many timeouts in a row, a client is dealt out until it sends a line.
MAX_CONSECUTIVE_TIMEOUTS = 2


class ClientSeat(Supervisor):
    """Speaks for the `member` that holds the seat, whether or not it is connected."""

    def __init__(self, table: "SharedTable") -> None:
        super().__init__(table.turn_timeout)
        self.table = table
        self.member: Optional[Member] = None
        self.is_joined = self._is_closed = False
        self._timeout_count = self._refusal_count = 0
        #: A new member's funds, until a `Join` has reported them to the Table.
        self._new_funds: Optional[int] = None
        #: The last question that timed out, until its late answer arrives.
        self._expired_question: Optional[Question] = None

    @property
    def address(self) -> str:
        return f"{self.table.number}/{self.seat}"

    @property
    def _is_over(self) -> bool:
        return self._is_closed or not self.member or self.member.is_finished

    def assign_member(self, member: Member) -> None:
        if self.member:
            self.member.seat = None
        self.member, member.seat, self._expired_question = member, self, None
        self._new_funds = member.funds
        self.join_table()

    def join_table(self) -> None:
        if self.member and not (
            self.is_joined or self._is_closed or self.table.is_closed
        ):
            self.is_joined, self._timeout_count = True, 0
            if self.table.has_started:
                self.send_join()
            else:
                self.table.announce_change(
                    self, Join(self.member.name, self._new_funds)
                )

    def send_join(self) -> None:
        assert self.member
        funds, self._new_funds = self._new_funds, None
        self.send_to_table(Join(self.member.name, funds))

    def leave_table(self, reason: str) -> None:
        if self.is_joined and not self.table.is_closed:
            self.is_joined = False
            if self.table.has_started:
                self.send_to_table(Depart(reason))
            else:
                self.table.announce_change(self, Depart(reason))
        self.update_deadline()

    def close_seat(self) -> None:
        """Stand on any open hand at once, and deal no more to the seat."""
        self._is_closed = True
        self.leave_table(STOPPED)

    def update_deadline(self) -> None:
        """Shorten the time for the open question if the member is absent."""
        if self.question and self.member:
            grace_deadline = self.member.disconnect_time + RECONNECT_GRACE_SECONDS
            deadline = min(self._full_deadline, grace_deadline)
            self.set_deadline(-math.inf if self._is_over else deadline)

    def forward(self, message: Message) -> None:
        member = self.member
        if isinstance(message, Question):
            self._full_deadline, self._refusal_count = self.deadline, 0
            self.update_deadline()
        if member and not isinstance(message, Close):  # the server sends its own
            member.send_message(message, self.address)
            is_broke = member.funds < self.table.terms.min_bet
            if isinstance(message, Settled) and is_broke:
                self.table.finish_member(member, "broke")

    def handle_timeout(self, question: Question) -> None:
        self._expired_question = question
        self._timeout_count += 1
        if self.member and not self._is_over:
            self.member.timeout_count += 1
        if self._timeout_count >= MAX_CONSECUTIVE_TIMEOUTS:
            self.leave_table(TIMED_OUT)
        super().handle_timeout(question)

    def receive_answer(self, answer: Answer) -> None:
        """Pass on a valid answer, or one that only came too late. Refuse any other."""
        member, question, expired = self.member, self.question, self._expired_question
        assert member
        if not (question and answer.number == question.number):
            self._expired_question = None
            is_late = expired and answer.number == expired.number
            if is_late and expired and not expired.find_answer_error(answer):
                if not self.table.is_closed and self.table.is_dealt_in(self.seat):
                    return self.send_answer(answer)  # for the Dealer to refuse
            refusal = Refused(f"question {answer.number} is closed", 0)
            member.send_message(refusal, self.address)
        elif reason := self.find_answer_error(answer):
            self._refusal_count += 1
            member.send_message(Refused(reason, self._refusal_count), self.address)
            if self._refusal_count < MAX_REFUSALS:
                return member.send_message(question, self.address)
            self.handle_timeout(question)
        else:
            self._timeout_count = 0
            self.submit(answer)
            if isinstance(answer, Leave):
                self.table.finish_member(member, "quit")


class SharedTable:
    """Creates the actors of table `number`. `house` has its first seats' players.

    `on_line` receives every message as it is sent, with each seat's member.
    """

    def __init__(
        self,
        number: int,
        terms: Terms,
        turn_timeout: float,
        house: Sequence[tuple[Member, PlayerFactory]],
        finish_member: Callable[[Member, Ending], None],
        on_line: Callable[[Line, Sequence[Optional[Member]]], None],
    ) -> None:
        self.number, self.terms, self.turn_timeout = number, terms, turn_timeout
        self.finish_member, self._on_line = finish_member, on_line
        self._house = [member for member, _ in house]
        factories = [factory for _, factory in house]
        factories += [partial(ClientSeat, self)] * (terms.rules.seats - len(house))
        self.session = Session(
            terms,
            get_first_table_shoe(number),
            factories,
            interceptor=record_messages(self._observe_line),
            table_number=number,
        )
        self.tasks = SessionTasks(self.session)
        self.has_started = self.has_failed = False
        roles = get_player_roles(terms.rules.seats)
        players: list[Any] = [self.session.actors[role] for role in roles]
        self.client_seats: list[ClientSeat] = players[len(house) :]
        #: The public events of the open round, for a client that connects during it.
        self._round_events: list[tuple[Line, float]] = []
        self._open_numbers: set[int] = set()
        for member, player in zip(self._house, players):
            player.send_to_table(Join(member.name, member.funds))

    @property
    def members(self) -> list[Optional[Member]]:
        """By seat."""
        return [*self._house, *(seat.member for seat in self.client_seats)]

    @property
    def is_closed(self) -> bool:
        return bool(self.session.table.ending) or self.has_failed

    @property
    def is_idle(self) -> bool:
        """Whether it has nobody to deal to, and no message is in flight."""
        return self.session.table.is_paused and not any(
            map(self._has_mail, self.tasks.inboxes)
        )

    def announce_change(self, seat: ClientSeat, change: Message) -> None:
        """Send a `Join` or `Depart` that precedes `start_dealing` to the clients only.

        The Table does not receive yet, so its inbox would grow with each connection.
        """
        table, role = self.session.table, get_player_role(seat.seat)
        self._send_event(
            Line(self.number, table.shoe, table.round, role, TABLE, change)
        )

    def start_dealing(self) -> None:
        """Queue a `Join` for each connected client. The caller then runs `tasks`."""
        for seat in self.client_seats:
            if seat.is_joined:
                seat.send_join()
        self.has_started = True

    def is_dealt_in(self, seat: int) -> bool:
        return seat - 1 in (self.session.table.occupied or ())

    def find_free_seat(self) -> Optional[ClientSeat]:
        """Return a seat that is unused, or whose last member has wholly left it."""
        for seat in self.client_seats if not self.is_closed else ():
            member = seat.member
            if member is None:
                return seat
            expiry_time = member.disconnect_time + RESERVATION_SECONDS
            is_in_use = self.has_started and (
                self.is_dealt_in(seat.seat)
                or seat.seat - 1 in self.session.table.seat_changes
                or self._has_mail(TABLE)
                or self._has_mail(get_player_role(seat.seat))
            )
            has_left = member.is_finished or trio.current_time() > expiry_time
            if has_left and not is_in_use:
                return seat
        return None

    def _has_mail(self, role: str) -> bool:
        """A task that has been handed a message is not waiting on its inbox."""
        return not self.tasks.inboxes[role].statistics().tasks_waiting_receive

    def repeat_round(self, seat: ClientSeat) -> None:
        """Send a client that has just connected the round so far, and its question."""
        assert seat.member
        for line, sent_time in self._round_events:
            seat.member.send_message(self._create_event(line, sent_time))
        if seat.question:
            seat.member.send_message(seat.question, seat.address)

    def _create_event(self, line: Line, sent_time: float) -> Event:
        if not isinstance(line.message, Question):
            return Event(line)
        seconds = self.turn_timeout - (trio.current_time() - sent_time)
        return Event(line, round(max(0, seconds), 3))

    def _observe_line(self, line: Line) -> None:
        message = line.message
        if isinstance(message, Settled) and line.receiver == TABLE:
            for member, score in zip(self.members, message.scores):
                if member and score != ABSENT:
                    member.record_score(score)
        self._on_line(line, self.members)
        if self.has_started and is_public(line) and self._is_event(line):
            if isinstance(message, (Settled, Left)):
                self._round_events.clear()
            elif not isinstance(message, (Join, Depart)):
                self._round_events.append((line, trio.current_time()))
            self._send_event(line)

    def _send_event(self, line: Line) -> None:
        data = encode_envelope(self._create_event(line, trio.current_time()))
        for seat in self.client_seats:
            if seat.member and seat.member.writer:
                seat.member.writer.send_line(data)

    def _is_event(self, line: Line) -> bool:
        """Return whether every client is sent the public `line`."""
        message = line.message
        if isinstance(message, Question):
            self._open_numbers.add(message.number)
            return True
        if isinstance(message, (Answer, Timeout)):
            is_on_time = message.number in self._open_numbers
            self._open_numbers.discard(message.number)
            return is_on_time
        # A client gets its own copy of whatever the Dealer tells every Player.
        is_notification = line.sender == DEALER and line.receiver.startswith(PLAYER)
        return not (is_notification or isinstance(message, Close))
