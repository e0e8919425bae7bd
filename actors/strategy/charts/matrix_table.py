"""A table with one row per hand and one column per upcard."""

import re
from dataclasses import dataclass, field
from typing import Optional

from upcard.actors.strategy.charts.codes import is_code, is_row_code
from upcard.actors.strategy.charts.entries import Entry, Role
from upcard.actors.strategy.charts.grammar import (
    is_label,
    is_rank_name,
    join_unquoted_label,
    parse_heading,
    parse_kind,
    parse_label,
    parse_rank,
)
from upcard.actors.strategy.charts.headers import classify_column
from upcard.actors.strategy.charts.notes import (
    contains_plays,
    describes_rules,
    find_heading,
    find_title_heading,
    is_legend,
    join_fields,
)
from upcard.actors.strategy.charts.spreadsheet_errors import find_spreadsheet_error
from upcard.protocol.errors import InputError, quote_value


@dataclass
class MatrixTable:
    """Spans the columns from `start` to `end`. Labels are left of the first upcard."""

    start: int
    upcard_by_column: dict[int, int]
    header: list[str]
    heading: Optional[str] = None
    #: The number of the last row read under `heading`, or 0.
    last_row_number: int = 0
    kind_columns: set[int] = field(default_factory=set)

    @property
    def first_code_column(self) -> int:
        return min(self.upcard_by_column)

    @property
    def end(self) -> int:
        return max(self.upcard_by_column) + 1

    def apply_title(self, fields: list[str]) -> None:
        """Update `heading` from the row `fields`, which has no plays for this table."""
        fields = fields[self.start : self.end]
        # Y means split outside a surrender table, so any title ends that table.
        ends_surrender = self.heading == "surrender" and self.last_row_number
        heading = find_title_heading(fields)
        if heading or (ends_surrender and any(fields)):
            self.heading, self.last_row_number = heading, 0

    def read_row(self, fields: list[str], location: str) -> list[Entry]:
        """Return the entries in `fields`, and clear the fields that they consume.

        A title or a note yields no entries and stays in `fields`.
        """
        first = self.first_code_column
        join_unquoted_label(fields, first - 1)
        fields += [""] * (self.end + 1 - len(fields))
        columns = [column for column in range(self.start, first) if fields[column]]
        label_column = columns.pop() if columns else first - 1
        label = fields[label_column]
        codes = [fields[column] for column in self.upcard_by_column]
        if not self._is_data_row(label, codes):
            return []
        if columns and self._is_first_card(columns[-1], fields[columns[-1]], label):
            column = columns.pop()
            label, fields[column] = f"{fields[column]},{label}", ""
        self._read_kind(fields, columns)
        if not self._get_column_name(self.end) and is_code(fields[self.end]):
            if not is_legend(fields[self.end :]):
                raise InputError(f"{quote_value(label)} has more cells than the header")
        if is_row_code(row_code := join_fields(codes)):
            codes = [row_code] * len(codes)
        for column in (label_column, *self.upcard_by_column):
            fields[column] = ""
        role = Role.PLAY
        if label.startswith("#") and not find_spreadsheet_error(label):
            label, role = label.lstrip("# "), Role.COMMENTED_OUT
        return [
            Entry(location, self.heading, label, upcard, code, role)
            for upcard, code in zip(self.upcard_by_column.values(), codes)
        ]

    def _get_column_name(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def _is_data_row(self, label: str, codes: list[str]) -> bool:
        if find_heading([label, *codes]):
            return False
        has_codes = any(map(is_code, codes))
        if is_label(label) and (has_codes or not is_rank_name(label)):
            return has_codes or not describes_rules(join_fields(codes))
        if find_spreadsheet_error(label) and has_codes:
            return True
        return contains_plays(codes) and not is_legend([label, *codes])

    def _is_first_card(self, column: int, text: str, label: str) -> bool:
        """Return whether `text` and `label` are two cards in separate columns."""
        is_card_column = re.search("card", self._get_column_name(column), re.IGNORECASE)
        is_card = parse_rank(text) and (is_card_column or not text.isdigit())
        return bool(is_card and parse_rank(label) and parse_label(f"{text},{label}"))

    def _read_kind(self, fields: list[str], columns: list[int]) -> None:
        """Update `heading` from the `columns` left of the label."""
        for column in columns:
            text = fields[column]
            is_named = classify_column(self._get_column_name(column)) == "kind"
            if is_named or column in self.kind_columns or parse_heading(text):
                self.heading, fields[column] = parse_kind(text), ""
                self.kind_columns.add(column)
