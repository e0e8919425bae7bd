"""The Bac-specific messages and conversations."""

from typing import Optional

from upcard.protocol import messages
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.rules import SIDES
from upcard.protocol.conversation import build_conversations
from upcard.protocol.errors import join_alternatives, quote_value


class Bet(messages.Bet):
    """A bet of `amount` cents on a `side`: `player`, `banker` or `tie`."""

    side: str

    def find_field_error(self) -> Optional[str]:
        if self.side in SIDES:
            return None
        return f"a bet is on {join_alternatives(SIDES)}, not {quote_value(self.side)}"


class Settled(messages.Settled, omit_defaults=True):
    """The result of a round: the side bet on, both hands and the winner. With several
    seats, `bet_on` is the first bet's side, and `sides` has each seat's or is empty.
    """

    bet_on: str
    player: Hand
    banker: Hand
    winner: str
    sides: tuple[str, ...] = ()

    def get_side(self, seat_index: int) -> str:
        return self.sides[seat_index] if self.sides else self.bet_on


#: Bac has no decisions after the bet, so it adds no transitions.
CONVERSATIONS = build_conversations(Bet, Settled)
