"""Admits a server's clients, gives each a seat, and reads their connections."""

import hmac
import math
import secrets
from collections.abc import Callable
from typing import Optional

import trio

from upcard.actors.game.registry import get_game
from upcard.actors.network.members import Member
from upcard.actors.network.shared_table import ClientSeat, SharedTable
from upcard.actors.runtime.line_stream import LineReader, LineTooLongError, LineWriter
from upcard.actors.runtime.tasks import open_nursery
from upcard.protocol import wire
from upcard.protocol.conversation import list_player_types
from upcard.protocol.errors import InputError
from upcard.protocol.messages import Answer, Close, Ending, Reshuffled
from upcard.protocol.terms import Terms
from upcard.protocol.trace import DECODE_ERRORS

HANDSHAKE_SECONDS = 5.0
#: Beyond this the oldest is closed, so that idle connections cannot keep others out.
MAX_PENDING_HANDSHAKES = 256
MAX_CLIENT_LINE_BYTES = 4096
MAX_UNSENT_BYTES = 2**20
MAX_MEMBERS = 20_000
#: Lines that answer no open question: the most at once, and the sustained rate.
MAX_EXTRA_LINES, EXTRA_LINES_PER_SECOND = 100, 10
#: The seconds for which a connection that is closing may read its last lines.
CLOSING_SECONDS = 2.0
LEADER_COUNT = 10


class ConnectionRejected(Exception):
    """Ends one connection. Its argument is the reason that the client is given."""


