"""A blackjack Dealer with a race: it assumes that bets arrive in seat order.

They do when every Player answers at once, so it passes `upcard check` and every
simulation. Find the race with: upcard explore blackjack --dealer racy_dealer.py:Dealer
"""

from upcard.actors import blackjack


class Dealer(blackjack.Dealer):
    def ask_at_once(self, funds, seat_indices):
        """A shared table requests all bets together. Returns each seat's answer."""
        answers = yield from super().ask_at_once(funds, seat_indices)
        seats = sorted(answers)
        bets = answers.values()  # the mistake: these are in order of arrival
        return dict(zip(seats, bets))
