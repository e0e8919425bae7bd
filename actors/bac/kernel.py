"""The compiled Bac kernel."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product, starmap
from typing import Any, NamedTuple, Optional

import numpy as np

from upcard.actors.bac.players import Strategy
from upcard.actors.kernels.bankroll import (
    BALANCE,
    ENDING,
    NEXT_BET,
    RATE_STAKE,
    Bankroll,
    apply_payout_rate,
    limit_bet,
    settle_round,
    tabulate_payout_rates,
)
from upcard.actors.kernels.compiler import compile_kernel, kernel_function
from upcard.actors.kernels.shoe import (
    PIPS_MASK,
    ShoeConfig,
    allocate_card_buffers,
    create_shoe_config,
    extend_shoe,
    start_shoe,
)
from upcard.actors.kernels.side_bets import (
    KernelSideBets,
    compute_offers,
    fit_side_bets,
    get_card_fact,
    record_shoe,
    settle_side_bets,
)
from upcard.actors.results.tally import HANDS, NET, WAGERED
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.rules import Rules, determine_winner
from upcard.protocol.cards import CARD_BY_PIPS
from upcard.protocol.messages import Score
from upcard.protocol.terms import MAX_HANDS, Terms

#: The Player's value, the Banker's value and the Banker's number of cards.
_Result = tuple[int, ...]


class LookupTables(NamedTuple):
    """The rules as arrays, indexed by hand values and pips. 0 pips means no card."""

    next_value: np.ndarray  # [value, pips]
    player_draws: np.ndarray  # [player, banker]
    banker_draws: np.ndarray  # [player, banker, third]
    outcome: np.ndarray  # [player, banker, banker draws], as an index of the scores
    won: np.ndarray  # [outcome], in cents
    payout_rates: np.ndarray  # [outcome, 2]
    bet: int


@kernel_function
def play_shoe(
    tables: LookupTables,
    shoe_config: ShoeConfig,
    shoe_number: int,
    max_hands: int,
    cards: np.ndarray,
    bankroll: Optional[Bankroll],
    session: int,
    outcome_counts: Optional[np.ndarray],
    side_bets: Optional[KernelSideBets],
) -> tuple[int, int]:
    """Play a shoe, and return its net cents at flat bets and its hand count.

    Results go either to `session` of `bankroll` or to `outcome_counts`.
    """
    next_value = tables.next_value
    shuffled_count = start_shoe(shoe_config, shoe_number, cards)
    start = net = hand_count = 0
    pips_mask = 255  # a constant, so that it costs nothing without side bets
    if side_bets is not None:
        pips_mask = PIPS_MASK
        compute_offers(side_bets, shoe_config, cards)

    def get_pips(index: int) -> Any:
        return np.uint8(cards[index] & pips_mask)

    while start <= shoe_config.cut and hand_count < max_hands:
        player = next_value[next_value[0, get_pips(start)], get_pips(start + 2)]
        banker = next_value[next_value[0, get_pips(start + 1)], get_pips(start + 3)]
        # Multiplying by `draws` (0 or 1) avoids an unpredictable branch.
        player_draws = tables.player_draws[player, banker]
        third_pips = get_pips(start + 4) * player_draws
        card_index = start + 4 + np.int64(player_draws)
        draws = tables.banker_draws[player, banker, third_pips]
        banker = next_value[banker, get_pips(card_index) * draws]
        card_index += np.int64(draws)
        if card_index > shuffled_count:
            shuffled_count = extend_shoe(
                shoe_config, shoe_number, cards, shuffled_count, start
            )
            continue
        player = next_value[player, third_pips]
        outcome = tables.outcome[player, banker, draws]
        net += tables.won[outcome]
        hand_count += 1
        if outcome_counts is not None:
            outcome_counts[outcome] += 1
        if bankroll is not None:
            bet = limit_bet(bankroll, session, bankroll.states[session, NEXT_BET])
        if side_bets is not None:
            mask = np.int64(side_bets.offers[start])
            if bankroll is not None:
                cents = bankroll.states[session, BALANCE] - bet
                mask, _ = fit_side_bets(side_bets, mask, cents)
            facts = (
                np.int64(player),
                np.int64(banker),
                2 + np.int64(player_draws),
                2 + np.int64(draws),
                get_card_fact(cards, start),
                get_card_fact(cards, start + 2),
                get_card_fact(cards, start + 1),
                get_card_fact(cards, start + 3),
            )
            side_net = settle_side_bets(side_bets, mask, facts)
            if bankroll is not None:
                bankroll.states[session, BALANCE] += side_net
        start = card_index
        if bankroll is not None:
            won = apply_payout_rate(tables.payout_rates, outcome, bet)
            if settle_round(bankroll, session, bet, won):
                break
    return net, hand_count


@compile_kernel
def run_shoes(
    tables: LookupTables,
    shoe_config: ShoeConfig,
    first_shoe: int,
    max_hands: int,
    cards: np.ndarray,
    shoe_totals: np.ndarray,
    outcome_counts: np.ndarray,
    side_bets: Optional[KernelSideBets],
) -> None:
    """Play shoes, writing the results to `shoe_totals` and `outcome_counts`."""
    for column in range(shoe_totals.shape[1]):
        shoe_number = first_shoe + column
        net, hand_count = play_shoe(
            tables,
            shoe_config,
            shoe_number,
            max_hands,
            cards,
            None,
            0,
            outcome_counts,
            side_bets,
        )
        if side_bets is not None:
            record_shoe(side_bets, shoe_number)
        shoe_totals[NET, column] = net
        shoe_totals[WAGERED, column] = hand_count * tables.bet
        shoe_totals[HANDS, column] = hand_count


@compile_kernel
def run_sessions(
    tables: LookupTables,
    shoe_config: ShoeConfig,
    cards: np.ndarray,
    bankroll: Bankroll,
    side_bets: Optional[KernelSideBets],
) -> None:
    """Play each session of `bankroll` to its ending."""
    for session, shoe in enumerate(bankroll.first_shoes):
        while not bankroll.states[session, ENDING]:
            play_shoe(
                tables,
                shoe_config,
                shoe,
                MAX_HANDS,
                cards,
                bankroll,
                session,
                None,
                side_bets,
            )
            shoe += 1


def _tabulate(function: Callable[..., object], *axes: Sequence[object]) -> np.ndarray:
    """Return the results of `function`, with one array axis for each argument."""
    results = np.array(list(starmap(function, product(*axes))), np.uint8)
    return np.reshape(results, [len(axis) for axis in axes])


class BacKernel:
    """Plays Bac for fixed terms and strategy. It implements `GameKernel`."""

    def __init__(self, terms: Terms, strategy: Strategy) -> None:
        rules, bet, values = terms.rules, strategy.unit, range(10)
        assert isinstance(rules, Rules)
        settle_side = partial(rules.settle_bet, strategy.name)

        def settle_bet(result: _Result, stake: int) -> tuple[str, int]:
            player, banker, banker_card_count = result
            winner = determine_winner(player, banker)
            return settle_side(stake, winner, banker, banker_card_count)

        def compute_winnings(result: _Result, stake: int) -> int:
            return settle_bet(result, stake)[1]

        # Results that pay at the same rate share an outcome.
        result_axes = values, values, (2, 3)
        results = {settle_bet(r, RATE_STAKE): r for r in product(*result_axes)}
        settled = [settle_bet(result, bet) for result in results.values()]
        self.scores = [Score(outcome, bet, won) for outcome, won in settled]

        cards = [None, *CARD_BY_PIPS.values()]
        self.tables = LookupTables(
            next_value=_tabulate(
                lambda value, card: Hand((), value).add(card).value if card else value,
                values,
                cards,
            ),
            player_draws=_tabulate(rules.player_draws, values, values),
            banker_draws=_tabulate(rules.banker_draws, values, values, cards),
            outcome=_tabulate(
                lambda *result: [*results].index(settle_bet(result, RATE_STAKE)),
                *result_axes,
            ),
            won=np.array([score.won for score in self.scores], np.int64),
            payout_rates=tabulate_payout_rates(
                partial(compute_winnings, result) for result in results.values()
            ),
            bet=bet,
        )
        self.shoe_config = create_shoe_config(terms)

    def play_shoes(
        self,
        first_shoe: int,
        max_hands: int,
        shoe_totals: np.ndarray,
        side_bets: Optional[KernelSideBets],
    ) -> Counter[Score]:
        outcome_counts = np.zeros(len(self.scores), np.int64)
        cards = allocate_card_buffers(1)
        run_shoes(
            self.tables,
            self.shoe_config,
            first_shoe,
            max_hands,
            cards,
            shoe_totals,
            outcome_counts,
            side_bets,
        )
        scores: Counter[Score] = Counter()
        for index in np.flatnonzero(outcome_counts):
            scores[self.scores[index]] += int(outcome_counts[index])
        return scores

    def play_sessions(
        self, bankroll: Bankroll, side_bets: Optional[KernelSideBets]
    ) -> None:
        cards = allocate_card_buffers(1)
        run_sessions(self.tables, self.shoe_config, cards, bankroll, side_bets)
