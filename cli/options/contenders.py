"""Options that list the contenders of a comparison, as a cross product."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, Optional, cast

import click

from upcard.actors import blackjack
from upcard.actors.bot import Bot
from upcard.actors.game.definition import Game
from upcard.actors.strategy.counting.ramp import MAX_BET_UNITS
from upcard.cli.options.actor_classes import load_actor_class
from upcard.cli.options.counting import COUNTING_OPTIONS
from upcard.cli.options.declaration import (
    GAME,
    Keywords,
    OptionGroup,
    declare_group,
    declare_help,
    declare_option,
    declare_per_game,
    is_option_given,
)
from upcard.cli.options.games import (
    CONTENDER_HEADING,
    DEFAULT_SPREAD,
    create_strategy,
    get_game_options,
)
from upcard.cli.options.players import BOT_TIMEOUT_OPTION
from upcard.cli.options.rules import PRESETS_OPTION, SETTING_OPTIONS, build_rules
from upcard.protocol.errors import InputError, quote_value, suggest_choice
from upcard.protocol.money import DOLLAR
from upcard.protocol.parsing import parameter_context, parse_integer

if TYPE_CHECKING:
    from upcard.actors.floor import Contender

NO_COUNT = "none"


@dataclass(frozen=True)
class ContenderOptions:
    """The unparsed values. `counting` has the given counting options, by parameter."""

    game: Game[Any]
    custom_players: list[Any]
    presets: list[str]
    settings: Keywords
    sweeps: dict[str, list[str]]
    strategies: Sequence[str] = ()
    counts: Sequence[str] = ()
    ramps: Sequence[str] = ()
    #: None if the game has no counters.
    counting: Optional[Keywords] = None

    def build_contenders(self) -> list["Contender"]:
        """Return each player under each of the rules, with each swept value."""
        self._validate_counting_options()
        players = self._list_players()
        presets: list[Optional[str]] = [*self.presets] or [None]
        sweep_sizes = (map(len, self._select_sweeps(c).values()) for _, c, _ in players)
        self._validate_contender_count(len(presets) * sum(map(prod, sweep_sizes)))
        contenders = []
        for (player, count, ramp), preset in product(players, presets):
            sweeps = self._select_sweeps(count)
            for values in product(*sweeps.values()):
                swept = dict(zip(sweeps, values))
                with _sweep_context(swept):
                    contender = self._build_contender(
                        player, count, ramp, preset, swept
                    )
                contenders.append(contender)
        return contenders

    def _list_players(self) -> list[tuple[Any, Optional[str], Optional[str]]]:
        """Return each player, count and ramp. A player of None is the default one."""
        strategies: Sequence[Optional[str]] = self.strategies
        if not strategies and (self.counts or not self.custom_players):
            strategies = [None]
        players: list[Any] = []
        for strategy, count in product(strategies, self.counts or [NO_COUNT]):
            if count.lower() == NO_COUNT:
                players.append((strategy, None, None))
            else:
                ramps: list[Optional[str]] = [*self.ramps] or [None]
                players += [(strategy, count, ramp) for ramp in ramps]
        return players + [(player, None, None) for player in self.custom_players]

    def _validate_contender_count(self, total: int) -> None:
        from upcard.actors.floor.contenders import MAX_CONTENDERS

        if 2 <= total <= MAX_CONTENDERS:
            return
        names, hint = "`strategy`", ""
        if self.counting is not None:
            names += ", `count`, `ramp`"
            hint = f". For a player that does not count, add `count` {NO_COUNT}"
        raise InputError(
            f"a comparison needs 2 to {MAX_CONTENDERS} contenders, not {total}: "
            f"one for each combination of {names}, `rules` and `vary`{hint}"
        )

    def _validate_counting_options(self) -> None:
        has_counter = any(count.lower() != NO_COUNT for count in self.counts)
        for name in ["ramp"] * bool(self.ramps) + list(self.counting or ()):
            if not has_counter:
                raise InputError("requires `count`", name)
            if name == "spread" and self.ramps:
                raise InputError("cannot be used with `ramp`", name)
        for name in self.sweeps:
            if not (has_counter or name in self.game.rulebook.settings):
                raise InputError(f"{name} requires `count`", "vary")
            if name == "spread" and self.ramps:
                raise InputError(f"{name} cannot be used with `ramp`", "vary")

    def _select_sweeps(self, count: Optional[str]) -> dict[str, list[str]]:
        """Return the sweeps that affect a player with the counting system `count`."""
        return {
            name: values
            for name, values in self.sweeps.items()
            if count is not None or name in self.game.rulebook.settings
        }

    def _build_contender(
        self,
        player: Any,
        count: Optional[str],
        ramp: Optional[str],
        preset: Optional[str],
        swept: dict[str, str],
    ) -> "Contender":
        from upcard.actors.floor import Contender

        settings, counting = dict(self.settings), dict(self.counting or {})
        for name, value in swept.items():
            keywords = settings if name in self.game.rulebook.settings else counting
            keywords[name.replace("-", "_")] = value
        rules = build_rules(self.game, preset, settings)
        labels = ({"rules": str(preset)} if len(self.presets) > 1 else {}) | swept
        if count is None:
            if player is None or isinstance(player, str):
                player = create_strategy(self.game, rules, player)
            return Contender(player, rules, labels=labels)
        with parameter_context("spread"):
            spread = parse_integer(
                counting.pop("spread", DEFAULT_SPREAD), 1, MAX_BET_UNITS
            )
        chart = "basic" if player is None else player
        counter = blackjack.strategy(rules, chart, count, ramp, **counting)
        if labels and counter.system:  # the labels replace the method in the name
            counter = replace(counter, name=f"{chart}, counting {counter.system.name}")
        counter.fill_table(rules, DOLLAR, None)  # validates within `_sweep_context`
        return Contender(counter, rules, spread if ramp is None else None, labels)


def _list_repeatable_options() -> list[str]:
    parameters = click.get_current_context().command.params
    return [each.opts[0].lstrip("-") for each in parameters if each.multiple]


def _parse_sweeps(texts: Sequence[str], names: Collection[str]) -> dict[str, list[str]]:
    """Parse each `NAME=A,B,C` in `texts`. NAME must be one of `names`."""
    sweeps: dict[str, list[str]] = {}
    for text in texts:
        name, _, value_list = text.partition("=")
        name = name.strip().lower().replace("_", "-")
        values = [value.strip() for value in value_list.split(",")]
        if name in _list_repeatable_options():
            raise InputError(f"cannot sweep {name}; repeat `{name}` instead", "vary")
        if len(values) < 2 or not all(values):
            problem = f"{quote_value(text)} is not NAME=A,B with two or more values"
            raise InputError(problem, "vary")
        if name not in names:
            hint = suggest_choice(name, names)
            raise InputError(f"cannot sweep {quote_value(name)}; {hint}", "vary")
        if name in sweeps:
            raise InputError(f"{name} is swept twice", "vary")
        if len(set(values)) < len(values):
            raise InputError(f"{quote_value(text)} repeats a value", "vary")
        if is_option_given(name):
            raise InputError(f"cannot sweep {name}, which `{name}` also sets", "vary")
        sweeps[name] = values
    return sweeps


@contextmanager
def _sweep_context(values: Mapping[str, str]) -> Iterator[None]:
    """Report an `InputError` about one of the swept `values` as an error of `vary`."""
    try:
        yield
    except InputError as error:
        name = (error.parameter or "").replace("_", "-")
        if name not in values:
            raise
        setting = quote_value(f"{name}={values[name]}")
        raise InputError(f"in {setting}, {name} {error.problem}", "vary") from None


def _build_contenders(
    game: Game[Any] = GAME,
    keywords: Keywords = declare_per_game(
        lambda game: get_game_options(game).contenders
    ),
    vary: list[str] = declare_option(
        [],
        "--vary",
        "NAME=A,B,C",
        declare_help(
            "Compare several values of a rule.",
            blackjack="Compare several values of a rule or a counting option.",
        ),
    ),
    references: list[str] = declare_option(
        [], "--player", "FILE.py:Class", "Compare your own Player class."
    ),
    bots: list[str] = declare_option(
        [], "--bot", "COMMAND", "Compare a program that exchanges JSON lines."
    ),
    bot_timeout: float = BOT_TIMEOUT_OPTION,
    presets: list[str] = PRESETS_OPTION,
    settings: Keywords = SETTING_OPTIONS,
) -> list["Contender"]:
    players = [load_actor_class(r, game.player_class, "player") for r in references]
    players += [Bot(command, bot_timeout) for command in bots]
    names = list(game.rulebook.settings)
    if "counting" in keywords:
        options = cast(OptionGroup, COUNTING_OPTIONS).iterate_options()
        names += ["spread", *(option.flag.lstrip("-") for option in options)]
    sweeps = _parse_sweeps(vary, names)
    return ContenderOptions(
        game, players, presets, settings, sweeps, **keywords
    ).build_contenders()


CONTENDER_OPTIONS = declare_group(_build_contenders, CONTENDER_HEADING)
