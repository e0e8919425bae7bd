"""Prints documents, tables and JSON to standard output."""

import json
import textwrap
from typing import TYPE_CHECKING, Union

import msgspec

from upcard.cli.terminal import escape_text, get_console, print_output
from upcard.cli.views.document import ChartCell, Document, TextTable

if TYPE_CHECKING:
    from rich.table import Table as RichTable
    from rich.text import Text

METADATA_LABEL_WIDTH = 8
MAX_CHART_CELL_WIDTH = 6  # ten such cells and a label fit in 80 columns
MISTAKE_STYLE = "bold bright_white on red3"
MOVE_STYLES = {
    "hit": "grey0 on light_pink1",
    "stand": "grey0 on khaki1",
    "double": "grey0 on pale_green1",
    "split": "grey0 on light_sky_blue1",
    "surrender": "grey0 on grey85",
}


def print_document(document: Document) -> None:
    print_output((document.headline, "bold"))
    for sentence in document.sentences:
        print_output(sentence)
    for table in document.tables:
        print_output()
        print_table(table)
    if document.metadata:
        print_output()
    for label, value in document.metadata.items():
        _print_metadata_entry(label, value)


def _print_metadata_entry(label: str, value: str) -> None:
    """Print `value` after `label`, wrapped with a hanging indent on a terminal."""
    console = get_console()
    lines = [value]
    if console.is_terminal:
        width = max(20, console.width - METADATA_LABEL_WIDTH)
        lines = textwrap.wrap(value, width, break_on_hyphens=False)
    for line in lines:
        print_output((label.ljust(METADATA_LABEL_WIDTH), "dim"), line)
        label = ""


def print_table(table: TextTable) -> None:
    if table.title:
        print_output((table.title, "bold"))
    get_console().print(render_table(table))
    if table.note:
        print_output((table.note, "dim"))


def render_table(table: TextTable) -> "RichTable":
    from rich.table import Table as RichTable

    left_padding = 0 if table.is_chart else 2
    rich_table = RichTable(
        box=None, padding=(0, 0, 0, left_padding), pad_edge=False, header_style="dim"
    )
    for index, name in enumerate(table.header):
        if index and table.is_chart:
            rich_table.add_column(_render_cell(f"{name:^4}"))
        else:
            rich_table.add_column(
                _render_cell(name),
                justify="right" if index else "left",
                overflow="fold",
            )
    for row in table.rows:
        rich_table.add_row(*map(_render_cell, row))
    return rich_table


def _render_cell(cell: Union[str, ChartCell]) -> "Text":
    from rich.text import Text

    if isinstance(cell, str):
        return Text(escape_text(cell))
    lines = cell.list_parts()
    if len(cell.code) <= MAX_CHART_CELL_WIDTH:
        lines = ["".join(lines)]
    width = max(
        4, *(len(line) + 1 for line in lines)
    )  # with a gap before the next cell
    style = MISTAKE_STYLE if cell.is_mistake else MOVE_STYLES.get(cell.move, "")
    return Text("\n".join(f"{line:^{width}}" for line in lines), style)


def print_json(value: object) -> None:
    """Print `value`, which may contain msgspec structs, as one line of JSON."""

    def convert_struct(struct: msgspec.Struct) -> object:
        return msgspec.json.decode(msgspec.json.encode(struct))

    # msgspec cannot encode integers of more than 64 bits, and `json` can.
    print(json.dumps(value, default=convert_struct))
