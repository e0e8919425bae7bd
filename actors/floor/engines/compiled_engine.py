"""The compiled engine: a game's kernel, run in threads."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Optional, TypeVar

import numpy as np
from numba.core import event

from upcard.actors.floor.engines.batch import ShoeBatch
from upcard.actors.floor.engines.session_job import (
    MAX_SAMPLED_SESSIONS,
    BankrollSample,
    SessionBatch,
    estimate_session_rounds,
    get_first_shoe,
)
from upcard.actors.floor.workers.job import ShoeRange, Worker
from upcard.actors.game.definition import GameKernel
from upcard.actors.game.player_specs import PlayerSpec
from upcard.actors.game.registry import get_game
from upcard.actors.kernels.bankroll import (
    BALANCE,
    ENDING,
    ENDING_NAMES,
    ROUND_COUNT,
    WAGERED_CENTS,
    create_bankroll,
)
from upcard.actors.kernels.side_bets import SideBetTables
from upcard.actors.results.tally import Moments, Tally
from upcard.actors.runtime.garbage_collection import defer_garbage_collection
from upcard.actors.runtime.tasks import run_in_thread
from upcard.protocol.messages import Score
from upcard.protocol.terms import MAX_HANDS, Terms

T = TypeVar("T")

#: A kernel cannot be interrupted, so each call is limited to about 0.1 s.
CARDS_PER_CALL = 24_000_000
MAX_SHOES_PER_CALL = 2**18

#: A range of up to `CARDS_PER_CALL` divided by this is faster without a thread.
INLINE_RANGE_DIVISOR = 200

#: Ranges for a cluster are this many times larger, to amortize the network latency.
REMOTE_RANGE_FACTOR = 4


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Calls `callback` when numba first starts to compile."""

    def __init__(self, callback: Optional[Callable[[], None]]) -> None:
        self.callback = callback

    def on_start(self, _: object) -> None:
        if self.callback:
            self.callback()
            self.callback = None

    def on_end(self, _: object) -> None:
        pass


@dataclass(frozen=True)
class KernelJob(Generic[T]):
    """The base of the jobs that run a kernel."""

    terms: Terms
    players: Sequence[PlayerSpec]
    is_remote: bool = False
    on_compile: Optional[Callable[[], None]] = None
    releases_gil = True

    @property
    def max_range_size(self) -> int:
        factor = REMOTE_RANGE_FACTOR if self.is_remote else 1
        return factor * self._count_items_per_call()

    @cached_property
    def kernel(self) -> GameKernel:
        create_kernel = get_game(self.terms.rules.game).create_kernel
        assert create_kernel
        return create_kernel(self.terms, self.players)

    @cached_property
    def side_bet_tables(self) -> Optional[SideBetTables]:
        return SideBetTables(self.terms) if self.terms.side_bets else None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Worker[T]]:
        max_inline_count = self._count_items_per_call() // INLINE_RANGE_DIVISOR

        async def worker(shoe_range: ShoeRange) -> T:
            if shoe_range.count > max_inline_count:
                return await run_in_thread(self._play_range, shoe_range)
            return self._play_range(shoe_range)

        # The first call compiles, in a thread that Ctrl-C does not wait for.
        listener = _CompileListener(self.on_compile)
        with event.install_listener(
            "numba:compile", listener
        ), defer_garbage_collection():
            await run_in_thread(self._play_range, ShoeRange(1, 1))
        yield worker

    def _count_items_per_call(self) -> int:
        """Return the number of shoes or sessions that deal about `CARDS_PER_CALL`."""
        raise NotImplementedError

    def _play_range(self, shoe_range: ShoeRange) -> T:
        raise NotImplementedError


