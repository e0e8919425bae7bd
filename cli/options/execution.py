"""Options that select the engine and the workers."""

from functools import cache
from typing import TYPE_CHECKING, Optional

from upcard.cli.options.declaration import declare_group, declare_option
from upcard.cli.options.values import parse_integer_option
from upcard.cli.terminal import print_status

if TYPE_CHECKING:
    from upcard.actors.floor import Crew


@cache  # a comparison may compile several kernels
def _print_compile_notice() -> None:
    print_status("Compiling the engine. This takes a few seconds, once.")


def _parse_execution_options(
    workers: Optional[str] = declare_option(
        None,
        "--workers",
        "N",
        "Number of workers.  [default: one per core; one for user code]",
    ),
    tables: str = declare_option(
        "4", "--tables", "N", "Concurrent tables per worker, on the actors."
    ),
    engine: str = declare_option(
        "auto",
        "--engine",
        "auto|actors|compiled",
        "auto selects compiled above 2M hands.",
    ),
    cluster: Optional[str] = declare_option(
        None, "--cluster", "tcp://HOST:PORT", "Use the workers of a Dask scheduler."
    ),
) -> "Crew":
    from upcard.actors.floor.crew import MAX_TABLES, MAX_WORKERS, Crew

    worker_count = None
    if workers is not None:
        worker_count = parse_integer_option("workers", workers, maximum=MAX_WORKERS)
    table_count = parse_integer_option("tables", tables, maximum=MAX_TABLES)
    return Crew(engine, worker_count, table_count, cluster, _print_compile_notice)


EXECUTION_OPTIONS = declare_group(
    _parse_execution_options, "Execution (these options never change a result)"
)