class Lobby:
    """`open_table` returns a new table, or None if there may be no more."""

    def __init__(self, terms: Terms, open_table: Callable[[], Optional[SharedTable]]):
        #: Clients receive these, so they have no seed or cards.
        self.terms = terms.replace(seed=0, cards=())
        self._open_table = open_table
        self.code = secrets.token_hex(10)
        self.tables: list[SharedTable] = []
        #: Everyone who has played, including house players, by case-folded name.
        self.members: dict[str, Member] = {}
        self.is_closing = False
        self.connection_count = 0
        self._handshake_scopes: list[trio.CancelScope] = []
        self.members_by_token: dict[str, Member] = {}
        #: The best standings, cached until a round is settled or a member is added.
        self.leaders: tuple[wire.Standing, ...] = ()
        _, answer_types = list_player_types(get_game(terms.rules.game).conversations)
        self._decode = wire.create_envelope_decoder(
            [*answer_types, wire.Handshake, wire.Resume, wire.Quit]
        ).decode

    def add_member(self, name: str) -> Member:
        """A name that is taken gets a number."""
        unique_name, number = name, 1
        while unique_name.casefold() in self.members:
            number += 1
            unique_name = f"{name[: wire.MAX_NAME_LENGTH - 7]} #{number}"
        member = Member(unique_name, self.terms.bankroll or 0)
        self.members[unique_name.casefold()], self.leaders = member, ()
        return member

    def _remove_member(self, member: Member) -> None:
        """Free the name of a client that never played, as when its Player crashed."""
        del self.members[member.name.casefold()], self.members_by_token[member.token]
        self.leaders = ()

    def list_ranking(self) -> list[Member]:
        return sorted(self.members.values(), key=lambda member: -member.net_cents)

    def finish_member(self, member: Member, ending: Ending) -> None:
        """End the game of `member`. Its bet on any open round still stands."""
        if member.is_finished:
            return
        member.is_finished = True
        if member.seat:
            member.seat.leave_table(wire.BROKE if ending == "broke" else wire.LEFT)
        if writer := member.writer:
            if not self.leaders:
                leaders = self.list_ranking()[:LEADER_COUNT]
                self.leaders = tuple(map(Member.compute_standing, leaders))
            member.send_message(wire.Standings(member.compute_standing(), self.leaders))
            member.send_message(Close(ending), member.seat.address)
            member.writer = None
            writer.close(CLOSING_SECONDS)

    async def serve_connection(self, stream: trio.abc.Stream) -> None:
        """Serve one client. Nothing that it sends or leaves unread affects another."""
        self.connection_count += 1
        writer = LineWriter(stream, MAX_UNSENT_BYTES)
        try:
            async with open_nursery() as nursery:
                nursery.start_soon(self._read_connection, stream, writer)
                await writer.run()
                nursery.cancel_scope.cancel()
        finally:
            self.connection_count -= 1
            await trio.aclose_forcefully(stream)

    async def _read_connection(
        self, stream: trio.abc.Stream, writer: LineWriter
    ) -> None:
        reader, member = LineReader(stream, MAX_CLIENT_LINE_BYTES), None
        reason = None
        try:
            if lines := await self._receive_handshake(reader):
                handshake = self._decode_handshake(lines.pop(0))
                if handshake.preview:
                    writer.send_line(wire.encode_envelope(wire.Preview(self.terms)))
                else:
                    member = self._admit_client(handshake, writer)
                    await self._read_messages(member, reader, writer, lines)
        except ConnectionRejected as error:
            reason = str(error)
        except LineTooLongError:
            reason = f"a line may have at most {MAX_CLIENT_LINE_BYTES:,} bytes"
        except DECODE_ERRORS as error:
            reason = f"that is not a valid message: {str(error)[:200]}"
        finally:
            if member and member.writer is writer:
                member.writer, member.disconnect_time = None, trio.current_time()
                member.seat.leave_table(wire.DISCONNECTED)
        if reason:
            writer.send_line(wire.encode_envelope(wire.Rejected(reason)))
        writer.close(CLOSING_SECONDS)

    async def _receive_handshake(self, reader: LineReader) -> list[bytes]:
        with trio.move_on_after(HANDSHAKE_SECONDS) as scope:
            self._handshake_scopes.append(scope)
            for older_scope in self._handshake_scopes[:-MAX_PENDING_HANDSHAKES]:
                older_scope.cancel()
            try:
                return await reader.receive_lines()
            finally:
                self._handshake_scopes.remove(scope)
        raise ConnectionRejected(
            f"no Handshake arrived within {HANDSHAKE_SECONDS:g} s "
            f"and {MAX_PENDING_HANDSHAKES} later connections"
        )

    def _decode_handshake(self, line: bytes) -> wire.Handshake:
        handshake = self._decode(line).message
        if not isinstance(handshake, wire.Handshake):
            raise ConnectionRejected("the first message must be a Handshake")
        if not hmac.compare_digest(handshake.code.encode(), self.code.encode()):
            raise ConnectionRejected("the access code is wrong")
        if handshake.version != wire.PROTOCOL_VERSION:
            raise ConnectionRejected(
                f"the server speaks version {wire.PROTOCOL_VERSION}"
            )
        return handshake

    def _admit_client(self, handshake: wire.Handshake, writer: LineWriter) -> Member:
        member = self.members_by_token.get(handshake.token or "")
        if handshake.token is not None and member is None:
            raise ConnectionRejected("the reconnect token is wrong")
        if self.is_closing or (member and member.is_finished):
            raise ConnectionRejected("the game is over")
        try:
            name = member.name if member else wire.validate_name(handshake.name)
        except InputError as error:
            raise ConnectionRejected(f"the name {error.problem}") from None
        seat = (member and member.seat) or self._find_free_seat()
        if member is None:
            member = self.add_member(name)
            self.members_by_token[member.token] = member
        if member.writer:
            member.send_message(wire.Rejected("another connection has taken the seat"))
            member.writer.close(CLOSING_SECONDS)
        member.writer, member.disconnect_time = writer, math.inf
        self._welcome_member(member, seat)
        return member

    def _find_free_seat(self) -> ClientSeat:
        if len(self.members) < MAX_MEMBERS:
            for table in self.tables:
                if seat := table.find_free_seat():
                    return seat
            if new_table := self._open_table():
                self.tables.append(new_table)
                return new_table.client_seats[0]
        raise ConnectionRejected("every seat is taken")

    def _welcome_member(self, member: Member, seat: ClientSeat) -> None:
        table = seat.table
        members = [None if m and m.is_finished else m for m in table.members]
        members[seat.seat - 1] = member
        member.send_message(
            wire.Welcome(
                wire.PROTOCOL_VERSION,
                member.token,
                member.name,
                table.number,
                seat.seat,
                member.funds,
                table.turn_timeout,
                tuple(each and each.name for each in members),
                self.terms,
                member.scores.total(),
                member.last_side_bets,
            )
        )
        # A counter has not seen the cards so far, which is the same as a new shoe.
        member.send_message(Reshuffled(False), seat.address)
        if member.seat is seat:
            seat.join_table()
        else:
            seat.assign_member(member)
        seat.update_deadline()
        table.repeat_round(seat)

    async def _read_messages(
        self, member: Member, reader: LineReader, writer: LineWriter, lines: list[bytes]
    ) -> None:
        allowance, last_time = float(MAX_EXTRA_LINES), trio.current_time()
        while True:
            refill = (trio.current_time() - last_time) * EXTRA_LINES_PER_SECOND
            allowance = min(MAX_EXTRA_LINES, allowance + refill)
            last_time = trio.current_time()
            for line in lines:
                if member.writer is not writer:  # replaced or finished
                    break
                seat, message = member.seat, self._decode(line).message
                question = seat.question
                allowance -= not (
                    question and getattr(message, "number", 0) == question.number
                )
                if allowance < 0:
                    raise ConnectionRejected("too many messages answer no question")
                if isinstance(message, wire.Quit):
                    self.finish_member(member, "quit")
                    if not member.has_answered:
                        self._remove_member(member)
                else:
                    if not (seat.is_joined or seat.table.is_dealt_in(seat.seat)):
                        # It has missed cards, and perhaps a shuffle.
                        member.send_message(Reshuffled(False), seat.address)
                    seat.join_table()
                    if isinstance(message, Answer):
                        member.has_answered = True
                        seat.receive_answer(message)
            if not (lines := await reader.receive_lines()):
                return
