"""A `CountingPlan` as lookup tables, and the count at any card of a shoe.

A `level` is a count plus `MAX_TRUE_COUNT`. A `bet row` is the level at which a round
starts, plus `LEVEL_COUNT` if the counter only watches that round.

A `key` packs what a level depends on: `tag sum * KEY_STRIDE + cards seen + FIRST_KEY`.
Each card adds its own increment, so hiding a card is one subtraction.
"""

from functools import lru_cache
from typing import Any, NamedTuple, Optional

import numpy as np
from numpy import uint64

from upcard.actors.blackjack.counting_player import CountingPlan
from upcard.actors.kernels.compiler import inline_kernel_function, kernel_function
from upcard.actors.kernels.shoe import CARD_BUFFER_SIZE, CARD_BYTES
from upcard.actors.strategy.counting.counter import compute_count
from upcard.protocol.cards import Card
from upcard.protocol.messages import MAX_TRUE_COUNT

kernel_function(compute_count)

LEVEL_COUNT = 2 * MAX_TRUE_COUNT + 1

#: Above any number of cards seen. A power of two would cause CPU cache conflicts.
KEY_STRIDE = 448
#: The key of a fresh shoe. The level cache covers tag sums from -1024 to 1023.
FIRST_KEY = 1024 * KEY_STRIDE
CACHED_KEY_COUNT = 2 * FIRST_KEY

#: The number of cards in one iteration of `accumulate_keys`.
UNROLL_COUNT = 8


class KernelCounter(NamedTuple):
    """A counter's tables, and the buffers of one thread."""

    play_increments: np.ndarray  # [card byte]
    bet_increments: np.ndarray  # [card byte]
    hand_counts: np.ndarray  # [bet row]
    chart_offsets: np.ndarray  # [level]: in `move` and `surrenders_early`
    won_rows: np.ndarray  # [bet row]
    wong_in_level: int
    wong_out_level: int
    #: The initial count, followed by the constant arguments of `compute_count`.
    method: np.ndarray
    level_cache: np.ndarray  # [key]: the level plus 1, or 0 if not yet computed
    play_keys: np.ndarray  # [cards dealt]
    bet_keys: np.ndarray  # [cards dealt]
    has_side_count: bool


def list_bets(plan: CountingPlan) -> list[tuple[int, int]]:
    """Return the cents on each hand and the number of hands, by bet row."""
    return [*plan.bets.values(), *[(0, 1)] * LEVEL_COUNT]


@lru_cache(maxsize=8)
def _get_level_cache(method: tuple[int, ...]) -> np.ndarray:
    """Return the cache that all counters with `method` share."""
    return np.zeros(CACHED_KEY_COUNT, np.uint8)


def create_kernel_counter(
    plan: CountingPlan, chart_offsets: list[int], won_rows: list[int]
) -> KernelCounter:
    def tabulate_increments(tags: dict[Card, int]) -> np.ndarray:
        table = np.zeros(256, np.int64)
        table[[CARD_BYTES[card] for card in tags]] = list(tags.values())
        return table * KEY_STRIDE + 1

    tables, wong_in, wong_out = plan.tables, plan.wong_in, plan.wong_out
    constants = tables.shoe_size, tables.scale, tables.deck_unit, tables.rounding
    method = tables.initial_count, *constants
    return KernelCounter(
        play_increments=tabulate_increments(tables.play_tags),
        bet_increments=tabulate_increments(tables.bet_tags),
        hand_counts=np.array([count for _, count in list_bets(plan)], np.int64),
        chart_offsets=np.array(chart_offsets, np.uint32),
        won_rows=np.array(won_rows, np.uint8),
        wong_in_level=0 if wong_in is None else wong_in + MAX_TRUE_COUNT,
        wong_out_level=-1 if wong_out is None else wong_out + MAX_TRUE_COUNT,
        method=np.array(method, np.int64),
        level_cache=_get_level_cache(method),
        play_keys=np.full(CARD_BUFFER_SIZE + 1, FIRST_KEY, np.int64),
        bet_keys=np.full(CARD_BUFFER_SIZE + 1, FIRST_KEY, np.int64),
        has_side_count=tables.bet_tags != tables.play_tags,
    )


def copy_buffers(counting: Optional[KernelCounter]) -> Optional[KernelCounter]:
    """Return `counting` for another thread.

    Threads can share `level_cache`, since they all write the same value to an element.
    """
    if counting is None:
        return None
    play_keys = counting.play_keys.copy()
    bet_keys = counting.bet_keys.copy() if counting.has_side_count else play_keys
    return counting._replace(play_keys=play_keys, bet_keys=bet_keys)


@inline_kernel_function
def accumulate_keys(
    increments: np.ndarray,
    keys: np.ndarray,
    cards: np.ndarray,
    start: int,
    stop: int,
    key: int,
) -> None:
    """Write the key after each of `cards[start:stop]`, and after a few more cards."""
    while start < stop:
        for offset in range(UNROLL_COUNT):
            key += increments[cards[uint64(start + offset)]]
            keys[uint64(start + offset + 1)] = key
        start += UNROLL_COUNT


@inline_kernel_function
def extend_keys(
    counting: KernelCounter,
    cards: np.ndarray,
    start: int,
    stop: int,
    forgotten_count: int,
) -> None:
    """Extend the keys over `cards[start:stop]`, less the first `forgotten_count` cards.

    A refill resets the count, leaving only the current round's cards.
    """
    keys = counting.play_keys
    key = keys[start] - keys[forgotten_count] + FIRST_KEY
    accumulate_keys(counting.play_increments, keys, cards, start, stop, key)
    if counting.has_side_count:  # no bet follows a refill
        keys = counting.bet_keys
        accumulate_keys(counting.bet_increments, keys, cards, start, stop, keys[start])


@kernel_function
def compute_level(method: np.ndarray, key: int) -> int:
    tag_sum, seen_count = divmod(key - FIRST_KEY, KEY_STRIDE)
    return MAX_TRUE_COUNT + compute_count(
        method[0] + tag_sum, seen_count, method[1], method[2], method[3], method[4]
    )


@inline_kernel_function
def get_level(counting: KernelCounter, key: int) -> Any:
    """Return the level for `key`. The cache saves three divisions."""
    is_cacheable = uint64(key) < uint64(CACHED_KEY_COUNT)
    if is_cacheable and counting.level_cache[uint64(key)]:
        return np.int64(counting.level_cache[uint64(key)]) - 1
    level = compute_level(counting.method, key)
    if is_cacheable:
        counting.level_cache[uint64(key)] = level + 1
    return level
