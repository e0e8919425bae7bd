"""A client of a shared table: it runs one Player, and reconnects by itself."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Optional

import msgspec
import trio

from upcard.actors.actor import Inbox, run_actor
from upcard.actors.bot.connection import BotConnection, BotStartupError
from upcard.actors.game.registry import UnknownGameError, get_game, resolve_rules
from upcard.actors.player import (
    PlayerFactory,
    RemotePlayer,
    SeatAssignment,
    create_seated_player,
)
from upcard.actors.runtime.config import AnyPlayer, resolve_player
from upcard.actors.runtime.line_stream import LineReader, LineTooLongError, LineWriter
from upcard.actors.runtime.session_tasks import FilteredInbox
from upcard.actors.runtime.tasks import make_blocking, open_nursery, require_trio
from upcard.actors.user_code.crash_reports import format_crash
from upcard.protocol import wire
from upcard.protocol.conversation import list_message_types, list_player_types
from upcard.protocol.errors import ProtocolError, RunError, quote_value
from upcard.protocol.messages import (
    Answer,
    Close,
    Ending,
    Join,
    Message,
    Question,
    Refused,
    Send,
    Timeout,
    get_player_role,
    get_player_roles,
)
from upcard.protocol.terms import Terms, resolve_seed
from upcard.protocol.trace import (
    DECODE_ERRORS,
    MAX_LINE_BYTES,
    Line,
    build_union,
    narrow_field,
)

#: The seconds of silence after which a connection is lost. The server pings sooner.
SILENCE_SECONDS = 30.0
#: The seconds for which a client tries to reconnect, and between attempts.
RECONNECT_SECONDS, RETRY_SECONDS = 30.0, 0.25
#: The seconds that a Player has to handle its last messages.
CLOSING_SECONDS = 10.0
#: A bot that fails within these seconds takes no seat. It sends no ready message.
BOT_STARTUP_SECONDS = 0.5
#: The most messages that may wait for the Player.
MAX_BACKLOG = 10_000

INVALID_VALUE_ERRORS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
)

StreamOpener = Callable[[], Awaitable[trio.abc.Stream]]


class ConnectionLost(RunError):
    """The server cannot be reached."""


class Disconnected(Message):
    """The connection is lost. It is not sent, but delivered by the `Client` itself."""


@dataclass(frozen=True)
class ClientResult:
    """Why the game ended, this player's `standing`, and the best ones at that time."""

    ending: Ending
    standing: wire.Standing
    leaders: tuple[wire.Standing, ...]

    def as_dict(self) -> dict[str, object]:
        return dict(vars(self))


