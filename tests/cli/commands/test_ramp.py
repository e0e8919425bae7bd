from math import exp, log

import pytest
import trio

from upcard.actors import blackjack
from upcard.actors.floor import Crew, find_ramp, simulate
from upcard.actors.floor.ramp_search import fit_spread_ramp
from upcard.actors.strategy.counting.ramp import Ramp
from upcard.protocol.errors import InputError

CASINO = blackjack.rules("casino")
GAME = "blackjack --rules casino --indices none --seed 1 --engine compiled"
SIMULATE = f"simulate {GAME} --count hi-lo"


def format_ramp_command(options):
    """Return `upcard ramp` with `options`, and defaults for the other flags."""
    defaults = ["--bankroll 20000", "--max-bet 300", "--chip 5", "--hands 5M"]
    unused = [text for text in defaults if text.split()[0] not in options.split()]
    return " ".join(["ramp", GAME, options, *unused])


@pytest.mark.parametrize(
    "options",
    [
        "--count hi-lo",
        "--count ko",
        "--count hi-lo --wong-in 1 --wong-out=-2",
        "--count hi-lo --spots 2 --other-players 1",
    ],
)
def test_simulate_reproduces_figures_of_printed_ramp(upcard, options):
    options += " --hands 10M --hands-per-hour 80 --bankroll 40000 --json"
    data = upcard(format_ramp_command(options)).json
    bets = Ramp.parse(data["ramp"]).list_bets(1)
    assert bets == sorted(bets) and len(bets) > 1
    assert all(bet % 500 == 0 and 1000 <= bet <= 30_000 for bet in bets)

    run = upcard(f"simulate {GAME} {options} --ramp='{data['ramp']}'").json
    win, std_dev = run["net_cents"] / run["hands"], bets[0] * run["std_dev"]
    expected = {
        "hourly_win_cents": 80 * win,
        "hourly_std_dev_cents": 80**0.5 * std_dev,
        "score": 1e6 * (win / std_dev) ** 2,
        "n0": (std_dev / win) ** 2,
        "risk_of_ruin": exp(-2 * 4e6 * win / std_dev**2),
        "required_bankroll_cents": -log(0.05) * std_dev**2 / (2 * win),
    }
    for key, value in expected.items():
        assert data[key] == pytest.approx(value, rel=1e-4)
        assert run.get(key, value) == pytest.approx(value)
        low, high = data[key.removesuffix("_cents") + "_interval"]
        assert low < value < high


def test_find_ramp_fits_and_measures_on_different_shoes():
    counter = blackjack.strategy(CASINO, count="hi-lo", indices="none")
    advice = find_ramp(CASINO, counter, bankroll=10**7, hands=5_000_000, seed=1)
    assert advice.status == "meets_target" and advice.measurement.seed == 1
    assert advice.sample.outcomes != advice.measurement.outcomes


def test_find_ramp_rejects_counter_with_ramp_or_without_count():
    for options in ({}, {"count": "hi-lo", "ramp": "0:1,2:4", "indices": "none"}):
        with pytest.raises(InputError) as error:
            find_ramp(CASINO, blackjack.strategy(CASINO, **options), bankroll=10**6)
        assert error.value.parameter == "counter"


def test_fit_spread_ramp_spans_spread():
    counter = blackjack.strategy(CASINO, count="hi-lo", indices="none")
    ramp = trio.run(lambda: fit_spread_ramp(CASINO, counter, 8, seed=1, hands=10**7))
    assert [ramp.get_bet(count, 1)[0] for count in (-3, 0, 5)] == [1, 1, 8]


@pytest.mark.parametrize(
    "options, status, headline",
    [
        ("--blackjack-pays 6:5 --max-bet 40", "no_winning_ramp", "No ramp wins"),
        ("--penetration 0 --hands 2M", "no_winning_ramp", "No ramp wins"),
        ("--hands 100", "inconclusive", "No ramp is shown to win in 100 rounds"),
        ("--wong-in 50", "inconclusive", "No ramp is shown to win"),
        ("--bankroll 1000", "target_unreachable", "No ramp meets the target of 5%"),
    ],
)
def test_ramp_reports_failure(upcard, options, status, headline):
    command = format_ramp_command(options)
    data = upcard(f"{command} --json").json
    assert data["status"] == status and upcard(command).out.startswith(headline)
    if status == "target_unreachable":
        assert data["required_bankroll_cents"] > 100_000
    else:
        assert data["ramp"] is data["score"] is data["risk_of_ruin"] is None


