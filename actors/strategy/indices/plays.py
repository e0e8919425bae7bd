"""The inputs and results of index generation. This module does not import numpy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import nan
from statistics import fmean
from typing import Optional, Union

from upcard.actors.results.reportable import TableRow
from upcard.actors.strategy.charts.chart import CellKey
from upcard.actors.strategy.counting.index import Index, format_cell_key
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.protocol.cards import FULL_DECK

INSURE = "insure"

#: The mean tags of A, 2 to 9 and T. They may be fractional or unbalanced.
Tags = tuple[float, ...]

#: A number of generated indices, `all`, `none`, or None for the default.
IndexSelection = Union[None, int, str]


@dataclass(frozen=True)
class IndexPlay:
    """A generated index for `move` in the cell `key`, which is None for insurance.

    `gain` is in units per 100 rounds. `crossings` are the unrounded counts at which
    the move breaks even.
    """

    move: str
    key: Optional[CellKey]
    index: Index
    gain: float
    crossings: tuple[float, ...]

    def build_row(self) -> TableRow:
        """Return the play as a table row. The move `applies` either `from` or `below`
        the count `index`, and the decision inverts again at any `second_index`.
        """
        first_index, second_index, *_ = *self.index.boundaries, nan
        return {
            "move": self.move,
            "cell": format_cell_key(self.key) if self.key else "",
            "applies": "below" if self.index.applies_below else "from",
            "index": first_index,
            "second_index": second_index,
            "gain": self.gain,
        }


def list_tags(system: CountingSystem) -> Tags:
    return tuple(
        fmean(system.get_tag(card) for card in FULL_DECK if card.pips == pips)
        for pips in range(1, 11)
    )


def build_system(system: CountingSystem, plays: Iterable[IndexPlay]) -> CountingSystem:
    """Return `system` with `plays` as its only indices."""
    indices: dict[str, dict[CellKey, Index]] = {}
    insurance = None
    for play in plays:
        if play.key:
            indices.setdefault(play.move, {})[play.key] = play.index
        else:
            [insurance] = play.index.boundaries
    return replace(system, indices=indices, insurance=insurance)
