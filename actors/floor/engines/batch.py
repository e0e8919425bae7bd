"""What either engine returns for a range of shoes."""

import os
import platform
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Optional

import numpy as np

from upcard.actors.records.log import LogEntry
from upcard.actors.results.tally import Tally


def get_process_name() -> str:
    return f"{platform.node()} {os.getpid()}"


@dataclass(frozen=True)
class Activity:
    """The messages delivered, and the most tables that each process ran at once."""

    message_count: int = 0
    table_counts: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Activity") -> "Activity":
        message_count = self.message_count + other.message_count
        return Activity(message_count, self.table_counts | other.table_counts)


@dataclass(frozen=True)
class ShoeBatch:
    """One range's results, committed atomically. Only `tally` is always filled in."""

    tally: Tally
    shoe_totals: Optional[np.ndarray] = None
    trace_data: bytes = b""
    log_entries: Sequence[LogEntry] = ()
    seat_tallies: Sequence[Tally] = ()
    activity: Activity = Activity()
    #: One for each of the terms' side bets. A score's outcome is its category.
    side_bet_tallies: Sequence[Tally] = ()
