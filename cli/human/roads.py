"""Bac's scoreboards: the bead plate, the big road and the three derived roads."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from upcard.cli.human.prompts import HelpLines, StyledText, join_columns
from upcard.protocol.bac.rules import SIDES, TIE

ROW_COUNT = 6
#: The rows of one scoreboard, with its title.
BOARD_HEIGHT = ROW_COUNT + 1
RED, BLUE = "red", "blue"
COLORS = {"player": "dodger_blue1", "banker": "red1", TIE: "green3"}
COLORS |= {RED: COLORS["banker"], BLUE: COLORS["player"]}

#: How many columns of the big road each derived road looks back.
DERIVED_ROADS = {"Big eye boy": 1, "Small road": 2, "Cockroach pig": 3}
LEGEND = "Derived roads: r (red) repeats the big road's pattern; b (blue) breaks it."


class Marker(NamedTuple):
    """`value` is a side, or on a derived road, `RED` or `BLUE`."""

    value: str
    has_tie: bool = False


#: Markers by (column, row).
Grid = dict[tuple[int, int], Marker]


def build_bead_plate(winners: Sequence[str]) -> Grid:
    """Return every round in order, in column-major order."""
    return {divmod(i, ROW_COUNT): Marker(winner) for i, winner in enumerate(winners)}


def build_road(values: Sequence[str]) -> Grid:
    """Return a column for each streak. A streak that cannot descend turns right.

    A tie marks the previous win. An opening tie marks the first win, once there is one.
    """
    grid: Grid = {}
    start_column, column, row = -1, 0, 0
    for value in values:
        previous = grid.get((column, row))
        if value == TIE:
            if previous:
                grid[column, row] = Marker(previous.value, has_tie=True)
            continue
        if not previous or previous.value != value:
            start_column += 1
            while (start_column, 0) in grid:
                start_column += 1
            column, row = start_column, 0
        elif column > start_column or row + 1 == ROW_COUNT or (column, row + 1) in grid:
            column += 1
        else:
            row += 1
        grid[column, row] = Marker(value, has_tie=not previous and values[0] == TIE)
    return grid or build_bead_plate(values[:1])


def list_derived_colors(winners: Sequence[str], offset: int) -> list[str]:
    """Return the entries of the road that compares streaks `offset` apart.

    A new streak is red if the previous one was as long as the streak `offset` before
    that. A continued streak is blue if it has just outgrown the one `offset` before it.
    """
    wins = (winner for winner in winners if winner != TIE)
    lengths = [len([*streak]) for _, streak in groupby(wins)]
    colors = []
    for column in range(offset, len(lengths)):
        if column > offset:
            is_regular = lengths[column - 1] == lengths[column - 1 - offset]
            colors.append(RED if is_regular else BLUE)
        for row in range(1, lengths[column]):
            colors.append(BLUE if row == lengths[column - offset] else RED)
    return colors


def format_winner_counts(winners: Sequence[str]) -> str:
    return " ".join(f"{side[0].upper()}:{winners.count(side)}" for side in SIDES)


def render_roads(winners: Sequence[str], shoe_start: int, width: int) -> HelpLines:
    """Return the bead plate and the big road, and below them the derived roads.

    Each of the two has `BOARD_HEIGHT` rows. The roads start at index `shoe_start`.
    """
    shoe, bead_width = winners[shoe_start:], width * 2 // 5
    totals = format_winner_counts(shoe)
    boards = [
        _render_board("Bead plate", build_bead_plate(winners), bead_width),
        _render_board(f"Big road  {totals}", build_road(shoe), width - bead_width),
    ]
    derived_boards = [
        _render_board(title, build_road(list_derived_colors(shoe, offset)), width // 3)
        for title, offset in DERIVED_ROADS.items()
    ]
    return [
        *join_columns(boards, bead_width),
        *join_columns(derived_boards, width // 3),
    ]


def _render_board(title: str, grid: Grid, width: int) -> HelpLines:
    """Return as many of the last columns of `grid` as fit, two cells for each."""
    column_count = (width - 1) // 2
    last_column = max((column for column, _ in grid), default=0)
    first_column = max(0, last_column + 1 - column_count)
    rule = "─" * (width - len(title) - 3)
    lines: list[list[StyledText]] = [
        [("─", "dim"), (f" {title} ", "bold"), (rule, "dim")]
    ]
    for row in range(ROW_COUNT):
        lines.append([(" ", "")])
        for column in range(first_column, first_column + column_count):
            if marker := grid.get((column, row)):
                letter = marker.value[0]
                letter = letter.upper() if marker.value in SIDES else letter
                lines[-1].append((letter, f"bold {COLORS[marker.value]}"))
                lines[-1].append(("/" if marker.has_tie else " ", COLORS[TIE]))
            else:
                lines[-1].append(("· ", "dim"))
    return lines
