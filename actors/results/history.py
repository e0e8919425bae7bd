"""How an estimate converged during a run."""

from dataclasses import dataclass
from typing import Optional

#: The minimum ratio of hands between retained estimates.
MIN_SPACING = 1.05


@dataclass(frozen=True)
class Estimate:
    """The mean and its standard error after `hands` hands."""

    hands: int
    mean: float
    std_error: Optional[float]


History = tuple[Estimate, ...]


def append_estimate(history: History, estimate: Estimate) -> History:
    """Return `history` ending in `estimate`, thinned to a few hundred entries."""
    if len(history) > 1 and history[-1].hands < MIN_SPACING * history[-2].hands:
        history = history[:-1]
    return (*history, estimate)
