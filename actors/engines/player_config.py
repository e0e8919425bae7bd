"""The validated players of a run, with its terms, Dealer and Deck."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Optional, Union

from upcard.actors import BUILT_IN_GAMES
from upcard.actors.bot import Bot
from upcard.actors.game import Game
from upcard.actors.player.base import BasePlayer, PlayerFactory, Strategy
from upcard.actors.player.seating import validate_player_factory
from upcard.actors.registry import get_game, resolve_rules
from upcard.actors.runtime import loader
from upcard.actors.runtime.house import House, create_house
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR, MAX_BET
from upcard.protocol.rules import Rules
from upcard.protocol.terms import (
    MAX_SEATS,
    Rng,
    Terms,
    parse_rng,
    parse_stacked_cards,
    validate_bet,
)

#: A built-in strategy or its name, a Player class, a bot, or None for the default.
AnyPlayer = Union[None, str, PlayerFactory, Bot]
ResolvedPlayer = Union[PlayerFactory, Bot]


@dataclass(frozen=True)
class PlayerConfig:
    """`unit` is the base bet in cents, and `name` identifies the player in results.

    `player` is in every seat, unless `seats` lists a player for each.
    """

    terms: Terms
    player: ResolvedPlayer
    unit: int
    name: str
    house: House
    seats: tuple[ResolvedPlayer, ...] = ()
    #: The unscored players ahead of `player`, if `terms.scores_last_seat_only`.
    other_players: tuple[Strategy, ...] = ()
    #: The rules as the user gave them, if seating `player` changed `terms.rules`.
    requested_rules: Optional[Rules] = None

    @property
    def rules(self) -> Rules:
        return self.requested_rules or self.terms.rules

    @property
    def max_hands_per_shoe(self) -> int:
        rules = self.terms.rules
        return rules.max_hands_per_shoe // rules.seats * len(self.terms.scored_seats)

    @property
    def seat_players(self) -> tuple[ResolvedPlayer, ...]:
        if self.terms.scores_last_seat_only:
            return (*self.other_players, self.player)
        return self.seats or (self.player,) * self.terms.rules.seats

    @property
    def is_user_code(self) -> bool:
        """A subclass of a built-in strategy counts, since it can override anything."""
        strategy_class = self.house.game.strategy_class
        return bool(self.house.get_custom_classes()) or any(
            type(player) is not strategy_class for player in self.seat_players
        )

    @property
    def has_reusable_actors(self) -> bool:
        """Whether no actor keeps any state from one shoe to the next."""
        is_built_in = self.house.game.name in BUILT_IN_GAMES and not self.is_user_code
        return is_built_in and not any(map(_has_progression, self.seat_players))

    def list_input_paths(self) -> list[str]:
        """Return the files that define the actors, which a run must not overwrite."""
        paths = self.house.list_input_paths()
        for player in self.seats or [self.player]:
            if isinstance(player, (Bot, Strategy)):
                paths += player.list_input_paths()
            else:
                paths += loader.list_source_paths(getattr(player, "func", player))
        return paths

    def list_actor_only_features(self) -> list[str]:
        """Return a verb phrase for each feature that the compiled engine lacks."""
        game = self.house.game
        features = {
            f"play {game.name}": not game.create_kernel,
            "run a custom Dealer or Deck": bool(self.house.get_custom_classes()),
            "report each seat separately": bool(self.seats),
            "run a custom player or bot": self.is_user_code,
            "vary the bet by a progression": _has_progression(self.player),
            "shuffle with ran2": self.terms.rng == "ran2",
            "stack the shoe": bool(self.terms.cards),
        }
        return [feature for feature, is_used in features.items() if is_used]


def resolve_bet(player: object, bet: Optional[int], default: int = DOLLAR) -> int:
    """Return `bet`, or if it is None, the bet that `player` implies or `default`."""
    if bet is not None:
        return bet
    return (player.default_bet if isinstance(player, Strategy) else None) or default


def _has_progression(player: ResolvedPlayer) -> bool:
    return getattr(player, "progression", "flat") != "flat"


def create_player_config(
    rules: Optional[Rules],
    player: AnyPlayer,
    seed: int,
    bet: Optional[int],
    max_bet: Optional[int] = None,
    rng: Rng = "splitmix",
    cards: Optional[str] = None,
    *,
    seats: Optional[Sequence[AnyPlayer]] = None,
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    audit: bool = True,
) -> PlayerConfig:
    """Validate the arguments that all runs share. Raises `InputError`."""
    rules = resolve_seat_count(resolve_rules(rules), player, seats)
    house = create_house(get_game(rules.game), dealer, deck, audit)
    bet = validate_bet(resolve_bet(player, bet))
    stacked_cards = parse_stacked_cards(cards, rules)
    is_alone = not seats and dealer is None
    players = [resolve_player(each, rules, bet, is_alone) for each in seats or [player]]
    if rules.seats > 1 and not seats and getattr(players[0], "counts_cards", False):
        raise InputError(
            "cannot be used with `count`; use `spots` for the counter's own hands, "
            "or `other_players` for the rest of the table",
            "seats",
        )
    if max_bet is not None and all(isinstance(each, Strategy) for each in players):
        raise InputError("applies only to a custom player or bot", "max_bet")
    name = ", ".join(map(get_player_name, players))
    table_rules, layout = rules, None
    if is_alone and isinstance(players[0], Strategy):
        layout = players[0].arrange_table(rules, is_alone)
    if layout and layout.is_scored_alone:
        players = [*layout.other_players, layout.player]
        table_rules = _replace_seat_count(rules, len(players))
    bet_limits = tuple(_get_bet_limits(each, bet, max_bet) for each in players)
    terms = Terms(
        table_rules,
        seed,
        parse_rng(rng),
        stacked_cards,
        min(minimum for minimum, _ in bet_limits),
        max(maximum for _, maximum in bet_limits),
        seat_bet_limits=bet_limits if len(set(bet_limits)) > 1 else (),
        scores_last_seat_only=bool(layout and layout.is_scored_alone),
    )
    terms.validate()
    if layout:
        return PlayerConfig(
            terms, layout.player, bet, name, house, (), layout.other_players, rules
        )
    return PlayerConfig(
        terms, players[0], bet, name, house, (*players,) if seats else ()
    )


def _replace_seat_count(rules: Rules, seat_count: int) -> Rules:
    rulebook = get_game(rules.game).rulebook
    settings = rulebook.get_settings(rules) | {"seats": seat_count}
    return rulebook.build_rules("classroom", settings)  # type: ignore[no-any-return]


def resolve_seat_count(
    rules: Rules, player: AnyPlayer, seats: Optional[Sequence[AnyPlayer]]
) -> Rules:
    """Return `rules` with one seat for each of `seats`, if that is given."""
    if seats is None:
        return rules
    if player is not None:
        raise InputError("cannot be used with `player`", "seat")
    if isinstance(seats, str) or not isinstance(seats, Sequence) or not seats:
        raise InputError("must be a list of one or more players", "seats")
    if len(seats) > MAX_SEATS:
        raise InputError(
            f"gives {len(seats)} players; the limit is {MAX_SEATS}", "seat"
        )
    if rules.seats == len(seats):
        return rules
    rulebook = get_game(rules.game).rulebook
    if rules.seats > 1 or "seats" not in rulebook.settings:
        problem = f"gives {len(seats)} players, but the rules have {rules.seats} seat"
        raise InputError(problem + "s" * (rules.seats > 1), "seat")
    return _replace_seat_count(rules, len(seats))


def resolve_player(
    player: AnyPlayer, rules: Rules, unit: int, is_alone: bool = False
) -> ResolvedPlayer:
    """Validate `player`. A built-in strategy is set to bet `unit` cents."""
    game: Game[Any] = get_game(rules.game)
    if player is None or isinstance(player, str):
        player = game.create_strategy(rules, *([] if player is None else [player]))
    if isinstance(player, Bot):
        player.parse_arguments()
        return player
    if isinstance(player, Strategy):
        player = replace(player, unit=unit)
        if not is_alone:
            player = player.arrange_table(rules, is_alone).player
        validate_player_factory(type(player()), game.player_class, game.name)
        return player
    validate_player_factory(player, game.player_class, game.name)
    return player


def _get_bet_limits(
    player: ResolvedPlayer, bet: int, max_bet: Optional[int]
) -> tuple[int, int]:
    if isinstance(player, Strategy):
        return player.bet_limits
    if max_bet is not None:
        return bet, max_bet
    # A class that overrides bet() expects to be asked for its bets.
    method = getattr(getattr(player, "func", player), "bet", BasePlayer.bet)
    return bet, bet if method == BasePlayer.bet else MAX_BET


def get_player_name(player: ResolvedPlayer) -> str:
    if isinstance(player, (Bot, Strategy)):
        return player.name
    return loader.get_label(getattr(player, "func", player))


def describe_player(player: ResolvedPlayer) -> dict[str, object]:
    """Return the object that represents `player` in a trace header."""
    if isinstance(player, Strategy):
        return player.describe()
    return {"bot" if isinstance(player, Bot) else "player": get_player_name(player)}


def assign_unique_names(configs: Sequence[PlayerConfig]) -> list[PlayerConfig]:
    """Return `configs`, with its position appended to any name that is repeated."""
    counts = Counter(config.name for config in configs)
    return [
        replace(config, name=f"{config.name} #{position}")
        if counts[config.name] > 1
        else config
        for position, config in enumerate(configs, 1)
    ]
