"""A session: one set of actors, a sequence of shoes and a stop condition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import MethodType
from typing import Any, Optional

from upcard.actors.dealer import BaseDealer
from upcard.actors.deck.shuffler import Shuffler
from upcard.actors.player.base import BasePlayer, PlayerFactory, SeatAssignment
from upcard.actors.player.seating import create_seated_player
from upcard.actors.registry import get_game
from upcard.actors.runtime.crash_reports import describe_crash
from upcard.actors.runtime.house import House, create_house
from upcard.actors.runtime.router import Mailbox, Router
from upcard.actors.table import Table
from upcard.protocol.errors import DeadlockError, RoundLocation, RunError
from upcard.protocol.messages import (
    DEALER,
    DECK,
    TABLE,
    Message,
    Send,
    Settled,
    get_player_roles,
)
from upcard.protocol.terms import Terms

#: Takes a sender and a receiver, and returns the function that sends between them.
Connector = Callable[[str, str], Send]

#: Takes a session, a sender, a receiver and a send function, and wraps that function.
Interceptor = Callable[["Session", str, str, Send], Send]


class RemotePlayer(BasePlayer[Any]):
    """A Player that answers outside its handlers, and so must flush `mailbox` itself.

    It adds each open question to the router's `work_count`.
    """

    mailbox: Mailbox
    report_crash: "partial[None]"


def get_role_names(seat_count: int) -> list[str]:
    return [TABLE, DECK, DEALER, *get_player_roles(seat_count)]


@dataclass
class Session:
    """`players` has one factory per seat, and `max_rounds` overrides `terms.rounds`.

    Without a `house`, the Dealer and the Deck are the reference ones.
    """

    terms: Terms
    first_shoe: int
    players: Sequence[PlayerFactory]
    on_settled: Optional[Callable[[Settled], None]] = None
    max_rounds: Optional[int] = None
    interceptor: Optional[Interceptor] = None
    table_number: int = 1
    house: Optional[House] = None

    def __post_init__(self) -> None:
        #: By role. Empty until the session starts.
        self.actors: dict[str, Any] = {}

    def create_actors(self, shuffler: Shuffler, connector: Connector) -> None:
        """Fill in `actors`, which know each other only as send functions."""
        connect = connector
        if self.interceptor:
            connect = partial(self._connect_intercepted, connector)
        terms, actors = self.terms, self.actors
        actors[TABLE] = self.table = Table(
            terms,
            self.first_shoe,
            self.max_rounds or terms.rounds,
            self.on_settled,
            connect(TABLE, DECK),
            connect(TABLE, DEALER),
        )
        house = self.house or create_house(get_game(terms.rules.game))
        player_roles = get_player_roles(terms.rules.seats)
        try:
            role = DECK
            actors[DECK] = house.deck_class(
                shuffler, connect(DECK, TABLE), connect(DECK, DEALER)
            )
            role = DEALER
            actors[DEALER] = house.dealer_class(
                terms,
                connect(DEALER, DECK),
                connect(DEALER, TABLE),
                [connect(DEALER, receiver) for receiver in player_roles],
            )
            for seat, (role, factory) in enumerate(zip(player_roles, self.players), 1):
                send = connect(role, DEALER)
                assignment = SeatAssignment(terms, self.first_shoe, seat, send)
                actors[role] = create_seated_player(factory, assignment)
        except (Exception, SystemExit) as error:
            raise self.create_crash_error(role, error) from error

    def _connect_intercepted(
        self, connector: Connector, sender: str, receiver: str
    ) -> Send:
        assert self.interceptor
        return self.interceptor(self, sender, receiver, connector(sender, receiver))

    def join_router(self, router: Router, index: int, shuffler: Shuffler) -> None:
        """Create the actors as session `index` of `router`."""
        self.create_actors(shuffler, MethodType(router.connect, index))
        router.add_session(index, self.actors)
        for role, actor in self.actors.items():
            if isinstance(actor, RemotePlayer):
                actor.mailbox = router.mailboxes[role]
                actor.report_crash = partial(router.on_crash, role, index, None)

    def release_actors(self) -> None:
        """Free all but the Table, without waiting for the garbage collector."""
        BaseDealer.release_generator(self.actors[DEALER])
        self.actors.clear()

    @property
    def location(self) -> RoundLocation:
        return RoundLocation(self.terms.seed, self.table.shoe, self.table.round)

    def create_crash_error(
        self, role: str, error: BaseException, message: Optional[Message] = None
    ) -> RunError:
        """Describe the `error` that the actor in `role` raised on `message`."""
        location, (result, shoe, round) = self.location, self.table.last_result
        if message and message is result:
            location = RoundLocation(self.terms.seed, shoe, round)
        if isinstance(error, RunError):
            return type(error)(f"{role} {error.problem}", location)
        description = describe_crash(self.actors.get(role), error)
        return RunError(f"{role} {description}", location)

    def create_deadlock_error(self) -> DeadlockError:
        """Describe which actor waits for which, when no message is in flight."""
        if self.table.cards_left:
            wait = self.actors[DEALER].describe_wait()
        else:
            wait = f"{TABLE} waits for {DECK} to send Shuffled"
        return DeadlockError(f"deadlock: {wait}", self.location)
