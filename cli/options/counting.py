"""Options that describe how a counter takes the count, and when it plays.

Their values are unparsed keyword arguments of `blackjack.strategy`.
"""

from upcard.actors.strategy.counting.system import (
    BUILT_IN_SYSTEMS,
    DECK_UNITS,
    ROUNDINGS,
)
from upcard.actors.strategy.indices.selection import DEFAULT_INDEX_COUNT
from upcard.cli.options.declaration import declare_keywords, declare_option
from upcard.protocol.errors import join_alternatives

HEADING = "Counting"
COUNT_HELP = f"Counting system: {', '.join(BUILT_IN_SYSTEMS)} or a TOML file."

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

COUNT_METHOD_OPTIONS = declare_keywords(
    HEADING,
    true_count=declare_option(
        None,
        "--true-count",
        "MODE",
        f"{join_alternatives(ROUNDINGS)}.  [default: floor]",
    ),
    deck_estimate=declare_option(
        None,
        "--deck-estimate",
        "MODE",
        f"{join_alternatives(DECK_UNITS)}.  [default: exact]",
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
        None, "--other-players", "N", "Basic-strategy players ahead of the counter."
    ),
    spots=declare_option(
        None, "--spots", "N", "The counter's own hands each round, from one bankroll."
    ),
)
