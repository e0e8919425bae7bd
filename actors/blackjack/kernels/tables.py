"""The blackjack rules and a strategy, as lookup tables for the kernels.

A `state` is an index into `HandStates.hands`. A `code` is a seat's result: a bit
field of its outcome, bet count and insurance. `counting` defines a `level` and a `bet
row`; without counting, both are always 0. Level `LEVEL_COUNT` has the chart of the
players ahead of a counter. Levels share a `chart`, and bet rows a `won row`, so that
the tables of many counters fit in memory.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple, Optional

import numpy as np

from upcard.actors.blackjack.kernels.counting import (
    LEVEL_COUNT,
    KernelCounter,
    create_kernel_counter,
    list_bets,
)
from upcard.actors.blackjack.strategies import Strategy
from upcard.actors.kernels.bankroll import tabulate_payout_rates
from upcard.actors.kernels.side_bets import compute_reader_mask
from upcard.actors.strategy.charts.chart import Chart
from upcard.actors.strategy.hand_states import HandStates
from upcard.protocol.blackjack import rules as blackjack_rules
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import MOVES, OUTCOMES, Rules, get_split_outcome
from upcard.protocol.blackjack.side_bets import FINAL_HAND_FACTS
from upcard.protocol.cards import CARD_BY_PIPS, Card
from upcard.protocol.messages import MAX_TRUE_COUNT, Score
from upcard.protocol.money import DOLLAR
from upcard.protocol.terms import Terms

HIT = MOVES.index(blackjack_rules.HIT)
STAND = MOVES.index(blackjack_rules.STAND)
DOUBLE = MOVES.index(blackjack_rules.DOUBLE)
SPLIT = MOVES.index(blackjack_rules.SPLIT)
SURRENDER = MOVES.index(blackjack_rules.SURRENDER)

#: Axis lengths. They have at most two set bits, so that indexing compiles to shifts.
STATE_COUNT = 160
PIPS_COUNT = 16
MAX_SPLIT_HANDS = 4
CODE_BITS = 9
CODE_COUNT = 2**CODE_BITS

#: The length of a bet row's codes. A power of two would cause CPU cache conflicts.
BET_ROW_STRIDE = CODE_COUNT + 24

MAX_BETS = 8  # four hands, each doubled

#: A code is outcome + BET_MULTIPLIER * bets, plus the two flags if they apply.
BET_MULTIPLIER, INSURED_FLAG, INSURANCE_PAID_FLAG = 8, 128, 256

#: An index into one chart of `move`, and the arguments of `Chart.select_move`.
_Decision = tuple[tuple[int, ...], Hand, Card, tuple[str, ...]]


class LookupTables(NamedTuple):
    """Flattened arrays. Each comment lists the array's indices."""

    next_state: np.ndarray  # [state, pips]
    natural: np.ndarray  # [state]
    bust: np.ndarray  # [state]
    next_dealer_state: np.ndarray  # [state, pips]: unchanged if the dealer stands
    dealer_hits: np.ndarray  # [state]
    peeked_natural: np.ndarray  # [dealer state]
    limits_loss: np.ndarray  # [dealer state]
    requires_dealer_play: np.ndarray  # [finish type, state]
    outcome: np.ndarray  # [finish type, state, dealer state]
    bets_won: np.ndarray  # [outcome]
    split_code: np.ndarray  # [bets won + MAX_BETS]
    move: np.ndarray  # [lacks funds, hand count - 1, chart, upcard, state]
    has_offers: np.ndarray  # [level, upcard]: whether any seat may accept an offer
    surrenders_early: np.ndarray  # [chart, upcard, state]
    insures: np.ndarray  # [level, upcard]
    bet: np.ndarray  # [bet row]
    won: np.ndarray  # [won row, code]
    per_dollar: np.ndarray  # [code]
    payout_rates: np.ndarray  # [outcome, 2], not flattened
    chart_count: int
    deals_hole_card: bool
    final_hand_mask: int  # the side bets for which the dealer finishes the hand


