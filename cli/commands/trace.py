"""`upcard trace`: prints, views, audits and compares trace files."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, Optional

import typer

from upcard.actors.files.output import check_outputs
from upcard.actors.records import tools
from upcard.actors.records.reader import Trace, open_trace
from upcard.actors.records.selection import Selection
from upcard.cli import terminal
from upcard.cli.options.declaration import (
    declare_argument,
    declare_flag,
    declare_group,
    declare_option,
)
from upcard.cli.options.output import JSON_OPTION, MERMAID_OPTION
from upcard.cli.registration import create_command_group, register_command
from upcard.cli.terminal import print_lines, print_output, print_status
from upcard.cli.views.formatting import format_rules_and_seed
from upcard.cli.views.printing import print_json
from upcard.cli.views.traces import (
    format_truncation_warning,
    print_difference,
    print_trace_statistics,
    print_verdict,
)
from upcard.cli.views.transcript import (
    render_mermaid,
    render_numbered_transcript,
    render_text_diagram,
)
from upcard.protocol.parsing import parse_integer
from upcard.protocol.terms import MAX_HANDS
from upcard.protocol.trace import Line

app = create_command_group("trace", "upcard trace show run.jsonl")

FILE_ARGUMENT = declare_argument(..., "file", "Trace file, optionally gzipped.")


def _parse_range(text: str) -> range:
    """Return the inclusive range that `N` or `N-M` denotes."""
    parts = re.split(r"(?<=\d)-", text, maxsplit=1)
    bounds = [parse_integer(part, 1, MAX_HANDS) for part in parts]
    return range(min(bounds), max(bounds) + 1)


def _declare_range(unit: str) -> Any:
    help = f"{unit.title()} numbers."
    return declare_option(None, f"--{unit}", "N[-M]", help, _parse_range)


def _create_selection(
    tables: Optional[range] = _declare_range("table"),
    shoes: Optional[range] = _declare_range("shoe"),
    rounds: Optional[range] = _declare_range("round"),
    actors: list[str] = declare_option(
        [],
        "--actor",
        "NAME",
        "Sender or receiver: table, deck, dealer, player or player2.",
    ),
    types: list[str] = declare_option(
        [], "--type", "NAME", "Message type, such as Turn."
    ),
    lines: Optional[range] = _declare_range("line"),
) -> Selection:
    return Selection(tables, shoes, rounds, tuple(actors), tuple(types), lines)


FILTER_OPTIONS = declare_group(
    _create_selection, "Filters (--actor and --type can be repeated)"
)


def _select_lines(trace: Trace, selection: Selection) -> Iterator[Line]:
    """Yield matching lines, then warn if none match or `trace` is truncated."""
    lines = selection.iterate_matches(trace)
    if first_line := next(lines, None):
        yield first_line
        yield from lines
    else:
        print_status("No message matches.")
    _warn_if_truncated(trace)


@register_command(app, "show", "upcard trace show run.jsonl --shoe 2 --actor player")
def show_trace(
    path: str = FILE_ARGUMENT,
    color: bool = declare_flag("--color", "Force colour, for example for less -R."),
    selection: Selection = FILTER_OPTIONS,
) -> None:
    """Print the messages in a trace."""
    with open_trace(path) as trace:
        use_color = color or terminal.is_color_enabled()
        lines = ((trace.line_number, line) for line in _select_lines(trace, selection))
        print_lines(render_numbered_transcript(lines, use_color))


@register_command(app, "view", "upcard trace view run.jsonl --report run.html")
def view_trace(
    path: str = FILE_ARGUMENT,
    output: str = declare_option(
        ..., "--output --report", "FILE.html", "Page to write."
    ),
    overwrite: bool = declare_flag("--overwrite", "Replace an existing page."),
    selection: Selection = FILTER_OPTIONS,
) -> None:
    """Write an HTML page that steps through a trace. It needs no network."""
    from upcard.actors.records.excerpt import read_excerpt
    from upcard.cli.viewer.page import list_notices, write_page

    check_outputs({"output": output}, overwrite, [path])
    excerpt = read_excerpt(path, selection)
    for notice in list_notices(excerpt):
        print_status(notice.text)
    write_page(output, excerpt, os.path.basename(path))


@register_command(app, "check", "upcard trace check run.jsonl")
def check_trace(path: str = FILE_ARGUMENT, json: bool = JSON_OPTION) -> None:
    """Audit every message, card and payout.

    Exits 1 at the first invalid line, or if the trace is incomplete.
    """
    verdict = tools.check_trace(path)
    if json:
        print_json(
            {
                "ok": verdict.ok,
                "messages": verdict.messages,
                "hands": verdict.hands,
                "net_cents": verdict.net_cents,
                "complete": verdict.complete,
                "problem": verdict.problem,
                "line": verdict.violation and verdict.violation.line_number,
                "error": verdict.failure and verdict.failure.description,
            }
        )
    else:
        print_verdict(verdict, path)
    if not verdict.ok:
        raise typer.Exit(1)


@register_command(app, "stats", "upcard trace stats run.jsonl")
def show_statistics(path: str = FILE_ARGUMENT, json: bool = JSON_OPTION) -> None:
    """Count messages by sender, receiver and type."""
    stats = tools.trace_stats(path)
    if json:
        sent = [
            {"from": sender, "to": receiver, "type": message_type, "count": count}
            for (sender, receiver, message_type), count in stats.sent.items()
        ]
        print_json(
            {
                "sent": sent,
                "shoes": stats.shoes,
                "rounds": stats.rounds,
                "complete": stats.complete,
                "messages": stats.sent.total(),
            }
        )
    else:
        print_trace_statistics(stats)
    if not stats.complete:
        print_status(format_truncation_warning(path))


@register_command(
    app, "diagram", "upcard trace diagram run.jsonl --shoe 1 --round 2-3 --mermaid"
)
def show_diagram(
    path: str = FILE_ARGUMENT,
    mermaid: bool = MERMAID_OPTION,
    selection: Selection = FILTER_OPTIONS,
) -> None:
    """Print a sequence diagram, by default of the first round at the first table."""
    with open_trace(path) as trace:
        terms, lines = trace.header.terms, _select_lines(trace, selection)
        has_extent = selection.shoes or selection.line_numbers
        if terms.is_shared:
            lines = _separate_tables(lines, bool(selection.tables))
        if not (has_extent or selection.rounds):
            lines = _take_first_group(lines, lambda line: (line.shoe, line.round))
        elif not (has_extent or terms.bankroll):
            # A simulation restarts its round numbers in every shoe.
            lines = _take_first_group(lines, lambda line: line.shoe)
        render = render_mermaid if mermaid else render_text_diagram
        print_lines(render(lines, terms.rules.seats))


@register_command(app, "diff", "upcard trace diff basic.jsonl mimic.jsonl")
def diff_traces(
    path: str = FILE_ARGUMENT,
    other_path: str = declare_argument(..., "other", "Trace file to compare with."),
) -> None:
    """Find the first message at which two traces differ.

    Exits 1 if they differ, or if either is incomplete.
    """
    with open_trace(path) as trace, open_trace(other_path) as other_trace:
        difference = tools.first_difference(trace, other_trace)
        if difference:
            print_difference(difference, (path, other_path))
        else:
            print_output(("The traces contain the same messages.", "bold"))
        settings = format_rules_and_seed(trace.header.terms)
        other_settings = format_rules_and_seed(other_trace.header.terms)
        if settings != other_settings:
            print_output(f"{path} is {settings}")
            print_output(f"{other_path} is {other_settings}")
        _warn_if_truncated(trace)
        _warn_if_truncated(other_trace)
        if difference or trace.is_truncated or other_trace.is_truncated:
            raise typer.Exit(1)


def _warn_if_truncated(trace: Trace) -> None:
    if trace.is_truncated:
        sys.stdout.flush()
        print_status(format_truncation_warning(trace.path))
        if trace.error:
            print_status(f"The run failed: {trace.error}")


def _separate_tables(lines: Iterator[Line], keeps_all: bool) -> Iterator[Line]:
    """Yield the first line's table, and then if `keeps_all` each of the others."""
    first_table, other_lines = None, []
    for line in lines:
        first_table = first_table or line.table
        if line.table == first_table:
            yield line
        elif keeps_all:
            other_lines.append(line)
    yield from sorted(other_lines, key=lambda line: line.table)


def _take_first_group(
    lines: Iterator[Line], key: Callable[[Line], object]
) -> Iterator[Line]:
    """Return the leading lines that have the same `key` as the first line."""
    return next((group for _, group in groupby(lines, key)), iter(()))
