"""Plays bankroll sessions to their endings, on a game's kernel."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from upcard.actors.floor.engines.bankroll_samples import (
    MAX_SAMPLED_SESSIONS,
    BankrollSample,
)
from upcard.actors.floor.engines.compiled_engine import CARDS_PER_CALL, KernelJob
from upcard.actors.floor.engines.session_job import (
    SessionBatch,
    estimate_session_rounds,
    get_first_shoe,
)
from upcard.actors.floor.workers.job import ShoeRange
from upcard.actors.kernels.bankroll import (
    BALANCE,
    ENDING,
    ENDING_NAMES,
    ROUND_COUNT,
    WAGERED_CENTS,
    create_bankroll,
)


@dataclass(frozen=True)
class CompiledSessionJob(KernelJob[SessionBatch]):
    """Returns the same `SessionBatch` as a `SessionJob` does."""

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
        self.kernel.play_sessions(bankroll)
        return bankroll.states


def _count_values(array: np.ndarray) -> Counter[int]:
    values, counts = np.unique(array, return_counts=True)
    return Counter(dict(zip(values.tolist(), counts.tolist())))
