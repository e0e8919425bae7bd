"""The general blackjack loop, in the same order as `Dealer.play_rounds`.

Indices are cast to `uint64`, for which numba omits its check for negative values.
"""

from typing import Any, Optional

import numpy as np
from numpy import uint64

from upcard.actors.blackjack.kernels.counting import (
    LEVEL_COUNT,
    KernelCounter,
    extend_keys,
    get_level,
)
from upcard.actors.blackjack.kernels.merged_rounds import add_merged_round
from upcard.actors.blackjack.kernels.tables import (
    BET_MULTIPLIER,
    BET_ROW_STRIDE,
    CODE_BITS,
    DOUBLE,
    HIT,
    INSURANCE_PAID_FLAG,
    INSURED_FLAG,
    MAX_BETS,
    MAX_SPLIT_HANDS,
    PIPS_COUNT,
    SPLIT,
    STAND,
    STATE_COUNT,
    SURRENDER,
    LookupTables,
)
from upcard.actors.kernels.bankroll import (
    BALANCE,
    NEXT_BET,
    Bankroll,
    apply_payout_rate,
    limit_bet,
    settle_round,
)
from upcard.actors.kernels.compiler import kernel_function, large_kernel_function
from upcard.actors.kernels.shoe import PIPS_MASK, ShoeConfig, extend_shoe
from upcard.actors.kernels.side_bets import (
    KernelSideBets,
    compute_offers,
    fit_side_bets,
    get_card_fact,
    settle_side_bets,
)
from upcard.actors.strategy.counting.ramp import fit_bet
from upcard.actors.strategy.hand_states import AFTER_SPLIT, SURRENDERED, UNSPLIT
from upcard.protocol.blackjack.rules import compute_insurance_winnings, halve_bet
from upcard.protocol.blackjack.side_bets import MAX_DEALER_CARD_COUNT

kernel_function(fit_bet)
kernel_function(halve_bet)
kernel_function(compute_insurance_winnings)

#: The dealer seldom draws more cards than this.
BRANCH_FREE_DRAW_COUNT = 2

#: The layout of one seat in `seat_state`: its hand count, four finished hands (finish
#: type and state), and the bet count of each.
SEAT_STATE_SIZE = 16
HAND_COUNT_OFFSET, HANDS_OFFSET, BETS_OFFSET = 0, 1, 5


@kernel_function
def add_card(next_state: np.ndarray, state: int, cards: np.ndarray, index: int) -> Any:
    """Return the hand state that results from adding `cards[index]` to `state`."""
    pips = np.int64(cards[uint64(index)]) & PIPS_MASK
    return np.int64(next_state[uint64(state * PIPS_COUNT + pips)])


