"""The JSON lines between Upcard and a bot or a client. See docs/reference/wire.md."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Optional

import msgspec

from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import Message
from upcard.protocol.rules import Rules
from upcard.protocol.side_bets import SideScore
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line, build_union, narrow_field

PROTOCOL_VERSION = 1
MAX_NAME_LENGTH = 40

#: The reason of a `Depart` that `Resume` reverses.
TIMED_OUT = "timed out"
#: The other reasons for which a client departs.
LEFT, BROKE, DISCONNECTED = "left", "broke", "disconnected"
STOPPED = "the server stopped"

INVITATION_PATTERN = re.compile(
    r"(?:upcard://)?(\[[\w:.%]+\]|[\w.-]+):(\d{1,5})/(\w{1,64})(?:/(\w{1,64}))?/?",
    re.ASCII,
)


class Envelope(msgspec.Struct, gc=False):
    """A message to or from the Player at `address`, or else with an empty one."""

    address: str
    message: Message


class Hello(Message):
    """The first message to a bot."""

    version: int
    rules: Rules


# From a client


class Handshake(Message):
    """The first message. A `token` from an earlier `Welcome` reclaims that seat.

    With `preview`, it takes no seat, and the response is a `Preview`.
    """

    version: int
    code: str
    name: str
    token: Optional[str] = None
    preview: bool = False


class Resume(Message):
    """Asks to be dealt in again, after repeated timeouts."""


class Quit(Message):
    """Gives up the seat for good."""


# From the server


class Welcome(Message):
    """Accepts a `Handshake`. `terms` have no seed or cards, and `names` are by seat.

    `rounds` counts the client's settled bets, including any that it did not see.
    `last_side_bets` are the results of the side bets that went with the last of them.
    """

    version: int
    token: str
    name: str
    table: int
    seat: int
    funds: int
    turn_timeout: float
    names: tuple[Optional[str], ...]
    terms: Terms
    rounds: int = 0
    last_side_bets: tuple[SideScore, ...] = ()


class Preview(Message):
    """The `terms` of a `Welcome`, and the only message on its connection."""

    terms: Terms


class Rejected(Message):
    """The last message on a connection that the server will not serve."""

    reason: str


class Event(Message):
    """A public `line` of the table's trace. For a question, `seconds` are left."""

    line: Line
    seconds: Optional[float] = None


class Standing(msgspec.Struct, frozen=True):
    """One player's result. `interval` is None while there is too little data."""

    name: str
    rounds: int
    net_cents: int
    timeouts: int
    mean: float
    std_error: Optional[float]
    interval: Optional[tuple[float, float]]


class Standings(Message):
    """The client's `own` result and the best ones so far. `Close` follows."""

    own: Standing
    leaders: tuple[Standing, ...]


class Ping(Message):
    """Shows that an idle connection is alive. It needs no response."""


_encode_json = msgspec.json.Encoder().encode


def encode_envelope(message: Message, address: str = "") -> bytes:
    """Return the line for `message`, without its line feed."""
    return _encode_json(Envelope(address, message))


def create_envelope_decoder(
    message_types: Iterable[type[Message]],
) -> "msgspec.json.Decoder[Any]":
    union = build_union(message_types)
    return msgspec.json.Decoder(narrow_field(Envelope, "message", union))


def validate_name(name: str) -> str:
    """Return `name` with single spaces, or raise `InputError` if it is not plain."""
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise InputError(
            f"must have 1 to {MAX_NAME_LENGTH} printable characters", "name"
        )
    return name


@dataclass(frozen=True)
class Invitation:
    """A server's address and access code, and perhaps a reconnect token."""

    host: str
    port: int
    code: str
    token: Optional[str] = None

    @staticmethod
    def parse(text: str) -> "Invitation":
        match = INVITATION_PATTERN.fullmatch(text.strip())
        if not (match and 0 < int(match[2]) < 2**16):
            raise InputError(
                f"{quote_value(text)} is not an invitation; expected "
                "upcard://HOST:PORT/CODE, as upcard serve prints it"
            )
        return Invitation(match[1].strip("[]"), int(match[2]), match[3], match[4])

    @property
    def address(self) -> str:
        return (
            f"[{self.host}]:{self.port}"
            if ":" in self.host
            else f"{self.host}:{self.port}"
        )

    def __str__(self) -> str:
        secrets = filter(None, [self.code, self.token])
        return f"upcard://{self.address}/{'/'.join(secrets)}"
