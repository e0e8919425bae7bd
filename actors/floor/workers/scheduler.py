"""Decides which shoes to start next."""

from dataclasses import dataclass
from typing import Optional

from upcard.actors.floor.workers.job import ShoeRange

#: The first range is small, so that progress appears immediately. Later ranges may have
#: at least `EFFICIENT_RANGE_SIZE` shoes, which keep many tables busy.
INITIAL_RANGE_SIZE, EFFICIENT_RANGE_SIZE = 256, 10_000

#: The tail of a run has at most the shoes that precede it, divided by this.
TAIL_DIVISOR = 3

#: The first range is small if a later one can be this many times as large.
HEAD_DIVISOR = 8


@dataclass
class Scheduler:
    """Issues shoe ranges until exactly `target_hands` have been played.

    A shoe's length is unknown until it is dealt, so a shoe starts only if it and all
    those in flight could hold `max_hands_per_shoe` without passing the target. The last
    shoes run singly, each with a hand limit unless `whole_shoes` is set.

    With `use_checkpoints`, ranges end at fixed shoe counts. A stop condition that is
    tested only there does not depend on the number of workers.
    """

    target_hands: int
    max_hands_per_shoe: int
    max_range_size: int
    whole_shoes: bool = False
    use_checkpoints: bool = False
    #: The remaining shoes are not divided among workers into smaller ranges than this.
    min_divided_size: int = 32
    #: Copied to each new range.
    finished_indices: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        self.started_shoes = self.committed_shoes = self.committed_hands = 0

    def take_range(self, worker_count: int) -> Optional[ShoeRange]:
        """Return the next range, or None if earlier ones must be committed first."""
        remaining_hands = self.target_hands - self.committed_hands
        shoes_in_flight = self.started_shoes - self.committed_shoes
        safe_count = remaining_hands // self.max_hands_per_shoe - shoes_in_flight
        grown_size = max(EFFICIENT_RANGE_SIZE, self.started_shoes // 2)
        count = min(
            safe_count,
            self.max_range_size,
            grown_size if self.started_shoes else INITIAL_RANGE_SIZE,
            max(self.min_divided_size, safe_count // worker_count),
        )
        if self.use_checkpoints:
            checkpoint = _get_next_checkpoint(self.started_shoes)
            count = min(count, checkpoint - self.started_shoes)
        max_hands = None
        if count < 1:
            if shoes_in_flight:
                return None
            count, max_hands = 1, None if self.whole_shoes else remaining_hands
        tail_size = min(self.max_range_size, self.started_shoes // TAIL_DIVISOR)
        is_small = safe_count < tail_size
        if not self.started_shoes:
            is_small = count < min(self.max_range_size, safe_count) // HEAD_DIVISOR
        first_shoe = self.started_shoes + 1
        self.started_shoes += count
        return ShoeRange(first_shoe, count, max_hands, is_small, self.finished_indices)

    def commit_range(self, shoe_range: ShoeRange, total_hands: int) -> None:
        """Record that the run has `total_hands` up to the end of `shoe_range`."""
        self.committed_shoes += shoe_range.count
        self.committed_hands = total_hands

    @property
    def is_finished(self) -> bool:
        return self.committed_hands >= self.target_hands

    @property
    def is_at_checkpoint(self) -> bool:
        return self.committed_shoes == _get_next_checkpoint(self.committed_shoes - 1)


def _get_next_checkpoint(shoe_count: int) -> int:
    """Checkpoints are 1,024 shoes apart at first, and later 32 per doubling."""
    step = 2 ** max(10, shoe_count.bit_length() - 6)
    return int(shoe_count - shoe_count % step + step)
