"""Runs the automaton over several shoes, interleaved one card at a time.

Each transition depends on a memory load. Interleaving independent shoes lets the
processor overlap those loads.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from upcard.actors.blackjack.kernels.automaton import (
    COUNTER_BITS,
    FALLBACK_FLAG,
    MAX_ROUND_CARDS,
    NO_COUNTER,
    ROW_LENGTH,
    ROW_SHIFT,
    Automaton,
    encode_transition,
)
from upcard.actors.blackjack.kernels.rounds import play_rounds
from upcard.actors.blackjack.kernels.tables import LookupTables
from upcard.actors.kernels.compiler import inline_kernel_function, kernel_function
from upcard.actors.kernels.intrinsics import allocate_local_array
from upcard.actors.kernels.shoe import (
    CARD_BUFFER_SIZE,
    INTERLEAVE_COUNT,
    ShoeConfig,
    start_shoes,
)
from upcard.actors.results.tally import HANDS, NET, WAGERED

#: The rows below this offset start a round or skip cards.
MID_ROUND_OFFSET = MAX_ROUND_CARDS * ROW_LENGTH

#: The low bits of a transition, which equal `NO_COUNTER` while the round continues.
STATUS_MASK = FALLBACK_FLAG | NO_COUNTER

#: Few rounds use more cards than this. `ShoeConfig.prefix_length` is never less.
BRANCH_FREE_CARD_COUNT = 8


class InterleavedShoes(NamedTuple):
    """An automaton and its working buffers. Each shoe occupies one `slot`."""

    automaton: Automaton
    state_history: np.ndarray  # [card index, slot]: the transition before that card
    ready_counts: np.ndarray  # [slot]
    packed_counters: np.ndarray  # [slot]


def create_interleaved_shoes(
    automaton: Automaton, shoe_config: ShoeConfig
) -> InterleavedShoes:
    state_history = np.zeros((shoe_config.cut + 2) * INTERLEAVE_COUNT, np.uint32)
    return InterleavedShoes(
        automaton, state_history, *np.zeros((2, INTERLEAVE_COUNT), np.int64)
    )


@inline_kernel_function
def get_next_transition(
    transitions: np.ndarray, transition: int, cards: np.ndarray, slot: int, index: int
) -> Any:
    """Return the transition after `transition` on card `index` of shoe `slot`."""
    pips = cards[uint64(slot * CARD_BUFFER_SIZE + index)]
    return transitions[uint64((transition >> ROW_SHIFT) + pips)]


@kernel_function
def advance_to_fallback(
    shoes: InterleavedShoes, cards: np.ndarray, card_index: int, cut: int
) -> int:
    """Advance all shoes from `card_index`, and return the index of the next card.

    Stops after card `cut`, or after a transition with `FALLBACK_FLAG`.
    """
    (transitions, _), state_history, _, packed_counters = shoes
    states = allocate_local_array(INTERLEAVE_COUNT)
    counters = allocate_local_array(INTERLEAVE_COUNT)
    for slot in range(INTERLEAVE_COUNT):
        states[slot] = state_history[uint64(card_index * INTERLEAVE_COUNT + slot)]
        counters[slot] = packed_counters[slot]
    flags = 0
    while card_index <= cut and not flags & FALLBACK_FLAG:
        history_offset = (card_index + 1) * INTERLEAVE_COUNT
        for slot in range(INTERLEAVE_COUNT):
            transition = get_next_transition(
                transitions, states[slot], cards, slot, card_index
            )
            states[slot] = state_history[uint64(history_offset + slot)] = transition
            counters[slot] += 1 << (transition & 63)
            flags |= transition
        card_index += 1
    for slot in range(INTERLEAVE_COUNT):
        packed_counters[slot] = counters[slot]
    return card_index


@inline_kernel_function
def play_interleaved_shoes(
    tables: LookupTables,
    shoes: InterleavedShoes,
    shoe_config: ShoeConfig,
    first_shoe: int,
    cards: np.ndarray,
    seat_state: np.ndarray,
    shoe_totals: np.ndarray,
    outcome_counts: np.ndarray,
) -> None:
    """Play `INTERLEAVE_COUNT` shoes, starting at shoe number `first_shoe`.

    Adds the results to `shoe_totals`, which must be zeroed, and `outcome_counts`.
    """
    (transitions, codes), state_history, ready_counts, packed_counters = shoes

    def replay_round(slot: int, card_index: int) -> None:
        """Replay the current round with `play_rounds`, and skip the cards it used."""
        start = card_index - 1
        while state_history[start * INTERLEAVE_COUNT + slot] >> ROW_SHIFT:
            start -= 1
        buffer = cards[slot * CARD_BUFFER_SIZE : (slot + 1) * CARD_BUFFER_SIZE]
        end, ready_counts[slot], net, _, hand_count = play_rounds(
            tables,
            shoe_config,
            first_shoe + slot,
            buffer,
            start,
            ready_counts[slot],
            np.int64(1),  # a literal would compile `play_rounds` a second time
            None,
            None,
            None,
            0,
            seat_state,
            outcome_counts,
            None,
            None,
        )
        shoe_totals[NET, slot] += net
        shoe_totals[HANDS, slot] += hand_count
        state_history[card_index * INTERLEAVE_COUNT + slot] = encode_transition(
            end - card_index
        )

    ready_count = start_shoes(shoe_config, first_shoe, cards)
    for slot in range(INTERLEAVE_COUNT):
        ready_counts[slot], packed_counters[slot] = ready_count, 0

    # A shoe of one round needs neither a state history nor packed counters.
    if shoe_config.cut == 0:
        for slot in range(INTERLEAVE_COUNT):
            transition = status = NO_COUNTER
            for card_index in range(BRANCH_FREE_CARD_COUNT):
                transition = get_next_transition(
                    transitions, transition, cards, slot, card_index
                )
                status = transition & STATUS_MASK if status == NO_COUNTER else status
            if status < NO_COUNTER:
                code = uint64(codes[uint64(status) // uint64(COUNTER_BITS)])
                outcome_counts[code] += 1
                shoe_totals[NET, slot], shoe_totals[HANDS, slot] = tables.won[code], 1
            else:
                replay_round(slot, np.int64(1))
            shoe_totals[WAGERED, slot] = tables.bet[0]
        return

    # Up to the cut, advance all shoes by one card per iteration.
    card_index = np.int64(0)
    while card_index <= shoe_config.cut:
        card_index = advance_to_fallback(shoes, cards, card_index, shoe_config.cut)
        for slot in range(INTERLEAVE_COUNT):
            if state_history[card_index * INTERLEAVE_COUNT + slot] & FALLBACK_FLAG:
                replay_round(slot, card_index)

    # Finish each shoe's last round, and unpack its counters.
    for slot in range(INTERLEAVE_COUNT):
        card_index, counters = shoe_config.cut + 1, packed_counters[slot]
        transition = state_history[card_index * INTERLEAVE_COUNT + slot]
        while (
            transition >> ROW_SHIFT >= MID_ROUND_OFFSET
            and card_index < ready_counts[slot]
        ):
            transition = get_next_transition(
                transitions, transition, cards, slot, card_index
            )
            card_index += 1
            counters += 1 << (transition & 63)
        if transition & FALLBACK_FLAG or transition >> ROW_SHIFT >= MID_ROUND_OFFSET:
            replay_round(slot, shoe_config.cut + 1)
        net, hand_count = shoe_totals[NET, slot], shoe_totals[HANDS, slot]
        for code in codes:
            count = counters & (2**COUNTER_BITS - 1)
            counters >>= COUNTER_BITS
            outcome_counts[code] += count
            net += count * tables.won[code]
            hand_count += count
        shoe_totals[NET, slot], shoe_totals[HANDS, slot] = net, hand_count
        shoe_totals[WAGERED, slot] = hand_count * tables.bet[0]
