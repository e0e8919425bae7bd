"""The entry point: assembles the `upcard` command and maps errors to exit statuses."""

import os
import sys
from collections.abc import Container, Sequence
from typing import cast

import click
import typer

from upcard.cli.commands import COMMAND_SUMMARIES
from upcard.cli.errors import format_failure
from upcard.cli.registration import create_command_group, load_command
from upcard.cli.terminal import configure_standard_streams, print_error
from upcard.protocol import __version__
from upcard.protocol.errors import InputError, UpcardError

EXIT_FAILURE = 1
EXIT_INVALID_INPUT = 2
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141

#: A cluster's failure is reported once, as an `UpcardError`. Dask logs a failed task
#: under the name of its caller's module, which is asyncio.events.
DASK_LOG_LEVELS = dict.fromkeys(
    ["distributed", "distributed.client", "asyncio.events"], "critical"
)


def build_root_command(names: Container[str] = COMMAND_SUMMARIES) -> click.Command:
    """Return the `upcard` command. Its commands outside `names` are only listed."""
    app = create_command_group(
        "upcard",
        "upcard play blackjack --rules casino --coach",
        "Play, simulate and solve Blackjack and Bac (baccarat).",
    )
    root_command = cast(click.Group, typer.main.get_group(app))
    for name, summary in COMMAND_SUMMARIES.items():
        is_loaded = name in names
        root_command.add_command(
            load_command(name) if is_loaded else click.Group(name, help=summary)
        )
    return click.version_option(__version__, prog_name="upcard")(root_command)


def run(arguments: Sequence[str]) -> int:
    """Run `upcard` with `arguments`, and return the exit status."""
    try:
        try:
            root_command = build_root_command(arguments)
            with root_command.make_context("upcard", list(arguments)) as context:
                root_command.invoke(context)
        finally:
            sys.stdout.flush()
    except click.exceptions.Exit as exit_request:
        return exit_request.exit_code
    except click.UsageError as error:
        hint = f" (see {error.ctx.command_path} --help)" if error.ctx else ""
        print_error(error.format_message() + hint)
        return EXIT_INVALID_INPUT
    except InputError as error:
        print_error(str(error))
        return EXIT_INVALID_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        return EXIT_BROKEN_PIPE
    except (UpcardError, OSError) as error:
        print_error(format_failure(error))
        return EXIT_FAILURE
    return 0


def main() -> None:
    """Run the command in `sys.argv`, and exit the process."""
    # The workers already use every core, and idle BLAS threads busy-wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("DASK_LOGGING", repr(DASK_LOG_LEVELS))
    configure_standard_streams()
    if sys.stdout is None:
        print_error(f"standard output is closed; redirect it to {os.devnull} instead")
        sys.exit(EXIT_FAILURE)
    exit_status = run(sys.argv[1:])
    if exit_status in (EXIT_INTERRUPTED, EXIT_BROKEN_PIPE):
        # Files and child processes are already closed. A normal exit would wait for
        # a running kernel thread, or flush the broken pipe.
        os._exit(exit_status)
    # `run` has reported any write error. The interpreter flushes `sys.stdout` at exit,
    # and would report it again.
    try:
        sys.stdout.flush()
    except OSError:
        sys.stdout = sys.stderr
    sys.exit(exit_status)
