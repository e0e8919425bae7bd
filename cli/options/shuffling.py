"""Options that determine the order of the cards."""

from dataclasses import dataclass
from typing import Optional, cast, get_args

from upcard.cli.options.declaration import declare_group, declare_option
from upcard.cli.options.values import parse_integer_option
from upcard.protocol.parsing import parameter_context, parse_choice
from upcard.protocol.terms import MAX_SEED, Rng, resolve_seed

HEADING = "Shuffling"


@dataclass(frozen=True)
class ShuffleOptions:
    seed: int
    rng: Rng


def parse_seed(text: str) -> int:
    return parse_integer_option("seed", text, minimum=0, maximum=MAX_SEED)


def _parse_rng(
    rng: str = declare_option(
        "splitmix", "--rng", "splitmix|ran2", "Random number generator."
    )
) -> Rng:
    with parameter_context("rng"):
        return cast(Rng, parse_choice(rng, *get_args(Rng)))


RNG_OPTION = declare_group(_parse_rng, HEADING)


def _resolve_seed_option(
    seed: Optional[str] = declare_option(
        None, "--seed", "N", "0 to 2^53 - 1.  [default: random, and printed]"
    )
) -> int:
    return resolve_seed(None if seed is None else parse_seed(seed))


SEED_OPTION = declare_group(_resolve_seed_option, HEADING)


def _collect_shuffle_options(
    seed: int = SEED_OPTION, rng: Rng = RNG_OPTION
) -> ShuffleOptions:
    return ShuffleOptions(seed, rng)


SHUFFLE_OPTIONS = declare_group(_collect_shuffle_options, HEADING)


def _get_stacked_cards(
    cards: Optional[str] = declare_option(
        None, "--cards", "CARDS", "Stack the first shoe, as in 'AS 9H 10D K'."
    )
) -> Optional[str]:
    return cards


CARDS_OPTION = declare_group(_get_stacked_cards, HEADING)
