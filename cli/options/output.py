"""Options that select output formats and output files."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Optional

import click

from upcard.actors.files.output import check_outputs
from upcard.cli.options.declaration import (
    declare_flag,
    declare_group,
    declare_keywords,
    declare_option,
    get_option_values,
)

HEADING = "Output"

#: The parameters, of any command, that name an output file.
OUTPUT_FILE_PARAMETERS = ("log", "trace", "report", "save", "junit", "csv")


def _list_input_paths() -> Iterator[str]:
    """Yield every existing file that the current command's options refer to."""
    from upcard.actors.bot import Bot
    from upcard.actors.strategy.chart_loader import split_chart_paths
    from upcard.actors.user_code.loader import resolve_reference
    from upcard.cli.options.players import BOT_PREFIX, PLAYER_PREFIX, list_seat_values

    for parameter in ("rules", "count", "strategy", "seat"):
        for source in get_option_values(parameter):
            yield from filter(os.path.isfile, split_chart_paths(source))
    for source in get_option_values("side_bet"):
        yield from filter(os.path.isfile, [source, source.rpartition("=")[0]])
    references = list_seat_values(PLAYER_PREFIX)
    for parameter in ("player", "dealer", "deck"):
        references += get_option_values(parameter)
    for origin in filter(None, map(resolve_reference, references)):
        yield from origin.list_paths()
    for command in get_option_values("bot") + list_seat_values(BOT_PREFIX):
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


OVERWRITE_OPTION = declare_group(_validate_output_paths, HEADING)
JSON_OPTION = declare_flag("--json", "Print the result as one JSON object.", HEADING)
MERMAID_OPTION = declare_flag("--mermaid", "Print the diagram in Mermaid syntax.")


@dataclass(frozen=True)
class OutputOptions:
    """The formats in which to write a result."""

    json: bool = JSON_OPTION
    report_path: Optional[str] = declare_option(
        None, "--report", "FILE.html", "Also write an HTML report."
    )
    overwrite: bool = OVERWRITE_OPTION


OUTPUT_OPTIONS = declare_group(OutputOptions, HEADING)

RECORDING_OPTIONS = declare_keywords(
    HEADING,
    log=declare_option(None, "--log", "FILE", "Write one CSV row per round."),
    trace=declare_option(
        None, "--trace", "FILE", "Record every message; gzipped if FILE ends in .gz."
    ),
    overwrite=OVERWRITE_OPTION,
)