@large_kernel_function
def play_rounds(
    tables: LookupTables,
    shoe_config: ShoeConfig,
    shoe_number: int,
    cards: np.ndarray,
    start: int,
    shuffled_count: int,
    max_hands: int,
    multi_seat_count: Optional[int],
    counting: Optional[KernelCounter],
    bankroll: Optional[Bankroll],
    session: int,
    seat_state: np.ndarray,
    outcome_counts: Optional[np.ndarray],
    merged_rounds: Optional[np.ndarray],
    side_bets: Optional[KernelSideBets],
) -> tuple[int, int, int, int, int]:
    """Play rounds from card index `start` until the cut or `max_hands` hands.

    Numba removes the branches of each argument that is None. `multi_seat_count` is None
    if every round has one seat. With `counting`, only the last seat is scored, and it
    may play several hands. `seat_state` is a scratch buffer.

    Results go either to `session` of `bankroll`, or to `outcome_counts` and, for rounds
    in which a counter plays several hands, `merged_rounds`.

    Returns (next `start`, new `shuffled_count`, net cents, cents wagered, hand count).
    """
    next_state, shoe_size = tables.next_state, len(shoe_config.ordered_cards)
    player_count = 1 if multi_seat_count is None else multi_seat_count
    first_scored_seat = 0 if counting is None else player_count - 1
    net = wagered = hands_played = 0
    is_watching = True
    if counting is not None:
        extend_keys(counting, cards, start, shuffled_count, np.int64(0))
    if side_bets is not None:
        compute_offers(side_bets, shoe_config, cards)
    while start <= shoe_config.cut and hands_played < max_hands:
        # The bet, which is on each of `own_seat_count` seats.
        bet_row, own_seat_count, available_cents = 0, 1, 0
        if counting is not None:
            bet_row = get_level(counting, counting.bet_keys[uint64(start)])
            if bet_row <= counting.wong_out_level:
                break
            is_watching &= bet_row < counting.wong_in_level
            bet_row += LEVEL_COUNT * is_watching
            if multi_seat_count is not None:
                own_seat_count = counting.hand_counts[uint64(bet_row)]
        bet = tables.bet[uint64(bet_row)]
        if bankroll is not None:
            if counting is None:
                bet = bankroll.states[session, NEXT_BET]
            balance = bankroll.states[session, BALANCE]
            bet = limit_bet(bankroll, session, bet)
            bet, own_seat_count = fit_bet(bet, own_seat_count, balance)
            available_cents = balance - bet * own_seat_count
        seat_count = player_count + own_seat_count - 1
        side_mask = 0  # the side bets of each scored seat
        if side_bets is not None:
            side_mask = np.int64(side_bets.offers[uint64(start)]) if bet else 0
            if bankroll is not None:
                side_mask, available_cents = fit_side_bets(
                    side_bets, side_mask, available_cents
                )

        # The deal.
        upcard = np.int64(cards[uint64(start + seat_count)]) & PIPS_MASK
        dealer = add_card(next_state, 0, cards, start + seat_count)
        card_index = start + 2 * seat_count + 1
        hole_increment = 0
        if tables.deals_hole_card:
            dealer = add_card(next_state, dealer, cards, card_index)
            if counting is not None:
                hole_increment = counting.play_increments[cards[uint64(card_index)]]
            card_index += 1
        peeked_natural = tables.peeked_natural[uint64(dealer)]

        def get_play_level(dealt_count: int) -> Any:
            if counting is None:
                return 0
            key = counting.play_keys[uint64(dealt_count)] - hole_increment
            return get_level(counting, key)

        def get_chart_offset(level: int) -> Any:
            if counting is None:
                return level * PIPS_COUNT * STATE_COUNT
            return np.int64(counting.chart_offsets[uint64(level)])

        # Early surrender and insurance. Each mask has one bit for each seat.
        surrendered_mask = insured_mask = 0
        offer_level = get_play_level(card_index)
        if tables.has_offers[uint64(offer_level * PIPS_COUNT + upcard)]:
            for seat in range(seat_count):
                state = add_card(next_state, 0, cards, start + seat)
                state = add_card(
                    next_state, state, cards, start + seat_count + 1 + seat
                )
                level = offer_level if seat >= first_scored_seat else LEVEL_COUNT
                index = get_chart_offset(level) + upcard * STATE_COUNT + state
                if tables.surrenders_early[uint64(index)]:
                    surrendered_mask |= 1 << seat
                elif tables.insures[uint64(level * PIPS_COUNT + upcard)]:
                    if bankroll is None or available_cents >= halve_bet(bet):
                        insured_mask |= 1 << seat
                        available_cents -= halve_bet(bet)

        # Each seat plays.
        dealer_must_play = np.int64(side_mask & tables.final_hand_mask != 0)
        for seat in range(seat_count):
            one_card_state = add_card(next_state, 0, cards, start + seat)
            second_index = start + seat_count + 1 + seat
            state = add_card(next_state, one_card_state, cards, second_index)
            base, hand_count, hand_index = seat * SEAT_STATE_SIZE, 1, 0
            is_own_seat = 0 <= seat - first_scored_seat < own_seat_count
            surrenders_early = surrendered_mask >> seat & 1

            def select_move(
                state: int, hand_count: int, card_index: int, cents: int
            ) -> Any:
                level = LEVEL_COUNT
                if seat >= first_scored_seat:
                    level = get_play_level(card_index)
                row = hand_count - 1
                if bankroll is not None:
                    row += MAX_SPLIT_HANDS * (is_own_seat and cents < bet)
                row = row * tables.chart_count * PIPS_COUNT + upcard
                index = row * STATE_COUNT + get_chart_offset(level) + state
                return np.int64(tables.move[uint64(index)])

            while hand_index < hand_count:
                move = select_move(state, hand_count, card_index, available_cents)
                if surrenders_early or peeked_natural:
                    move = SURRENDER if surrenders_early else STAND
                # The move is unpredictable, so a double or a first hit does not branch.
                hit_state = add_card(next_state, state, cards, card_index)
                next_move = select_move(
                    hit_state, hand_count, card_index + 1, available_cents
                )
                hit_mask = -np.int64(move == HIT)
                draw_mask = hit_mask | -np.int64(move == DOUBLE)
                state += (hit_state - state) & draw_mask
                move += (next_move - move) & hit_mask
                card_index -= draw_mask
                if move == HIT:
                    state = add_card(next_state, state, cards, card_index)
                    card_index += 1
                    continue
                if is_own_seat and (move == SPLIT or move == DOUBLE):
                    available_cents -= bet
                if move == SPLIT:
                    hand_count += 1
                else:
                    finish_type = SURRENDERED if move == SURRENDER else UNSPLIT
                    finish_type = AFTER_SPLIT if hand_count > 1 else finish_type
                    finished = finish_type * STATE_COUNT + state
                    dealer_must_play |= tables.requires_dealer_play[uint64(finished)]
                    hand_bets = 2 if move == DOUBLE else 1
                    seat_state[uint64(base + HANDS_OFFSET + hand_index)] = finished
                    seat_state[uint64(base + BETS_OFFSET + hand_index)] = hand_bets
                    hand_index += 1
                if hand_index < hand_count:
                    state = add_card(next_state, one_card_state, cards, card_index)
                    card_index += 1
            seat_state[uint64(base + HAND_COUNT_OFFSET)] = hand_count

        # The dealer plays.
        if not tables.deals_hole_card:
            dealer = add_card(next_state, dealer, cards, card_index)
            card_index += 1
        first_draw_index = card_index
        # Whether the dealer draws is unpredictable, so the first draws do not branch.
        final_state, draw_count = dealer, 0
        for index in range(BRANCH_FREE_DRAW_COUNT):
            draw_count += tables.dealer_hits[uint64(final_state)]
            final_state = add_card(
                tables.next_dealer_state, final_state, cards, card_index + index
            )
        dealer += (final_state - dealer) & -dealer_must_play
        card_index += draw_count & -dealer_must_play
        while dealer_must_play & tables.dealer_hits[uint64(dealer)]:
            dealer = add_card(next_state, dealer, cards, card_index)
            card_index += 1
        if card_index > shuffled_count:
            keyed_count = shuffled_count
            shuffled_count = extend_shoe(
                shoe_config, shoe_number, cards, shuffled_count, start
            )
            if counting is not None:
                forgotten_count = start if keyed_count == shoe_size else 0
                extend_keys(
                    counting, cards, keyed_count, shuffled_count, forgotten_count
                )
            continue

        # Settlement.
        scored_count = own_seat_count
        if counting is None:
            if bankroll is None:
                scored_count = min(seat_count, max_hands - hands_played)
        won = per_dollar = packed_codes = 0
        for seat in range(first_scored_seat, first_scored_seat + scored_count):
            base, bets = seat * SEAT_STATE_SIZE, MAX_BETS
            hand_count = np.int64(seat_state[uint64(base + HAND_COUNT_OFFSET)])
            if hand_count == 1:
                row = seat_state[uint64(base + HANDS_OFFSET)] * STATE_COUNT
                code = np.int64(tables.outcome[uint64(row + dealer)])
                code += BET_MULTIPLIER * seat_state[uint64(base + BETS_OFFSET)]
            else:
                for hand_base in range(base, base + hand_count):
                    row = seat_state[uint64(hand_base + HANDS_OFFSET)] * STATE_COUNT
                    bets_won = tables.bets_won[tables.outcome[uint64(row + dealer)]]
                    bets += bets_won * seat_state[uint64(hand_base + BETS_OFFSET)]
                code = np.int64(tables.split_code[uint64(bets)])
            if tables.limits_loss[uint64(dealer)]:
                code = code % BET_MULTIPLIER + BET_MULTIPLIER
            if side_bets is not None:
                facts = (
                    get_card_fact(cards, start + seat),
                    get_card_fact(cards, start + seat_count + 1 + seat),
                    get_card_fact(cards, start + seat_count),
                    np.int64(tables.natural[uint64(dealer)]),
                    np.int64(tables.bust[uint64(dealer)]),
                    min(2 + card_index - first_draw_index, MAX_DEALER_CARD_COUNT),
                )
                side_net = settle_side_bets(side_bets, side_mask, facts)
                if bankroll is not None:
                    bankroll.states[session, BALANCE] += side_net
            is_insured = insured_mask >> seat & 1
            if bankroll is not None:
                outcome, stake = code % BET_MULTIPLIER, code // BET_MULTIPLIER * bet
                won += apply_payout_rate(tables.payout_rates, outcome, stake)
                if is_insured:
                    won += compute_insurance_winnings(bet, tables.natural[dealer])
            if outcome_counts is not None:
                if is_insured:
                    code += INSURED_FLAG + INSURANCE_PAID_FLAG * tables.natural[dealer]
                won_row = 0 if counting is None else counting.won_rows[uint64(bet_row)]
                won += tables.won[uint64(won_row * BET_ROW_STRIDE + code)]
                if own_seat_count == 1:
                    outcome_counts[uint64(bet_row * BET_ROW_STRIDE + code)] += 1
                else:
                    per_dollar += tables.per_dollar[uint64(code)]
                    packed_codes = packed_codes << CODE_BITS | code
        if merged_rounds is not None:
            if own_seat_count > 1:
                add_merged_round(merged_rounds, bet_row, won, per_dollar, packed_codes)
        net += won
        wagered += bet * scored_count
        hands_played += scored_count if counting is None else 1
        start = card_index
        if bankroll is not None:
            if settle_round(bankroll, session, bet * scored_count, won):
                break
    return start, shuffled_count, net, wagered, hands_played
