"""Players that stand in a seat for an occupant that may crash, hang or disconnect."""

import math
from collections.abc import Callable
from typing import Any, Optional

import trio

from upcard.actors.actor import Inbox, run_actor
from upcard.actors.player import (
    PlayerFactory,
    RemotePlayer,
    SeatAssignment,
    create_seated_player,
)
from upcard.actors.runtime.tasks import open_nursery, run_in_thread
from upcard.actors.user_code.crash_reports import format_crash
from upcard.actors.user_code.subclassing import is_asynchronous
from upcard.protocol.errors import RunError, truncate_text
from upcard.protocol.messages import Depart, Message, Question, Refused, Timeout

DEFAULT_TURN_TIMEOUT = 30.0
MAX_REASON_LENGTH = 300


class Supervisor(RemotePlayer):
    """Passes the seat's messages to `forward`, and answers every question in time.

    A question that `submit` has not answered within `timeout` seconds gets a `Timeout`.
    """

    def __init__(self, timeout: float) -> None:
        super().__init__()
        self.timeout = timeout
        self.question: Optional[Question] = None
        self.deadline = math.inf
        self._cancel_scope = trio.CancelScope()

    async def run(self, inbox: Inbox) -> None:
        while True:
            message = None
            with trio.CancelScope(deadline=self.deadline) as self._cancel_scope:
                try:
                    message = await inbox.receive()
                except trio.EndOfChannel:
                    return
            if isinstance(message, Question):
                self.question, self.is_waiting = message, True
                self.set_deadline(trio.current_time() + self.timeout)
            if message:
                self.forward(message)
            elif self.question and trio.current_time() >= self.deadline:
                self.handle_timeout(self.question)

    def set_deadline(self, deadline: float) -> None:
        self.deadline = self._cancel_scope.deadline = deadline

    def forward(self, message: Message) -> None:
        raise NotImplementedError

    def handle_timeout(self, question: Question) -> None:
        self.submit(Timeout(question.number))

    def submit(self, answer: Message) -> None:
        """Close the open question with `answer`, which the Dealer will accept."""
        self.question, self.is_waiting = None, False
        self.set_deadline(math.inf)
        self.send_answer(answer)

    def find_answer_error(self, answer: Any) -> Optional[str]:
        """Return why `answer` is not valid for the open question, or None."""
        question = self.question
        if question is None or getattr(answer, "number", None) != question.number:
            return "that does not answer the open question"
        if getattr(answer, "hand_count", 1) != 1 or getattr(answer, "new_shoe", False):
            return "this table deals one hand to each seat, from a shared shoe"
        return question.find_answer_error(answer)


class LocalSupervisor(Supervisor):
    """Runs the Player that `factory` creates, until it first fails.

    Its seat then stands, is paid, and departs. `problem` says why.
    """

    def __init__(self, factory: PlayerFactory, timeout: float) -> None:
        super().__init__(timeout)
        self.factory = factory
        self.problem: Optional[str] = None
        self._refusal_count = 0
        self._outbox, self._inbox = trio.open_memory_channel[Message](math.inf)
        self._player_scope, self._has_departed = trio.CancelScope(), False

    def take_seat(self, assignment: SeatAssignment) -> None:
        """A Player that cannot even be constructed fails the session."""
        super().take_seat(assignment)
        self.player = create_seated_player(
            self.factory, assignment._replace(send_answer=self._receive_answer)
        )
        if isinstance(self.player, RemotePlayer):
            self.player.fail = self._record_failure

    async def run(self, inbox: Inbox) -> None:
        async with open_nursery() as nursery:
            nursery.start_soon(self._run_player)
            await super().run(inbox)
            self._outbox.close()
            self._player_scope.deadline = trio.current_time() + self.timeout

    def forward(self, message: Message) -> None:
        if not self.problem:
            self._outbox.send_nowait(message)
        elif self.question:
            self.handle_timeout(self.question)

    def handle_timeout(self, question: Question) -> None:
        if not self.problem:
            self.problem = f"gave no answer in {self.timeout:g} s"
            self._player_scope.cancel()
        if not self._has_departed:
            self._has_departed = True
            self.send_to_table(Depart(self.problem))
        super().handle_timeout(question)

    def _receive_answer(self, answer: Message) -> None:
        question = self.question
        if self.problem or not question:
            return
        if reason := self.find_answer_error(answer):
            self._refusal_count += 1
            self.forward(Refused(reason, self._refusal_count))
            self.forward(question)
        else:
            self._refusal_count = 0
            self.submit(answer)

    def _record_failure(self, error: BaseException) -> None:
        if not self.problem:
            text = format_crash(self.player, error)
            if isinstance(error, RunError):
                text = error.redacted_problem
            self.problem = truncate_text(text, MAX_REASON_LENGTH)
            self._player_scope.cancel()
            if self.question:
                self.set_deadline(-math.inf)

    async def _run_player(self) -> None:
        player_class: Any = type(self.player)
        is_remote = issubclass(player_class, RemotePlayer)  # so its handlers only queue
        try:
            with self._player_scope:
                if (
                    is_remote
                    or is_asynchronous(player_class)
                    or self.timeout == math.inf
                ):
                    await run_actor(self.player, self._inbox)
                else:
                    await self._run_in_threads()
        except (Exception, SystemExit) as error:
            self._record_failure(error)

    async def _run_in_threads(self) -> None:
        """A plain handler that hangs would otherwise stop every task."""
        answers: list[Message] = []
        self.player.send_answer = answers.append
        async for message in self._inbox:
            handler: Callable[[Message], None] = getattr(
                self.player, message.handler_name
            )
            await run_in_thread(handler, message)
            while answers:
                self._receive_answer(answers.pop(0))
