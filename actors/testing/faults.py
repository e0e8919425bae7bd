"""The faults that `rehearse` can inject into a message's delivery."""

from dataclasses import dataclass
from typing import Optional

from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import Message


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
