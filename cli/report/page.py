"""Renders an HTML report that loads no external resources.

`Reportable`, in the library, calls both functions by name.
"""

import warnings
from html import escape
from pathlib import Path
from typing import Optional

import jinja2
import matplotlib.style

from upcard.cli.report.figures import STYLE
from upcard.cli.report.plots import create_plots, render_result
from upcard.cli.views.document import ChartCell, Document, TextTable
from upcard.protocol import __version__

#: The most columns, and characters in a row, that fit in half of the page's width.
MAX_HALF_WIDTH_COLUMNS, MAX_HALF_WIDTH_CHARACTERS = 6, 60

#: A longer cell is text, such as a contender's name, and may wrap.
MAX_NUMBER_LENGTH = 26

#: In em: a digit of a wide font, a cell's padding, and a column of text that wraps.
CHARACTER_WIDTH, PADDING_WIDTH, TEXT_WIDTH = 0.64, 0.4, 7

#: The handler fits the frame to its content, which needs `allow-same-origin`. No script
#: may run inside the frame.
IFRAME_TEMPLATE = (
    '<iframe title="Upcard report" sandbox="allow-same-origin" srcdoc="{page}" '
    'style="width: 100%; height: 40rem; border: 0" onload="'
    "const root = this.contentDocument.documentElement; "
    "root.style.overflow = 'hidden'; "  # a scrollbar would change the measured layout
    "if (root.offsetHeight) this.style.height = root.offsetHeight + 1 + 'px'; "
    "root.style.overflow = ''\"></iframe>"
)


def render_page(
    result: object, document: Optional[Document] = None, repeat_command: str = ""
) -> str:
    """Return the report of `result`. `document` defaults to its registered view."""
    # This ignores and preserves the user's style.
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        plots = [(plot.title, plot.export_data_uri()) for plot in create_plots(result)]
    source = Path(__file__).with_name("page.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True)
    return template.render(
        document=document or render_result(result),
        plots=plots,
        repeat_command=repeat_command,
        version=__version__,
        choose_layout=_choose_layout,
        compute_min_width=_compute_min_width,
        max_number_length=MAX_NUMBER_LENGTH,
    )


def _choose_layout(table: TextTable) -> str:
    """Return the CSS class of the section for `table`."""
    if table.is_chart:
        return ""
    if len(table.header) > MAX_HALF_WIDTH_COLUMNS:
        return "dense"
    row_length = sum(max(len(str(c)) for c in column) for column in zip(*table.rows))
    return "wide" if row_length > MAX_HALF_WIDTH_CHARACTERS else ""


def _compute_min_width(table: TextTable) -> float:
    """Return the width of `table` in em, with a line break wherever one is allowed."""

    def compute_cell_width(cell: object) -> float:
        if isinstance(cell, ChartCell):
            return CHARACTER_WIDTH * max(2, *map(len, cell.list_parts()))
        if len(str(cell)) > MAX_NUMBER_LENGTH:
            return TEXT_WIDTH
        return CHARACTER_WIDTH * max(map(len, str(cell).split(" ")))

    columns = zip(table.header, *table.rows)
    widths = (max(map(compute_cell_width, column)) for column in columns)
    return round(sum(width + PADDING_WIDTH for width in widths), 1)


def render_iframe(result: object) -> str:
    """Return the report of `result` as an element for a notebook.

    A frame isolates the CSS of both pages, and stops MathJax from reading the text
    between two dollar amounts as a formula.
    """
    return IFRAME_TEMPLATE.format(page=escape(render_page(result)))
