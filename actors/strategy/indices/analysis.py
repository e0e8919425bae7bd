"""The complete result of `upcard indices`."""

from dataclasses import dataclass
from typing import Optional, Union

from upcard.actors.files.input import FilePath
from upcard.actors.results.reportable import Reportable, Tables, format_repr
from upcard.actors.strategy.counting.configuration import configure_counting_system
from upcard.actors.strategy.counting.index import format_cell_key
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.actors.strategy.counting.writer import format_count_file
from upcard.actors.strategy.indices.plays import IndexPlay, build_system
from upcard.actors.strategy.indices.selection import parse_index_count, select_plays
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.errors import InputError


@dataclass(frozen=True)
class IndexAnalysis(Reportable):
    """The result of `generate_indices`.

    `plays` are in order of descending gain, and `system` has them as its indices.
    """

    rules: Rules
    system: CountingSystem
    plays: list[IndexPlay]
    betting_correlation: float
    insurance_correlation: float

    @property
    def insurance(self) -> Optional[int]:
        """The minimum count for insurance, or None if `plays` omit it."""
        return self.system.insurance

    @property
    def gain(self) -> float:
        """The estimated gain of all `plays`, in units per 100 rounds."""
        return sum(play.gain for play in self.plays)

    def format_toml(self) -> str:
        """Return the text of a count file for `system`."""
        return format_count_file(self.system)

    def as_dict(self) -> dict[str, object]:
        """Return the analysis under its public JSON keys."""
        insurance_gains = (play.gain for play in self.plays if not play.key)
        return {
            "game": self.rules.game,
            "rules": self.rules,
            "count": self.system.name,
            "tags": self.system.get_tags_by_key(),
            "method": self.system.get_method_options(),
            "betting_correlation": self.betting_correlation,
            "insurance_correlation": self.insurance_correlation,
            "gain": self.gain,
            "insurance": self.insurance,
            "insurance_gain": next(insurance_gains, None),
            "indices": [
                {
                    "move": play.move,
                    "cell": format_cell_key(play.key),
                    "index": play.index.boundaries[0],
                    "gain": play.gain,
                    "counts": play.index.as_dict(),
                    "crossings": play.crossings,
                }
                for play in self.plays
                if play.key
            ],
        }

    def get_tables(self) -> Tables:
        """Return the rows of each table. See docs/python.md."""
        figures = ("betting_correlation", "insurance_correlation", "gain")
        return {
            "summary": [{name: getattr(self, name) for name in figures}],
            "indices": [play.build_row() for play in self.plays],
            "tags": [
                {"card": key, "tag": tag}
                for key, tag in self.system.get_tags_by_key().items()
            ],
        }

    def __repr__(self) -> str:
        return format_repr(
            self,
            repr(self.system.name),
            f"plays {len(self.plays)}",
            f"betting correlation {self.betting_correlation:.2f}",
            f"insurance correlation {self.insurance_correlation:.2f}",
        )


def generate_indices(
    rules: Rules,
    count: FilePath = "hi-lo",
    indices: Union[int, str] = "all",
    *,
    initial_count: Union[None, int, str] = None,
    side_count: Optional[str] = None,
    true_count: Optional[str] = None,
    deck_estimate: Optional[str] = None,
) -> IndexAnalysis:
    """Generate the indices for the tags of `count` under `rules`.

    `count` is the name of a built-in system, or the path of a count file, whose own
    indices are replaced. `indices` is the number of plays to keep, `all` or `none`.
    The keyword arguments are those of `blackjack.strategy`.
    """
    # Imported lazily, because numpy is slow to import.
    from upcard.actors.strategy.indices.correlations import (
        compute_betting_correlation,
        compute_insurance_correlation,
    )

    if not isinstance(rules, Rules):
        raise InputError("must be blackjack rules", "rules")
    index_count = parse_index_count(indices)
    system = configure_counting_system(
        count,
        rules,
        indices,
        initial_count=initial_count,
        side_count=side_count,
        true_count=true_count,
        deck_estimate=deck_estimate,
    )
    plays = select_plays(rules, system, "all")[:index_count]
    return IndexAnalysis(
        rules,
        build_system(system, plays),
        plays,
        compute_betting_correlation(rules, system),
        compute_insurance_correlation(system),
    )
