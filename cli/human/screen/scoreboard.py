"""Bac's scoreboards: the bead plate and the big road."""

from collections.abc import Sequence
from typing import NamedTuple

from upcard.cli.human.screen.canvas import Canvas, Region
from upcard.protocol.bac.rules import TIE

ROW_COUNT = 6
SIDE_COLORS = {"player": "dodger_blue1", "banker": "red1", "tie": "green3"}


class Marker(NamedTuple):
    winner: str
    has_tie: bool = False


#: Markers by (column, row).
Grid = dict[tuple[int, int], Marker]


def build_bead_plate(winners: Sequence[str]) -> Grid:
    """Return every round in order, in column-major order."""
    return {divmod(i, ROW_COUNT): Marker(winner) for i, winner in enumerate(winners)}


def build_big_road(winners: Sequence[str]) -> Grid:
    """Return a column for each streak. A streak that cannot descend turns right.

    A tie marks the previous win. An opening tie marks the first win, once there is one.
    """
    grid: Grid = {}
    start_column, column, row = -1, 0, 0
    for winner in winners:
        previous = grid.get((column, row))
        if winner == TIE:
            if previous:
                grid[column, row] = Marker(previous.winner, has_tie=True)
            continue
        if not previous or previous.winner != winner:
            start_column += 1
            while (start_column, 0) in grid:
                start_column += 1
            column, row = start_column, 0
        elif column > start_column or row + 1 == ROW_COUNT or (column, row + 1) in grid:
            column += 1
        else:
            row += 1
        grid[column, row] = Marker(winner, has_tie=not previous and winners[0] == TIE)
    return grid or build_bead_plate(winners[:1])


def draw_grid(canvas: Canvas, region: Region, grid: Grid) -> None:
    """Draw as many of the last columns of `grid` as fit, two cells for each."""
    column_count = region.width // 2
    last_column = max((column for column, _ in grid), default=0)
    first_column = max(0, last_column + 1 - column_count)
    for row in range(ROW_COUNT):
        parts = []
        for column in range(first_column, first_column + column_count):
            if marker := grid.get((column, row)):
                style = f"bold {SIDE_COLORS[marker.winner]}"
                parts.append((marker.winner[0].upper(), style))
                parts.append(("/" if marker.has_tie else " ", SIDE_COLORS[TIE]))
            else:
                parts.append(("· ", "dim"))
        canvas.write(region.get_row(row), *parts)
