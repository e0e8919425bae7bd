"""The shuffle: Fisher-Yates on SplitMix64 (Steele, Lea and Flood, 2014).

SplitMix64 is counter-based, so the order of a shoe depends on the seed and the shoe's
number alone. Each output selects two cards by 32-bit multiply and shift; with 416 cards
the relative bias is at most 416 / 2**32, under 1 part in 10 million.

The same code runs on Python integers for one shoe, on numpy arrays for a batch, and
under numba. The constants are signed and only the low 64 bits of each value are used,
so all three give the same result.
"""

from typing import Any

GAMMA = 0x9E3779B97F4A7C15 - 2**64
MIX_1 = 0xBF58476D1CE4E5B9 - 2**64
MIX_2 = 0x94D049BB133111EB - 2**64
LOW_32_MASK = 2**32 - 1

#: Counters reserved per shoe, so that no two shoes of a run share an output.
COUNTERS_PER_SHOE = 211


def generate_bits(counter: Any) -> Any:
    """Return SplitMix64's output for `counter`, in the low 64 bits."""
    z = counter * GAMMA
    z = (z ^ ((z >> 30) & (2**34 - 1))) * MIX_1
    z = (z ^ ((z >> 27) & (2**37 - 1))) * MIX_2
    return z ^ ((z >> 31) & (2**33 - 1))


def get_first_counter(seed: int, shoe: Any, refill_count: int) -> Any:
    """Return the first counter for `shoe` after it has run out `refill_count` times."""
    return (
        generate_bits(seed + (refill_count << 53) + 1) & (2**61 - 1)
    ) + shoe * COUNTERS_PER_SHOE


def shuffle_range(
    cards: Any, offset: Any, size: int, counter: Any, start: int, stop: int
) -> None:
    """Run Fisher-Yates steps `start` to `stop` on the `size` cards at `offset`.

    `start` must be even. A later call can continue the shuffle from `stop`.
    """
    # Numba compiles `while` to fewer instructions than `range`.
    step, stop, counter = start, min(stop, size - 1), counter + (start >> 1)
    while step < stop:
        swap_two_cards(cards, offset + step, size - step, counter)
        step, counter = step + 2, counter + 1


def swap_two_cards(cards: Any, index: Any, choice_count: int, counter: Any) -> None:
    """Run the two Fisher-Yates steps that share the output for `counter`."""
    bits = generate_bits(counter)
    swap_random_card(cards, index, choice_count, (bits >> 32) & LOW_32_MASK)
    swap_random_card(cards, index + 1, choice_count - 1, bits & LOW_32_MASK)


def swap_random_card(cards: Any, index: Any, choice_count: int, bits: Any) -> None:
    """Swap `cards[index]` with one of the `choice_count` cards that start there."""
    swap_cards(cards, index, index + (bits * choice_count >> 32))


def swap_cards(cards: Any, left: Any, right: Any) -> None:
    """A separate function, so that kernels can call it with unsigned indices."""
    cards[left], cards[right] = cards[right], cards[left]