@dataclass(frozen=True)
class CompiledEngine(KernelJob[ShoeBatch]):
    """A job that returns a `ShoeBatch`, with the same tally as the actor engine's."""

    keep_shoe_totals: bool = False

    def _count_items_per_call(self) -> int:
        rules = self.terms.rules
        cards_per_shoe = rules.shoe_size - rules.reshuffle_below + 6 * rules.seats
        return min(MAX_SHOES_PER_CALL, CARDS_PER_CALL // cards_per_shoe)

    def _play_range(self, shoe_range: ShoeRange) -> ShoeBatch:
        shoe_totals = np.zeros((3, shoe_range.count), np.int64)
        tables, first_shoe = self.side_bet_tables, shoe_range.first
        side_bets = tables and tables.allocate_buffers(first_shoe, shoe_range.count)
        scores = self.kernel.play_shoes(
            first_shoe, shoe_range.max_hands or MAX_HANDS, shoe_totals, side_bets
        )
        side_bet_tallies: list[Tally] = []
        if tables and side_bets:
            side_scores = tables.count_scores(side_bets)
            side_bet_tallies += map(
                self._tally_shoes, side_scores, side_bets.shoe_totals
            )
        return ShoeBatch(
            self._tally_shoes(scores, shoe_totals),
            shoe_totals if self.keep_shoe_totals else None,
            side_bet_tallies=side_bet_tallies,
        )

    def _tally_shoes(self, scores: Counter[Score], shoe_totals: np.ndarray) -> Tally:
        if self.terms.rules.max_hands_per_shoe > 1:
            return Tally(scores, Moments.from_rows(shoe_totals))
        # A shoe's totals are those of its score, if any, and few scores are distinct.
        rows = [(0, 0, 0), *((score.won, score.bet, 1) for score in scores)]
        counts = [shoe_totals.shape[1] - scores.total(), *scores.values()]
        arrays = np.array(rows, np.int64).T, np.array(counts, np.int64)
        return Tally(scores, Moments.from_rows(*arrays))


@dataclass(frozen=True)
class CompiledSessionJob(KernelJob[SessionBatch]):
    """A job that returns the same `SessionBatch` as a `SessionJob` does."""

    @property
    def strategy(self) -> Any:
        return self.players[self.terms.scored_seats[0]]

    def _count_items_per_call(self) -> int:
        rules = self.terms.rules
        round_count = estimate_session_rounds(self.terms, self.strategy)
        cards_per_session = rules.shoe_size + 6 * rules.seats * round_count
        return max(1, CARDS_PER_CALL // cards_per_session)

    def _play_range(self, session_range: ShoeRange) -> SessionBatch:
        numbers = np.arange(session_range.first, session_range.numbers.stop)
        sampled_numbers = numbers[numbers <= MAX_SAMPLED_SESSIONS]
        state_arrays, samples = [], []
        # A kernel call records one history, so each sampled session needs its own.
        buffer = np.empty((self.terms.rounds or 0) + 1, np.int64)
        for number in sampled_numbers:
            state_arrays.append(self._play_sessions(np.array([number]), buffer))
            history = buffer[: state_arrays[-1][0, ROUND_COUNT] + 1]
            samples.append(BankrollSample.from_history(history))
        other_numbers = numbers[len(sampled_numbers) :]
        state_arrays.append(self._play_sessions(other_numbers, buffer[:0]))
        states = np.concatenate(state_arrays)
        endings = _count_values(states[:, ENDING])
        return SessionBatch(
            Counter({ENDING_NAMES[ending]: endings[ending] for ending in endings}),
            _count_values(states[:, ROUND_COUNT]),
            _count_values(states[:, BALANCE]),
            sum(states[:, WAGERED_CENTS].tolist()),
            tuple(samples),
        )

    def _play_sessions(self, numbers: np.ndarray, history: np.ndarray) -> np.ndarray:
        """Return the final state of each session in `numbers`."""
        first_shoes = get_first_shoe(numbers.astype(np.int64))
        bankroll = create_bankroll(self.terms, self.strategy, first_shoes, history)
        tables = self.side_bet_tables
        side_bets = tables and tables.allocate_buffers(0, 0)
        self.kernel.play_sessions(bankroll, side_bets)
        if tables and side_bets:
            tables.raise_failure(side_bets)
        return bankroll.states


def _count_values(array: np.ndarray) -> Counter[int]:
    values, counts = np.unique(array, return_counts=True)
    return Counter(dict(zip(values.tolist(), counts.tolist())))
