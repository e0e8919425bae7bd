"""Verifies a recorded conversation, for traces, simulations and the test kit."""

from collections.abc import Collection
from typing import Any, Optional

import msgspec

from upcard.actors.deck import Deck
from upcard.actors.game.registry import get_game
from upcard.actors.records.card_tracker import CardBuffer, CardTracker, create_line
from upcard.actors.records.recorder import record_messages
from upcard.actors.records.writer import encode_json
from upcard.actors.runtime.actor_classes import ActorClasses
from upcard.actors.runtime.driver import Driver, Envelope
from upcard.actors.runtime.session import Session
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.protocol.cards import Card, format_cards
from upcard.protocol.conversation import ProtocolStateMachine
from upcard.protocol.errors import (
    AUDIT_HINT,
    ProtocolError,
    format_exception,
    join_alternatives,
)
from upcard.protocol.messages import (
    DEALER,
    DECK,
    PLAYER,
    TABLE,
    Message,
    Question,
    Refused,
    Settled,
    Shuffled,
    list_cards,
)
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

NON_PLAYER_ROLES = {TABLE, DECK, DEALER}

#: Shoes are shuffled this many at a time, which is much faster than singly.
SHUFFLE_BATCH_SIZE = 256

#: About this many of a custom Dealer's first hands are audited while they are played.
LIVE_AUDIT_HANDS = 4000