@pytest.mark.parametrize(
    "options, flags",
    [
        ("--min-bet 500", "--max-bet --min-bet"),
        ("--min-bet 0", "--min-bet"),
        ("--chip 500", "--chip --min-bet --max-bet"),
        ("--bankroll 15 --spots 2", "--bankroll --min-bet"),
        ("--risk 0", "--risk"),
        ("--risk 100%", "--risk"),
        ("--hands-per-hour 0", "--hands-per-hour"),
        ("--wong-in=-3 --wong-out=-2", "--wong-in --wong-out"),
    ],
)
def test_ramp_error_names_options(upcard, options, flags):
    result = upcard(format_ramp_command(options))
    assert result.status == 2 and all(flag in result.err for flag in flags.split())


def test_ramp_labels_running_count_and_writes_plots(upcard, tmp_path):
    path = tmp_path / "ramp.html"
    output = upcard(format_ramp_command(f"--count ko --report '{path}'")).out
    page = path.read_text("utf-8")
    assert "Running count" in output and "True count" not in output
    assert "Bet by running count" in page and "Edge by running count" in page


def test_watched_rounds_are_neither_wins_nor_losses(upcard):
    command = f"{SIMULATE} --ramp 0:0,1:2,2:4 --bankroll 10000 --hands 3M"
    data = upcard(f"{command} --json").json
    watched = sum(r["hands"] for r in data["by_true_count"] if r["true_count"] <= 0)
    assert data["outcomes"]["watched"] == watched
    assert sum(data["outcomes"].values()) == data["hands"]
    for step in data["kelly_ramp"]:
        assert (step["bet_cents"] > 0) == (step["true_count"] > 0)
    assert f"{watched:,}" in upcard(command).out.split("Watched")[1].splitlines()[0]


def test_hands_per_hour_requires_count(upcard):
    result = upcard("simulate blackjack --hands-per-hour 60")
    assert result.status == 2 and "--hands-per-hour requires --count" in result.err


def test_hourly_std_dev_interval_has_nominal_coverage():
    counter = blackjack.strategy(
        CASINO, count="hi-lo", ramp="0:1,1:2,2:4,3:8,4:12", indices="none"
    )
    results = [
        simulate(CASINO, counter, hands=50_000, seed=seed, crew=Crew("compiled", 1))
        for seed in range(100)
    ]
    intervals = [r.advantage.compute_hourly(1).std_dev_interval for r in results]
    # An independent program gives 3.799 units per round.
    assert sum(low < 379.9 < high for low, high in intervals) >= 88
    assert max(high - low for low, high in intervals) < 50


def test_two_spots_have_one_score_per_round_and_edges_per_hand(upcard):
    command = f"{SIMULATE} --hands 3M --json"
    one_spot, two_spots = (upcard(f"{command} --spots {n}").json for n in (1, 2))
    # Hands at one table have a published covariance of about 0.48.
    variance = 2 * one_spot["std_dev"] ** 2 + 2 * 0.48
    assert two_spots["std_dev"] ** 2 == pytest.approx(variance, rel=0.02)
    rows = two_spots["by_true_count"]
    edge = sum(row["frequency"] * row["edge"] for row in rows)
    assert edge == pytest.approx(two_spots["mean"])


def test_kelly_bet_at_negative_edge_is_table_minimum(upcard):
    options = "--ramp 0:1,1:2,2:4,3:8,4:12 --bet 25 --bankroll 20000 --hands 3M"
    steps = upcard(f"{SIMULATE} {options} --json").json["kelly_ramp"]
    assert {step["bet_cents"] for step in steps if step["true_count"] < 0} == {2500}
    assert 2500 < max(step["bet_cents"] for step in steps) <= 12 * 2500


def test_ramp_without_penetration_names_shuffle_and_no_count_file(upcard):
    command = "ramp blackjack --rules atlantic-city --penetration 0 --bankroll 1000"
    output = upcard(f"{command} --hands 500").out
    assert "shuffled before every bet" in output and "count file" not in output