class Client:
    """After `connect`, `welcome` describes the seat. The server is not trusted."""

    def __init__(
        self,
        invitation: wire.Invitation,
        name: str,
        open_stream: Optional[StreamOpener] = None,
    ) -> None:
        self.invitation, self.name = invitation, wire.validate_name(name)
        self._open_stream = open_stream or partial(
            trio.open_tcp_stream, invitation.host, invitation.port
        )
        self._stream: Optional[trio.abc.Stream] = None
        #: The number of the open question, and any answer that has been sent for it.
        self._open_number: Optional[int] = None
        self._answer: Optional[Message] = None
        self._standings: Optional[wire.Standings] = None
        self._ending: Optional[Ending] = None

    @property
    def terms(self) -> Terms:
        return self.welcome.terms.replace()  # the decoder's is a per-game subclass

    async def connect(self) -> None:
        """Raises `ConnectionLost`, or `RunError` if the server rejects the client."""
        first_line, *self._unread_lines = await self._send_handshake(preview=False)
        self.welcome, self._decode = _decode_welcome(first_line)
        self.invitation = replace(self.invitation, token=self.welcome.token)

    async def _fetch_terms(self) -> Terms:
        """Return the server's terms, without taking a seat."""
        lines = await self._send_handshake(preview=True)
        await self._close_stream()
        terms: Terms = _decode_first_message(lines[0], wire.Preview).terms
        return terms.replace()  # a plain `Terms`, not the decoder's subclass

    async def _send_handshake(self, preview: bool) -> list[bytes]:
        """Open a new connection, and return the first lines of the response."""
        invitation, lines = self.invitation, []
        handshake = wire.Handshake(
            wire.PROTOCOL_VERSION, invitation.code, self.name, invitation.token, preview
        )
        await self._close_stream()
        try:
            with trio.move_on_after(SILENCE_SECONDS):
                self._stream = stream = await self._open_stream()
                self._reader = LineReader(stream, MAX_LINE_BYTES)
                self._writer = LineWriter(stream)
                await stream.send_all(wire.encode_envelope(handshake) + b"\n")
                lines = await self._receive_lines()
        except (OSError, UnicodeError, trio.BrokenResourceError):
            pass
        if not lines:
            raise ConnectionLost(f"no Upcard server answers at {invitation.address}")
        return lines

    async def close(self) -> None:
        """Give up the seat, unless the game is over."""
        with trio.move_on_after(1) as scope:
            scope.shield = True
            if self._stream and not self._ending and hasattr(self, "welcome"):
                self._writer = LineWriter(self._stream)
                self.send_message(wire.Quit())
                self._writer.close()
                await self._writer.run()
        await self._close_stream()

    async def _close_stream(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            await trio.aclose_forcefully(stream)

    def send_message(self, message: Message) -> None:
        if isinstance(message, Answer) and message.number == self._open_number:
            self._answer = message
        address = f"{self.welcome.table}/{self.welcome.seat}"
        self._writer.send_line(wire.encode_envelope(message, address))

    async def play(self, player: AnyPlayer) -> ClientResult:
        """Take a seat for `player`, once it has been created, until the game ends.

        Raises `InputError` if `player` cannot play the rules, or `RunError`.
        """
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._close_stream)
            terms = await self._fetch_terms()
            spec = resolve_player(player, terms.rules)
            spec = spec.create_seat(terms.rules, terms.min_bet, None).player
            factory = await stack.enter_async_context(spec.open_factory(terms.rules))
            await _validate_factory(factory, terms)
            stack.push_async_callback(self.close)
            await self.connect()
            result = await self._play_seat(factory)
        return result

    async def _play_seat(self, factory: PlayerFactory) -> ClientResult:
        outbox, inbox = trio.open_memory_channel[Message](MAX_BACKLOG)

        def deliver_to_player(message: Message) -> None:
            if not isinstance(message, (wire.Event, wire.Welcome, Disconnected)):
                outbox.send_nowait(message)

        async with open_nursery() as self._nursery:
            self._nursery.start_soon(self._run_player, factory, inbox)
            result = await self.receive_messages(deliver_to_player)
            outbox.close()
            self._nursery.cancel_scope.deadline = trio.current_time() + CLOSING_SECONDS
        return result

    async def receive_messages(self, deliver: Send) -> ClientResult:
        """Pass the seat's messages and each `Event` to `deliver`, until the game ends.

        A reconnection is a `Disconnected`, a `Welcome`, and any unanswered question
        again. `deliver` raises `trio.WouldBlock` if its queue is full.
        """
        self._deliver = deliver
        try:
            await self._read_with_reconnection()
        except trio.WouldBlock:
            raise RunError(f"the player is {MAX_BACKLOG:,} messages behind") from None
        if not (self._ending and self._standings):
            raise ProtocolError("the server closed the game without its standings")
        return ClientResult(self._ending, self._standings.own, self._standings.leaders)

    async def _run_player(self, factory: PlayerFactory, inbox: Inbox) -> None:
        player: Any = None
        # The seed is only for the Player's own `random`.
        terms = self.terms.replace(seed=resolve_seed(None))
        welcome = self.welcome
        try:
            player = create_seated_player(
                factory,
                SeatAssignment(terms, welcome.table, welcome.seat, self.send_message),
            )
            if isinstance(player, RemotePlayer):
                player.fail = partial(self._nursery.start_soon, _raise_crash, player)
            is_current = partial(self._is_current, player)
            await run_actor(player, FilteredInbox(inbox, is_current))
        except BrokenPipeError:
            raise
        except (Exception, SystemExit) as error:
            await _raise_crash(player, error)

    async def _is_current(self, player: object, message: Message) -> bool:
        """A Player is not asked a question that has timed out or is answered."""
        if not isinstance(message, Question):
            return True
        while isinstance(player, RemotePlayer) and player.is_waiting:
            await trio.sleep(0.005)  # a bot takes one question at a time
        if message.number != self._open_number and not self._ending:
            self.send_message(wire.Resume())  # in case it was dealt out meanwhile
        return message.number == self._open_number and not self._answer

    async def _read_with_reconnection(self) -> None:
        while True:
            async with open_nursery() as nursery:
                nursery.start_soon(self._writer.run)
                lines = self._unread_lines
                while True:
                    for line in lines:
                        with report_invalid_messages():
                            self._handle_message(self._decode(line).message)
                    if self._ending or not (lines := await self._receive_lines()):
                        break
                nursery.cancel_scope.cancel()
            if self._ending:
                return
            self._deliver(Disconnected())
            await self._reconnect()
            self._deliver(self.welcome)

    async def _reconnect(self) -> None:
        previous = self.welcome.seat, self.terms
        with trio.move_on_after(RECONNECT_SECONDS):
            while True:
                await trio.sleep(RETRY_SECONDS)
                try:
                    await self.connect()
                except ConnectionLost:
                    continue
                if (self.welcome.seat, self.terms) == previous:
                    return
                break
        await self._close_stream()
        raise ConnectionLost(
            f"lost the connection. To reclaim the seat: upcard join {self.invitation}"
        )

    async def _receive_lines(self) -> list[bytes]:
        try:
            with trio.move_on_after(SILENCE_SECONDS):
                return await self._reader.receive_lines()
        except LineTooLongError:
            raise ProtocolError("the server sent a line that is too long") from None
        return []

    def _handle_message(self, message: Message) -> None:
        if isinstance(message, wire.Rejected):
            raise _create_rejection_error(message)
        if isinstance(message, wire.Event):
            self._handle_event(message)
        elif isinstance(message, wire.Standings):
            for standing in (message.own, *message.leaders):
                wire.validate_name(standing.name)
                if standing.interval and standing.std_error is None:
                    raise ValueError("a standing has an interval but no std_error")
            self._standings = message
        elif isinstance(message, Question) and message.number == self._open_number:
            if self._answer:  # it was lost with the last connection
                self.send_message(self._answer)
            else:
                self._deliver(message)
        elif not isinstance(message, wire.Ping):
            if isinstance(message, (Question, Close)):
                self._close_question()
            if isinstance(message, Question):
                self._open_number = message.number
            elif isinstance(message, Refused) and message.times:
                self._open_number = self._answer = None  # it is asked again
            elif isinstance(message, Close):
                self._ending = message.ending
            self._deliver(message)

    def _handle_event(self, event: wire.Event) -> None:
        line, message = event.line, event.line.message
        roles = {"table", "dealer", *get_player_roles(self.welcome.terms.rules.seats)}
        if not {line.sender, line.receiver} <= roles:
            raise ValueError("an event names an unknown actor")
        if isinstance(message, Join):
            wire.validate_name(message.name)
        self._deliver(event)
        if line.sender == get_player_role(self.welcome.seat):
            if isinstance(message, Timeout) and message.number == self._open_number:
                self._close_question()

    def _close_question(self) -> None:
        self._open_number = self._answer = None


