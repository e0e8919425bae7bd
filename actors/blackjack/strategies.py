"""The built-in blackjack strategies: a chart, with an optional counting system."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Optional, Union

from upcard.actors.blackjack.counting_player import CountingPlan, CountingPlayer
from upcard.actors.blackjack.players import ChartPlayer, Player
from upcard.actors.files.input import FilePath
from upcard.actors.game import player_specs as specs
from upcard.actors.results.reportable import format_repr
from upcard.actors.strategy.chart_loader import (
    create_built_in_chart,
    load_chart,
    split_chart_paths,
)
from upcard.actors.strategy.charts.chart import Chart
from upcard.actors.strategy.counting.counter import CardCounter, build_count_tables
from upcard.actors.strategy.counting.ramp import FLAT_RAMP, Ramp
from upcard.actors.strategy.counting.system import CountingSystem, find_built_in_system
from upcard.actors.strategy.indices.selection import (
    IndexSelection,
    resolve_counting_system,
)
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.errors import InputError
from upcard.protocol.messages import MAX_TRUE_COUNT
from upcard.protocol.money import DOLLAR
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.structs import replace_fields
from upcard.protocol.terms import MAX_SEATS, Seat


@dataclass(frozen=True)
class Strategy(specs.Strategy):
    """Plays `chart`. With a counting `system`, applies its indices and bets `ramp`.

    A counter plays `spots` hands each round. It also has optional wonging counts, and a
    number of `other_players` who sit ahead of it and play basic strategy.
    `fill_table` sets `decks`.
    """

    chart: Chart = Chart({})
    system: Optional[CountingSystem] = None
    ramp: Ramp = FLAT_RAMP
    input_paths: tuple[str, ...] = ()
    decks: int = 0
    wong_in: Optional[int] = None
    wong_out: Optional[int] = None
    other_players: int = 0
    #: Whether a count file has only tags, and the user has not chosen `indices`.
    lacks_indices: bool = False
    spots: int = 1

    @cached_property
    def charts(self) -> dict[int, Chart]:
        """The chart for each true count. Without a system, the only key is 0."""
        return self.system.build_charts(self.chart) if self.system else {0: self.chart}

    @cached_property
    def plan(self) -> Optional[CountingPlan]:
        if not self.system:
            return None
        bets = {count: self.ramp.get_bet(count, self.unit) for count in self.charts}
        tables = build_count_tables(self.system, self.decks)
        return CountingPlan(
            self.system, tables, self.charts, bets, self.wong_in, self.wong_out
        )

    def __getstate__(self) -> dict[str, object]:
        """A worker rebuilds `plan`, whose cache cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "plan"}

    def create_player(self) -> Player:
        return CountingPlayer(self.plan) if self.plan else ChartPlayer(self.chart)

    @property
    def default_bet(self) -> Optional[int]:
        return self.ramp.implied_unit

    @property
    def counting(self) -> Optional["Strategy"]:
        return self if self.system else None

    def create_seat(self, rules: Rules, bet: int, max_bet: Optional[int]) -> Seat:
        if not self.system:
            return super().create_seat(rules, bet, max_bet)
        needs_own_table = {
            "ramp": self.ramp.max_hand_count > 1,
            "spots": self.spots > 1,
            "wong_out": self.wong_out is not None,
            "other_players": self.other_players > 0,
        }
        for parameter in filter(needs_own_table.get, needs_own_table):
            problem = "cannot be used with `seat` or a custom `dealer`"
            raise InputError(problem, parameter)
        return self.fill_table(rules, bet, max_bet)[0].replace(has_own_table=False)

    def fill_table(self, rules: Rules, bet: int, max_bet: Optional[int]) -> list[Seat]:
        """A counter sits behind its `other_players`, and only its seat is scored."""
        if not self.system:
            return super().fill_table(rules, bet, max_bet)
        counter = replace(self, unit=bet, decks=rules.decks)
        validate_counter(counter, rules)
        if self.spots > 1:
            steps = [step._replace(hand_count=self.spots) for step in self.ramp.steps]
            counter = replace(counter, ramp=replace(self.ramp, steps=tuple(steps)))
        other_player = Strategy("basic", chart=create_built_in_chart(rules, "basic"))
        other_seat = Seat(DOLLAR, DOLLAR, is_scored=False, player=other_player)
        # Unequal limits force a bet request, whose response reports the true count.
        highest_bet = max(counter.ramp.list_bets(bet))
        own_seat = Seat(0, highest_bet, has_own_table=True, player=counter)
        return [*[other_seat] * self.other_players, own_seat]

    def compute_exact_mean(self, rules: Rules) -> Optional[float]:
        # Imported lazily, because numpy is slow to import.
        from upcard.actors.strategy.solver import solver

        if self.system:
            return None
        return solver(rules, self.unit).compute_mean(self.chart)

    def to_json(self) -> dict[str, object]:
        data = super().to_json() | {"chart": self.chart.get_codes_by_row()}
        if self.system:
            data |= {"count": self.system.to_json(), "ramp": str(self.ramp)}
            data |= {"method": self.system.get_method_options()}
            data |= {"wong_in": self.wong_in, "wong_out": self.wong_out}
        return data

    def list_input_paths(self) -> list[str]:
        return list(self.input_paths)

    def format_label(self) -> str:
        """Return the name, followed by how a counter bets."""
        parts = {
            f"ramp {self.ramp}": self.system is not None,
            f"in at {self.wong_in}": self.wong_in is not None,
            f"out at {self.wong_out}": self.wong_out is not None,
            f"spots {self.spots}": self.spots > 1,
            f"other players {self.other_players}": self.other_players > 0,
        }
        return ", ".join([self.name, *filter(parts.get, parts)])

    def list_warnings(self, rules: Rules) -> list[str]:
        """Return the chart's warnings, and the assumptions of a counter."""
        warnings = self.chart.list_warnings(rules)
        if self.system and self.lacks_indices:
            warnings.append(
                f"The count file of {self.system.name} has no indices, so it never "
                "changes a play or insures. Set indices to generate them."
            )
        if self.wong_out is not None:
            warnings.append("Moving to a fresh shoe is assumed to take no time.")
        return warnings

    def __repr__(self) -> str:
        return format_repr(self, repr(self.format_label()))


