"""The base classes of every game's Players and built-in strategies."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, Generic, NamedTuple, Optional, TypeVar

from upcard.actors.player.progression import Progression
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import BetRequest, Close, Refused, Reshuffled, Send
from upcard.protocol.money import DOLLAR
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms

R = TypeVar("R", bound=Rules)

#: A handler returns None, or is a coroutine function if it needs to wait.
HandlerResult = Optional[Awaitable[None]]

MAX_REFUSALS = 3


class SeatAssignment(NamedTuple):
    """A seat, counted from 1, in the session that starts with `shoe`."""

    terms: Terms
    shoe: int
    seat: int
    send_answer: Send


class BasePlayer(Generic[R]):
    """Each session constructs its own instance, with no arguments.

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


#: A Player class, a Strategy, or any other callable that creates a Player.
PlayerFactory = Callable[[], BasePlayer[Any]]


@dataclass(frozen=True)
class Strategy:
    """A built-in player as plain data, which both engines can run.

    `unit` is the base bet in cents, and `progression` names how the bet varies.
    """

    name: str
    unit: int = DOLLAR
    progression: str = "flat"

    def __call__(self) -> BasePlayer[Any]:
        player = self.create_player()
        if self.progression != "flat":
            Progression(self.progression, self.unit).attach_to_player(player)
        return player

    def create_player(self) -> BasePlayer[Any]:
        raise NotImplementedError

    @property
    def default_bet(self) -> Optional[int]:
        """The base bet in cents that the strategy itself implies, if any."""
        return None

    @property
    def bet_limits(self) -> tuple[int, int]:
        """The minimum and maximum bets that the table must accept, in cents."""
        return self.unit, self.unit

    def list_input_paths(self) -> list[str]:
        """Return the files from which the strategy was read."""
        return []

    def format_label(self) -> str:
        """Return the text that identifies this strategy in a result."""
        return self.name

    def list_warnings(self, rules: Any) -> list[str]:
        """Return a sentence for each caveat of this strategy under `rules`."""
        return []

    def compute_exact_mean(self, rules: Any) -> Optional[float]:
        """Return the exact return of a fresh shoe's first round, if it is solvable."""
        return None

    @property
    def counts_cards(self) -> bool:
        return False

    def arrange_table(self, rules: Any, is_alone: bool) -> "TableLayout":
        """Return how to seat this strategy. `is_alone` is false if the user has chosen
        the other players or the Dealer.
        """
        return TableLayout(self)

    def describe(self) -> dict[str, object]:
        """Return the trace header's `player` object, which suffices to repeat a run."""
        return {"strategy": self.name, "unit": self.unit}


@dataclass(frozen=True)
class TableLayout:
    """With `is_scored_alone`, `player` has one seat, after `other_players`, and is the
    only one with a result. Otherwise it fills every seat of the rules.
    """

    player: Strategy
    other_players: tuple[Strategy, ...] = ()
    is_scored_alone: bool = False
