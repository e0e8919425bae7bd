"""The bot protocol: a connection to a running bot, and the Players that use it."""

import math
from typing import Optional

import trio

from upcard.actors.actor import HandlerResult
from upcard.actors.game.registry import get_game
from upcard.actors.player import RemotePlayer, SeatAssignment
from upcard.actors.runtime.child_process import ChildProcess
from upcard.actors.runtime.line_stream import LineReader, LineTooLongError, LineWriter
from upcard.actors.runtime.tasks import open_nursery
from upcard.protocol.conversation import list_player_types
from upcard.protocol.errors import ProtocolError, RunError, quote_value
from upcard.protocol.messages import Answer, Message, Question, Refused
from upcard.protocol.rules import Rules
from upcard.protocol.trace import DECODE_ERRORS, MAX_LINE_BYTES
from upcard.protocol.wire import (
    PROTOCOL_VERSION,
    Hello,
    create_envelope_decoder,
    encode_envelope,
)


class BotStartupError(RunError):
    """A bot failed before it had answered any question."""


class BotConnection:
    """One running bot. Calling it creates a Player that forwards to that bot.

    One task writes and another reads, because a bot that cannot write its answers
    stops reading. The reader is the bot's own task, and sends its answers.
    """

    def __init__(self, child: ChildProcess, rules: Rules, timeout: float) -> None:
        self.child, self.timeout = child, timeout
        received_types, answer_types = list_player_types(
            get_game(rules.game).conversations
        )
        handlers = {
            each.handler_name: BotPlayer.forward_question
            if issubclass(each, Question)
            else BotPlayer.forward_message
            for each in received_types
            if each is not Refused
        }
        self.player_class: type[BotPlayer] = type(
            BotPlayer.__name__, (BotPlayer,), handlers
        )
        self.decode = create_envelope_decoder(answer_types).decode
        self.writer = LineWriter(child.stdin)
        self.writer.queue_line(encode_envelope(Hello(PROTOCOL_VERSION, rules)))
        self.timeout_scope = trio.CancelScope()
        #: The Players that have an unanswered question, by address.
        self.waiting_players: dict[str, BotPlayer] = {}
        self.last_line = b""
        self.has_answered = self.is_closing = False
        self.problem: Optional[str] = None

    def __call__(self) -> "BotPlayer":
        return self.player_class(self)

    async def run(self) -> None:
        """Exchange lines until the bot exits or fails."""
        async with open_nursery() as nursery:
            nursery.start_soon(self._write_messages)
            await self._read_answers()
            nursery.cancel_scope.cancel()

    async def _write_messages(self) -> None:
        """Write the queued lines whenever they include a question, and at the end."""
        await self.writer.run()
        await self.child.stdin.aclose()

    async def _read_answers(self) -> None:
        """Deliver answers until the bot exits or fails, and then set `problem`."""
        with self.timeout_scope:
            self.problem = await self._read_until_failure()
        if self.timeout_scope.cancelled_caught:
            self.problem = f"timed out: no answer in {self.timeout:g} s"
            if self.is_closing:
                self.problem = f"was killed {self.timeout:g} s after its input ended"
        waiting_players, self.waiting_players = self.waiting_players, {}
        for player in waiting_players.values():
            player.is_waiting = False
            player.fail(self.create_error(player))
            player.flush()

    async def _read_until_failure(self) -> Optional[str]:
        """Return a description of the failure, or None after a normal exit."""
        reader = LineReader(self.child.stdout, MAX_LINE_BYTES)
        try:
            while lines := await reader.receive_lines():
                if problem := not self.is_closing and self._deliver_answers(lines):
                    return problem
        except LineTooLongError as error:
            self.last_line = error.args[0]
            return f"wrote a line of over {MAX_LINE_BYTES:,} bytes"
        self.last_line = reader.partial_line or self.last_line
        with trio.move_on_after(math.inf if self.is_closing else 0.5):
            await self.child.process.wait()
        if (status := self.child.process.returncode) is None:
            return "closed its output"
        return f"exited with status {status}" if status or not self.is_closing else None

    def close(self) -> None:
        """Send the remaining messages, and allow `timeout` for the bot to exit."""
        self.is_closing = True
        self.restart_timeout()
        self.writer.close()

    def restart_timeout(self) -> None:
        is_waiting = self.waiting_players or self.is_closing
        timeout = self.timeout if is_waiting else math.inf
        self.timeout_scope.deadline = trio.current_time() + timeout

    def _deliver_answers(self, lines: list[bytes]) -> Optional[str]:
        """Send the answers in `lines`, and describe the first invalid line, if any."""
        flush_functions = set()
        try:
            for self.last_line in lines:
                envelope = self.decode(self.last_line)
                player = self.waiting_players.pop(envelope.address, None)
                if player is None:
                    return (
                        "sent an unsolicited response: no question is open at address "
                        + quote_value(envelope.address)
                    )
                self.has_answered = True
                player.forward_answer(envelope.message, self.last_line)
                flush_functions.add(player.flush)
        except DECODE_ERRORS as error:
            return f"sent an invalid response ({error})"
        finally:
            for flush in flush_functions:
                flush()
        self.restart_timeout()
        return None

    def create_error(self, player: "BotPlayer") -> RunError:
        """Describe `problem` as the reason why `player` cannot answer its question."""
        problem = f"(the bot) {self.problem}"
        if self.timeout_scope.cancelled_caught:
            question = player.question
            problem += f" to {type(question).__name__} #{question.number}"
            problem += "" if self.has_answered else " (does it flush its output?)"
        error_type = RunError if self.has_answered else BotStartupError
        return error_type(f"{problem}; {_format_last_line(self.last_line)}")


def _format_last_line(line: bytes) -> str:
    if not line:
        return "it had written nothing"
    return f"its last line was {quote_value(line[:200].decode(errors='replace'), 160)}"


class BotPlayer(RemotePlayer):
    """The proxy for a bot in one seat. To the Dealer it is an ordinary Player."""

    def __init__(self, connection: BotConnection) -> None:
        super().__init__()
        self.connection, self.last_line = connection, b""

    def take_seat(self, assignment: SeatAssignment) -> None:
        super().take_seat(assignment)
        self.address = f"{self.shoe}/{self.seat}"

    def forward_message(self, message: Message) -> None:
        self.connection.writer.queue_line(encode_envelope(message, self.address))

    def forward_question(self, question: Question) -> None:
        connection, self.question = self.connection, question
        self.forward_message(question)
        if connection.problem:
            raise connection.create_error(self)
        if self.address in connection.waiting_players:
            raise ProtocolError("received a question before it had answered the last")
        connection.waiting_players[self.address] = self
        self.is_waiting = True
        if len(connection.waiting_players) == 1:
            connection.restart_timeout()
        connection.writer.flush()

    def forward_answer(self, answer: Answer, line: bytes) -> None:
        self.last_line, self.is_waiting = line, False
        if isinstance(answer, self.question.answer_types):
            return self.send_answer(answer)
        reason = self.question.find_answer_error(answer)
        problem = f"sent an invalid response ({reason}); {_format_last_line(line)}"
        self.fail(ProtocolError(f"(the bot) {problem}"))

    def on_refused(self, refusal: Refused) -> HandlerResult:
        self.forward_message(refusal)
        reason = f"{refusal.reason}; {_format_last_line(self.last_line)}"
        return super().on_refused(Refused(reason, refusal.times))
