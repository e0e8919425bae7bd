"""The statements at the top of the page: the audit's result, and omitted parts."""

from collections.abc import Iterator
from typing import NamedTuple, Optional

from upcard.actors.records.excerpt import Excerpt
from upcard.cli.views.formatting import format_count


class Notice(NamedTuple):
    """`kind` lists CSS classes. `line_number` is the step to link to, if any."""

    kind: str
    text: str
    line_number: Optional[int] = None


def list_notices(excerpt: Excerpt) -> Iterator[Notice]:
    line_numbers = {step.line_number for step in excerpt.steps}
    for kind, title, finding in (
        ("error failure", "Run failed", excerpt.failure),
        ("error", "First violation", excerpt.violation),
    ):
        if finding:
            text = f"{title} at line {finding.line_number}: {finding.description}"
            if finding.line_number in line_numbers:
                yield Notice(kind, text, finding.line_number)
            else:
                yield Notice(kind, f"{text}. The filters exclude that line.")
    if not (excerpt.is_complete or excerpt.violation or excerpt.failure):
        yield Notice("warning", "The trace is incomplete: it has no end-of-run marker.")
    if not excerpt.steps:
        yield Notice("warning", "No message matches.")
    elif excerpt.omits_earlier or excerpt.omits_later:
        yield Notice("warning", _describe_part(excerpt))


def _describe_part(excerpt: Excerpt) -> str:
    lines = [(step.line_number, step.line) for step in excerpt.steps if step.line]
    (first, first_line), (last, last_line) = lines[0], lines[-1]
    example = f"{max(2, first - len(lines))}-{first - 1}"
    if excerpt.omits_later:
        example = f"{last + 1}-{last + len(lines)}"
    return (
        f"This page holds {format_count(len(lines), 'message')} of a longer trace: "
        f"lines {first} to {last}, shoes {first_line.shoe} to {last_line.shoe}. For "
        f"another part, run upcard trace view with --shoe, or with --line {example}."
    )
