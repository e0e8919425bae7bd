"""One execution of a shared table, in which the caller chooses every step."""

from typing import Optional

from upcard.actors.runtime.driver import Driver, Route
from upcard.actors.runtime.session import Session
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.protocol.errors import ProtocolError, RunError
from upcard.protocol.messages import (
    DEALER,
    TABLE,
    Answer,
    Close,
    Depart,
    Join,
    Message,
    Question,
    Settled,
    Timeout,
    get_player_roles,
)
from upcard.protocol.trace import Line

#: Each fault, as a phrase about a seat and a type of message.
TIMEOUT = "{role} does not answer {message} in time"
LATE_ANSWER = "{role} answers {message} after its timeout"
SECOND_ANSWER = "{role} answers {message} twice"
DEPARTURE = "{role} leaves on receiving {message}"
LATE_JOIN = "{role} joins after the table has started"

QUESTION_FAULTS = (TIMEOUT, LATE_ANSWER, SECOND_ANSWER, DEPARTURE)

#: The route that delivers its oldest message, and the fault that this causes, if any.
Step = tuple[Route, Optional[str]]


class Execution:
    """Runs the actors of `session`, and stands in for each seat's supervisor.

    Each route is a queue. A Player has one connection, so its messages to the Table
    and to the Dealer share a queue.
    """

    def __init__(
        self, session: Session, shuffler: Shuffler, max_faults: int, max_lines: int
    ) -> None:
        self.session, self.max_faults, self.max_lines = session, max_faults, max_lines
        self.driver = Driver(session, shuffler)
        self.player_roles = get_player_roles(session.terms.rules.seats)
        #: The delivered messages, in order of delivery.
        self.lines: list[Line] = []
        #: A description of each fault so far.
        self.faults: list[str] = []
        #: For each step so far, its index in `list_steps`.
        self.choices: list[int] = []
        #: The crash or the divergence that ended the execution.
        self.error: Optional[RunError] = None
        self.has_diverged = False
        self._unseated_roles = [*self.player_roles]
        self._departed_roles: set[str] = set()
        self._is_dealer_closed = False

    def list_steps(self, is_reduced: bool = True) -> list[Step]:
        """Return the steps that can be next, oldest message first.

        If `is_reduced`, they are a persistent set: any delivery to a Player goes first.
        """
        if self.error or len(self.lines) >= self.max_lines:
            return []
        can_fail = len(self.faults) < self.max_faults
        if self._unseated_roles:
            route = self._unseated_roles[0], TABLE
            return [(route, None), (route, LATE_JOIN)][: 1 + can_fail]
        steps: list[Step] = []
        queues: list[object] = []
        player_roles, last_round = self.player_roles, self.session.terms.rounds
        for sender, receiver, message, _, round in self.driver.pending:
            route = sender, receiver
            queue = sender if sender in player_roles else route
            if queue in queues:
                continue
            queues.append(queue)
            route_steps: list[Step] = [(route, None)]
            if can_fail and receiver not in self._departed_roles:
                if isinstance(message, Question):
                    route_steps += [(route, fault) for fault in QUESTION_FAULTS]
                elif isinstance(message, Settled) and receiver != TABLE:
                    if round != last_round:
                        route_steps.append((route, DEPARTURE))
            if is_reduced and receiver in player_roles:
                return route_steps
            steps += route_steps
        return steps

    def take_step(self, step: Step) -> None:
        """Raises `LookupError` if `step` cannot be next. A crash sets `error`."""
        route, fault = step
        if self._unseated_roles:
            return self._seat_player(self._unseated_roles.pop(0), fault)
        envelope = self.driver.take_envelope(route)
        if envelope is None:
            raise LookupError(route)
        sender, receiver, message, shoe, round = envelope
        if sender in self.player_roles:
            table = self.session.table
            if table.ending if receiver == TABLE else self._is_dealer_closed:
                return  # the inbox is closed
            shoe, round = table.shoe, table.round
        self.lines.append(Line(1, shoe, round, sender, receiver, message))
        try:
            if fault or receiver in self._departed_roles:
                self._deliver_with_fault(receiver, message, fault)
            else:
                self.driver.deliver_message(sender, receiver, message)
        except (Exception, SystemExit) as error:
            self.error = self.session.create_crash_error(receiver, error, (shoe, round))
        if type(message) is Close:
            self._is_dealer_closed = True

    def mark_diverged(self, expected_lines: list[Line]) -> None:
        """Fail, and end at the first line that differs from `expected_lines`."""
        role = "an actor"
        for count, (line, expected) in enumerate(zip(self.lines, expected_lines), 1):
            if line != expected:
                role, self.lines = line.sender, self.lines[:count]
                break
        self.has_diverged = True
        self.error = ProtocolError(
            f"{role} acted differently when the same steps were replayed. An actor "
            "must share no state, such as a global or a class attribute, and must use "
            "no clock, and no random generator but self.random"
        )

    def find_deadlock(self) -> Optional[str]:
        """Given that no message is pending, describe who still waits, if anyone."""
        table, minimum = self.session.table, self.session.terms.min_bet
        if not (table.ending or table.is_paused):
            return self.session.create_deadlock_error().problem
        for role, funds in zip(self.player_roles, table.funds):
            can_bet = table.seat_changes or (funds or 0) >= minimum
            if can_bet and not table.ending and role not in self._departed_roles:
                return f"deadlock: {role} has joined, but {TABLE} opens no round"
        return None

    def _seat_player(self, role: str, fault: Optional[str]) -> None:
        table, join = self.session.table, Join(role, self.session.terms.bankroll)
        if fault:
            self.faults.append(fault.format(role=role))
            self._send(role, TABLE, join)
        else:
            self.lines.append(Line(1, table.shoe, table.round, role, TABLE, join))
            self.driver.deliver_message(role, TABLE, join)
        if not self._unseated_roles:
            table.start()

    def _deliver_with_fault(
        self, role: str, message: Message, fault: Optional[str]
    ) -> None:
        if fault:
            self.faults.append(fault.format(role=role, message=type(message).__name__))
        if fault == DEPARTURE:
            self._departed_roles.add(role)
            self._send(role, TABLE, Depart("disconnected"))
        if not isinstance(message, Question):
            return
        if role in self._departed_roles:
            return self._send(role, DEALER, Timeout(message.number))
        pending = self.driver.pending
        pending_count = len(pending)
        self.driver.deliver_message(DEALER, role, message)
        answer = pending[-1][2] if len(pending) > pending_count else None
        # A supervisor passes on no invalid answer once the question is closed.
        if isinstance(answer, Answer) and not message.find_answer_error(answer):
            pending.pop()
            first = answer if fault == SECOND_ANSWER else Timeout(message.number)
            self._send(role, DEALER, first)
            if fault != TIMEOUT:
                self._send(role, DEALER, answer)

    def _send(self, sender: str, receiver: str, message: Message) -> None:
        self.driver.pending.append((sender, receiver, message, 0, 0))
