"""A hash table that counts the rounds in which a counter played several hands.

Their scores are too numerous for a dense histogram. Rounds with the same bet row, net
cents and net per dollar have equal scores, so an entry keeps the codes of only one.
"""

from collections.abc import Iterator

import numpy as np

from upcard.actors.blackjack.kernels.tables import CODE_BITS, CODE_COUNT
from upcard.actors.kernels.compiler import kernel_function
from upcard.actors.shuffling.splitmix import generate_bits

#: A power of two, of which half exceeds the number of rounds in a shoe.
CAPACITY = 2**13

#: The columns of an entry. The last row is not an entry: its `COUNT` is their number.
BET_ROW, WON, PER_DOLLAR, PACKED_CODES, COUNT = range(5)


def allocate_merged_rounds() -> np.ndarray:
    return np.zeros((CAPACITY + 1, COUNT + 1), np.int64)


@kernel_function
def is_half_full(table: np.ndarray) -> bool:
    return bool(2 * table[-1, COUNT] >= len(table))


@kernel_function
def add_merged_round(
    table: np.ndarray, bet_row: int, won: int, per_dollar: int, packed_codes: int
) -> None:
    """Count a round. `packed_codes` has `CODE_BITS` bits for each hand."""
    index = generate_bits((won << 24) + (per_dollar << 8) + bet_row)
    while True:
        index = (index + 1) & (len(table) - 2)
        entry = table[index]
        if not entry[COUNT]:
            entry[BET_ROW], entry[WON], entry[PER_DOLLAR] = bet_row, won, per_dollar
            entry[PACKED_CODES] = packed_codes
            table[-1, COUNT] += 1
        if (
            entry[BET_ROW] == bet_row
            and entry[WON] == won
            and entry[PER_DOLLAR] == per_dollar
        ):
            entry[COUNT] += 1
            return


def iterate_merged_rounds(
    table: np.ndarray, hand_counts: np.ndarray
) -> Iterator[tuple[int, list[int], int]]:
    """Yield each entry's bet row, the code of each hand, and its number of rounds."""
    entries = table[:-1][table[:-1, COUNT] > 0]
    for bet_row, _, _, packed_codes, round_count in entries.tolist():
        shifts = range(0, CODE_BITS * hand_counts[bet_row], CODE_BITS)
        codes = [(packed_codes >> shift) % CODE_COUNT for shift in shifts]
        yield bet_row, codes, round_count
