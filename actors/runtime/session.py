"""A session: one set of actors, a sequence of shoes and a stop condition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Optional

from upcard.actors.actor import Connector
from upcard.actors.dealer import BaseDealer
from upcard.actors.game.custom_dealer import restore_misuse_checks, skip_misuse_checks
from upcard.actors.game.registry import get_game
from upcard.actors.player import (
    PlayerFactory,
    RemotePlayer,
    SeatAssignment,
    create_seated_player,
    find_player_class,
)
from upcard.actors.runtime.actor_classes import ActorClasses, create_actor_classes
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.table import Table
from upcard.actors.user_code.crash_reports import format_crash
from upcard.protocol.errors import DeadlockError, RoundLocation, RunError
from upcard.protocol.messages import (
    DEALER,
    DECK,
    TABLE,
    Send,
    Settled,
    get_player_roles,
)
from upcard.protocol.terms import Terms

#: Takes a session, a sender, a receiver and a send function, and wraps that function.
Interceptor = Callable[["Session", str, str, Send], Send]


def get_role_names(seat_count: int) -> list[str]:
    return [TABLE, DECK, DEALER, *get_player_roles(seat_count)]


@dataclass
class Session:
    """`players` has one factory per seat, and `max_rounds` overrides `terms.rounds`.

    Without a `classes`, the Dealer and the Deck are the reference ones.
    """

    terms: Terms
    first_shoe: int
    players: Sequence[PlayerFactory]
    on_settled: Optional[Callable[[Settled], None]] = None
    max_rounds: Optional[int] = None
    interceptor: Optional[Interceptor] = None
    table_number: int = 1
    classes: Optional[ActorClasses] = None
    #: Whether earlier sessions have checked how a `CustomDealer` uses its base class.
    is_dealer_trusted: bool = False

    def __post_init__(self) -> None:
        #: By role. Empty until the session starts.
        self.actors: dict[str, Any] = {}

    def create_actors(self, shuffler: Shuffler, connector: Connector) -> None:
        """Fill in `actors`, which know each other only as send functions."""
        connect = connector
        if self.interceptor:
            connect = partial(self.connect_intercepted, connector)
        terms, actors = self.terms, self.actors
        actors[TABLE] = self.table = Table(
            terms,
            self.first_shoe,
            self.max_rounds or terms.rounds,
            self.on_settled,
            connect(TABLE, DECK),
            connect(TABLE, DEALER),
        )
        classes = self.classes or create_actor_classes(get_game(terms.rules.game))
        player_roles = get_player_roles(terms.rules.seats)
        try:
            role = DECK
            actors[DECK] = classes.deck_class(
                shuffler, connect(DECK, TABLE), connect(DECK, DEALER)
            )
            role = DEALER
            actors[DEALER] = classes.dealer_class(
                terms,
                connect(DEALER, DECK),
                connect(DEALER, TABLE),
                [connect(DEALER, receiver) for receiver in player_roles],
            )
            if self.is_dealer_trusted:
                skip_misuse_checks(actors[DEALER])
            for seat, (role, factory) in enumerate(zip(player_roles, self.players), 1):
                send = connect(role, DEALER)
                assignment = SeatAssignment(terms, self.first_shoe, seat, send)
                player = actors[role] = create_seated_player(factory, assignment)
                if isinstance(player, RemotePlayer):
                    player.send_to_table = connect(role, TABLE)
        except (Exception, SystemExit) as error:
            raise self.create_crash_error(role, error)

    def connect_intercepted(
        self, connector: Connector, sender: str, receiver: str
    ) -> Send:
        assert self.interceptor
        return self.interceptor(self, sender, receiver, connector(sender, receiver))

    def list_actor_classes(self) -> list[type]:
        """Return the Players' classes, and those of any given Dealer and Deck."""
        classes = [*map(find_player_class, self.players)]
        if self.classes:
            classes += self.classes.dealer_class, self.classes.deck_class
        return classes

    def release_actors(self) -> None:
        """Free all but the Table, without waiting for the garbage collector."""
        BaseDealer.release_generator(self.actors[DEALER])
        if self.is_dealer_trusted:
            restore_misuse_checks(self.actors[DEALER])
        self.actors.clear()

    @property
    def location(self) -> RoundLocation:
        return RoundLocation(self.terms.seed, self.table.shoe, self.table.round)

    def create_crash_error(
        self, role: str, cause: BaseException, position: Optional[Sequence[Any]] = None
    ) -> RunError:
        """Return the error for an exception in the actor in `role`.

        `position` is its shoe and round, by default the Table's.
        """
        if isinstance(cause, BrokenPipeError):  # the reader of our output has exited
            raise cause
        location = (
            RoundLocation(self.terms.seed, *position) if position else self.location
        )
        error_type = type(cause) if isinstance(cause, RunError) else RunError
        problem = format_crash(self.actors.get(role), cause)
        error: RunError = error_type(f"{role} {problem}", location)
        error.__cause__ = cause
        return error

    def create_deadlock_error(self) -> DeadlockError:
        """Describe which actor waits for which, when no message is in flight."""
        if self.table.cards_left:
            wait = self.actors[DEALER].format_wait()
        else:
            wait = f"{TABLE} waits for {DECK} to send Shuffled"
        return DeadlockError(f"deadlock: {wait}", self.location)
