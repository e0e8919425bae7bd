"""Renders trace lines as a transcript, with one message on each line."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Optional

import click

from upcard.cli.terminal import escape_text
from upcard.cli.views.summaries import summarize_message
from upcard.protocol.messages import DEALER, DECK, PLAYER, TABLE, get_role_kind
from upcard.protocol.trace import Line

ROLE_COLORS = {TABLE: "yellow", DECK: "green", DEALER: "cyan", PLAYER: "magenta"}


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
