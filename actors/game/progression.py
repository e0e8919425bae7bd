"""Betting systems that depend only on previous results."""

from typing import Any

from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import BetRequest, Settled
from upcard.protocol.money import MAX_MONEY, format_dollars

PROGRESSIONS = ("flat", "martingale", "paroli")
FLAT, MARTINGALE, PAROLI = range(3)

#: Paroli resets to one unit after this many wins in a row.
PAROLI_WIN_LIMIT = 3


def compute_next_bet(progression: int, unit: int, bet: int, net_cents: int) -> int:
    """Return the bet that follows `bet` and its result, before any table limit.

    Martingale doubles after a loss, and Paroli after a win. The opposite result resets
    the bet to `unit`, and a push leaves it unchanged. Both engines use this.
    """
    if progression == FLAT or net_cents == 0:
        return bet
    if progression == MARTINGALE:
        doubles = net_cents < 0
    else:
        doubles = net_cents > 0 and 2 * bet < unit << PAROLI_WIN_LIMIT
    return min(2 * bet, MAX_MONEY) if doubles else unit


class Progression:
    """One Player's state in the progression `name`, which starts at `unit` cents."""

    def __init__(self, name: str, unit: int) -> None:
        self.index, self.unit = PROGRESSIONS.index(name), unit
        self.next_bet = unit

    def get_bet(self, max_bet: int) -> int:
        """Return the next bet in cents, capped at `max_bet`."""
        return self.next_bet if self.next_bet < max_bet else max_bet

    def record_result(self, net_cents: int) -> None:
        self.next_bet = compute_next_bet(
            self.index, self.unit, self.next_bet, net_cents
        )

    def attach_to_player(self, player: Any) -> None:
        """Offer `player` only the progression's bet, and fail if it bets otherwise.

        This wraps the handlers, because a game's own Player may override any of them.
        """
        on_bet_request, on_settled = player.on_bet_request, player.on_settled
        bet = self.unit

        def narrow_request(request: BetRequest) -> object:
            nonlocal bet
            bet = self.get_bet(request.maximum)
            return on_bet_request(BetRequest(request.number, bet, bet, request.funds))

        def record_settlement(result: Settled) -> object:
            score = result.scores[player.seat - 1]
            if score.bet != bet:
                raise ProtocolError(
                    f"bet {format_dollars(score.bet)} where {PROGRESSIONS[self.index]} "
                    f"bets {format_dollars(bet)}; it must bet request.minimum"
                )
            self.record_result(score.won)
            return on_settled(result)

        player.on_bet_request, player.on_settled = narrow_request, record_settlement
