"""Check, count, compare and filter traces. Each function streams in constant memory."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from operator import attrgetter
from typing import Optional, Union

import msgspec

from upcard.actors.files.input import FilePath
from upcard.actors.records.auditor import Auditor
from upcard.actors.records.reader import MalformedLineError, Trace, open_trace
from upcard.actors.records.selection import Selection
from upcard.actors.records.shared_auditor import ServerAuditor
from upcard.actors.records.writer import encode_json
from upcard.actors.results.reportable import format_repr
from upcard.actors.runtime.session import get_role_names
from upcard.protocol.errors import InputError, ProtocolError
from upcard.protocol.trace import DECODE_ERRORS, End, Line

#: The most lines of a failing round that are kept on each side of the invalid line.
MAX_CONTEXT_LINES = 200

NumberedLine = tuple[int, Line]


@dataclass(frozen=True)
class Violation:
    """A violation or a failure, and the line that records it."""

    line_number: int
    description: str


@dataclass(frozen=True)
class AuditResult:
    """`problem` describes the first invalid line. The counts cover the lines before."""

    messages: int
    hands: int
    net_cents: int
    complete: bool
    problem: Optional[str] = None
    #: `problem`, with its line number as a separate field.
    violation: Optional[Violation] = None
    #: The error that ended the run, if the audit reached it.
    failure: Optional[Violation] = None
    #: The messages of the round that contains `violation`.
    failing_round: tuple[NumberedLine, ...] = ()
    #: Whether a valid trace offers side bets, which `net_cents` omits.
    has_side_bets: bool = field(default=False, repr=False)

    @property
    def ok(self) -> bool:
        return self.complete and not self.problem


def check_trace(path: FilePath) -> AuditResult:
    """Audit every message, card and payout in the trace at `path`."""
    with open_trace(path) as trace:
        header = trace.header
        auditor: Union[Auditor, ServerAuditor] = (
            ServerAuditor(header.terms, header.house)
            if header.terms.is_shared
            else Auditor(header.terms, header.house, header.hands)
        )
        message_count, problem, violation = 0, None, None
        lines, invalid_line = iter(trace), None
        recent_lines: deque[NumberedLine] = deque(maxlen=MAX_CONTEXT_LINES)
        check_line, keep_line = auditor.check_line, recent_lines.append
        try:
            for line in lines:
                invalid_line = line
                check_line(line)
                if not trace.raw_line.startswith(encode_json(line)):
                    _reject_extra_fields(line, trace.raw_line)
                invalid_line = None
                keep_line((trace.line_number, line))
                message_count += 1
            if trace.end:
                auditor.check_end()
                by_seat = tuple(auditor.seat_net_cents) if header.seats else ()
                expected_end = End(True, auditor.hands, auditor.net_cents, by_seat)
                if trace.end != expected_end:
                    raise ProtocolError(
                        f"expected {encode_json(expected_end).decode()}"
                    )
        except ProtocolError as error:
            problem = f"{path}: line {trace.line_number}: {error}"
            violation = Violation(trace.line_number, str(error))
        except MalformedLineError as error:
            problem = str(auditor.create_error(str(error)))
            violation = Violation(trace.line_number, problem.removeprefix(f"{path}: "))
        totals = message_count, auditor.hands, auditor.net_cents, bool(trace.end)
        failure = (
            None if trace.error is None else Violation(trace.line_number, trace.error)
        )
        if not violation:
            has_side_bets = bool(header.terms.side_bets)
            return AuditResult(*totals, failure=failure, has_side_bets=has_side_bets)
        later_lines = []
        if invalid_line:
            later_lines.append((trace.line_number, invalid_line))
            with suppress(InputError):  # only the first problem is reported
                for line in islice(lines, MAX_CONTEXT_LINES):
                    later_lines.append((trace.line_number, line))
        failing_round = _select_failing_round(list(recent_lines), later_lines)
        return AuditResult(*totals, problem, violation, failure, failing_round)


_get_round = attrgetter("shoe", "round")


def _select_failing_round(
    valid_lines: list[NumberedLine], later_lines: list[NumberedLine]
) -> tuple[NumberedLine, ...]:
    """`later_lines` start with the invalid line, if that is a message."""
    # The invalid line's own round number is trusted only if the next line shares it.
    is_trusted = len({_get_round(line) for _, line in later_lines[:2]}) == 1
    reference = later_lines[:1] if is_trusted else valid_lines[-1:]
    rounds = {_get_round(line) for _, line in reference}
    return tuple(
        entry
        for entry in valid_lines + later_lines
        if _get_round(entry[1]) in rounds or entry in later_lines[:1]
    )


def _reject_extra_fields(line: Line, raw_line: bytes) -> None:
    """Decoding drops unknown fields, and such a field could leak the hole card."""
    encoded = encode_json(line)
    try:
        is_equal = msgspec.json.decode(raw_line) == msgspec.json.decode(encoded)
    except DECODE_ERRORS:
        is_equal = False
    if not is_equal:
        raise ProtocolError(f"its fields are not those of {encoded.decode()}")


@dataclass(frozen=True)
class Stats:
    """`sent` counts messages by sender, receiver and type name."""

    sent: Counter[tuple[str, str, str]]
    shoes: int
    rounds: int
    complete: bool

    def __repr__(self) -> str:
        return format_repr(
            self,
            f"messages {self.sent.total():,}",
            f"shoes {self.shoes:,}",
            f"rounds {self.rounds:,}",
            is_complete=self.complete,
        )


def trace_stats(path: FilePath) -> Stats:
    """Count the messages, shoes and rounds in the trace at `path`."""
    with open_trace(path) as trace:
        roles = set(get_role_names(trace.header.terms.rules.seats))
        sent: Counter[tuple[str, str, str]] = Counter()
        round_count = 0
        last_rounds: dict[int, object] = {}  # by table
        for line in trace:
            key = line.sender, line.receiver, type(line.message).__name__
            if key not in sent and not roles.issuperset(key[:2]):
                problem = f"{path}: line {trace.line_number} names an unknown actor"
                raise MalformedLineError(problem)
            sent[key] += 1
            # A custom Dealer may send several in one round.
            if key[2] == "Deal" and last_rounds.get(line.table) != _get_round(line):
                round_count, last_rounds[line.table] = round_count + 1, _get_round(line)
        shoe_count = sum(count for key, count in sent.items() if key[2] == "Shuffle")
        return Stats(sent, shoe_count, round_count, bool(trace.end))


@dataclass(frozen=True)
class TraceDifference:
    """Each trace's line number, and its line there, or None if the trace has ended."""

    numbers: tuple[int, int]
    lines: tuple[Optional[Line], Optional[Line]]


_get_compared_fields = attrgetter("shoe", "round", "sender", "receiver", "message")


def first_difference(one: Trace, other: Trace) -> Optional[TraceDifference]:
    """Return the first messages that differ, ignoring tables and timing, or None."""
    for left, right in zip_longest(one, other):
        if not (
            left and right and _get_compared_fields(left) == _get_compared_fields(right)
        ):
            return TraceDifference((one.line_number, other.line_number), (left, right))
    return None


def select(
    trace: Trace,
    tables: Optional[range] = None,
    shoes: Optional[range] = None,
    rounds: Optional[range] = None,
    actors: Iterable[str] = (),
    types: Iterable[str] = (),
) -> Iterator[Line]:
    """Yield the lines that match every filter. Reading stops after the last of `shoes`.

    `actors` match senders and receivers, and `player` matches any seat.
    """
    selection = Selection(tables, shoes, rounds, tuple(actors), tuple(types))
    return selection.iterate_matches(trace)
