"""The validated actors and terms of a run."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any, Optional, Union

from upcard.actors import BUILT_IN_GAMES
from upcard.actors.game.player_specs import PlayerSpec
from upcard.actors.game.registry import get_game, resolve_rules
from upcard.actors.player import BasePlayer, PlayerFactory, validate_player_factory
from upcard.actors.runtime.actor_classes import ActorClasses, create_actor_classes
from upcard.actors.user_code import loader
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR, MAX_BET
from upcard.protocol.rules import Rules
from upcard.protocol.structs import replace_fields
from upcard.protocol.terms import (
    MAX_SEATS,
    Rng,
    Seat,
    Terms,
    parse_rng,
    parse_stacked_cards,
    validate_bet,
)

#: A built-in strategy or its name, a Player class, a bot, or None for the default.
AnyPlayer = Union[None, str, PlayerFactory, PlayerSpec]

#: The compiled engine calls a side bet's function once for each element of its table.
MAX_SIDE_BET_TABLE_SIZE = 2**20


@dataclass(frozen=True)
class ClassSpec(PlayerSpec):
    """A user's Player class, or another callable that creates Players."""

    factory: PlayerFactory

    @property
    def name(self) -> str:  # type: ignore[override]
        return loader.get_label(self._target)

    @property
    def _target(self) -> object:
        return getattr(self.factory, "func", self.factory)  # of a `partial`

    def create_seat(self, rules: Rules, bet: int, max_bet: Optional[int]) -> Seat:
        # A class that overrides bet() expects to be asked for its bets.
        overrides_bet = getattr(self._target, "bet", BasePlayer.bet) != BasePlayer.bet
        if max_bet is None and overrides_bet:
            max_bet = MAX_BET
        return super().create_seat(rules, bet, max_bet)

    @asynccontextmanager
    async def open_factory(self, rules: Rules) -> AsyncIterator[PlayerFactory]:
        yield self.factory

    def list_input_paths(self) -> list[str]:
        return loader.list_source_paths(self._target)


@dataclass(frozen=True)
class RunConfig:
    """A run's `terms`, with a player for each of their seats.

    `rules` are as the user gave them, without the seats that a counter adds. `unit` is
    the base bet in cents, and `name` identifies the player in results.
    """

    terms: Terms
    players: tuple[PlayerSpec, ...]
    classes: ActorClasses
    rules: Rules
    unit: int
    name: str
    #: Whether the user chose each seat's player, so that each has its own result.
    lists_seats: bool = False

    @property
    def player(self) -> PlayerSpec:
        """The player in the first scored seat."""
        return self.players[self.terms.scored_seats[0]]

    @property
    def listed_players(self) -> tuple[PlayerSpec, ...]:
        return self.players if self.lists_seats else ()

    @property
    def max_hands_per_shoe(self) -> int:
        rules = self.terms.rules
        return rules.max_hands_per_shoe // rules.seats * len(self.terms.scored_seats)

    @property
    def is_user_code(self) -> bool:
        """A subclass of a built-in strategy counts, since it can override anything."""
        strategy_class = self.classes.game.strategy_class
        return bool(self.classes.get_custom_classes()) or any(
            type(player) is not strategy_class for player in self.players
        )

    @property
    def has_reusable_actors(self) -> bool:
        """Whether no actor keeps any state from one shoe to the next."""
        is_built_in = self.classes.game.name in BUILT_IN_GAMES and not self.is_user_code
        return is_built_in and all(each.progression == "flat" for each in self.players)

    def list_input_paths(self) -> list[str]:
        """Return the files that define the actors, which a run must not overwrite."""
        players = {id(player): player for player in self.players}.values()
        paths = [path for player in players for path in player.list_input_paths()]
        return self.classes.list_input_paths() + paths

    def list_actor_only_features(self) -> list[str]:
        """Return a verb phrase for each feature that the compiled engine lacks."""
        game = self.classes.game
        features = {
            f"play {game.name}": not game.create_kernel,
            "run a custom Dealer or Deck": bool(self.classes.get_custom_classes()),
            "report each seat separately": self.lists_seats
            or (self.rules.seats > 1 and "seats" not in game.rulebook.settings),
            "run a custom player or bot": self.is_user_code,
            "vary the bet by a progression": self.player.progression != "flat"
            and self.terms.bankroll is None,
            **{
                f"tabulate the side bet {each.name}": True
                for each in self.terms.side_bets
                if each.kind.table_size > MAX_SIDE_BET_TABLE_SIZE
            },
            "shuffle with ran2": self.terms.rng == "ran2",
            "stack the shoe": bool(self.terms.cards),
        }
        return [feature for feature, is_used in features.items() if is_used]

    @asynccontextmanager
    async def open_factories(self) -> AsyncIterator[list[PlayerFactory]]:
        """Yield a factory for each seat. Seats with one Bot object share it."""
        async with AsyncExitStack() as stack:
            factories = {
                key: await stack.enter_async_context(
                    each.open_factory(self.terms.rules)
                )
                for key, each in {id(each): each for each in self.players}.items()
            }
            yield [factories[id(player)] for player in self.players]