def validate_counter(counter: Strategy, rules: Rules) -> None:
    """Raise `InputError` if `counter` cannot play `rules`, or would never bet."""
    assert counter.plan
    counter.charts[0].validate_card_counts(rules)
    hand_count = counter.ramp.max_hand_count
    wong_in, wong_out = counter.wong_in, counter.wong_out
    if hand_count > 1 and counter.spots > 1:
        raise InputError("cannot be used with a `ramp` of several hands", "spots")
    if counter.other_players + max(hand_count, counter.spots) > MAX_SEATS:
        problem = f"and the counter's own hands need more than {MAX_SEATS} seats"
        raise InputError(problem, "other_players")
    if min(counter.ramp.list_bets(counter.unit)) < counter.unit:
        raise InputError("has a step below `bet`, the table's minimum", "ramp")
    first_count = CardCounter(counter.plan.tables).get_betting_count()
    if wong_out is not None and wong_out >= first_count:
        problem = f"must be below a fresh shoe's count of {first_count}"
        raise InputError(problem, "wong_out")
    if wong_in is not None and wong_out is not None and wong_in <= wong_out:
        raise InputError("must be above `wong_out`", "wong_in")
    is_shuffled_every_round = rules.reshuffle_below == rules.shoe_size
    if wong_in is not None and wong_in > first_count and is_shuffled_every_round:
        raise InputError("is never reached when `penetration` is 0", "wong_in")


def _parse_wonging_count(parameter: str, value: object) -> Optional[int]:
    if str(value).strip().lower() == "none":
        return None
    with parameter_context(parameter):
        return parse_integer(value, -MAX_TRUE_COUNT, MAX_TRUE_COUNT)


