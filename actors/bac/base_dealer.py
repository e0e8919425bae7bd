"""The base class of users' Bac Dealers. See docs/reference/dealers.md."""

from typing import Any

from upcard.actors.dealer import DealerGenerator, Funds
from upcard.actors.game.custom_dealer import CustomDealer
from upcard.actors.game.dealer_misuse import require_choice, require_instance
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.messages import Bet, Settled
from upcard.protocol.bac.rules import OUTCOMES, SIDES, Rules
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import Score


class BaseDealer(CustomDealer[Rules]):
    """A subclass implements `play`.

    It calls `deal` and `draw` with `yield from`, because they wait for the Deck, and
    ends by calling `settle`.
    """

    game_name = "bac"
    max_shared_seats = 1

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._betting_seats = (0,)  # even a fixed bet needs a side

    def play(self, bet: Bet) -> DealerGenerator[None]:
        """Deal and settle one round, with `bet.amount` cents on `bet.side`."""
        raise NotImplementedError("a Dealer must implement play(self, bet)")

    def _start_play(self, bets: dict[int, Any], funds: Funds) -> object:
        if len(funds) > 1:
            raise ProtocolError("is a custom Bac Dealer, which deals to one seat")
        self._placed_bet = bets[0]
        return self.play(bets[0])

    def settle(
        self, player: Hand, banker: Hand, winner: str, outcome: str, won: int
    ) -> tuple[()]:
        """Report the round's result when `play` returns. `yield from` is optional.

        `outcome` is `win`, `push` or `loss`, and `won` is the net amount in cents.
        """
        if type(won) is not int:
            raise ProtocolError(f"must settle an int of cents, not won={won!r}")
        require_instance("player", player, Hand)
        require_instance("banker", banker, Hand)
        require_choice("winner", winner, SIDES)
        require_choice("outcome", outcome, OUTCOMES)
        bet = self._placed_bet
        scores = (Score(outcome, bet.amount, won),)
        self._results.append(
            Settled(scores, self._cards_used, bet.side, player, banker, winner)
        )
        return ()
