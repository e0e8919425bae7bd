"""Records a session's messages, for traces, replays, the auditor and the test kit."""

from collections.abc import Callable
from functools import partial

from upcard.actors.runtime.session import Interceptor, Session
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
