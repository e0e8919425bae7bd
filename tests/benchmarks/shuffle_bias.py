"""Measure how often the test for bias fails correct and biased shuffles.

    python tests/benchmarks/shuffle_bias.py [power | calibration]

`power` grades each shuffle as `upcard check --rules classroom` does. `calibration`
compares the stated probabilities with their frequencies for correct shuffles. Most of
its samples have 500 shoes, the size at which the approximations are worst.
"""
import math
import sys
import time
from pathlib import Path
from random import Random

import numpy as np
from tables import print_header, print_row

from upcard.actors import blackjack
from upcard.actors.runtime.actor_classes import create_actor_classes
from upcard.actors.testing import deck_checks
from upcard.actors.testing.shuffle_bias import find_strongest_evidence
from upcard.protocol.errors import RunError

sys.path.insert(0, str(Path(__file__).parents[1]))
from shuffles import BIASED_SHUFFLES, CORRECT_SHUFFLES, create_deck_class  # noqa: E402

RATES = (0.1, 0.01, 0.001, deck_checks.FALSE_ALARM_RATE)


def measure_power():
    rules = blackjack.rules("classroom")
    for kind, shuffles in [("Biased", BIASED_SHUFFLES), ("Correct", CORRECT_SHUFFLES)]:
        print_header(kind, "Seconds", "Problem")
        failure_count = 0
        for name, shuffle in shuffles.items():
            deck = create_deck_class(shuffle)
            classes = create_actor_classes(blackjack.GAME, deck=deck)
            start_time = time.process_time()
            problem = None
            try:
                deck_checks.check_bias(classes, rules, rules)
            except RunError as error:
                problem = error.problem
            failure_count += bool(problem)
            print_row(
                name, f"{time.process_time() - start_time:.1f}", problem or "none"
            )
        print(f"\n{failure_count} of {len(shuffles)} failed.\n")


def generate_samples(shuffle, decks, shoe_count, sample_count):
    """Yield independent samples. Without `shuffle`, numpy shuffles, which is faster."""
    random, generator = Random(0), np.random.default_rng([decks, shoe_count])
    for _ in range(sample_count):
        shoes = np.tile(np.arange(52), (shoe_count, decks))
        if shuffle:
            shoes = shoes.tolist()
            for cards in shoes:
                shuffle(cards, random)
        yield np.array(shoes) if shuffle else generator.permuted(shoes, axis=1)


def measure_calibration():
    experiments = [(name, each, 2, 500, 100) for name, each in CORRECT_SHUFFLES.items()]
    experiments += [
        ("numpy", None, *sizes)
        for sizes in [(1, 500, 2000), (2, 500, 2000), (8, 500, 300), (2, 14_424, 100)]
    ]
    print_header("Shuffle", "Decks", "Shoes", "Samples", *(f"p < {p}" for p in RATES))
    for name, shuffle, *sizes in experiments:
        samples = generate_samples(shuffle, *sizes)
        log_p = np.array([find_strongest_evidence(each).log_p for each in samples])
        counts = [(log_p < math.log(rate)).sum() for rate in RATES]
        print_row(name, *(f"{value:,}" for value in [*sizes, *counts]))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["power", "calibration"]:
        {"power": measure_power, "calibration": measure_calibration}[part]()
