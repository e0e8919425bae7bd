"""The contenders of a comparison: their names, and which of them end together."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Optional

from upcard.actors.runtime.config import AnyPlayer, RunConfig
from upcard.protocol.rules import Rules

MAX_CONTENDERS = 36


@dataclass(frozen=True)
class Contender:
    """A player with its own `rules`; None selects those of the comparison.

    With a `spread`, a counter that has no ramp gets the best one whose maximum bet is
    at most `spread` times its minimum. `labels`, such as `{"penetration": "75%"}`, are
    appended to its name. A report plots the results against the last numeric label.
    """

    player: AnyPlayer = None
    rules: Optional[Rules] = None
    spread: Optional[int] = None
    labels: Mapping[str, str] = field(default_factory=dict)


def format_labels(labels: Mapping[str, object]) -> str:
    """Return the suffix that `labels` add to a name."""
    return "".join(f", {name} {value}" for name, value in labels.items())


def assign_names(
    configs: Sequence[RunConfig], contenders: Sequence[Contender]
) -> list[RunConfig]:
    """Return `configs` with distinct names, which end with the contenders' labels.

    Equal names are extended with the rules that differ, then the ramps, then wonging
    and other players, and finally with their positions.
    """
    names = [config.name for config in configs]
    suffixes = [format_labels(contender.labels) for contender in contenders]
    settings = [c.classes.game.rulebook.get_settings(c.rules) for c in configs]

    def extend_duplicates(get_extension: Callable[[int], str]) -> None:
        keys = list(zip(names, suffixes))
        extensions = [get_extension(index) for index in range(len(keys))]
        variant_counts = Counter(key for key, _ in set(zip(keys, extensions)))
        for index, key in enumerate(keys):
            if variant_counts[key] > 1:
                names[index] += extensions[index]

    def format_ramp(index: int) -> str:
        counting = configs[index].player.counting
        return f", ramp {counting.ramp}" if counting else ""

    def format_table(index: int) -> str:
        player = configs[index].player
        return player.format_label().removeprefix(player.name + format_ramp(index))

    def format_rules(index: int) -> str:
        return format_labels(
            {
                name: "none" if value is None else value
                for name, value in settings[index].items()
                if any(other[name] != value for other in settings)
            }
        )

    for get_extension in (format_rules, format_ramp, format_table):
        extend_duplicates(get_extension)
    names = [name + suffix for name, suffix in zip(names, suffixes)]
    return [
        replace(config, name=f"{name} #{number}" if names.count(name) > 1 else name)
        for number, (config, name) in enumerate(zip(configs, names), 1)
    ]


def find_leader_indices(configs: Sequence[RunConfig]) -> list[int]:
    """Return, for each of `configs`, the first one with about as many hands per shoe.

    A contender stops at the same shoe as its leader, so that all their shoes pair up.
    """
    keys = []
    for config in configs:
        player, counting = config.player, config.player.counting
        changes_shoe_length = counting and (
            counting.wong_out is not None or counting.ramp.max_hand_count > 1
        )
        table = config.terms.rules, config.terms.scored_seats
        keys.append((table, player if changes_shoe_length else None))
    return [keys.index(key) for key in keys]
