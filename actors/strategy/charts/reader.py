"""Reads chart files into a chart. Ambiguous or incomplete input is an error."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Optional

from upcard.actors.files.input import FilePath, file_context
from upcard.actors.strategy.charts.chart import (
    CARD_COUNT_ROWS,
    CELL_BY_CODE,
    CODE_BY_CELL,
    ROWS,
    UPCARDS,
    Cell,
    CellKey,
    Chart,
    Row,
    format_pips,
    iterate_cell_keys,
)
from upcard.actors.strategy.charts.grammar import (
    find_heading_in_name,
    format_invalid_text,
    is_label,
    normalize_code,
    normalize_text,
    parse_code,
    parse_label,
    parse_pair_number,
    remove_surrender_prefix,
)
from upcard.actors.strategy.charts.grids import Grid, read_grids, split_sheet_name
from upcard.actors.strategy.charts.scanner import scan_grid
from upcard.actors.strategy.charts.tables import Entry, Role
from upcard.protocol.blackjack.rules import SURRENDER
from upcard.protocol.errors import InputError, quote_value

MAX_FILES = 10
MAX_ENTRIES = 10_000  # in one file; a complete chart has 380

#: Numbers that label a pair by its total, and cannot be a rank.
PAIR_TOTALS = range(12, 21, 2)


def read_chart(paths: Sequence[FilePath], double_after_split: bool) -> Chart:
    """Return the chart that the files at `paths` define together.

    A path such as `FILE.xlsx:Sheet` selects one sheet of a workbook.
    `double_after_split` selects the meaning of conditional splits such as `Y/N`.
    """
    if len(paths) > MAX_FILES:
        raise InputError(f"has {len(paths)} files; the limit is {MAX_FILES}")
    entries, hint = [], ""
    try:
        for path, sheet_name in map(split_sheet_name, paths):
            with file_context(path):
                grids = read_grids(path, sheet_name)
            if len(grids) > 1:
                hint = f"; to read only one sheet, specify {path}:SHEET"
            entries += _read_entries(path, grids, len(paths) > 1)
        builder = _ChartBuilder(entries, double_after_split)
        return builder.build_chart(" + ".join(map(str, paths)))
    except InputError as error:
        raise InputError(error.problem + hint) from None


def _read_entries(path: str, grids: list[Grid], is_partial_chart: bool) -> list[Entry]:
    file_heading = find_heading_in_name(Path(path).stem) if is_partial_chart else None
    entries = []
    for grid in grids:
        name_heading = find_heading_in_name(grid.sheet_name) or file_heading
        entries += _resolve_rows(scan_grid(grid), name_heading)
        if len(entries) > MAX_ENTRIES:
            raise InputError(f"{path}: has more than {MAX_ENTRIES:,} plays")
    if all(entry.role is Role.DEFAULT for entry in entries):
        raise InputError(
            f"{path}: contains no chart: expected a header row with the upcards 2 to "
            "10 and A, or with columns named hand, upcard and play"
        )
    return entries


def _resolve_rows(entries: list[Entry], name_heading: Optional[str]) -> list[Entry]:
    """Return the `entries` of one grid, with `rows` parsed from their labels.

    `name_heading`, from the file or sheet name, applies to entries with no heading.
    It is ignored if the grid marks its soft rows itself, as a complete chart does.
    """
    if not any(map(_is_marked_soft, entries)):
        entries = [
            entry._replace(heading=entry.heading or name_heading)
            if entry.role is not Role.DEFAULT
            else entry
            for entry in entries
        ]
    total_prefixes = {
        _get_prefix(entry)
        for entry in entries
        if parse_pair_number(entry.label, entry.heading) in PAIR_TOTALS
    }
    resolved_entries = []
    for entry in entries:
        label, has_prefix = remove_surrender_prefix(entry.label)
        if entry.role is Role.PLAY and (has_prefix or entry.heading == "surrender"):
            entry = entry._replace(role=Role.SURRENDER)
        with file_context(entry.location):
            rows = _parse_rows(entry, label, _get_prefix(entry) in total_prefixes)
        resolved_entries.append(entry._replace(rows=tuple(rows)))
    return resolved_entries


def _is_marked_soft(entry: Entry) -> bool:
    rows = parse_label(entry.label, entry.heading)
    return entry.role is Role.PLAY and any(row.kind == "soft" for row in rows)


def _get_prefix(entry: Entry) -> str:
    return normalize_text(entry.label).rstrip("0123456789")


def _parse_rows(entry: Entry, label: str, are_pairs_by_total: bool) -> list[Row]:
    number = parse_pair_number(label, entry.heading)
    if number and are_pairs_by_total:
        if number % 2:
            raise InputError(
                f"{quote_value(entry.label)} is odd, but other pairs are labelled by "
                "total; use labels such as 8,8"
            )
        return [Row("pair", 1 if number == 22 else number // 2)]
    if rows := parse_label(label, entry.heading):
        return rows
    hint = "use a label such as hard 16, 17+, A7, soft 18 or 8,8"
    if not label:
        raise InputError(f"missing row label; {hint}")
    cause = "is not a hand"
    if entry.heading and is_label(label):
        cause += f" in a table of {entry.heading} hands"
    raise InputError(format_invalid_text(entry.label, f"{cause}; {hint}"))


#: The normalized codes that select or decline surrender in a surrender table.
SURRENDER_CODES = ("y", "r", "true")
NO_SURRENDER_CODES = ("n", "false")


class _ChartBuilder:
    """Accumulates the cells of `entries`, with their locations for error messages."""

    def __init__(self, entries: list[Entry], double_after_split: bool) -> None:
        self.entries, self.double_after_split = entries, double_after_split
        self.has_explicit_ds = any(
            entry.role is Role.PLAY and normalize_code(entry.code) == "ds"
            for entry in entries
        )
        self.cells: dict[CellKey, Cell] = {}
        self.locations: dict[CellKey, str] = {}
        self.assumed_ds_rows: set[Row] = set()

    def build_chart(self, source: str) -> Chart:
        """Return the chart. `source` names its files in an error."""
        self._apply_entries(Role.PLAY, self.add_play)
        self._apply_entries(Role.COMMENTED_OUT, self.check_replacement)
        self._apply_entries(Role.DEFAULT, self.add_default)
        self.check_upcards()
        with file_context(source):
            self.fill_outer_rows()
        self._apply_entries(Role.SURRENDER, self.add_surrender)
        keys = iterate_cell_keys(ROWS + CARD_COUNT_ROWS)
        cells = {key: self.cells[key] for key in keys if key in self.cells}
        return Chart(cells, self.list_assumptions())

    def _apply_entries(self, role: Role, apply: Callable[[Entry, Row], None]) -> None:
        for entry in self.entries:
            if entry.role is role:
                name = f"{quote_value(entry.label)} against {format_pips(entry.upcard)}"
                with file_context(f"{entry.location}: {name}"):
                    for row in entry.rows:
                        apply(entry, row)

    def _parse_cell(self, entry: Entry, row: Row) -> Cell:
        return parse_code(
            entry.code, row, self.double_after_split, self.has_explicit_ds
        )

    def _create_conflict_error(self, code: str, key: CellKey) -> InputError:
        location = self.locations.get(key, "the default row").replace(": ", ", ", 1)
        return InputError(
            f"{code} for {key[0]} conflicts with "
            f"{CODE_BY_CELL[self.cells[key]]} in {location}"
        )

    def add_play(self, entry: Entry, row: Row) -> None:
        key, cell = (row, entry.upcard), self._parse_cell(entry, row)
        if self.cells.setdefault(key, cell) != cell:
            raise self._create_conflict_error(CODE_BY_CELL[cell], key)
        self.locations.setdefault(key, entry.location)
        if cell == CELL_BY_CODE["Ds"] and normalize_code(entry.code) == "d":
            self.assumed_ds_rows.add(row)

    def add_default(self, entry: Entry, row: Row) -> None:
        if (row, entry.upcard) not in self.cells:
            self.add_play(entry, row)

    def check_replacement(self, entry: Entry, row: Row) -> None:
        if (row, entry.upcard) not in self.cells:
            raise InputError(
                f"the only row for {row} is commented out; remove the # or the row"
            )

    def add_surrender(self, entry: Entry, row: Row) -> None:
        """Prefix the existing cell with surrender if `entry` selects it."""
        key, code = (row, entry.upcard), normalize_code(entry.code)
        if not code:
            return
        if row.card_count:
            raise InputError(f"{row} cannot surrender; remove the row")
        cell = self.cells[key]
        play = cell or self.cells[row.total_row, entry.upcard]
        fallback = tuple(move for move in play if move != SURRENDER)
        surrender_cell = (SURRENDER, *fallback)
        if code in NO_SURRENDER_CODES:
            new_cell = cell if SURRENDER not in cell else fallback
        elif code in SURRENDER_CODES:
            new_cell = surrender_cell
        else:
            new_cell = self._parse_cell(entry, row)
        if new_cell not in (cell, surrender_cell) or new_cell not in CODE_BY_CELL:
            raise self._create_conflict_error(quote_value(entry.code), key)
        if new_cell != cell:
            self.cells[key], self.locations[key] = new_cell, entry.location

    def check_upcards(self) -> None:
        """Raise `InputError` if a hand has plays against only some upcards."""
        for (row, _), location in self.locations.items():
            missing = [pips for pips in UPCARDS if (row, pips) not in self.cells]
            if missing:
                upcards = ", ".join(map(format_pips, missing))
                raise InputError(f"{location}: {row} has no play against {upcards}")

    def fill_outer_rows(self) -> None:
        """Add default cells outside the range of the parsed rows of each kind."""
        for kind in ("hard", "soft", "pair"):
            rows = [row for row in ROWS if row.kind == kind]
            parsed = [index for index, row in enumerate(rows) if (row, 2) in self.cells]
            if not parsed and kind != "pair":
                raise InputError(
                    f"there are no rows for {kind} totals outside a surrender table; "
                    "if they are in another file, specify both, as in hard.csv+soft.csv"
                )
            # High pairs have no safe default, so pair rows must extend to aces.
            end_index = len(rows) if kind == "pair" else parsed[-1]
            for index, row in enumerate(rows):
                if parsed and parsed[0] < index < end_index and index not in parsed:
                    raise InputError(f"there is no row for {_format_row(row)}")
                code = "N" if kind == "pair" else "H" if index < parsed[0] else "S"
                for upcard in UPCARDS:
                    self.cells.setdefault((row, upcard), CELL_BY_CODE[code])

    def list_assumptions(self) -> list[str]:
        if not self.assumed_ds_rows:
            return []
        rows = ", ".join(map(str, sorted(self.assumed_ds_rows)))
        return [
            f"The chart's D on {rows} is read as Ds (double, else stand). "
            "Write Dh or Ds to specify it."
        ]


def _format_row(row: Row) -> str:
    return f"{row} (A,{row.number - 11})" if row.kind == "soft" else str(row)
