"""The kernel equivalent of the Deck: a buffer of cards that is shuffled lazily.

A kernel plays a round without checking how many cards are ready, that is, in their
final order. If the round read past them, the kernel calls `extend_shoe` and replays it.
"""

from typing import NamedTuple

import numpy as np

from upcard.actors.kernels.compiler import (
    copy_array,
    inline_kernel_function,
    kernel_function,
    large_kernel_function,
)
from upcard.actors.shuffling.splitmix import (
    COUNTERS_PER_SHOE,
    get_first_counter,
    shuffle_range,
    swap_two_cards,
)
from upcard.protocol.cards import FULL_DECK
from upcard.protocol.terms import Terms

#: Fits a shoe, its refills and the longest round read past them. A power of two would
#: map adjacent buffers to the same CPU cache sets.
CARD_BUFFER_SIZE = 2496
DECK_SIZE = len(FULL_DECK)

#: A card's byte has its pips in these bits. The rest distinguish cards of equal pips,
#: for counts and side bets.
PIPS_MASK = 15
CARD_BYTES = {
    card: card.pips + 16 * sum(other.pips == card.pips for other in FULL_DECK[:index])
    for index, card in enumerate(FULL_DECK)
}

#: The number of shoes that are processed together, to overlap their memory accesses.
INTERLEAVE_COUNT = 8


class ShoeConfig(NamedTuple):
    """The shoe parameters of a run.

    `cut` is the last card index at which a round may start. `prefix_length` is the
    number of cards shuffled initially, which is almost always enough.
    """

    seed: int
    ordered_cards: np.ndarray
    cut: int
    prefix_length: int


def create_shoe_config(terms: Terms, is_counted: bool = False) -> ShoeConfig:
    """Return the shoe of `terms`.

    Each card is its pips, or its `CARD_BYTES` value for a counter or side bets.
    """
    rules = terms.rules
    cut = rules.shoe_size - rules.reshuffle_below
    prefix_length = min(rules.shoe_size, 2 * (cut // 2 + 2 * rules.seats + 2))
    has_identity = is_counted or terms.side_bets
    deck = [CARD_BYTES[card] if has_identity else card.pips for card in FULL_DECK]
    cards = np.array(deck * rules.decks, np.uint8)
    return ShoeConfig(terms.seed, cards, cut, prefix_length)


def allocate_card_buffers(count: int) -> np.ndarray:
    """Return `count` contiguous buffers of `CARD_BUFFER_SIZE` cards each."""
    return np.full(count * CARD_BUFFER_SIZE, 10, np.uint8)


@inline_kernel_function
def start_shoe(config: ShoeConfig, shoe_number: int, cards: np.ndarray) -> int:
    """Load shoe `shoe_number` into `cards`, and return the number of ready cards."""
    copy_array(cards, config.ordered_cards)
    size = len(config.ordered_cards)
    counter = get_first_counter(config.seed, shoe_number, 0)
    shuffle_range(cards, 0, size, counter, 0, config.prefix_length)
    return config.prefix_length


@large_kernel_function
def start_shoes(config: ShoeConfig, first_shoe: int, cards: np.ndarray) -> int:
    """Do `start_shoe` for `INTERLEAVE_COUNT` consecutive shoes, one per buffer.

    A swap often reads what a recent one wrote, so interleaving saves a quarter.
    """
    size = len(config.ordered_cards)
    for slot in range(INTERLEAVE_COUNT):
        copy_array(cards[slot * CARD_BUFFER_SIZE :], config.ordered_cards)
    step, counter = 0, get_first_counter(config.seed, first_shoe, 0)
    while step < config.prefix_length:
        for slot in range(INTERLEAVE_COUNT):
            swap_two_cards(
                cards,
                slot * CARD_BUFFER_SIZE + step,
                size - step,
                counter + slot * COUNTERS_PER_SHOE,
            )
        step, counter = step + 2, counter + 1
    return config.prefix_length


@kernel_function
def extend_shoe(
    config: ShoeConfig,
    shoe_number: int,
    cards: np.ndarray,
    shuffled_count: int,
    discard_count: int,
) -> int:
    """Make more cards ready, and return the new `shuffled_count`.

    The cards come from the rest of the shoe, then from its first `discard_count` cards,
    then from new decks.
    """
    size = len(config.ordered_cards)
    if shuffled_count < size:
        stop = min(size, shuffled_count + 8)
        counter = get_first_counter(config.seed, shoe_number, 0)
        shuffle_range(cards, 0, size, counter, shuffled_count, stop)
        return stop
    if shuffled_count < size + discard_count:
        source, count, refill_count = cards, discard_count, 1
    else:
        source, count = config.ordered_cards, DECK_SIZE
        refill_count = 2 + (shuffled_count - size - discard_count) // DECK_SIZE
    for index in range(count):
        cards[shuffled_count + index] = source[index]
    counter = get_first_counter(config.seed, shoe_number, refill_count)
    shuffle_range(cards, shuffled_count, count, counter, 0, count)
    return shuffled_count + count