def _pad_and_flatten(
    values: object, *widths: int, dtype: type = np.uint8
) -> np.ndarray:
    """Return `values` as a flat array, with its last axes zero-padded to `widths`."""
    array = np.array(values, dtype)
    shape = array.shape[: array.ndim - len(widths)] + widths
    padding = [(0, padded - size) for padded, size in zip(shape, array.shape)]
    return np.pad(array, padding).ravel()


def _list_decisions(states: HandStates, has_bankroll: bool) -> list[_Decision]:
    """Return every situation in which a seat has a legal move."""
    rules = states.rules
    return [
        ((int(not has_funds), hand_count - 1, pips, state), hand, upcard, moves)
        for state, hand in enumerate(states.hands)
        if len(hand.cards) >= 2
        for pips, upcard in CARD_BY_PIPS.items()
        for hand_count in range(1, rules.split_hands + 1)
        for has_funds in {True, not has_bankroll}
        if (moves := rules.get_legal_moves(hand, upcard, hand_count, has_funds))
    ]


def _build_chart_tables(
    states: HandStates, chart: Chart, decisions: list[_Decision]
) -> tuple[np.ndarray, np.ndarray]:
    """Return one chart of the `move` and `surrenders_early` tables."""
    chart.validate_card_counts(states.rules)
    move = np.full((2, MAX_SPLIT_HANDS, PIPS_COUNT, STATE_COUNT), STAND, np.uint8)
    for index, hand, upcard, moves in decisions:
        move[index] = MOVES.index(chart.select_move(hand, upcard, moves))
    surrenders_early = np.zeros((PIPS_COUNT, STATE_COUNT), np.uint8)
    rules, hands = states.rules, enumerate(states.hands)
    upcards = filter(rules.offers_early_surrender, CARD_BY_PIPS.values())
    for (state, hand), upcard in product(hands, upcards):
        if len(hand.cards) == 2 and not hand.natural:
            accepts = chart.surrenders_early(rules, hand, upcard)
            surrenders_early[upcard.pips, state] = accepts
    return move, surrenders_early


def _build_score(
    rules: Rules, bet: int, code: int, true_count: Optional[int] = None
) -> Score:
    outcome = OUTCOMES[code % BET_MULTIPLIER]
    bets = code % INSURED_FLAG // BET_MULTIPLIER
    insurance = None
    if code & INSURED_FLAG:
        insurance = "won" if code & INSURANCE_PAID_FLAG else "lost"
    return rules.build_score(bet, outcome, bets, insurance, true_count)


def decode_score(rules: Rules, bets: Sequence[int], index: int) -> Score:
    """Return the score for `index`, which is `bet row * BET_ROW_STRIDE + code`.

    `bets` has the cents on a hand by bet row, and has several only for a counter.
    """
    bet_row, code = divmod(index, BET_ROW_STRIDE)
    true_count = bet_row % LEVEL_COUNT - MAX_TRUE_COUNT if len(bets) > 1 else None
    return _build_score(rules, bets[bet_row], code, true_count)