async def _validate_factory(factory: PlayerFactory, terms: Terms) -> None:
    """Raise `RunError` if a constructor fails, or a bot exits as it starts."""
    if isinstance(factory, BotConnection):
        await trio.sleep(BOT_STARTUP_SECONDS)
        if factory.problem:
            raise BotStartupError(f"the bot {factory.problem}")
    try:
        create_seated_player(factory, SeatAssignment(terms, 1, 1, lambda _: None))
    except BrokenPipeError:
        raise
    except (Exception, SystemExit) as error:
        await _raise_crash(None, error)


async def _raise_crash(player: object, error: BaseException) -> None:
    raise RunError(f"the player {format_crash(player, error)}") from error


def _create_rejection_error(message: wire.Rejected) -> RunError:
    return RunError(f"the server refuses: {quote_value(message.reason, 300)[1:-1]}")


@contextmanager
def report_invalid_messages() -> Iterator[None]:
    """Raise `ProtocolError` if the block fails on a value that the server sent."""
    try:
        yield
    except UnknownGameError as error:
        raise RunError(f"the server's game is not installed: {error}") from None
    except (*DECODE_ERRORS, *INVALID_VALUE_ERRORS) as error:
        problem = f"the server sent an invalid message: {str(error)[:200]!r}"
        raise ProtocolError(problem) from None


def _decode_first_message(line: bytes, message_type: type[Message]) -> Any:
    """Return a `Welcome` or a `Preview`, after validating its `terms`."""
    with report_invalid_messages():
        fields = msgspec.json.decode(line)["message"]
        if fields["type"] == "Rejected":
            raise _create_rejection_error(wire.Rejected(str(fields["reason"])))
        game = get_game(fields["terms"]["rules"]["game"])
        terms_type = narrow_field(Terms, "rules", game.rulebook.rules_type)
        message_type = narrow_field(message_type, "terms", terms_type)
        message = wire.create_envelope_decoder([message_type]).decode(line).message
        resolve_rules(message.terms.rules)
        message.terms.validate()
    return message


def _decode_welcome(line: bytes) -> tuple[wire.Welcome, Callable[[bytes], Any]]:
    """Return the validated first message, and the decoder for those after it."""
    welcome = _decode_first_message(line, wire.Welcome)
    game, seat_count = get_game(welcome.terms.rules.game), welcome.terms.rules.seats
    with report_invalid_messages():
        for name in [welcome.name, *welcome.names]:
            wire.validate_name("empty" if name is None else name)
        if not (
            welcome.terms.is_shared
            and 1 <= welcome.seat <= seat_count == len(welcome.names)
            and welcome.names[welcome.seat - 1]
            and welcome.token.isalnum()
        ):
            raise ValueError("its seat does not fit its terms")
    message_types = list_message_types(game.conversations)
    line_type = narrow_field(Line, "message", build_union(message_types))
    own_types, _ = list_player_types(game.conversations)
    event_type = narrow_field(wire.Event, "line", line_type)
    types = [*own_types, event_type, wire.Rejected, wire.Standings, wire.Ping]
    return welcome, wire.create_envelope_decoder(types).decode


async def join_async(
    invitation: str, player: AnyPlayer = None, *, name: str
) -> ClientResult:
    """Play at the server of `invitation` until the game ends, as `name`.

    `player` is a strategy, its name, a Player class or a `Bot`, and runs here.
    """
    require_trio()
    return await Client(wire.Invitation.parse(invitation), name).play(player)


join = make_blocking(join_async)
