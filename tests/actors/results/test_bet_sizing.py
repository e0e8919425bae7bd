from collections import Counter
from itertools import combinations_with_replacement
from math import exp

import numpy as np
import pytest

from upcard.actors.results import bet_sizing
from upcard.actors.results.advantage import Advantage
from upcard.actors.results.bet_sizing import (
    BetLimits,
    EdgeModel,
    fit_edge_model,
    fit_isotonic,
)
from upcard.actors.results.tally import Moments, Tally
from upcard.protocol.messages import Score

FREQUENCIES = np.array([0.73, 0.12, 0.07, 0.04, 0.04])
EDGES = np.array([-0.009, 0.004, 0.009, 0.015, 0.028])
EXACT_MODEL = EdgeModel(np.arange(5), FREQUENCIES, EDGES, np.full(5, 1.3), 10**18)
LIMITS = BetLimits(10, 120, 10)
ALL_RAMPS = list(combinations_with_replacement(range(10, 121, 10), 5))


def compute_moments(bets, frequencies=FREQUENCIES, edges=EDGES, mean_square=1.3):
    win = sum(f * e * bet for f, e, bet in zip(frequencies, edges, bets))
    square = sum(f * mean_square * bet**2 for f, bet in zip(frequencies, bets))
    return win, square - win**2


def compute_risk(bets, bankroll, *model):
    win, variance = compute_moments(bets, *model)
    return exp(-2 * bankroll * win / variance)


def create_tally(scores):
    return Tally(Counter(scores), Moments(1, (0, 0, sum(scores.values()))))


def sample_coin_tosses(random, counts, frequencies, edges, round_count):
    scores = {}
    for count, frequency, edge in zip(counts, frequencies, edges):
        rounds = round(frequency * round_count)
        wins = int(random.binomial(rounds, (1 + edge) / 2))
        scores[Score("win", 100, 100, None, count, 100)] = wins
        scores[Score("loss", 100, -100, None, count, -100)] = rounds - wins
    return create_tally(scores)


@pytest.mark.parametrize("bankroll", [13_000, 14_000, 15_000, 17_000, 100_000])
def test_maximize_win_is_within_two_percent_of_exhaustive_search(bankroll):
    best_win = max(
        compute_moments(bets)[0]
        for bets in ALL_RAMPS
        if compute_risk(bets, bankroll) <= 0.05
    )
    bets = bet_sizing.maximize_win(EXACT_MODEL, LIMITS, bankroll, 0.05).tolist()
    assert tuple(bets) in ALL_RAMPS and compute_risk(bets, bankroll) <= 0.05
    assert compute_moments(bets)[0] >= 0.98 * best_win


def test_maximize_win_returns_lowest_risk_for_unreachable_target():
    bets = bet_sizing.maximize_win(EXACT_MODEL, LIMITS, 1000, 0.05)
    lowest_risk = min(compute_risk(ramp, 1000) for ramp in ALL_RAMPS)
    assert compute_risk(bets, 1000) == pytest.approx(lowest_risk)


def test_maximize_score_matches_exhaustive_search():
    def compute_sharpe_ratio(bets):
        win, variance = compute_moments(bets)
        return win / variance**0.5

    bets = bet_sizing.maximize_score(EXACT_MODEL, LIMITS)
    assert tuple(bets) == max(ALL_RAMPS, key=compute_sharpe_ratio)


def test_maximize_growth_bets_edge_over_variance_between_limits():
    bets = bet_sizing.maximize_growth(EXACT_MODEL, 10**6, BetLimits(2500, 10**6))
    assert bets[0] == 2500  # the table minimum, at a negative edge
    assert bets[1:] == pytest.approx(10**6 * EDGES[1:] / 1.3, abs=1)


def test_bet_limits_round_inward_to_chips():
    limits = BetLimits(15, 110, 25)
    assert (limits.lowest_bet, limits.highest_bet) == (25, 100)


@pytest.mark.parametrize("center", [0, -30])
def test_noisy_fits_are_monotonic_and_rarely_exceed_target_risk(center):
    offsets = np.arange(-10, 11)
    frequencies = np.exp(-abs(offsets) / 1.7) / np.exp(-abs(offsets) / 1.7).sum()
    edges, counts = 0.005 * offsets - 0.003, (offsets + center).tolist()
    random, risks = np.random.default_rng(0), []
    for _ in range(100):
        tally = sample_coin_tosses(random, counts, frequencies, edges, 10**7)
        model = fit_edge_model(tally)
        bets = bet_sizing.maximize_win(model, BetLimits(5, 500, 5), 10_000, 0.05)
        assert (np.diff(bets) >= 0).all()
        all_bets = np.interp(counts, model.counts, bets)
        risks.append(compute_risk(all_bets, 10_000, frequencies, edges, 1))
    assert sum(risk > 0.05 for risk in risks) <= 5 and np.median(risks) > 0.03


def test_fit_isotonic_pools_violators_and_fills_unweighted_entries():
    fitted = fit_isotonic(np.array([9.0, 1, 5, 7, 2, 6]), np.array([0, 1, 2, 0, 1, 1]))
    assert fitted.tolist() == [1, 1, 4, 4, 4, 6]


def test_edge_model_excludes_watched_rounds():
    watched, played = Score("win", 0, 0, None, 1, 100), Score(
        "loss", 5, -5, None, 1, -100
    )
    model = fit_edge_model(create_tally({watched: 30, played: 10}))
    assert (model.frequencies.tolist(), model.means.tolist()) == ([0.25], [-1])


def test_edge_by_count_is_per_hand():
    two_wins = Score("win", 200, 200, None, 3, 200, 2)
    one_loss = Score("loss", 0, 0, None, 3, -100)
    (row,) = Advantage(create_tally({two_wins: 3, one_loss: 1}), 100).by_true_count()
    assert (row.hands, row.edge, row.variance, row.units) == (4, 0.5, 0.75, 1.5)
