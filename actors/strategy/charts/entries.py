"""Entries: the located, unparsed statements of a chart file."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import NamedTuple, Optional

from upcard.actors.strategy.charts.chart import Row
from upcard.actors.strategy.charts.grammar import (
    format_invalid_text,
    is_label,
    normalize_text,
    parse_label,
    parse_pair_number,
    remove_surrender_prefix,
)
from upcard.protocol.errors import InputError, quote_value

#: Numbers that label a pair by its total, and cannot be a rank.
PAIR_TOTALS = range(12, 21, 2)


class Role(Enum):
    PLAY = auto()
    SURRENDER = auto()  # modifies a play that another entry defines
    DEFAULT = auto()  # from a note; applies only to a hand that has no row
    COMMENTED_OUT = auto()  # valid only if the hand has another row


class Entry(NamedTuple):
    """The `code` for the hand `label` against `upcard`. `resolve_rows` sets `rows`."""

    location: str
    heading: Optional[str]
    label: str
    upcard: int
    code: str
    role: Role = Role.PLAY
    rows: tuple[Row, ...] = ()


@contextmanager
def location_context(location: str) -> Iterator[None]:
    """Prefix the message of any `InputError` with `location`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def resolve_rows(entries: list[Entry], name_heading: Optional[str]) -> list[Entry]:
    """Return the `entries` of one grid, with `rows` parsed from their labels.

    `name_heading`, from the file or sheet name, applies to entries with no heading.
    It is ignored if the grid marks its soft rows itself, as a complete chart does.
    """
    if not any(map(_is_marked_soft, entries)):
        entries = [
            entry._replace(heading=entry.heading or name_heading)
            if entry.role is not Role.DEFAULT
            else entry
            for entry in entries
        ]
    total_prefixes = {
        _get_prefix(entry)
        for entry in entries
        if parse_pair_number(entry.label, entry.heading) in PAIR_TOTALS
    }
    resolved_entries = []
    for entry in entries:
        label, has_prefix = remove_surrender_prefix(entry.label)
        if entry.role is Role.PLAY and (has_prefix or entry.heading == "surrender"):
            entry = entry._replace(role=Role.SURRENDER)
        with location_context(entry.location):
            rows = _parse_rows(entry, label, _get_prefix(entry) in total_prefixes)
        resolved_entries.append(entry._replace(rows=tuple(rows)))
    return resolved_entries


def _is_marked_soft(entry: Entry) -> bool:
    rows = parse_label(entry.label, entry.heading)
    return entry.role is Role.PLAY and any(row.kind == "soft" for row in rows)


def _get_prefix(entry: Entry) -> str:
    return normalize_text(entry.label).rstrip("0123456789")


def _parse_rows(entry: Entry, label: str, are_pairs_by_total: bool) -> list[Row]:
    number = parse_pair_number(label, entry.heading)
    if number and are_pairs_by_total:
        if number % 2:
            raise InputError(
                f"{quote_value(entry.label)} is odd, but other pairs are labelled by "
                "total; use labels such as 8,8"
            )
        return [Row("pair", 1 if number == 22 else number // 2)]
    if rows := parse_label(label, entry.heading):
        return rows
    hint = "use a label such as hard 16, 17+, A7, soft 18 or 8,8"
    if not label:
        raise InputError(f"missing row label; {hint}")
    cause = "is not a hand"
    if entry.heading and is_label(label):
        cause += f" in a table of {entry.heading} hands"
    raise InputError(format_invalid_text(entry.label, f"{cause}; {hint}"))
