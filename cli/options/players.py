"""Options that select the player and its bets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, List, Optional, Union

import click

from upcard.actors import bac, blackjack
from upcard.actors.bot import Bot
from upcard.actors.game.definition import Game
from upcard.actors.player import PlayerFactory
from upcard.actors.strategy.counting.system import BUILT_IN_SYSTEMS
from upcard.actors.user_code.loader import load_class
from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS, ActorClassOptions
from upcard.cli.options.counting import COUNTING_OPTIONS, CountingOptions
from upcard.cli.options.declaration import (
    declare_group,
    declare_option,
    is_option_given,
)
from upcard.cli.options.rules import BAC_RULE_OPTIONS, BLACKJACK_RULE_OPTIONS
from upcard.cli.options.seats import (
    BOT_PREFIX,
    SEAT_OPTION,
    load_seat,
    select_seat_values,
)
from upcard.cli.options.values import parse_money_option
from upcard.cli.terminal import redirect_user_output
from upcard.protocol.errors import InputError
from upcard.protocol.rules import Rules

HEADING = "Player"
STRATEGY_HELP = "basic, mimic, never-bust or a chart file; repeat for several files."
COUNT_HELP = f"Counting system: {', '.join(BUILT_IN_SYSTEMS)} or a TOML file."


@dataclass(frozen=True)
class CustomPlayerOptions:
    """A player that the user supplies: a Python class (`module:Class`) or a bot."""

    class_path: Optional[str]
    bot: Optional[Bot]
    bot_timeout: float

    def load_player(self, game: Game[Any]) -> Union[None, PlayerFactory, Bot]:
        """Return the custom player for `game`, or None if there is none."""
        if self.class_path is None:
            return self.bot
        if self.bot:
            raise InputError("cannot be used with `bot`", "player")
        with redirect_user_output():
            player_class: PlayerFactory = load_class(
                self.class_path, game.player_class, "player"
            )
        return player_class


@dataclass(frozen=True)
class GameSetup:
    """The rules and the player. A `player` of None is the game's default strategy."""

    rules: Rules
    player: Union[None, PlayerFactory, Bot]
    classes: ActorClassOptions = ActorClassOptions()
    seats: Optional[list[Any]] = None


@dataclass(frozen=True)
class BetOptions:
    bet_cents: Optional[int]
    max_bet_cents: Optional[int]


def _get_chart_sources(
    strategy: List[str] = declare_option(
        [], "--strategy", "NAME|FILE", f"{STRATEGY_HELP}  [default: basic]"
    )
) -> list[str]:
    return list(strategy)


def _get_counting_system(
    count: Optional[str] = declare_option(None, "--count", "NAME|FILE", COUNT_HELP)
) -> Optional[str]:
    return count


def _get_ramp(
    ramp: Optional[str] = declare_option(
        None, "--ramp", "STEPS", "Units bet by true count: 0:1,1:2,2:4.  [default: 0:1]"
    )
) -> Optional[str]:
    return ramp


def _get_bet_side(
    bet_on: Optional[str] = declare_option(
        None, "--bet-on", "player|banker|tie", "Side to bet on.  [default: banker]"
    )
) -> Optional[str]:
    return bet_on


STRATEGY_OPTION = declare_group(_get_chart_sources, HEADING)
COUNT_OPTION = declare_group(_get_counting_system, HEADING)
RAMP_OPTION = declare_group(_get_ramp, HEADING)
BET_ON_OPTION = declare_group(_get_bet_side, HEADING)


def _validate_bot_timeout(
    bot_timeout: float = declare_option(
        Bot.timeout, "--bot-timeout", "SECONDS", "Timeout for a bot's response."
    )
) -> float:
    seats = click.get_current_context().params.get("seat", [])
    has_bot = is_option_given("bot") or select_seat_values(seats, BOT_PREFIX)
    if is_option_given("bot_timeout") and not has_bot:
        raise InputError("requires `bot`", "bot_timeout")
    return bot_timeout


BOT_TIMEOUT_OPTION = declare_group(_validate_bot_timeout, HEADING)


