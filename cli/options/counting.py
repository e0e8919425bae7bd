"""Options that describe how a counter takes the count, and when it plays.

Their values are unparsed keyword arguments of `blackjack.strategy`.
"""

from typing import Any

from upcard.actors.strategy.counting.ramp import MAX_BET_UNITS
from upcard.actors.strategy.counting.system import (
    BUILT_IN_SYSTEMS,
    DECK_UNITS,
    ROUNDINGS,
)
from upcard.actors.strategy.indices.selection import DEFAULT_INDEX_COUNT
from upcard.cli.options.declaration import (
    declare_integer,
    declare_keywords,
    declare_option,
)
from upcard.protocol.errors import join_alternatives

HEADING = "Counting"
COUNT_HELP = f"Count cards with {', '.join(BUILT_IN_SYSTEMS)} or a TOML file."

COUNT_OPTION = declare_option(
    None, "--count", "NAME|FILE", COUNT_HELP, heading="Player"
)

INDICES_OPTION = declare_option(
    None,
    "--indices",
    "N|all|none",
    "Use the N most valuable generated indices.  "
    f"[default: {DEFAULT_INDEX_COUNT}, or a count file's own]",
    heading=HEADING,
)


def declare_spread(default_text: str) -> Any:
    """Declare `--spread`, whose help gives its default as `default_text`."""
    help = f"Largest bet, as a multiple of the smallest.  [default: {default_text}]"
    return declare_integer(None, "--spread", help, maximum=MAX_BET_UNITS)


COUNT_METHOD_OPTIONS = declare_keywords(
    HEADING,
    true_count=declare_option(
        None,
        "--true-count",
        "MODE",
        f"Rounding of the true count: {join_alternatives(ROUNDINGS)}.  "
        "[default: floor]",
    ),
    deck_estimate=declare_option(
        None,
        "--deck-estimate",
        "MODE",
        f"Estimate of the decks left: {join_alternatives(DECK_UNITS)}.  "
        "[default: exact]",
    ),
    initial_count=declare_option(
        None, "--initial-count", "N", "An unbalanced count's value after a shuffle."
    ),
    side_count=declare_option(
        None, "--side-count", "aces", "Adjust bets by a side count of aces."
    ),
)

COUNTING_OPTIONS = COUNT_METHOD_OPTIONS | declare_keywords(
    HEADING,
    indices=INDICES_OPTION,
    wong_in=declare_option(
        None, "--wong-in", "N", "Watch each shoe until the count is N or more."
    ),
    wong_out=declare_option(
        None, "--wong-out", "N", "Move to a fresh shoe at a count of N or less."
    ),
    other_players=declare_option(
        None, "--other-players", "N", "Basic-strategy players seated before you."
    ),
    spots=declare_option(
        None, "--spots", "N", "The counter's own hands each round, from one bankroll."
    ),
)
