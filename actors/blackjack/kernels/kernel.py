"""The blackjack kernel's entry points.

A single seat without counting, side bets or a bankroll uses the interleaved automaton.
Other configurations play one shoe at a time with `play_rounds`.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from typing import Optional

import numpy as np

from upcard.actors.blackjack.kernels.automaton import (
    InterleavedShoes,
    build_automaton,
    create_interleaved_shoes,
    play_interleaved_shoes,
)
from upcard.actors.blackjack.kernels.counting import KernelCounter, copy_buffers
from upcard.actors.blackjack.kernels.merged_rounds import (
    allocate_merged_rounds,
    is_half_full,
    iterate_merged_rounds,
)
from upcard.actors.blackjack.kernels.rounds import SEAT_STATE_SIZE, play_rounds
from upcard.actors.blackjack.kernels.tables import (
    BET_ROW_STRIDE,
    LookupTables,
    build_lookup_tables,
    decode_score,
)
from upcard.actors.blackjack.strategies import Strategy
from upcard.actors.kernels.bankroll import ENDING, Bankroll
from upcard.actors.kernels.compiler import compile_kernel
from upcard.actors.kernels.shoe import (
    CARD_BUFFER_SIZE,
    INTERLEAVE_COUNT,
    ShoeConfig,
    allocate_card_buffers,
    create_shoe_config,
    start_shoe,
    start_shoes,
)
from upcard.actors.kernels.side_bets import KernelSideBets, record_shoe
from upcard.actors.results.tally import HANDS, NET, WAGERED
from upcard.protocol.blackjack.rules import Rules, merge_scores
from upcard.protocol.messages import Score
from upcard.protocol.terms import MAX_HANDS, MAX_SEATS, Terms


@compile_kernel
def run_shoes(
    tables: LookupTables,
    interleaved: Optional[InterleavedShoes],
    shoe_config: ShoeConfig,
    first_shoe: int,
    max_hands: int,
    cards: np.ndarray,
    seat_count: Optional[int],
    counting: Optional[KernelCounter],
    seat_state: np.ndarray,
    shoe_totals: np.ndarray,
    outcome_counts: np.ndarray,
    merged_rounds: Optional[np.ndarray],
    side_bets: Optional[KernelSideBets],
) -> int:
    """Play one shoe for each column of `shoe_totals`, and return how many were played.

    That is fewer if `merged_rounds` becomes half full. `interleaved` is None if the
    automaton does not apply. See `play_rounds` for the other parameters.
    """
    shoe_count, shoes_played = shoe_totals.shape[1], 0
    if interleaved is not None:
        # `max_hands` is ignored here: callers limit hands only in single-shoe calls.
        while shoes_played + INTERLEAVE_COUNT <= shoe_count:
            columns = shoe_totals[:, shoes_played : shoes_played + INTERLEAVE_COUNT]
            play_interleaved_shoes(
                tables,
                interleaved,
                shoe_config,
                first_shoe + shoes_played,
                cards,
                seat_state,
                columns,
                outcome_counts,
            )
            shoes_played += INTERLEAVE_COUNT
    for column in range(shoes_played, shoe_count):
        shoe_number, slot = first_shoe + column, column % INTERLEAVE_COUNT
        if slot == 0:
            start_shoes(shoe_config, shoe_number, cards)
        _, _, net, wagered, hand_count = play_rounds(
            tables,
            shoe_config,
            shoe_number,
            cards[slot * CARD_BUFFER_SIZE : (slot + 1) * CARD_BUFFER_SIZE],
            np.int64(0),
            shoe_config.prefix_length,
            max_hands,
            seat_count,
            counting,
            None,
            0,
            seat_state,
            outcome_counts,
            merged_rounds,
            side_bets,
        )
        if side_bets is not None:
            record_shoe(side_bets, shoe_number)
        shoe_totals[NET, column] = net
        shoe_totals[WAGERED, column] = wagered
        shoe_totals[HANDS, column] = hand_count
        if merged_rounds is not None:
            if is_half_full(merged_rounds):
                return column + 1
    return int(shoe_count)


@compile_kernel
def run_sessions(
    tables: LookupTables,
    shoe_config: ShoeConfig,
    cards: np.ndarray,
    seat_count: int,
    counting: Optional[KernelCounter],
    bankroll: Bankroll,
    seat_state: np.ndarray,
    side_bets: Optional[KernelSideBets],
) -> None:
    """Play each session of `bankroll` to its ending."""
    for session, shoe_number in enumerate(bankroll.first_shoes):
        while not bankroll.states[session, ENDING]:
            play_rounds(
                tables,
                shoe_config,
                shoe_number,
                cards,
                np.int64(0),
                start_shoe(shoe_config, shoe_number, cards),
                MAX_HANDS,
                seat_count,
                counting,
                bankroll,
                session,
                seat_state,
                None,
                None,
                side_bets,
            )
            shoe_number += 1


class BlackjackKernel:
    """Plays blackjack for fixed terms and players. It implements `GameKernel`."""

    def __init__(
        self, terms: Terms, strategy: Strategy, other_players: Sequence[Strategy]
    ) -> None:
        rules, plan = terms.rules, strategy.plan
        assert isinstance(rules, Rules)
        self.shoe_config = create_shoe_config(terms, is_counted=bool(plan))
        self.tables, self.counting = build_lookup_tables(terms, strategy, other_players)
        self.seat_count = rules.seats
        max_own_seat_count = strategy.ramp.max_hand_count if plan else 1
        self.has_several_seats = max(rules.seats, max_own_seat_count) > 1
        bets = self.tables.bet.tolist()
        self.decode_score = cache(partial(decode_score, rules, bets))
        self.automaton = None
        if (
            rules.seats == 1
            and not (plan or terms.side_bets)
            and terms.bankroll is None
        ):
            self.automaton = build_automaton(self.tables, self.decode_score)

    def play_shoes(
        self,
        first_shoe: int,
        max_hands: int,
        shoe_totals: np.ndarray,
        side_bets: Optional[KernelSideBets],
    ) -> Counter[Score]:
        outcome_counts = np.zeros(len(self.tables.bet) * BET_ROW_STRIDE, np.int64)
        interleaved = None
        if self.automaton is not None:
            interleaved = create_interleaved_shoes(self.automaton, self.shoe_config)
        scores: Counter[Score] = Counter()
        played_count = 0
        while played_count < shoe_totals.shape[1]:
            # Also for a counter of one hand, which saves a compiled specialization.
            may_merge = self.counting is not None and self.has_several_seats
            merged_rounds = allocate_merged_rounds() if may_merge else None
            # A contiguous array, because any other would need a second compilation.
            remaining_totals = np.ascontiguousarray(shoe_totals[:, played_count:])
            shoe_count = run_shoes(
                self.tables,
                interleaved,
                self.shoe_config,
                first_shoe + played_count,
                max_hands,
                allocate_card_buffers(INTERLEAVE_COUNT),
                self.seat_count if self.has_several_seats else None,
                copy_buffers(self.counting),
                _allocate_seat_state(),
                remaining_totals,
                outcome_counts,
                merged_rounds,
                side_bets,
            )
            shoe_totals[:, played_count:] = remaining_totals
            played_count += shoe_count
            if merged_rounds is not None:
                self._add_merged_scores(merged_rounds, scores)
        for index in np.flatnonzero(outcome_counts).tolist():
            scores[self.decode_score(index)] += int(outcome_counts[index])
        return scores

    def _add_merged_scores(self, table: np.ndarray, scores: Counter[Score]) -> None:
        assert self.counting
        for row, codes, count in iterate_merged_rounds(
            table, self.counting.hand_counts
        ):
            hand_scores = [
                self.decode_score(row * BET_ROW_STRIDE + code) for code in codes
            ]
            scores[merge_scores(hand_scores)] += count

    def play_sessions(
        self, bankroll: Bankroll, side_bets: Optional[KernelSideBets]
    ) -> None:
        run_sessions(
            self.tables,
            self.shoe_config,
            allocate_card_buffers(1),
            self.seat_count,
            copy_buffers(self.counting),
            bankroll,
            _allocate_seat_state(),
            side_bets,
        )


def _allocate_seat_state() -> np.ndarray:
    return np.zeros(SEAT_STATE_SIZE * MAX_SEATS, np.uint16)
