from math import exp

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import Crew, compare, sessions, simulate
from upcard.cli.report import plots

CASINO = blackjack.rules("casino")
COUNTER = "simulate blackjack --rules casino --count hi-lo --engine compiled"
RAMP = "--ramp 0:1,1:2,2:4,3:8,4:12 --bet 10 --bankroll 10000"


def test_rare_ramp_has_no_estimates_after_few_bets(upcard):
    command = f"{COUNTER} --ramp 0:0,14:1 --bankroll 900 --hands 1M --seed 2"
    data, output = upcard(f"{command} --json").json, upcard(command).out
    assert data["wagered_cents"] > 0
    keys = """std_error interval units_per_100_std_error score score_interval n0
        n0_interval risk_of_ruin risk_of_ruin_interval kelly_ramp""".split()
    assert {key: data[key] for key in keys} == dict.fromkeys(keys)
    assert output.startswith("There is too little data to estimate the return.")


def test_precision_run_continues_until_enough_shoes_have_bets():
    counter = blackjack.strategy(CASINO, count="hi-lo", ramp="0:0,14:1")
    result = simulate(CASINO, counter, precision=1, seed=2, crew=Crew("compiled"))
    assert result.tally.wagered >= 30 * 100
    assert result.std_error > 0


def test_risk_intervals_follow_from_win_rate_interval(upcard):
    data = upcard(f"{COUNTER} {RAMP} --hands 5M --seed 1 --json").json
    margin, variance = 1.96 * data["units_per_100_std_error"], data["std_dev"] ** 2
    means = [(data["units_per_100"] + sign * margin) / 100 for sign in (-1, 1)]
    expected = {
        "score_interval": [1e6 * mean**2 / variance for mean in means],
        "n0_interval": [variance / mean**2 for mean in means[::-1]],
        "risk_of_ruin_interval": [exp(-2000 * mean / variance) for mean in means[::-1]],
    }
    for key, interval in expected.items():
        assert data[key] == pytest.approx(interval, rel=1e-3)
    assert data["kelly_ramp"]


@pytest.mark.parametrize("seed", range(1, 11))
def test_losing_game_has_unbounded_n0_and_no_kelly_bets(upcard, seed):
    options = f"--blackjack-pays 6:5 --hands 100k --seed {seed} --json"
    data = upcard(f"{COUNTER} {RAMP} {options}").json
    assert data["kelly_ramp"] is data["n0_interval"][1] is None
    assert (data["score_interval"][0], data["risk_of_ruin_interval"][1]) == (0, 1)


def test_counter_output_labels_units_and_explains_withheld_kelly_bets(upcard):
    output = upcard(f"{COUNTER} {RAMP} --blackjack-pays 6:5 --hands 100k --seed 1").out
    assert "units per round" in output and "to infinite" in output
    assert "Kelly bets are withheld: this run does not show" in output


FLAT_COUNTER = "blackjack --count hi-lo --indices none --ramp 0:1 --hands 20k --seed 1"


def test_losing_counter_has_note_instead_of_score_and_n0(upcard):
    output = upcard(f"simulate {FLAT_COUNTER} --strategy mimic --bankroll 1000").out
    assert "This counter loses money" in output and "Units per 100 rounds" in output
    assert not any(text in output for text in ("infinite", "0.0 to 0.0", "100.00%"))


def test_ranking_says_that_counters_lose_money(upcard):
    strategies = "--strategy mimic --strategy never-bust"
    output = upcard(f"compare {FLAT_COUNTER} {strategies}").out
    assert output.count("loses money") == 2 and "0.0 to 0.0" not in output


def test_compare_widens_intervals_for_three_pairs(upcard):
    strategies = "--strategy basic --strategy mimic --strategy never-bust"
    command = f"compare blackjack {strategies} --hands 2k --seed 1"
    for difference in upcard(f"{command} --json").json["differences"]:
        margin = difference["interval"][1] - difference["mean"]
        assert margin / difference["std_error"] == pytest.approx(2.388, abs=1e-3)
    assert "All 3 intervals and verdicts hold together" in upcard(command).out


def test_compare_withholds_difference_of_players_that_rarely_differ():
    players = [
        blackjack.strategy(CASINO, count="hi-lo", ramp=ramp)
        for ramp in ("0:1", "0:1,14:2")
    ]
    comparison = compare(CASINO, players, hands=5000, seed=1)
    assert all(result.interval for result in comparison.results)
    assert comparison.differences[0].verdict == "too few shoes to call"


def test_sessions_reports_amount_wagered_and_intervals(upcard):
    command = "sessions bac --sessions 600 --hands 5 --seed 1"
    data = upcard(f"{command} --json").json
    assert data["wagered_cents"] == 600 * 5 * 10_000
    assert "wagered $300,000.00" in upcard(command).out
    money = data["final_cents"]
    for value, (low, high) in [
        (data["ahead"], data["ahead_interval"]),
        (data["endings"]["broke"], data["ending_intervals"]["broke"]),
        (money["mean"], money["mean_interval"]),
        (money["p25"], money["p25_interval"]),
    ]:
        assert low <= value <= high


def test_martingale_mean_interval_allows_for_unobserved_ruin():
    options = {"bet": 100, "bankroll": 102_300, "stop_at": 102_400, "count": 40}
    result = sessions(bac.rules(), stakes="martingale", seed=1, **options)
    # Ten losses in a row, with probability 0.25%, make the true mean about $1,021.40.
    assert result.money.mean_interval[0] < 102_140


def test_outcome_plot_counts_busts_as_losses():
    result = simulate(hands=2000, seed=1)
    heights = [bar.get_height() for bar in plots.create_plots(result)[-1].axes.patches]
    losses = sum(count for score, count in result.tally.scores.items() if score.won < 0)
    assert heights[-1] == losses / 2000
    assert sum(heights) == pytest.approx(1)
