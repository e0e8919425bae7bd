"""Writes the viewer, with its data, styles and scripts inlined."""

import json
from pathlib import Path

import jinja2

from upcard.actors.files.input import FilePath
from upcard.actors.files.output import write_text
from upcard.actors.records.excerpt import Excerpt
from upcard.cli.terminal import escape_text
from upcard.cli.viewer.data import build_page_data
from upcard.cli.viewer.notices import Notice, list_notices
from upcard.cli.views.formatting import format_rules_and_seed
from upcard.protocol import __version__


def write_page(path: FilePath, excerpt: Excerpt, title: str) -> list[Notice]:
    """Write the viewer for `excerpt` to `path`, and return its notices.

    This empties `excerpt.steps`.
    """
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("assets")),
        autoescape=True,
        trim_blocks=True,
    )
    environment.filters["escape_controls"] = escape_text
    notices = list(list_notices(excerpt))
    # Jinja's `tojson` would hold the data and several copies of its text at once.
    data_json = json.dumps(build_page_data(excerpt), separators=(",", ":"))
    data_json = data_json.replace("<", "\\u003c")  # so that no text ends the <script>
    html = environment.get_template("page.html").render(
        title=title,
        settings=format_rules_and_seed(excerpt.terms),
        notices=notices,
        data_json=data_json,
        version=__version__,
    )
    write_text(path, html)
    return notices
