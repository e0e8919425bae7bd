"""Steps one actor synchronously, with no event loop."""

from typing import Any, NamedTuple, Optional

from upcard.actors.player import PlayerFactory
from upcard.actors.runtime.driver import Driver
from upcard.actors.testing.scripts import create_session, validate_roles
from upcard.protocol.messages import DEALER, Answer, Message, get_player_role
from upcard.protocol.terms import Terms


class Sent(NamedTuple):
    to: str
    message: Message


class Solo:
    """One `actor` of a session. `role` is `table`, `deck`, `dealer` or `player1`."""

    def __init__(
        self,
        role: str,
        terms: Terms,
        player: Optional[PlayerFactory] = None,
        *,
        dealer: Optional[type] = None,
        deck: Optional[type] = None
    ) -> None:
        validate_roles([role], terms, "role")
        session = create_session(terms, player, dealer, deck)
        self._driver = Driver(session)
        self.role = role
        self.actor: Any = session.actors[role]

    def tell(self, message: Message, sender: Optional[str] = None) -> list[Sent]:
        """Deliver `message`, and return the messages sent in response.

        An answer to a Dealer is from `sender`, by default the seat that was asked.
        """
        if sender is None and self.role == DEALER and isinstance(message, Answer):
            sender = get_player_role(self.actor.seat_index + 1)
        self._driver.deliver_message(sender or "", self.role, message)
        return self._take_sent()

    def start(self) -> list[Sent]:
        """Start a Table, which sends the first message, and return what it sent."""
        self.actor.start()
        return self._take_sent()

    def _take_sent(self) -> list[Sent]:
        sent = [Sent(*envelope[1:3]) for envelope in self._driver.pending]
        self._driver.pending.clear()
        return sent
