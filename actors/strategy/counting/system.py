"""A counting system: its tags, its indices, and its method of finding the count."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from statistics import fmean
from typing import Any, Optional, Union

from upcard.actors.files.input import FilePath
from upcard.actors.results.reportable import format_repr
from upcard.actors.strategy.charts.chart import (
    PAIR_ROW_BY_TOTAL,
    UPCARDS,
    CellKey,
    Chart,
    format_pips,
)
from upcard.actors.strategy.counting.index import (
    Index,
    IndexPlay,
    IndexTables,
    apply_indices,
)
from upcard.protocol.cards import FULL_DECK, Card
from upcard.protocol.errors import InputError
from upcard.protocol.messages import MAX_TRUE_COUNT
from upcard.protocol.parsing import parameter_context, parse_choice, parse_integer

RED_SEVEN_KEY = "red-7"
TRUE_COUNTS = range(-MAX_TRUE_COUNT, MAX_TRUE_COUNT + 1)
METHOD_OPTIONS = ("true_count", "deck_estimate", "initial_count", "side_count")
MAX_INITIAL_COUNT = 1000
ROUNDINGS = ("floor", "truncate", "round")

#: The mean tags of A, 2 to 9 and T. They may be fractional or unbalanced.
Tags = tuple[float, ...]

#: The multiple to which each estimate rounds the number of unseen cards.
DECK_UNITS = {"exact": 1, "half": 26, "full": 52}


@dataclass(frozen=True)
class CountMethod:
    """How a running count becomes the count that decides bets and plays.

    An `initial_count` of None is the system's usual one.
    """

    rounding: str = "floor"
    deck_estimate: str = "exact"
    initial_count: Optional[int] = None
    counts_aces: bool = False


@dataclass(frozen=True)
class CountingSystem:
    """Card tags by pips, and the indices at which play deviates from a chart.

    Tags are multiples of 0.5, which a float represents exactly. `indices[move][cell
    key]` has the counts for that move in that cell, and `insurance` is the minimum
    count for taking insurance. These are running counts if the tags are unbalanced.
    """

    name: str
    tags: dict[int, float]
    indices: IndexTables
    insurance: Optional[int] = None
    method: CountMethod = CountMethod()
    #: Overrides `tags[7]` for hearts and diamonds.
    red_seven_tag: Optional[float] = None
    #: The running count after a whole shoe, unless `method` has an initial count.
    default_pivot: int = field(default=0, compare=False)
    #: The method options that a count file sets, and that its indices assume.
    file_options: tuple[str, ...] = field(default=(), compare=False)

    def get_tag(self, card: Card) -> Fraction:
        if self.red_seven_tag is not None and card.name in ("7D", "7H"):
            return Fraction(self.red_seven_tag)
        return Fraction(self.tags[card.pips])

    @property
    def mean_tags(self) -> Tags:
        return tuple(
            fmean(self.get_tag(card) for card in FULL_DECK if card.pips == pips)
            for pips in range(1, 11)
        )

    @cached_property
    def deck_sum(self) -> int:
        """The sum of the tags of one deck. Equal tags come in pairs, so it is whole."""
        return int(sum(map(self.get_tag, FULL_DECK)))

    @property
    def is_balanced(self) -> bool:
        return not self.deck_sum

    @property
    def index_count(self) -> int:
        """The number of indices, including that for insurance."""
        return sum(map(len, self.indices.values())) + (self.insurance is not None)

    @property
    def count_name(self) -> str:
        """The name of the count that decides bets and plays."""
        return "true count" if self.is_balanced else "running count"

    def get_initial_count(self, decks: int) -> int:
        if self.method.initial_count is None:
            return self.default_pivot - self.deck_sum * decks
        return self.method.initial_count

    def compute_pivot(self, decks: int) -> int:
        """Return the running count after a whole shoe of `decks` decks."""
        return self.get_initial_count(decks) + self.deck_sum * decks

    def get_tags_by_key(self) -> dict[str, float]:
        """Return the tags under the keys of a count file."""
        tags = {format_pips(pips): self.tags[pips] for pips in UPCARDS}
        if self.red_seven_tag is not None:
            tags[RED_SEVEN_KEY] = self.red_seven_tag
        return tags

    def get_method_options(self) -> dict[str, Union[int, str]]:
        """Return the options that apply to this system, by parameter name."""
        method = self.method
        options: dict[str, Union[int, str]] = {}
        if self.is_balanced:
            options["true_count"] = method.rounding
            options["deck_estimate"] = method.deck_estimate
        if method.initial_count is not None:
            options["initial_count"] = method.initial_count
        if method.counts_aces:
            options["side_count"] = "aces"
        return options

    def list_method_phrases(self, decks: int) -> list[str]:
        """Return a phrase for each difference from a floored, exact true count."""
        method, default = self.method, CountMethod()
        initial_count = self.get_initial_count(decks)
        phrases = {
            f"unbalanced, starting at {initial_count}": not self.is_balanced,
            f"true count {method.rounding}": method.rounding != default.rounding,
            f"{method.deck_estimate}-deck estimate": (
                method.deck_estimate != default.deck_estimate
            ),
            "ace side count": method.counts_aces,
        }
        return list(filter(phrases.get, phrases))

    def replace_indices(self, plays: Iterable[IndexPlay]) -> "CountingSystem":
        """Return a copy with `plays` as its only indices."""
        indices: dict[str, dict[CellKey, Index]] = {}
        insurance = None
        for play in plays:
            if play.key:
                indices.setdefault(play.move, {})[play.key] = play.index
            else:
                [insurance] = play.index.boundaries
        return replace(self, indices=indices, insurance=insurance)

    def takes_insurance(self, true_count: int) -> bool:
        return self.insurance is not None and true_count >= self.insurance

    def build_charts(self, base_chart: Chart) -> dict[int, Chart]:
        """Return `base_chart` with the indices applied, for each true count."""
        changed_keys: dict[int, set[CellKey]] = {TRUE_COUNTS[0]: set(base_chart.cells)}
        for table in self.indices.values():
            for (row, upcard), index in table.items():
                # A pair's cell can depend on the indices of its total.
                rows = row, PAIR_ROW_BY_TOTAL.get(row, row)
                keys = [(each, upcard) for each in rows]
                # `base_chart` may lack the cell of a card-count row.
                for boundary in (TRUE_COUNTS[0], *index.boundaries):
                    changed_keys.setdefault(boundary, set()).update(keys)
        charts, cells = {}, dict(base_chart.cells)
        for true_count in TRUE_COUNTS:
            if true_count in changed_keys:
                for key in changed_keys[true_count]:
                    cells[key] = apply_indices(
                        base_chart, self.indices, key, true_count
                    )
                current_chart = Chart(cells)
            charts[true_count] = current_chart
        return charts

    def to_json(self) -> dict[str, object]:
        """Return the name, tags and indices, with the structure of a count file."""
        data: dict[str, object] = {"name": self.name}
        if self.insurance is not None:
            data["insurance"] = self.insurance
        data["tags"] = self.get_tags_by_key()
        for move, table in self.indices.items():
            data[move] = {
                f"{row} v {format_pips(upcard)}": index.to_toml_value()
                for (row, upcard), index in table.items()
            }
        return data

    def __repr__(self) -> str:
        return format_repr(self, repr(self.name), f"indices {self.index_count}")


def apply_method_options(
    system: CountingSystem, options: Mapping[str, object]
) -> CountingSystem:
    """Return `system` with `options`, which are keyed by `METHOD_OPTIONS`.

    A value of None is skipped. Raises `InputError` for an option that has no effect.
    """
    for name, value in options.items():
        if value is not None:
            with parameter_context(name):
                system = _apply_option(system, name, value)
    return system


def _apply_option(system: CountingSystem, name: str, value: object) -> CountingSystem:
    method = system.method
    if name == "side_count":
        parse_choice(value, "aces")
        if system.tags[1] == system.tags[10]:
            raise InputError(
                "cannot be used with a `count` that already tags an ace as a ten"
            )
        method = replace(method, counts_aces=True)
    elif name == "initial_count":
        initial_count = parse_integer(value, -MAX_INITIAL_COUNT, MAX_INITIAL_COUNT)
        if system.is_balanced:
            raise InputError(
                "cannot be used with a balanced `count`, which always starts at 0"
            )
        method = replace(method, initial_count=initial_count)
    elif not system.is_balanced:
        raise InputError(
            "cannot be used with an unbalanced `count`, which has no true count: "
            f"a deck's tags sum to {system.deck_sum:+}"
        )
    elif name == "true_count":
        method = replace(method, rounding=parse_choice(value, *ROUNDINGS))
    else:
        method = replace(method, deck_estimate=parse_choice(value, *DECK_UNITS))
    return replace(system, method=method)


def _create_system(name: str, *tags: float, **fields: Any) -> CountingSystem:
    """Return a system with `tags` for A, 2 to 9 and T, and any other `fields`."""
    return CountingSystem(name, dict(enumerate(tags, 1)), {}, **fields)


#: These have tags only, because indices depend on the rules.
BUILT_IN_SYSTEMS = {
    "hi-lo": _create_system("Hi-Lo", -1, 1, 1, 1, 1, 1, 0, 0, 0, -1),
    "ko": _create_system("KO", -1, 1, 1, 1, 1, 1, 1, 0, 0, -1, default_pivot=4),
    "red-7": _create_system("Red 7", -1, 1, 1, 1, 1, 1, 0, 0, 0, -1, red_seven_tag=1),
    "hi-opt-1": _create_system("Hi-Opt I", 0, 0, 1, 1, 1, 1, 0, 0, 0, -1),
    "hi-opt-2": _create_system("Hi-Opt II", 0, 1, 1, 2, 2, 1, 1, 0, 0, -2),
    "omega-2": _create_system("Omega II", 0, 1, 1, 2, 2, 2, 1, 0, -1, -2),
    "zen": _create_system("Zen", -1, 1, 1, 2, 2, 2, 1, 0, 0, -2),
    "halves": _create_system("Wong Halves", -1, 0.5, 1, 1, 1.5, 1, 0.5, 0, -0.5, -1),
}


def find_built_in_system(source: FilePath) -> Optional[CountingSystem]:
    """Return the system that `source` names. Case is ignored, and hyphens optional."""
    for name, system in BUILT_IN_SYSTEMS.items():
        if re.fullmatch(name.replace("-", "-?"), str(source).lower()):
            return system
    return None
