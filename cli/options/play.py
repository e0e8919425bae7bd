"""The options that every game of `upcard play` accepts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Optional, Union

from upcard.actors.game.definition import Game
from upcard.actors.records.log import SavedLog
from upcard.actors.records.saved_game import SavedGame, SavedTrace, load_saved_game
from upcard.actors.runtime.supervisor import DEFAULT_TURN_TIMEOUT
from upcard.actors.strategy.side_bets import resolve_side_bets
from upcard.cli.human.game import get_interface
from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS
from upcard.cli.options.declaration import (
    Keywords,
    OptionGroup,
    declare_flag,
    declare_group,
    declare_help,
    declare_integer,
    declare_money,
    declare_option,
    declare_per_game,
    declare_target,
    is_option_given,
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
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR, MAX_MONEY
from upcard.protocol.parsing import parameter_context, validate_timeout
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms, parse_stacked_cards, validate_bet

#: The options whose values a trace records, in addition to the bankroll and the rules.
TRACED_OPTIONS = ("hands", "bet", "stop_at", "seed", "rng", "cards", "side_bet")


@dataclass(frozen=True)
class PlayOptions:
    """The options that all games share. Amounts are in cents."""

    bankroll: int
    hands: Optional[int]
    shuffle: Keywords
    cards: Optional[str]
    bet: Optional[int]
    stop_at: Union[None, int, str]
    offers: Keywords
    classes: Keywords
    is_plain: bool
    resume_path: Optional[str]

    def build_terms(
        self, rules: Rules, log: Optional[SavedLog], default_bet: Optional[int]
    ) -> Terms:
        """Return validated terms. Without a fixed bet, the player chooses each one."""
        bankroll = log.initial_bankroll if log and log.won else self.bankroll
        multiple = get_interface(rules.game).target_multiple
        stop_at = multiple and multiple * bankroll
        if self.stop_at is not None:
            stop_at = self.stop_at if isinstance(self.stop_at, int) else None
        fixed_bet = default_bet if self.bet is None else validate_bet(self.bet)
        terms = Terms(
            rules,
            self.shuffle["seed"],
            self.shuffle["rng"],
            parse_stacked_cards(self.cards, rules),
            min_bet=fixed_bet or DOLLAR,
            max_bet=fixed_bet or MAX_MONEY,
            bankroll=bankroll,
            stop_at=stop_at,
            rounds=self.hands,
            side_bets=resolve_side_bets(rules, self.offers.get("side_bets", ())),
        )
        terms.validate()
        return terms


def _declare_play_options(game: Game[Any]) -> Any:
    interface = get_interface(game.name)
    members = dict(
        bankroll=declare_money(interface.bankroll, "--bankroll", "Initial bankroll."),
        hands=declare_integer(interface.hands, "--hands", "Maximum number of rounds."),
        bet=declare_money(None, "--bet", "Fixed bet for every round."),
        stop_at=declare_target(
            declare_help("Target bankroll.", bac="Target bankroll.  [default: double]"),
        ),
        shuffle=SHUFFLE_OPTIONS,
        cards=CARDS_OPTION,
        offers=SIDE_BET_OPTIONS,
        classes=ACTOR_CLASS_OPTIONS,
        is_plain=declare_flag("--plain", "Print plain lines, even in a terminal."),
        resume_path=declare_option(
            None, "--resume", "FILE", "Continue the game in this log or trace."
        ),
    )
    return OptionGroup(PlayOptions, members, "Options")


PLAY_OPTIONS: PlayOptions = declare_per_game(_declare_play_options)


@dataclass(frozen=True)
class SeatOptions:
    """The unparsed values of `--seat`, and the seconds that programs have to answer."""

    values: Sequence[str] = ()
    bot_timeout: float = 0
    turn_timeout: float = DEFAULT_TURN_TIMEOUT


def _validate_seat_options(
    seat_values: list[str] = declare_seats(HUMAN),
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
    return SeatOptions(seat_values, bot_timeout, turn_timeout)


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
