"""Records a session's messages, for traces, replays, the auditor and the test kit."""

import os
import platform
import zlib
from collections.abc import Callable
from functools import partial

from upcard.actors.records.writer import encode_json
from upcard.actors.runtime.session import Interceptor, Session
from upcard.actors.runtime.wake_clock import WakeClock
from upcard.protocol.messages import Message, Send
from upcard.protocol.trace import Line


def record_messages(on_line: Callable[[Line], None]) -> Interceptor:
    """Return an interceptor that passes each message to `on_line`, then sends it."""

    # A closure would be nine objects per route, and sessions would not fit the cache.
    return lambda *route: partial(_record_and_send, on_line, *route)


def _record_and_send(
    on_line: Callable[[Line], None],
    session: Session,
    sender: str,
    receiver: str,
    send: Send,
    message: Message,
) -> None:
    table, state = session.table_number, session.table
    on_line(Line(table, state.shoe, state.round, sender, receiver, message))
    send(message)


def record_timed_messages(encoded_lines: list[bytes], clock: WakeClock) -> Interceptor:
    """Return an interceptor that appends each line, with its time, as JSON."""
    return lambda *route: partial(_encode_and_send, encoded_lines, clock, *route)


def _encode_and_send(
    encoded_lines: list[bytes],
    clock: WakeClock,
    session: Session,
    sender: str,
    receiver: str,
    send: Send,
    message: Message,
) -> None:
    state = session.table
    line = Line(
        session.table_number,
        state.shoe,
        state.round,
        sender,
        receiver,
        message,
        clock.wake_time or clock.read_time(),
        None if encoded_lines else _compute_worker_id(),
    )
    encoded_lines.append(encode_json(line))
    send(message)


def _compute_worker_id() -> int:
    """Return a number for this process, without the text of its host name."""
    return zlib.crc32(os.fsencode(f"{platform.node()} {os.getpid()}"))


def discard_message(message: Message) -> None:
    """A send function that delivers nothing."""
