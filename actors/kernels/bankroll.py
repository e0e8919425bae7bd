"""The kernel equivalent of a Table with a bankroll, and of its Player's progression."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from upcard.actors.game.player_specs import Strategy
from upcard.actors.game.progression import PROGRESSIONS, compute_next_bet
from upcard.actors.kernels.compiler import kernel_function
from upcard.protocol.terms import Terms

kernel_function(compute_next_bet)

#: The elements of a session's state. `ENDING` is 0 until the session ends.
BALANCE, ROUND_COUNT, WAGERED_CENTS, NEXT_BET, ENDING = range(5)
BROKE, TARGET, ROUND_LIMIT = range(1, 4)
ENDING_NAMES = {BROKE: "broke", TARGET: "target", ROUND_LIMIT: "rounds"}

#: A stake so large that rounding to the cent cannot hide a payout's ratio.
RATE_STAKE = 10**30


class Bankroll(NamedTuple):
    """The terms of a range of sessions, and their results. Amounts are in cents."""

    min_bet: int
    max_bet: int
    stop_at: int
    max_rounds: int
    progression: int  # an index into PROGRESSIONS
    first_shoes: np.ndarray  # [session]
    states: np.ndarray  # [session, state element]
    #: [round]: the last session's balance, for as many rounds as fit.
    history: np.ndarray


def create_bankroll(
    terms: Terms, strategy: Strategy, first_shoes: np.ndarray, history: np.ndarray
) -> Bankroll:
    """Return a `Bankroll` for one session starting at each of `first_shoes`."""
    assert terms.bankroll and terms.rounds
    states = np.zeros((len(first_shoes), ENDING + 1), np.int64)
    states[:, BALANCE] = history[:1] = terms.bankroll
    states[:, NEXT_BET] = strategy.unit
    return Bankroll(
        terms.min_bet,
        terms.seats[terms.scored_seats[0]].max_bet,
        terms.stop_at or np.iinfo(np.int64).max,
        terms.rounds,
        PROGRESSIONS.index(strategy.progression),
        first_shoes,
        states,
        history,
    )


def tabulate_payout_rates(payouts: Iterable[Callable[[int], int]]) -> np.ndarray:
    """Return a numerator and a denominator for each function from stake to winnings."""
    rates = [Fraction(f(RATE_STAKE), RATE_STAKE).limit_denominator() for f in payouts]
    return np.array([rate.as_integer_ratio() for rate in rates], np.int64)


@kernel_function
def apply_payout_rate(rates: np.ndarray, index: int, stake: int) -> Any:
    """Return the net winnings of `stake` at `rates[index]`, rounded down."""
    return stake * rates[index, 0] // rates[index, 1]


@kernel_function
def limit_bet(bankroll: Bankroll, session: int, amount: int) -> Any:
    """Return `amount`, capped at the table's maximum and the session's balance."""
    return min(amount, bankroll.max_bet, bankroll.states[session, BALANCE])


@kernel_function
def settle_round(bankroll: Bankroll, session: int, wagered: int, won: int) -> bool:
    """Record a round, and return whether it ends the session."""
    state = bankroll.states[session]
    balance, round_count = state[BALANCE] + won, state[ROUND_COUNT] + 1
    state[BALANCE], state[ROUND_COUNT] = balance, round_count
    state[WAGERED_CENTS] += wagered
    state[NEXT_BET] = compute_next_bet(
        bankroll.progression, bankroll.min_bet, state[NEXT_BET], won
    )
    if round_count < len(bankroll.history):
        bankroll.history[round_count] = balance
    if balance < bankroll.min_bet:
        state[ENDING] = BROKE
    elif balance >= bankroll.stop_at:
        state[ENDING] = TARGET
    elif round_count == bankroll.max_rounds:
        state[ENDING] = ROUND_LIMIT
    return bool(state[ENDING])
