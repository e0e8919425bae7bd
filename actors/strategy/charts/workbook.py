"""Reads the sheets of an xlsx workbook into rows of strings."""

import io
import warnings
import zipfile
from typing import Any, NamedTuple, Optional
from xml.etree import ElementTree

import openpyxl

from upcard.actors.files.input import FilePath, file_context, read_bytes
from upcard.actors.strategy.charts.grammar import is_code, parse_rank
from upcard.protocol.errors import InputError, quote_value, suggest_choice

MAX_BYTES = 5_000_000  # applies both before and after decompression
MAX_SHEETS, MAX_ROWS, MAX_COLUMNS = 20, 1000, 100

#: Each takes up to 500 bytes of memory. Ordinary cells reach the size limit first.
MAX_ELEMENTS = 400_000

#: The text of each non-empty cell, by row number and column number.
TextByPosition = dict[tuple[int, int], str]


class Sheet(NamedTuple):
    """A sheet's `rows`. `limit_error` names the first value that a limit excludes."""

    name: str
    rows: list[list[str]]
    limit_error: Optional[str]


def read_workbook(path: FilePath, sheet_name: str) -> list[Sheet]:
    """Return the sheet named `sheet_name`, or else every visible sheet."""
    data = read_bytes(path, MAX_BYTES)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise InputError(f"decompresses to more than {MAX_BYTES:,} bytes")
        contents = map(archive.read, members)
        if sum(xml.count(b"<") - xml.count(b"</") for xml in contents) > MAX_ELEMENTS:
            raise InputError(
                f"has more than {MAX_ELEMENTS:,} XML elements; delete its unused cells"
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns about unsupported styles
            workbook = openpyxl.load_workbook(io.BytesIO(data), True, data_only=True)
            return list(map(_read_sheet, _select_sheets(workbook, sheet_name)))
    except InputError:
        raise
    except Exception as error:  # a corrupt workbook can raise any exception type
        raise InputError(f"is not a readable xlsx workbook ({error})") from None


def _select_sheets(workbook: Any, name: str) -> list[Any]:
    if name:
        sheets = [s for s in workbook.worksheets if s.title.lower() == name.lower()]
        if not sheets:
            hint = suggest_choice(name, workbook.sheetnames)
            raise InputError(f"has no sheet {quote_value(name)}; {hint}")
        return sheets
    sheets = [s for s in workbook.worksheets if s.sheet_state == "visible"]
    if len(sheets) > MAX_SHEETS:
        raise InputError(f"has more than {MAX_SHEETS} visible sheets")
    return sheets


def _read_sheet(sheet: Any) -> Sheet:
    # Read-only mode omits merged ranges and formulas, so they are read from the XML.
    # The other mode allocates every cell of a merged range, however large.
    with sheet._get_source() as source:
        root = ElementTree.parse(source).getroot()
    with file_context(f"sheet {quote_value(sheet.title)}"):
        texts, limit_error = _scan_cells(root)
        sheet.reset_dimensions()
        value_rows = sheet.iter_rows(1, MAX_ROWS, 1, MAX_COLUMNS, True)
        for row, values in enumerate(value_rows, 1):
            for column, value in enumerate(values, 1):
                if value is not None and (text := _format_value(value)):
                    texts[row, column] = text
        _fill_merged_ranges(root, texts)
    row_count = max((row for row, _ in texts), default=0)
    column_count = max((column for _, column in texts), default=0)
    rows = [
        [texts.get((row, column), "") for column in range(1, column_count + 1)]
        for row in range(1, row_count + 1)
    ]
    return Sheet(sheet.title, rows, limit_error)


def _scan_cells(root: ElementTree.Element) -> tuple[TextByPosition, Optional[str]]:
    """Return the formulas with no stored value, and the sheet's `limit_error`."""
    formulas, limit_error = {}, None
    row = 0
    for row_element in root.iterfind("{*}sheetData/{*}row"):
        row, column = int(row_element.get("r") or row + 1), 0
        for cell in row_element:
            column += 1
            if reference := cell.get("r"):
                _, column = openpyxl.utils.coordinate_to_tuple(reference)
            if row > MAX_ROWS or column > MAX_COLUMNS:
                if not limit_error and "".join(cell.itertext()).strip():
                    limit_error = (
                        f"row {row}: column {column} has a value outside the limit of "
                        f"{MAX_ROWS:,} rows and {MAX_COLUMNS} columns"
                    )
                continue
            formula = cell.findtext("{*}f")
            has_value = cell.findtext("{*}v") or cell.get("t") == "str"
            if formula is not None and not has_value:
                formulas[row, column] = f"={formula or 'shared formula'}"
    return formulas, limit_error


def _fill_merged_ranges(root: ElementTree.Element, texts: TextByPosition) -> None:
    """Copy each merged range's value down, and also across if it is table data."""
    cell_count = 0
    for element in root.iterfind("{*}mergeCells/{*}mergeCell"):
        left, top, right, bottom = openpyxl.utils.range_boundaries(element.get("ref"))
        if not (text := texts.get((top, left))):
            continue
        preceding = (texts.get((top, column)) for column in range(1, left))
        is_play = is_code(text) and any(map(_may_be_label, filter(None, preceding)))
        if not (is_play or parse_rank(text)):
            right = left
        rows = range(top, min(bottom, MAX_ROWS) + 1)
        columns = range(left, min(right, MAX_COLUMNS) + 1)
        cell_count += len(rows) * len(columns)
        if cell_count > MAX_ROWS * MAX_COLUMNS:
            raise InputError("has overlapping merged ranges")
        texts.update({(row, column): text for row in rows for column in columns})


def _may_be_label(text: str) -> bool:
    """Return whether `text` may be a row label, even an invalid one."""
    return not (is_code(text) or text.lower().startswith(("legend", "key")))


def _format_value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).strip().removesuffix(" 00:00:00")
