"""Reads a delimited text file or an xlsx workbook into grids of strings."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from upcard.actors.files.input import FilePath, decode_text, read_bytes
from upcard.actors.strategy.charts.codes import is_code, is_row_code
from upcard.actors.strategy.charts.grammar import is_label
from upcard.actors.strategy.charts.headers import find_list_header, find_matrix_headers
from upcard.actors.strategy.charts.notes import MIN_ROW_CODES, contains_plays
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


def split_sheet_name(source: FilePath) -> tuple[str, str]:
    """Return the path and the sheet name, or "", in `FILE.xlsx:Sheet` or `FILE`."""
    match = re.fullmatch(r"(.+?\.xls[xm]):([^/\\]+)", str(source), re.IGNORECASE)
    return (match[1], match[2]) if match else (str(source), "")


def read_grids(path: FilePath, sheet_name: str = "") -> list[Grid]:
    """Return a grid for a text file, for `sheet_name`, or for each visible sheet.

    Text is split at the first delimiter that yields a header row.
    """
    if str(path).lower().endswith((".xlsx", ".xlsm")):
        return list(_iterate_sheet_grids(path, sheet_name))
    if str(path).lower().endswith((".xls", ".ods", ".numbers", ".pdf")):
        raise InputError("has an unsupported format; save it as xlsx or CSV")
    lines = decode_text(read_bytes(path, MAX_TEXT_BYTES)).split("\n")
    for find_header in (find_matrix_headers, find_list_header):
        for grid in _iterate_text_grids(path, lines):
            if any(find_header(row) for row in grid.rows if len(row) > 1):
                return [grid]
    return [grid]


def _iterate_sheet_grids(path: FilePath, sheet_name: str) -> Iterator[Grid]:
    # openpyxl is slow to import.
    from upcard.actors.strategy.charts.workbook import parse_workbook

    data = read_bytes(path, MAX_WORKBOOK_BYTES)
    sheets = parse_workbook(data, MAX_WORKBOOK_BYTES, sheet_name)
    for name, rows, limit_error in sheets:
        if len(sheets) > 1 and rows and _is_working_sheet(rows):
            # Its notes still apply: one may redefine a code, or say what to split.
            rows = [[] if _is_header(r) or contains_plays(r) else r for r in rows]
        elif limit_error:
            raise InputError(f"sheet {quote_value(name)}: {limit_error}")
        yield Grid(path, rows, name)


def _is_header(fields: list[str]) -> bool:
    return bool(find_matrix_headers(fields) or find_list_header(fields))


def _is_working_sheet(rows: list[list[str]]) -> bool:
    """Return whether `rows` has no plays, and only numbers under any chart header."""
    body = [list(filter(None, row)) for row in rows if not _is_header(row)]
    if len(body) == len(rows):
        return not any(
            sum(map(is_code, row)) >= MIN_ROW_CODES or any(map(is_row_code, row))
            for row in body
        )
    texts = {text for row in body if any(map(is_label, row)) for text in row}
    # A table of only 0 and 1, or of small integers, may be a chart in private codes.
    number_pattern = r"-?\d+\.\d.*|-\d+|\d{3,}"
    return not any(map(is_code, texts)) and any(
        re.fullmatch(number_pattern, text) and not is_label(text) for text in texts
    )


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
