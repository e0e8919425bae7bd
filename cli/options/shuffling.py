"""Options that determine the order of the cards."""

from typing import Optional, get_args

from upcard.cli.options.declaration import (
    declare_group,
    declare_integer,
    declare_keywords,
    declare_option,
)
from upcard.protocol.parsing import parse_choice
from upcard.protocol.terms import MAX_SEED, Rng, resolve_seed

HEADING = "Shuffling"


def _resolve_seed_option(
    seed: Optional[int] = declare_integer(
        None,
        "--seed",
        "The same seed deals the same cards.  [default: random, and printed]",
        0,
        MAX_SEED,
    )
) -> int:
    return resolve_seed(seed)


SEED_OPTION = declare_group(_resolve_seed_option, HEADING)

RNG_OPTION = declare_option(
    "splitmix",
    "--rng",
    "splitmix|ran2",
    "Random number generator.",
    lambda text: parse_choice(text, *get_args(Rng)),
    HEADING,
)

CARDS_HELP = "Stack the first shoe, as in 'AS 9H 10D K'."
CARDS_OPTION = declare_option(None, "--cards", "CARDS", CARDS_HELP, heading=HEADING)

SHUFFLE_OPTIONS = declare_keywords(HEADING, seed=SEED_OPTION, rng=RNG_OPTION)
