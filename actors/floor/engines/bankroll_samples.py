"""Bankrolls sampled at evenly spaced rounds, in bounded memory for any session."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from upcard.actors.results.distribution import PERCENTILES

#: The first sessions of a run are sampled, each at up to this many rounds after 0.
MAX_SAMPLED_SESSIONS, MAX_SAMPLED_ROUNDS = 1000, 100


def compute_stride(round_count: int) -> int:
    """Return the rounds between the samples of a session of `round_count` rounds.

    It is a power of two, so a session has every sample that a longer one needs.
    """
    return 1 << (round_count // (MAX_SAMPLED_ROUNDS + 1)).bit_length()


@dataclass
class BankrollSample:
    """One session's bankroll in cents, at round 0 and each multiple of its stride."""

    balances: list[int]
    final_balance: int
    round_count: int = 0

    @staticmethod
    def from_history(history: np.ndarray) -> "BankrollSample":
        """`history` has the initial bankroll, and the bankroll after every round."""
        round_count = len(history) - 1
        balances = history[:: compute_stride(round_count)].tolist()
        return BankrollSample(balances, int(history[-1]), round_count)

    def record_round(self, net_cents: int) -> None:
        previous_stride = compute_stride(self.round_count)
        self.round_count += 1
        self.final_balance += net_cents
        if self.round_count % previous_stride == 0:
            self.balances.append(self.final_balance)
        if compute_stride(self.round_count) > previous_stride:
            self.balances = self.balances[::2]

    def get_balance(self, round_number: int) -> int:
        """`round_number` is a multiple of the stride, or else not before the end."""
        if round_number >= self.round_count:
            return self.final_balance
        return self.balances[round_number // compute_stride(self.round_count)]


def compute_percentiles(samples: Sequence[BankrollSample]) -> dict[int, dict[int, int]]:
    """Return the bankroll by round and percentile, up to the longest of `samples`."""
    if not samples:
        return {}
    last_round = max(sample.round_count for sample in samples)
    rounds = [*range(0, last_round, compute_stride(last_round)), last_round]
    balances = [[sample.get_balance(number) for sample in samples] for number in rounds]
    columns = np.percentile(balances, PERCENTILES, axis=1, method="inverted_cdf")
    return {
        number: dict(zip(PERCENTILES, map(int, column)))
        for number, column in zip(rounds, columns.T)
    }
