"""A strategy chart: the move for each hand total or pair against each upcard."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from upcard.actors.results.reportable import TableRow, format_repr
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, STAND, SURRENDER, Rules
from upcard.protocol.cards import CARD_BY_PIPS, Card
from upcard.protocol.errors import join_alternatives

#: Moves in order of preference. The first legal move is played.
Cell = tuple[str, ...]

#: A pair's cell falls through to its total's cell, so an empty cell means "no split".
CELL_BY_CODE: dict[str, Cell] = {
    "S": (STAND,),
    "H": (HIT,),
    "Dh": (DOUBLE, HIT),
    "Ds": (DOUBLE, STAND),
    "Rh": (SURRENDER, HIT),
    "Rs": (SURRENDER, STAND),
    "P": (SPLIT,),
    "Rp": (SURRENDER, SPLIT),
    "N": (),
}
CODE_BY_CELL = {cell: code for code, cell in CELL_BY_CODE.items()}

#: The pips of each upcard, in column order.
UPCARDS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 1)


def format_pips(pips: int) -> str:
    return "A" if pips == 1 else str(pips)


class Row(NamedTuple):
    """A chart row: a `hard` or `soft` total, or a `pair` with `number` pips each."""

    kind: str
    number: int

    def __str__(self) -> str:
        return f"{self.kind} {format_pips(self.number)}"

    @staticmethod
    def from_hand(hand: Hand) -> "Row":
        """Return the hard or soft row for the total of `hand`, even if it is a pair."""
        return Row("soft" if hand.soft else "hard", hand.total)

    @property
    def total_row(self) -> "Row":
        """The hard or soft row for a pair's total. Any other row returns itself."""
        if self.kind != "pair":
            return self
        card = CARD_BY_PIPS[self.number]
        return Row.from_hand(Hand.of(card, card))


ROWS = (
    *(Row("hard", total) for total in range(4, 22)),
    *(Row("soft", total) for total in range(12, 22)),
    *(Row("pair", pips) for pips in UPCARDS),
)

#: The pair row whose two cards make each total row, if there is one.
PAIR_ROW_BY_TOTAL = {row.total_row: row for row in ROWS if row.kind == "pair"}

#: A row, and the pips of an upcard.
CellKey = tuple[Row, int]


def iterate_cell_keys() -> Iterator[CellKey]:
    return ((row, upcard) for row in ROWS for upcard in UPCARDS)


def list_valid_cells(row: Row) -> list[Cell]:
    """Return the non-empty cells that `row` can have. Only a pair can be split."""
    cells = filter(None, CELL_BY_CODE.values())
    return [cell for cell in cells if row.kind == "pair" or SPLIT not in cell]


def find_first_legal(cell: Cell, legal_moves: tuple[str, ...]) -> str:
    """Return the first move of `cell` that is in `legal_moves`, or else stand."""
    for move in cell:
        if move in legal_moves:
            return move
    return STAND  # a split ace that may not hit, or a hand with no legal moves


class Chart:
    """A cell for every cell key. A pair's row applies only if splitting is legal.

    `assumptions` are sentences that state how ambiguous codes in a file were read.
    """

    def __init__(
        self, cells: Mapping[CellKey, Cell], assumptions: Iterable[str] = ()
    ) -> None:
        self.cells = dict(cells)
        self.assumptions = tuple(assumptions)
        # For fast lookup: [soft][total][upcard] and [pips][upcard].
        self._total_cells = self._build_lookup("hard"), self._build_lookup("soft")
        self._pair_cells = self._build_lookup("pair")

    def _build_lookup(self, kind: str) -> list[list[Cell]]:
        return [
            [self.cells.get((Row(kind, number), upcard), ()) for upcard in range(11)]
            for number in range(22)
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chart) and self.cells == other.cells

    def select_move(self, hand: Hand, upcard: Card, moves: tuple[str, ...]) -> str:
        """Return the move for `hand` against `upcard`, among the legal `moves`."""
        cell = self._total_cells[hand.soft][hand.total][upcard.pips]
        if SPLIT in moves:
            cell = self._pair_cells[hand.cards[0].pips][upcard.pips] + cell
        return cell[0] if cell[0] in moves else find_first_legal(cell, moves)

    def surrenders_early(
        self, rules: Rules, hand: Hand, upcard: Card, has_funds: bool = True
    ) -> bool:
        """Return whether to accept an offer of early surrender.

        `has_funds` is whether the seat can afford to double or split instead.
        """
        moves = (*rules.get_legal_moves(hand, upcard, 1, has_funds), SURRENDER)
        return self.select_move(hand, upcard, moves) == SURRENDER

    def list_warnings(self, rules: Rules) -> list[str]:
        """Return the assumptions, and a warning for moves that `rules` never allow."""
        is_disabled = {
            DOUBLE: rules.double == "none",
            SPLIT: rules.split_hands == 1,
            SURRENDER: rules.surrender == "none",
        }
        used = {move for cell in self.cells.values() for move in cell}
        moves = [move for move in is_disabled if is_disabled[move] and move in used]
        if not moves:
            return [*self.assumptions]
        warning = f"These rules do not allow the chart to {join_alternatives(moves)}."
        if len(moves) > 1:
            warning += " The casino preset allows doubling and splitting."
        return [*self.assumptions, warning]

    def get_codes_by_row(self) -> dict[str, list[str]]:
        """Return the codes against upcards 2 to ace, by row label."""
        return {
            str(row): [CODE_BY_CELL[self.cells[row, upcard]] for upcard in UPCARDS]
            for row in ROWS
        }

    def format_csv(self) -> str:
        """Return CSV text that `read_chart` parses to an equal chart."""
        lines = [["hand", *map(format_pips, UPCARDS)]]
        lines += [[label, *codes] for label, codes in self.get_codes_by_row().items()]
        return "".join(",".join(line) + "\n" for line in lines)

    def build_rows(self) -> list[TableRow]:
        """Return each row's label as `hand`, and its code under each upcard."""
        return [
            {"hand": label, **dict(zip(map(format_pips, UPCARDS), codes))}
            for label, codes in self.get_codes_by_row().items()
        ]

    def __repr__(self) -> str:
        counts = Counter(cell[0] for cell in self.cells.values() if cell)
        moves = (f"{move} {count}" for move, count in counts.most_common())
        return format_repr(self, f"cells {len(self.cells)}", *moves)
