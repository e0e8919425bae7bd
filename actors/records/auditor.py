"""Verifies a recorded conversation, for traces and for the test kit."""

from collections import deque
from functools import partial
from typing import Optional

import msgspec

from upcard.actors.deck.shuffler import Shuffler
from upcard.actors.records.card_tracker import CardTracker
from upcard.actors.registry import get_game
from upcard.actors.runtime.session import Session
from upcard.protocol.conversation import ProtocolStateMachine
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import DEALER, DECK, TABLE, Dealt, Message, Settled
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

NON_PLAYER_ROLES = {TABLE, DECK, DEALER}

#: Shoes are shuffled this many at a time, which is much faster than singly.
SHUFFLE_BATCH_SIZE = 256


class Auditor:
    """Takes a run's messages in order, and raises `ProtocolError` at the first wrong one.

    The Players' answers are fed to a reference Dealer, Deck and Table, and every other
    message must equal what those send. So the auditor contains no rule of any game.
    `expected_hands` is the length of a simulation.
    """

    def __init__(
        self, terms: Terms, expected_hands: Optional[int] = None, first_shoe: int = 1
    ) -> None:
        self.terms, self.expected_hands = terms, expected_hands
        self.next_shoe = first_shoe
        self.game, self.shuffler = get_game(terms.rules.game), Shuffler(terms)
        self.card_tracker = CardTracker(terms.rules)
        self.protocol = ProtocolStateMachine(self.game.conversations, terms.rules.seats)
        self.expected_lines: deque[Line] = deque()
        self.session: Optional[Session] = None
        self.hands = self.net_cents = 0
        self.seat_net_cents = [0] * terms.rules.seats

    def check_line(self, line: Line) -> None:
        session, expected_lines = self.session, self.expected_lines
        if not (session and (expected_lines or not session.table.ending)):
            session = self._start_session(line.table)
        sender, receiver, message = line.sender, line.receiver, line.message
        self.protocol.process_message(sender, receiver, message)
        is_for_player = receiver not in NON_PLAYER_ROLES
        if sender == DECK:
            self.card_tracker.check_deck_message(message)
            if isinstance(message, Dealt):
                self.card_tracker.record_face_down_card(message)
        elif is_for_player:
            self.card_tracker.check_message_to_player(receiver, message)

        if expected_lines:
            expected = expected_lines.popleft()
        else:  # the state machine has confirmed that it is this Player's turn
            location = session.table_number, session.table.shoe, session.table.round
            expected = Line(*location, sender, receiver, message)
        # The decoder's lines are of a subclass, so `!=` on whole lines is always true.
        if (
            message != expected.message
            or sender != expected.sender
            or receiver != expected.receiver
            or line.round != expected.round
            or line.shoe != expected.shoe
            or line.table != expected.table
        ):
            raise ProtocolError(describe_difference(line, expected))
        # `deliver_message`, inlined. The state machine has rejected any other route.
        if sender not in NON_PLAYER_ROLES:
            session.actors[DEALER].on_answer(message, sender)
        elif not is_for_player:
            getattr(session.actors[receiver], message.handler_name)(message)

    def expect_message(
        self, session: Session, sender: str, receiver: str, message: Message
    ) -> None:
        """Record a message that a reference actor of `session` sends."""
        table = session.table
        self.expected_lines.append(
            Line(
                session.table_number, table.shoe, table.round, sender, receiver, message
            )
        )

    def describe_pending(self) -> list[str]:
        """Describe each conversation that still waits for a message."""
        return self.protocol.describe_unfinished() if self.session else []

    def check_end(self) -> None:
        """Raise `ProtocolError` unless the run can end after the lines so far."""
        if self.expected_lines:
            missing = describe_line(self.expected_lines[0])
            raise ProtocolError(f"the messages stop before {missing}")
        if not self.session:
            raise ProtocolError("there are no messages")
        if pending := self.describe_pending():
            raise ProtocolError(f"the messages stop while {pending[-1]}")
        if self.expected_hands not in (None, self.hands):
            raise ProtocolError(
                f"{self.hands:,} hands of {self.expected_hands:,} were played"
            )

    def _start_session(self, table_number: int) -> Session:
        terms, seat_count, max_rounds = self.terms, self.terms.rules.seats, None
        if self.expected_hands is not None:
            max_rounds = -(
                (self.hands - self.expected_hands) // len(terms.scored_seats)
            )
        has_all_hands = max_rounds is not None and max_rounds < 1
        if has_all_hands or (self.session and terms.bankroll):
            raise ProtocolError("the run is over; expected no more messages")
        shoe = self.next_shoe
        if shoe % SHUFFLE_BATCH_SIZE == 2:
            self.shuffler.prefetch_shoes(range(shoe, shoe + SHUFFLE_BATCH_SIZE))

        session = Session(
            terms,
            shoe,
            [self.game.player_class] * seat_count,  # they never receive a message
            self._count_round,
            max_rounds,
            table_number=table_number,
        )
        if self.session:
            self.session.release_actors()
        self.session = session
        session.create_actors(
            self.shuffler, lambda *route: partial(self.expect_message, session, *route)
        )
        self.protocol.reset()
        self.next_shoe += 1
        session.table.start()
        return session

    def _count_round(self, result: Settled) -> None:
        for seat_index, score in enumerate(result.scores):
            if self.hands == self.expected_hands:
                return
            self.seat_net_cents[seat_index] += score.won
            if seat_index in self.terms.scored_seats:
                self.hands += 1
                self.net_cents += score.won


def describe_line(line: Line) -> str:
    return f"{type(line.message).__name__} from {line.sender} to {line.receiver}"


def describe_difference(actual: Line, expected: Line) -> str:
    description = describe_line(actual)
    if description != describe_line(expected):
        return f"expected {describe_line(expected)}, not {description}"
    structs: tuple[msgspec.Struct, ...] = actual.message, expected.message
    if actual.message == expected.message:
        structs = actual, expected
    field = next(
        name
        for name in structs[1].__struct_fields__
        if getattr(structs[0], name) != getattr(structs[1], name)
    )
    actual_json, expected_json = (
        msgspec.json.encode(getattr(struct, field)).decode() for struct in structs
    )
    return f"{description} has {field} {actual_json[:300]}; expected {expected_json}"
