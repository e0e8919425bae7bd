"""Compares each built-in system's default indices with none.

    python tests/benchmarks/counts.py

Prints a table of the gains, and exits with status 1 unless the indices lead
every comparison by more than four standard errors.
"""
from tables import print_header, print_row

from upcard.actors import blackjack
from upcard.actors.floor import compare
from upcard.protocol.money import DOLLAR

RULES = blackjack.rules("casino")
ROUND_COUNT = 30_000_000
LEVEL_ONE_RAMP = "0:1,1:2,2:4,3:8,4:12"
LEVEL_TWO_RAMP = "0:1,2:2,4:4,6:8,8:12"

#: The count, its ramp and its method.
EXPERIMENTS = [
    ("hi-lo", LEVEL_ONE_RAMP, {"true_count": "round"}),
    ("ko", "-5:1,-4:2,-1:4,2:8,4:12", {}),
    ("red-7", "-4:1,-3:2,0:4,3:8,6:12", {}),
    ("hi-opt-1", LEVEL_ONE_RAMP, {"deck_estimate": "full"}),
    ("hi-opt-2", LEVEL_TWO_RAMP, {"side_count": "aces"}),
    ("omega-2", LEVEL_TWO_RAMP, {}),
    ("zen", LEVEL_TWO_RAMP, {"true_count": "truncate", "deck_estimate": "half"}),
    ("halves", LEVEL_ONE_RAMP, {}),
]


def run_experiment(count, ramp, method, seed):
    """Print one row, and return the z-score of the gain from indices."""
    players = [
        blackjack.strategy(RULES, count=count, ramp=ramp, indices=indices, **method)
        for indices in (None, "none")
    ]
    comparison = compare(RULES, players, hands=ROUND_COUNT, seed=seed)
    result, [gain] = comparison.results[0], comparison.differences
    # The difference is per dollar wagered, and both contenders have the same ramp.
    scale = 100 * result.as_dict()["wagered_cents"] / DOLLAR / result.hands
    flags = [f"--{name.replace('_', '-')} {value}" for name, value in method.items()]
    print_row(
        f"`{' '.join([count, *flags])}`",
        f"`{ramp}`",
        f"{scale * gain.mean:+.2f} ± {scale * gain.std_error:.2f}",
    )
    return gain.mean / gain.std_error


if __name__ == "__main__":
    print_header("`--count`", "`--ramp`", "Gain")
    z_scores = [
        run_experiment(*experiment, seed)
        for seed, experiment in enumerate(EXPERIMENTS, 1)
    ]
    raise SystemExit(min(z_scores) <= 4)
