"""A single-seat round as a finite automaton over cards, to avoid branching on them.

The next transition is `transitions[(transition >> ROW_SHIFT) + pips]`. The low six bits
of a transition are the bit offset of the counter to increment, in a 64-bit word that
packs one counter per score. A split has too many states to tabulate, so its transition
has `FALLBACK_FLAG` set.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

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
from upcard.actors.kernels.compiler import kernel_function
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

    def deal_hands(first: int, upcard: int, second: int) -> int:
        player, dealer = next_state[next_state[0][first]][second], next_state[0][upcard]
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
            lambda upcard: add_state(lambda second: deal_hands(first, upcard, second))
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
