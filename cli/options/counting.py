"""Options that describe how a counter takes the count, and when it plays."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Optional

from upcard.actors.strategy.counting.system import DECK_UNITS, ROUNDINGS
from upcard.actors.strategy.indices.selection import DEFAULT_INDEX_COUNT
from upcard.cli.options.declaration import declare_group, declare_option
from upcard.protocol.errors import join_alternatives

HEADING = "Counting"


@dataclass(frozen=True)
class CountingOptions:
    """Unparsed option values. None is an option that was not given."""

    indices: Optional[str] = None
    initial_count: Optional[str] = None
    side_count: Optional[str] = None
    true_count: Optional[str] = None
    deck_estimate: Optional[str] = None
    wong_in: Optional[str] = None
    wong_out: Optional[str] = None
    other_players: Optional[str] = None
    spots: Optional[str] = None

    def as_keywords(self) -> dict[str, Any]:
        """Return the given options as keyword arguments of `blackjack.strategy`."""
        return {key: value for key, value in asdict(self).items() if value is not None}


def _get_index_selection(
    indices: Optional[str] = declare_option(
        None,
        "--indices",
        "N|all|none",
        "Use the N most valuable generated indices.  "
        f"[default: {DEFAULT_INDEX_COUNT}, or a count file's own]",
    )
) -> Optional[str]:
    return indices


def _collect_method_options(
    true_count: Optional[str] = declare_option(
        None,
        "--true-count",
        "MODE",
        f"{join_alternatives(ROUNDINGS)}.  [default: floor]",
    ),
    deck_estimate: Optional[str] = declare_option(
        None,
        "--deck-estimate",
        "MODE",
        f"{join_alternatives(DECK_UNITS)}.  [default: exact]",
    ),
    initial_count: Optional[str] = declare_option(
        None, "--initial-count", "N", "An unbalanced count's value after a shuffle."
    ),
    side_count: Optional[str] = declare_option(
        None, "--side-count", "aces", "Adjust bets by a side count of aces."
    ),
) -> CountingOptions:
    return CountingOptions(
        true_count=true_count,
        deck_estimate=deck_estimate,
        initial_count=initial_count,
        side_count=side_count,
    )


INDICES_OPTION = declare_group(_get_index_selection, HEADING)
COUNT_METHOD_OPTIONS = declare_group(_collect_method_options, HEADING)


def _collect_counting_options(
    indices: Optional[str] = INDICES_OPTION,
    method: CountingOptions = COUNT_METHOD_OPTIONS,
    wong_in: Optional[str] = declare_option(
        None, "--wong-in", "N", "Watch each shoe until the count is N or more."
    ),
    wong_out: Optional[str] = declare_option(
        None, "--wong-out", "N", "Move to a fresh shoe at a count of N or less."
    ),
    other_players: Optional[str] = declare_option(
        None, "--other-players", "N", "Basic-strategy players ahead of the counter."
    ),
    spots: Optional[str] = declare_option(
        None, "--spots", "N", "The counter's own hands each round, from one bankroll."
    ),
) -> CountingOptions:
    return replace(
        method,
        indices=indices,
        wong_in=wong_in,
        wong_out=wong_out,
        other_players=other_players,
        spots=spots,
    )


COUNTING_OPTIONS = declare_group(_collect_counting_options, HEADING)
