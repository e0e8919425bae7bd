"""Formats estimates with their confidence intervals."""

from collections.abc import Callable
from typing import Optional

from upcard.actors.results.intervals import Interval

#: Replaces an estimate that has no interval.
WITHHELD = "too little data"


def format_interval(
    interval: Optional[Interval], format_value: Callable[[float], str]
) -> str:
    return " to ".join(map(format_value, interval)) if interval else WITHHELD
