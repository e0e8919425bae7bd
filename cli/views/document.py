"""A rendered result that is independent of the output format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Union


@dataclass(frozen=True)
class ChartCell:
    """A cell of a strategy chart. `code` is its text, and `move` sets its colour."""

    code: str
    move: str
    is_mistake: bool = False

    def list_parts(self) -> list[str]:
        """Return the displayed text, split where a line may break: after each `/`."""
        return (self.code + "*" * self.is_mistake).replace("/", "/ ").split(" ")


@dataclass(frozen=True)
class TextTable:
    """A table with labels in its first column, and numbers or chart cells after it."""

    header: Sequence[str]
    rows: Sequence[Sequence[Union[str, ChartCell]]]
    title: str = ""
    note: str = ""

    @property
    def is_chart(self) -> bool:
        return any(isinstance(cell, ChartCell) for row in self.rows for cell in row)


@dataclass(frozen=True)
class Document:
    """A result's parts in display order. `metadata` has the rules, seed and so on."""

    headline: str
    sentences: Sequence[str] = ()
    tables: Sequence[TextTable] = ()
    metadata: dict[str, str] = field(default_factory=dict)
