"""The result of `upcard indices`: a system's indices, and its correlations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Optional, Union

from upcard.actors.files.input import FilePath
from upcard.actors.results.reportable import Reportable, Tables, format_repr
from upcard.actors.strategy.counting.count_file import format_count_file
from upcard.actors.strategy.counting.counter import build_count_tables
from upcard.actors.strategy.counting.index import IndexPlay, format_cell_key
from upcard.actors.strategy.counting.system import CountingSystem
from upcard.actors.strategy.indices.selection import (
    configure_counting_system,
    parse_index_count,
    select_plays,
)
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.cards import Card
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
                    "counts": play.index.to_json(),
                    "crossings": play.crossings,
                }
                for play in self.plays
                if play.key
            ],
        }

    def get_tables(self) -> Tables:
        """Return the rows of each table, by its name."""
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
        system.replace_indices(plays),
        plays,
        compute_betting_correlation(rules, system),
        compute_insurance_correlation(system),
    )


def compute_betting_correlation(rules: Rules, system: CountingSystem) -> float:
    """Return the correlation of the betting count with the effects of removal."""
    tags = build_count_tables(system, rules.decks).bet_tags
    return _compute_correlation(tags, _list_effects_of_removal(rules))


@lru_cache
def _list_effects_of_removal(rules: Rules) -> tuple[Optional[float], ...]:
    from upcard.actors.strategy.solver import solver  # numpy is slow to import

    return (*solver(rules).compute_effects_of_removal().values(),)


def compute_insurance_correlation(system: CountingSystem) -> float:
    """Return the correlation of the tags with the effects of removal on insurance."""
    tags = build_count_tables(system, decks=1).play_tags
    return _compute_correlation(tags, [0] * 9 + [-1])


def _compute_correlation(
    tags: Mapping[Card, int], effects: Sequence[Optional[float]]
) -> float:
    """Correlate over the 52 cards of `tags`. `effects` are for A, 2 to 9 and T."""
    import numpy as np

    pairs = [(tag, effects[card.pips - 1]) for card, tag in tags.items()]
    return float(np.corrcoef(np.array(pairs, float).T)[0, 1])
