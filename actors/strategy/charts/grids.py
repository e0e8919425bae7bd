"""Reads a delimited text file or an xlsx workbook into grids of strings."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from upcard.actors.files.input import FilePath, decode_text, read_bytes
from upcard.actors.strategy.charts.chart import UPCARDS
from upcard.actors.strategy.charts.grammar import (
    is_code,
    is_label,
    is_rank_name,
    is_row_code,
    parse_heading,
)
from upcard.actors.strategy.charts.notes import (
    MIN_ROW_CODES,
    contains_plays,
    mentions_rules,
)
from upcard.actors.strategy.charts.tables import find_list_header, find_matrix_headers
from upcard.protocol.errors import InputError, quote_value

MAX_TEXT_BYTES = 100_000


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


def read_grids(path: FilePath, sheet_name: str) -> list[Grid]:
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
    from upcard.actors.strategy.charts.workbook import read_workbook

    sheets = read_workbook(path, sheet_name)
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
    yield Grid(path, _split_lines(lines), is_space_delimited=True)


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


MAX_LABEL_WORDS = 5
MAX_LINE_WORDS = 100


def _split_lines(lines: list[str]) -> list[list[str]]:
    """Split each line at spaces. A label, a title or a note is a single field."""
    rows = []
    list_columns: dict[str, int] = {}
    list_column_count = 0
    has_header = False
    for line in lines:
        words = line.replace("|", " ").split()
        if len(words) > MAX_LINE_WORDS:
            rows.append([line])
        elif headers := find_matrix_headers(words):
            list_columns, has_header = {}, True
            rows.append(_split_header(words, headers))
        elif columns := find_list_header(words):
            list_columns, list_column_count = columns, len(words)
            rows.append(words)
        elif list_columns:
            start = list_columns["label"]
            end = start + max(0, len(words) - list_column_count) + 1
            rows.append([*words[:start], " ".join(words[start:end]), *words[end:]])
        else:
            rows.append(_split_row(words) if has_header else [" ".join(words)])
    return rows


def _split_header(words: list[str], headers: list[dict[int, int]]) -> list[str]:
    """Return exactly one field for the label column before each series of upcards."""
    fields, start = [], 0
    for header in headers:
        end = max(header) + 1
        fields += [" ".join(words[start : min(header)]), *words[min(header) : end]]
        start = end
    return [*fields, " ".join(words[start:])]


def _split_row(words: list[str]) -> list[str]:
    """Return the label and the codes of each table in `words`."""
    label_length = _count_label_words(words)
    remainder = words[label_length:]
    if not label_length or (
        mentions_rules(" ".join(words)) and not contains_plays(words)
    ):
        return [" ".join(words)]
    label = " ".join(words[:label_length])
    if is_row_code(" ".join(remainder)):
        return [label, " ".join(remainder)]
    code_count = next(
        (index for index, word in enumerate(remainder) if not is_code(word)),
        len(remainder),
    )
    if code_count < len(UPCARDS):
        return [label, *remainder]
    return [label, *remainder[:code_count], *_split_row(remainder[code_count:])]


def _count_label_words(words: list[str]) -> int:
    """Return the length of the label that starts `words`, or 0 for a note."""
    for length in range(min(MAX_LABEL_WORDS, len(words)), 0, -1):
        is_before_placeholders = words[length - 1 : length + 1] == ["-", "-"]
        label = " ".join(words[:length]).lstrip("#")
        if is_label(label) and not is_before_placeholders:
            is_note = is_rank_name(label) and not contains_plays(words)
            return 0 if is_note or parse_heading(" ".join(words)) else length
    length = 1
    for are_codes, group in groupby(words[1:], is_code):
        run_length = len(list(group))
        if are_codes and run_length >= len(UPCARDS) - 1 and contains_plays(words):
            return length
        length += run_length
    return 0