def _parse_custom_player_options(
    player: Optional[str] = declare_option(
        None, "--player", "module:Class", "Use a custom Python Player class."
    ),
    bot: Optional[str] = declare_option(
        None, "--bot", "COMMAND", "Use a program that exchanges JSON lines."
    ),
    bot_timeout: float = BOT_TIMEOUT_OPTION,
) -> CustomPlayerOptions:
    parsed_bot = None if bot is None else Bot(bot, bot_timeout)
    return CustomPlayerOptions(player, parsed_bot, bot_timeout)


CUSTOM_PLAYER_OPTIONS = declare_group(_parse_custom_player_options, HEADING)


@dataclass(frozen=True)
class ActorOptions:
    """The options that put users' code in any role, for any game."""

    custom_player: CustomPlayerOptions
    seat_values: list[str]
    classes: ActorClassOptions

    def build_setup(
        self,
        game: Game[Any],
        rules: Rules,
        strategy_options: Mapping[str, object],
        create_strategy: Callable[[], Optional[PlayerFactory]],
    ) -> GameSetup:
        """`create_strategy` builds the player from `strategy_options`, by parameter."""
        custom = self.custom_player
        sources: dict[str, object] = {
            "seat": self.seat_values,
            "player": custom.class_path,
            "bot": custom.bot,
        }
        given = [
            name for name, value in {**sources, **strategy_options}.items() if value
        ]
        if len(given) > 1 and given[0] in sources:
            raise InputError(f"cannot be used with `{given[1]}`", given[0])
        if self.seat_values:
            seats = [
                load_seat(value, game, rules, custom.bot_timeout)
                for value in self.seat_values
            ]
            return GameSetup(rules, None, self.classes, seats)
        return GameSetup(
            rules, custom.load_player(game) or create_strategy(), self.classes
        )


def _collect_actor_options(
    custom_player: CustomPlayerOptions = CUSTOM_PLAYER_OPTIONS,
    seat_values: list[str] = SEAT_OPTION,
    classes: ActorClassOptions = ACTOR_CLASS_OPTIONS,
) -> ActorOptions:
    return ActorOptions(custom_player, seat_values, classes)


ACTOR_OPTIONS = declare_group(_collect_actor_options, HEADING)


def _build_blackjack_setup(
    charts: list[str] = STRATEGY_OPTION,
    count: Optional[str] = COUNT_OPTION,
    ramp: Optional[str] = RAMP_OPTION,
    actors: ActorOptions = ACTOR_OPTIONS,
    counting: CountingOptions = COUNTING_OPTIONS,
    rules: Any = BLACKJACK_RULE_OPTIONS,
) -> GameSetup:
    keywords = counting.as_keywords()
    return actors.build_setup(
        blackjack.GAME,
        rules,
        {"strategy": charts, "count": count, "ramp": ramp, **keywords},
        lambda: blackjack.strategy(rules, charts or "basic", count, ramp, **keywords),
    )


def _build_bac_setup(
    side: Optional[str] = BET_ON_OPTION,
    actors: ActorOptions = ACTOR_OPTIONS,
    rules: Any = BAC_RULE_OPTIONS,
) -> GameSetup:
    return actors.build_setup(
        bac.GAME,
        rules,
        {"side": side},
        lambda: None if side is None else bac.strategy(rules, side),
    )


BLACKJACK_SETUP_OPTIONS = declare_group(_build_blackjack_setup, HEADING)
BAC_SETUP_OPTIONS = declare_group(_build_bac_setup, HEADING)


def _parse_bet_options(
    bet: Optional[str] = declare_option(
        None,
        "--bet",
        "DOLLARS",
        "Bet per round, or a counter's unit.  [default: 1, or a ramp's smallest bet]",
    ),
    max_bet: Optional[str] = declare_option(
        None, "--max-bet", "DOLLARS", "Table limit. Without it, a bot bets flat."
    ),
) -> BetOptions:
    max_bet_cents = None if max_bet is None else parse_money_option("max_bet", max_bet)
    bet_cents = None if bet is None else parse_money_option("bet", bet)
    return BetOptions(bet_cents, max_bet_cents)


BET_OPTIONS = declare_group(_parse_bet_options, HEADING)