def strategy(
    rules: Rules,
    chart: Union[FilePath, Sequence[FilePath]] = "basic",
    count: Optional[FilePath] = None,
    ramp: Union[None, str, Ramp] = None,
    indices: IndexSelection = None,
    *,
    initial_count: Union[None, int, str] = None,
    side_count: Optional[str] = None,
    true_count: Optional[str] = None,
    deck_estimate: Optional[str] = None,
    wong_in: Union[None, int, str] = None,
    wong_out: Union[None, int, str] = None,
    other_players: Union[None, int, str] = None,
    spots: Union[None, int, str] = None,
) -> Strategy:
    """Return a built-in strategy for `rules`.

    `chart` is `basic`, `mimic`, `never-bust`, or the path or paths of a chart.
    `count` is a built-in system such as `hi-lo`, or the path of a TOML file.
    `ramp` lists `true count:units` steps, as in `0:1,1:2,2:4`, or is from `find_ramp`.
    `indices` is the number of indices to generate for `rules`, `all` or `none`: by
    default 25 for a built-in system, while a file keeps its own.

    A balanced count takes `true_count` (`floor`, `truncate` or `round`) and
    `deck_estimate` (`exact`, `half` or `full`), and an unbalanced one `initial_count`.
    `side_count="aces"` adjusts the count for bets. The counter watches until the count
    is at least `wong_in`, leaves the shoe at `wong_out` or less, sits behind
    `other_players`, and plays `spots` hands each round from one bankroll. Every
    parameter after `count` requires it.
    """
    method_options = {
        "initial_count": initial_count,
        "side_count": side_count,
        "true_count": true_count,
        "deck_estimate": deck_estimate,
    }
    counter_options = {
        "ramp": ramp,
        "indices": indices,
        "wong_in": wong_in,
        "wong_out": wong_out,
        "other_players": other_players,
        "spots": spots,
    }
    for parameter, value in {**counter_options, **method_options}.items():
        if value is not None and count is None:
            raise InputError("requires `count`", parameter)
    entry_count = _parse_wonging_count("wong_in", wong_in)
    exit_count = _parse_wonging_count("wong_out", wong_out)
    with parameter_context("other_players"):
        other_player_count = parse_integer(
            0 if other_players is None else other_players, 0, MAX_SEATS - 1
        )
    with parameter_context("spots"):
        spot_count = parse_integer(1 if spots is None else spots, 1, MAX_SEATS)
    with parameter_context("ramp"):
        parsed_ramp = FLAT_RAMP if ramp is None else Ramp.parse(str(ramp))
    sources = [chart] if isinstance(chart, (str, Path)) else list(chart)
    with parameter_context("chart"):
        loaded_chart = load_chart(rules, sources)
    system = None
    if count is not None:
        # Each spot uses cards, so the indices are those of a table with as many seats.
        table_rules = replace_fields(Rules, rules, seats=max(rules.seats, spot_count))
        system = resolve_counting_system(count, table_rules, indices, **method_options)
    name = " + ".join(map(str, sources))
    name += f", counting {system.name}" if system else ""
    if system and (phrases := system.list_method_phrases(rules.decks)):
        name += f" ({', '.join(phrases)})"
    paths = [part for source in sources for part in split_chart_paths(source)]
    paths += [] if count is None else [str(count)]
    has_count_file = count is not None and not find_built_in_system(count)
    keeps_file_indices = has_count_file and indices is None
    return Strategy(
        name,
        chart=loaded_chart,
        system=system,
        ramp=parsed_ramp,
        decks=rules.decks,
        wong_in=entry_count,
        wong_out=exit_count,
        other_players=other_player_count,
        spots=spot_count,
        lacks_indices=keeps_file_indices and not (system and system.index_count),
        input_paths=tuple(map(os.path.abspath, filter(os.path.isfile, paths))),
    )
