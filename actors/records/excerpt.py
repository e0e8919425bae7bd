"""A bounded part of a trace, with the actors' states after each of its lines."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Optional

from upcard.actors.files.input import FilePath, is_special_file
from upcard.actors.records.actor_states import Snapshot, StateTracker
from upcard.actors.records.auditor import Auditor
from upcard.actors.records.reader import MalformedLineError, Trace, open_trace
from upcard.actors.records.selection import Selection
from upcard.actors.records.shared_auditor import SharedTableAuditor
from upcard.actors.records.tools import Violation, check_trace
from upcard.actors.records.writer import encode_json
from upcard.protocol.errors import InputError, ProtocolError
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

MAX_MESSAGES = 100_000

#: Beyond the first megabytes, a real trace's lines average under half of this.
MAX_MEAN_LINE_BYTES, UNCHECKED_BYTES = 1000, 5_000_000


class ExcerptStep(NamedTuple):
    """`line` is None if it is not a message.

    `raw_line` is set if the file's text differs from the encoding of `line`.
    """

    line_number: int
    line: Optional[Line]
    snapshot: Snapshot
    worker: Optional[int] = None
    raw_line: Optional[bytes] = None


@dataclass
class Excerpt:
    """The `omits_` fields say whether selected messages exceeded the limit."""

    terms: Terms
    steps: list[ExcerptStep] = field(default_factory=list)
    violation: Optional[Violation] = None
    failure: Optional[Violation] = None
    is_complete: bool = True
    omits_earlier: bool = False
    omits_later: bool = False
    #: The name that the first seat's player gave, if any.
    player_name: Optional[str] = None


def read_excerpt(
    path: FilePath, selection: Selection = Selection(), max_messages: int = MAX_MESSAGES
) -> Excerpt:
    """Audit the trace at `path`, and return the first `max_messages` of `selection`.

    If the first violation, or else the run's failure, lies beyond them, return the
    selected messages around it.
    """
    if is_special_file(path):
        raise InputError(f"{path} is read twice, so it must be a file and not a pipe")
    with open_trace(path) as trace:
        selection.create_predicate(trace)  # rejects unknown names before a long audit
        audit, header = check_trace(path), trace.header
        excerpt = Excerpt(
            header.terms, [], audit.violation, audit.failure, audit.complete
        )
        excerpt.player_name = header.player.get("name")
        _collect_steps(excerpt, trace, selection, max_messages)
        return excerpt


def _collect_steps(
    excerpt: Excerpt, trace: Trace, selection: Selection, max_messages: int
) -> None:
    problem = excerpt.violation or excerpt.failure
    focus = problem.line_number if problem else 0
    is_match, tracker = selection.create_predicate(trace), StateTracker(excerpt.terms)
    steps: deque[ExcerptStep] = deque(maxlen=max_messages)
    # Tracking is slow, so it is deferred until a line of the session is selected.
    untracked: list[Line] = []
    worker, is_readable, byte_count = None, True, 0

    def take_snapshot() -> Snapshot:
        for line in untracked:
            tracker.process_line(line)
        untracked.clear()
        return tracker.take_snapshot()

    first_needed = focus - 2 * max_messages if selection == Selection() else 0
    try:
        for line in selection.iterate_candidates(trace):
            number, byte_count = trace.line_number, byte_count + len(trace.raw_line)
            if byte_count > UNCHECKED_BYTES + MAX_MEAN_LINE_BYTES * number:
                raise InputError(
                    f"{trace.path}: its lines average over {MAX_MEAN_LINE_BYTES:,} "
                    "bytes, which is too long to view"
                )
            if tracker.starts_session(line):
                untracked.clear()
            untracked.append(line)
            worker = worker if line.worker is None else line.worker
            if len(untracked) > max_messages:
                take_snapshot()
            if number < first_needed:
                excerpt.omits_earlier = True
            elif is_match(line):
                if len(steps) == max_messages:
                    margin = max_messages // 10 if excerpt.omits_earlier else 0
                    if number > focus + margin:
                        excerpt.omits_later = True
                        break
                    excerpt.omits_earlier = True
                text = trace.raw_line.rstrip()
                raw_line = None if text == encode_json(line) else text
                steps.append(
                    ExcerptStep(number, line, take_snapshot(), worker, raw_line)
                )
    except MalformedLineError:  # the audit has reported this line or an earlier one
        is_readable = False
    excerpt.steps = list(steps)
    if excerpt.failure is None and trace.error is not None:
        excerpt.failure = Violation(trace.line_number, trace.error)
    has_ended = not is_readable or trace.end or trace.is_truncated
    is_last_line = bool(steps) and steps[-1].line_number == trace.line_number
    problem_lines = [p.line_number for p in (excerpt.violation, excerpt.failure) if p]
    if has_ended and not is_last_line and trace.line_number in problem_lines:
        step = ExcerptStep(
            trace.line_number, None, take_snapshot(), None, trace.raw_line
        )
        excerpt.steps.append(step)


def create_excerpt(
    terms: Terms,
    custom_roles: Collection[str],
    lines: Sequence[Line],
    round: Optional[int] = None,
    error: Optional[str] = None,
) -> Excerpt:
    """Audit `lines`, which start a shoe, and return all of them or those of `round`.

    `error` describes the failure that followed them.
    """
    excerpt, tracker = Excerpt(terms, is_complete=error is None), StateTracker(terms)
    auditor_class = SharedTableAuditor if terms.is_shared else Auditor
    auditor = auditor_class(terms, custom_roles, None, lines[0].shoe if lines else 1)
    for number, line in enumerate(lines, 1):
        try:
            if not excerpt.violation:
                auditor.check_line(line)
        except (ProtocolError, AttributeError, TypeError) as problem:
            # No decoder has validated the types of the fields.
            excerpt.violation = Violation(number, str(problem))
        tracker.process_line(line)
        if round in (None, line.round):
            excerpt.steps.append(ExcerptStep(number, line, tracker.take_snapshot()))
    if error is not None:
        excerpt.failure = Violation(len(lines) + 1, error)
        excerpt.steps.append(ExcerptStep(len(lines) + 1, None, tracker.take_snapshot()))
    return excerpt
