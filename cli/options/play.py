"""The options that every game of `upcard play` accepts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Optional, Union

import click

from upcard.actors.game.definition import Game
from upcard.actors.records.log import SavedLog
from upcard.actors.records.saved_game import SavedGame, SavedTrace, load_saved_game
from upcard.actors.runtime.supervisor import DEFAULT_TURN_TIMEOUT
from upcard.actors.strategy.side_bets import resolve_side_bets
from upcard.cli.human.game import GameInterface, get_interface
from upcard.cli.human.view import DEFAULT_PACE_SECONDS
from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS
from upcard.cli.options.declaration import (
    Keywords,
    OptionGroup,
    declare_flag,
    declare_group,
    declare_integer,
    declare_money,
    declare_option,
    declare_per_game,
    declare_target,
    is_option_given,
    reject_options,
)
from upcard.cli.options.games import PLAYER_HEADING
from upcard.cli.options.players import (
    BOT_TIMEOUT_OPTION,
    HUMAN,
    PLAYER_PREFIX,
    declare_seats,
    list_seat_values,
)
from upcard.cli.options.rules import SIDE_BET_OPTIONS
from upcard.cli.options.shuffling import CARDS_OPTION, SHUFFLE_OPTIONS
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.money import DOLLAR, MAX_BET, MAX_MONEY
from upcard.protocol.parsing import parameter_context, validate_timeout
from upcard.protocol.rules import Rules
from upcard.protocol.terms import (
    MAX_SEATS,
    Terms,
    parse_stacked_cards,
    validate_amount,
    validate_bet,
)

#: The options whose values a trace records, in addition to the bankroll and the rules.
TRACED_OPTIONS = "hands bet min_bet max_bet stop_at seed rng cards side_bet".split()
MAX_PACE_SECONDS = 5


def _parse_pace(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (seconds := float(text)) <= MAX_PACE_SECONDS:
            return seconds
    raise InputError(
        f"must be 0 to {MAX_PACE_SECONDS} seconds, not {quote_value(text)}"
    )


PLAIN_OPTION = declare_flag("--plain", "Print plain lines, even in a terminal.")
PACE_OPTION = declare_option(
    None,
    "--pace",
    "SECONDS",
    f"Time to deal each card.  [default: {DEFAULT_PACE_SECONDS} at a terminal]",
    _parse_pace,
)


def get_command_interface() -> GameInterface:
    """Return the interface for the name by which the game was invoked."""
    return get_interface(str(click.get_current_context().info_name))


@dataclass(frozen=True)
class PlayOptions:
    """The options that all games share. Amounts are in cents."""

    bankroll: int
    hands: Optional[int]
    shuffle: Keywords
    cards: Optional[str]
    bet: Optional[int]
    min_bet: Optional[int]
    max_bet: Optional[int]
    stop_at: Union[None, int, str]
    offers: Keywords
    classes: Keywords
    is_plain: bool
    pace: Optional[float]
    resume_path: Optional[str]

    def build_terms(
        self,
        rules: Rules,
        log: Optional[SavedLog],
        default_bet: Optional[int],
        has_ramp: bool,
    ) -> Terms:
        """Return validated terms. Without a fixed bet, the player chooses each one.

        A ramp needs that choice, so its `bet` is only the minimum.
        """
        bankroll = log.initial_bankroll if log and log.won else self.bankroll
        interface = get_command_interface()
        multiple = interface.target_multiple
        stop_at = multiple and multiple * bankroll
        if self.stop_at is not None:
            stop_at = self.stop_at if isinstance(self.stop_at, int) else None
        reject_options("bet", "min_bet", *["max_bet"] * (not has_ramp))
        bet = default_bet if self.bet is None else validate_bet(self.bet)
        if not has_ramp and (self.min_bet, self.max_bet) != (None, None):
            bet = None
        min_bet = (bet or DOLLAR) if self.min_bet is None else self.min_bet
        max_bet = bet if bet and not has_ramp else MAX_MONEY
        terms = Terms(
            rules,
            self.shuffle["seed"],
            self.shuffle["rng"],
            parse_stacked_cards(self.cards, rules),
            min_bet=validate_amount("min_bet", min_bet, DOLLAR, MAX_BET),
            max_bet=max_bet if self.max_bet is None else self.max_bet,
            bankroll=bankroll,
            stop_at=stop_at,
            rounds=self.hands or interface.hands,
            side_bets=resolve_side_bets(rules, self.offers.get("side_bets", ())),
        )
        try:
            terms.validate()
        except InputError as error:
            if error.parameter == "min_bet" and self.min_bet is None:
                raise InputError(error.problem, "bet") from None
            raise
        return terms


def _declare_play_options(game: Game[Any]) -> Any:
    interface = get_interface(game.name)
    suffix = "  [default: {}; none for baccarat]" if interface.hands else ""
    members = dict(
        bankroll=declare_money(interface.bankroll, "--bankroll", "Initial bankroll."),
        hands=declare_integer(
            None,
            "--hands",
            "Maximum number of rounds." + suffix.format(interface.hands),
        ),
        bet=declare_money(None, "--bet", "Fixed bet for every round."),
        min_bet=declare_money(None, "--min-bet", "Table minimum.  [default: 1]"),
        max_bet=declare_money(None, "--max-bet", "Table limit.  [default: none]"),
        stop_at=declare_target("Target bankroll." + suffix.format("double")),
        shuffle=SHUFFLE_OPTIONS,
        cards=CARDS_OPTION,
        offers=SIDE_BET_OPTIONS,
        classes=ACTOR_CLASS_OPTIONS,
        is_plain=PLAIN_OPTION,
        pace=PACE_OPTION if interface.screen_class_name else None,
        resume_path=declare_option(
            None, "--resume", "FILE", "Continue the game in this log or trace."
        ),
    )
    return OptionGroup(PlayOptions, members, "Options")


PLAY_OPTIONS: PlayOptions = declare_per_game(_declare_play_options)


@dataclass(frozen=True)
class SeatOptions:
    """The unparsed values of `--seat`, and the seconds that programs have to answer.

    `other_player_count` built-in players sit ahead of those seats.
    """

    values: Sequence[str] = ()
    bot_timeout: float = 0
    turn_timeout: float = DEFAULT_TURN_TIMEOUT
    other_player_count: int = 0


def _validate_seat_options(
    seat_values: list[str] = declare_seats(HUMAN, f"{HUMAN}:NAME"),
    other_players: Optional[int] = declare_integer(
        None, "--other-players", "Built-in players seated before you.", 0, MAX_SEATS - 1
    ),
    bot_timeout: float = BOT_TIMEOUT_OPTION,
    turn_timeout: float = declare_option(
        DEFAULT_TURN_TIMEOUT,
        "--turn-timeout",
        "SECONDS",
        "Timeout for a Player class's response.",
    ),
) -> SeatOptions:
    if is_option_given("turn_timeout") and not list_seat_values(PLAYER_PREFIX):
        raise InputError(f"requires `seat` {PLAYER_PREFIX}module:Class", "turn_timeout")
    turn_timeout = validate_timeout("turn_timeout", turn_timeout)
    reject_options("seats", "other_players")
    if (other_players or 0) + len(seat_values) > MAX_SEATS and other_players:
        raise InputError(f"would make more than {MAX_SEATS} seats", "other_players")
    return SeatOptions(seat_values, bot_timeout, turn_timeout, other_players or 0)


SEAT_OPTIONS = declare_group(_validate_seat_options, PLAYER_HEADING)


def load_resumed_game(path: Optional[str], game: Game[Any]) -> Optional[SavedGame]:
    """Load `path`, and refuse any given option whose value the file records."""
    if path is None:
        return None
    with parameter_context("resume"):
        saved = load_saved_game(path, game)
    recorded = ["bankroll"] if saved.round_count else []
    if isinstance(saved, SavedTrace):
        recorded = ["bankroll", *TRACED_OPTIONS, "rules", *game.rulebook.settings]
    for name in filter(is_option_given, recorded):
        problem = f"cannot be used with `resume`, because {path} records it"
        raise InputError(problem, name)
    return saved
