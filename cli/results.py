"""Writes a command's result in the requested formats: text, JSON and HTML."""

from collections.abc import Mapping
from typing import Optional

import click

from upcard.actors.files.output import write_text
from upcard.cli.command_line import RESULT_NEUTRAL_FLAGS, format_command_line
from upcard.cli.options.output import OutputOptions
from upcard.cli.terminal import print_status
from upcard.cli.views.document import Document
from upcard.cli.views.printing import print_document, print_json


def write_result(
    output: OutputOptions,
    result: object,
    document: Document,
    json_data: Mapping[str, object],
    repeat_options: Optional[Mapping[str, object]] = None,
) -> None:
    """Print `document` or `json_data`, and write the HTML report if one is requested.

    The report plots `result`. It also shows the current command line, with the flags
    in `repeat_options` set so that the command reproduces the result.
    """
    try:
        if output.json:
            print_json(json_data)
        else:
            print_document(document)
    finally:  # write the report even if standard output is a broken pipe
        if output.report_path is not None and not getattr(result, "progress", True):
            print_status(f"Did not write {output.report_path}: no hand was played.")
        elif output.report_path is not None:
            from upcard.cli.report.page import render_page

            command_line = _format_repeat_command(repeat_options or {})
            write_text(output.report_path, render_page(result, document, command_line))
            print_status(f"Wrote {output.report_path}")


def _format_repeat_command(repeat_options: Mapping[str, object]) -> str:
    group_name = str(click.get_current_context().find_root().invoked_subcommand)
    # A repeat sets --hands, which cannot be used with --precision.
    excluded_flags = [*RESULT_NEUTRAL_FLAGS, "--precision"]
    return format_command_line(group_name, excluded_flags, repeat_options, True)
