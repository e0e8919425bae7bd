"""The lines of a trace file: a Header, a Line for each message, and an End."""

from collections.abc import Iterable
from typing import Any, Optional, Union

import msgspec
from msgspec import Struct

from upcard.protocol.messages import Answer, Message
from upcard.protocol.rules import Rules
from upcard.protocol.structs import replace_fields
from upcard.protocol.terms import Terms

FORMAT = "upcard-trace"
VERSION = 1

#: The length limit of a trace or bot line. Valid lines are under 10,000 bytes.
MAX_LINE_BYTES = 2**18


class FormatVersion(Struct, frozen=True):
    """The header fields that every format version has."""

    format: str
    version: int


class Header(FormatVersion):
    """The parameters needed to reproduce the run.

    `hands` is the requested hand count of a simulation. `player` describes the Player
    that made the decisions.
    """

    upcard: str
    terms: Terms
    hands: Optional[int]
    player: dict[str, Any]
    #: The name of each custom class, under the key `dealer` or `deck`.
    house: dict[str, str] = {}
    #: The player in each seat, if they were chosen separately.
    seats: tuple[dict[str, Any], ...] = ()


def _get_json_key(field: str) -> str:
    return {"sender": "from", "receiver": "to"}.get(field, field)


class Line(Struct, frozen=True, gc=False, omit_defaults=True, rename=_get_json_key):
    """One message. `round` starts at 1 in each session."""

    table: int
    shoe: int
    round: int
    sender: str
    receiver: str
    message: Message
    #: In a simulation's trace: microseconds from the start of the run to the sending.
    time: Optional[int] = None
    #: On the first line of each shoe that has a `time`: identifies the process.
    worker: Optional[int] = None


class End(Struct, frozen=True, omit_defaults=True):
    """The last line of a run that finished, or that failed with an `error`."""

    complete: bool
    hands: int
    net_cents: int
    #: Each seat's net winnings, if the header lists `seats`.
    seat_net_cents: tuple[int, ...] = ()
    error: Optional[str] = None


def narrow_field(base: Any, field: str, field_type: Any, **options: Any) -> Any:
    """Return a subclass of the Struct `base` in which `field` has `field_type`."""
    return msgspec.defstruct(
        base.__name__,
        [(field, field_type)],
        bases=(base,),
        rename=_get_json_key,
        **options
    )


def build_union(types: Iterable[type]) -> Any:
    """Return the `Union` of `types`."""
    return Union.__getitem__(tuple(types))


def create_header_decoder(
    rules_types: Iterable[type[Rules]],
) -> "msgspec.json.Decoder[Header]":
    terms_type = narrow_field(Terms, "rules", build_union(rules_types))
    return msgspec.json.Decoder(narrow_field(Header, "terms", terms_type))


def create_line_decoder(
    message_types: Iterable[type[Message]],
) -> "msgspec.json.Decoder[Line]":
    return msgspec.json.Decoder(
        narrow_field(Line, "message", build_union(message_types), omit_defaults=True)
    )


_UntypedLine = narrow_field(Line, "message", dict[str, Any], omit_defaults=True)


def decode_mistyped_answer(
    raw_line: bytes, message_types: Iterable[type[Message]]
) -> Optional[Line]:
    """Return an answer whose values have any types, or None for any other line.

    A Player class can send such an answer, which the Dealer then refuses.
    """
    answer_types = {t.__name__: t for t in message_types if issubclass(t, Answer)}
    try:
        line = msgspec.json.decode(raw_line, type=_UntypedLine)
        answer = answer_types[line.message.pop("type")](**line.message)
    except (KeyError, TypeError, *DECODE_ERRORS):
        return None
    typed_line: Line = replace_fields(Line, line, message=answer)
    return typed_line


#: The exceptions that decoding untrusted bytes can raise.
DECODE_ERRORS = (msgspec.DecodeError, RecursionError, UnicodeDecodeError)
