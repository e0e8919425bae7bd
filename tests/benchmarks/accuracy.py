"""Compares long simulations with exact and published results.

    python tests/benchmarks/accuracy.py

Prints Markdown tables for docs/reference/accuracy.md, and exits with status 1 if any
result is more than four standard errors from its reference. Takes about twenty minutes
on two cores.
"""
import random
from math import hypot

from indices import PUBLISHED_COUNT_FILE
from tables import print_header, print_row

from upcard.actors import bac, blackjack
from upcard.actors.floor import simulate
from upcard.actors.strategy.solver import solve

BILLION, RAMP = 10**9, "0:1,1:2,2:4,3:8,4:12"

#: The values to test for each rule, as overrides of `casino`.
RULE_VALUES = {
    "decks": [1],
    "soft-17": ["hit"],
    "blackjack-pays": ["6:5"],
    "hole-card": ["no-peek", "none"],
    "natural-beats-21": [False],
    "double": ["none", "9-11", "10-11"],
    "double-after-split": [False],
    "split-hands": [1, 2],
    "resplit-aces": [True],
    "hit-split-aces": [True],
    "surrender": ["late", "early"],
    "seats": [7],
}
seeds, z_scores = iter(range(1, 1000)), []


def report_result(name, actual, std_error, expected, expected_error=0.0, scale=100):
    z_scores.append((actual - expected) / hypot(std_error, expected_error))
    error_suffix = f" ± {scale * expected_error:.4f}" if expected_error else ""
    actual_text = f"{scale * actual:+.4f} ± {scale * std_error:.4f}"
    print_row(
        name,
        actual_text,
        f"{scale * expected:+.4f}{error_suffix}",
        f"{z_scores[-1]:+.1f}",
    )


def run_simulation(name, rules, player, hands, *expected):
    result = simulate(rules, player, hands=hands, seed=next(seeds))
    report_result(name, result.mean, result.std_error, *expected)


def check_published_returns():
    print_header("A billion hands", "Upcard, %", "Reference, %", "z-score")
    for name, mean, std_error in [
        ("basic", -0.018634, 0.000016),
        ("mimic", -0.053278, 0.000031),
        ("never-bust", -0.058292, 0.000031),
    ]:
        run_simulation(
            f"`classroom`, {name}", blackjack.rules(), name, BILLION, mean, std_error
        )
    for soft_17, mean in [("stand", -0.00426), ("hit", -0.00639)]:
        rules = blackjack.rules("casino", soft_17=soft_17)
        run_simulation(f"`casino`, {soft_17} on soft 17", rules, "basic", BILLION, mean)
    rules = bac.rules("punto-banco")
    for side, mean in bac.solve(rules).mean.items():
        run_simulation(f"`punto-banco`, {side}", rules, side, BILLION, mean)


def check_counting():
    print_header("Units per 100 rounds", "Upcard", "Reference", "z-score")
    liberal = {"surrender": "late", "resplit_aces": True}
    for name, overrides, units in [
        ("`casino`", {}, 1.713),
        ("with late surrender and resplit aces", liberal, 2.323),
    ]:
        rules = blackjack.rules("casino", **overrides)
        player = blackjack.strategy(rules, count=PUBLISHED_COUNT_FILE, ramp=RAMP)
        advantage = simulate(rules, player, hands=BILLION, seed=next(seeds)).advantage
        report_result(
            name,
            advantage.units_per_100,
            advantage.units_per_100_std_error,
            units,
            0.016,
            1,
        )


def compare_with_solver(overrides, hands):
    rules = blackjack.rules("casino", penetration=0, **overrides)
    name = ", ".join(f"{rule} {value}" for rule, value in overrides.items())
    name = name.replace("True", "yes").replace("False", "no")
    run_simulation(name or "no overrides", rules, "basic", hands, solve(rules).mean)


def check_each_rule():
    print_header("`casino`, off the top", "Engine, %", "Solver, %", "z-score")
    compare_with_solver({}, BILLION)
    for rule, values in RULE_VALUES.items():
        for value in values:
            # With a peek, a drawn 21 never faces a dealer natural.
            prerequisites = {"hole-card": "none"} if rule == "natural-beats-21" else {}
            compare_with_solver({rule: value} | prerequisites, BILLION)


def check_random_rules():
    print_header("Random rules", "Engine, %", "Solver, %", "z-score")
    rng = random.Random(1)
    for _ in range(6):
        rule_names = rng.sample(sorted(RULE_VALUES), 5)
        compare_with_solver(
            {rule: rng.choice(RULE_VALUES[rule]) for rule in rule_names}, BILLION // 4
        )


if __name__ == "__main__":
    check_published_returns()
    check_counting()
    check_each_rule()
    check_random_rules()
    raise SystemExit(max(map(abs, z_scores)) > 4)
