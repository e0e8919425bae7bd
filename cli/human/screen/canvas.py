"""A grid of styled terminal cells."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, get_character_cell_size
from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.style import Style

from upcard.cli.human.prompts import HelpLines, StyledText
from upcard.cli.terminal import ASCII_FALLBACKS, escape_text


class Region(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def get_row(self, index: int) -> "Region":
        """Return row `index`. A negative `index` counts from the bottom."""
        offset = index + self.height if index < 0 else index
        return Region(self.left, self.top + offset, self.width, 1)

    def split_top(self, height: int) -> tuple["Region", "Region"]:
        """Return the first `height` rows, and the remainder."""
        remainder = self._replace(top=self.top + height, height=self.height - height)
        return self._replace(height=height), remainder

    def split_left(self, width: int) -> tuple["Region", "Region"]:
        """Return the first `width` columns, and the remainder."""
        remainder = self._replace(left=self.left + width, width=self.width - width)
        return self._replace(width=width), remainder

    def center(self, width: int, height: int) -> "Region":
        """Return the central region of at most `width` by `height` cells."""
        width, height = min(width, self.width), min(height, self.height)
        left = self.left + (self.width - width) // 2
        return Region(left, self.top + (self.height - height) // 2, width, height)

    def divide(self, column_count: int, row_count: int = 1) -> list["Region"]:
        """Return equal regions in row-major order."""
        width, height = self.width // column_count, self.height // row_count
        left = self.left + self.width % column_count // 2
        return [
            Region(left + column * width, self.top + row * height, width, height)
            for row in range(row_count)
            for column in range(column_count)
        ]


class Canvas:
    """A rich renderable. Text is escaped, and clipped to its region and to the grid."""

    def __init__(self, width: int, height: int) -> None:
        self.region = Region(0, 0, width, height)
        self._characters = [[" "] * width for _ in range(height)]
        self._styles = [[Style.null()] * width for _ in range(height)]

    def fill(self, region: Region, style: str, character: str = " ") -> None:
        for index in range(region.height):
            self.write(region.get_row(index), (character * region.width, style))

    def write(self, region: Region, *parts: StyledText) -> None:
        """Write `parts` on the first row of `region`, over the existing background."""
        if not 0 <= region.top < self.region.height:
            return
        characters, styles = self._characters[region.top], self._styles[region.top]
        column, end = region.left, min(region.left + region.width, self.region.width)
        for text, style_name in parts:
            style = Style.parse(style_name or "none")
            for character in escape_text(text):
                size = get_character_cell_size(character)
                if column + size > end:
                    return
                if not size:  # a combining character
                    characters[max(column - 1, 0)] += character
                    continue
                characters[column : column + size] = [character, ""][:size]
                cell_style = styles[column].background_style + style
                styles[column : column + size] = [cell_style] * size
                column += size

    def write_lines(self, region: Region, lines: HelpLines) -> None:
        """Write as many of `lines` as fit, one on each row."""
        for index, line in enumerate(lines[: region.height]):
            self.write(region.get_row(index), *line)

    def write_centered(self, region: Region, *parts: StyledText) -> None:
        self.write(region.center(measure_text(parts), region.height), *parts)

    def write_first_fit(
        self, region: Region, alternatives: Sequence[Sequence[StyledText]]
    ) -> None:
        """Center the first of `alternatives` that fits, or else the last."""
        fitting = (each for each in alternatives if measure_text(each) <= region.width)
        self.write_centered(region, *next(fitting, alternatives[-1]))

    def __rich_console__(
        self, console: Console, options: ConsoleOptions
    ) -> Iterator[Segment]:
        for characters, styles in zip(self._characters, self._styles):
            if options.ascii_only:  # a longer fallback would shift the row
                characters = [
                    each.translate(ASCII_FALLBACKS)[-1:]
                    .encode("ascii", "replace")
                    .decode()
                    or " "
                    for each in characters
                ]
            for style, cells in groupby(zip(characters, styles), lambda cell: cell[1]):
                yield Segment("".join(character for character, _ in cells), style)
            yield Segment.line()


def truncate_cells(text: str, width: int) -> str:
    """Return `text`, or if it exceeds `width` cells, its start and an ellipsis."""
    if cell_len(text) <= width:
        return text
    while text and cell_len(text) >= width:
        text = text[:-1]
    return text + "…"


def measure_text(parts: Iterable[StyledText]) -> int:
    return sum(cell_len(escape_text(text)) for text, _ in parts)