def build_lookup_tables(
    terms: Terms, strategy: Strategy, other_players: Sequence[Strategy]
) -> tuple[LookupTables, Optional[KernelCounter]]:
    rules, plan = terms.rules, strategy.plan
    assert isinstance(rules, Rules)
    assert len(other_players) == terms.scored_seats[0]
    states = HandStates(rules)
    hands, next_state = states.hands, states.transitions
    assert len(hands) <= STATE_COUNT, "get_state_key has more values than STATE_COUNT"
    charts = [*strategy.charts.values(), *(each.chart for each in other_players[:1])]
    has_bankroll = terms.bankroll is not None
    decisions = _list_decisions(states, has_bankroll)
    charts_by_id = {id(chart): chart for chart in charts}
    chart_indices = [[*charts_by_id].index(id(chart)) for chart in charts]
    move, surrenders_early = zip(
        *(_build_chart_tables(states, c, decisions) for c in charts_by_id.values())
    )
    bets = [cents for cents, _ in list_bets(plan)] if plan else [strategy.unit]
    won = {
        bet: [
            _build_score(rules, bet, code).won
            if code % BET_MULTIPLIER < len(OUTCOMES)
            and code % INSURED_FLAG // BET_MULTIPLIER <= MAX_BETS
            else 0
            for code in range(CODE_COUNT)
        ]
        for bet in dict.fromkeys([*bets, DOLLAR])
    }
    split_outcomes = map(get_split_outcome, range(-MAX_BETS, MAX_BETS + 1))
    insures = np.zeros((len(charts), PIPS_COUNT), np.uint8)
    if plan:
        insures[:LEVEL_COUNT, list(CARD_BY_PIPS)] = np.outer(
            list(map(plan.system.takes_insurance, plan.charts)),
            list(map(rules.offers_insurance, CARD_BY_PIPS.values())),
        )
    has_offers = insures | np.any(surrenders_early, axis=2)[chart_indices]
    has_offers |= has_offers[LEVEL_COUNT:].any(axis=0)

    dealer_hits = np.array([rules.dealer_hits(hand) for hand in hands])
    same_state = np.arange(len(hands))[:, None]
    next_dealer_state = np.where(dealer_hits[:, None], next_state, same_state)
    needs_dealer = rules.requires_dealer_play
    requires_dealer_play = states.tabulate_finished_hands(
        lambda finished, is_split: needs_dealer((finished,) * (1 + is_split))
    )
    chart_offsets = [index * PIPS_COUNT * STATE_COUNT for index in chart_indices]
    won_rows = [*map([*won].index, bets)]
    counter = create_kernel_counter(plan, chart_offsets, won_rows) if plan else None
    tables = LookupTables(
        next_state=_pad_and_flatten(next_state, STATE_COUNT, PIPS_COUNT),
        next_dealer_state=_pad_and_flatten(next_dealer_state, STATE_COUNT, PIPS_COUNT),
        natural=_pad_and_flatten([hand.natural for hand in hands]),
        bust=_pad_and_flatten([hand.bust for hand in hands]),
        dealer_hits=_pad_and_flatten(dealer_hits),
        peeked_natural=_pad_and_flatten(
            [hand.natural and hand.cards[0].pips in rules.peek_pips for hand in hands]
        ),
        limits_loss=_pad_and_flatten([rules.limits_loss(hand) for hand in hands]),
        requires_dealer_play=_pad_and_flatten(requires_dealer_play, STATE_COUNT),
        outcome=_pad_and_flatten(
            states.tabulate_outcomes(hands), STATE_COUNT, STATE_COUNT
        ),
        bets_won=_pad_and_flatten(
            [rules.compute_winnings(outcome, 1) for outcome in OUTCOMES], dtype=np.int8
        ),
        split_code=_pad_and_flatten(
            [
                OUTCOMES.index(outcome) + BET_MULTIPLIER * bet_count
                for outcome, bet_count in split_outcomes
            ]
        ),
        move=np.stack(move, axis=2)[: 1 + has_bankroll].flatten(),
        has_offers=_pad_and_flatten(has_offers),
        surrenders_early=_pad_and_flatten(surrenders_early),
        insures=_pad_and_flatten(insures),
        bet=_pad_and_flatten(bets, dtype=np.int64),
        won=_pad_and_flatten([*won.values()], BET_ROW_STRIDE, dtype=np.int64),
        per_dollar=_pad_and_flatten(won[DOLLAR], dtype=np.int64),
        payout_rates=tabulate_payout_rates(
            partial(rules.compute_winnings, outcome) for outcome in OUTCOMES
        ),
        chart_count=len(move),
        deals_hole_card=rules.hole_card != "none",
        final_hand_mask=compute_reader_mask(terms.side_bets, FINAL_HAND_FACTS),
    )
    return tables, counter
