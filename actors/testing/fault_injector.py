"""Records a session's messages, and delays, drops or duplicates them."""

import random
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from functools import partial
from typing import Optional

import trio

from upcard.actors.records.recorder import record_messages
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import SessionTasks
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.testing.faults import Crash, Delay, Drop, Duplicate, Fault
from upcard.protocol.messages import Message, Send
from upcard.protocol.trace import Line

#: For each message in an inbox: its delay in seconds, and whether its receiver crashes.
Effects = deque[tuple[float, bool]]


async def _apply_effects(effects: Effects, message: Message) -> bool:
    delay_seconds, crashes = effects.popleft()
    if delay_seconds:
        with trio.CancelScope(shield=True):  # or an actor's timeout would lose it
            await trio.sleep(delay_seconds)
    if crashes:
        raise RuntimeError("an injected crash")
    return True


class FaultInjector:
    """`schedule` seeds each message's delay."""

    def __init__(self, schedule: Optional[int], faults: Sequence[Fault]) -> None:
        self.schedule, self.faults = schedule, faults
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
                delay += sum(each.seconds for each in faults if isinstance(each, Delay))
                for _ in range(0 if Drop in counts else 1 + counts[Duplicate]):
                    effects[receiver].append((delay, Crash in counts))
                    record_and_send(message)

            return send_with_faults

        session.interceptor = intercept
        tasks = SessionTasks(session, shuffler)
        tasks.filters = {r: partial(_apply_effects, effects[r]) for r in tasks.actors}
        return tasks

    def _take_due_faults(self, message: Message, receiver: str) -> list[Fault]:
        """Count `message`, and return the faults whose `nth` match it is."""
        matching = [f for f in self.faults if f.matches_message(message, receiver)]
        self.match_counts.update(set(matching))  # equal faults share one count
        return [fault for fault in matching if self.match_counts[fault] == fault.nth]

    def list_unused_faults(self) -> list[Fault]:
        return [fault for fault in self.faults if self.match_counts[fault] < fault.nth]