def resolve_bet(player: AnyPlayer, bet: Optional[int], default: int = DOLLAR) -> int:
    """Return `bet`, or if it is None, the bet that `player` implies or `default`."""
    if bet is not None:
        return bet
    return (player.default_bet if isinstance(player, PlayerSpec) else None) or default


def create_run_config(
    rules: Optional[Rules],
    player: AnyPlayer,
    seed: int,
    bet: Optional[int] = None,
    max_bet: Optional[int] = None,
    rng: Rng = "splitmix",
    cards: Optional[str] = None,
    *,
    seats: Optional[Sequence[AnyPlayer]] = None,
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    audit: bool = True,
) -> RunConfig:
    """Validate the arguments that all simulations share. Raises `InputError`."""
    rules = resolve_seat_count(resolve_rules(rules), player, seats)
    classes = create_actor_classes(get_game(rules.game), dealer, deck, audit)
    bet = validate_bet(resolve_bet(player, bet))
    players = [resolve_player(each, rules) for each in seats or [player]]
    if rules.seats > 1 and not seats and players[0].counting:
        raise InputError(
            "cannot be used with `count`; use `spots` for the counter's own hands, "
            "or `other_players` for the rest of the table",
            "seats",
        )
    if max_bet is not None and all(each.is_strategy for each in players):
        raise InputError("applies only to a custom player or bot", "max_bet")
    if seats or dealer:
        table = [each.create_seat(rules, bet, max_bet) for each in players]
        table *= rules.seats // len(table)
    else:
        table = players[0].fill_table(rules, bet, max_bet)
    terms = Terms(
        rules,
        seed,
        parse_rng(rng),
        parse_stacked_cards(cards, rules),
        min(seat.min_bet for seat in table),
        max(seat.max_bet for seat in table),
    ).replace_seats(table)
    terms.validate()
    seated_players = tuple(seat.player for seat in table)
    name = ", ".join(each.name for each in players)
    return RunConfig(terms, seated_players, classes, rules, bet, name, bool(seats))


def resolve_seat_count(
    rules: Rules, player: AnyPlayer, seats: Optional[Sequence[object]]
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
    rulebook = get_game(rules.game).rulebook
    is_adjustable = "seats" in rulebook.settings or rulebook.max_shared_seats > 1
    if rules.seats != len(seats) and (rules.seats > 1 or not is_adjustable):
        problem = f"gives {len(seats)} players, but the rules have {rules.seats} seat"
        raise InputError(problem + "s" * (rules.seats > 1), "seat")
    return replace_fields(type(rules), rules, seats=len(seats))


def resolve_player(player: AnyPlayer, rules: Rules) -> PlayerSpec:
    """Raises `InputError` unless `player` can play the game of `rules`."""
    game = get_game(rules.game)
    if player is None or isinstance(player, str):
        return game.create_strategy(rules, *([] if player is None else [player]))
    if not isinstance(player, PlayerSpec):
        validate_player_factory(player, game.player_class, game.name)
        return ClassSpec(player)
    # Creating a built-in counter's Player would build its charts a second time.
    is_built_in = game.name in BUILT_IN_GAMES and type(player) is game.strategy_class
    if player.is_strategy and not is_built_in:
        strategy: Any = player
        validate_player_factory(type(strategy()), game.player_class, game.name)
    return player
