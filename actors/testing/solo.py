"""Steps one actor synchronously, with no event loop."""

from typing import Any, NamedTuple, Optional

from upcard.actors.deck.shuffler import Shuffler
from upcard.actors.player.base import PlayerFactory
from upcard.actors.registry import get_game
from upcard.actors.runtime.house import create_house
from upcard.actors.runtime.router import deliver_message
from upcard.actors.runtime.session import Session
from upcard.actors.testing.arguments import resolve_player_factory, validate_roles
from upcard.protocol.messages import DEALER, Answer, Message, Send, get_player_role
from upcard.protocol.terms import Terms


class Sent(NamedTuple):
    to: str
    message: Message


class Solo:
    """`actor` is a session's `table`, `deck`, `dealer` or `player1`, as `role` says."""

    def __init__(
        self,
        role: str,
        terms: Terms,
        player: Optional[PlayerFactory] = None,
        *,
        dealer: Optional[type] = None,
        deck: Optional[type] = None
    ) -> None:
        self._sent: list[Sent] = []
        validate_roles([role], terms, "role")
        players = [resolve_player_factory(player, terms)] * terms.rules.seats
        house = create_house(get_game(terms.rules.game), dealer, deck)
        session = Session(terms, 1, players, house=house)
        session.create_actors(Shuffler(terms), self._connect)
        self.role = role
        self.actor: Any = session.actors[role]

    def tell(self, message: Message, sender: Optional[str] = None) -> list[Sent]:
        """Deliver `message`, and return the messages sent in response.

        An answer to a Dealer is from `sender`, by default the seat that was asked.
        """
        self._sent = []
        if sender is None and self.role == DEALER and isinstance(message, Answer):
            sender = get_player_role(self.actor.seat_index + 1)
        deliver_message(self.actor, sender or "", self.role, message)
        return self._sent

    def start(self) -> list[Sent]:
        """Start a Table, which sends the first message, and return what it sent."""
        self._sent = []
        self.actor.start()
        return self._sent

    def _connect(self, sender: str, receiver: str) -> Send:
        return lambda message: self._sent.append(Sent(receiver, message))
