"""Who sits in a seat, as data that a run can validate, name and send to a worker."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any, Optional, Protocol

from upcard.actors.game.progression import Progression
from upcard.actors.player import BasePlayer, PlayerFactory
from upcard.protocol.money import DOLLAR
from upcard.protocol.terms import Seat


class Counting(Protocol):
    """The part of a strategy that only a card counter has."""

    @property
    def system(self) -> Any:
        """The `CountingSystem`."""

    @property
    def ramp(self) -> Any:
        """The `Ramp`."""

    @property
    def wong_in(self) -> Optional[int]:
        """The count at which the counter starts to bet."""

    @property
    def wong_out(self) -> Optional[int]:
        """The count at which the counter leaves the shoe."""

    @property
    def spots(self) -> int:
        """The number of hands on which the counter places each bet."""

    @property
    def other_players(self) -> int:
        """The number of players who sit ahead of the counter."""


class PlayerSpec:
    """A built-in strategy, a user's class, a bot or a person."""

    name: str
    #: How the bet varies with the results.
    progression = "flat"
    #: Whether it is a built-in strategy, whose bets and moves are known in advance.
    is_strategy = False
    #: If any seats have a person, their bankrolls end the session.
    is_person = False

    @property
    def counting(self) -> Optional[Counting]:
        return None

    @property
    def default_bet(self) -> Optional[int]:
        """The base bet in cents that the player itself implies, if any."""
        return None

    def create_seat(self, rules: Any, bet: int, max_bet: Optional[int]) -> Seat:
        """Return a seat among other players. Raises `InputError` if it cannot sit."""
        return Seat(bet, bet if max_bet is None else max_bet, player=self)

    def fill_table(self, rules: Any, bet: int, max_bet: Optional[int]) -> list[Seat]:
        """Return all the seats, given that the user has chosen no other actor."""
        return [self.create_seat(rules, bet, max_bet)] * int(rules.seats)

    @asynccontextmanager
    async def open_factory(self, rules: Any) -> AsyncIterator[PlayerFactory]:
        """Yield a callable that creates a Player for each session."""
        yield self  # type: ignore[misc]

    def list_input_paths(self) -> list[str]:
        """Return the files that define the player, which a run must not overwrite."""
        return []

    def format_label(self) -> str:
        """Return the text that identifies the player in a result."""
        return self.name

    def list_warnings(self, rules: Any) -> list[str]:
        """Return a sentence for each caveat of the player under `rules`."""
        return []

    def compute_exact_mean(self, rules: Any) -> Optional[float]:
        """Return the exact return of a fresh shoe's first round, if it is solvable."""
        return None

    def to_json(self) -> dict[str, object]:
        """Return the object that represents the player in a trace header."""
        return {"player": self.name}


@dataclass(frozen=True)
class Strategy(PlayerSpec):
    """A built-in player as plain data, which both engines can run.

    `unit` is the base bet in cents. Calling a strategy creates its Player.
    """

    name: str
    unit: int = DOLLAR
    progression: str = "flat"
    is_strategy = True

    def __call__(self) -> BasePlayer[Any]:
        player = self.create_player()
        if self.progression != "flat":
            Progression(self.progression, self.unit).attach_to_player(player)
        return player

    def create_player(self) -> BasePlayer[Any]:
        raise NotImplementedError

    def create_seat(self, rules: Any, bet: int, max_bet: Optional[int]) -> Seat:
        return Seat(bet, bet, player=replace(self, unit=bet))

    def to_json(self) -> dict[str, object]:
        return {"strategy": self.name, "unit": self.unit}


@dataclass(frozen=True)
class Person(PlayerSpec):
    """Seats an existing `player`, whose state outlives the session."""

    player: Any
    name: str = "human"
    is_person = True

    def __call__(self) -> Any:
        return self.player

    def to_json(self) -> dict[str, object]:
        return {"player": "human" if self.name == "human" else f"human:{self.name}"}
