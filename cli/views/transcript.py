"""Renders trace lines as a transcript, or as a sequence diagram."""

import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Optional

import click

from upcard.actors.runtime.session import get_role_names
from upcard.cli.terminal import escape_text, get_console
from upcard.cli.views.summaries import format_message_label, summarize_message
from upcard.protocol.errors import InputError
from upcard.protocol.messages import DEALER, DECK, PLAYER, TABLE, get_role_kind
from upcard.protocol.trace import Line

ROLE_COLORS = {TABLE: "yellow", DECK: "green", DEALER: "cyan", PLAYER: "magenta"}

#: Mermaid's default `maxTextSize`, above which it renders only an error.
MAX_MERMAID_CHARACTERS = 50_000


def format_location(line: Line) -> str:
    return f"table {line.table}, shoe {line.shoe}, round {line.round}"


def render_transcript(lines: Iterable[Line], use_color: bool) -> Iterator[str]:
    """Yield the text of each message, and a heading before each round."""
    return render_numbered_transcript(((None, line) for line in lines), use_color)


def render_numbered_transcript(
    lines: Iterable[tuple[Optional[int], Line]],
    use_color: bool,
    marked_line_number: Optional[int] = None,
) -> Iterator[str]:
    """Yield a transcript with line numbers, and `>` before the marked line."""
    current_round = None
    for number, line in lines:
        if (line.shoe, line.round) != current_round:
            current_round = line.shoe, line.round
            heading = f"── {format_location(line)}"
            yield click.style(heading, dim=True) if use_color else heading
        gutter = "" if number is None else f"{number:6} "
        if number is not None and number == marked_line_number:
            gutter = f"> {number:4} "
            if use_color:
                gutter = click.style(gutter, fg="red", bold=True, reverse=True)
        type_name = type(line.message).__name__
        prefix = _format_prefix(line.sender, line.receiver, type_name, use_color)
        yield f"{gutter}{prefix} {summarize_message(line.message)}".rstrip()


@lru_cache(maxsize=1024)  # a trace repeats a few prefixes, and styling is slow
def _format_prefix(sender: str, receiver: str, type_name: str, use_color: bool) -> str:
    source, target = escape_text(sender).rjust(7), escape_text(receiver).ljust(7)
    label = type_name.ljust(10)
    if use_color:
        source = click.style(source, fg=ROLE_COLORS.get(get_role_kind(sender)))
        target = click.style(target, fg=ROLE_COLORS.get(get_role_kind(receiver)))
        label = click.style(label, bold=True)
    return f"{source} → {target}  {label}"


def render_text_diagram(lines: Iterable[Line], seat_count: int) -> Iterator[str]:
    """Yield rows with lifelines on the left, and labels wrapped to the terminal."""
    roles = get_role_names(seat_count)
    if seat_count == 1:
        spacing, headings = 7, list(roles)
    else:
        seat_headings = [f" P{index + 1}" for index in range(seat_count)]
        spacing, headings = 4, [" Tbl", " Dck", " Dlr", *seat_headings]
    lifelines = (" " * (spacing - 1)).join("│" * len(roles))
    label_width = max(30, get_console().width - len(lifelines) - 4)
    yield "".join(heading.ljust(spacing) for heading in headings).rstrip()
    for location, round_lines in groupby(lines, format_location):
        yield f"  {lifelines.replace(' ', '┄')}  {location}"
        for line in round_lines:
            row = lifelines
            if line.sender in roles and line.receiver in roles:
                start, end = roles.index(line.sender), roles.index(line.receiver)
                row = _draw_arrow(lifelines, start * spacing, end * spacing)
            label = format_message_label(line.message)
            for text in textwrap.wrap(label, label_width, subsequent_indent="  "):
                yield f"  {row}  {text}"
                row = lifelines


def _draw_arrow(lifelines: str, start_column: int, end_column: int) -> str:
    left, right = sorted((start_column, end_column))
    shaft = "─" * (right - left - 2)
    arrow = f"├{shaft}▶│" if start_column < end_column else f"│◀{shaft}┤"
    return lifelines[:left] + arrow + lifelines[right + 1 :]


def render_mermaid(lines: Iterable[Line], seat_count: int) -> Iterator[str]:
    """Return the source lines of a Mermaid sequence diagram.

    Raises `InputError` if they exceed `MAX_MERMAID_CHARACTERS`.
    """
    source_lines, character_count = [], 0
    for source_line in _generate_mermaid_source(lines, seat_count):
        character_count += len(source_line + os.linesep)
        if character_count > MAX_MERMAID_CHARACTERS:
            raise InputError(
                f"the diagram exceeds Mermaid's limit of {MAX_MERMAID_CHARACTERS:,} "
                "characters; select fewer rounds with `shoe` and `round`",
                "mermaid",
            )
        source_lines.append(source_line)
    return iter(source_lines)


def _generate_mermaid_source(lines: Iterable[Line], seat_count: int) -> Iterator[str]:
    roles = get_role_names(seat_count)
    yield "sequenceDiagram"
    yield from (f"    participant {role}" for role in roles)
    for location, round_lines in groupby(lines, format_location):
        yield f"    Note over {roles[0]},{roles[-1]}: {location}"
        for line in round_lines:
            sender = re.sub(r"\W", "_", line.sender)
            receiver = re.sub(r"\W", "_", line.receiver)
            clauses = format_message_label(line.message).split("; ")
            label = "<br/>".join(map(_escape_mermaid, clauses))
            yield f"    {sender}->>{receiver}: {label}"


def _escape_mermaid(text: str) -> str:
    return re.sub(r"[#;<>&%{}`\"\\]", lambda match: f"#{ord(match[0])};", text)
