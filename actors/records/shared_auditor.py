"""Audits shared tables, at which Players act at any time and tables interleave."""

from collections.abc import Collection

from upcard.actors.records.auditor import Auditor, format_route
from upcard.actors.runtime.driver import Driver, Envelope
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import (
    ABSENT,
    DEALER,
    PLAYER,
    TABLE,
    Answer,
    Refused,
    Settled,
    Timeout,
    get_player_roles,
)
from upcard.protocol.terms import MAX_SHARED_TABLES, Terms, get_first_table_shoe
from upcard.protocol.trace import Line


class SharedTableAuditor(Auditor):
    """Audits one table.

    Each actor handles its messages in the order of the trace, so the reference actors
    still determine every message. But lines of different senders may interleave.
    """

    is_sequential = False
    #: The shoe and the round of the previous line.
    _position = 0, 0

    def check_line(self, line: Line) -> None:
        message, driver = line.message, self.driver
        if driver and self._is_late_answer(driver, line):
            driver.deliver_message(line.sender, line.receiver, message)
        elif driver and isinstance(message, Refused) and not message.times:
            expected = line.sender, line.receiver, message
            matches = [each for each in driver.pending if each[:3] == expected]
            if not matches:
                raise self.create_error(f"{format_route(*expected)} refuses no answer")
            driver.pending.remove(matches[0])
        else:
            super().check_line(line)
        self._position = line.shoe, line.round

    def check_end(self) -> None:
        """A table may also end while it has nobody to deal to."""
        driver = self.driver
        if not (driver and driver.session.table.is_paused and not driver.pending):
            super().check_end()

    def _is_late_answer(self, driver: Driver, line: Line) -> bool:
        dealer, message = driver.session.actors[DEALER], line.message
        question = dealer.list_open_questions().get(line.sender)
        return (
            isinstance(message, (Answer, Timeout))
            and line.sender in get_player_roles(self.terms.rules.seats)
            and line.receiver == DEALER
            and type(message.number) is int
            and 0 < message.number < dealer.question_number
            and not (question and question.number == message.number)
        )

    def _select_expected(self, driver: Driver, line: Line) -> Envelope:
        table, sender = driver.session.table, line.sender
        expected: Envelope = sender, line.receiver, line.message, 0, 0
        if not sender.startswith(PLAYER):
            if self.card_buffer:
                expected = super()._select_expected(driver, line)
            elif route := next(
                (r for r in driver.list_routes() if r[0] == sender), None
            ):
                expected = driver.take_envelope(route) or expected
            else:
                route_text = format_route(*expected[:3])
                raise self.create_error(f"{route_text} is out of turn")
        if sender == TABLE:
            return expected
        # The real Table may not yet have handled a result that the reference one has.
        is_behind = (line.shoe, line.round) == self._position
        shoe, round = self._position if is_behind else (table.shoe, table.round)
        return expected[0], expected[1], expected[2], shoe, round

    def _count_round(self, result: Settled) -> None:
        self.hands += sum(score != ABSENT for score in result.scores)
        self.net_cents += sum(score.won for score in result.scores)


class ServerAuditor:
    """Has the interface of `Auditor`, for the lines of all of a server's tables."""

    seat_net_cents: list[int] = []

    def __init__(self, terms: Terms, custom_roles: Collection[str]) -> None:
        self._terms, self._custom_roles = terms, custom_roles
        self._tables: dict[int, SharedTableAuditor] = {}

    @property
    def hands(self) -> int:
        return sum(table.hands for table in self._tables.values())

    @property
    def net_cents(self) -> int:
        return sum(table.net_cents for table in self._tables.values())

    def check_line(self, line: Line) -> None:
        if line.table not in self._tables:
            if not 1 <= line.table <= MAX_SHARED_TABLES:
                raise ProtocolError(f"expected a table from 1 to {MAX_SHARED_TABLES}")
            self._tables[line.table] = SharedTableAuditor(
                self._terms, self._custom_roles, None, get_first_table_shoe(line.table)
            )
        self._tables[line.table].check_line(line)

    def check_end(self) -> None:
        for table in self._tables.values():
            table.check_end()

    def create_error(self, problem: str) -> ProtocolError:
        return ProtocolError(f"{problem}; expected a message of an open table")
