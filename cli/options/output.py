"""Options that select output formats and output files."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Optional

import click

from upcard.actors.bot import Bot
from upcard.actors.files.output import check_outputs
from upcard.actors.strategy.chart_loader import split_chart_paths
from upcard.actors.user_code.loader import resolve_reference
from upcard.cli.options.declaration import declare_flag, declare_group, declare_option
from upcard.cli.options.seats import BOT_PREFIX, PLAYER_PREFIX, select_seat_values

HEADING = "Output"

#: The parameters, of any command, that name an output file.
OUTPUT_FILE_PARAMETERS = ("log", "trace", "report", "save")


@dataclass(frozen=True)
class OutputOptions:
    """The formats in which to write a result."""

    json: bool
    report_path: Optional[str]


@dataclass(frozen=True)
class RecordingOptions:
    """The files in which to record rounds and messages."""

    log_path: Optional[str]
    trace_path: Optional[str]
    overwrite: bool


def _get_option_values(parameter: str) -> list[str]:
    """Return the values of a single or repeatable option of the current command."""
    value = click.get_current_context().params.get(parameter) or []
    return [value] if isinstance(value, str) else list(value)


def _list_input_paths() -> Iterator[str]:
    """Yield every existing file that the current command's options refer to."""
    seats = _get_option_values("seat")
    for parameter in ("preset", "count", "strategy", "seat"):
        for source in _get_option_values(parameter):
            yield from filter(os.path.isfile, split_chart_paths(source))
    references = select_seat_values(seats, PLAYER_PREFIX)
    for parameter in ("player", "dealer", "deck"):
        references += _get_option_values(parameter)
    for origin in filter(None, map(resolve_reference, references)):
        yield from origin.list_paths()
    for command in _get_option_values("bot") + select_seat_values(seats, BOT_PREFIX):
        yield from Bot(command).list_input_paths()


def _validate_output_paths(
    overwrite: bool = declare_flag("--overwrite", "Replace existing output files.")
) -> bool:
    """Check all of the command's output files together, and return `overwrite`."""
    values = click.get_current_context().params
    outputs = {name: values.get(name) for name in OUTPUT_FILE_PARAMETERS}
    if any(path is not None for path in outputs.values()):
        # `play` decides which existing files belong to a resumed game.
        continued = ("log", "trace") if values.get("resume") else ()
        resumable = ("log", "trace") if "resume" in values else ()
        check_outputs(outputs, overwrite, _list_input_paths(), continued, resumable)
    return overwrite


def _get_json_flag(
    json: bool = declare_flag("--json", "Print the result as one JSON object.")
) -> bool:
    return json


OVERWRITE_OPTION = declare_group(_validate_output_paths, HEADING)
JSON_OPTION = declare_group(_get_json_flag, HEADING)
MERMAID_OPTION = declare_flag("--mermaid", "Print the diagram in Mermaid syntax.")


def _parse_output_options(
    json: bool = JSON_OPTION,
    report: Optional[str] = declare_option(
        None, "--report", "FILE.html", "Also write an HTML report."
    ),
    overwrite: bool = OVERWRITE_OPTION,
) -> OutputOptions:
    return OutputOptions(json, report)


def _parse_recording_options(
    log: Optional[str] = declare_option(
        None, "--log", "FILE", "Write one CSV row per round."
    ),
    trace: Optional[str] = declare_option(
        None, "--trace", "FILE", "Record every message; gzipped if FILE ends in .gz."
    ),
    overwrite: bool = OVERWRITE_OPTION,
) -> RecordingOptions:
    return RecordingOptions(log, trace, overwrite)


OUTPUT_OPTIONS = declare_group(_parse_output_options, HEADING)
RECORDING_OPTIONS = declare_group(_parse_recording_options, HEADING)
