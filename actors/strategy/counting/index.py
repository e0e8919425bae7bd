"""Index plays: the counts at which a move is made, and their effect on a chart."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import NamedTuple, Optional, Union

from upcard.actors.results.reportable import TableRow
from upcard.actors.strategy.charts.chart import Cell, CellKey, Chart, format_pips
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, STAND, SURRENDER

#: The moves that can have an index, in order of precedence.
INDEXED_MOVES = (SURRENDER, SPLIT, DOUBLE, STAND)
INSURE = "insure"

#: A count file's keys for the boundaries of an index, by `Index.applies_below`.
BOUNDARY_KEYS = {False: ("from", "below"), True: ("below", "or-from")}


class Index(NamedTuple):
    """The counts at which a move is made.

    `applies_below` is whether it is made below the first of the ascending `boundaries`.
    The decision inverts at each boundary.
    """

    boundaries: tuple[int, ...]
    applies_below: bool = False

    def includes_count(self, count: int) -> bool:
        return bisect_right(self.boundaries, count) % 2 != self.applies_below

    def to_json(self) -> dict[str, int]:
        return dict(zip(BOUNDARY_KEYS[self.applies_below], self.boundaries))

    def to_toml_value(self) -> Union[int, dict[str, int]]:
        """Return the shortest form that a count file accepts."""
        table = self.to_json()
        return table["from"] if list(table) == ["from"] else table


#: Indices by move and cell key.
IndexTables = Mapping[str, Mapping[CellKey, Index]]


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


def format_cell_key(key: CellKey) -> str:
    """Return `key` as in a count file: `16 v 10`, `soft 18 v 2` or `8,8 v A`."""
    row, upcard = key
    number = format_pips(row.number)
    label = {"hard": number, "pair": f"{number},{number}"}.get(row.kind, str(row))
    return f"{label} v {format_pips(upcard)}"


def apply_indices(chart: Chart, indices: IndexTables, key: CellKey, count: int) -> Cell:
    """Return the cell that replaces `chart.cells[key]` at `count`."""
    (row, upcard), cell = key, chart.get_cell(key)
    total_key = row.total_row, upcard

    def includes_move(move: str, index_key: CellKey) -> bool:
        index = indices.get(move, {}).get(index_key)
        return move in cell if index is None else index.includes_count(count)

    def list_total_moves() -> Cell:
        moves = [move for move in (SURRENDER, DOUBLE) if includes_move(move, total_key)]
        return (*moves, STAND if includes_move(STAND, total_key) else HIT)

    if row.kind != "pair":
        return list_total_moves()
    if includes_move(SPLIT, key):
        return (SURRENDER, SPLIT) if includes_move(SURRENDER, key) else (SPLIT,)
    pair_moves = () if SPLIT in cell or not cell else list_total_moves()
    if key not in indices.get(SURRENDER, {}):
        return pair_moves
    # The pair's own surrender index overrides the decision of its total.
    pair_moves = pair_moves or apply_indices(chart, indices, total_key, count)
    other_moves = tuple(move for move in pair_moves if move != SURRENDER)
    return (SURRENDER, *other_moves) if includes_move(SURRENDER, key) else other_moves
