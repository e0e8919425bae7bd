"""Records a session's messages, and delays, drops or duplicates them."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any, Optional

import trio

from upcard.actors.player.base import HandlerResult
from upcard.actors.records.recorder import discard_message, record_messages
from upcard.actors.runtime.router import Router, deliver_message
from upcard.actors.runtime.session import Session
from upcard.actors.testing.faults import Crash, Delay, Drop, Duplicate, Fault
from upcard.protocol.messages import Message, Send
from upcard.protocol.trace import Line


class DelayedMessage(Message):
    """Wraps a message in transit, with the faults to apply on delivery."""

    message: Message
    sender: str
    delay_seconds: float
    crashes: bool


class DelayedActorProxy:
    """Wraps the `actor` in `role`, and hands it each message after its delay."""

    def __init__(self, role: str, actor: object) -> None:
        self.role, self.actor = role, actor

    def on_delayed_message(self, delayed: DelayedMessage, *_: str) -> HandlerResult:
        if delayed.delay_seconds:
            return self._deliver_later(delayed)
        return self._deliver(delayed)

    on_answer = on_delayed_message

    async def _deliver_later(self, delayed: DelayedMessage) -> None:
        await trio.sleep(delayed.delay_seconds)
        if coroutine := self._deliver(delayed):
            await coroutine

    def _deliver(self, delayed: DelayedMessage) -> HandlerResult:
        if delayed.crashes:
            raise RuntimeError("an injected crash")
        return deliver_message(self.actor, delayed.sender, self.role, delayed.message)


class DelayingRouter(Router):
    def add_session(self, session_index: int, actors: dict[str, Any]) -> None:
        proxies = {role: DelayedActorProxy(role, actors[role]) for role in actors}
        super().add_session(session_index, proxies)


class FaultInjector:
    """An interceptor for a `DelayingRouter`. `schedule` seeds each message's delay."""

    def __init__(self, schedule: Optional[int], faults: Sequence[Fault]) -> None:
        self.schedule, self.faults = schedule, faults
        self.match_counts: Counter[Fault] = Counter()
        self.lines_by_shoe: dict[int, list[Line]] = {}

    def intercept(
        self, session: Session, sender: str, receiver: str, send: Send
    ) -> Send:
        shoe = session.first_shoe
        recorder = record_messages(self.lines_by_shoe.setdefault(shoe, []).append)
        record = recorder(session, sender, receiver, discard_message)
        rng = random.Random(f"{self.schedule} {shoe} {sender} {receiver}")

        def send_with_faults(message: Message) -> None:
            faults = self._take_due_faults(message, receiver)
            type_counts = Counter(map(type, faults))
            delay = 0.0 if self.schedule is None else rng.random() ** 4
            delay += sum(each.seconds for each in faults if isinstance(each, Delay))
            for _ in range(0 if Drop in type_counts else 1 + type_counts[Duplicate]):
                record(message)
                send(DelayedMessage(message, sender, delay, Crash in type_counts))

        return send_with_faults

    def _take_due_faults(self, message: Message, receiver: str) -> list[Fault]:
        """Count `message`, and return the faults whose `nth` match it is."""
        matching = [f for f in self.faults if f.matches_message(message, receiver)]
        self.match_counts.update(set(matching))  # equal faults share one count
        return [fault for fault in matching if self.match_counts[fault] == fault.nth]

    def list_unused_faults(self) -> list[Fault]:
        return [fault for fault in self.faults if self.match_counts[fault] < fault.nth]
