"""A single-seat round as a finite automaton over cards, to avoid branching on them.

The next transition is `transitions[(transition >> ROW_SHIFT) + pips]`. The low six bits
of a transition are the bit offset of the counter to increment, in a 64-bit word that
packs one counter per score. A split has too many states to tabulate, so its transition
has `FALLBACK_FLAG` set.

Each transition depends on a memory load, so several shoes are interleaved one card at a
time, which lets the processor overlap those loads.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from upcard.actors.blackjack.kernels.rounds import play_rounds
from upcard.actors.blackjack.kernels.tables import (
    BET_MULTIPLIER,
    DOUBLE,
    HIT,
    PIPS_COUNT,
    SPLIT,
    STATE_COUNT,
    SURRENDER,
    LookupTables,
)
from upcard.actors.kernels.compiler import (
    allocate_local_array,
    inline_kernel_function,
    kernel_function,
)
from upcard.actors.kernels.shoe import (
    CARD_BUFFER_SIZE,
    INTERLEAVE_COUNT,
    ShoeConfig,
    start_shoes,
)
from upcard.actors.results.tally import HANDS, NET, WAGERED
from upcard.actors.strategy.hand_states import SURRENDERED, UNSPLIT
from upcard.protocol.messages import Score

#: Nine scores are possible without a split, and a shoe has fewer than 2**7 hands. The
#: nine counters leave bit 63 for transitions that do not end a round.
COUNTER_BITS = 7
NO_COUNTER = 63

FALLBACK_FLAG = 64
ROW_SHIFT = 7

#: Rows have no padding, so that the table fits in the CPU's first-level cache.
ROW_LENGTH = 10

#: An upper bound on the cards in a single-seat round.
MAX_ROUND_CARDS = 128

#: The rows below this offset start a round or skip cards.
MID_ROUND_OFFSET = MAX_ROUND_CARDS * ROW_LENGTH

#: The low bits of a transition, which equal `NO_COUNTER` while the round continues.
STATUS_MASK = FALLBACK_FLAG | NO_COUNTER

#: Few rounds use more cards than this. `ShoeConfig.prefix_length` is never less.
BRANCH_FREE_CARD_COUNT = 8


class Automaton(NamedTuple):
    """The transition table, and the score code of each counter.

    Row 0 starts a round. Row n, for n below `MAX_ROUND_CARDS`, skips n cards first.
    """

    transitions: np.ndarray  # [row * ROW_LENGTH + pips]
    codes: np.ndarray  # [counter index]


@kernel_function
def encode_transition(row: int) -> int:
    """Return a transition to `row` that increments no counter."""
    return row * ROW_LENGTH << ROW_SHIFT | NO_COUNTER


def build_automaton(
    tables: LookupTables, decode_score: Callable[[int], Score]
) -> Automaton:
    """Return the automaton for `tables`. Codes with equal scores share a counter."""
    next_state = tables.next_state.reshape(-1, PIPS_COUNT).tolist()
    rows: dict[tuple[int, ...], int] = {}
    codes: dict[Score, int] = {}

    def add_state(get_transition: Callable[[int], int]) -> int:
        """Add a state that consumes one card, and return the transition to it.

        `get_transition` maps the card's pips to the next transition. Equivalent states
        share a row.
        """
        row = tuple(map(get_transition, range(1, ROW_LENGTH + 1)))
        return encode_transition(rows.setdefault(row, MAX_ROUND_CARDS + len(rows)))

    @cache
    def deal_hole_card(player: int, upcard: int) -> int:
        dealer = next_state[0][upcard]
        if tables.deals_hole_card:
            return add_state(
                lambda hole: run_pre_play_phase(
                    player, next_state[dealer][hole], upcard
                )
            )
        return run_pre_play_phase(player, dealer, upcard)

    def run_pre_play_phase(player: int, dealer: int, upcard: int) -> int:
        if tables.surrenders_early[upcard * STATE_COUNT + player]:
            return finish_hand(SURRENDERED, player, 1, dealer)
        if tables.peeked_natural[dealer]:
            return finish_hand(UNSPLIT, player, 1, dealer)
        return play_hand(player, dealer, upcard)

    @cache
    def play_hand(player: int, dealer: int, upcard: int) -> int:
        move = int(tables.move[upcard * STATE_COUNT + player])
        if move == HIT:
            return add_state(
                lambda pips: play_hand(next_state[player][pips], dealer, upcard)
            )
        if move == DOUBLE:
            return add_state(
                lambda pips: finish_hand(UNSPLIT, next_state[player][pips], 2, dealer)
            )
        if move == SPLIT:
            return FALLBACK_FLAG | encode_transition(1)
        return finish_hand(
            SURRENDERED if move == SURRENDER else UNSPLIT, player, 1, dealer
        )

    @cache
    def finish_hand(finish_type: int, player: int, bets: int, dealer: int) -> int:
        finished_state = finish_type * STATE_COUNT + player
        if tables.deals_hole_card:
            return play_dealer(finished_state, bets, dealer)
        return add_state(
            lambda pips: play_dealer(finished_state, bets, next_state[dealer][pips])
        )

    @cache
    def play_dealer(finished_state: int, bets: int, dealer: int) -> int:
        if tables.requires_dealer_play[finished_state] and tables.dealer_hits[dealer]:
            return add_state(
                lambda pips: play_dealer(finished_state, bets, next_state[dealer][pips])
            )
        bets = 1 if tables.limits_loss[dealer] else bets
        outcome = int(tables.outcome[finished_state * STATE_COUNT + dealer])
        return get_counter_offset(outcome + BET_MULTIPLIER * bets)

    @cache
    def get_counter_offset(code: int) -> int:
        codes.setdefault(decode_score(code), code)
        return COUNTER_BITS * list(codes).index(decode_score(code))

    start = add_state(
        lambda first: add_state(
            lambda upcard: add_state(
                lambda second: deal_hole_card(
                    next_state[next_state[0][first]][second], upcard
                )
            )
        )
    )
    transitions = np.zeros((MAX_ROUND_CARDS + len(rows), ROW_LENGTH), np.uint32)
    transitions[MAX_ROUND_CARDS:] = list(rows)
    transitions[0] = transitions[(start >> ROW_SHIFT) // ROW_LENGTH]
    transitions[1:MAX_ROUND_CARDS] = [
        [encode_transition(row)] for row in range(MAX_ROUND_CARDS - 1)
    ]
    flat_transitions = np.pad(transitions.ravel(), (1, 0))  # pips start at 1
    return Automaton(flat_transitions, np.array(list(codes.values()), np.int64))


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
