"""The Bac-specific messages and conversations."""

from collections.abc import Sequence
from typing import Optional

from upcard.protocol import messages
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.rules import SIDES
from upcard.protocol.bac.side_bets import CARD_FACTS, RESULT_FACTS
from upcard.protocol.cards import Card
from upcard.protocol.conversation import build_conversations
from upcard.protocol.errors import join_alternatives, quote_value


class Bet(messages.Bet, omit_defaults=True):
    """A bet of `amount` cents on a `side`: `player`, `banker` or `tie`.
    `side_bets` names those to place. Without it, all on offer are, except at a server.
    """

    side: str
    side_bets: Optional[tuple[str, ...]] = None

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

    @property
    def cards(self) -> tuple[Card, ...]:
        """All cards dealt in the round."""
        return self.player.cards + self.banker.cards

    def get_facts(
        self, seat_index: int, seen: Sequence[Card] = ()
    ) -> dict[str, object]:
        player, banker = self.player, self.banker
        values = player.value, banker.value, len(player.cards), len(banker.cards)
        cards = player.cards[:2] + banker.cards[:2]
        return dict(zip(RESULT_FACTS + CARD_FACTS, (*values, *cards)))

    def get_side(self, seat_index: int) -> str:
        return self.sides[seat_index] if self.sides else self.bet_on


#: Bac has no decisions after the bet, so it adds no transitions.
CONVERSATIONS = build_conversations(Bet, Settled)
