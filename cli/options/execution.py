"""Options that select the engine and the workers."""

from functools import cache
from typing import TYPE_CHECKING, Any, Optional

from upcard.cli.options.declaration import (
    declare_group,
    declare_keywords,
    declare_option,
    declare_per_game,
)
from upcard.cli.terminal import print_status

if TYPE_CHECKING:
    from upcard.actors.floor import Crew


@cache  # a comparison may compile several kernels
def _print_compile_notice() -> None:
    print_status("Compiling the engine. This takes a few seconds, once.")


def _create_crew(
    workers: Any = declare_option(
        None,
        "--workers",
        "N",
        "Number of workers.  [default: one per core; one for user code]",
    ),
    tables: Any = declare_option(
        "4", "--tables", "N", "Concurrent tables per worker, on the actors."
    ),
    engine: str = declare_option(
        "auto",
        "--engine",
        "auto|actors|compiled",
        declare_per_game(
            lambda game: "auto selects compiled for a long run."
            if game.create_kernel
            else "This game runs only on the actors."
        ),
    ),
    cluster: Optional[str] = declare_option(
        None, "--cluster", "tcp://HOST:PORT", "Use the workers of a Dask scheduler."
    ),
) -> "Crew":
    from upcard.actors.floor import Crew

    # `Crew` parses and validates its fields.
    return Crew(engine, workers, tables, cluster, _print_compile_notice)


HEADING = "Execution (these options never change a result)"
EXECUTION_OPTIONS = declare_keywords(HEADING, crew=declare_group(_create_crew, HEADING))
