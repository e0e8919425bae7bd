"""Reads chart files in common layouts. Ambiguous input is an error."""

from collections.abc import Sequence
from pathlib import Path

from upcard.actors.files.input import FilePath, file_context
from upcard.actors.strategy.charts.builder import build_chart
from upcard.actors.strategy.charts.chart import Chart
from upcard.actors.strategy.charts.entries import Entry, Role, resolve_rows
from upcard.actors.strategy.charts.grammar import find_heading_in_name
from upcard.actors.strategy.charts.grids import Grid, read_grids, split_sheet_name
from upcard.actors.strategy.charts.scanner import scan_grid
from upcard.protocol.errors import InputError

MAX_FILES = 10
MAX_ENTRIES = 10_000  # in one file; a complete chart has 380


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
        return build_chart(entries, double_after_split, " + ".join(map(str, paths)))
    except InputError as error:
        raise InputError(error.problem + hint) from None


def _read_entries(path: str, grids: list[Grid], is_partial_chart: bool) -> list[Entry]:
    file_heading = find_heading_in_name(Path(path).stem) if is_partial_chart else None
    entries = []
    for grid in grids:
        name_heading = find_heading_in_name(grid.sheet_name) or file_heading
        entries += resolve_rows(scan_grid(grid), name_heading)
        if len(entries) > MAX_ENTRIES:
            raise InputError(f"{path}: has more than {MAX_ENTRIES:,} plays")
    if all(entry.role is Role.DEFAULT for entry in entries):
        raise InputError(
            f"{path}: contains no chart: expected a header row with the upcards 2 to "
            "10 and A, or with columns named hand, upcard and play"
        )
    return entries
