"""Writes the viewer, with its data, styles and scripts inlined."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Optional

import jinja2

from upcard.actors.records.excerpt import Excerpt
from upcard.cli.results import save_text
from upcard.cli.terminal import escape_text
from upcard.cli.viewer.data import build_page_data
from upcard.cli.views.formatting import format_count, format_rules_and_seed
from upcard.protocol import __version__


class Notice(NamedTuple):
    """A statement on the page. `kind` lists CSS classes; `line_number` is a link."""

    kind: str
    text: str
    line_number: Optional[int] = None


def write_page(path: str, excerpt: Excerpt, title: str) -> None:
    """Write the viewer for `excerpt` to `path`. This empties `excerpt.steps`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("assets")),
        autoescape=True,
        trim_blocks=True,
    )
    environment.filters["escape_controls"] = escape_text
    notices = list(list_notices(excerpt))
    # Jinja's `tojson` would hold the data and several copies of its text at once.
    data_json = json.dumps(build_page_data(excerpt), separators=(",", ":"))
    data_json = data_json.replace("<", "\\u003c")  # so that no text ends the <script>
    html = environment.get_template("page.html").render(
        title=title,
        settings=format_rules_and_seed(excerpt.terms),
        notices=notices,
        data_json=data_json,
        version=__version__,
    )
    save_text(path, html)


def list_notices(excerpt: Excerpt) -> Iterator[Notice]:
    line_numbers = {step.line_number for step in excerpt.steps}
    for kind, title, violation in (
        ("error failure", "Run failed", excerpt.failure),
        ("error", "First violation", excerpt.violation),
    ):
        if violation:
            text = f"{title} at line {violation.line_number}: {violation.description}"
            if violation.line_number in line_numbers:
                yield Notice(kind, text, violation.line_number)
            else:
                yield Notice(kind, f"{text}. The filters exclude that line.")
    if not (excerpt.is_complete or excerpt.violation or excerpt.failure):
        yield Notice("warning", "The trace is incomplete: it has no end-of-run marker.")
    if not excerpt.steps:
        yield Notice("warning", "No message matches.")
    elif excerpt.omits_earlier or excerpt.omits_later:
        yield Notice("warning", _format_part(excerpt))


def _format_part(excerpt: Excerpt) -> str:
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