class Auditor:
    """Takes a run's messages in order, and raises `ProtocolError` at the first wrong one.

    The Players' answers are fed to a reference Dealer, Deck and Table, and every other
    message must equal what those send. So the auditor contains no rule of any game.

    `custom_roles` are those of users' classes. Such a Deck may choose the card order.
    Such a Dealer may take its cards in any batches, and address the other actors in
    any order. Its game may allow it more, and names the rule that it breaks, in a
    `RuleError`. `expected_hands` is the length of a simulation.
    """

    #: Whether only one actor can send the next message.
    is_sequential = True

    def __init__(
        self,
        terms: Terms,
        custom_roles: Collection[str] = (),
        expected_hands: Optional[int] = None,
        first_shoe: int = 1,
    ) -> None:
        self.terms, self.expected_hands = terms, expected_hands
        self.next_shoe = first_shoe
        self.game, self.shuffler = get_game(terms.rules.game), Shuffler(terms)
        self.has_custom_deck = DECK in custom_roles
        self.card_buffer = CardBuffer(terms) if DEALER in custom_roles else None
        # A custom Dealer's leak is found by comparison, which also names the rule.
        hidden_card = None if self.card_buffer else self.game.hidden_card
        self.card_tracker = CardTracker(terms.rules, hidden_card)
        dealer_class = self.card_buffer and self.card_buffer.reference_class
        self.classes = ActorClasses(
            self.game, dealer_class or self.game.dealer_class, Deck
        )
        self.is_sequential = self.is_sequential and not self.card_buffer
        self.stacked_cards: tuple[Card, ...] = ()  # that a custom Deck has yet to deal
        self.protocol = ProtocolStateMachine(self.game.conversations, terms.rules.seats)
        #: Its pending messages are the expected ones.
        self.driver: Optional[Driver] = None
        self.scored_seats = terms.scored_seats
        self.hands = self.net_cents = 0
        self.seat_net_cents = [0] * terms.rules.seats

    def check_line(self, line: Line) -> None:
        """Compare `line` with the expected message, and deliver it."""
        driver, buffer = self.driver, self.card_buffer
        if not (driver and (driver.pending or not driver.session.table.ending)):
            driver = self._start_session(line.table)
        sender, receiver, message = line.sender, line.receiver, line.message
        expected_play = buffer.prepare_line(line, driver) if buffer else None
        try:
            try:
                self.protocol.process_message(sender, receiver, message)
            except ProtocolError as error:
                raise self.create_error(error.problem) from None
            if sender == DECK:
                self.card_tracker.check_deck_message(message)
            elif receiver not in NON_PLAYER_ROLES:
                self.card_tracker.check_message_to_player(receiver, message)

            if driver.pending and self.is_sequential:
                expected = driver.pending.popleft()
            else:
                expected = self._select_expected(driver, line)
            if self.has_custom_deck and sender == DECK:
                expected = self._accept_card_order(line, expected)
            actual = sender, receiver, message, line.shoe, line.round
            table_number = driver.session.table_number
            if actual != expected or line.table != table_number:
                if problem := find_difference(
                    line, create_line(table_number, expected)
                ):
                    raise ProtocolError(problem)
        except ProtocolError as error:
            raise buffer and buffer.explain_line(line, expected_play, driver) or error

        try:
            if buffer:
                buffer.deliver_line(line, driver)
            elif receiver in NON_PLAYER_ROLES:
                driver.deliver_message(sender, receiver, message)
        except (AttributeError, TypeError, ValueError) as error:
            route = format_route(sender, receiver, message)
            problem = f"{route} has a field of the wrong type"
            raise ProtocolError(f"{problem}: {format_exception(error)}") from None

    def check_end(self) -> None:
        """Raise `ProtocolError` unless the run can end after the lines so far."""
        if not self.driver:
            raise self.create_error("there are no messages")
        if self.driver.pending or not self.driver.session.table.ending:
            raise self.create_error("the messages stop")
        if self.expected_hands not in (None, self.hands):
            raise self.create_error(
                f"{self.hands:,} hands of {self.expected_hands:,} were played"
            )

    def create_error(self, problem: str) -> ProtocolError:
        """Return an error that adds the expected message to `problem`."""
        return ProtocolError(f"{problem}; expected {self.format_expected()}")

    def format_expected(self) -> str:
        """Return the type, sender and receiver of the next valid message."""
        driver = self.driver
        if driver and driver.pending:
            return format_route(*driver.pending[0][:3])
        if not driver or driver.session.table.ending:
            if self._is_run_over():
                return "no more messages"
            return f"Shuffle from {TABLE} to {DECK}"
        for role, question in (
            driver.session.actors[DEALER].list_open_questions().items()
        ):
            names = join_alternatives(t.__name__ for t in question.answer_types)
            return f"{names} from {role} to {DEALER}"
        if driver.session.table.is_paused:
            return f"Join from a {PLAYER} to {TABLE}"
        return "the dealer to take another card"

    def list_pending(self) -> list[str]:
        """Return a phrase for each conversation that still waits for a message."""
        return self.protocol.list_unfinished() if self.driver else []

    def _select_expected(self, driver: Driver, line: Line) -> Envelope:
        """Return what `line` must equal, where its sender has some freedom."""
        route = line.sender, line.receiver
        is_waiting = bool(driver.session.actors[DEALER].list_open_questions())
        if driver.pending:
            if expected := driver.take_envelope(route):
                return expected
            if any(isinstance(envelope[2], Question) for envelope in driver.pending):
                is_waiting = False
        if line.sender in NON_PLAYER_ROLES:
            is_allowed = self.card_buffer and route == (DEALER, DECK) and not is_waiting
        else:  # the state machine has confirmed that this Player was asked
            is_allowed = is_waiting
        if not is_allowed:
            actual = format_route(*route, line.message)
            raise ProtocolError(f"expected {self.format_expected()}, not {actual}")
        table = driver.session.table
        return line.sender, line.receiver, line.message, table.shoe, table.round

    def _accept_card_order(self, line: Line, expected: Envelope) -> Envelope:
        """Return `expected` with the cards of `line`, if the Deck may choose them."""
        if isinstance(line.message, Shuffled):
            self.stacked_cards = self.terms.cards if line.shoe == 1 else ()
        cards, count = list_cards(line.message), len(list_cards(expected[2]))
        if not count or not isinstance(line.message, type(expected[2])):
            return expected
        stacked_cards = self.stacked_cards[:count]
        self.stacked_cards = self.stacked_cards[count:]
        if len(cards) != count:
            raise ProtocolError(f"deck dealt {len(cards)} cards; expected {count}")
        if cards[: len(stacked_cards)] != stacked_cards:
            raise ProtocolError(
                f"deck dealt {format_cards(cards)}; expected the stacked cards "
                f"{format_cards(stacked_cards)}"
            )
        return expected[0], expected[1], line.message, expected[3], expected[4]

    def _is_run_over(self) -> bool:
        is_game_over = bool(self.driver and self.terms.bankroll)
        return is_game_over or self.hands == self.expected_hands

    def _start_session(self, table_number: int) -> Driver:
        if self._is_run_over():
            raise self.create_error("the run is over")
        terms, shoe, max_rounds = self.terms, self.next_shoe, None
        if self.expected_hands is not None:
            max_rounds = -((self.hands - self.expected_hands) // len(self.scored_seats))
        if shoe % SHUFFLE_BATCH_SIZE == 2 and self.driver:
            self.shuffler.prefetch_shoes(range(shoe, shoe + SHUFFLE_BATCH_SIZE))

        session = Session(
            terms,
            shoe,
            [self.game.player_class] * terms.rules.seats,  # they receive no message
            self._count_round,
            max_rounds,
            table_number=table_number,
            classes=self.classes,
        )
        if self.driver:
            self.driver.session.release_actors()
        self.driver = Driver(session, self.shuffler)
        self.protocol.reset()
        self.next_shoe += 1
        session.table.start()
        return self.driver

    def _count_round(self, result: Settled) -> None:
        for seat_index, score in enumerate(result.scores):
            if self.hands == self.expected_hands:
                return
            self.seat_net_cents[seat_index] += score.won
            if seat_index in self.scored_seats:
                self.hands += 1
                self.net_cents += score.won


def attach_auditor(session: Session, custom_roles: Collection[str]) -> None:
    """Make the first wrong message in `session` fail it, up to `LIVE_AUDIT_HANDS`."""
    terms = session.terms.replace(rounds=session.max_rounds or session.terms.rounds)
    auditor = Auditor(terms, custom_roles, first_shoe=session.first_shoe)

    def check_line(line: Line) -> None:
        try:
            if auditor.hands < LIVE_AUDIT_HANDS:
                auditor.check_line(line)
        except ProtocolError as error:
            problem = f"deviates from the rules: {error}{AUDIT_HINT}"
            raise ProtocolError(problem) from None

    recorder: Any = session.interceptor
    audit = record_messages(check_line)
    # The recorder comes first, so that a trace includes the wrong message.
    session.interceptor = (
        (lambda *route: recorder(*route[:3], audit(*route))) if recorder else audit
    )


def format_route(sender: str, receiver: str, message: Message) -> str:
    return f"{type(message).__name__} from {sender} to {receiver}"


def find_difference(actual: Line, expected: Line) -> Optional[str]:
    """Return the first way in which `actual` differs from `expected`, or None."""
    route, expected_route = (
        format_route(line.sender, line.receiver, line.message)
        for line in (actual, expected)
    )
    if route != expected_route:
        return f"expected {expected_route}, not {route}"
    pairs: list[tuple[msgspec.Struct, msgspec.Struct, tuple[str, ...]]] = [
        (actual.message, expected.message, expected.message.__struct_fields__),
        (actual, expected, ("table", "shoe", "round")),
    ]
    for actual_struct, expected_struct, fields in pairs:
        for field in fields:
            values = getattr(actual_struct, field), getattr(expected_struct, field)
            if isinstance(actual_struct, Refused) and field == "reason":
                # The rest quotes a Python value, which JSON may not have preserved.
                if len({str(each).partition(", not ")[0] for each in values}) == 1:
                    continue
            if values[0] != values[1]:
                actual_json, expected_json = (encode_json(v).decode() for v in values)
                return (
                    f"{route} has {field} {actual_json[:300]}; expected {expected_json}"
                )
    return None
