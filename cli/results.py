"""Shows a run's progress, and writes its result as text, JSON and HTML."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Optional, TypeVar

import click

from upcard.actors.files.output import write_text
from upcard.cli.options.output import OutputOptions
from upcard.cli.terminal import get_console, print_status, redirect_user_output
from upcard.cli.views.document import Document
from upcard.cli.views.printing import print_document, print_json

T = TypeVar("T")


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
            save_text(output.report_path, render_page(result, document, command_line))


def save_text(path: str, text: str) -> None:
    """Write `text` to `path`, and report that on standard error."""
    write_text(path, text)
    print_status(f"Wrote {path}")


def _format_repeat_command(repeat_options: Mapping[str, object]) -> str:
    from upcard.cli.command_line import RESULT_NEUTRAL_FLAGS, format_command_line

    group_name = str(click.get_current_context().find_root().invoked_subcommand)
    # A repeat sets --hands, which cannot be used with --precision.
    excluded_flags = [*RESULT_NEUTRAL_FLAGS, "--precision"]
    return format_command_line(group_name, excluded_flags, repeat_options, True)


def run_with_progress(
    run_job: Callable[..., T],
    compute_progress: Callable[[T], tuple[float, str]],
    show_result: Callable[[T], None],
) -> None:
    """Call `run_job(on_progress=...)`, and pass its result to `show_result`.

    `compute_progress` returns a partial result's completed fraction,
    and a description for the progress bar. On Ctrl-C, the latest partial result is
    shown and `KeyboardInterrupt` propagates.
    """
    partial_result: Optional[T] = None
    update_bar: Optional[Callable[[float, str], None]] = None

    def record_progress(result: T) -> None:
        nonlocal partial_result
        partial_result = result
        if update_bar:
            update_bar(*compute_progress(result))

    try:
        with ExitStack() as stack:
            if sys.stderr.isatty():
                update_bar = stack.enter_context(_open_progress_bar())
            stack.enter_context(redirect_user_output())
            result = run_job(on_progress=record_progress)
    except KeyboardInterrupt:
        if partial_result is None:
            print_status("Interrupted before any result.")
        else:
            print_status("Interrupted.")
            show_result(partial_result)
        raise
    show_result(result)


@contextmanager
def _open_progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Yield a function that sets the bar's completed fraction and description."""
    from rich import progress

    with progress.Progress(
        progress.BarColumn(bar_width=24),
        progress.TextColumn("{task.percentage:>3.0f}%"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=get_console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda completed, description: bar.update(
            task, completed=completed, description=description
        )
