"""Measures the coverage of every kind of 95% interval.

    python tests/benchmarks/coverage.py

Prints the coverage that the manual summarizes. Takes about two minutes on one core.
"""
import sys
from pathlib import Path

from tables import print_header, print_row

from upcard.actors import bac, blackjack
from upcard.actors.floor import Crew, sessions
from upcard.actors.results.side_bets import SideBetResult
from upcard.actors.results.tally import Tally
from upcard.actors.runtime.config import create_run_config
from upcard.actors.strategy.side_bets import add_side_bets

sys.path.append(str(Path(__file__).parents[1]))
import coverage_experiments as experiments  # noqa: E402

RUN_COUNT, RAMP, RARE_RAMP = 1000, "0:1,1:2,2:4,3:8,4:12", "0:0,8:1"
CASINO = blackjack.rules("casino")


def format_coverage(coverage):
    if not coverage.reported_count:
        return "withheld"
    text = f"{coverage.rate:.1%}"
    if coverage.reported_count < coverage.trial_count:
        text += f" of {coverage.reported_count:,}"
    return text


def report_flat_bets():
    print_header("Flat bets", "Shoes", "No thresholds", "Return")
    for name, rules, player, shoe_counts in [
        ("`casino`", CASINO, "basic", [35, 300]),
        ("`casino`, 7 spots", 7, "basic", [35, 300]),
        (
            "Tie, a round per shoe",
            bac.rules("punto-banco", penetration=0),
            "tie",
            [30, 50, 100, 200, 1000],
        ),
    ]:
        for shoe_count in shoe_counts:
            runs = experiments.simulate_runs(rules, player, shoe_count, RUN_COUNT)
            coverages = [
                experiments.measure_unfiltered_coverage(*runs),
                experiments.measure_return_coverage(*runs),
            ]
            print_row(name, f"{shoe_count:,}", *map(format_coverage, coverages))


def report_counters():
    print_header(
        "Hi-Lo",
        "Shoes",
        "No thresholds",
        "Return",
        "SCORE",
        "N0",
        "Risk of ruin",
        "Edges",
    )
    for name, spots, ramp, shoe_counts in [
        ("1 to 12 units", 1, RAMP, [100, 2000]),
        ("1 to 12 units, 7 spots", 7, RAMP, [100, 2000]),
        (f"`{RARE_RAMP}`", 1, RARE_RAMP, [100, 300, 1500, 3000]),
        (f"`{RARE_RAMP}`, 7 spots", 7, RARE_RAMP, [3000]),
    ]:
        counter = blackjack.strategy(CASINO, count="hi-lo", ramp=ramp, spots=spots)
        for shoe_count in shoe_counts:
            runs = experiments.simulate_runs(CASINO, counter, shoe_count, RUN_COUNT)
            coverages = [
                experiments.measure_unfiltered_coverage(*runs),
                experiments.measure_return_coverage(*runs),
                *experiments.measure_risk_coverage(*runs).values(),
                experiments.measure_edge_coverage(*runs),
            ]
            print_row(name, f"{shoe_count:,}", *map(format_coverage, coverages))


def report_comparisons():
    print_header("Contenders", "Shoes", "All differences together")
    players = ["basic", "mimic", "never-bust"] + [
        blackjack.strategy(CASINO, count="hi-lo", ramp=f"0:1,{true_count}:4")
        for true_count in range(1, 6)
    ]
    for player_count in (2, 3, 8):
        coverage = experiments.measure_comparison_coverage(
            CASINO, players[:player_count], 200, RUN_COUNT
        )
        print_row(str(player_count), "200", format_coverage(coverage))


def report_sessions():
    print_header(
        "Stakes",
        "Sessions",
        "Ahead",
        "Broke",
        "Mean bankroll",
        "Mean rounds",
        "Percentiles",
    )
    for name, options in {
        "Flat $100 of $1,000": {},
        "Martingale $25 of $2,000": {
            "stakes": "martingale",
            "bet": 2500,
            "bankroll": 200_000,
        },
        "Martingale $1 of $1,000": {"stakes": "martingale", "bet": 100},
    }.items():
        population = sessions(CASINO, seed=1, crew=Crew(workers=1), **options)
        for count in (50, 500):
            coverages = experiments.measure_session_coverage(
                population, count, RUN_COUNT
            )
            print_row(name, str(count), *map(format_coverage, coverages.values()))


def report_side_bets():
    print_header("Side bet", "Hands", "No thresholds", "Return")
    for rules, name, hand_counts in [
        (bac.rules("ez"), "dragon-7", [2400, 8000]),
        (CASINO, "21+3", [2000, 14_000, 50_000]),
        (CASINO, "lucky-ladies", [20_000, 800_000]),
    ]:
        config = add_side_bets(create_run_config(rules, None, 1), [name])
        job = Crew().create_job(config, "compiled")
        hands_per_shoe = 80 if rules.game == "bac" else 43
        for hand_count in hand_counts:
            batches = experiments.play_batches(
                job, hand_count // hands_per_shoe, RUN_COUNT
            )
            side_bet = config.terms.side_bets[0]
            runs = [SideBetResult(side_bet, b.side_bet_tallies[0], 0) for b in batches]
            pooled = SideBetResult(side_bet, sum((r.tally for r in runs), Tally()), 0)
            coverages = [
                experiments.measure_unfiltered_coverage(runs, pooled),
                experiments.measure_return_coverage(runs, pooled),
            ]
            print_row(f"`{name}`", f"{hand_count:,}", *map(format_coverage, coverages))


if __name__ == "__main__":
    if sys.argv[1:] == ["side-bets"]:
        report_side_bets()
    else:
        report_flat_bets()
        report_counters()
        report_comparisons()
        report_sessions()
