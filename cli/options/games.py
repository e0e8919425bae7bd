"""The options in which the games differ. Every per-game command is built from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Optional

from upcard.actors.game.definition import Game
from upcard.actors.game.player_specs import Strategy
from upcard.cli.options.counting import (
    COUNT_HELP,
    COUNT_OPTION,
    COUNTING_OPTIONS,
    declare_spread,
)
from upcard.cli.options.declaration import (
    Keywords,
    declare_keywords,
    declare_option,
    declare_per_game,
)
from upcard.cli.options.risk import RISK_OPTIONS, RiskOptions
from upcard.protocol.bac.rules import SIDES
from upcard.protocol.errors import join_alternatives

PLAYER_HEADING = "Player"
CONTENDER_HEADING = "Contenders (repeat these; every combination plays)"
CHART_HELP = "basic, mimic, never-bust or a chart file; repeat for several files."
DEFAULT_SPREAD = "12"


@dataclass(frozen=True)
class GameOptions:
    """The option groups of one game, other than its rules."""

    #: The keyword arguments of `create_strategy`.
    strategy: Keywords
    #: The keyword arguments of `ContenderOptions`.
    contenders: Keywords
    #: The strategies that `--seat` takes, as its help lists them.
    strategy_names: Sequence[str]
    #: What `simulate` can report about a card counter.
    risk: Optional[RiskOptions] = None

    @classmethod
    def from_choice(
        cls, flag: str, metavar: str, help: str, names: Sequence[str]
    ) -> "GameOptions":
        """Return the options of a game in which `flag` names a strategy."""
        single = declare_option(None, flag, metavar, help)
        repeatable = declare_option([], flag, metavar, f"Repeatable. {help}")
        return cls(
            declare_keywords(PLAYER_HEADING, strategy=single),
            declare_keywords(CONTENDER_HEADING, strategies=repeatable),
            names,
        )


CHART_OPTION = declare_option(
    [], "--strategy", "NAME|FILE", f"How to play: {CHART_HELP}  [default: basic]"
)

BLACKJACK_OPTIONS = GameOptions(
    strategy=declare_keywords(
        PLAYER_HEADING,
        strategy=CHART_OPTION,
        count=COUNT_OPTION,
        ramp=declare_option(
            None,
            "--ramp",
            "STEPS",
            "A counter's bets, as true count:units, such as 0:1,1:2,2:4.  "
            "[default: 0:1]",
        ),
    )
    | COUNTING_OPTIONS,
    contenders=declare_keywords(
        CONTENDER_HEADING,
        strategies=declare_option(
            [],
            "--strategy",
            "NAME|FILE",
            "Repeatable: basic, mimic, never-bust or a chart file. "
            "Join one chart's files with +.",
        ),
        counts=declare_option(
            [],
            "--count",
            "NAME|FILE",
            f"{COUNT_HELP} none adds a player that does not count.",
        ),
        ramps=declare_option(
            [], "--ramp", "STEPS", "Bets by count.  [default: the best within --spread]"
        ),
        counting=COUNTING_OPTIONS
        | declare_keywords(CONTENDER_HEADING, spread=declare_spread(DEFAULT_SPREAD)),
    ),
    strategy_names=("basic", "mimic", "never-bust", "a chart file"),
    risk=RISK_OPTIONS,
)

BAC_OPTIONS = GameOptions.from_choice(
    "--bet-on", "|".join(SIDES), "Side to bet on.  [default: banker]", SIDES
)


def get_game_options(game: Game[Any]) -> GameOptions:
    """Return a built-in game's options, or derive a plug-in's from its strategies."""
    if options := {"blackjack": BLACKJACK_OPTIONS, "bac": BAC_OPTIONS}.get(game.name):
        return options
    names, help = list(game.strategies), "A strategy of the game."
    if names:
        help = f"How to play: {join_alternatives(names)}.  [default: {names[0]}]"
    return GameOptions.from_choice("--strategy", "NAME", help, names)


STRATEGY_OPTIONS = declare_per_game(lambda game: get_game_options(game).strategy)


def create_strategy(
    game: Game[Any], rules: Any, strategy: object = None, **keywords: object
) -> Strategy:
    """Return the built-in strategy that `strategy` names, or else the default one."""
    names = [] if strategy is None else [strategy]
    return game.create_strategy(rules, *names, **keywords)
