"""A strategy chart: the move for each hand total or pair against each upcard."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Optional

from upcard.actors.results.reportable import TableRow, format_repr
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import (
    CHARLIE_CARD_COUNTS,
    DOUBLE,
    HIT,
    HIT_OR_STAND,
    SPLIT,
    STAND,
    SURRENDER,
    Rules,
)
from upcard.protocol.cards import CARD_BY_PIPS, Card
from upcard.protocol.errors import InputError, join_alternatives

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
    """A chart row: a `hard` or `soft` total, or a `pair` with `number` pips each.

    A card-count row has a `kind` such as `4-card hard`. It overrides the row of its
    total for hands of exactly that many cards.
    """

    kind: str
    number: int

    def __str__(self) -> str:
        return f"{self.kind} {format_pips(self.number)}"

    @staticmethod
    def from_hand(hand: Hand) -> "Row":
        """Return the hard or soft row for the total of `hand`, even if it is a pair."""
        return Row("soft" if hand.soft else "hard", hand.total)

    def with_card_count(self, card_count: int) -> "Row":
        """Return the card-count row for this hard or soft row."""
        return Row(f"{card_count}-card {self.kind}", self.number)

    @property
    def card_count(self) -> Optional[int]:
        return int(self.kind[0]) if self.kind[0].isdigit() else None

    @property
    def base_row(self) -> "Row":
        """The row that a card-count row overrides. Any other row returns itself."""
        return Row(self.kind.split()[-1], self.number)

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

#: The card-count rows of every hand that can have a choice of moves.
CARD_COUNT_ROWS = tuple(
    Row(kind, total).with_card_count(count)
    for count in range(3, max(CHARLIE_CARD_COUNTS))
    for kind, min_total in (("hard", min(2 * count, 12)), ("soft", 10 + count))
    for total in range(min_total, 21)
)

#: The pair row whose two cards make each total row, if there is one.
PAIR_ROW_BY_TOTAL = {row.total_row: row for row in ROWS if row.kind == "pair"}

#: A row, and the pips of an upcard.
CellKey = tuple[Row, int]


def list_rows(rules: Rules) -> tuple[Row, ...]:
    """Return every row that a chart can use under `rules`."""
    limit = rules.charlie or 0
    return (*ROWS, *(row for row in CARD_COUNT_ROWS if (row.card_count or 0) < limit))


def find_total_row(rules: Rules, hand: Hand) -> Row:
    """Return the most specific of `list_rows` for the total of `hand`."""
    row, card_count = Row.from_hand(hand), len(hand.cards)
    return row.with_card_count(card_count) if rules.charlie and card_count > 2 else row


def iterate_cell_keys(rows: Iterable[Row] = ROWS) -> Iterator[CellKey]:
    return ((row, upcard) for row in rows for upcard in UPCARDS)


def list_valid_cells(row: Row) -> list[Cell]:
    """Return the non-empty cells that `row` can have. Only a pair can be split."""
    if row.card_count:
        return [(HIT,), (STAND,)]
    cells = filter(None, CELL_BY_CODE.values())
    return [cell for cell in cells if row.kind == "pair" or SPLIT not in cell]


def find_first_legal(cell: Cell, legal_moves: tuple[str, ...]) -> str:
    """Return the first move of `cell` that is in `legal_moves`, or else stand."""
    for move in cell:
        if move in legal_moves:
            return move
    return STAND  # a split ace that may not hit, or a hand with no legal moves


class Chart:
    """A cell for every key of `ROWS`, and for any keys of `CARD_COUNT_ROWS`.

    A pair's row applies only if splitting is legal.
    `assumptions` are sentences that state how ambiguous codes in a file were read.
    """

    _card_count_cells: Mapping[tuple[int, bool, int, int], Cell] = {}

    def __init__(
        self, cells: Mapping[CellKey, Cell], assumptions: Iterable[str] = ()
    ) -> None:
        self.cells = dict(cells)
        self.assumptions = tuple(assumptions)
        # For fast lookup: [soft][total][upcard] and [pips][upcard].
        self._total_cells = self._build_lookup("hard"), self._build_lookup("soft")
        self._pair_cells = self._build_lookup("pair")
        self._card_count_cells = {
            (count, row.base_row.kind == "soft", row.number, upcard): cell
            for (row, upcard), cell in self.cells.items()
            if (count := row.card_count)
        }

    @property
    def rows(self) -> tuple[Row, ...]:
        """`ROWS`, followed by the card-count rows in which this chart has a cell."""
        own_rows = {row for row, _ in self.cells}
        return (*ROWS, *filter(own_rows.__contains__, CARD_COUNT_ROWS))

    def get_cell(self, key: CellKey) -> Cell:
        """Return the cell at `key`. A missing card-count cell follows its base row."""
        if key in self.cells:
            return self.cells[key]
        return self._get_inherited_cell(key)

    def _get_inherited_cell(self, key: CellKey) -> Cell:
        return (find_first_legal(self.cells[key[0].base_row, key[1]], HIT_OR_STAND),)

    def get_cells(self, rows: Iterable[Row]) -> dict[CellKey, Cell]:
        return {key: self.get_cell(key) for key in iterate_cell_keys(rows)}

    def remove_redundant_rows(self) -> "Chart":
        """Return a copy without the card-count rows that override nothing."""
        overriding_rows = [
            row
            for row in self.rows
            if not row.card_count
            or any(
                cell != self._get_inherited_cell(key)
                for key, cell in self.get_cells([row]).items()
            )
        ]
        return Chart(self.get_cells(overriding_rows), self.assumptions)

    def validate_card_counts(self, rules: Rules) -> None:
        """Raise `InputError` if a cell needs a card count that `rules` do not track."""
        if self._card_count_cells and not rules.charlie:
            row = self.rows[len(ROWS)]
            raise InputError(f"a play for {row} requires `charlie`")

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
        if self._card_count_cells:
            key = len(hand.cards), hand.soft, hand.total, upcard.pips
            cell = self._card_count_cells.get(key, cell)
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
        """Return the assumptions, and warnings for plays that `rules` never allow."""
        warnings = [*self.assumptions]
        if rules.charlie and any(
            (row.card_count or 0) >= rules.charlie for row in self.rows
        ):
            warnings.append(
                f"The chart's rows for {rules.charlie} or more cards are never used, "
                "because such a hand is a Charlie."
            )
        is_disabled = {
            DOUBLE: rules.double == "none",
            SPLIT: rules.split_hands == 1,
            SURRENDER: rules.surrender == "none",
        }
        used = {move for cell in self.cells.values() for move in cell}
        moves = [move for move in is_disabled if is_disabled[move] and move in used]
        if not moves:
            return warnings
        warning = f"These rules do not allow the chart to {join_alternatives(moves)}."
        if len(moves) > 1:
            warning += " The casino preset allows doubling and splitting."
        return [*warnings, warning]

    def get_codes_by_row(self) -> dict[str, list[str]]:
        """Return the codes against upcards 2 to ace, by row label."""
        return {
            str(row): [CODE_BY_CELL[self.get_cell((row, upcard))] for upcard in UPCARDS]
            for row in self.rows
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
