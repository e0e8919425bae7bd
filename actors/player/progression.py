"""Betting systems that depend only on previous results."""

from upcard.protocol.money import MAX_MONEY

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
