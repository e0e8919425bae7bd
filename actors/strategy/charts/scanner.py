"""Assigns every non-empty field of a grid to a header, an entry or a note."""

from typing import Optional

from upcard.actors.files.input import file_context
from upcard.actors.strategy.charts.chart import UPCARDS, format_pips
from upcard.actors.strategy.charts.grammar import is_code, is_label, parse_heading
from upcard.actors.strategy.charts.grids import Grid
from upcard.actors.strategy.charts.notes import (
    check_note,
    find_heading,
    find_title_heading,
    is_separator,
    parse_instruction,
)
from upcard.actors.strategy.charts.tables import (
    SURRENDER_UPCARDS,
    Entry,
    ListTable,
    MatrixTable,
    Role,
    find_list_header,
    find_matrix_headers,
)
from upcard.protocol.errors import InputError

MAX_TABLES_PER_ROW = 10


def scan_grid(grid: Grid) -> list[Entry]:
    """Return the entries of `grid`.

    Tables clear the fields that they read. Whatever remains of a row must pass
    `check_note`, so no play is dropped without an `InputError`.
    """
    scanner = _Scanner(grid)
    entries = []
    for row_number, fields in enumerate(grid.rows, 1):
        if not is_separator(fields):
            with file_context(grid.format_location(row_number)):
                entries += scanner.scan_row(list(fields), row_number)
    return entries


class _Scanner:
    """Tracks the tables whose headers are above the current row."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.sheet_heading = parse_heading(grid.sheet_name)
        self.matrix_tables: list[MatrixTable] = []
        self.list_table: Optional[ListTable] = None
        #: The unread fields of each row that may contain a heading, by row number.
        self.titles: dict[int, list[str]] = {}

    def scan_row(self, fields: list[str], row_number: int) -> list[Entry]:
        location = self.grid.format_location(row_number)
        entries = []
        if headers := find_matrix_headers(fields):
            self.list_table = None
            self._open_matrix_tables(fields, headers)
        elif columns := find_list_header(fields):
            self._open_list_table(fields, columns, row_number)
            return []
        if self.list_table:
            entries += self.list_table.read_row(fields, location)
        for table in self.matrix_tables:
            entries += self._read_matrix_row(table, fields, row_number)
        while entries and (adjacent_table := self._find_adjacent_table(fields)):
            self._add_table(adjacent_table)
            if not (added := self._read_matrix_row(adjacent_table, fields, row_number)):
                break
            entries += added
        check_note(fields)
        if any(parse_heading(text) for text in fields if text):
            self.titles[row_number] = fields
        return entries + [
            Entry(location, None, label, upcard, code, Role.DEFAULT)
            for text in filter(None, fields)
            for label, code in parse_instruction(text)
            for upcard in UPCARDS
        ]

    def _read_matrix_row(
        self, table: MatrixTable, fields: list[str], row_number: int
    ) -> list[Entry]:
        entries = table.read_row(fields, self.grid.format_location(row_number))
        if not entries:
            table.apply_title(fields)
            return []
        if self.grid.is_space_delimited and not all(entry.code for entry in entries):
            if not any(entry.code and not is_code(entry.code) for entry in entries):
                raise InputError("this row has fewer cells than the header")
        table.last_row_number = row_number
        return entries

    def _open_list_table(
        self, fields: list[str], columns: dict[str, int], row_number: int
    ) -> None:
        heading = find_heading(self.titles.get(row_number - 1, []))
        if self.list_table:
            heading = self.list_table.heading
        header = fields[: max(i for i, text in enumerate(fields) if text) + 1]
        self.list_table = ListTable(columns, header, heading or self.sheet_heading)
        self.matrix_tables = []

    def _open_matrix_tables(
        self, fields: list[str], headers: list[dict[int, int]]
    ) -> None:
        """Add a table for each of `headers`, and clear its part of `fields`."""
        # Data rows start with a label even if the header has no field above it.
        if min(headers[0]) == 0:
            fields.insert(0, "")
            headers = find_matrix_headers(fields)
        header_fields = list(fields)
        for header in headers:
            upcards = set(header.values())
            missing = [format_pips(pips) for pips in UPCARDS if pips not in upcards]
            if missing and upcards not in SURRENDER_UPCARDS:
                raise InputError(f"the header has no column for {', '.join(missing)}")
            first = min(header)
            ends = [table.end for table in self.matrix_tables if table.end < first]
            table = MatrixTable(max(ends, default=0), header, header_fields)
            self._add_table(table)
            corner = fields[table.start : first]
            check_note(corner)
            table.heading = (
                find_heading(corner) or parse_heading(corner[-1]) or table.heading
            )
            fields[table.start : table.end] = [""] * (table.end - table.start)

    def _add_table(self, table: MatrixTable) -> None:
        """Replace the tables that `table` overlaps, and find its heading."""
        table.heading = self.sheet_heading
        other_tables, previous_row_number = [], 0
        for other in self.matrix_tables:
            if other.end <= table.start or other.first_code_column > table.end:
                if other.end > table.start:
                    other.start = max(other.start, table.end)
                other_tables.append(other)
            else:
                previous_row_number = max(previous_row_number, other.last_row_number)
                if other.heading != "surrender" or not other.last_row_number:
                    table.heading = other.heading
        for title_row_number, title in reversed(self.titles.items()):
            if title_row_number <= previous_row_number:
                break
            if heading := find_title_heading(title[table.start : table.end]):
                table.heading = heading
                break
        self.matrix_tables = sorted([*other_tables, table], key=lambda item: item.end)
        if len(self.matrix_tables) > MAX_TABLES_PER_ROW:
            raise InputError(f"has more than {MAX_TABLES_PER_ROW} tables side by side")

    def _find_adjacent_table(self, fields: list[str]) -> Optional[MatrixTable]:
        """Return a table for a label and codes that are right of the last header.

        It has the upcards of the table on its left, in the same order.
        """
        if not self.matrix_tables:
            return None
        left_table = self.matrix_tables[-1]
        upcards = list(left_table.upcard_by_column.values())
        for first in range(left_table.end + 1, len(fields) - len(upcards) + 1):
            codes = fields[first : first + len(upcards)]
            if all(map(is_code, codes)) and is_label(fields[first - 1]):
                if fields[first - 2] and is_label(",".join(fields[first - 2 : first])):
                    first -= 1  # an unquoted A,7
                return MatrixTable(left_table.end, dict(enumerate(upcards, first)), [])
        return None
