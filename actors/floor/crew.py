"""Execution settings: the engine, workers and tables. They never change a result."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Optional

from upcard.actors.floor.engines.actor_engine import ActorEngine
from upcard.actors.floor.engines.batch import ShoeBatch
from upcard.actors.floor.engines.session_job import SessionBatch, SessionJob
from upcard.actors.floor.workers.cluster import Cluster
from upcard.actors.floor.workers.job import Job, WorkerPool, open_local_workers
from upcard.actors.game.registry import get_game, is_installed
from upcard.actors.runtime.config import RunConfig
from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parameter_context, parse_choice, parse_integer

ENGINES = ("auto", "actors", "compiled")
DEFAULT_TABLES = 4
MAX_WORKERS, MAX_TABLES = 256, 10_000

#: A run of fewer hands finishes before a worker process could start.
MIN_PARALLEL_HANDS = 60_000

#: Up to this many hands, `auto` selects the actors: compiling would take longer.
MAX_ACTOR_HANDS = 250_000

#: The same without a count or a side bet, so that the default run uses the actors.
MAX_PLAIN_ACTOR_HANDS = 2_000_000


@dataclass(frozen=True)
class Crew:
    """Execution settings. Each of `workers` runs `tables` tables concurrently. By
    default there is one worker per core, but user code runs only in this process.

    `cluster` is the address of a Dask scheduler to use instead. `on_compile` is called
    if the compiled engine must first be compiled here, which takes a few seconds.
    """

    engine: str = "auto"
    workers: Optional[int] = None
    tables: int = DEFAULT_TABLES
    cluster: Optional[str] = None
    on_compile: Optional[Callable[[], None]] = None

    def __post_init__(self) -> None:
        with parameter_context("engine"):
            object.__setattr__(self, "engine", parse_choice(self.engine, *ENGINES))
        with parameter_context("tables"):
            tables = parse_integer(self.tables, 1, MAX_TABLES)
            object.__setattr__(self, "tables", tables)
        if self.workers is not None:
            with parameter_context("workers"):
                workers = parse_integer(self.workers, 1, MAX_WORKERS)
                object.__setattr__(self, "workers", workers)
            if self.cluster is not None:
                raise InputError("cannot be used with `cluster`", "workers")

    def select_engine(
        self,
        hands: int,
        actor_only_features: Sequence[str],
        max_actor_hands: int = MAX_ACTOR_HANDS,
    ) -> str:
        """Resolve `engine` for a run of about `hands` hands."""
        if self.engine == "compiled" and actor_only_features:
            feature = actor_only_features[0]
            problem = f"the compiled engine cannot {feature}; use auto or actors"
            raise InputError(problem, "engine")
        if self.engine != "auto":
            return self.engine
        use_actors = actor_only_features or hands <= max_actor_hands
        return "actors" if use_actors else "compiled"

    def create_job(
        self, config: RunConfig, engine: str, keep_shoe_totals: bool = False
    ) -> Job[ShoeBatch]:
        """Return the job that plays shoes. Only a compiled one imports numba."""
        if engine == "actors":
            return ActorEngine(config, self.tables, keep_shoe_totals)
        from upcard.actors.floor.engines.compiled_engine import CompiledEngine

        return CompiledEngine(*self._get_kernel_arguments(config), keep_shoe_totals)

    def create_session_job(self, config: RunConfig, engine: str) -> Job[SessionBatch]:
        """Return the job that plays a built-in strategy's bankroll sessions."""
        if engine == "actors":
            return SessionJob(config, self.tables)
        from upcard.actors.floor.engines.compiled_engine import CompiledSessionJob

        return CompiledSessionJob(*self._get_kernel_arguments(config))

    def _get_kernel_arguments(self, config: RunConfig) -> tuple[Any, Any, bool, Any]:
        is_remote = self.cluster is not None
        on_compile = None if is_remote else self.on_compile
        return config.terms, config.players, is_remote, on_compile

    def open_workers(
        self, job: Job[Any], hands: int, configs: Sequence[RunConfig]
    ) -> WorkerPool[Any]:
        """Return the workers for a `job` of about `hands` hands by `configs`."""
        if self.cluster is not None:
            return Cluster(self.cluster).open_workers(job)
        # User code may keep state, such as a learned table, that must see every hand.
        has_user_code = any(config.is_user_code for config in configs)
        game = get_game(configs[0].terms.rules.game)
        is_parallel = (
            hands >= MIN_PARALLEL_HANDS and not has_user_code and is_installed(game)
        )
        worker_count = self.workers or (count_cores() if is_parallel else 1)
        if worker_count == 1 or job.releases_gil:
            return open_local_workers(job, worker_count)
        from upcard.actors.floor.workers.processes import open_process_workers

        return open_process_workers(job, worker_count)


def count_cores() -> int:
    """Return the number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
