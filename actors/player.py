"""The Player actor, whatever the game."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from random import Random
from types import NoneType
from typing import Any, Generic, NamedTuple, Optional, TypeVar

from upcard.actors.actor import Actor, HandlerResult
from upcard.protocol.errors import InputError, ProtocolError, RunError, quote_value
from upcard.protocol.messages import (
    Answer,
    BetRequest,
    Close,
    Refused,
    Reshuffled,
    Send,
)
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms

R = TypeVar("R", bound=Rules)

#: The invalid answers to one question after which a Player fails or times out.
MAX_REFUSALS = 3


class SeatAssignment(NamedTuple):
    """A seat, counted from 1, in the session that starts with `shoe`."""

    terms: Terms
    shoe: int
    seat: int
    send_answer: Send


class BasePlayer(Actor, Generic[R]):
    """Each session constructs its own instance, with no arguments.

    The Player's task is `Actor.run`. It answers the Dealer through `send_answer`.
    Upcard's attributes have names that a subclass is unlikely to want for itself.
    """

    __slots__ = "rules shoe seat send_answer _run_seed __dict__".split()

    def take_seat(self, assignment: SeatAssignment) -> None:
        terms, self.shoe, self.seat, self.send_answer = assignment
        self.rules: R = terms.rules  # type: ignore[assignment]
        self._run_seed = terms.seed

    @cached_property
    def random(self) -> Random:
        """This Player's own generator, seeded by the run, the shoe and the seat."""
        return Random(f"{self._run_seed} {self.shoe} {self.seat}")

    def bet(self, request: BetRequest) -> int:
        """Return the bet in cents."""
        return request.minimum

    def choose_side_bets(self, request: BetRequest) -> Optional[Sequence[str]]:
        """Return the names to place of `request.side_bets`, or None for the default."""
        return None

    def send_bet(
        self, bet_type: Any, request: BetRequest, *values: Any
    ) -> HandlerResult:
        """Answer `request` with a `bet_type` of `values`, and any side bets."""
        if not request.side_bets:
            return self.send_decision(bet_type, request.number, *values)

        def create_bet(number: int, names: Any, *values: Any) -> Any:
            names = tuple(names) if isinstance(names, list) else names
            return bet_type(number, *values, side_bets=names)

        names = self.choose_side_bets(request)
        return self.send_decision(create_bet, request.number, names, *values)

    def send_decision(
        self, answer_type: Callable[..., Answer], number: int, *values: Any
    ) -> HandlerResult:
        """Answer question `number` with `values`, after awaiting any coroutines."""
        for value in values:
            if type(value) not in (str, int, bool, NoneType):
                return self._convert_decision(answer_type, number, values)
        return self.send_answer(answer_type(number, *values))

    def _convert_decision(
        self, answer_type: Callable[..., Answer], number: int, values: Any
    ) -> HandlerResult:
        async def await_values() -> None:
            ready = [await v if inspect.isawaitable(v) else v for v in values]
            self._convert_decision(answer_type, number, ready)

        if any(map(inspect.isawaitable, values)):
            return await_values()
        # A trace would record a member of a string enumeration by its name.
        plain = ["".join(v) if isinstance(v, str) else v for v in values]
        return self.send_answer(answer_type(number, *plain))

    def on_settled(self, result: Any) -> HandlerResult:
        return None

    def on_refused(self, refusal: Refused) -> HandlerResult:
        """Stop the run after `MAX_REFUSALS`, since a program would loop forever."""
        if refusal.times >= MAX_REFUSALS:
            raise ProtocolError(
                f"was refused {refusal.times} times in a row: {refusal.reason}"
            )
        return None

    def on_reshuffled(self, message: Reshuffled) -> HandlerResult:
        return None

    def on_close(self, message: Close) -> HandlerResult:
        return None


class RemotePlayer(BasePlayer[Any]):
    """A Player whose answers come from another task, such as a connection's reader.

    That task calls `flush` after it has sent some, and `fail` in place of raising.
    """

    #: Whether a question is open.
    is_waiting = False

    def __init__(self) -> None:
        """The runtime replaces these functions."""
        self.send_to_table: Send = lambda message: None
        self.fail: Callable[[BaseException], None] = lambda error: None
        self.flush: Callable[[], None] = lambda: None


#: A Player class, a Strategy, or any other callable that creates a Player.
PlayerFactory = Callable[[], BasePlayer[Any]]


#: The attributes that `take_seat` provides.
SEAT_ATTRIBUTES = ("rules", "shoe", "seat")


def validate_player_factory(factory: object, base_class: type, game_name: str) -> None:
    """Raise `InputError` if `factory` clearly cannot create a `base_class`."""
    if isinstance(factory, BasePlayer):
        name = type(factory).__name__
        raise InputError(
            f"must be a class, not an instance, because each shoe needs its own "
            f"Player: pass {name}, or functools.partial({name}, ...)",
            "player",
        )
    if not callable(factory):
        raise InputError(
            f"must be a strategy, a Player class or a Bot, not {quote_value(factory)}",
            "player",
        )
    if isinstance(factory, type) and not issubclass(factory, base_class):
        raise InputError(f"{factory.__name__} does not play {game_name}", "player")


def find_player_class(factory: PlayerFactory) -> type:
    """Return the class that `factory` creates, by calling it only if that is hidden."""
    if isinstance(target := getattr(factory, "func", factory), type):
        return target
    try:
        return type(factory())
    except (Exception, SystemExit):  # the session reports it
        return BasePlayer


def create_seated_player(
    factory: PlayerFactory, assignment: SeatAssignment
) -> BasePlayer[Any]:
    """Return a new Player. A class can read its `SEAT_ATTRIBUTES` in `__init__`."""
    if isinstance(factory, type):
        player = factory.__new__(factory)
        player.take_seat(assignment)
        provided = [getattr(player, name) for name in SEAT_ATTRIBUTES]
        player.__init__()
        for name, value in zip(SEAT_ATTRIBUTES, provided):
            if not isinstance(getattr(player, name), (type(value), type(None))):
                raise RunError(f"sets self.{name}, which Upcard provides; rename it")
    else:
        player = factory()
        if not isinstance(player, BasePlayer):
            raise RunError(f"must be a Player, not {quote_value(player)}")
    player.take_seat(assignment)
    return player
