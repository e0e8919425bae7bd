"""Compares the default generated indices with the published list, and with none.

    python tests/benchmarks/indices.py

Prints a table for docs/reference/accuracy.md, and exits with status 1 if the
generated indices lose any comparison by more than four standard errors.
"""
from pathlib import Path

from tables import print_header, print_row

from upcard.actors import blackjack
from upcard.actors.floor import compare
from upcard.actors.strategy.indices.selection import select_plays
from upcard.protocol.money import DOLLAR

PUBLISHED_COUNT_FILE = Path(__file__).parents[2] / "docs/examples/illustrious-18.toml"
RAMPS = {"hi-lo": "0:1,1:2,2:4,3:8,4:12", "zen": "0:1,2:2,3:4,5:8,6:12"}

#: The preset, its overrides, the count, and millions of rounds per contender.
EXPERIMENTS = [
    ("casino", {}, "hi-lo", 70),
    ("european", {}, "hi-lo", 30),
    ("casino", {"surrender": "early"}, "hi-lo", 30),
    ("casino", {"soft_17": "hit", "surrender": "late"}, "hi-lo", 12),
    ("casino", {"decks": 2, "soft_17": "hit", "surrender": "late"}, "hi-lo", 8),
    ("casino", {"decks": 1}, "hi-lo", 8),
    ("casino", {"decks": 1, "penetration": 0}, "hi-lo", 8),
    ("casino", {"decks": 8, "blackjack_pays": "6:5", "spots": 7}, "hi-lo", 12),
    ("classroom", {}, "hi-lo", 8),
    ("casino", {}, "zen", 12),
]


def run_experiment(preset, overrides, count, million_rounds, seed):
    """Print one row, and return the z-score of each of its differences."""
    changes = dict(overrides)
    betting = {"ramp": RAMPS[count], "spots": changes.pop("spots", 1)}
    rules = blackjack.rules(preset, **changes)
    players = [
        blackjack.strategy(rules, count=count, indices=indices, **betting)
        for indices in (None, "none")
    ]
    if count == "hi-lo":
        players.append(blackjack.strategy(rules, count=PUBLISHED_COUNT_FILE, **betting))
    comparison = compare(rules, players, hands=million_rounds * 10**6, seed=seed)
    result = comparison.results[0]
    # Differences are per dollar wagered, and every contender has the same ramp.
    scale = 100 * result.as_dict()["wagered_cents"] / DOLLAR / result.hands
    differences = [comparison.compute_difference(0, i) for i in range(1, len(players))]
    cells = [f"{scale * d.mean:+.3f} ± {scale * d.std_error:.3f}" for d in differences]
    table_rules = blackjack.rules(preset, seats=betting["spots"], **changes)
    modelled_gain = sum(
        play.gain for play in select_plays(table_rules, players[0].system, 25)
    )
    settings = [
        f"{name.replace('_', '-')} {value}" for name, value in overrides.items()
    ]
    advantage = result.advantage
    print_row(
        ", ".join([f"`{preset}`", *settings]),
        f"`{count}`",
        f"{million_rounds}M",
        f"{advantage.units_per_100:+.3f} ± {advantage.units_per_100_std_error:.3f}",
        f"{modelled_gain:.3f}",
        *[*cells, ""][:2],
    )
    return [difference.mean / difference.std_error for difference in differences]


if __name__ == "__main__":
    print_header(
        "Rules",
        "Count",
        "Rounds",
        "Generated",
        "Modelled gain",
        "Minus none",
        "Minus published",
    )
    z_scores = []
    for seed, experiment in enumerate(EXPERIMENTS, 1):
        z_scores += run_experiment(*experiment, seed)
    raise SystemExit(min(z_scores) < -4)
