"""Reads a delimited text file or an xlsx workbook into grids of strings."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass

from upcard.actors.input_files import FilePath, decode_text, read_bytes
from upcard.actors.strategy.charts.headers import find_list_header, find_matrix_headers
from upcard.actors.strategy.charts.spaces import split_lines
from upcard.protocol.errors import InputError, quote_value

MAX_TEXT_BYTES = 100_000
MAX_WORKBOOK_BYTES = 5_000_000  # applies both before and after decompression


@dataclass(frozen=True)
class Grid:
    """Rows of fields. If `is_space_delimited`, a row cannot have an empty cell."""

    path: FilePath
    rows: list[list[str]]
    sheet_name: str = ""
    is_space_delimited: bool = False

    def format_location(self, row_number: int) -> str:
        sheet = f"sheet {quote_value(self.sheet_name)}, " if self.sheet_name else ""
        return f"{self.path}: {sheet}row {row_number}"


def read_grids(path: FilePath) -> list[Grid]:
    """Return one grid per visible sheet of a workbook, or one grid for a text file.

    Text is split at the first delimiter that yields a header row.
    """
    if str(path).lower().endswith((".xlsx", ".xlsm")):
        # openpyxl is slow to import.
        from upcard.actors.strategy.charts.workbook import parse_workbook

        data = read_bytes(path, MAX_WORKBOOK_BYTES)
        sheets = parse_workbook(data, MAX_WORKBOOK_BYTES)
        return [Grid(path, rows, name) for name, rows in sheets.items()]
    if str(path).lower().endswith((".xls", ".ods", ".numbers", ".pdf")):
        raise InputError("has an unsupported format; save it as xlsx or CSV")
    lines = decode_text(read_bytes(path, MAX_TEXT_BYTES)).split("\n")
    for find_header in (find_matrix_headers, find_list_header):
        for grid in _iterate_text_grids(path, lines):
            if any(find_header(row) for row in grid.rows if len(row) > 1):
                return [grid]
    return [grid]


def _iterate_text_grids(path: FilePath, lines: list[str]) -> Iterator[Grid]:
    for delimiter in ",;\t|":
        yield Grid(path, _parse_delimited(lines, delimiter))
    yield Grid(path, split_lines(lines), is_space_delimited=True)


def _parse_delimited(lines: list[str], delimiter: str) -> list[list[str]]:
    """Parse each line separately, so that an unclosed quote affects only its line."""
    rows = []
    for row_number, line in enumerate(lines, 1):
        try:
            fields = next(
                csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            )
        except csv.Error as error:
            problem = f"row {row_number}: {error}; save the file as CSV in UTF-8"
            raise InputError(problem) from None
        rows.append([field.strip() for field in fields])
    return rows
