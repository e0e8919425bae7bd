"""The faults that `rehearse` and `stage` can inject into the delivery of messages."""

import random
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Optional

import trio

from upcard.actors.records.recorder import record_messages
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import SessionTasks
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import Message, Send
from upcard.protocol.trace import Line


@dataclass(frozen=True)
class Fault:
    """Applies to the `nth` message of type `kind`, among those sent `to` a role."""

    kind: type[Message] = Message
    nth: int = 1
    to: Optional[str] = None

    def __post_init__(self) -> None:
        if not (isinstance(self.nth, int) and self.nth >= 1):
            problem = f"must be an integer from 1, not {quote_value(self.nth)}"
            raise InputError(problem, "nth")

    def matches_message(self, message: Message, receiver: str) -> bool:
        return isinstance(message, self.kind) and self.to in (None, receiver)


class Drop(Fault):
    """The message is never delivered."""


class Duplicate(Fault):
    """The message is delivered twice."""


class Crash(Fault):
    """The receiver raises an exception instead of handling the message."""


@dataclass(frozen=True)
class Delay(Fault):
    """The message is delayed by `seconds`, as are later ones on the same channel."""

    seconds: float = 60.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.seconds, (int, float)) and self.seconds >= 0):
            problem = f"must be a number from 0, not {quote_value(self.seconds)}"
            raise InputError(problem, "seconds")


#: For each message in an inbox: its delay in seconds, and whether its receiver crashes.
Effects = deque[tuple[float, bool]]


class FaultInjector:
    """Records messages, and applies `faults` to them.

    `schedule` seeds a delay of up to `max_delay` seconds for each message.
    """

    def __init__(
        self, schedule: Optional[int], faults: Sequence[Fault], max_delay: float = 1.0
    ) -> None:
        self.schedule, self.faults, self.max_delay = schedule, faults, max_delay
        #: Setting it ends every delay, which cancellation does not.
        self.closed = trio.Event()
        self.match_counts: Counter[Fault] = Counter()
        self.lines_by_shoe: dict[int, list[Line]] = {}

    def create_tasks(self, session: Session, shuffler: Shuffler) -> SessionTasks:
        """Return the tasks of `session`, with the faults applied to its messages."""
        shoe, effects = session.first_shoe, defaultdict[str, Effects](deque)
        recorder = record_messages(self.lines_by_shoe.setdefault(shoe, []).append)

        def intercept(_: Session, sender: str, receiver: str, send: Send) -> Send:
            record_and_send = recorder(session, sender, receiver, send)
            rng = random.Random(f"{self.schedule} {shoe} {sender} {receiver}")

            def send_with_faults(message: Message) -> None:
                faults = self._take_due_faults(message, receiver)
                counts = Counter(map(type, faults))
                delay = 0.0 if self.schedule is None else rng.random() ** 4
                delay *= self.max_delay
                delay += sum(each.seconds for each in faults if isinstance(each, Delay))
                for _ in range(0 if Drop in counts else 1 + counts[Duplicate]):
                    effects[receiver].append((delay, Crash in counts))
                    record_and_send(message)

            return send_with_faults

        session.interceptor = intercept
        tasks = SessionTasks(session, shuffler)
        tasks.filters = {
            r: partial(self._apply_effects, effects[r]) for r in tasks.actors
        }
        return tasks

    async def _apply_effects(self, effects: Effects, message: Message) -> bool:
        delay_seconds, crashes = effects.popleft()
        if delay_seconds:
            with trio.move_on_after(delay_seconds) as scope:
                scope.shield = True  # or an actor's timeout would lose the message
                await self.closed.wait()
        if crashes and not self.closed.is_set():
            raise RuntimeError("an injected crash")
        return True

    def _take_due_faults(self, message: Message, receiver: str) -> list[Fault]:
        """Count `message`, and return the faults whose `nth` match it is."""
        matching = [f for f in self.faults if f.matches_message(message, receiver)]
        self.match_counts.update(set(matching))  # equal faults share one count
        return [fault for fault in matching if self.match_counts[fault] == fault.nth]

    def reject_unused_faults(self) -> None:
        for fault in self.faults:
            if self.match_counts[fault] < fault.nth:
                raise ValueError(f"no message matched {fault}")
